#include "gpu/attention/tiling.h"

#include <fmt/format.h>

#include <algorithm>

#include "gpu/source/engine.h"

namespace crosswarp::graph::gpu::attention {
namespace {

/// The widest sums that one block keeps.
constexpr int64_t widest_slice = 256;

/// Tries tiles for one pass.
class Search {
 public:
  Search(const Target& target, const Node& node, const KnobChoices& choices, DataType operand,
         Pass pass)
      : target_(target), node_(node), choices_(choices), shape_(node), start_{pass, operand} {
    Tiling& t = start_;
    const bool sums_values = pass == Pass::o || pass == Pass::dv;
    if (pass != Pass::dbias) {
      t.slices = divide_up(sums_values ? shape_.v_size : shape_.qk_size, widest_slice);
    }
    const auto padded = [](int64_t size, int64_t slices) {
      return divide_up(size, 16 * slices) * 16 * slices;
    };
    t.qk_width = padded(shape_.qk_size, sums_values ? 1 : t.slices);
    t.v_width = padded(shape_.v_size, sums_values ? t.slices : 1);
    t.stages = target.matrix_cores == MatrixCores::mma_sync ? 2 : 1;
    if (pass == Pass::o && shape_.queries < 64 && shape_.heads <= 1 << 16 &&
        !node.input("Block_mask")) {
      t.pack = shape_.group();
    }
  }

  std::optional<Tiling> best(int64_t budget) const {
    // First what leaves room for a second block, which works while the first waits; then less.
    const bool is_chosen = choices_.contains(KnobType::TILE_M) ||
                           choices_.contains(KnobType::TILE_N) ||
                           choices_.contains(KnobType::TILE_ROWS);
    for (const bool is_roomy : {true, false}) {
      if (is_roomy && is_chosen) continue;
      for (Tiling& t : candidates()) {
        t.shared_bytes = shared_bytes(t);
        const int64_t blocks = is_roomy && t.waves > 1 ? 2 : 1;
        const int64_t reserved_bytes = target_.is_amd ? 0 : 1024 * (blocks - 1);
        if (t.shared_bytes * blocks + reserved_bytes > target_.shared_bytes) continue;
        if (is_roomy && t.rows() < std::min<int64_t>(tallest(), 64)) continue;
        // A wave that has a SIMD of gfx90a or gfx942 to itself gets twice the registers.
        const bool may_double = !is_roomy && is_mfma() && t.waves <= 4;
        if (registers(t) > budget * (may_double ? 2 : 1)) continue;
        t.resident_blocks = (registers(t) > budget ? 4 : 8) / t.waves;
        t.splits = splits(t);
        return t;
      }
    }
    return std::nullopt;
  }

 private:
  bool is_mfma() const { return target_.matrix_cores == MatrixCores::mfma; }
  bool has_cores() const { return uses_matrix_cores(target_, start_.operand); }
  int64_t own_length() const {
    return start_.is_of_keys() ? shape_.keys : shape_.queries * start_.pack;
  }
  int64_t other_length() const { return start_.is_of_keys() ? shape_.queries : shape_.keys; }

  int64_t tallest() const {
    Tiling tall = start_;
    tall.waves = 8;
    const bool fills_gpu = tall.units(shape_) * tall.tiles(shape_) >= target_.processors;
    const int64_t rows = choice_or(choices_, KnobType::TILE_M, fills_gpu && has_cores() ? 128 : 64);
    return std::min({power_below(rows), power_above(std::max<int64_t>(own_length(), 16)),
                     node_.input("Block_mask") ? 128 : most_rows});
  }

  /// The best first. Two tiles of rows to a wave halve its reads of shared memory.
  std::vector<Tiling> candidates() const {
    const int64_t longest =
        std::min(power_below(choice_or(choices_, KnobType::TILE_N, has_cores() ? 64 : 16)),
                 power_above(std::max<int64_t>(other_length(), 16)));
    const int64_t wave_rows = choice_or(choices_, KnobType::TILE_ROWS, tallest() > 64 ? 32 : 16);
    std::vector<Tiling> all;
    Tiling t = start_;
    for (int64_t rows = tallest(); rows >= 16; rows /= 2) {
      t.row_tiles = std::min(wave_rows, rows) / 16;
      if (rows <= 64 && !choices_.contains(KnobType::TILE_ROWS)) t.row_tiles = 1;
      t.waves = rows / 16 / t.row_tiles;
      if (t.waves > 8) continue;
      const int64_t shortest = std::min<int64_t>(longest, t.row_tiles == 2 ? 32 : 16);
      for (t.lines = longest; t.lines >= shortest; t.lines /= 2) {
        for (const bool holds : {true, false}) {
          t.holds_in_registers = holds;
          if (holds ? has_cores() : !is_mfma()) all.push_back(t);
        }
      }
    }
    return all;
  }

  int64_t element_bytes() const { return size_in_bits(start_.operand) / 8; }
  bool has_two_products() const { return start_.pass != Pass::o && start_.pass != Pass::dv; }
  int64_t streamed_v_width() const {
    return start_.pass == Pass::o ? start_.v_width / start_.slices : start_.v_width;
  }

  /// As kernels/attention_tiles.h lays it out, which checks it.
  int64_t shared_bytes(const Tiling& t) const {
    const auto row_bytes = [&](int64_t width) { return width * element_bytes() + 16; };
    const int64_t prepared = t.is_of_keys() ? t.lines / 16 * (32 * 4 + 16) : 0;
    const int64_t stage =
        t.lines * (row_bytes(t.qk_width) + row_bytes(streamed_v_width())) + prepared;
    if (is_mfma()) return stage;
    const int64_t resident =
        t.rows() * (row_bytes(t.qk_width) + (has_two_products() ? row_bytes(t.v_width) : 0));
    return std::max(t.stages * stage, (t.stages - t.holds_in_registers) * stage + resident);
  }

