#include "cpu/onednn/kernels.h"

HWY_BEFORE_NAMESPACE();
namespace crosswarp::graph::cpu::onednn::CROSSWARP_ISA {
using namespace simd::CROSSWARP_ISA;

/// Words are moved as bytes, since pairs of 16-bit elements need not be aligned.
HWY_INLINE void transpose_square(const std::byte* from, int64_t from_stride, std::byte* to,
                                 int64_t to_stride) {
  Words rows[lanes];
#pragma GCC unroll 16
  for (int i = 0; i < lanes; ++i) std::memcpy(&rows[i].raw, from + i * from_stride, sizeof(Words));
#if HWY_TARGET != HWY_SCALAR
  // Each round moves one bit of the column's index into the row's.
#pragma GCC unroll 4
  for (int round = 1; round < lanes; round *= 2) {
    Words dealt[lanes];
#pragma GCC unroll 8
    for (int64_t i = 0; i < lanes / 2; ++i) {
      dealt[i] = hn::ConcatEven(du, rows[2 * i + 1], rows[2 * i]);
      dealt[i + lanes / 2] = hn::ConcatOdd(du, rows[2 * i + 1], rows[2 * i]);
    }
#pragma GCC unroll 16
    for (int i = 0; i < lanes; ++i) rows[i] = dealt[i];
  }
#endif
#pragma GCC unroll 16
  for (int i = 0; i < lanes; ++i) std::memcpy(to + i * to_stride, &rows[i].raw, sizeof(Words));
}

void transpose(const void* source, int64_t from_stride, int64_t rows, int64_t columns,
               void* destination, int64_t to_stride) {
  const auto* from = static_cast<const std::byte*>(source);
  auto* to = static_cast<std::byte*>(destination);
  if (rows < lanes || columns < lanes) {
    for (int64_t r = 0; r < rows; ++r) {
      for (int64_t c = 0; c < columns; ++c) {
        std::memcpy(to + c * to_stride + r * 4, from + r * from_stride + c * 4, 4);
      }
    }
    return;
  }
  // A last square that would stick out overlaps the one before it instead.
  for (int64_t row = 0; row < rows; row += lanes) {
    const int64_t r = row + lanes <= rows ? row : rows - lanes;
    for (int64_t column = 0; column < columns; column += lanes) {
      const int64_t c = column + lanes <= columns ? column : columns - lanes;
      transpose_square(from + r * from_stride + c * 4, from_stride, to + c * to_stride + r * 4,
                       to_stride);
    }
  }
}

void pair_rows(const void* from, int64_t from_stride, int64_t rows, int64_t columns, void* to,
               int64_t to_stride) {
  for (int64_t row = 0; row < rows; row += 2) {
    const uint16_t* even = static_cast<const uint16_t*>(from) + row * (from_stride / 2);
    uint32_t* pairs = static_cast<uint32_t*>(to) + row / 2 * (to_stride / 4);
    int64_t c = 0;
    if (row + 1 < rows) {
      const uint16_t* odd = even + from_stride / 2;
      for (; c + lanes <= columns; c += lanes) {
        const Words high = hn::ShiftLeft<16>(hn::PromoteTo(du, hn::LoadU(du16, odd + c)));
        hn::StoreU(hn::Or(hn::PromoteTo(du, hn::LoadU(du16, even + c)), high), du, pairs + c);
      }
      for (; c < columns; ++c) pairs[c] = even[c] | uint32_t{odd[c]} << 16;
    }
    for (; c < columns; ++c) pairs[c] = even[c];
  }
}

void multiply_add(const float* a, const float* b, float* c, int64_t m, int64_t n, int64_t k) {
  for (int64_t row = 0; row < m; ++row) {
    for (int64_t column = 0; column < n; column += int64_t{2} * lanes) {
      float* sums = c + row * n + column;
      Floats low = load(sums), high = load(sums + lanes);
      for (int64_t i = 0; i < k; ++i) {
        const Floats factor = splat(a[row * k + i]);
        low = hn::MulAdd(factor, load(b + i * n + column), low);
        high = hn::MulAdd(factor, load(b + i * n + column + lanes), high);
      }
      store(sums, low);
      store(sums + lanes, high);
    }
  }
}

void swiglu(const float* values, const float* gates, int64_t count, float scale, float* to) {
  for (int64_t i = 0; i < count; i += lanes) {
    const bool is_whole = i + lanes <= count;
    const Floats value = splat(scale) * (is_whole ? load(values + i) : load(values + i, count - i));
    const Floats gate = splat(scale) * (is_whole ? load(gates + i) : load(gates + i, count - i));
    const Floats result = value * (gate / (splat(1) + exp(hn::Neg(gate))));
    is_whole ? store(to + i, result) : store(to + i, result, count - i);
  }
}

// The polynomials are taken at 0, ±near, ±far and infinity. These lose less than the usual 1 and 2.
constexpr float near = 0.625F;
constexpr float far = 1.5F;
constexpr float near2 = near * near;
constexpr float far2 = far * far;

/// Each of these three transforms one line of a patch: `in` and `out` step by their strides.
HWY_INLINE void filter_line(const float* in, int64_t in_stride, float* out, int64_t out_stride) {
  const Floats g0 = load(in), g1 = load(in + in_stride), g2 = load(in + 2 * in_stride);
  const Floats near_factor = splat(1 / (2 * near2 * (near2 - far2)));
  const Floats far_factor = splat(1 / (2 * far2 * (far2 - near2)));
  const Floats near_even = hn::MulAdd(g2, splat(near2), g0);
  const Floats far_even = hn::MulAdd(g2, splat(far2), g0);
  store(out, g0 * splat(1 / (near2 * far2)));
  store(out + out_stride, hn::MulAdd(g1, splat(near), near_even) * near_factor);
  store(out + 2 * out_stride, hn::NegMulAdd(g1, splat(near), near_even) * near_factor);
  store(out + 3 * out_stride, hn::MulAdd(g1, splat(far), far_even) * far_factor);
  store(out + 4 * out_stride, hn::NegMulAdd(g1, splat(far), far_even) * far_factor);
  store(out + 5 * out_stride, g2);
}

HWY_INLINE void input_line(const Floats (&d)[patch_inputs], float* out, int64_t out_stride) {
  const Floats product = splat(near2 * far2), sum = splat(near2 + far2);
  const Floats near_even = hn::NegMulAdd(splat(far2), d[2], d[4]);
  const Floats near_odd = hn::NegMulAdd(splat(far2), d[1], d[3]);
  const Floats far_even = hn::NegMulAdd(splat(near2), d[2], d[4]);
  const Floats far_odd = hn::NegMulAdd(splat(near2), d[1], d[3]);
  store(out, hn::MulAdd(product, d[0], hn::NegMulAdd(sum, d[2], d[4])));
  store(out + out_stride, hn::MulAdd(splat(near), near_odd, near_even));
  store(out + 2 * out_stride, hn::NegMulAdd(splat(near), near_odd, near_even));
  store(out + 3 * out_stride, hn::MulAdd(splat(far), far_odd, far_even));
  store(out + 4 * out_stride, hn::NegMulAdd(splat(far), far_odd, far_even));
  store(out + 5 * out_stride, hn::MulAdd(product, d[1], hn::NegMulAdd(sum, d[3], d[5])));
}

HWY_INLINE void output_line(const float* in, int64_t in_stride, Floats (&y)[patch_outputs]) {
  const Floats m1 = load(in + in_stride), m2 = load(in + 2 * in_stride);
  const Floats m3 = load(in + 3 * in_stride), m4 = load(in + 4 * in_stride);
  const Floats near_even = m1 + m2, near_odd = m1 - m2, far_even = m3 + m4, far_odd = m3 - m4;
  y[0] = load(in) + near_even + far_even;
  y[1] = hn::MulAdd(splat(near), near_odd, splat(far) * far_odd);
  y[2] = hn::MulAdd(splat(near2), near_even, splat(far2) * far_even);
  y[3] = hn::MulAdd(splat(near2 * near), near_odd,
                    hn::MulAdd(splat(far2 * far), far_odd, load(in + 5 * in_stride)));
}

void transform_filter(const float* taps, int64_t tap_stride, int64_t count, float* points,
                      int64_t point_stride) {
  for (int64_t c = 0; c < count; c += lanes) {
    alignas(64) float half[patch_inputs * 3 * lanes];
    for (int64_t x = 0; x < 3; ++x) {
      filter_line(taps + x * tap_stride + c, 3 * tap_stride, half + x * lanes, int64_t{3} * lanes);
    }
    for (int64_t y = 0; y < patch_inputs; ++y) {
      filter_line(half + y * 3 * lanes, lanes, points + y * patch_inputs * point_stride + c,
                  point_stride);
    }
  }
}

void transform_input(const float* const* pixels, int64_t count, float* points,
                     int64_t point_stride) {
  for (int64_t c = 0; c < count; c += lanes) {
    alignas(64) float half[patch_inputs * patch_inputs * lanes];
    Floats line[patch_inputs];
    for (int64_t x = 0; x < patch_inputs; ++x) {
#pragma GCC unroll 6
      for (int64_t y = 0; y < patch_inputs; ++y) line[y] = load(pixels[y * patch_inputs + x] + c);
      input_line(line, half + x * lanes, int64_t{patch_inputs} * lanes);
    }
    for (int64_t y = 0; y < patch_inputs; ++y) {
#pragma GCC unroll 6
      for (int x = 0; x < patch_inputs; ++x) line[x] = load(half + (y * patch_inputs + x) * lanes);
      input_line(line, points + y * patch_inputs * point_stride + c, point_stride);
    }
  }
}

void transform_output(const float* points, int64_t point_stride, int64_t count,
                      float* const* pixels) {
  for (int64_t c = 0; c < count; c += lanes) {
    alignas(64) float half[patch_outputs * patch_inputs * lanes];
    Floats line[patch_outputs];
    for (int64_t x = 0; x < patch_inputs; ++x) {
      output_line(points + x * point_stride + c, patch_inputs * point_stride, line);
#pragma GCC unroll 4
      for (int64_t y = 0; y < patch_outputs; ++y) {
        store(half + (y * patch_inputs + x) * lanes, line[y]);
      }
    }
    for (int64_t y = 0; y < patch_outputs; ++y) {
      output_line(half + y * patch_inputs * lanes, lanes, line);
#pragma GCC unroll 4
      for (int x = 0; x < patch_outputs; ++x) store(pixels[y * patch_outputs + x] + c, line[x]);
    }
  }
}

const Kernels kernels = {transpose,        pair_rows,       multiply_add,    swiglu,
                         transform_filter, transform_input, transform_output};

}  // namespace crosswarp::graph::cpu::onednn::CROSSWARP_ISA
HWY_AFTER_NAMESPACE();
