#include "gpu/norms/sweep.h"

#include <algorithm>
#include <numeric>
#include <tuple>

namespace crosswarp::graph::gpu::norms {
namespace {

constexpr int64_t line_bytes = 128;
/// More would leave a thread on NVIDIA's GPUs only 64 registers.
constexpr int64_t most_sharers = 512;
/// Enough loads in flight, and enough work to pay for the reduction.
constexpr int64_t good_turns = 4;
constexpr int64_t most_resident_turns = 16;
/// Rounding errors grow with the length of a thread's own sum.
constexpr int64_t most_turns = 512;
constexpr int64_t blocks_per_processor = 8;

/// Neighbouring threads cover a cache line, and others share a group until each has `turns`
/// members.
Sweep coalesced_sweep(const Space& space, const Dims& kept, int64_t turns) {
  Sweep sweep{.space = space, .kept = kept, .is_across = kept[space.order[0]] != 1};
  sweep.groups = volume(kept);
  sweep.members = volume(space.dims) / sweep.groups;
  (sweep.is_across ? sweep.groups : sweep.members) /= space.width;
  const int64_t line = std::min<int64_t>(line_bytes / (space.width * space.element_bytes), 32);
  const int64_t wanted = power_above(divide_up(sweep.members, turns));
  sweep.sharers =
      sweep.is_across
          ? std::min(wanted, sweep.threads / std::min(line, power_above(sweep.groups)))
          : std::clamp(wanted, std::min(line, power_above(sweep.members)), sweep.threads);
  return sweep;
}

/// Gives each group more threads while processors would stand idle.
void spread_out(const Target& target, Sweep& sweep) {
  while (sweep.tiles() < target.processors && sweep.sharers < sweep.threads && sweep.turns() > 1) {
    sweep.sharers *= 2;
  }
}

}  // namespace

Space Space::of_parts(int64_t parts, const Dims& kept) const {
  Space space{.dims = kept, .element_bytes = size_in_bits(real) / 8, .real = real};
  space.dims.insert(space.dims.begin(), parts);
  for (const size_t axis : order) space.order.push_back(axis + 1);
  space.order.push_back(0);
  std::ranges::stable_partition(space.order, [&](size_t axis) { return space.dims[axis] > 1; });
  return space;
}

int64_t Space::widest_run(int64_t extent) const {
  return std::gcd(extent, std::min<int64_t>(16 / element_bytes, 256 / size_in_bits(real)));
}

Space space_of(const Tensor& tensor, DataType real) {
  Space space{.dims = tensor.dims,
              .order = std::vector<size_t>(tensor.dims.size()),
              .element_bytes = divide_up(size_in_bits(tensor.type), 8),
              .real = real};
  std::iota(space.order.rbegin(), space.order.rend(), 0);
  std::ranges::stable_sort(space.order, {}, [&](size_t axis) {
    return std::tuple(tensor.dims[axis] == 1, tensor.strides[axis] == 0, tensor.strides[axis]);
  });
  return space;
}

Dims Space::strides() const {
  Dims strides(dims.size());
  int64_t stride = 1;
  for (const size_t axis : order) {
    strides[axis] = stride;
    stride *= dims[axis];
  }
  return strides;
}

std::string Sweep::define(Source& source) const {
  const size_t rank = space.dims.size();
  Dims is_summed(rank);
  Dims steps(rank, 1);
  Dims periods(rank, 1);
  int64_t counted[2] = {1, 1};
  for (const size_t axis : space.order) {
    const int64_t size = space.dims[axis] / (axis == space.order[0] ? space.width : 1);
    const bool sums = kept[axis] == 1;
    is_summed[axis] = sums;
    if (size == 1) continue;
    steps[axis] = counted[sums];
    counted[sums] *= size;
    // The slowest axis never wraps.
    periods[axis] = counted[sums] == (sums ? members : groups) ? 0 : size;
  }
  source.need_index(volume(space.dims));
  Fields fields;
  fields.type("Real", element_type(space.real)).flag("is_across", is_across);
  fields.integer("rank", std::ssize(kept)).integer("axis", static_cast<int64_t>(space.order[0]));
  fields.integer("width", space.width).integer("groups", groups).integer("members", members);
  fields.integer("threads", threads).integer("sharers", sharers).integer("tiles", tiles());
  fields.integer("parts", parts).integer("turns", turns());
  fields.list("is_summed", is_summed).list("step", steps).list("period", periods);
  return "Sweep<" + source.define(fields) + ">";
}

std::optional<Sweep> resident_sweep(const Target& target, const Space& space, const Dims& kept,
                                    int64_t most_held) {
  // Across groups, a thread also holds the statistics of a whole run.
  if (kept[space.order[0]] != 1) most_held /= 2;
  const int64_t most = std::clamp<int64_t>(most_held / space.width, 1, most_resident_turns);
  Sweep sweep = coalesced_sweep(space, kept, std::min(good_turns, most));
  if (!sweep.is_across) spread_out(target, sweep);
  if (!sweep.is_across && sweep.turns() > std::min(good_turns, most)) {
    sweep.threads = sweep.sharers = most_sharers;
  }
  const bool leaves_most_idle = 4 * sweep.tiles() < target.processors && sweep.turns() > good_turns;
  if (sweep.turns() > most || leaves_most_idle) return std::nullopt;
  return sweep;
}

Sweep parted_sweep(const Target& target, const Space& space, const Dims& kept) {
  Sweep sweep = coalesced_sweep(space, kept, good_turns);
  const int64_t filling = divide_up(blocks_per_processor * target.processors, sweep.tiles());
  const int64_t turns = std::clamp(divide_up(sweep.turns(), filling), good_turns, most_turns);
  sweep.parts = divide_up(sweep.turns(), turns);
  return sweep;
}

Sweep final_sweep(const Target& target, const Space& space, const Dims& kept) {
  Sweep sweep = coalesced_sweep(space, kept, good_turns);
  if (sweep.turns() > good_turns) spread_out(target, sweep);
  return sweep;
}

}  // namespace crosswarp::graph::gpu::norms
