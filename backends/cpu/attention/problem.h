// What is settled about an attention node when its kernel is built: sizes, tiles and arithmetic.
#pragma once

#include <algorithm>
#include <memory>
#include <string>

#include "cpu/attention/decoding.h"
#include "cpu/attention/softmax.h"
#include "cpu/attention/tiles.h"
#include "cpu/runs.h"
#include "crosswarp/graph/backend.h"

namespace crosswarp::graph::cpu::attention {

/// Key tiles are multiples of this.
inline constexpr int64_t key_step = 64;
/// The side of the square of scores that one bit of a block mask covers.
inline constexpr int64_t mask_block = 128;

constexpr int64_t pieces_of(int64_t count, int64_t size) { return (count + size - 1) / size; }

struct Span {
  int64_t begin = 0;
  int64_t end = 0;

  int64_t size() const { return end - begin; }
  bool empty() const { return end <= begin; }
  Span within(Span other) const { return {std::max(begin, other.begin), std::min(end, other.end)}; }
  Span widened(int64_t step) const { return {begin / step * step, round_up(end, step)}; }
};

/// How tiles are multiplied. These are the values of the knob KERNEL_CFG.
enum class Form : uint8_t { FLOATS, BF16_DOT, BF16_AMX };

struct Settings {
  Form form = Form::FLOATS;
  int64_t block_rows = granule;  ///< Queries, over all of a group's heads, that share packed keys.
  int64_t tile_keys = key_step;
  /// Whether the backward pass finds dQ in tasks of its own. That computes the scores twice, but
  /// lets several threads work on one head.
  bool splits_heads = false;
};

struct Shape {
  explicit Shape(const Node& node);

  /// One thread's time, roughly.
  double nanoseconds() const;

  int64_t batches, heads, queries, keys;
  int64_t qk_size, v_size;
  int64_t heads_per_k, heads_per_v;
};

struct Problem : Shape {
  Problem(const Node& attention, Isa chosen, const Settings& settings);

  /// How many words hold so many elements, a multiple of `granule`.
  int64_t words(int64_t elements) const { return form == Form::FLOATS ? elements : elements / 2; }
  /// The depth of a product along a head of this size.
  int64_t depth(int64_t size) const {
    return form == Form::FLOATS ? size : round_up(size, granule) / 2;
  }
  std::string describe(int workers) const;

  const Node& node;
  Isa isa;
  Form form;
  bool decodes;
  int64_t group;  ///< So many heads, which share K and V, make a block together.
  int64_t block_queries;
  int64_t block_rows;  ///< Whole strips.
  int64_t tile_keys;
  int64_t qk_columns, v_columns;  ///< The head sizes, in whole granules.
  Tiles tiles;
  StripKernels strips;
  const RowKernels& rows;
  const Runs& runs;
};

/// The most heads that share both K and V, and number no more than `limit`.
int64_t head_group(const Shape& shape, int64_t limit);

/// Whether the node suits the products of decoding.h, which are in floats.
bool is_decoding(const Node& node);

/// Cuts scratch memory into buffers. Without memory, it only measures.
class Arena {
 public:
  explicit Arena(std::byte* memory = nullptr) : memory_(memory) {}

  template <class T>
  T* take(int64_t count) {
    T* const start = memory_ ? reinterpret_cast<T*>(memory_ + used_bytes_) : nullptr;
    used_bytes_ += round_up(count * int64_t{sizeof(T)}, 64);
    return start;
  }

  // The strides are odd numbers of cache lines, so that a column does not crowd into a few sets.
  Matrix matrix(int64_t rows, int64_t words) {
    const int64_t stride = words | panel_width;
    return {take<float>(rows * stride), stride};
  }
  Panels panels(int64_t words, int64_t columns) {
    const int64_t stride = (words | 1) * panel_width;
    return {take<float>(columns / panel_width * stride), stride};
  }

  size_t used_bytes() const { return used_bytes_; }

 private:
  std::byte* memory_;
  size_t used_bytes_ = 0;
};

/// While it lives, the thread may multiply tiles, and on x86 flushes subnormal results to zero:
/// small weights would otherwise be a hundred times slower than the rest.
class ArithmeticScope {
 public:
  explicit ArithmeticScope(Form form);
  ArithmeticScope(const ArithmeticScope&) = delete;
  ArithmeticScope& operator=(const ArithmeticScope&) = delete;
  ~ArithmeticScope();

 private:
  [[maybe_unused]] Form form_;
  [[maybe_unused]] uint32_t old_control_ = 0;
};

std::unique_ptr<Kernel> forward_kernel(const Node& node, Isa isa, const Settings& settings);
std::unique_ptr<Kernel> backward_kernel(const Node& node, Isa isa, const Settings& settings);

/// Into how many pieces of work the backward pass falls if it does not split heads.
int64_t backward_units(const Node& node);

}  // namespace crosswarp::graph::cpu::attention
