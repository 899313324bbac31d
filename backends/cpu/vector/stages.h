// A kernel that is a list of stages: sweeps of a chain over all the elements, with plain loops over
// the totals between them. It takes any layout.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "cpu/vector/chain_builder.h"
#include "cpu/vector/nest.h"
#include "cpu/vector/settings.h"

namespace crosswarp::graph::cpu::vector {

class Stages final : public Kernel {
 public:
  /// Sweeps and arrays follow the order of `leader`'s memory.
  Stages(const Program& program, const Nodes& nodes, const Tensor& leader,
         const KnobChoices& choices)
      : program_(program), nodes_(nodes), leader_(leader), settings_(choices) {}

  ChainBuilder new_chain() const { return {program_, nodes_, leader_.dims.size()}; }
  /// A packed array in the scratch. Those of equal dims have their elements in the same order.
  Access new_array(DataType type, const Dims& dims);

  /// The chain's folds start from nothing, and are complete when the next stage begins.
  void add_sweep(ChainBuilder& builder, const Dims& dims);
  void add_step(std::function<void(const Call&)> step) { stages_.push_back(std::move(step)); }
  /// Copies an array to the claim's output at `port`, if that must be stored.
  void add_output(const Access& array, std::string_view port);

  size_t scratch_bytes() const override { return scratch_bytes_; }
  std::string describe() const override;
  Outcome<> run(const Call& call) const override;

 private:
  const Program& program_;
  Nodes nodes_;
  const Tensor& leader_;
  Settings settings_;
  std::vector<std::function<void(const Call&)>> stages_;
  int64_t scratch_bytes_ = 0;
  int whole_sweeps_ = 0;
  int workers_ = 1;
  bool streams_ = false;
};

}  // namespace crosswarp::graph::cpu::vector
