#include "graph/fused/rules.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <string>

#include "crosswarp/graph/elements.h"

namespace crosswarp::graph::fused {
namespace {

int64_t integer_at(const Tensor& list, void* const* data, int64_t index) {
  return load_integer(list.type, data[list.slot], index * list.strides[0]);
}

Failure bad_index(const Node& node, const Tensor& tensor, const Dims& place, int64_t value,
                  const std::string& rule) {
  return {ErrorCode::INVALID_VARIANT_PACK, "node '" + node.name + "': tensor '" + tensor.name +
                                               "' holds " + std::to_string(value) + " at " +
                                               to_text(place) + ", but " + rule};
}

std::string must_lie_in(const char* what, int64_t least, int64_t most) {
  return what + (" must be from " + std::to_string(least)) + " to " + std::to_string(most);
}

/// They never fall, and stay within `rows`.
Outcome<Dims> offsets_of(const Node& node, const Tensor& list, void* const* data, int64_t rows) {
  Dims offsets;
  for (int64_t i = 0; i < list.dims[0]; ++i) {
    const int64_t least = i == 0 ? 0 : offsets.back();
    offsets.push_back(integer_at(list, data, i));
    if (offsets.back() < least || offsets.back() > rows) {
      return bad_index(node, list, {i}, offsets.back(),
                       must_lie_in("offsets rise within the rows, so this one", least, rows));
    }
  }
  return offsets;
}

/// Each group's column scales fill whole tiles of the F8_128x4 layout.
Outcome<Dims> group_offsets_of(const Node& node, void* const* data) {
  const Tensor* list = node.input("Group_offsets");
  if (!list) return Dims{};
  Outcome<Dims> offsets = offsets_of(node, *list, data, node.input("A")->dims[1]);
  const int64_t unit = 4 * node.integer("block_size");
  for (int64_t i = 0; offsets && i < list->dims[0]; ++i) {
    if ((*offsets)[i] % unit != 0) {
      return bad_index(node, *list, {i}, (*offsets)[i],
                       "a group's offset must be a multiple of " + std::to_string(unit));
    }
  }
  return offsets;
}

Outcome<> check_selected_blocks(const Node& node, const Sequence& sequence, void* const* data) {
  const Tensor& indices = *node.input("Block_indices");
  const Tensor& counts = *node.input("Block_counts");
  const int64_t blocks = blocks_in(sequence.keys, node.integer("block_size"));
  for (int64_t row = sequence.first_query; row < sequence.first_query + sequence.queries; ++row) {
    for (int64_t head = 0; head < indices.dims[1]; ++head) {
      const int64_t index[] = {sequence.batch, head, row, 0};
      const int64_t count =
          load_integer(counts.type, data[counts.slot], element_offset(counts, index));
      if (count < 0 || count > indices.dims[3]) {
        return bad_index(node, counts, {sequence.batch, head, row, 0}, count,
                         must_lie_in("a count of listed blocks", 0, indices.dims[3]));
      }
      const int64_t first = element_offset(indices, index);
      for (int64_t i = 0; i < count; ++i) {
        const int64_t block =
            load_integer(indices.type, data[indices.slot], first + i * indices.strides[3]);
        if (block < 0 || block >= blocks) {
          return bad_index(node, indices, {sequence.batch, head, row, i}, block,
                           "the sequence has " + std::to_string(blocks) +
                               " blocks, from 0: leave spare slots out of the count");
        }
      }
    }
  }
  return {};
}

}  // namespace

double real_at(const Tensor* list, void* const* data, int64_t index) {
  return list ? load_element(list->type, data[list->slot], index * list->strides[0]) : 1;
}

double quantized_limit(DataType type) {
  if (type == DataType::FP8_E5M2) return 128;
  return type == DataType::FP8_E4M3 || type == DataType::FP4_E2M1 ? largest_finite(type) : 1;
}

BlockScale block_scale(double largest, double norm_const, DataType value_type,
                       DataType scale_type) {
  const double wanted = largest * norm_const / quantized_limit(value_type);
  double scale = round_to(scale_type, wanted);
  // NVIDIA's conversion to E8M0 rounds up, and that to E4M3 to the nearest.
  if (scale_type == DataType::FP8_E8M0 && scale < wanted) scale = round_to(scale_type, 2 * scale);
  if (scale == 0) return {0, 0};
  return {scale, std::min<double>(norm_const / scale, std::numeric_limits<float>::max())};
}

Outcome<std::vector<RowTile>> tiles_of(const Node& grouped_gemm, void* const* data) {
  const Node& node = grouped_gemm;
  const Tensor& experts = *node.input("Tile_experts");
  const int64_t rows = node.input("A")->dims[1];
  const int64_t expert_count = node.input("B")->dims[0];
  const int64_t tile_rows = node.integer("tile_rows");
  const int64_t most = std::min(experts.dims[0], blocks_in(rows, tile_rows));
  const int64_t count = integer_at(*node.input("Tile_count"), data, 0);
  if (count < 0 || count > most) {
    return bad_index(node, *node.input("Tile_count"), {0}, count,
                     must_lie_in("the count of tiles in use", 0, most));
  }
  const Outcome<Dims> groups = group_offsets_of(node, data);
  if (!groups) return groups.error();

  std::vector<RowTile> tiles;
  for (int64_t i = 0; i < count; ++i) {
    const int64_t expert = integer_at(experts, data, i);
    if (expert < 0 || expert >= expert_count) {
      return bad_index(node, experts, {i}, expert, must_lie_in("an expert", 0, expert_count - 1));
    }
    RowTile tile{i * tile_rows, std::min(tile_rows, rows - i * tile_rows), expert, 0, 0};
    if (!groups->empty()) {
      tile.group_first_row = (*groups)[expert];
      tile.group_rows = (*groups)[expert + 1] - tile.group_first_row;
      if (tile.first_row < tile.group_first_row ||
          tile.first_row + tile.rows > (*groups)[expert + 1]) {
        return bad_index(node, experts, {i}, expert,
                         "tensor '" + node.input("Group_offsets")->name +
                             "' does not give that expert the tile's rows: make them agree");
      }
    }
    tiles.push_back(tile);
  }
  return tiles;
}

int64_t column_scale_offset(const Tensor& scale_col, int64_t block_size, const RowTile& tile,
                            int64_t row, int64_t column) {
  if (tile.group_rows == 0) {
    const int64_t index[] = {0, column, (tile.first_row + row) / block_size};
    return element_offset(scale_col, index);
  }
  // Each group is an F8_128x4 array of its own, after those of the groups before it.
  const int64_t earlier_tiles =
      tile.group_first_row / (4 * block_size) * blocks_in(scale_col.dims[1], 128);
  const int64_t tiles_across = tile.group_rows / (4 * block_size);
  const int64_t block = (tile.first_row + row - tile.group_first_row) / block_size;
  return (earlier_tiles + column / 128 * tiles_across + block / 4) * 512 + column % 32 * 16 +
         column / 32 % 4 * 4 + block % 4;
}

Outcome<std::vector<Sequence>> sequences_of(const Node& attention, void* const* data) {
  const Dims& q = attention.input("Q")->dims;
  const Dims& k = attention.input("K")->dims;
  std::vector<Sequence> sequences;
  if (const Tensor* offsets_q = attention.input("Offsets_Q")) {
    const Outcome<Dims> queries = offsets_of(attention, *offsets_q, data, q[2]);
    if (!queries) return queries.error();
    const Outcome<Dims> keys = offsets_of(attention, *attention.input("Offsets_KV"), data, k[2]);
    if (!keys) return keys.error();
    for (size_t i = 0; i + 1 < queries->size(); ++i) {
      sequences.push_back({0, (*queries)[i], (*queries)[i + 1] - (*queries)[i], (*keys)[i],
                           (*keys)[i + 1] - (*keys)[i]});
    }
  } else {
    for (int64_t batch = 0; batch < q[0]; ++batch) sequences.push_back({batch, 0, q[2], 0, k[2]});
  }
  if (attention.op == Op::NSA_SELECTION) {
    for (const Sequence& sequence : sequences) {
      const Outcome<> checked = check_selected_blocks(attention, sequence, data);
      if (!checked) return checked.error();
    }
  }
  return sequences;
}

int64_t compressed_keys_seen(const Sequence& sequence, int64_t query) {
  if (sequence.keys == 0) return 0;
  const int64_t queries_per_key = std::max<int64_t>(sequence.queries / sequence.keys, 1);
  return std::min((query + 1) / queries_per_key, sequence.keys);
}

void store_best_blocks(const Tensor& scores, const Tensor& indices, void* const* data,
                       int64_t batch, int64_t head, int64_t row,
                       std::span<ScoredBlock> candidates) {
  // A NaN ranks first, so that it is seen.
  const auto is_better = [](const ScoredBlock& a, const ScoredBlock& b) {
    const double left = std::isnan(a.score) ? HUGE_VAL : a.score;
    const double right = std::isnan(b.score) ? HUGE_VAL : b.score;
    return left != right ? left > right : a.index < b.index;
  };
  const int64_t kept = std::min<int64_t>(scores.dims[3], std::ssize(candidates));
  std::partial_sort(candidates.begin(), candidates.begin() + kept, candidates.end(), is_better);
  const int64_t index[] = {batch, head, row, 0};
  const int64_t first_score = element_offset(scores, index);
  const int64_t first_index = element_offset(indices, index);
  for (int64_t i = 0; i < scores.dims[3]; ++i) {
    const ScoredBlock best = i < kept ? candidates[i] : ScoredBlock{-HUGE_VAL, -1};
    store_element(scores.type, data[scores.slot], first_score + i * scores.strides[3], best.score);
    store_integer(indices.type, data[indices.slot], first_index + i * indices.strides[3],
                  best.index);
  }
}

}  // namespace crosswarp::graph::fused
