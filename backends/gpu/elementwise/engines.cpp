// The engines whose speed is that of memory. They take every type and layout, so none declines.
#include "gpu/engines.h"

#include "gpu/elementwise/builders.h"
#include "gpu/source/engine.h"

namespace crosswarp::graph::gpu {
namespace elementwise {
namespace {

using Grower = void(const Partition& partition, Nodes& nodes);
using Builder = std::string(Source& source, const Step& step);

constexpr int64_t default_threads = 256;

class ElementwiseEngine final : public GeneratedEngine {
 public:
  ElementwiseEngine(const Gpu& gpu, std::string name, std::vector<Op> ops, Grower* grow,
                    Builder* builder)
      : GeneratedEngine(gpu, std::move(name), std::move(ops)), grow_(grow), builder_(builder) {}

  Outcome<Claim> claim(const Partition& partition, const Node& node) const override {
    Claim claim = generated_claim(node);
    if (grow_) grow_(partition, claim.nodes);
    claim.numerical_notes = {NumericalNote::STRICT_NAN_PROP};
    claim.knobs = {{KnobType::BLOCK_SIZE, 64, 1024, 64}};
    claim.alternatives = {{{KnobType::BLOCK_SIZE, 128}}, {{KnobType::BLOCK_SIZE, 512}}};
    if (handles(Op::REDUCTION)) claim.knobs.push_back({KnobType::SPLIT_K_SLC, 1, 1024, 1});
    return claim;
  }

  Outcome<std::unique_ptr<Kernel>> build(const Program& program, const Claim& claim,
                                         const KnobChoices& choices) const override {
    const int64_t threads = power_below(choice_or(choices, KnobType::BLOCK_SIZE, default_threads));
    Source source(gpu());
    const std::string description = builder_(
        source, {program, claim.nodes, threads, choice_or(choices, KnobType::SPLIT_K_SLC, 0)});
    return source.finish(description + ", blocks of " + std::to_string(threads) + " threads");
  }

 private:
  Grower* grow_;
  Builder* builder_;
};

void grow_after(const Partition& partition, Nodes& nodes) {
  const Node& anchor = *nodes[0];
  for (const auto& [port, result] : anchor.outputs) add_followers(partition, *result, nodes);
}

void grow_around(const Partition& partition, Nodes& nodes) {
  add_leaders(partition, "X", nodes, Visits::once);
  grow_after(partition, nodes);
}

void grow_before(const Partition& partition, Nodes& nodes) { add_leaders(partition, "X", nodes); }

}  // namespace

std::string real_type_of(const Node& node) {
  const auto is_wide = [](const auto& port) {
    const DataType type = port.second->type;
    return port.first != "Index" && (size_in_bits(type) == 64 || type == DataType::INT32);
  };
  const bool needs_double = node.compute_type == DataType::DOUBLE ||
                            std::ranges::any_of(node.inputs, is_wide) ||
                            std::ranges::any_of(node.outputs, is_wide);
  return needs_double ? "double" : "float";
}

}  // namespace elementwise

void add_elementwise_engines(const Gpu& gpu, Engines& engines) {
  using namespace elementwise;
  using enum Op;
  const auto add = [&](const char* name, std::vector<Op> ops, Grower* grow, Builder* builder) {
    engines.push_back(
        std::make_unique<ElementwiseEngine>(gpu, name, std::move(ops), grow, builder));
  };
  add("reduction", {REDUCTION, GENSTATS}, grow_around, add_reduction);
  add("resample", {RESAMPLE}, grow_after, add_resample);
  add("quantize", {BLOCK_SCALE_QUANTIZE}, grow_before, add_quantize);
  add("pointwise", {POINTWISE, BATCHNORM_INFERENCE, RNG, BLOCK_SCALE_DEQUANTIZE}, add_neighbours,
      add_pointwise);
  add("copy", {RESHAPE, SLICE, CONCATENATE}, nullptr, add_copy);
}

}  // namespace crosswarp::graph::gpu
