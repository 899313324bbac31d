// The body of matrix.h for NVIDIA's tensor cores, from sm_80: two mma.sync of 16 by 8 over 32 bytes
// of depth. Floats take the portable body, since TF32 would drop 13 of their bits.
//
// Lane 4g + t holds rows g and g + 8 of the sums, and columns 2t, 2t + 1, 2t + 8 and 2t + 9.
#pragma once

#include "matrix_portable.h"

#if CROSSWARP_MMA_SYNC
namespace cw {

template <class T, int Depth>
struct MatrixBody<T, Depth, Either<(sizeof(T) <= 2 && sizeof(T) * Depth == 32), void, int>> {
  using Sum = ValueOf<T>;
  static constexpr int count = 8;
  static constexpr int rows = 2;
  static constexpr int run = 2;
  static constexpr bool uses_matrix_cores = true;
  static constexpr bool has_transposing_load = sizeof(T) == 2;
  static constexpr int row_alignment_bytes = 16;

  struct C {
    Sum at[count];
  };
  /// Four blocks of 8 lines by 16 bytes. In A the lines vary first, and in B the depth.
  struct A {
    u32 words[4];
  };
  struct B {
    u32 words[4];
  };

  static CROSSWARP_DEVICE constexpr int row_slot(int element) { return element >> 1 & 1; }
  static CROSSWARP_DEVICE int row_of_slot(int lane, int slot) { return (lane >> 2) + 8 * slot; }
  static CROSSWARP_DEVICE int column(int lane, int element) {
    return (lane & 3) * 2 + (element & 1) + (element >> 2) * 8;
  }

  template <class Value, class Join>
  static CROSSWARP_DEVICE Value reduce_row(Value value, Join join) {
    return wave_reduce<4>(value, join);
  }

  template <class Element>
  static CROSSWARP_DEVICE A make_a(int lane, Element element) {
    constexpr int per_word = Depth / 8;
    A a;
    CROSSWARP_UNROLL
    for (int word = 0; word < 4; ++word) {
      const int first_k = (word >> 1) * (Depth / 2) + (lane & 3) * per_word;
      Vector<T, per_word> part;
      CROSSWARP_UNROLL
      for (int k = 0; k < per_word; ++k) {
        part[k] = element(row_of_slot(lane, word & 1), first_k + k);
      }
      a.words[word] = bit_cast<u32>(part);
    }
    return a;
  }

  static CROSSWARP_DEVICE A to_a(const C& c, int) {
    static_assert(Depth == 16);
    A a;
    CROSSWARP_UNROLL
    for (int word = 0; word < 4; ++word) {
      const float low = c.at[2 * word];
      const float high = c.at[2 * word + 1];
      if constexpr (is_same<T, Half>) {
        asm("cvt.rn.f16x2.f32 %0, %1, %2;" : "=r"(a.words[word]) : "f"(high), "f"(low));
      } else {
        asm("cvt.rn.bf16x2.f32 %0, %1, %2;" : "=r"(a.words[word]) : "f"(high), "f"(low));
      }
    }
    return a;
  }

  // Lane 8b + r names row r of block b.

  template <class Address>
  static CROSSWARP_DEVICE A read_a(Address address, int lane) {
    return read<A>(address(lane & 15, (lane >> 4) * (Depth / 2)));
  }
  template <class Address>
  static CROSSWARP_DEVICE B read_b(Address address, int lane) {
    return read<B>(address((lane & 7) + (lane >> 4) * 8, (lane >> 3 & 1) * (Depth / 2)));
  }
  template <class Address>
  static CROSSWARP_DEVICE A read_a_transposed(Address address, int lane) {
    return read_transposed<A>(address((lane & 7) + (lane >> 4) * 8, lane & 8));
  }
  template <class Address>
  static CROSSWARP_DEVICE B read_b_transposed(Address address, int lane) {
    return read_transposed<B>(address(lane & 15, (lane >> 4) * 8));
  }

  static CROSSWARP_DEVICE void multiply(C& c, const A& a, const B& b) {
    multiply_half(c.at, a.words, b.words);
    multiply_half(c.at + 4, a.words, b.words + 2);
  }

 private:
  template <class Fragment>
  static CROSSWARP_DEVICE Fragment read(const T* row) {
    Fragment f;
    const auto address = static_cast<u32>(__cvta_generic_to_shared(row));
    asm volatile("ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%0, %1, %2, %3}, [%4];"
                 : "=r"(f.words[0]), "=r"(f.words[1]), "=r"(f.words[2]), "=r"(f.words[3])
                 : "r"(address)
                 : "memory");
    return f;
  }

  template <class Fragment>
  static CROSSWARP_DEVICE Fragment read_transposed(const T* row) {
    static_assert(has_transposing_load);
    Fragment f;
    const auto address = static_cast<u32>(__cvta_generic_to_shared(row));
    asm volatile("ldmatrix.sync.aligned.m8n8.x4.trans.shared.b16 {%0, %1, %2, %3}, [%4];"
                 : "=r"(f.words[0]), "=r"(f.words[1]), "=r"(f.words[2]), "=r"(f.words[3])
                 : "r"(address)
                 : "memory");
    return f;
  }

  static CROSSWARP_DEVICE void multiply_half(Sum* c, const u32* a, const u32* b) {
    if constexpr (is_same<T, Half>) {
      asm volatile(
          "mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32 "
          "{%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};"
          : "+f"(c[0]), "+f"(c[1]), "+f"(c[2]), "+f"(c[3])
          : "r"(a[0]), "r"(a[1]), "r"(a[2]), "r"(a[3]), "r"(b[0]), "r"(b[1]));
    } else if constexpr (is_same<T, BFloat16>) {
      asm volatile(
          "mma.sync.aligned.m16n8k16.row.col.f32.bf16.bf16.f32 "
          "{%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};"
          : "+f"(c[0]), "+f"(c[1]), "+f"(c[2]), "+f"(c[3])
          : "r"(a[0]), "r"(a[1]), "r"(a[2]), "r"(a[3]), "r"(b[0]), "r"(b[1]));
    } else {
      asm volatile(
          "mma.sync.aligned.m16n8k32.row.col.s32.s8.s8.s32 "
          "{%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};"
          : "+r"(c[0]), "+r"(c[1]), "+r"(c[2]), "+r"(c[3])
          : "r"(a[0]), "r"(a[1]), "r"(a[2]), "r"(a[3]), "r"(b[0]), "r"(b[1]));
    }
  }
};

}  // namespace cw
#endif
