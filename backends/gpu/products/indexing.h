// What a Product's digits imply for each access, and the code that computes them. That code reads
// the variables `batch`, `m`, `n` and `k`.
#pragma once

#include <string>

#include "gpu/products/product.h"

namespace crosswarp::graph::gpu::products {

/// How far memory moves with the role's innermost digit; the largest integer if it stays.
int64_t memory_step(const Product& product, const Access& access, Role role);

/// Neighbouring values of a role's index that are neighbours on one axis of a tensor.
struct AxisRun {
  int64_t width = 1;
  size_t axis = 0;
};
/// The longest within `most` that the accessors' wide forms may be given.
AxisRun axis_run(const Product& product, const Access& access, Role role, int64_t most);

/// Neighbouring values that are neighbours in memory, perhaps across several axes.
struct MemoryRun {
  int64_t width = 1;
  int64_t multiple = 1;  ///< A power of two that divides the offset of each run.
};
/// This and `offset_code` are for tensors with plain strides.
MemoryRun memory_run(const Product& product, const Access& access, Role role, int64_t most);
std::string offset_code(const Product& product, const Access& access);

std::string coordinate_code(const Product& product, const Coordinate& coordinate);
/// A braced list of all of them.
std::string coordinates_code(const Product& product, const Access& access);
/// Whether they lie within the tensor.
std::string inside_code(const Product& product, const Access& access);
/// The count of k in this batch, and a number that divides it.
std::string depth_code(const Product& product);
int64_t depth_multiple(const Product& product);

/// A bound on every number that this code forms.
int64_t largest_index(const Product& product, const Access& access);

}  // namespace crosswarp::graph::gpu::products
