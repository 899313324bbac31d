// A MATMUL node as BLAS sees it: C = op(A) op(B) on column-major matrices.
#pragma once

#include "crosswarp/graph/backend.h"

namespace crosswarp::graph::gpu::libraries {

struct Matrix {
  const Tensor* tensor = nullptr;
  int64_t rows = 0;  ///< With `columns`, as it is stored.
  int64_t columns = 0;
  int64_t leading = 0;
  int64_t batch_stride = 0;
  bool is_transposed = false;
};

struct Gemm {
  Matrix a, b, c;
  int64_t batches = 1;

  int64_t depth() const { return a.is_transposed ? a.rows : a.columns; }
};

/// Declines what BLAS cannot describe.
Outcome<Gemm> gemm_of(const Node& matmul);

}  // namespace crosswarp::graph::gpu::libraries
