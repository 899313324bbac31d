// The body of matrix.h for the matrix cores of gfx90a and gfx942.
//
// An MFMA gives each lane one column of its result. With B as its first operand that is a row of C,
// in the very layout of an operand. A lane holds adjacent k of its line and feeds them to one
// instruction after another; that permutes k, but in A and B alike.
#pragma once

#include "matrix_portable.h"

#if CROSSWARP_MFMA
namespace cw {

template <class T, int Count>
using Registers = T __attribute__((ext_vector_type(Count)));

/// One instruction, and how many elements of an operand each lane gives it.
template <class T, bool IsDeep>
struct Mfma {
  static constexpr int per_lane = 0;
};

#define CROSSWARP_MFMA_FORM(T, Operand, name)                            \
  static constexpr int per_lane = sizeof(Operand) / sizeof(T);           \
  using Word = Operand;                                                  \
  using Sums = Registers<ValueOf<T>, 4>;                                 \
  static CROSSWARP_DEVICE Sums run(Word first, Word second, Sums sums) { \
    return __builtin_amdgcn_mfma_##name(first, second, sums, 0, 0, 0);   \
  }

using FourHalves = Registers<_Float16, 4>;
using FourShorts = Registers<short, 4>;

template <bool IsDeep>
struct Mfma<Half, IsDeep> {
  CROSSWARP_MFMA_FORM(Half, FourHalves, f32_16x16x16f16)
};
template <bool IsDeep>
struct Mfma<BFloat16, IsDeep> {
  CROSSWARP_MFMA_FORM(BFloat16, FourShorts, f32_16x16x16bf16_1k)
};
template <bool IsDeep>
struct Mfma<float, IsDeep> {
  CROSSWARP_MFMA_FORM(float, float, f32_16x16x4f32)
};
template <bool IsDeep>
struct Mfma<double, IsDeep> {
  CROSSWARP_MFMA_FORM(double, double, f64_16x16x4f64)
};
#if defined(__gfx90a__)
template <bool IsDeep>
struct Mfma<i8, IsDeep> {
  CROSSWARP_MFMA_FORM(i8, int, i32_16x16x16i8)
};
#else
template <>
struct Mfma<i8, true> {
  CROSSWARP_MFMA_FORM(i8, long, i32_16x16x32_i8)
};
#endif
#undef CROSSWARP_MFMA_FORM

template <class T, int Depth>
struct MatrixBody<T, Depth, Either<(Mfma<T, (Depth >= 32)>::per_lane > 0), void, int>>
    : OneRowToALane<T> {
  using Form = Mfma<T, (Depth >= 32)>;
  using C = typename OneRowToALane<T>::C;
  static constexpr int per_lane = Depth / 4;
  using A = Vector<T, per_lane>;
  using B = A;
  static constexpr bool uses_matrix_cores = true;
  static constexpr int row_alignment_bytes = alignof(A);

  template <class Element>
  static CROSSWARP_DEVICE A make_a(int lane, Element element) {
    A a;
    CROSSWARP_UNROLL
    for (int k = 0; k < per_lane; ++k) a[k] = element(lane & 15, first_k(lane) + k);
    return a;
  }

  static CROSSWARP_DEVICE A to_a(const C& c, int) {
    static_assert(Depth == 16);
    return {{convert<T>(c.at[0]), convert<T>(c.at[1]), convert<T>(c.at[2]), convert<T>(c.at[3])}};
  }

  template <class Address>
  static CROSSWARP_DEVICE A read_a(Address address, int lane) {
    return load<per_lane>(address(lane & 15, first_k(lane)));
  }
  template <class Address>
  static CROSSWARP_DEVICE B read_b(Address address, int lane) {
    return load<per_lane>(address(line_of_b(lane & 15), first_k(lane)));
  }
  template <class Address>
  static CROSSWARP_DEVICE A read_a_transposed(Address address, int lane) {
    return make_a(lane, [&](int m, int k) { return *address(k, m); });
  }
  template <class Address>
  static CROSSWARP_DEVICE B read_b_transposed(Address address, int lane) {
    return make_a(lane, [&](int n, int k) { return *address(k, line_of_b(n)); });
  }

  static CROSSWARP_DEVICE void multiply(C& c, const A& a, const B& b) {
    constexpr int steps = per_lane / Form::per_lane;
    const auto a_words = bit_cast<Vector<typename Form::Word, steps>>(a);
    const auto b_words = bit_cast<Vector<typename Form::Word, steps>>(b);
    typename Form::Sums sums = {c.at[0], c.at[1], c.at[2], c.at[3]};
    CROSSWARP_UNROLL
    for (int step = 0; step < steps; ++step) {
      sums = Form::run(b_words[step], a_words[step], sums);
    }
    c = {{sums[0], sums[1], sums[2], sums[3]}};
  }

 private:
  static CROSSWARP_DEVICE int first_k(int lane) { return (lane >> 4) * per_lane; }

  /// The instruction for doubles gives a lane every fourth line, so B's are dealt to match.
  static CROSSWARP_DEVICE int line_of_b(int place) {
    return sizeof(T) == 8 ? (place & 3) * 4 + (place >> 2) : place;
  }
};

}  // namespace cw
#endif
