// Selection and compression attention, with an online softmax. For selection, the lists of blocks
// are turned inside out: each block of keys meets all the tile's queries that chose it at once.
#include <algorithm>
#include <cmath>
#include <cstring>
#include <numeric>
#include <utility>

#include "cpu/fused/sequences.h"

namespace crosswarp::graph::cpu::fused_api {
namespace sparse {
namespace {

/// So that a tile's queries and sums stay in the second-level cache.
constexpr int64_t selection_rows = 512;
constexpr int64_t compression_rows = 128;
constexpr int64_t floats_per_integer = sizeof(int64_t) / sizeof(float);

/// Rows of a tile that meet the same keys.
struct Strip {
  Matrix queries;
  int64_t first_key = 0;
  int64_t count = 0;
  int64_t rows[strip_rows] = {};
  int64_t end_keys[strip_rows] = {};  ///< They never fall.

  void add(int64_t row, int64_t end_key) {
    rows[count] = row;
    end_keys[count++] = end_key;
  }
};

class SparseKernel final : public SequenceKernel {
 public:
  explicit SparseKernel(const Node& node)
      : SequenceKernel(node, node.op == Op::NSA_SELECTION ? selection_rows : compression_rows),
        indices_(node.input("Block_indices")),
        block_size_(node.integer("block_size")) {
    const int64_t rows = tile_queries_ * group_;
    gathered_at_ = own_.add(rows, sizeof(Gathered) / sizeof(float));
    sums_at_ = own_.add(rows, value_columns_);
    scores_at_ = own_.add(strip_rows, score_stride);
    weights_at_ = own_.add(strip_rows, multiplier_.stride_for(strip_keys));
    products_at_ = own_.add(strip_rows, value_columns_);
    if (indices_) {
      chosen_at_ = own_.add(strip_rows, words_);
      last_at_ = own_.add(fused::blocks_in(k_.dims[2], block_size_), floats_per_integer);
      earlier_at_ = own_.add(tile_queries_ * indices_->dims[3], floats_per_integer);
    }
    plan_scratch();
  }

 private:
  static constexpr int64_t score_stride = strip_keys + panel_width;

  Gathered* gathered_of(const QueryTile& tile) const {
    return reinterpret_cast<Gathered*>(tile.scratch + gathered_at_);
  }
  Matrix sums_of(const QueryTile& tile) const { return {tile.scratch + sums_at_, value_columns_}; }

  void run_tile(const QueryTile& tile) const override {
    const int64_t rows = tile.queries * group_;
    std::fill_n(gathered_of(tile), rows, Gathered{{}, -HUGE_VALF, 0});
    std::fill_n(sums_of(tile).data, rows * value_columns_, 0.0F);
    const float scale = fused::real_at(node_.input("Attn_scale"), tile.call.data) * log2_e;
    if (indices_) {
      attend_to_selected(tile, scale);
    } else {
      attend_to_compressed(tile, scale);
    }
    store_results(tile);
  }

  void attend_to_compressed(const QueryTile& tile, float scale) const {
    const int64_t rows = tile.queries * group_;
    for (int64_t first = 0; first < rows; first += strip_rows) {
      Strip strip{tile.rows.at(first, 0)};
      for (int64_t row = first; row < std::min(first + strip_rows, rows); ++row) {
        strip.add(row, fused::compressed_keys_seen(tile.sequence, tile.first_query + row / group_));
      }
      attend(tile, strip, scale);
    }
  }

  void attend_to_selected(const QueryTile& tile, float scale) const {
    const int64_t blocks = fused::blocks_in(tile.sequence.keys, block_size_);
    auto* last = reinterpret_cast<int64_t*>(tile.scratch + last_at_);
    auto* earlier = reinterpret_cast<int64_t*>(tile.scratch + earlier_at_);
    std::fill_n(last, blocks, -1);
    link_choices(tile, last, earlier);

    Strip strip{{tile.scratch + chosen_at_, words_}};
    for (int64_t block = 0; block < blocks; ++block) {
      strip.first_key = block * block_size_;
      const int64_t end_key = std::min(strip.first_key + block_size_, tile.sequence.keys);
      for (int64_t choice = last[block]; choice >= 0; choice = earlier[choice]) {
        const int64_t first_row = choice / indices_->dims[3] * group_;
        for (int64_t row = first_row; row < first_row + group_; ++row) {
          std::memcpy(strip.queries.row(strip.count), tile.rows.row(row), words_ * sizeof(float));
          strip.add(row, end_key);
          if (strip.count == strip_rows) attend(tile, strip, scale);
        }
      }
      if (strip.count > 0) attend(tile, strip, scale);
    }
  }

