#include "cpu/vector/engines.h"

#include "cpu/engines.h"

namespace crosswarp::graph::cpu {
namespace vector {
namespace {

class VectorEngine final : public Engine {
 public:
  VectorEngine(const char* name, std::vector<Op> ops, Claimer* claimer, Builder* builder)
      : name_(name), ops_(std::move(ops)), claimer_(claimer), builder_(builder) {}

  std::string name() const override { return name_; }
  bool handles(Op op) const override {
    return std::find(ops_.begin(), ops_.end(), op) != ops_.end();
  }
  Outcome<Claim> claim(const Partition& partition, const Node& node) const override {
    return claimer_(partition, node);
  }
  Outcome<std::unique_ptr<Kernel>> build(const Program& program, const Claim& claim,
                                         const KnobChoices& choices) const override {
    return builder_(program, claim.nodes, choices);
  }

 private:
  const char* name_;
  std::vector<Op> ops_;
  Claimer* claimer_;
  Builder* builder_;
};

}  // namespace
}  // namespace vector

std::vector<const Engine*> vector_engines() {
  using enum Op;
  using namespace vector;
  static const auto* const engines = new std::vector<VectorEngine>{
      {"row_norm",
       {LAYERNORM, RMSNORM, ADALAYERNORM, LAYERNORM_BACKWARD, RMSNORM_BACKWARD},
       claim_row_norm,
       build_row_norm},
      {"norm",
       {LAYERNORM, RMSNORM, ADALAYERNORM, INSTANCENORM, BATCHNORM, LAYERNORM_BACKWARD,
        RMSNORM_BACKWARD, ADALAYERNORM_BACKWARD, INSTANCENORM_BACKWARD, BATCHNORM_BACKWARD},
       claim_norm,
       build_norm},
      {"reduction", {REDUCTION, GENSTATS}, claim_reduction, build_reduction},
      {"pointwise", {POINTWISE, BATCHNORM_INFERENCE}, claim_pointwise, build_pointwise},
      {"copy", {RESHAPE, SLICE, CONCATENATE}, claim_copy, build_copy},
      {"pooling", {RESAMPLE}, claim_pooling, build_pooling},
  };
  std::vector<const Engine*> list;
  for (const Engine& engine : *engines) list.push_back(&engine);
  return list;
}

}  // namespace crosswarp::graph::cpu
