// What the reference loops of the fused operations share with the back ends: the indices that a
// node reads from buffers, checked, and its rules of arithmetic. `data` has each address, by slot.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "crosswarp/graph/ir.h"

namespace crosswarp::graph::fused {

constexpr int64_t blocks_in(int64_t count, int64_t block) { return (count + block - 1) / block; }

/// Of a list, whose dims are [n,1,...], or at index 0 of a scalar. An absent one holds ones.
double real_at(const Tensor* list, void* const* data, int64_t index = 0);

/// Where the value behind column `column` of SwiGLU's result lies. Its gate is a block further on.
constexpr int64_t value_column(int64_t column, int64_t block_columns) {
  return column / block_columns * 2 * block_columns + column % block_columns;
}

/// What a block's largest magnitude is scaled to, or just below.
double quantized_limit(DataType type);

struct BlockScale {
  double scale;   ///< As the scale's type holds it.
  double factor;  ///< What the block's values are multiplied by.
};

/// How the fused APIs quantize a block whose largest magnitude is `largest`.
BlockScale block_scale(double largest, double norm_const, DataType value_type, DataType scale_type);

/// Rows of a GROUPED_GEMM_SWIGLU node that share an expert.
struct RowTile {
  int64_t first_row;
  int64_t rows;
  int64_t expert;
  /// The expert's rows by Group_offsets; without them, 0 and 0.
  int64_t group_first_row;
  int64_t group_rows;
};

/// The tiles in use, in order.
Outcome<std::vector<RowTile>> tiles_of(const Node& grouped_gemm, void* const* data);

/// Where Scale_col holds the scale of the block that starts at `row` of the tile, in D's `column`.
int64_t column_scale_offset(const Tensor& scale_col, int64_t block_size, const RowTile& tile,
                            int64_t row, int64_t column);

struct Sequence {
  int64_t batch;
  int64_t first_query;
  int64_t queries;
  int64_t first_key;
  int64_t keys;
};

/// Of an NSA node. For NSA_SELECTION it also checks the block counts, and the indices in use.
Outcome<std::vector<Sequence>> sequences_of(const Node& attention, void* const* data);

/// How many keys, from the first, a query of NSA_COMPRESSION sees.
int64_t compressed_keys_seen(const Sequence& sequence, int64_t query);

/// NSA_TOP_K chooses among the blocks from 1 to just before this one: the first block and those
/// next to the query are always attended to, so need no score.
constexpr int64_t candidate_blocks_end(int64_t query, int64_t block_size) {
  return (query + 1) / block_size - 2;
}

struct ScoredBlock {
  double score;
  int64_t index;
};

/// Writes a query's row of Scores and Indices, best first. It reorders `candidates`.
void store_best_blocks(const Tensor& scores, const Tensor& indices, void* const* data,
                       int64_t batch, int64_t head, int64_t row, std::span<ScoredBlock> candidates);

}  // namespace crosswarp::graph::fused
