#include <algorithm>
#include <type_traits>

#include "cpu/vector/rows.h"

HWY_BEFORE_NAMESPACE();
namespace crosswarp::graph::cpu::vector::CROSSWARP_ISA {
namespace row_passes {
using namespace simd::CROSSWARP_ISA;
using simd::CROSSWARP_ISA::narrow, simd::CROSSWARP_ISA::widen;

#if HWY_TARGET == HWY_AVX3
struct NativeBf16 {
  uint16_t bits;
};
HWY_INLINE Floats widen(NativeBf16, Halves bits) { return widen(Bf16{}, bits); }
HWY_INLINE Halves narrow(NativeBf16, Floats x) { return native_narrow_bf16(x); }
#else
using NativeBf16 = Bf16;
#endif

/// Sums run in floats for this many elements, and then join a double.
constexpr int64_t stretch = int64_t{64} * lanes;
constexpr int64_t prefetch_bytes = 2048;

template <class T>
HWY_FLATTEN RowSums gather(const RowSource& source, int64_t count, bool streams, float* row) {
  const auto* x = static_cast<const T*>(source.x);
  const auto* residual = static_cast<const T*>(source.residual);
  auto* sum = static_cast<T*>(source.sum);
  [[maybe_unused]] const bool rounds = source.rounds_sum;
  streams = streams && can_stream(sum);
  RowSums totals{};
  for (int64_t begin = 0; begin < count; begin += stretch) {
    Floats values = zeros(), squares = zeros();
    for_each_vector(std::min(stretch, count - begin), [&](int64_t i, auto... part) HWY_ATTR {
      i += begin;
      prefetch(x + i, prefetch_bytes);
      Floats value = load(x + i, part...);
      if (residual) {
        prefetch(residual + i, prefetch_bytes);
        value = value + load(residual + i, part...);
        if (sum) put(sum + i, value, streams, part...);
        if constexpr (!std::is_same_v<T, float>) {
          if (rounds) value = widen(T{}, narrow(T{}, value));
        }
      }
      store(row + i, value);
      values = values + value;
      squares = hn::MulAdd(value, value, squares);
    });
    totals.first += sum_of(values);
    totals.second += sum_of(squares);
  }
  return totals;
}

/// Writes `value(i)` for each vector of the row.
template <class T, class Body>
HWY_INLINE void write_row(const RowResult& result, int64_t count, bool streams, const Body& value) {
  auto* to = static_cast<T*>(result.data);
  const void* first = result.upcoming[0];
  const void* second = result.upcoming[1];
  streams = streams && can_stream(to);
  for_each_vector(count, [&](int64_t i, auto... part) HWY_ATTR {
    prefetch(first, i * int64_t{sizeof(T)});
    prefetch(second, i * int64_t{sizeof(T)});
    put(to + i, value(i), streams, part...);
  });
}

template <class T>
HWY_FLATTEN void normalize(const float* row, int64_t count, RowScaling scaling, const float* scale,
                           const float* bias, bool streams, const RowResult& y) {
  const Floats center = splat(scaling.center), factor = splat(scaling.factor);
  const Floats remainder = splat(scaling.remainder);
  write_row<T>(y, count, streams, [&](int64_t i) HWY_ATTR {
    const Floats unit = hn::MulAdd(load(row + i) - center, factor, remainder);
    return hn::MulAdd(unit, load(scale + i), load(bias + i));
  });
}

template <class T>
HWY_FLATTEN RowSums gather_gradient(const void* x_row, const void* dy_row, int64_t count,
                                    RowScaling scaling, const float* scale,
                                    const RowGradients& rows) {
  const auto* x = static_cast<const T*>(x_row);
  const auto* dy = static_cast<const T*>(dy_row);
  const RowGradients to = rows;
  const Floats center = splat(scaling.center), factor = splat(scaling.factor);
  RowSums totals{};
  for (int64_t begin = 0; begin < count; begin += stretch) {
    Floats sum_g = zeros(), sum_gu = zeros();
    for_each_vector(std::min(stretch, count - begin), [&](int64_t i, auto... part) HWY_ATTR {
      i += begin;
      prefetch(x + i, prefetch_bytes);
      prefetch(dy + i, prefetch_bytes);
      Floats unit = (load(x + i, part...) - center) * factor;
      if constexpr (sizeof...(part) > 0) unit = hn::IfThenElseZero(first_lanes(part...), unit);
      const Floats loss = load(dy + i, part...);
      const Floats g = loss * load(scale + i, part...);
      store(to.unit + i, unit);
      store(to.g + i, g);
      store(to.dscale + i, hn::MulAdd(loss, unit, load(to.dscale + i)));
      store(to.dbias + i, loss + load(to.dbias + i));
      sum_g = sum_g + g;
      sum_gu = hn::MulAdd(g, unit, sum_gu);
    });
    totals.first += sum_of(sum_g);
    totals.second += sum_of(sum_gu);
  }
  return totals;
}

template <class T>
HWY_FLATTEN void finish_gradient(const RowGradients& rows, int64_t count, RowSums averages,
                                 float factor, bool streams, const RowResult& dx) {
  const float* unit = rows.unit;
  const float* g = rows.g;
  const Floats mean_g = splat(averages.first), mean_gu = splat(averages.second);
  write_row<T>(dx, count, streams, [&](int64_t i) HWY_ATTR {
    return hn::NegMulAdd(load(unit + i), mean_gu, load(g + i) - mean_g) * splat(factor);
  });
}

RowSums sums_about(const float* row, int64_t count, double origin) {
  Doubles values = hn::Zero(dd), squares = values;
  int64_t i = 0;
  for (; i + double_lanes <= count; i += double_lanes) {
    const Doubles term = load_doubles(row + i) - hn::Set(dd, origin);
    values = values + term;
    squares = hn::MulAdd(term, term, squares);
  }
  RowSums totals{hn::GetLane(hn::SumOfLanes(dd, values)), hn::GetLane(hn::SumOfLanes(dd, squares))};
  for (; i < count; ++i) {
    totals.first += row[i] - origin;
    totals.second += (row[i] - origin) * (row[i] - origin);
  }
  return totals;
}

template <class T>
constexpr RowPasses passes = {gather<T>, normalize<T>, gather_gradient<T>, finish_gradient<T>};

constexpr Rows all = {passes<float>, passes<F16>, passes<Bf16>, passes<NativeBf16>, sums_about};

}  // namespace row_passes

const Rows rows = row_passes::all;

}  // namespace crosswarp::graph::cpu::vector::CROSSWARP_ISA
HWY_AFTER_NAMESPACE();
