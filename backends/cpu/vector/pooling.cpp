// Max and average pooling. A line of results, along the channels or the last axis, takes in one
// line of the image for each position of the window.
#include <array>

#include "cpu/threads.h"
#include "cpu/vector/engines.h"
#include "cpu/vector/nest.h"
#include "cpu/vector/settings.h"

namespace crosswarp::graph::cpu::vector {
namespace {

constexpr size_t max_pooled_rank = 5;
constexpr int64_t line_size = 256;

class Pooling final : public Kernel {
 public:
  Pooling(const Node& node, const KnobChoices& choices)
      : settings_(choices), x_(*node.input("X")), y_(*node.output("Y")), rank_(x_.dims.size()) {
    const auto mode = node.choice<ResampleMode>("mode");
    fold_ = mode == ResampleMode::MAXPOOL ? Fold::MAX : Fold::SUM;
    counts_padding_ = mode != ResampleMode::AVGPOOL_EXCLUDE_PADDING;
    const bool is_low = node.choice<PaddingMode>("padding_mode") == PaddingMode::NEG_INF_PAD;
    padding_ = is_low && counts_padding_ ? -INFINITY : 0;
    for (size_t axis = 2; axis < rank_; ++axis) {
      axes_[axis] = {node.list("window")[axis - 2], node.list("stride")[axis - 2],
                     node.list("pre_padding")[axis - 2]};
    }
    taps_ = volume(node.list("window"));
    const size_t last = rank_ - 1;
    const bool prefers_channels = x_.strides[1] < x_.strides[last] || y_.dims[last] < 8;
    along_ = prefers_channels && y_.dims[1] >= std::min<int64_t>(y_.dims[last], 8) ? 1 : last;
    lines_ = y_.dims;
    lines_[along_] = (lines_[along_] + line_size - 1) / line_size;
    order_ = axes_by_stride(lines_, x_.strides);
    takes_maxima_in_place_ = fold_ == Fold::MAX && along_ == 1 && x_.type == DataType::FLOAT &&
                             x_.strides[1] == 1 && x_.dims[1] % max_lanes == 0;
    workers_ = settings_.workers(0.5 * taps_ * volume(y_.dims));
  }

  std::string describe() const override {
    return (along_ == 1 ? "along the channels, " : "along the last axis, ") +
           settings_.describe(workers_);
  }

  Outcome<> run(const Call& call) const override {
    parallel_for(workers_, volume(lines_), [&](int64_t begin, int64_t end, int) {
      for (int64_t line = begin; line < end; ++line) {
        Index index{};
        int64_t rest = line;
        for (const size_t axis : order_) {
          index[axis] = rest % lines_[axis];
          rest /= lines_[axis];
        }
        index[along_] *= line_size;
        const int64_t count = std::min(line_size, y_.dims[along_] - index[along_]);
        takes_maxima_in_place_ ? take_maxima(call, index, count) : pool_line(call, index, count);
      }
    });
    return {};
  }

 private:
  using Index = std::array<int64_t, max_pooled_rank>;
  struct Axis {
    int64_t window = 1, stride = 1, padding = 0;
  };

  int64_t start_of(size_t axis, int64_t result) const {
    return result * axes_[axis].stride - axes_[axis].padding;
  }

  /// How much of a result's window lies in the image, on one axis.
  int64_t inside(size_t axis, int64_t result) const {
    const int64_t start = start_of(axis, result);
    return std::clamp<int64_t>(start + axes_[axis].window, 0, x_.dims[axis]) -
           std::clamp<int64_t>(start, 0, x_.dims[axis]);
  }

  void read_tap(const Call& call, const Index& index, const Index& tap, int64_t count,
                float* line) const {
    int64_t begin = 0, end = count, offset = 0;
    const int64_t step = axes_[along_].stride;
    for (size_t axis = 0; axis < rank_; ++axis) {
      int64_t at = start_of(axis, index[axis]) + tap[axis];
      if (axis == along_) {
        for (; at < 0 && begin < end; at += step) ++begin;
        while (begin < end && at + (end - 1 - begin) * step >= x_.dims[axis]) --end;
      }
      if (at < 0 || at >= x_.dims[axis]) begin = end = 0;
      if (begin < end) offset += at * x_.strides[axis];
    }
    std::fill(line, line + begin, padding_);
    std::fill(line + end, line + count, padding_);
    if (begin == end) return;
    runs_for(settings_.isa)
        .read(x_.type, call[x_], offset, end - begin > 1 ? step * x_.strides[along_] : 1,
              end - begin, line + begin);
  }

