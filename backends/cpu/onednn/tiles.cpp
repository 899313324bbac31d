#include "cpu/onednn/tiles.h"

#include <unistd.h>

#include <algorithm>
#include <cstring>
#include <numeric>

#include "cpu/onednn/kernels.h"

namespace crosswarp::graph::cpu::onednn {
namespace {

/// An AMX tile is this deep, in bfloat16.
constexpr int64_t depth_multiple = 32;
constexpr int64_t widest_block = 64;

/// The size of the fewest equal pieces, each a multiple of `multiple` and about `most` at most.
int64_t even_share(int64_t total, int64_t most, int64_t multiple) {
  return round_up(blocks_of(total, blocks_of(total, most)), multiple);
}

/// Before AVX-512, oneDNN packs the panel once more for each strip, so strips are taller.
int64_t tallest_strip(Isa isa) { return isa >= Isa::AVX512 ? 64 : 256; }

}  // namespace

int64_t panel_budget_bytes() {
  constexpr int64_t usual_cache_bytes = 1 << 20;
#ifdef _SC_LEVEL2_CACHE_SIZE
  static const int64_t cache_bytes = sysconf(_SC_LEVEL2_CACHE_SIZE);
  if (cache_bytes > 0)
    return std::clamp(cache_bytes, usual_cache_bytes / 2, 2 * usual_cache_bytes) / 2;
#endif
  return usual_cache_bytes / 2;
}

std::vector<Knob> tile_knobs() {
  return {{KnobType::TILE_M, 4, 12, 1}, {KnobType::TILE_N, 4, 10, 1}, {KnobType::TILEK, 5, 12, 1}};
}

std::vector<KnobChoices> tile_alternatives(int64_t m, int64_t n, int64_t k) {
  std::vector<KnobChoices> alternatives;
  if (n > 128) alternatives.push_back({{KnobType::TILE_N, 7}});
  if (n > 256) alternatives.push_back({{KnobType::TILE_N, 9}, {KnobType::TILEK, 9}});
  if (k > 1024) alternatives.push_back({{KnobType::TILEK, 11}});
  if (m > 256) alternatives.push_back({{KnobType::TILE_M, 8}});
  return alternatives;
}

void TiledProduct::choose_sizes(const TileRequest& request) {
  const auto limit = [&](KnobType knob, int64_t usual) {
    const auto choice = request.choices.find(knob);
    return choice == request.choices.end() ? usual : int64_t{1} << choice->second;
  };
  const bool is_float = type_ == DataType::FLOAT;
  sources_ = request.sources;
  chunk_depth_ = even_share(request.k, limit(KnobType::TILEK, 1024), is_float ? 1 : depth_multiple);
  chunks_ = blocks_of(request.k, chunk_depth_);

  const int64_t fitting = panel_budget_bytes() / packed_bytes(type_, chunk_depth_) / widest_block;
  const int64_t usual_width = std::clamp<int64_t>(fitting, 1, is_float ? 6 : 4) * widest_block;
  const int64_t most_columns = limit(KnobType::TILE_N, usual_width) / sources_;
  const int64_t unit = std::min(request.n, most_columns) * sources_ > 32 ? widest_block : 32;
  const int64_t multiple = std::lcm(unit / sources_, request.column_multiple);
  columns_ = even_share(request.n, most_columns, multiple);
  // Sums that wait for further chunks must stay in the cache.
  const int64_t strip = std::min(tallest_strip(isa_), limit(KnobType::TILE_M, 4096));
  rows_ = even_share(request.m, limit(KnobType::TILE_M, chunks_ > 1 ? 512 : 4096), strip);

  // Smaller tiles, until each thread has a few. Narrower ones read A again, and shorter ones B.
  const auto tiles = [&] {
    return request.batch * blocks_of(request.m, rows_) * blocks_of(request.n, columns_);
  };
  while (request.threads > 1 && tiles() < int64_t{4} * request.threads &&
         tiles() % request.threads != 0) {
    if (columns_ > multiple && (width() >= rows_ / 2 || rows_ == strip)) {
      columns_ = round_up(columns_ / 2, multiple);
    } else if (rows_ > strip) {
      rows_ = round_up(rows_ / 2, strip);
    } else {
      break;
    }
  }
  block_ = width() % widest_block == 0 ? widest_block : 32;
}

Outcome<> TiledProduct::make_primitives(const TileRequest& request) {
  const int64_t tallest = std::min({tallest_strip(isa_), rows_, request.m});
  Dims heights;
  for (const int64_t height :
       request.has_varying_rows ? Dims{4, 16, 32} : Dims{request.m % tallest}) {
    if (height > 0 && height < tallest) heights.push_back(height);
  }
  heights.push_back(tallest);

  strips_.clear();
  for (const int64_t height : heights) {
    if (is_tiny_) {
      strips_.push_back({height, {}});
      continue;
    }
    Product product{.first = {type_, {height, chunk_depth_}, {chunk_depth_, 1}},
                    .second = {type_, {chunk_depth_, width()}, {width(), 1}},
                    .result = {DataType::FLOAT, {height, width()}, {width(), 1}},
                    .adds_to_result = chunks_ > 1};
    if (block_ < width() || type_ != DataType::FLOAT) product.second.column_block = block_;
    Outcome<Primitive> primitive = Primitive::of(product, 1);
    if (!primitive) return primitive.error();
    if (primitive->is_slow() && product.second.column_block != 0) {
      return declined("oneDNN has no fast routine for packed panels");
    }
    strips_.push_back({height, std::move(*primitive)});
  }
  return {};
}

Outcome<TiledProduct> TiledProduct::make(const TileRequest& request) {
  TiledProduct made;
  made.is_tiny_ = request.is_tiny;
  made.type_ = request.is_tiny ? DataType::FLOAT : request.type;
  made.choose_sizes(request);
  // oneDNN counts a blocked panel's rows in sixteens.
  if (made.is_tiny_ || made.isa_ < Isa::AVX512 || made.chunk_depth_ % 16 != 0)
    made.block_ = made.width();
  Outcome<> outcome = made.make_primitives(request);
  if (!outcome) {
    made.type_ = DataType::FLOAT;
    made.choose_sizes(request);
    made.block_ = made.width();
    outcome = made.make_primitives(request);
  }
  if (!outcome) return outcome.error();

  const int64_t rows_of_sums = made.strip_rows() + (made.chunks_ > 1 ? made.rows_ : 0);
  made.sums_offset_ = packed_bytes(made.type_, made.chunk_depth_ * made.width());
  made.a_offset_ = made.sums_offset_ + packed_bytes(DataType::FLOAT, rows_of_sums * made.width());
  made.onednn_offset_ =
      made.a_offset_ + packed_bytes(made.type_, made.strip_rows() * made.chunk_depth_);
  for (const StripProduct& strip : made.strips_) {
    made.scratch_bytes_ =
        std::max(made.scratch_bytes_, made.onednn_offset_ + strip.primitive.scratch_bytes());
  }
  return made;
}

std::string TiledProduct::describe() const {
  if (is_tiny_) return "a plain loop in FLOAT";
  return strips_.back().primitive.routine() + " in " + std::string(name_of(type_)) + ", tiles of " +
         to_text({rows_, width(), chunk_depth_});
}

void TiledProduct::pack_columns(const Matrix& b, int64_t depth, int64_t columns,
                                int64_t first_column, std::byte* panel) const {
  const Kernels& kernels = kernels_for(isa_);
  const int64_t element_bytes = size_in_bits(type_) / 8;
  const int64_t per_word = 4 / element_bytes;
  const auto place = [&](int64_t k, int64_t column) {
    const int64_t at = first_column + column;
    return panel + 4 * ((at / block_ * chunk_depth_ + k) / per_word * block_ + at % block_);
  };
  const auto width_from = [&](int64_t column) {
    return std::min(columns - column, block_ - (first_column + column) % block_);
  };

  int64_t k = 0;
  if (b.type == type_ && b.row_stride == 1 && b.column_stride != 1) {
    for (int64_t column = 0; column < columns; column += width_from(column)) {
      kernels.transpose(b.from(0, column).address(), b.column_stride * element_bytes,
                        width_from(column), depth / per_word, place(0, column), 4 * block_);
    }
    k = depth / per_word * per_word;
  }
  const bool is_row_major = b.type == type_ && b.column_stride == 1;
  const int64_t step = is_row_major ? 8 : 64;
  for (; k < depth; k += step) {
    const int64_t rows = std::min(step, depth - k);
    // Rows this short and far apart defeat the processor's own prefetching.
    for (int64_t ahead = k + step; is_row_major && ahead < std::min(k + 2 * step, depth); ++ahead) {
      const std::byte* row = b.from(ahead, 0).address();
      for (int64_t at = 0; at < columns * element_bytes; at += 64)
        __builtin_prefetch(row + at, 0, 2);
    }
    for (int64_t column = 0; column < columns; column += width_from(column)) {
      Matrix piece = b.from(k, column);
      const int64_t count = width_from(column);
      if (type_ == DataType::FLOAT) {
        copy_matrix(isa_, piece, {type_, place(k, column), 0, block_, 1}, rows, count);
        continue;
      }
      alignas(64) Bf16 converted[64 * widest_block];
      if (!is_row_major) {
        piece = {type_, converted, 0, widest_block, 1};
        copy_matrix(isa_, b.from(k, column), piece, rows, count);
      }
      kernels.pair_rows(piece.address(), 2 * piece.row_stride, rows, count, place(k, column),
                        4 * block_);
    }
  }
}

void TiledProduct::pack(const Tile& tile, int64_t first_depth, std::byte* panel) const {
  const int64_t depth = std::min(chunk_depth_, tile.depth - first_depth);
  if (depth < chunk_depth_ || tile.columns < columns_) std::memset(panel, 0, sums_offset_);
  for (int64_t source = 0; source < sources_; ++source) {
    pack_columns(tile.b[source].from(first_depth, 0), depth, tile.columns, source * columns_,
                 panel);
  }
}

const void* TiledProduct::strip_of_a(const Tile& tile, const Strip& strip, int64_t padded_rows,
                                     int64_t first_depth, std::byte* copy) const {
  const int64_t depth = std::min(chunk_depth_, tile.depth - first_depth);
  const Matrix a = tile.a.from(tile.row_indices ? 0 : strip.first_row, first_depth);
  const bool is_full = depth == chunk_depth_ && strip.rows == padded_rows;
  if (is_full && !tile.row_indices && a.type == type_ && a.column_stride == 1 &&
      a.row_stride == chunk_depth_) {
    return a.address();
  }
  if (!is_full) std::memset(copy, 0, packed_bytes(type_, padded_rows * chunk_depth_));
  const Matrix to{type_, copy, 0, chunk_depth_, 1};
  if (!tile.row_indices) copy_matrix(isa_, a, to, strip.rows, depth);
  for (int64_t row = 0; tile.row_indices && row < strip.rows; ++row) {
    copy_matrix(isa_, a.from(tile.row_indices[strip.first_row + row], 0), to.from(row, 0), 1,
                depth);
  }
  return copy;
}

bool TiledProduct::multiply(const Tile& tile, int64_t live_rows, std::byte* scratch,
                            const std::function<void(const Strip&)>& finish) const {
  auto* sums = reinterpret_cast<float*>(scratch + sums_offset_);
  int64_t first_depth = 0;
  do {
    if (!tile.panel) pack(tile, first_depth, scratch);
    const std::byte* panel = tile.panel ? tile.panel : scratch;
    for (int64_t row = 0; row < tile.rows; row += strip_rows()) {
      const Strip strip{row, std::min(strip_rows(), tile.rows - row),
                        sums + (chunks_ > 1 ? row * width() : 0), width(), columns_};
      const StripProduct& product = *std::ranges::find_if(
          strips_, [&](const StripProduct& offer) { return offer.rows >= strip.rows; });
      if ((chunks_ > 1 || is_tiny_) && first_depth == 0)
        std::fill_n(strip.values, product.rows * width(), 0.0F);
      if (row < live_rows) {
        const void* a = strip_of_a(tile, strip, product.rows, first_depth, scratch + a_offset_);
        if (is_tiny_) {
          kernels_for(isa_).multiply_add(static_cast<const float*>(a),
                                         reinterpret_cast<const float*>(panel), strip.values,
                                         product.rows, width(), chunk_depth_);
        } else if (!product.primitive.run({a, panel, strip.values}, scratch + onednn_offset_)) {
          return false;
        }
      }
      if (first_depth + chunk_depth_ >= tile.depth) finish(strip);
    }
    first_depth += chunk_depth_;
  } while (first_depth < tile.depth);
  return true;
}

}  // namespace crosswarp::graph::cpu::onednn
