// Tile products on Intel's matrix unit. They are assembly, since the intrinsics of GCC 12 do not
// tell the compiler what memory they touch.
#include "cpu/attention/tiles.h"

#if defined(__x86_64__)
namespace crosswarp::graph::cpu::attention {
namespace amx {
namespace {

constexpr int64_t tile_rows = 16;
constexpr int64_t tile_words = 16;

template <int tile>
void zero() {
  asm volatile("tilezero %%tmm%c0" : : "i"(tile));
}

template <int tile>
void load(Matrix from) {
  asm volatile("tileloadd (%0,%1,4), %%tmm%c2"
               :
               : "r"(from.data), "r"(from.stride), "i"(tile)
               : "memory");
}

template <int tile>
void store(Matrix to) {
  asm volatile("tilestored %%tmm%c2, (%0,%1,4)"
               :
               : "r"(to.data), "r"(to.stride), "i"(tile)
               : "memory");
}

template <int sum, int left, int right>
void add_product() {
  asm volatile("tdpbf16ps %%tmm%c2, %%tmm%c1, %%tmm%c0" : : "i"(sum), "i"(left), "i"(right));
}

/// A granule each way: four tiles of sums, from two of each operand.
void multiply_block(Matrix a, Panels b, Matrix c, int64_t words, Into into) {
  if (into == Into::ADD) {
    load<0>(c);
    load<1>(c.at(0, tile_words));
    load<2>(c.at(tile_rows, 0));
    load<3>(c.at(tile_rows, tile_words));
  } else {
    zero<0>();
    zero<1>();
    zero<2>();
    zero<3>();
  }
  for (int64_t word = 0; word < words; word += tile_words) {
    load<4>(a.at(0, word));
    load<6>({b.at(word, 0).data, panel_width});
    add_product<0, 4, 6>();
    load<7>({b.at(word, panel_width).data, panel_width});
    add_product<1, 4, 7>();
    load<5>(a.at(tile_rows, word));
    add_product<2, 5, 6>();
    add_product<3, 5, 7>();
  }
  store<0>(c);
  store<1>(c.at(0, tile_words));
  store<2>(c.at(tile_rows, 0));
  store<3>(c.at(tile_rows, tile_words));
}

}  // namespace
}  // namespace amx

void multiply_with_amx(const Product& product) {
  const auto [a, b, c, rows, columns, words, into] = product;
  for (int64_t row = 0; row < rows; row += granule) {
    for (int64_t column = 0; column < columns; column += granule) {
      amx::multiply_block(a.at(row, 0), b.at(0, column), c.at(row, column), words, into);
    }
  }
}

void configure_amx() {
  struct alignas(64) Configuration {
    uint8_t palette = 1;
    uint8_t reserved[15] = {};
    uint16_t row_bytes[16] = {64, 64, 64, 64, 64, 64, 64, 64};
    uint8_t rows[16] = {16, 16, 16, 16, 16, 16, 16, 16};
  };
  static constexpr Configuration whole_tiles;
  asm volatile("ldtilecfg %0" : : "m"(whole_tiles));
}

void release_amx() { asm volatile("tilerelease"); }

}  // namespace crosswarp::graph::cpu::attention
#endif
