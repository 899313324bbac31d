// What the kernels of NSA share. All keys and values are packed first. A task is then a tile of
// queries, with all the heads that share one head of keys: its rows are these heads, query by
// query.
#pragma once

#include <cstdint>
#include <vector>

#include "cpu/fused/builders.h"
#include "cpu/fused/kernels.h"
#include "cpu/fused/products.h"
#include "graph/fused/rules.h"

namespace crosswarp::graph::cpu::fused_api {

inline constexpr float log2_e = 1.44269504F;
/// The largest product of queries and keys.
inline constexpr int64_t strip_rows = 64;
inline constexpr int64_t strip_keys = 256;

struct QueryTile {
  const Call& call;
  const fused::Sequence& sequence;
  int64_t shared_head;
  int64_t first_query;  ///< From the sequence's start.
  int64_t queries;
  Matrix rows;    ///< Packed, and padded with zeros to granules.
  Panels keys;    ///< The sequence's, as columns.
  Panels values;  ///< The sequence's, along the depth.
  float* scratch;

  /// Of a tensor that is [B,H,S,...] like Q.
  int64_t offset_in(const Tensor& tensor, int64_t head, int64_t query) const {
    return sequence.batch * tensor.strides[0] + head * tensor.strides[1] +
           (sequence.first_query + first_query + query) * tensor.strides[2];
  }
};

class SequenceKernel : public Kernel {
 public:
  size_t scratch_bytes() const final { return all_.bytes(); }
  std::string describe() const final;
  Outcome<> run(const Call& call) const final;

  /// Declines a kernel that cannot run.
  static Built checked(std::unique_ptr<SequenceKernel> kernel);

 protected:
  /// A tile has about `rows` rows.
  SequenceKernel(const Node& node, int64_t rows);
  /// To be called once `own_` has all that a task needs.
  void plan_scratch();
  virtual void run_tile(const QueryTile& tile) const = 0;

  const Node& node_;
  const Isa isa_ = chosen_isa();
  const Runs& runs_ = runs_for(isa_);
  const Kernels& kernels_ = kernels_for(isa_);
  const Tensor& q_;
  const Tensor& k_;
  const Tensor* v_;
  const Multiplier multiplier_;
  const int64_t group_;  ///< The heads of Q to each of K.
  const int64_t tile_queries_;
  const int64_t words_;          ///< Of a query or key.
  const int64_t value_columns_;  ///< Whole granules.
  ScratchPlan own_;

 private:
  /// A granule of keys, or a tile of queries.
  struct Piece {
    const fused::Sequence* sequence;
    int64_t first;
    int64_t first_slot;  ///< Where the sequence starts among the packed keys.
  };

  float* scratch_of(const Call& call, int worker) const;
  Panels keys_of(const Call& call, int64_t head, int64_t slot) const;
  Panels values_of(const Call& call, int64_t head, int64_t slot) const;
  void pack_row(const Call& call, const Tensor& from, int64_t offset, float* scratch,
                float* to) const;
  Matrix stage_granule(const Call& call, const Tensor& from, const Piece& piece, int64_t head,
                       float* scratch) const;
  void pack_keys(const Call& call, const Piece& piece, int64_t head, float* scratch) const;
  void start_tile(const Call& call, const Piece& piece, int64_t head, float* scratch) const;

  int64_t slots_;  ///< The keys of a head, with each sequence padded to granules.
  int workers_;
  ScratchPlan all_;
  int64_t values_at_ = 0, own_at_ = 0, line_at_, staged_at_, rows_at_;
};

}  // namespace crosswarp::graph::cpu::fused_api
