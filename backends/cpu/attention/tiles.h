// The products of tiles, and the layouts of their operands.
//
// An operand is made of 32-bit words, held as floats. A word is one float, or a pair of bfloat16s
// that lie side by side along the product's depth. Along the head, a pair is two neighbours. Along
// keys or queries, it is positions n and n + 16 of a granule, which is the cheaper to make from two
// vectors of floats.
#pragma once

#include <cstdint>

#include "cpu/processor.h"

namespace crosswarp::graph::cpu::attention {

/// Queries, keys and the head are padded to multiples of this. So many queries are a strip.
inline constexpr int64_t granule = 32;
inline constexpr int64_t panel_width = 16;

constexpr int64_t round_up(int64_t value, int64_t step) { return (value + step - 1) / step * step; }

/// Row-major words.
struct Matrix {
  float* data = nullptr;
  int64_t stride = 0;

  float* row(int64_t index) const { return data + index * stride; }
  Matrix at(int64_t first_row, int64_t word) const { return {row(first_row) + word, stride}; }
};

/// A right operand: row-major panels of `panel_width` columns, `stride` words apart.
struct Panels {
  float* data = nullptr;
  int64_t stride = 0;

  Panels at(int64_t first_row, int64_t column) const {
    return {data + column / panel_width * stride + first_row * panel_width, stride};
  }
};

enum class Into : uint8_t { REPLACE, ADD };

/// c = a * b, or c += a * b, in floats.
struct Product {
  Matrix a;
  Panels b;
  Matrix c;
  int64_t rows;     ///< It may do more, up to the next granule.
  int64_t columns;  ///< Whole granules.
  int64_t words;    ///< The depth. Of pairs, a multiple of 16.
  Into into;
};

struct Tiles {
  void (*multiply)(const Product& product);
  /// Lays a granule of rows, of `columns` elements each, along the depth of a right operand.
  void (*to_panels)(Matrix from, int64_t columns, Panels to);
  /// Turns `panel_width` rows of `words`, a multiple of that, into as many columns.
  void (*transpose)(Matrix from, int64_t words, Matrix to);
};

CROSSWARP_PER_ISA(Tiles, float_tiles)

#if defined(__x86_64__)
namespace avx512 {
/// Its `multiply` needs Isa::AVX512_BF16.
extern const Tiles pair_tiles;
}  // namespace avx512

/// For pairs, on a thread that is between `configure_amx` and `release_amx`.
void multiply_with_amx(const Product& product);
void configure_amx();
void release_amx();
#endif

}  // namespace crosswarp::graph::cpu::attention
