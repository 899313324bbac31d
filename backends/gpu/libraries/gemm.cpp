#include "gpu/libraries/gemm.h"

#include <fmt/format.h>

namespace crosswarp::graph::gpu::libraries {
namespace {

/// The one step between the matrices of all of `result`'s batches, if there is one.
std::optional<int64_t> batch_stride_of(const Tensor& tensor, const Tensor& result) {
  std::optional<int64_t> step;
  int64_t batches = 1;
  for (size_t axis = result.dims.size() - 2; axis-- > 0;) {
    if (result.dims[axis] == 1) continue;
    const int64_t stride = tensor.dims[axis] == 1 ? 0 : tensor.strides[axis];
    if (!step) step = stride;
    if (stride != *step * batches) return {};
    batches *= result.dims[axis];
  }
  return step.value_or(0);
}

/// The last two axes of `tensor`, with the rows along the one that is `row_axis` from the end.
Outcome<Matrix> matrix_of(const Tensor& tensor, const Tensor& result, size_t row_axis) {
  // The library's kernels reach memory through 32-bit offsets.
  if (tensor.is_pass_by_value || tensor.ragged_offset || tensor.reordering != Reordering::NONE ||
      vector_lanes(tensor) != 1 || span_bytes(tensor) > INT32_MAX) {
    return declined(fmt::format("'{}' is not a plain array of less than 2 GiB", tensor.name));
  }
  const std::optional<int64_t> batch_stride = batch_stride_of(tensor, result);
  const size_t rank = tensor.dims.size();
  for (const size_t from_end : {row_axis, 3 - row_axis}) {
    const size_t along = rank - from_end, across = rank - (3 - from_end);
    const int64_t rows = tensor.dims[along], columns = tensor.dims[across];
    const int64_t leading = columns == 1 ? rows : tensor.strides[across];
    if (batch_stride && (rows == 1 || tensor.strides[along] == 1) && leading >= rows) {
      return Matrix{&tensor, rows, columns, leading, *batch_stride, from_end != row_axis};
    }
  }
  return declined(fmt::format("'{}' has strides {}, which BLAS cannot describe", tensor.name,
                              to_text(tensor.strides)));
}

}  // namespace

Outcome<Gemm> gemm_of(const Node& matmul) {
  if (matmul.inputs.size() != 2) return declined("its sizes are overridden");
  const Tensor& result = *matmul.output("C");
  const Outcome<Matrix> by_columns = matrix_of(result, result, 2);
  if (!by_columns) return by_columns.error();
  // hipBLASLt 6.2 ignores a row-major order, so such a result is the transposed product.
  const bool is_swapped = by_columns->is_transposed;
  const size_t row_axis = is_swapped ? 1 : 2;
  Gemm gemm{.c = *by_columns};
  gemm.c.is_transposed = false;
  for (const auto& [port, matrix] : {std::pair("A", is_swapped ? &gemm.b : &gemm.a),
                                     std::pair("B", is_swapped ? &gemm.a : &gemm.b)}) {
    const Outcome<Matrix> operand = matrix_of(*matmul.input(port), result, row_axis);
    if (!operand) return operand.error();
    *matrix = *operand;
  }
  gemm.batches = volume(result.dims) / (gemm.c.rows * gemm.c.columns);
  return gemm;
}

}  // namespace crosswarp::graph::gpu::libraries
