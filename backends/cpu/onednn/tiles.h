// A matrix product, one cache-sized tile of floats at a time, on the calling thread.
//
// A tile's columns of B are packed into a panel in the layout that oneDNN's code reads, a chunk of
// the depth at a time. The rows of A then pass over the panel in strips, and each strip of results
// is handed on while it is still in the cache. The packing takes any type and any strides.
#pragma once

#include <functional>
#include <span>

#include "cpu/onednn/copy.h"

namespace crosswarp::graph::cpu::onednn {

struct TileRequest {
  DataType type;  ///< FLOAT or BFLOAT16, which is only a wish.
  int64_t batch, m, n, k;
  /// How many B's of `n` columns each are multiplied by the same A.
  int64_t sources = 1;
  /// A tile starts at a multiple of this column.
  int64_t column_multiple = 1;
  bool has_varying_rows = false;
  /// TILE_M, TILE_N and TILEK: the base-2 logarithms of the most that a tile may span.
  KnobChoices choices;
  int threads = 1;
  /// Whether a plain loop in floats would finish before a call of oneDNN had started.
  bool is_tiny = false;
};

/// Half of a core's second-level cache.
int64_t panel_budget_bytes();

std::vector<Knob> tile_knobs();
std::vector<KnobChoices> tile_alternatives(int64_t m, int64_t n, int64_t k);

/// The operands, from the tile's first row and column on. Any of the sizes may be 0.
struct Tile {
  Matrix a;
  /// If not null, which row of `a` each row of the tile reads.
  const int64_t* row_indices;
  std::span<const Matrix> b;
  int64_t rows, columns, depth;
  /// If not null, B is here already, as `pack` left it, and has a single chunk.
  const std::byte* panel = nullptr;
};

/// Finished rows of a tile. Each holds the sources side by side.
struct Strip {
  int64_t first_row, rows;
  float* values;
  int64_t row_stride, source_stride;
};

class TiledProduct {
 public:
  static Outcome<TiledProduct> make(const TileRequest& request);

  DataType type() const { return type_; }
  /// The most that a tile may have.
  int64_t rows() const { return rows_; }
  int64_t columns() const { return columns_; }
  int64_t strip_rows() const { return strips_.back().rows; }
  /// For each thread; a multiple of 64.
  size_t scratch_bytes() const { return scratch_bytes_; }
  std::string describe() const;

  size_t panel_bytes() const { return sums_offset_; }
  void pack(const Tile& tile, int64_t first_depth, std::byte* panel) const;

  /// `finish` gets each row once, and may change the values. Those past the tile's columns, or past
  /// `live_rows`, hold anything.
  [[nodiscard]] bool multiply(const Tile& tile, int64_t live_rows, std::byte* scratch,
                              const std::function<void(const Strip&)>& finish) const;

 private:
  struct StripProduct {
    int64_t rows;
    Primitive primitive;  ///< Empty for a tiny product.
  };

  void choose_sizes(const TileRequest& request);
  Outcome<> make_primitives(const TileRequest& request);
  void pack_columns(const Matrix& b, int64_t depth, int64_t columns, int64_t first_column,
                    std::byte* panel) const;
  const void* strip_of_a(const Tile& tile, const Strip& strip, int64_t padded_rows,
                         int64_t first_depth, std::byte* copy) const;
  int64_t width() const { return columns_ * sources_; }

  Isa isa_ = chosen_isa();
  DataType type_ = DataType::FLOAT;
  bool is_tiny_ = false;
  int64_t rows_ = 0, columns_ = 0, sources_ = 1, chunk_depth_ = 0, chunks_ = 0;
  /// The panel is [width / block][chunk_depth][block], where bfloat16 pairs share a word.
  int64_t block_ = 0;
  std::vector<StripProduct> strips_;  ///< The shortest first.
  size_t sums_offset_ = 0, a_offset_ = 0, onednn_offset_ = 0, scratch_bytes_ = 0;
};

}  // namespace crosswarp::graph::cpu::onednn
