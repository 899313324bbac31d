// gfx942's matrix instructions against plain loops. The numbers are small integers, so every sum is
// exact. tools/matrix_layouts.py compares all shapes and modifiers with AMD's calculator.
#include <math.h>

#include "cases.h"

template <typename T, int n>
using Vector = T __attribute__((ext_vector_type(n)));

__host__ __device__ int a_at(int wave, int i, int k) { return (i * 7 + k * k * 3 + wave) % 11 - 5; }
__host__ __device__ int b_at(int k, int j) { return (k * 5 + j * j + k * j) % 13 - 6; }
__host__ __device__ int c_at(int i, int j) { return i * 100 - j; }

struct Bfloat {
  __device__ Bfloat(int value = 0) : bits(__float_as_uint(value) >> 16) {}
  unsigned short bits;
};

#define SHAPE(Name, builtin, size_, depth_, Item_, Factor_, Sum_)                        \
  struct Name {                                                                          \
    static constexpr int size = size_, depth = depth_, items = size * size / 64;         \
    using Item = Item_;                                                                  \
    using Factor = Factor_;                                                              \
    using Sum = Sum_;                                                                    \
    static __device__ Vector<Sum, items> run(Factor a, Factor b, Vector<Sum, items> c) { \
      return __builtin_amdgcn_mfma_##builtin(a, b, c, 0, 0, 0);                          \
    }                                                                                    \
  }
using Halves = Vector<_Float16, 4>;
using Shorts = Vector<short, 4>;
using Floats = Vector<float, 4>;
SHAPE(Half16, f32_16x16x16f16, 16, 16, _Float16, Halves, float);
SHAPE(Half32, f32_32x32x8f16, 32, 8, _Float16, Halves, float);
SHAPE(Bfloat16, f32_16x16x16bf16_1k, 16, 16, Bfloat, Shorts, float);
SHAPE(Bfloat32, f32_32x32x8bf16_1k, 32, 8, Bfloat, Shorts, float);
SHAPE(Float16, f32_16x16x4f32, 16, 4, float, float, float);
SHAPE(Float32, f32_32x32x2f32, 32, 2, float, float, float);
SHAPE(Double16, f64_16x16x4f64, 16, 4, double, double, double);
SHAPE(Byte16, i32_16x16x32_i8, 16, 32, signed char, long, int);
SHAPE(Byte32, i32_32x32x16_i8, 32, 16, signed char, long, int);

/// Each wave adds `steps` pairs of products, and stores the sum row by row.
template <typename S>
__global__ void product(typename S::Sum* out, int steps) {
  constexpr int held = S::size * S::depth / 64;
  const int wave = threadIdx.x / 64, column = threadIdx.x % S::size;
  const int group = threadIdx.x % 64 / S::size;
  const auto row = [&](int item) {
    if (sizeof(typename S::Sum) == 8) return item * 4 + group;
    return item / 4 * 8 + group * 4 + item % 4;
  };
  Vector<typename S::Sum, S::items> sum;
  for (int item = 0; item < S::items; ++item) sum[item] = c_at(row(item), column);
  for (int step = 0; step < steps; ++step) {
#pragma unroll
    for (int half = 0; half < 2; ++half) {
      typename S::Item a[held], b[held];
      for (int item = 0; item < held; ++item) {
        const int k = (2 * step + half) * S::depth + group * held + item;
        a[item] = a_at(wave, column, k);
        b[item] = b_at(k, column);
      }
      sum = S::run(__builtin_bit_cast(typename S::Factor, a),
                   __builtin_bit_cast(typename S::Factor, b), sum);
    }
  }
  for (int item = 0; item < S::items; ++item) {
    out[(wave * S::size + row(item)) * S::size + column] = sum[item];
  }
}

template <typename S>
void check_product() {
  constexpr int size = S::size, steps = 3;
  auto* out = buffer<typename S::Sum>(2 * size * size);
  product<S><<<1, 128>>>(out, steps);
  const auto expected = [](int wave, int i, int j) {
    int sum = c_at(i, j);
    for (int k = 0; k < 2 * steps * S::depth; ++k) sum += a_at(wave, i, k) * b_at(k, j);
    return sum;
  };
  CHECK_EACH(2 * size * size, out[i] == expected(i / size / size, i / size % size, i % size));
}

CASE(single_blocks) {
  check_product<Half16>();
  check_product<Half32>();
  check_product<Bfloat16>();
  check_product<Bfloat32>();
  check_product<Float16>();
  check_product<Float32>();
  check_product<Double16>();
  check_product<Byte16>();
  check_product<Byte32>();
}

/// Sixteen outer products of four numbers: lane l has column l % 4 of block l / 4.
__global__ void outer_products(Floats* out) {
  const float a = threadIdx.x, b = 100 + threadIdx.x;
  const Floats first = __builtin_amdgcn_mfma_f32_4x4x1f32(a, b, Floats(1), 0, 0, 0);
  __builtin_amdgcn_sched_barrier(0);
  __builtin_amdgcn_s_setprio(1);
  const Floats second = __builtin_amdgcn_mfma_f32_4x4x1f32(a, b, first, 2, 1, 0);
  __builtin_amdgcn_sched_group_barrier(8, 1, 0);
  __builtin_amdgcn_iglp_opt(0);
  const Floats third = __builtin_amdgcn_mfma_f32_4x4x1f32(1, first[2], first, 0, 0, 3);
  out[threadIdx.x] = first;
  out[64 + threadIdx.x] = second - first;
  out[128 + threadIdx.x] = third - first;
}

CASE(blocks_broadcasts_and_results_used_twice) {
  Floats* out = buffer<Floats>(192);
  outer_products<<<1, 64>>>(out);
  CHECK_EACH(256, out[i / 4][i % 4] == 1 + (i / 16 * 4 + i % 4) * (100 + i / 4));
  CHECK_EACH(256, out[64 + i / 4][i % 4] == (i / 64 * 16 + 4 + i % 4) * (100 + i / 4));
  CHECK_EACH(256, out[128 + i / 4][i % 4] == out[(i / 4 + 16) % 64][2]);
}

__global__ void widen(float* out) {
  const unsigned short bits = blockIdx.x * 64 + threadIdx.x;
  const Halves b = {0, 0, 0, __builtin_bit_cast(_Float16, bits)};
  out[bits] = __builtin_amdgcn_mfma_f32_4x4x4f16(Halves(1), b, Floats(0), 0, 0, 0)[0];
}

CASE(every_half_keeps_its_value) {
  float* out = buffer<float>(65536);
  widen<<<1024, 64>>>(out);
  const auto is_right = [&](int bits) {
    const int exponent = bits >> 10 & 31, fraction = bits & 1023;
    if (exponent == 31 && fraction != 0) return out[bits] != out[bits];
    const float size = exponent == 31  ? INFINITY
                       : exponent == 0 ? ldexpf(fraction, -24)
                                       : ldexpf(1024 + fraction, exponent - 25);
    return out[bits] == (bits >> 15 ? -size : size);
  };
  CHECK_EACH(65536, is_right(i));
}
