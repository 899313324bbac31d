// The engines for SDPA and SDPA_BACKWARD: flash attention, and a plain one for what that declines.
#include "gpu/engines.h"

#include <fmt/format.h>

#include <algorithm>

#include "gpu/attention/launches.h"
#include "gpu/source/engine.h"

namespace crosswarp::graph::gpu {
namespace attention {
namespace {

/// The kernels add a few positions and bounds in an int.
constexpr int64_t largest_dim = 1 << 28;

Outcome<> check_dims(const Node& node) {
  const int64_t largest =
      std::max({key_count(node), std::ranges::max(node.input("Q")->dims),
                std::ranges::max(node.input("K")->dims), std::ranges::max(node.input("V")->dims)});
  if (largest <= largest_dim) return {};
  return declined(fmt::format("it has a dim of {}, and may have {}", largest, largest_dim));
}

/// By the compiler's report, as `Module::describe` words it.
bool spills(const Kernel& kernel) {
  return kernel.describe().find("bytes of spills") != std::string::npos;
}

/// Those of the usual rivals that give this node other kernels.
std::vector<KnobChoices> alternatives_to(const std::vector<Tiling>& usual, const Target& target,
                                         const Node& node) {
  using enum KnobType;
  std::vector<KnobChoices> rivals{{{TILE_M, 128}, {TILE_N, 32}},
                                  {{TILE_M, 128}, {TILE_N, 64}},
                                  {{TILE_M, 128}, {TILE_N, 128}},
                                  {{TILE_M, 64}, {TILE_N, 64}},
                                  {{TILE_M, 128}, {TILE_N, 64}, {TILE_ROWS, 16}},
                                  {{TILE_M, 256}, {TILE_N, 64}},
                                  {{SPLIT_COLS, 1}},
                                  {{SPLIT_K_SLC, 1}}};
  const int64_t splits = std::ranges::max(usual, {}, &Tiling::splits).splits;
  if (splits > 1) rivals.push_back({{SPLIT_K_SLC, std::min(2 * splits, most_splits)}});

  std::vector<std::vector<Tiling>> seen{usual};
  std::vector<KnobChoices> alternatives;
  for (const KnobChoices& rival : rivals) {
    const Outcome<std::vector<Tiling>> tilings = tilings_for(target, node, rival);
    if (!tilings || std::ranges::count(seen, *tilings) > 0) continue;
    seen.push_back(*tilings);
    alternatives.push_back(rival);
  }
  return alternatives;
}

class FlashAttention final : public GeneratedEngine {
 public:
  explicit FlashAttention(const Gpu& gpu)
      : GeneratedEngine(gpu, "flash_attention", {Op::SDPA, Op::SDPA_BACKWARD}) {}

  Outcome<Claim> claim(const Partition&, const Node& node) const override {
    if (auto ok = check_dims(node); !ok) return ok.error();
    const Outcome<std::vector<Tiling>> tilings = tilings_for(target(), node, {});
    if (!tilings) return tilings.error();
    Claim claim = generated_claim(node);
    claim.knobs = {{KnobType::TILE_M, 16, most_rows, 16},
                   {KnobType::TILE_N, 16, most_lines, 16},
                   {KnobType::TILE_ROWS, 16, 32, 16},
                   {KnobType::SPLIT_K_SLC, 1, most_splits, 1}};
    if (node.op == Op::SDPA_BACKWARD) claim.knobs.push_back({KnobType::SPLIT_COLS, 0, 1, 1});
    claim.alternatives = alternatives_to(*tilings, target(), node);
    if (uses_matrix_cores(target(), tilings->front().operand)) {
      claim.numerical_notes = {NumericalNote::TENSOR_CORE};
    }
    return claim;
  }

  Outcome<std::unique_ptr<Kernel>> build(const Program&, const Claim& claim,
                                         const KnobChoices& choices) const override {
    const Node& node = *claim.nodes.front();
    const Outcome<std::vector<Tiling>> tilings = tilings_for(target(), node, choices);
    if (!tilings) return tilings.error();
    Outcome<std::unique_ptr<Kernel>> kernel = compile(node, *tilings);
    if (!kernel || !choices.empty() || !spills(**kernel)) return kernel;

    const Outcome<std::vector<Tiling>> smaller =
        tilings_for(target(), node, {}, register_budgets[1]);
    if (!smaller || *smaller == *tilings) return kernel;
    Outcome<std::unique_ptr<Kernel>> second = compile(node, *smaller);
    return second ? std::move(second) : std::move(kernel);
  }

 private:
  Outcome<std::unique_ptr<Kernel>> compile(const Node& node,
                                           const std::vector<Tiling>& tilings) const {
    const DataType operand = tilings.front().operand;
    const char* const cores = target().is_amd ? "MFMA" : "mma.sync";
    std::string description = fmt::format(
        "{} on {}", uses_matrix_cores(target(), operand) ? cores : "FMA", name_of(operand));
    Problem problem(gpu(), node, DataType::FLOAT);
    for (const Tiling& tiling : tilings) description += "; " + launch_tiled(problem, tiling);
    return problem.finish(std::move(description));
  }
};

class PlainAttention final : public GeneratedEngine {
 public:
  explicit PlainAttention(const Gpu& gpu)
      : GeneratedEngine(gpu, "plain_attention", {Op::SDPA, Op::SDPA_BACKWARD}) {}

  /// It leaves what can be tiled alone, as autotuning would spend long on it for nothing.
  Outcome<Claim> claim(const Partition&, const Node& node) const override {
    if (auto ok = check_dims(node); !ok) return ok.error();
    if (tilings_for(target(), node, {})) return declined("flash_attention is far faster for it");
    return generated_claim(node);
  }

  Outcome<std::unique_ptr<Kernel>> build(const Program&, const Claim& claim,
                                         const KnobChoices&) const override {
    const Node& node = *claim.nodes.front();
    // Heads that are only too wide for a tile stay in floats.
    const DataType real = operand_type(node) ? DataType::FLOAT : DataType::DOUBLE;
    Problem problem(gpu(), node, real);
    launch_plain(problem);
    return problem.finish(fmt::format("a block for each row, in {}", name_of(real)));
  }
};

}  // namespace
}  // namespace attention

void add_attention_engines(const Gpu& gpu, Engines& engines) {
  engines.push_back(std::make_unique<attention::FlashAttention>(gpu));
  engines.push_back(std::make_unique<attention::PlainAttention>(gpu));
}

}  // namespace crosswarp::graph::gpu
