#include <algorithm>
#include <cmath>
#include <vector>

#include "graph/fused/loops.h"
#include "graph/fused/rules.h"

namespace crosswarp::graph::fused {
namespace {

/// One query of one head.
struct Query {
  const Node& node;
  void* const* data;
  const Sequence& sequence;
  int64_t head;
  int64_t position;  ///< From the sequence's start, as are keys.

  int64_t shared_head() const {
    return head / (node.input("Q")->dims[1] / node.input("K")->dims[1]);
  }
  Row row_of(const Tensor* tensor, int64_t its_head) const {
    return {tensor, data, {sequence.batch, its_head, sequence.first_query + position}};
  }
  Row key_row(const Tensor* tensor, int64_t key) const {
    return {tensor, data, {sequence.batch, shared_head(), sequence.first_key + key}};
  }

  double score(int64_t key) const {
    const Tensor* keys = node.input("K");
    const Row q = row_of(node.input("Q"), head);
    const Row k = key_row(keys, key);
    double sum = 0;
    for (int64_t i = 0; i < keys->dims[3]; ++i) sum += q[i] * k[i];
    return sum * real_at(node.input("Attn_scale"), data);
  }
};

Dims keys_seen_by(const Query& query) {
  std::vector<char> is_seen(query.sequence.keys);
  if (query.node.op == Op::NSA_COMPRESSION) {
    std::fill_n(is_seen.begin(), compressed_keys_seen(query.sequence, query.position), 1);
  } else {
    const int64_t block_size = query.node.integer("block_size");
    const Row blocks = query.row_of(query.node.input("Block_indices"), query.shared_head());
    const Row count = query.row_of(query.node.input("Block_counts"), query.shared_head());
    for (int64_t i = 0; i < static_cast<int64_t>(count[0]); ++i) {
      const int64_t first = static_cast<int64_t>(blocks[i]) * block_size;
      std::fill_n(is_seen.begin() + first, std::min(block_size, query.sequence.keys - first), 1);
    }
  }
  Dims keys;
  for (int64_t key = 0; key < query.sequence.keys; ++key) {
    if (is_seen[key]) keys.push_back(key);
  }
  return keys;
}

void attend(const Query& query) {
  const Node& node = query.node;
  const Dims keys = keys_seen_by(query);
  std::vector<double> scores;
  double highest = -HUGE_VAL;
  for (const int64_t key : keys) highest = std::max(highest, scores.emplace_back(query.score(key)));

  double total = 0;
  std::vector<double> sums(node.input("V")->dims[3]);
  for (size_t i = 0; i < keys.size(); ++i) {
    const double weight = scores[i] == -HUGE_VAL ? 0 : std::exp(scores[i] - highest);
    total += weight;
    const Row value = query.key_row(node.input("V"), keys[i]);
    for (int64_t d = 0; d < std::ssize(sums); ++d) sums[d] += weight * value[d];
  }

  const double factor = total == 0 ? 0 : real_at(node.input("Scale_O"), query.data) / total;
  const Row o = query.row_of(node.output("O"), query.head);
  for (int64_t d = 0; d < std::ssize(sums); ++d) o.set(d, sums[d] * factor);
  query.row_of(node.output("Sum_exp"), query.head).set(0, total);
  query.row_of(node.output("Max"), query.head).set(0, highest);
  query.row_of(node.output("Stats"), query.head).set(0, highest + std::log(total));
}

/// Adds the query's probabilities to the scores of their blocks.
void score_blocks(const Query& query, std::vector<ScoredBlock>& candidates) {
  const int64_t keys_per_block =
      query.node.integer("block_size") / query.node.integer("compress_stride");
  const double lse = query.row_of(query.node.input("LSE"), query.head)[0];
  for (ScoredBlock& block : candidates) {
    const int64_t end = std::min((block.index + 1) * keys_per_block, query.sequence.keys);
    for (int64_t key = block.index * keys_per_block; key < end; ++key) {
      block.score += std::exp2(query.score(key) / std::log(2.0) + lse);
    }
  }
}

}  // namespace

Outcome<> run_sparse_attention(const Node& node, void* const* data) {
  const Outcome<std::vector<Sequence>> sequences = sequences_of(node, data);
  if (!sequences) return sequences.error();
  for (const Sequence& sequence : *sequences) {
    for (int64_t head = 0; head < node.input("Q")->dims[1]; ++head) {
      for (int64_t i = 0; i < sequence.queries; ++i) attend({node, data, sequence, head, i});
    }
  }
  return {};
}

Outcome<> run_top_k(const Node& node, void* const* data) {
  const Outcome<std::vector<Sequence>> sequences = sequences_of(node, data);
  if (!sequences) return sequences.error();
  const int64_t shared_heads = node.input("K")->dims[1];
  const int64_t group = node.input("Q")->dims[1] / shared_heads;
  for (const Sequence& sequence : *sequences) {
    for (int64_t shared = 0; shared < shared_heads; ++shared) {
      for (int64_t i = 0; i < sequence.queries; ++i) {
        std::vector<ScoredBlock> candidates;
        const int64_t end = candidate_blocks_end(i, node.integer("block_size"));
        for (int64_t block = 1; block < end; ++block) candidates.push_back({0, block});
        for (int64_t head = shared * group; head < (shared + 1) * group; ++head) {
          score_blocks({node, data, sequence, head, i}, candidates);
        }
        store_best_blocks(*node.output("Scores"), *node.output("Indices"), data, sequence.batch,
                          shared, sequence.first_query + i, candidates);
      }
    }
  }
  return {};
}

}  // namespace crosswarp::graph::fused
