// The kernels of products whose second factor has a `weights_id`.
#pragma once

#include "cpu/onednn/products.h"
#include "cpu/packed/outlet.h"

namespace crosswarp::graph::cpu::packed {

/// How the factors are multiplied: as floats, or as bfloat16s in vectors or in AMX's tiles.
enum class Unit : uint8_t { FLOATS, PAIRS, TILES };

/// Of a MATMUL with one B for all batches, or a CONV_FPROP with one group and up to two axes.
std::unique_ptr<Kernel> build_product(const Program& program, const Nodes& nodes, Unit unit);
/// Of a CONV_FPROP that suits Winograd's method, and whose filters make whole strips.
std::unique_ptr<Kernel> build_winograd(const Program& program, const Nodes& nodes);

/// Up to 32 rows times two strips of 16 columns, on a thread that has configured AMX. It may read
/// and write rows up to a multiple of 16, and ignores `adds`.
void multiply_tiles(const Group& group, int64_t rows);

/// Where part `index` starts, of `count` things in `parts` nearly equal parts.
constexpr int64_t start_of_part(int64_t index, int64_t parts, int64_t count) {
  return count * index / parts;
}

/// How many blocks to cut `rows` into, each of at most `most_rows`, so that `blocks * panels` tasks
/// share out evenly.
int64_t count_blocks(int64_t rows, int64_t most_rows, int64_t panels, int threads);

/// Multiplies `rows` rows by the strip, a group at a time, while it fetches as many weights again
/// from `whole.ahead`. It calls `before(first, count)` and `after(first, count)` around each group.
template <class Before, class After>
void multiply_groups(const Multiplier& multiplier, const Group& whole, int64_t rows,
                     const Before& before, const After& after) {
  constexpr int64_t line_floats = 16;
  const int64_t groups = onednn::blocks_of(rows, group_rows);
  const int64_t step = std::min(line_floats, onednn::blocks_of(multiplier.strip_columns, groups));
  Group group = whole;
  group.ahead_step = 4 * step;
  for (int64_t index = 0, first = 0; index < groups; ++index) {
    const int64_t count = rows / groups + (index < rows % groups ? 1 : 0);
    group.rows = whole.rows + first * whole.row_stride;
    group.sums = whole.sums + first * whole.sum_stride;
    group.ahead = whole.ahead + std::min(index * step, multiplier.strip_columns) * whole.words;
    before(first, count);
    multiplier.multiply[count - 1](group);
    after(first, count);
    first += count;
  }
}

}  // namespace crosswarp::graph::cpu::packed
