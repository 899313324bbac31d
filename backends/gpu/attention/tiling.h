// The tiles of flash attention's kernels: the largest that the registers and shared memory hold.
#pragma once

#include "gpu/attention/problem.h"

namespace crosswarp::graph::gpu::attention {

/// What a kernel sums. A block's rows are keys for dK and dV, and else queries.
enum class Pass : uint8_t { o, dq, dbias, dk, dv, dk_and_dv };

struct Tiling {
  Pass pass;
  DataType operand;  ///< What the products take: HALF, BFLOAT16 or FLOAT.
  int64_t waves = 1;
  int64_t row_tiles = 1;  ///< Of 16 rows, for each wave.
  int64_t lines = 16;     ///< Of the streamed side, at a time.
  /// The head sizes, padded. Blocks side by side each sum one of `slices` parts of a wide head.
  int64_t qk_width = 16, v_width = 16, slices = 1;
  int64_t stages = 1;
  /// Whether the block's own rows stay in registers, or else in shared memory.
  bool holds_in_registers = false;
  int64_t pack = 1;  ///< The query heads that share a block's rows, when each has few.
  /// The blocks that share the keys of a row of O, or the query heads of a row of K and V.
  int64_t splits = 1;
  int64_t shared_bytes = 0;
  int64_t resident_blocks = 1;

  bool operator==(const Tiling&) const = default;
  int64_t rows() const { return waves * row_tiles * 16; }
  bool is_of_keys() const { return pass >= Pass::dk; }
  bool sums_dk() const { return pass == Pass::dk || pass == Pass::dk_and_dv; }
  bool sums_dv() const { return pass == Pass::dv || pass == Pass::dk_and_dv; }
  /// The query heads that pass a block's keys.
  int64_t heads(const Shape& shape) const { return is_of_keys() ? shape.group() / splits : 1; }
  /// The grid is `units` times `tiles`.
  int64_t tiles(const Shape& shape) const;
  int64_t units(const Shape& shape) const;
};

inline constexpr int64_t most_rows = 256;
inline constexpr int64_t most_lines = 128;
inline constexpr int64_t most_splits = 64;
/// Of a lane's 256 registers, what may go to tiles; the rest are for addresses and operands. The
/// first leaves little to spare, and the second is for kernels that spill under it.
inline constexpr int64_t register_budgets[] = {200, 170};

/// The narrowest type that holds every input exactly. P and dS are rounded to it too, so an FP8
/// tensor alone calls for 16 bits only in the FP8 form, which has rounded them already.
Outcome<DataType> operand_type(const Node& node);

bool uses_matrix_cores(const Target& target, DataType operand);

/// One for each main kernel of the node, or why it cannot be tiled. The knobs are TILE_M for a
/// block's rows, TILE_ROWS for a wave's, TILE_N for the lines, and SPLIT_K_SLC for the splits. Each
/// is an upper bound, which yields to the problem's size and to shared memory. SPLIT_COLS gives
/// dK and dV a kernel each: one more product, but room for taller tiles.
Outcome<std::vector<Tiling>> tilings_for(const Target& target, const Node& node,
                                         const KnobChoices& choices,
                                         int64_t registers = register_budgets[0]);

}  // namespace crosswarp::graph::gpu::attention
