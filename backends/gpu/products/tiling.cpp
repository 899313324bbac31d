#include "gpu/products/tiling.h"

#include <algorithm>
#include <limits>

#include "gpu/source/engine.h"

namespace crosswarp::graph::gpu {
namespace tiles {
namespace {

constexpr int64_t most_splits = 256;

int64_t bytes_of(DataType type) { return size_in_bits(type) / 8; }

/// The largest magnitude of an integer type of at most 8 bits, or 0.
int64_t small_integer_bound(DataType type) {
  if (is_floating(type) || size_in_bits(type) > 8) return 0;
  return type == DataType::UINT8 || type == DataType::UINT8x4 ? 255 : 128;
}

/// Those whose every value both 16-bit types hold.
bool is_narrow(DataType type) { return size_in_bits(type) <= 8 && type != DataType::FP8_E8M0; }

bool needs_double(DataType type) {
  return type == DataType::DOUBLE || type == DataType::INT32 || type == DataType::INT64;
}

/// Whether the matrix cores are so fast that moving the operands is what counts.
bool is_fast(const Target& target, DataType type) {
  return uses_matrix_cores(target, type) && bytes_of(type) <= 2;
}

/// The most results in a tile: 512 threads hold them in half of their registers or less.
int64_t largest_area(const Target& target, const GemmShape& shape) {
  if (shape.has_costly_loads || shape.type == DataType::DOUBLE) return int64_t{128} * 64;
  return is_fast(target, shape.type) ? 1024 * int64_t{target.lanes} : int64_t{128} * 128;
}

void deal_waves(const Target& target, const GemmShape& shape, Tiling& tiling) {
  const int64_t registers = is_fast(target, shape.type) ? 128 : shape.has_costly_loads ? 32 : 64;
  const int64_t words = tiling.m * tiling.n * bytes_of(sum_type(shape.type)) / 4;
  const int64_t waves = std::clamp<int64_t>(words / (registers * target.lanes),
                                            std::min<int64_t>(4, tiling.m * tiling.n / 256), 8);
  tiling.waves_m = tiling.waves_n = 1;
  while (tiling.waves_m * tiling.waves_n < waves) {
    const bool is_tall = tiling.m / tiling.waves_m > tiling.n / tiling.waves_n;
    (is_tall ? tiling.waves_m : tiling.waves_n) *= 2;
  }
  tiling.threads = waves * target.lanes;
}

/// Fills in all that follows from the tile's height and width.
Tiling complete(const Target& target, const GemmShape& shape, int64_t m, int64_t n,
                const KnobChoices& choices) {
  Tiling tiling{.type = shape.type, .m = m, .n = n};
  while (tiling.m * tiling.n > largest_area(target, shape)) {
    (tiling.m > tiling.n ? tiling.m : tiling.n) /= 2;
  }
  deal_waves(target, shape, tiling);

  const int64_t size = bytes_of(shape.type);
  const int64_t lines = tiling.m + tiling.n;
  const bool copies_ahead = target.matrix_cores == MatrixCores::mma_sync && !shape.has_costly_loads;
  // With at most 4 waves, a second block on the processor works while the first is at a barrier.
  const int64_t room = target.shared_bytes / (tiling.threads <= 4 * int64_t{target.lanes} ? 2 : 1);
  const bool is_deep = is_fast(target, shape.type) && !shape.has_costly_loads &&
                       lines * 128 * (copies_ahead ? 3 : 1) <= room;
  const int64_t least_k = (target.matrix_cores == MatrixCores::mfma ? 64 : 32) / size;
  const int64_t usual_k =
      std::min((is_deep || lines <= 64 ? 128 : 64) / size, power_above(shape.k));
  tiling.k = std::max(least_k, power_below(choice_or(choices, KnobType::TILEK, usual_k)));
  // A thread moves at most 16 chunks of each tile.
  while (tiling.k > least_k && (lines * tiling.k * size > target.shared_bytes ||
                                lines * tiling.k * size > 256 * tiling.threads)) {
    tiling.k /= 2;
  }

  const int64_t stage_bytes = lines * tiling.k * size;
  const int64_t usual_stages = std::clamp<int64_t>(
      std::min(room / stage_bytes, divide_up(shape.k, tiling.k)), 1, copies_ahead ? 4 : 2);
  tiling.stages = std::min(choice_or(choices, KnobType::STAGES, usual_stages),
                           target.shared_bytes / stage_bytes);
  const int64_t slab_bytes =
      (16 * tiling.waves_m + 4) * (tiling.n + 8) * bytes_of(sum_type(shape.type));
  tiling.shared_bytes = std::max(tiling.stages * stage_bytes, slab_bytes);
  // On AMD, a cap of 256 registers also keeps the sums from moving between the two register files.
  tiling.resident_blocks = tiling.threads * 2 <= 8 * int64_t{target.lanes} ? 2 : 1;
  if (target.is_amd) tiling.resident_blocks = 8 * int64_t{target.lanes} / tiling.threads;
  return tiling;
}

void split(const GemmShape& shape, int64_t splits, Tiling& tiling) {
  const int64_t steps = divide_up(shape.k, tiling.k);
  tiling.splits = shape.may_split ? divide_up(steps, divide_up(steps, splits)) : 1;
}

int64_t tiles_of(const GemmShape& shape, const Tiling& tiling) {
  return shape.batches * divide_up(shape.m, tiling.m) * divide_up(shape.n, tiling.n);
}

/// A rough count of a processor's cycles. Only the order that it gives to tilings matters.
double cycles(const Target& target, const GemmShape& shape, const Tiling& tiling) {
  constexpr double bytes_per_cycle = 64;
  constexpr double memory_bytes_per_cycle = 12;
  constexpr double latency = 400;
  constexpr double launch = 5000;
  const double products_per_cycle = is_fast(target, shape.type) ? 1024 : 64;
  const auto real = [](int64_t count) { return static_cast<double>(count); };

  const double rounds = real(divide_up(tiles_of(shape, tiling) * tiling.splits, target.processors));
  const double step =
      real(tiling.m * tiling.n * tiling.k) / products_per_cycle +
      real((tiling.m + tiling.n) * tiling.k * bytes_of(shape.type)) / bytes_per_cycle;
  const double steps = real(divide_up(divide_up(shape.k, tiling.k), tiling.splits));
  // Each partial sum is written, and read again.
  const double parts = real(shape.batches * tiling.splits) * real(shape.m) * real(shape.n) * 8 /
                       (memory_bytes_per_cycle * target.processors);
  const double results = rounds * real(tiling.m * tiling.n) * 8 / bytes_per_cycle;
  // Waits count by the depth, lest a tile seem better only for being deeper.
  const double waits = latency * real(tiling.k * bytes_of(shape.type)) / 128;
  return steps * (rounds * step + waits) + results +
         (tiling.splits > 1 ? launch + parts + 50 * real(tiling.splits) : 0);
}

/// For each height and width that the choices allow, the best count of splits. The best is first.
std::vector<Tiling> ranked(const Target& target, const GemmShape& shape,
                           const KnobChoices& choices) {
  const auto sizes = [&](KnobType knob, int64_t extent) {
    if (choices.contains(knob)) return Dims{power_below(choices.at(knob))};
    Dims all{16};
    while (all.back() < std::min<int64_t>(extent, 256)) all.push_back(2 * all.back());
    return all;
  };
  const auto is_faster = [&](const Tiling& one, const Tiling& other) {
    return cycles(target, shape, one) < cycles(target, shape, other);
  };
  std::vector<Tiling> all;
  for (const int64_t m : sizes(KnobType::TILE_M, shape.m)) {
    for (const int64_t n : sizes(KnobType::TILE_N, shape.n)) {
      Tiling best = complete(target, shape, m, n, choices);
      const auto is_same = [&](const Tiling& other) {
        return other.m == best.m && other.n == best.n;
      };
      if (std::ranges::any_of(all, is_same)) continue;
      split(shape, choice_or(choices, KnobType::SPLIT_K_SLC, 1), best);
      const bool seeks_splits =
          !choices.contains(KnobType::SPLIT_K_SLC) && tiles_of(shape, best) < target.processors;
      for (int64_t splits = 2; seeks_splits && splits <= most_splits;
           splits += divide_up(splits, 4)) {
        Tiling other = best;
        split(shape, splits, other);
        if (is_faster(other, best)) best = other;
      }
      all.insert(std::upper_bound(all.begin(), all.end(), best, is_faster), best);
    }
  }
  return all;
}

}  // namespace
}  // namespace tiles

std::string Tiling::describe(const Target& target) const {
  const std::string way = !uses_matrix_cores(target, type) ? "plain arithmetic"
                          : target.is_amd                  ? "MFMA"
                                                           : "mma.sync";
  return way + " in " + std::string(name_of(type)) + ", tiles of " + to_text({m, n, k}) + ", " +
         std::to_string(stages) + (stages == 1 ? " stage" : " stages") +
         (splits > 1 ? ", k split " + std::to_string(splits) + " ways" : "");
}

DataType multiplied_type(const Target& target, DataType left, DataType right, int64_t k) {
  using namespace tiles;
  if (needs_double(left) || needs_double(right)) return DataType::DOUBLE;
  const bool has_cores = target.matrix_cores != MatrixCores::none;
  if (const int64_t bound = small_integer_bound(left) * small_integer_bound(right)) {
    if (k > std::numeric_limits<int32_t>::max() / bound) return DataType::DOUBLE;
    return has_cores && bound == int64_t{128} * 128 ? DataType::INT8 : DataType::INT32;
  }
  // BFLOAT16 first: some FP8 values are subnormal as halves, which gfx90a's matrix cores drop.
  for (const DataType type : {DataType::BFLOAT16, DataType::HALF}) {
    const auto fits = [&](DataType operand) { return operand == type || is_narrow(operand); };
    if (has_cores && fits(left) && fits(right)) return type;
  }
  return DataType::FLOAT;
}

DataType sum_type(DataType multiplied) {
  if (multiplied == DataType::DOUBLE) return multiplied;
  return is_floating(multiplied) ? DataType::FLOAT : DataType::INT32;
}

bool uses_matrix_cores(const Target& target, DataType multiplied) {
  if (target.matrix_cores == MatrixCores::mfma) return multiplied != DataType::INT32;
  return target.matrix_cores == MatrixCores::mma_sync && size_in_bits(multiplied) <= 16;
}

Tiling choose_tiling(const Target& target, const GemmShape& shape, const KnobChoices& choices) {
  return tiles::ranked(target, shape, choices).front();
}

void offer_tilings(const Target& target, const GemmShape& shape, Claim& claim) {
  claim.knobs = {{KnobType::TILE_M, 16, 256, 16},
                 {KnobType::TILE_N, 16, 256, 16},
                 {KnobType::TILEK, 8, 128, 8},
                 {KnobType::STAGES, 1, 4, 1}};
  if (shape.may_split) claim.knobs.push_back({KnobType::SPLIT_K_SLC, 1, tiles::most_splits, 1});
  if (uses_matrix_cores(target, shape.type)) {
    claim.numerical_notes.push_back(NumericalNote::TENSOR_CORE);
  }

  const std::vector<Tiling> all = tiles::ranked(target, shape, {});
  const Tiling& best = all.front();
  for (size_t place = 1; place < std::min<size_t>(all.size(), 5); ++place) {
    claim.alternatives.push_back(
        {{KnobType::TILE_M, all[place].m}, {KnobType::TILE_N, all[place].n}});
  }
  const int64_t other_k = (best.k * tiles::bytes_of(best.type) >= 128 ? best.k / 2 : best.k * 2);
  if (shape.k > 4 * best.k && other_k >= 8 && other_k <= 128) {
    claim.alternatives.push_back(
        {{KnobType::TILE_M, best.m}, {KnobType::TILE_N, best.n}, {KnobType::TILEK, other_k}});
  }
  if (best.splits > 1) claim.alternatives.push_back({{KnobType::SPLIT_K_SLC, best.splits / 2}});
}

std::string define_tiling(Source& source, const Tiling& tiling, int64_t depth_multiple) {
  source.include("gemm.h");
  return source.define(Fields()
                           .type("Element", element_type(tiling.type))
                           .integer("tile_m", tiling.m)
                           .integer("tile_n", tiling.n)
                           .integer("tile_k", tiling.k)
                           .integer("waves_m", tiling.waves_m)
                           .integer("waves_n", tiling.waves_n)
                           .integer("stages", tiling.stages)
                           .integer("shared_bytes", tiling.shared_bytes)
                           .flag("has_whole_depth", depth_multiple % tiling.k == 0));
}

}  // namespace crosswarp::graph::gpu
