// One matrix product on oneDNN, for kernels that do their own tiling.
#pragma once

#include "cpu/onednn/primitive.h"

namespace crosswarp::graph::cpu::onednn {

/// C[m,n] = A[m,k] * B[k,n], summed in floats. All three are packed, and A and C are row-major.
struct GemmShape {
  /// Of A and B: FLOAT, or BFLOAT16 if `multiplies_natively` says so.
  DataType type = DataType::FLOAT;
  int64_t m = 1, n = 1, k = 1;
  /// Whether B lies as n rows of k elements.
  bool is_b_transposed = false;
};

/// It runs on the calling thread, so call it from the body of a parallel loop, as
/// `gemm.run({a, b, c}, scratch)`.
inline Outcome<Primitive> make_gemm(const GemmShape& shape) {
  const auto [type, m, n, k, is_b_transposed] = shape;
  return Primitive::of({.first = {type, {m, k}, {k, 1}},
                        .second = {type, {k, n}, is_b_transposed ? Dims{1, k} : Dims{n, 1}},
                        .result = {DataType::FLOAT, {m, n}, {n, 1}}},
                       1);
}

}  // namespace crosswarp::graph::cpu::onednn
