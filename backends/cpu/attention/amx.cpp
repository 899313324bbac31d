// Tile products on Intel's matrix unit.
#include "cpu/attention/amx.h"

#if defined(__x86_64__)
namespace crosswarp::graph::cpu::attention {
namespace amx {
namespace {

/// Tiles have no spare copies, so storing one holds up its next use. Each tile of sums is
/// therefore stored only when the next block needs it, behind the products of the others.
template <int tile>
[[gnu::always_inline]] inline void exchange_sums(Matrix finished, Matrix next, Into into) {
  constexpr int64_t row = int64_t{tile / 2} * tile_rows;
  constexpr int64_t word = tile % 2 * tile_words;
  if (finished.data) store<tile>(finished.at(row, word));
  if (!next.data) return;
  if (into == Into::ADD) {
    load<tile>(next.at(row, word));
  } else {
    zero<tile>();
  }
}

/// A granule each way: four tiles of sums, from two of each operand.
void multiply_block(Matrix a, Panels b, Matrix c, int64_t words, Into into, Matrix finished) {
  for (int64_t word = 0; word < words; word += tile_words) {
    load<4>(a.at(0, word));
    stream<6>({b.at(word, 0).data, panel_width});
    if (word == 0) exchange_sums<0>(finished, c, into);
    add_product<0, 4, 6>();
    stream<7>({b.at(word, panel_width).data, panel_width});
    if (word == 0) exchange_sums<1>(finished, c, into);
    add_product<1, 4, 7>();
    load<5>(a.at(tile_rows, word));
    if (word == 0) exchange_sums<2>(finished, c, into);
    add_product<2, 5, 6>();
    if (word == 0) exchange_sums<3>(finished, c, into);
    add_product<3, 5, 7>();
  }
}

}  // namespace
}  // namespace amx

void multiply_with_amx(const Product& product) {
  const auto [a, b, c, rows, columns, words, into] = product;
  Matrix finished;
  for (int64_t row = 0; row < rows; row += granule) {
    for (int64_t column = 0; column < columns; column += granule) {
      amx::multiply_block(a.at(row, 0), b.at(0, column), c.at(row, column), words, into, finished);
      finished = c.at(row, column);
    }
  }
  amx::exchange_sums<0>(finished, {}, into);
  amx::exchange_sums<1>(finished, {}, into);
  amx::exchange_sums<2>(finished, {}, into);
  amx::exchange_sums<3>(finished, {}, into);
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
