// The tiles of kernels/gemm.h: their sizes by default and by knobs, and the launch that they need.
#pragma once

#include <string>
#include <vector>

#include "gpu/source/source.h"

namespace crosswarp::graph::gpu {

struct GemmShape {
  int64_t batches = 1;
  int64_t m = 1;
  int64_t n = 1;
  int64_t k = 1;
  /// What is multiplied, from `multiplied_type`.
  DataType type = DataType::FLOAT;
  /// An operand is read in runs of less than 8 bytes, or is computed, which takes more registers.
  bool has_costly_loads = false;
  bool may_split = false;
};

struct Tiling {
  DataType type = DataType::FLOAT;
  int64_t m = 16;  ///< These three are powers of two.
  int64_t n = 16;
  int64_t k = 16;
  int64_t stages = 1;
  int64_t splits = 1;  ///< Of k. None is empty.
  int64_t waves_m = 1;
  int64_t waves_n = 1;
  int64_t threads = 64;
  int64_t shared_bytes = 0;
  int64_t resident_blocks = 1;

  Grid grid(int64_t blocks) const {
    return {{blocks, 1, 1}, threads, shared_bytes, resident_blocks};
  }
  /// For `explain()`.
  std::string describe(const Target& target) const;
};

/// The fastest type that holds both operands exactly and, for integers, their sums over `k`: HALF,
/// BFLOAT16, FLOAT, DOUBLE, INT8 or INT32.
DataType multiplied_type(const Target& target, DataType left, DataType right, int64_t k);
/// FLOAT, DOUBLE or INT32.
DataType sum_type(DataType multiplied);
bool uses_matrix_cores(const Target& target, DataType multiplied);

/// A chosen size is rounded down to a power of two, and further until the tile fits the GPU.
Tiling choose_tiling(const Target& target, const GemmShape& shape, const KnobChoices& choices = {});
/// Adds the knobs, their alternatives and the numerical notes.
void offer_tilings(const Target& target, const GemmShape& shape, Claim& claim);

/// Includes gemm.h, and gives the name of a P for `Gemm<P>`. Every range of k that it multiplies
/// has a length that is a multiple of `depth_multiple`.
std::string define_tiling(Source& source, const Tiling& tiling, int64_t depth_multiple);

}  // namespace crosswarp::graph::gpu
