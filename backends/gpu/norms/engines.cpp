#include "gpu/engines.h"

#include "gpu/norms/problem.h"
#include "gpu/source/engine.h"

namespace crosswarp::graph::gpu {
namespace norms {
namespace {

class NormEngine final : public GeneratedEngine {
 public:
  using Build = Outcome<std::unique_ptr<Kernel>> (*)(const Gpu&, const Problem&);

  NormEngine(const Gpu& gpu, std::string name, std::vector<Op> ops, Build builder)
      : GeneratedEngine(gpu, std::move(name), std::move(ops)), build_(builder) {}

  Outcome<Claim> claim(const Partition& partition, const Node& node) const override {
    Claim claim = generated_claim(node);
    for (const char* port : {"X", "DY"}) add_leaders(partition, port, claim.nodes, Visits::once);
    for (const char* port : {"Y", "DX"}) {
      if (const Tensor* result = node.output(port)) add_followers(partition, *result, claim.nodes);
    }
    return claim;
  }

  Outcome<std::unique_ptr<Kernel>> build(const Program& program, const Claim& claim,
                                         const KnobChoices&) const override {
    return build_(gpu(), Problem(program, claim.nodes));
  }

 private:
  Build build_;
};

}  // namespace
}  // namespace norms

void add_norm_engines(const Gpu& gpu, Engines& engines) {
  using enum Op;
  const auto add = [&](const char* name, std::vector<Op> ops, norms::NormEngine::Build build) {
    engines.push_back(std::make_unique<norms::NormEngine>(gpu, name, std::move(ops), build));
  };
  add("norm", {LAYERNORM, RMSNORM, ADALAYERNORM, INSTANCENORM, BATCHNORM}, norms::build_forward);
  add("norm_backward",
      {LAYERNORM_BACKWARD, RMSNORM_BACKWARD, ADALAYERNORM_BACKWARD, INSTANCENORM_BACKWARD,
       BATCHNORM_BACKWARD, DBN_WEIGHT},
      norms::build_backward);
  add("bn_finalize", {BN_FINALIZE}, norms::build_finalize);
}

}  // namespace crosswarp::graph::gpu
