// What the generated engines share.
#pragma once

#include <algorithm>
#include <string>
#include <vector>

#include "gpu/gpu.h"

namespace crosswarp::graph::gpu {

/// An engine adds `claim` and `build`.
class GeneratedEngine : public Engine {
 public:
  GeneratedEngine(const Gpu& gpu, std::string name, std::vector<Op> ops)
      : gpu_(gpu), name_(std::move(name)), ops_(std::move(ops)) {}

  std::string name() const override { return name_; }
  bool handles(Op op) const override {
    return std::find(ops_.begin(), ops_.end(), op) != ops_.end();
  }

 protected:
  const Gpu& gpu() const { return gpu_; }
  const Target& target() const { return gpu_.target(); }

 private:
  const Gpu& gpu_;
  std::string name_;
  std::vector<Op> ops_;
};

/// A claim of one node, with the behaviour notes that all generated kernels have.
inline Claim generated_claim(const Node& node) {
  Claim claim;
  claim.nodes = {&node};
  claim.behavior_notes = {BehaviorNote::RUNTIME_COMPILATION,
                          BehaviorNote::SUPPORTS_CUDA_GRAPH_NATIVE_API};
  return claim;
}

inline int64_t choice_or(const KnobChoices& choices, KnobType knob, int64_t otherwise) {
  const auto found = choices.find(knob);
  return found == choices.end() ? otherwise : found->second;
}

}  // namespace crosswarp::graph::gpu
