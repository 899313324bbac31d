// Takes a product's sums from the cache to the user's buffers, through the claim's pointwise nodes.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "cpu/vector/epilogue.h"

namespace crosswarp::graph::cpu::onednn {

using Nodes = std::vector<const Node*>;
using Block = vector::Epilogue::Block;

/// It sees the sources as matrices: one axis is the column, and the others, in row-major order,
/// make up the row.
class Results {
 public:
  static constexpr size_t max_sources = 2;

  Results(const Program& program, const Nodes& nodes, const std::vector<const Tensor*>& sources,
          size_t column_axis);

  /// On the calling thread. There is a block for each source.
  void store(const Call& call, int64_t row, int64_t rows, int64_t column, int64_t columns,
             std::span<const Block> blocks) const;

 private:
  void store_turned(const Call& call, int64_t* origin, int64_t rows, int64_t columns,
                    std::span<const Block> blocks) const;

  Isa isa_ = chosen_isa();
  Dims dims_;
  size_t column_axis_;
  std::vector<size_t> row_axes_;  ///< The fastest first.
  /// Whether the output's rows are adjacent in memory, so that blocks are best transposed.
  bool is_turned_;
  vector::Epilogue epilogue_;
  /// The epilogue takes rows in runs that do not cross a multiple of this.
  int64_t run_rows_ = 1;
};

/// ", then 2 pointwise nodes", or nothing.
std::string describe_followers(const Nodes& nodes);

}  // namespace crosswarp::graph::cpu::onednn
