// Pooling and interpolation. Each output position has a list of weighted taps on the padded image:
// the product of one list for each axis.
#include <algorithm>

#include "graph/reference/families.h"

namespace crosswarp::graph::reference {
namespace resample {
namespace {

struct Tap {
  int64_t position;  ///< For padding, that of the nearest element.
  bool is_padding;
  double weight;
};

int64_t floor_divide(int64_t a, int64_t b) { return a / b - (a % b < 0); }

/// A pooling window takes every element that it overlaps. Interpolation samples at
/// start + (window + stride) / 2 - 1, which aligns the pixels' centres in cuDNN's form of
/// upsampling: window 2, stride 1/2, and 1/2 of padding in front.
std::vector<Tap> taps_on_axis(const Node& node, size_t axis, int64_t out, int64_t size) {
  const auto mode = node.choice<ResampleMode>("mode");
  const int64_t unit = node.integer("denominator");
  const int64_t window = node.list("window")[axis];
  const int64_t stride = node.list("stride")[axis];
  const int64_t start = out * stride - node.list("pre_padding")[axis];
  std::vector<Tap> taps;
  const auto add = [&](int64_t at, double weight) {
    taps.push_back({std::clamp<int64_t>(at, 0, size - 1), at < 0 || at >= size, weight});
  };
  const int64_t twice_sample = 2 * (start - unit) + window + stride;
  if (mode == ResampleMode::NEAREST) {
    add(floor_divide(twice_sample + unit, 2 * unit), 1);
  } else if (mode == ResampleMode::BILINEAR) {
    const int64_t left = floor_divide(twice_sample, 2 * unit);
    const double fraction =
        static_cast<double>(twice_sample - left * 2 * unit) / static_cast<double>(2 * unit);
    add(left, 1 - fraction);
    if (fraction > 0) add(left + 1, fraction);
  } else {
    for (int64_t at = floor_divide(start, unit); at * unit < start + window; ++at) add(at, 1);
  }
  return taps;
}

/// In row-major order.
std::vector<Tap> taps_of(const Node& node, int64_t position, const Dims& in, const Dims& out) {
  const Dims strides = row_major_strides(out);
  std::vector<Tap> taps{{0, false, 1}};
  for (size_t axis = 2; axis < in.size(); ++axis) {
    const int64_t index = position / strides[axis] % out[axis];
    const std::vector<Tap> on_axis = taps_on_axis(node, axis - 2, index, in[axis]);
    std::vector<Tap> longer;
    for (const Tap& outer : taps) {
      for (const Tap& inner : on_axis) {
        longer.push_back({outer.position * in[axis] + inner.position,
                          outer.is_padding || inner.is_padding, outer.weight * inner.weight});
      }
    }
    taps = std::move(longer);
  }
  return taps;
}

struct Plane {
  double operator[](const Tap& tap) const {
    if (!tap.is_padding || padding == PaddingMode::EDGE_VAL_PAD) return values[tap.position];
    return padding == PaddingMode::NEG_INF_PAD ? -HUGE_VAL : 0;
  }

  const double* values;
  PaddingMode padding;
};

/// The first of the largest, or the first NaN.
size_t best_tap(const Plane& plane, const std::vector<Tap>& taps) {
  size_t best = 0;
  for (size_t at = 1; at < taps.size() && !std::isnan(plane[taps[best]]); ++at) {
    if (!(plane[taps[at]] <= plane[taps[best]])) best = at;
  }
  return best;
}

double weighted_average(const Plane& plane, const std::vector<Tap>& taps) {
  double sum = 0;
  double weight = 0;
  for (const Tap& tap : taps) {
    sum += tap.weight * plane[tap];
    weight += tap.weight;
  }
  return taps.empty() ? 0 : sum / weight;
}

}  // namespace
}  // namespace resample

void run_resample(const Operands& operands) {
  const auto mode = operands.node.choice<ResampleMode>("mode");
  const auto padding = operands.node.choice<PaddingMode>("padding_mode");
  const Dims in = operands.dims("X");
  const Dims out = operands.dims("Y");
  const int64_t planes = in[0] * in[1];
  const int64_t in_positions = volume(in) / planes;
  const int64_t out_positions = volume(out) / planes;
  const Values x = operands.read("X");
  Values y(volume(out));
  Values index(y.size());
  for (int64_t position = 0; position < out_positions; ++position) {
    std::vector<resample::Tap> taps = resample::taps_of(operands.node, position, in, out);
    if (mode == ResampleMode::AVGPOOL_EXCLUDE_PADDING) {
      std::erase_if(taps, [](const resample::Tap& tap) { return tap.is_padding; });
    }
    for (int64_t p = 0; p < planes; ++p) {
      const resample::Plane plane{&x[p * in_positions], padding};
      const int64_t at = p * out_positions + position;
      if (mode == ResampleMode::MAXPOOL) {
        const size_t best = resample::best_tap(plane, taps);
        y[at] = plane[taps[best]];
        index[at] = static_cast<double>(best);
      } else {
        y[at] = resample::weighted_average(plane, taps);
      }
    }
  }
  operands.write("Y", y);
  operands.write("Index", index);
}

}  // namespace crosswarp::graph::reference