  /// What a lane keeps through the main loop, roughly.
  int64_t registers(const Tiling& t) const {
    const bool has_options = node_.score_mod || node_.score_mod_bprop || node_.input("Bias") ||
                             node_.input("Seed") || node_.input("Dropout_mask");
    const bool sums_qk = t.pass == Pass::dq || t.sums_dk();
    const bool sums_v = t.pass == Pass::o || t.sums_dv();
    int64_t floats = ((sums_qk ? t.qk_width : 0) + (sums_v ? t.v_width : 0)) / t.slices;
    floats += t.lines * (1 + has_two_products() + has_options + (t.pass == Pass::dbias));
    if (t.is_of_keys() && is_mfma()) floats += t.lines;
    int64_t row_bytes = floats * 4;
    if (t.holds_in_registers) {
      row_bytes += (t.qk_width + (has_two_products() ? t.v_width : 0)) * element_bytes();
    }
    const bool is_async = t.stages == 2 && node_.input("K")->type == t.operand;
    const int64_t ahead_bytes =
        is_async ? 0 : t.lines * (t.qk_width + streamed_v_width()) * element_bytes() / t.waves;
    return (t.row_tiles * 16 * row_bytes + ahead_bytes) / 4 / target_.lanes +
           (has_cores() ? 0 : 64);
  }

  /// Enough to fill the GPU, while each block keeps work that is worth its start.
  int64_t splits(const Tiling& t) const {
    constexpr int64_t least_lines = 128;
    const int64_t blocks = t.units(shape_) * t.tiles(shape_);
    const int64_t room =
        int64_t{target_.processors} * (t.is_of_keys() || t.waves < 4 ? 4 : 2) / blocks;
    if (t.is_of_keys()) {
      const int64_t group = shape_.group();
      int64_t count =
          choice_or(choices_, KnobType::SPLIT_K_SLC, shape_.queries < least_lines ? 1 : room);
      count = std::clamp<int64_t>(count, 1, group);
      while (group % count != 0) --count;
      return count;
    }
    // FP8 needs a row's whole sum before it can round a probability.
    if (t.pass != Pass::o || node_.input("Descale_Q")) return 1;
    const int64_t count =
        choice_or(choices_, KnobType::SPLIT_K_SLC, std::min(room, shape_.keys / least_lines));
    return std::clamp<int64_t>(count, 1, std::min(most_splits, divide_up(shape_.keys, t.lines)));
  }

  const Target& target_;
  const Node& node_;
  const KnobChoices& choices_;
  Shape shape_;
  Tiling start_;
};

}  // namespace

int64_t Tiling::tiles(const Shape& shape) const {
  return divide_up(is_of_keys() ? shape.keys : shape.queries * pack, rows());
}

int64_t Tiling::units(const Shape& shape) const {
  return shape.batches * shape.heads / (is_of_keys() ? shape.group() : pack) * splits * slices;
}

Outcome<DataType> operand_type(const Node& node) {
  using enum DataType;
  if (node.compute_type == DOUBLE) return declined("its compute type is DOUBLE");
  DataType common = NOT_SET;
  for (const Ports* ports : {&node.inputs, &node.outputs}) {
    for (const auto& [port, tensor] : *ports) {
      const DataType type = tensor->type;
      const bool is_operand = port == "Q" || port == "K" || port == "V" || port == "dO";
      if (type == FP8_E4M3 || type == FP8_E5M2) continue;
      if (type == HALF || type == BFLOAT16 || type == FLOAT) {
        if (is_operand) common = common == NOT_SET || common == type ? type : FLOAT;
      } else if (is_operand || (type == DOUBLE && volume(tensor->dims) > 1)) {
        return declined(fmt::format("its tensor '{}' is {}", tensor->name, name_of(type)));
      }
    }
  }
  if (common != NOT_SET) return common;
  // As a HALF, the least of FP8_E5M2 would be subnormal, which gfx90a's matrix cores take as zero.
  return node.input("Descale_Q") ? BFLOAT16 : FLOAT;
}

bool uses_matrix_cores(const Target& target, DataType operand) {
  return target.matrix_cores == MatrixCores::mfma ||
         (target.matrix_cores == MatrixCores::mma_sync && operand != DataType::FLOAT);
}

Outcome<std::vector<Tiling>> tilings_for(const Target& target, const Node& node,
                                         const KnobChoices& choices, int64_t registers) {
  const Outcome<DataType> operand = operand_type(node);
  if (!operand) return operand.error();
  const auto search = [&](Pass pass) {
    return Search(target, node, choices, *operand, pass).best(registers);
  };
  const Shape shape(node);
  std::vector<std::optional<Tiling>> found{search(node.op == Op::SDPA ? Pass::o : Pass::dq)};
  if (node.op == Op::SDPA_BACKWARD) {
    const bool may_join = choice_or(choices, KnobType::SPLIT_COLS, 0) == 0 &&
                          std::max(shape.qk_size, shape.v_size) <= widest_slice;
    if (const auto joined = may_join ? search(Pass::dk_and_dv) : std::nullopt) {
      found.push_back(joined);
    } else {
      found.insert(found.end(), {search(Pass::dk), search(Pass::dv)});
    }
    if (node.output("dBias")) found.push_back(search(Pass::dbias));
  }
  std::vector<Tiling> tilings;
  for (const std::optional<Tiling>& tiling : found) {
    if (!tiling) {
      return declined(fmt::format("its heads, of sizes {} and {}, are too wide for any tile",
                                  shape.qk_size, shape.v_size));
    }
    tilings.push_back(*tiling);
  }
  return tilings;
}

}  // namespace crosswarp::graph::gpu::attention
