#include "gpu/engines.h"

#include "gpu/fused/builders.h"
#include "gpu/source/engine.h"

namespace crosswarp::graph::gpu {
namespace fused_apis {
namespace {

class FusedEngine final : public GeneratedEngine {
 public:
  using Build = Built (*)(const Gpu&, const Program&, const Nodes&);

  FusedEngine(const Gpu& gpu, std::string name, std::vector<Op> ops, Build builder)
      : GeneratedEngine(gpu, std::move(name), std::move(ops)), build_(builder) {}

  Outcome<Claim> claim(const Partition& partition, const Node& node) const override {
    Claim claim = generated_claim(node);
    const bool is_swiglu = node.op == Op::SWIGLU;
    add_leaders(partition, "X", claim.nodes, is_swiglu ? Visits::once : Visits::any);
    if (is_swiglu) add_followers(partition, *node.output("Y"), claim.nodes);
    return claim;
  }

  Built build(const Program& program, const Claim& claim, const KnobChoices&) const override {
    return build_(gpu(), program, claim.nodes);
  }

 private:
  Build build_;
};

class GroupedGemmEngine final : public GeneratedEngine {
 public:
  explicit GroupedGemmEngine(const Gpu& gpu)
      : GeneratedEngine(gpu, "grouped_gemm", {Op::GROUPED_GEMM_SWIGLU}) {}

  Outcome<Claim> claim(const Partition&, const Node& node) const override {
    Claim claim = generated_claim(node);
    offer_grouped_tilings(target(), node, claim);
    return claim;
  }

  Built build(const Program&, const Claim& claim, const KnobChoices& choices) const override {
    return build_grouped_gemm(gpu(), *claim.nodes[0], choices);
  }
};

}  // namespace
}  // namespace fused_apis

void add_fused_api_engines(const Gpu& gpu, Engines& engines) {
  using namespace fused_apis;
  const auto add = [&](const char* name, std::vector<Op> ops, FusedEngine::Build build) {
    engines.push_back(std::make_unique<FusedEngine>(gpu, name, std::move(ops), build));
  };
  add("swiglu", {Op::SWIGLU}, build_swiglu);
  add("fused_quantize", {Op::FUSED_QUANTIZE}, build_quantize);
  add("sparse_attention", {Op::NSA_SELECTION, Op::NSA_COMPRESSION}, build_nsa);
  add("top_k_blocks", {Op::NSA_TOP_K}, build_nsa);
  engines.push_back(std::make_unique<GroupedGemmEngine>(gpu));
}

}  // namespace crosswarp::graph::gpu
