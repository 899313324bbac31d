// Tile products in vector registers, and the packing of operands.
#include "cpu/attention/tiles.h"

HWY_BEFORE_NAMESPACE();
namespace crosswarp::graph::cpu::attention::CROSSWARP_ISA {
namespace tiling {
using namespace simd::CROSSWARP_ISA;

/// A block is up to six rows of so many vectors: its sums fill three quarters of the registers.
constexpr int block_vectors = HWY_TARGET == HWY_AVX2 || lanes == 1 ? 2 : 4;
/// So much of a block's panels stays in the first-level cache while the rows pass by.
constexpr int64_t depth_step = 128;

struct FloatWords {
  static HWY_INLINE Floats add_product(Floats sum, Floats a, Floats b) {
    return hn::MulAdd(a, b, sum);
  }
};

/// Of the block at (`row`, `column`).
template <class Word, int rows, int vectors>
HWY_NOINLINE void multiply_block(const Product& product, int64_t row, int64_t column) {
  const Matrix c = product.c.at(row, column);
  const Matrix a = product.a.at(row, 0);
  const float* b = product.b.at(0, column).data + column % panel_width;
  const int64_t panel_stride = product.b.stride;
  Floats sums[rows][vectors];
#pragma GCC unroll 6
  for (int r = 0; r < rows; ++r) {
#pragma GCC unroll 4
    for (int64_t v = 0; v < vectors; ++v) {
      sums[r][v] = product.into == Into::ADD ? load(c.row(r) + v * lanes) : zeros();
    }
  }
  int64_t word = 0;
  do {
    Floats right[vectors];
#pragma GCC unroll 4
    for (int64_t v = 0; v < vectors; ++v) {
      right[v] = load(b + v * lanes / panel_width * panel_stride + v * lanes % panel_width);
    }
#pragma GCC unroll 6
    for (int r = 0; r < rows; ++r) {
      const Floats left = splat(a.row(r)[word]);
#pragma GCC unroll 4
      for (int v = 0; v < vectors; ++v) sums[r][v] = Word::add_product(sums[r][v], left, right[v]);
    }
    b += panel_width;
  } while (++word < product.words);
#pragma GCC unroll 6
  for (int r = 0; r < rows; ++r) {
#pragma GCC unroll 4
    for (int64_t v = 0; v < vectors; ++v) store(c.row(r) + v * lanes, sums[r][v]);
  }
}

template <class Word, int vectors>
void multiply_columns(const Product& product, int64_t column) {
  const int64_t rows = round_up(product.rows, 2);
  int64_t row = 0;
  // Blocks of two rows wait for their sums, so eight rows go as four and four.
  for (; rows - row >= 6 && rows - row != 8; row += 6) {
    multiply_block<Word, 6, vectors>(product, row, column);
  }
  for (; rows - row >= 4; row += 4) multiply_block<Word, 4, vectors>(product, row, column);
  if (row < rows) multiply_block<Word, 2, vectors>(product, row, column);
}

template <class Word>
void multiply(const Product& whole) {
  constexpr int64_t width = int64_t{block_vectors} * lanes;
  for (int64_t column = 0; column < whole.columns; column += width) {
    for (int64_t word = 0; word < whole.words; word += depth_step) {
      Product part = whole;
      part.a = whole.a.at(0, word);
      part.b = whole.b.at(word, 0);
      part.words = HWY_MIN(depth_step, whole.words - word);
      if (word > 0) part.into = Into::ADD;
      if (width <= granule || column + width <= whole.columns) {
        multiply_columns<Word, block_vectors>(part, column);
      } else if constexpr (width > granule) {
        multiply_columns<Word, granule / lanes>(part, column);
      }
    }
  }
}

void floats_to_panels(Matrix from, int64_t columns, Panels to) {
  for (int64_t column = 0; column < columns; column += panel_width) {
    for (int64_t row = 0; row < granule; ++row) {
      float* const line = to.at(row, column).data;
      for (int at = 0; at < panel_width; at += lanes) {
        store(line + at, load(from.row(row) + column + at));
      }
    }
  }
}

HWY_INLINE void transpose_square(Matrix from, Matrix to) {
  Floats rows[lanes];
#pragma GCC unroll 16
  for (int r = 0; r < lanes; ++r) rows[r] = load(from.row(r));
#if HWY_TARGET != HWY_SCALAR
#pragma GCC unroll 4
  for (int step = 0; step < std::countr_zero(unsigned{lanes}); ++step) {
    Floats next[lanes];
#pragma GCC unroll 8
    for (int64_t r = 0; r < lanes / 2; ++r) {
      next[r] = hn::ConcatEven(df, rows[2 * r + 1], rows[2 * r]);
      next[r + lanes / 2] = hn::ConcatOdd(df, rows[2 * r + 1], rows[2 * r]);
    }
#pragma GCC unroll 16
    for (int r = 0; r < lanes; ++r) rows[r] = next[r];
  }
#endif
#pragma GCC unroll 16
  for (int r = 0; r < lanes; ++r) store(to.row(r), rows[r]);
}

void transpose(Matrix from, int64_t words, Matrix to) {
  for (int64_t word = 0; word < words; word += lanes) {
    for (int64_t row = 0; row < panel_width; row += lanes) {
      transpose_square(from.at(row, word), to.at(word, row));
    }
  }
}

#if HWY_TARGET == HWY_AVX3
struct PairWords {
  static HWY_INLINE Floats add_product(Floats sum, Floats a, Floats b) {
    return native_dot_bf16(sum, bits_of(a), bits_of(b));
  }
};

void pairs_to_panels(Matrix from, int64_t columns, Panels to) {
  // The indices of the first 16 halves of two vectors, turn about; then those of the other 16.
  const Words count = hn::Iota(du, 0);
  const Words first = count + hn::ShiftLeft<16>(count + hn::Set(du, 32));
  const Words second = first + hn::Set(du, 0x100010);
  for (int64_t column = 0; column < columns; column += granule) {
    for (int64_t row = 0; row < granule / 2; ++row) {
      const __m512i low = bits_of(load(from.row(row) + column / 2)).raw;
      const __m512i high = bits_of(load(from.row(row + granule / 2) + column / 2)).raw;
      float* const line = to.at(row, column).data;
      store(line, from_bits(Words{_mm512_permutex2var_epi16(low, first.raw, high)}));
      store(line + to.stride, from_bits(Words{_mm512_permutex2var_epi16(low, second.raw, high)}));
    }
  }
}
#endif

}  // namespace tiling

const Tiles float_tiles = {tiling::multiply<tiling::FloatWords>, tiling::floats_to_panels,
                           tiling::transpose};
#if HWY_TARGET == HWY_AVX3
const Tiles pair_tiles = {tiling::multiply<tiling::PairWords>, tiling::pairs_to_panels,
                          tiling::transpose};
#endif

}  // namespace crosswarp::graph::cpu::attention::CROSSWARP_ISA
HWY_AFTER_NAMESPACE();
