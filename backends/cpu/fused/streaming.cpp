// SwiGLU and block scales. Each takes runs along its result's fastest axis, through floats.
#include <algorithm>
#include <array>
#include <numeric>

#include "cpu/fused/builders.h"
#include "cpu/fused/scales.h"
#include "cpu/threads.h"
#include "graph/fused/rules.h"

namespace crosswarp::graph::cpu::fused_api {
namespace {

constexpr size_t most_axes = 16;
using Index = std::array<int64_t, most_axes>;

size_t fastest_axis(const Tensor& tensor) {
  size_t fastest = tensor.dims.size() - 1;
  for (size_t axis = fastest; axis-- > 0;) {
    if (tensor.dims[axis] == 1) continue;
    if (tensor.dims[fastest] == 1 || tensor.strides[axis] < tensor.strides[fastest]) fastest = axis;
  }
  return fastest;
}

/// Cuts Y into pieces, and shares them among threads. A piece is a run along `axis_`, or as many
/// runs side by side as `steps_` says.
class StreamingKernel : public Kernel {
 public:
  size_t scratch_bytes() const final { return workers_ * scratch_floats_ * sizeof(float); }

  std::string describe() const final {
    return std::string(isa_name(isa_)) + ", runs along axis " + std::to_string(axis_) + ", " +
           describe_workers(workers_);
  }

  Outcome<> run(const Call& call) const final {
    parallel_for(workers_, pieces_, [&](int64_t begin, int64_t end, int worker) {
      float* scratch = reinterpret_cast<float*>(call.scratch) + worker * scratch_floats_;
      Index index = first_of(begin);
      for (int64_t piece = begin; piece < end; ++piece, advance(index)) {
        run_piece(call, index, extent(index, axis_), scratch);
      }
    });
    return {};
  }

 protected:
  explicit StreamingKernel(const Node& node)
      : x_(*node.input("X")), y_(*node.output("Y")), axis_(fastest_axis(y_)) {
    steps_.fill(1);
  }

  /// To be called once `steps_` has the size of a block, which pieces then hold whole.
  void cut(int64_t run_length, int64_t scratch_floats) {
    steps_[axis_] *= std::max<int64_t>(run_length / steps_[axis_], 1);
    scratch_floats_ = scratch_floats;
    order_.resize(y_.dims.size());
    std::iota(order_.begin(), order_.end(), 0);
    std::ranges::sort(order_, {}, [&](size_t axis) { return y_.strides[axis]; });
    bool shares_bytes = false;
    for (const size_t axis : order_) {
      const int64_t count = fused::blocks_in(y_.dims[axis], steps_[axis]);
      pieces_ *= count;
      const bool starts_within_byte = count > 1 && steps_[axis] * y_.strides[axis] % 2 != 0;
      shares_bytes |= size_in_bits(y_.type) < 8 && starts_within_byte;
    }
    workers_ = shares_bytes ? 1 : workers_for(pieces_, 0.5 * static_cast<double>(volume(y_.dims)));
  }

  virtual void run_piece(const Call& call, Index index, int64_t count, float* scratch) const = 0;

  int64_t extent(const Index& index, size_t axis) const {
    return std::min(steps_[axis], y_.dims[axis] - index[axis]);
  }
  void read(const Call& call, const Index& index, int64_t count, float* to) const {
    runs_.read(x_.type, call[x_], offset_in(x_, index), x_.strides[axis_], count, to);
  }
  void write(const Call& call, const Index& index, int64_t count, const float* from) const {
    runs_.write(y_.type, call[y_], offset_in(y_, index), y_.strides[axis_], count, from);
  }

  const Isa isa_ = chosen_isa();
  const Tensor& x_;
  const Tensor& y_;
  const size_t axis_;
  Index steps_;

 private:
  static int64_t offset_in(const Tensor& tensor, const Index& index) {
    return std::inner_product(tensor.strides.begin(), tensor.strides.end(), index.begin(),
                              int64_t{0});
  }

  Index first_of(int64_t piece) const {
    Index index{};
    for (const size_t axis : order_) {
      const int64_t count = fused::blocks_in(y_.dims[axis], steps_[axis]);
      index[axis] = piece % count * steps_[axis];
      piece /= count;
    }
    return index;
  }

  void advance(Index& index) const {
    for (const size_t axis : order_) {
      index[axis] += steps_[axis];
      if (index[axis] < y_.dims[axis]) return;
      index[axis] = 0;
    }
  }

  const Runs& runs_ = runs_for(isa_);
  std::vector<size_t> order_;
  int64_t pieces_ = 1;
  int64_t scratch_floats_ = 0;
  int workers_ = 1;
};

class SwigluKernel final : public StreamingKernel {
 public:
  explicit SwigluKernel(const Node& node)
      : StreamingKernel(node), block_(node.integer("block_columns")), last_(y_.dims.size() - 1) {
    if (axis_ == last_) steps_[axis_] = block_;
    cut(longest_run, 3 * longest_run);
  }

