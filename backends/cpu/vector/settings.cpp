#include "cpu/vector/settings.h"

#include "cpu/threads.h"
#include "cpu/vector/chain.h"

namespace crosswarp::graph::cpu::vector {
namespace {

int64_t knob_or(const KnobChoices& choices, KnobType knob, int64_t otherwise) {
  const auto found = choices.find(knob);
  return found == choices.end() ? otherwise : found->second;
}

/// A result that the second-level caches could not keep beside its inputs is better written past
/// them, which saves reading its old contents first. A virtual one is soon read again, so any cache
/// will do for it.
bool outgrows_caches(const Tensor& tensor) {
  const int64_t cached_bytes = tensor.is_virtual ? int64_t{4} << 20 : int64_t{256} << 10;
  return volume(tensor.dims) / thread_count() > cached_bytes * 8 / size_in_bits(tensor.type);
}

}  // namespace

Settings::Settings(const KnobChoices& choices)
    : tile_size(knob_or(choices, KnobType::TILE_SIZE, default_tile_size)),
      threads(static_cast<int>(knob_or(choices, KnobType::CTA_COUNT, 0))),
      stores(knob_or(choices, KnobType::KERNEL_CFG, -1)) {}

bool Settings::streams(const Tensor& like) const {
  return stores < 0 ? outgrows_caches(like) : stores == 1;
}

int Settings::workers(double nanoseconds) const {
  return threads > 0 ? threads : workers_for(thread_count(), nanoseconds);
}

std::string Settings::describe(int workers) const {
  return std::string(isa_name(std::min(isa, Isa::AVX512))) + ", " + describe_workers(workers);
}

Claim threaded_claim(Nodes nodes) {
  Claim claim{.nodes = std::move(nodes), .numerical_notes = {NumericalNote::STRICT_NAN_PROP}};
  claim.knobs.push_back({KnobType::CTA_COUNT, 1, thread_count(), 1});
  return claim;
}

Claim streaming_claim(Nodes nodes, const Tensor& like) {
  Claim claim = threaded_claim(std::move(nodes));
  claim.knobs.push_back({KnobType::KERNEL_CFG, 0, 1, 1});
  claim.alternatives.push_back({{KnobType::KERNEL_CFG, outgrows_caches(like) ? 0 : 1}});
  return claim;
}

Claim tiled_claim(Nodes nodes, const Tensor& like) {
  constexpr int64_t least_tile_size = 64, small_tile_size = 256;
  Claim claim = streaming_claim(std::move(nodes), like);
  claim.knobs.push_back({KnobType::TILE_SIZE, least_tile_size, max_tile_size, least_tile_size});
  if (volume(like.dims) > default_tile_size) {
    claim.alternatives.push_back({{KnobType::TILE_SIZE, small_tile_size}});
    claim.alternatives.push_back({{KnobType::TILE_SIZE, max_tile_size}});
    if (thread_count() > 1) claim.alternatives.push_back({{KnobType::CTA_COUNT, 1}});
  }
  return claim;
}

}  // namespace crosswarp::graph::cpu::vector
