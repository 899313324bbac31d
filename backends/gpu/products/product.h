// Matmuls, grouped matmuls and convolutions, all as one thing:
//
//   result(batch, m, n) = sum over k of left(batch, m, k) * right(batch, n, k)
//
// Each of the four indices is a number in mixed radix, and each coordinate of a tensor is a sum of
// multiples of their digits. Where such a sum leaves its tensor, an operand is 0 and no result is
// stored. Access widths, and which way the threads run, all follow from that description.
#pragma once

#include <string>
#include <vector>

#include "gpu/source/source.h"

namespace crosswarp::graph::gpu::products {

enum class Role : uint8_t { batch, m, n, k };

struct Digit {
  Role role;
  int64_t extent;
  /// Code for its extent in this batch, if that may be smaller.
  std::string live_extent;
};

struct Term {
  size_t digit;
  int64_t factor;
};

struct Coordinate {
  std::vector<Term> terms;
  int64_t constant = 0;
  std::string shift;  ///< Code for one more addend, which `Product::setup` or `adjust` declares.
  bool may_leave = false;
};

Coordinate operator+(Coordinate one, const Coordinate& other);
Coordinate operator+(Coordinate coordinate, int64_t constant);
Coordinate operator*(Coordinate coordinate, int64_t factor);
Coordinate shift_by(std::string code);

struct Access {
  std::string port;
  const Tensor* tensor = nullptr;
  std::vector<Coordinate> at;
};

struct Product {
  /// Those of one role are in order, the outermost first.
  std::vector<Digit> digits;
  Access left;
  Access right;
  Access result;

  /// Groups of rows that have their own tiles; 0 if the rows are not grouped.
  int64_t row_groups = 0;
  /// `setup` may end k anywhere.
  bool has_ragged_depth = false;
  /// `setup` reads sizes for each batch.
  bool has_batch_sizes = false;

  /// Statements that see `batch`, `first_m` and `first_n`, and may lower `depth_limit`. With
  /// grouped rows they also see `tile` and the tiling `P`, and set `first_m` and `end_m`.
  std::string setup;
  int64_t largest_setup_index = 0;
  /// Code for a function from a row of the product to the m of the left operand.
  std::string route;
  /// Statements before `values` are stored at `m` and `n`. They see `step_m` and `step_n`, the
  /// distance between neighbouring values.
  std::string adjust;
  /// The values pass through `adjust` as doubles.
  bool adjusts_doubles = false;

  /// Appends an inner digit to the role's index. An extent of 1 needs none.
  Coordinate add_digit(Role role, int64_t extent, std::string live_extent = "");
  int64_t extent(Role role) const;
};

/// These leave out what needs accessors, which the second pair adds.
Product describe_matmul(const Node& node);
Product describe_grouped_matmul(const Node& node);
Product describe_convolution(const Node& node);
void add_size_overrides(Source& source, const Node& node, Product& product);
/// It may launch kernels that come before the product's.
void add_routes(Source& source, const Node& node, const std::string& epilogue, Product& product);

}  // namespace crosswarp::graph::gpu::products