 private:
  void run_piece(const Call& call, Index index, int64_t count, float* scratch) const override {
    Index from = index;
    from[last_] = fused::value_column(index[last_], block_);
    if (axis_ == last_) {
      read(call, from, 2 * count, scratch);
    } else {
      read(call, from, count, scratch);
      from[last_] += block_;
      read(call, from, count, scratch + count);
    }
    float* result = scratch + 2 * longest_run;
    kernels_for(isa_).swiglu(scratch, count, axis_ == last_ ? block_ : count, 1, result);
    write(call, index, count, result);
  }

  int64_t block_;
  size_t last_;
};

class DequantizeKernel final : public StreamingKernel {
 public:
  DequantizeKernel(const Node& node, const Dims& block)
      : StreamingKernel(node), dequantizer_(isa_, x_, *node.input("scale"), block) {
    steps_[axis_] = block[axis_];
    cut(longest_run, longest_run);
  }

 private:
  void run_piece(const Call& call, Index index, int64_t count, float* scratch) const override {
    dequantizer_.read(call, index.data(), axis_, count, scratch);
    write(call, index, count, scratch);
  }

  Dequantizer dequantizer_;
};

class QuantizeKernel final : public StreamingKernel {
 public:
  QuantizeKernel(const Node& node, const Dims& block, size_t block_axis)
      : StreamingKernel(node),
        norm_const_(node.input("Norm_const")),
        block_axis_(block_axis),
        table_(*node.output("scale"), y_.dims, block),
        quantizer_(isa_, norm_const_ ? Quantizer::Rule::FUSED : Quantizer::Rule::ROUND_UP, y_.type,
                   node.output("scale")->type) {
    steps_[block_axis] = block[block_axis];
    if (block_axis == axis_) {
      cut(longest_run, longest_run);
    } else {
      cut(run_across_blocks, run_across_blocks * block[block_axis]);
    }
  }

 private:
  /// So that a block of 32 such runs stays in the first-level cache.
  static constexpr int64_t run_across_blocks = 256;

  void run_piece(const Call& call, Index index, int64_t count, float* scratch) const override {
    const ScaleRun scales = table_.run(call, index.data(), axis_);
    const auto norm_const = static_cast<float>(fused::real_at(norm_const_, call.data));
    if (block_axis_ == axis_) {
      read(call, index, count, scratch);
      quantizer_.along(scratch, count, table_.block(axis_), norm_const, scales);
      return write(call, index, count, scratch);
    }
    const int64_t rows = extent(index, block_axis_);
    Index from = index;
    for (int64_t row = 0; row < rows; ++row, ++from[block_axis_]) {
      read(call, from, count, scratch + row * count);
    }
    quantizer_.across(scratch, rows, count, count, norm_const, scales);
    for (int64_t row = 0; row < rows; ++row, ++index[block_axis_]) {
      write(call, index, count, scratch + row * count);
    }
  }

  const Tensor* norm_const_;
  size_t block_axis_;
  ScaleTable table_;
  Quantizer quantizer_;
};

Outcome<> check_sizes(const Node& node, int64_t block) {
  if (node.output("Y")->dims.size() > most_axes) return declined("it has too many axes");
  if (block <= longest_run) return {};
  return declined("its blocks are longer than " + std::to_string(longest_run));
}

}  // namespace

Built build_swiglu(const Node& node) {
  if (const Outcome<> fits = check_sizes(node, node.integer("block_columns")); !fits) {
    return fits.error();
  }
  return {std::make_unique<SwigluKernel>(node)};
}

Built build_dequantize(const Node& node) {
  const Tensor& y = *node.output("Y");
  Dims block = node.list("block_size");
  block.insert(block.begin(), y.dims.size() - block.size(), 1);
  if (const Outcome<> fits = check_sizes(node, block[fastest_axis(y)]); !fits) return fits.error();
  return {std::make_unique<DequantizeKernel>(node, block)};
}

Built build_quantize(const Node& node) {
  const Tensor& scales = *node.output("scale");
  Dims blocks = node.output("Y")->dims;
  const size_t axis = node.has("axis") ? node.integer("axis") : blocks.size() - 1;
  Dims block(blocks.size(), 1);
  block[axis] = node.integer("block_size");
  if (const Outcome<> fits = check_sizes(node, block[axis]); !fits) return fits.error();
  if (const Outcome<> fits = Quantizer::check_scale_type(scales.type); !fits) return fits.error();
  blocks[axis] = fused::blocks_in(blocks[axis], block[axis]);
  if (scales.dims != blocks) return declined("the dims of its scales are padded");
  return {std::make_unique<QuantizeKernel>(node, block, axis)};
}

}  // namespace crosswarp::graph::cpu::fused_api
