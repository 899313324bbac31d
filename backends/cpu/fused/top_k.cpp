// Scores the blocks of keys for a tile of queries, and keeps each query's best.
#include <algorithm>
#include <numeric>

#include "cpu/fused/sequences.h"

namespace crosswarp::graph::cpu::fused_api {
namespace {

class TopKKernel final : public SequenceKernel {
 public:
  explicit TopKKernel(const Node& node)
      : SequenceKernel(node, strip_rows),
        block_size_(node.integer("block_size")),
        keys_per_block_(block_size_ / node.integer("compress_stride")) {
    scores_at_ = own_.add(strip_rows, strip_keys);
    sums_at_ = own_.add(tile_queries_, round_up(k_.dims[2], granule));
    candidates_at_ = own_.add(q_.dims[2] / block_size_, sizeof(fused::ScoredBlock) / sizeof(float));
    plan_scratch();
  }

 private:
  void run_tile(const QueryTile& tile) const override {
    const int64_t blocks =
        fused::candidate_blocks_end(tile.first_query + tile.queries - 1, block_size_);
    const int64_t keys = std::clamp<int64_t>(blocks * keys_per_block_, 0, tile.sequence.keys);
    const Matrix sums{tile.scratch + sums_at_, round_up(keys, granule)};
    std::fill_n(sums.data, tile.queries * sums.stride, 0.0F);
    for (int64_t row = 0; row < tile.queries * group_; row += strip_rows) {
      add_probabilities(tile, row, sums);
    }

    const Tensor& scores = *node_.output("Scores");
    const Tensor& indices = *node_.output("Indices");
    auto* candidates = reinterpret_cast<fused::ScoredBlock*>(tile.scratch + candidates_at_);
    for (int64_t query = 0; query < tile.queries; ++query) {
      const int64_t end = fused::candidate_blocks_end(tile.first_query + query, block_size_);
      const auto start_of = [&](int64_t block) {
        return sums.row(query) + std::min(block * keys_per_block_, keys);
      };
      size_t count = 0;
      for (int64_t block = 1; block < end; ++block) {
        candidates[count++] = {std::accumulate(start_of(block), start_of(block + 1), 0.0F), block};
      }
      fused::store_best_blocks(
          scores, indices, tile.call.data, tile.sequence.batch, tile.shared_head,
          tile.sequence.first_query + tile.first_query + query, {candidates, count});
    }
  }

  /// Adds those of a strip of rows to their queries' sums, key by key.
  void add_probabilities(const QueryTile& tile, int64_t first_row, Matrix sums) const {
    const Tensor& lse = *node_.input("LSE");
    const float scale = fused::real_at(node_.input("Attn_scale"), tile.call.data) * log2_e;
    const int64_t rows = std::min(strip_rows, tile.queries * group_ - first_row);
    float shifts[strip_rows];
    for (int64_t i = 0; i < rows; ++i) {
      const int64_t head = tile.shared_head * group_ + (first_row + i) % group_;
      shifts[i] = load_element(lse.type, tile.call[lse],
                               tile.offset_in(lse, head, (first_row + i) / group_));
    }
    const Matrix scores{tile.scratch + scores_at_, strip_keys};
    for (int64_t key = 0; key < sums.stride; key += strip_keys) {
      const int64_t keys = std::min(strip_keys, sums.stride - key);
      multiplier_.multiply({tile.rows.at(first_row, 0), tile.keys.at(0, key), scores, rows, keys,
                            words_, Into::REPLACE});
      for (int64_t i = 0; i < rows; ++i) {
        kernels_.add_powers(sums.row((first_row + i) / group_) + key, keys, scores.row(i), scale,
                            shifts[i]);
      }
    }
  }

  int64_t block_size_, keys_per_block_;
  int64_t scores_at_, sums_at_, candidates_at_;
};

}  // namespace

Built build_top_k(const Node& node) {
  return SequenceKernel::checked(std::make_unique<TopKKernel>(node));
}

}  // namespace crosswarp::graph::cpu::fused_api