  void next_tap(Index& tap) const {
    for (size_t axis = rank_ - 1; axis > 1 && ++tap[axis] == axes_[axis].window; --axis) {
      tap[axis] = 0;
    }
  }

  /// A maximum needs no doubles, so whole vectors of packed channels are read where they lie.
  void take_maxima(const Call& call, const Index& index, int64_t count) const {
    alignas(64) float line[line_size];
    int64_t offset = 0, taps_inside = 1;
    for (size_t axis = 0; axis < rank_; ++axis) {
      offset += index[axis] * y_.strides[axis];
      taps_inside *= inside(axis, index[axis]);
    }
    std::fill_n(line, count, taps_inside < taps_ ? padding_ : -INFINITY);
    Index tap{};
    for (int64_t done = 0; done < taps_; ++done, next_tap(tap)) {
      int64_t from = 0;
      bool is_inside = true;
      for (size_t axis = 0; axis < rank_; ++axis) {
        const int64_t at = start_of(axis, index[axis]) + tap[axis];
        is_inside = is_inside && at >= 0 && at < x_.dims[axis];
        from += is_inside ? at * x_.strides[axis] : 0;
      }
      if (!is_inside) continue;
      const float* values = static_cast<const float*>(call[x_]) + from;
      formulas_for(settings_.isa).apply({PointwiseMode::MAX}, line, values, line, count, line);
    }
    runs_for(settings_.isa).write(y_.type, call[y_], offset, y_.strides[along_], count, line);
  }

  void pool_line(const Call& call, const Index& index, int64_t count) const {
    float line[line_size];
    double totals[line_size];
    std::fill_n(totals, count, identity_of(fold_));
    Index tap{};
    for (int64_t done = 0; done < taps_; ++done) {
      read_tap(call, index, tap, count, line);
      formulas_for(settings_.isa).fold(fold_, line, 1, count, totals, 0, 1);
      next_tap(tap);
    }
    int64_t offset = 0, across = 1;
    for (size_t axis = 0; axis < rank_; ++axis) {
      offset += index[axis] * y_.strides[axis];
      if (axis != along_) across *= inside(axis, index[axis]);
    }
    if (fold_ == Fold::SUM) {
      for (int64_t i = 0; i < count; ++i) {
        const int64_t terms = counts_padding_ ? taps_ : across * inside(along_, index[along_] + i);
        totals[i] /= std::max<int64_t>(terms, 1);
      }
    }
    std::copy_n(totals, count, line);
    runs_for(settings_.isa).write(y_.type, call[y_], offset, y_.strides[along_], count, line);
  }

  Settings settings_;
  const Tensor& x_;
  const Tensor& y_;
  size_t rank_;
  std::array<Axis, max_pooled_rank> axes_;
  Fold fold_;
  bool counts_padding_;
  bool takes_maxima_in_place_;
  float padding_;
  int64_t taps_;
  size_t along_;
  Dims lines_;  ///< Y's dims, counting lines on the axis that they run along.
  std::vector<size_t> order_;
  int workers_;
};

}  // namespace

Outcome<Claim> claim_pooling(const Partition&, const Node& node) {
  const auto mode = node.choice<ResampleMode>("mode");
  if (mode == ResampleMode::NEAREST || mode == ResampleMode::BILINEAR) {
    return declined("it interpolates");
  }
  if (node.output("Index")) return declined("it gives the index of each maximum");
  if (node.integer("denominator") != 1) return declined("its window moves by fractions");
  if (node.choice<PaddingMode>("padding_mode") == PaddingMode::EDGE_VAL_PAD) {
    return declined("it pads with the values at the edge");
  }
  if (node.input("X")->dims.size() > max_pooled_rank) {
    return declined("it has more than three spatial axes");
  }
  if (auto checked = check_real_node(node); !checked) return checked.error();
  return threaded_claim({&node});
}

std::unique_ptr<Kernel> build_pooling(const Program&, const Nodes& nodes,
                                      const KnobChoices& choices) {
  return std::make_unique<Pooling>(*nodes[0], choices);
}

}  // namespace crosswarp::graph::cpu::vector