  /// Threads a list for each block through the tile's entries of Block_indices.
  void link_choices(const QueryTile& tile, int64_t* last, int64_t* earlier) const {
    const Tensor& counts = *node_.input("Block_counts");
    for (int64_t query = 0; query < tile.queries; ++query) {
      const int64_t count = load_integer(counts.type, tile.call[counts],
                                         tile.offset_in(counts, tile.shared_head, query));
      const int64_t first = tile.offset_in(*indices_, tile.shared_head, query);
      const int64_t first_choice = query * indices_->dims[3];
      for (int64_t i = 0; i < count; ++i) {
        const int64_t block =
            load_integer(indices_->type, tile.call[*indices_], first + i * indices_->strides[3]);
        const bool is_repeated = last[block] >= first_choice;
        if (!is_repeated) earlier[first_choice + i] = std::exchange(last[block], first_choice + i);
      }
    }
  }

  /// It empties the strip. Products may run on into the rows past its end, which hold anything.
  void attend(const QueryTile& tile, Strip& strip, float scale) const {
    const Matrix scores{tile.scratch + scores_at_, score_stride};
    const Matrix spare{tile.scratch + weights_at_, multiplier_.stride_for(strip_keys)};
    const Matrix products{tile.scratch + products_at_, value_columns_};
    Gathered* gathered = gathered_of(tile);
    const int64_t rows = std::exchange(strip.count, 0);
    const int64_t end = round_up(strip.end_keys[rows - 1], granule);
    for (int64_t key = strip.first_key / granule * granule; key < end; key += strip_keys) {
      const int64_t keys = std::min(strip_keys, end - key);
      multiplier_.multiply(
          {strip.queries, tile.keys.at(0, key), scores, rows, keys, words_, Into::REPLACE});
      for (int64_t i = 0; i < rows; ++i) {
        kernels_.weigh(scores.row(i), keys, strip.first_key - key, strip.end_keys[i] - key, scale,
                       gathered[strip.rows[i]]);
      }
      multiplier_.multiply({multiplier_.weights_of(scores, rows, keys, spare),
                            tile.values.at(multiplier_.words_for(key), 0), products, rows,
                            value_columns_, multiplier_.words_for(keys), Into::REPLACE});
      for (int64_t i = 0; i < rows; ++i) {
        kernels_.correct_and_add(sums_of(tile).row(strip.rows[i]), value_columns_,
                                 gathered[strip.rows[i]].correction, products.row(i));
      }
    }
  }

  void store_results(const QueryTile& tile) const {
    const Tensor& o = *node_.output("O");
    const Tensor* statistics[] = {node_.output("Sum_exp"), node_.output("Max"),
                                  node_.output("Stats")};
    const float scale = fused::real_at(node_.input("Scale_O"), tile.call.data);
    for (int64_t row = 0; row < tile.queries * group_; ++row) {
      const auto offset_in = [&](const Tensor& tensor) {
        return tile.offset_in(tensor, tile.shared_head * group_ + row % group_, row / group_);
      };
      const Gathered& gathered = gathered_of(tile)[row];
      const float total = std::accumulate(gathered.total, gathered.total + max_lanes, 0.0F);
      const float factor = total == 0 ? 0 : scale / total;
      float* sums = sums_of(tile).row(row);
      kernels_.multiply_blocks(sums, value_columns_, value_columns_, &factor);
      runs_.write(o.type, tile.call[o], offset_in(o), o.strides[3], o.dims[3], sums);
      const float highest = gathered.peak / log2_e;
      const float values[] = {total, highest, statistics[2] ? highest + std::log(total) : 0};
      for (int i = 0; i < 3; ++i) {
        const Tensor* to = statistics[i];
        if (to) store_element(to->type, tile.call[*to], offset_in(*to), values[i]);
      }
    }
  }

  const Tensor* indices_;
  int64_t block_size_;
  int64_t gathered_at_, sums_at_, scores_at_, weights_at_, products_at_;
  int64_t chosen_at_ = 0, last_at_ = 0, earlier_at_ = 0;
};

}  // namespace
}  // namespace sparse

Built build_sparse_attention(const Node& node) {
  return SequenceKernel::checked(std::make_unique<sparse::SparseKernel>(node));
}

}  // namespace crosswarp::graph::cpu::fused_api
