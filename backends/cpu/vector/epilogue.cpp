#include "cpu/vector/epilogue.h"

#include "cpu/vector/chain_builder.h"
#include "cpu/vector/nest.h"

namespace crosswarp::graph::cpu::vector {

Epilogue::Epilogue(const Program& program, const Nodes& nodes,
                   const std::vector<const Tensor*>& sources, size_t row_axis, size_t column_axis)
    : dims_(sources[0]->dims), row_axis_(row_axis), column_axis_(column_axis) {
  ChainBuilder builder(program, nodes, dims_.size());
  for (size_t i = 0; i < sources.size(); ++i) {
    builder.define(*sources[i], builder.load(supplied(static_cast<int>(i), dims_.size())));
  }
  builder.store_results();
  chain_ = builder.finish();
}

bool Epilogue::is_flat(const std::vector<size_t>& axes) const {
  // The first axis gives the stride, so it counts even if its size is 1.
  std::vector<size_t> long_axes;
  for (const size_t axis : axes) {
    if (dims_[axis] > 1 || axis == axes[0]) long_axes.push_back(axis);
  }
  return std::all_of(chain_.accesses.begin(), chain_.accesses.end(), [&](const Access& access) {
    return flat_stride(dims_, long_axes, access.strides).has_value();
  });
}

void Epilogue::run(const Call& call, const int64_t* origin, int64_t rows, int64_t columns,
                   std::span<const Block> blocks) const {
  Runner runner(chain_, call, isa_);
  for (size_t i = 0; i < chain_.accesses.size(); ++i) {
    const Access& access = chain_.accesses[i];
    Place& place = runner.place(i);
    if (access.home == Access::Home::SUPPLIED) {
      place = {const_cast<float*>(blocks[access.at].values), 0, blocks[access.at].row_stride, 1};
      continue;
    }
    place = {place.data, 0, access.strides[row_axis_], access.strides[column_axis_]};
    for (size_t axis = 0; axis < dims_.size(); ++axis) {
      place.offset += origin[axis] * access.strides[axis];
    }
  }
  runner.run(rows, columns);
}

}  // namespace crosswarp::graph::cpu::vector
