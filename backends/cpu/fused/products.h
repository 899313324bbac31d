// Products of tiles, on the kernels of attention. tiles.h explains words, panels and granules.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>

#include "cpu/attention/tiles.h"
#include "cpu/runs.h"

namespace crosswarp::graph::cpu::fused_api {

using attention::granule;
using attention::Into;
using attention::Matrix;
using attention::panel_width;
using attention::Panels;
using attention::round_up;

/// Whether a bfloat16 holds every value of the type.
bool fits_bfloat16(DataType type);

/// Multiplies pairs of bfloat16s if the operands fit them and the processor can, and else floats.
class Multiplier {
 public:
  Multiplier(Isa isa, bool operands_fit_bfloat16);

  std::string describe() const;
  /// How many words hold `count` elements, padded to granules.
  int64_t words_for(int64_t count) const { return round_up(count, granule) / (has_pairs_ ? 2 : 1); }
  /// The same, with a gap that keeps rows from falling into the same sets of the cache.
  int64_t stride_for(int64_t count) const { return words_for(count) | panel_width; }

  /// Writes `words_for(count)` words of an operand that is summed along its elements.
  void pack_row(const float* from, int64_t count, float* to) const;
  /// Makes `panel_width` such rows the columns of a right operand.
  void rows_to_columns(Matrix from, int64_t words, Panels to) const;
  /// Lays a granule of such rows along the depth of a right operand.
  void rows_to_depth(Matrix from, int64_t columns, Panels to) const;
  /// The left operand that goes with that one. It lies in `spare` or in `floats` itself.
  Matrix weights_of(Matrix floats, int64_t rows, int64_t columns, Matrix spare) const;

  /// A thread multiplies only while it has one.
  class Turn {
   public:
    explicit Turn(const Multiplier& multiplier);
    ~Turn();
    Turn(const Turn&) = delete;
    Turn& operator=(const Turn&) = delete;

   private:
    [[maybe_unused]] bool uses_amx_;
  };
  void multiply(const attention::Product& product) const;

 private:
  Isa isa_;
  bool has_pairs_;
  bool uses_amx_;
  attention::Tiles tiles_;
};

/// Lays out scratch memory. Each part is a number of floats from its start, aligned to 64 bytes.
class ScratchPlan {
 public:
  int64_t add(int64_t rows, int64_t floats_in_row) {
    // Once it is too large to use, it stops growing.
    const double wanted = static_cast<double>(rows) * static_cast<double>(floats_in_row);
    const int64_t start = floats_;
    floats_ += wanted < most_floats ? round_up(rows * floats_in_row, max_lanes) : most_floats;
    return start;
  }

  int64_t floats() const { return floats_; }
  size_t bytes() const { return floats_ * sizeof(float); }
  bool is_too_large() const { return floats_ >= most_floats; }

 private:
  static constexpr int64_t most_floats = int64_t{1} << 40;
  int64_t floats_ = 0;
};

}  // namespace crosswarp::graph::cpu::fused_api
