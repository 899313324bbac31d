#include "cpu/onednn/results.h"

#include <algorithm>
#include <array>

#include "cpu/onednn/copy.h"
#include "cpu/onednn/kernels.h"

namespace crosswarp::graph::cpu::onednn {
namespace {

constexpr size_t most_axes = 8;

std::vector<size_t> row_axes_of(const Dims& dims, size_t column_axis) {
  std::vector<size_t> axes;
  for (size_t axis = dims.size(); axis-- > 0;) {
    if (axis != column_axis && dims[axis] > 1) axes.push_back(axis);
  }
  if (axes.empty()) axes.push_back(0);
  return axes;
}

bool rows_are_adjacent(const Program& program, const Nodes& nodes, const Dims& dims,
                       size_t row_axis) {
  const auto last = std::find_if(nodes.rbegin(), nodes.rend(), [&](const Node* node) {
    const Tensor& result = vector::result_of(*node);
    return result.dims == dims && escapes(program, nodes, result);
  });
  return last != nodes.rend() && dims[row_axis] > 1 &&
         vector::result_of(**last).strides[row_axis] == 1;
}

}  // namespace

Results::Results(const Program& program, const Nodes& nodes,
                 const std::vector<const Tensor*>& sources, size_t column_axis)
    : dims_(sources[0]->dims),
      column_axis_(column_axis),
      row_axes_(row_axes_of(dims_, column_axis)),
      is_turned_(rows_are_adjacent(program, nodes, dims_, row_axes_[0])),
      epilogue_(program, nodes, sources, is_turned_ ? column_axis : row_axes_[0],
                is_turned_ ? row_axes_[0] : column_axis) {
  std::vector<size_t> flat = row_axes_;
  while (!epilogue_.is_flat(flat)) flat.pop_back();
  for (const size_t axis : flat) run_rows_ *= dims_[axis];
}

void Results::store_turned(const Call& call, int64_t* origin, int64_t rows, int64_t columns,
                           std::span<const Block> blocks) const {
  constexpr int64_t capacity = 4096;
  alignas(64) float turned[max_sources][capacity];
  const int64_t width = capacity / rows / max_lanes * max_lanes;
  for (int64_t column = 0; column < columns; column += width) {
    const int64_t count = std::min(width, columns - column);
    std::array<Block, max_sources> pieces{};
    for (size_t i = 0; i < blocks.size(); ++i) {
      kernels_for(isa_).transpose(blocks[i].values + column, 4 * blocks[i].row_stride, rows, count,
                                  turned[i], 4 * rows);
      pieces[i] = {turned[i], rows};
    }
    epilogue_.run(call, origin, count, rows, pieces);
    origin[column_axis_] += width;
  }
}

void Results::store(const Call& call, int64_t row, int64_t rows, int64_t column, int64_t columns,
                    std::span<const Block> blocks) const {
  std::array<Block, max_sources> rest{};
  std::ranges::copy(blocks, rest.begin());
  while (rows > 0) {
    int64_t origin[most_axes] = {};
    int64_t outer = row;
    for (const size_t axis : row_axes_) {
      origin[axis] = outer % dims_[axis];
      outer /= dims_[axis];
    }
    origin[column_axis_] = column;
    const int64_t count = std::min({rows, run_rows_ - row % run_rows_, is_turned_ ? 256 : rows});
    if (is_turned_) {
      store_turned(call, origin, count, columns, {rest.data(), blocks.size()});
    } else {
      epilogue_.run(call, origin, count, columns, rest);
    }
    for (Block& block : rest) block.values += count * block.row_stride;
    row += count;
    rows -= count;
  }
}

std::string describe_followers(const Nodes& nodes) {
  const auto count =
      std::ranges::count_if(nodes, [](const Node* node) { return vector::is_pointwise(node->op); });
  if (count == 0) return "";
  return ", then " + std::to_string(count) + (count == 1 ? " pointwise node" : " pointwise nodes");
}

}  // namespace crosswarp::graph::cpu::onednn
