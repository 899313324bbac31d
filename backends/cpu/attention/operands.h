// The buffers and scalars of one execution of an attention node.
#pragma once

#include <string_view>

#include "cpu/attention/problem.h"

namespace crosswarp::graph::cpu::attention {

/// A tensor [B,H,S,D] that may be ragged, paged, broadcast or absent. It takes a query head, and
/// finds the head of its own that serves it.
class View {
 public:
  View(const Problem& problem, const Call& call, std::string_view port);

  explicit operator bool() const { return tensor_ != nullptr; }
  DataType type() const { return tensor_->type; }
  int64_t width() const { return tensor_->dims[3]; }
  int64_t column_stride() const { return strides_[3]; }

  /// In elements.
  int64_t offset(int64_t batch, int64_t head, int64_t row) const {
    const int64_t of_head = (heads_per_own_ == 1 ? head : head / heads_per_own_) * strides_[1];
    if (page_table_) return of_head + paged_offset(batch, row);
    return of_head + row * strides_[2] +
           (tensor_->ragged_offset ? ragged_start(*tensor_, batch) : batch * strides_[0]);
  }

  const char* address(int64_t batch, int64_t head, int64_t row) const {
    return static_cast<const char*>(data_) + offset(batch, head, row) * element_bytes_;
  }

  /// Lists the address of each row.
  void locate(int64_t batch, int64_t head, Span rows, const void** starts) const;

  /// Rows often lie a page apart, where the processor does not fetch ahead by itself.
  void prefetch(int64_t batch, int64_t head, int64_t row) const {
    if (row_bytes_ == 0) return;
    const char* const start = address(batch, head, row);
    for (int64_t at = 0; at < row_bytes_; at += 64) __builtin_prefetch(start + at, 0, 2);
    if (reinterpret_cast<uintptr_t>(start) % 64 != 0) {
      __builtin_prefetch(start + row_bytes_ - 1, 0, 2);
    }
  }

  float at(int64_t batch, int64_t head, int64_t row, int64_t column = 0) const;
  void read(int64_t batch, int64_t head, int64_t row, Span columns, float* to) const;
  void write(int64_t batch, int64_t head, int64_t row, Span columns, const float* from) const;
  /// Of a tensor with one column; nothing happens if it is absent.
  void put(int64_t batch, int64_t head, int64_t row, float value) const {
    if (tensor_) write(batch, head, row, {0, 1}, &value);
  }
  /// Fills rows that lie past the batch's length, unless the tensor is absent or ragged.
  void pad(int64_t batch, int64_t head, Span rows, float value) const;

 private:
  int64_t ragged_start(const Tensor& tensor, int64_t batch) const;
  int64_t paged_offset(int64_t batch, int64_t row) const;

  const Runs& runs_;
  const Call& call_;
  const Tensor* tensor_;
  const Tensor* page_table_ = nullptr;
  void* data_ = nullptr;
  int64_t strides_[4] = {};  ///< 0 on an axis of one element.
  int64_t heads_per_own_ = 1;
  int64_t element_bytes_ = 0;
  int64_t row_bytes_ = 0;  ///< 0 if a row has gaps.
};

struct Lengths {
  int64_t queries;
  int64_t keys;
};

/// What both passes read. The node's indices must have passed `check_attention_indices`.
struct Operands {
  Operands(const Problem& built, const Call& current);

  float scalar(std::string_view port, double otherwise = 1) const;
  /// Nothing happens if the port is not in use.
  void write_scalar(std::string_view port, float value) const;
  Lengths lengths(int64_t batch) const;
  /// The keys that the band leaves to a query. Neither end falls as the query rises.
  Span band(Lengths of_batch, int64_t query) const {
    const int64_t diagonal = query + (is_bottom_right ? of_batch.keys - of_batch.queries : 0);
    return {std::clamp<int64_t>(diagonal - left_bound + 1, 0, of_batch.keys),
            std::clamp<int64_t>(diagonal + right_bound + 1, 0, of_batch.keys)};
  }
  /// The index of a score, for random numbers.
  uint64_t position(int64_t batch, int64_t head, int64_t query, int64_t key) const {
    return ((batch * problem.heads + head) * problem.queries + query) * problem.keys + key;
  }
  void dump_dropout_mask(int workers) const;

  const Problem& problem;
  const Call& call;
  View q, k, v, bias, block_mask, dropout_mask, sink;
  const Tensor* query_lengths;
  const Tensor* key_lengths;
  float attention_scale;
  float score_scale;  ///< Also holds the descales of Q and K.
  int64_t left_bound, right_bound;
  bool is_bottom_right, has_alibi, is_fp8;
  /// Whether scores need more than `score_scale`, if that is an ordinary positive number, and the
  /// band.
  bool adjusts_scores;
  float dropout_probability;
  float dropout_scale;
  bool has_dropout;
  uint64_t dropout_key = 0;
};

/// The larger, or a NaN if either is one.
inline float larger_or_nan(float a, float b) { return a > b || a != a ? a : b; }

}  // namespace crosswarp::graph::cpu::attention
