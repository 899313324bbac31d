// Rows of pairs times packed weights, on Intel's matrix unit.
#include "cpu/attention/amx.h"

#include "cpu/packed/products.h"

namespace crosswarp::graph::cpu::packed {

#if defined(__x86_64__)
void multiply_tiles(const Group& group, int64_t rows) {
  using namespace attention::amx;
  const attention::Matrix a{const_cast<float*>(group.rows), group.row_stride};
  const attention::Matrix left{const_cast<float*>(group.strip), tile_words};
  const attention::Matrix right = left.at(group.words, 0);
  const attention::Matrix sums{group.sums, group.sum_stride};
  const bool is_tall = rows > tile_rows;
  const int64_t step = group.ahead_step;
  zero<0>();
  zero<1>();
  zero<2>();
  zero<3>();
  for (int64_t word = 0, fetched = 0; word < group.words; word += tile_words) {
    for (; fetched < (word + tile_words) * step; fetched += 64) prefetch(group.ahead, fetched);
    load<4>(a.at(0, word));
    stream<6>(left.at(word, 0));
    add_product<0, 4, 6>();
    stream<7>(right.at(word, 0));
    add_product<1, 4, 7>();
    if (!is_tall) continue;
    load<5>(a.at(tile_rows, word));
    add_product<2, 5, 6>();
    add_product<3, 5, 7>();
  }
  store<0>(sums);
  store<1>(sums.at(0, tile_words));
  if (!is_tall) return;
  store<2>(sums.at(tile_rows, 0));
  store<3>(sums.at(tile_rows, tile_words));
}
#endif

}  // namespace crosswarp::graph::cpu::packed
