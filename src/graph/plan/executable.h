// A built plan: its kernels, and where each tensor lies.
#pragma once

#include <memory>
#include <vector>

#include "graph/plan/buffers.h"
#include "graph/plan/schedule.h"
#include "graph/plan/workspace.h"

namespace crosswarp::graph::plan {

/// It does not change once it is built, so threads and graphs may share it.
class Executable {
 public:
  /// Nodes whose kernel does not build are offered to the other engines. `listed` is the
  /// recipe's schedule, if it is made. If one of its configurations fails, so does the plan, as the
  /// library's next configuration is the next plan.
  static Outcome<std::shared_ptr<const Executable>> build(std::shared_ptr<const Program> program,
                                                          const Backend* backend,
                                                          const Recipe& recipe,
                                                          const Schedule* listed = nullptr);
  explicit Executable(std::shared_ptr<const Program> program);

  /// A workspace with no address and no size is allocated for this call.
  Outcome<> run(std::span<const Buffer> buffers, const Buffer& workspace, void* stream) const;

  /// It has room to align any address.
  int64_t workspace_bytes() const;
  const Program& program() const { return *program_; }
  const Parameters& parameters() const { return parameters_; }
  const Schedule& schedule() const { return schedule_; }
  /// Null for a view, and for the reference interpreter.
  const Kernel* kernel(size_t step) const { return kernels_[step].get(); }

 private:
  bool build_kernels(std::vector<Refusal>& failures);
  void store_constants();
  Outcome<> run_steps(std::span<const Buffer> buffers, void** data, std::byte* workspace,
                      void* stream) const;

  struct Constant {
    int slot;
    std::vector<int64_t> words;
  };

  std::shared_ptr<const Program> program_;
  Parameters parameters_;
  Schedule schedule_;
  std::vector<std::unique_ptr<Kernel>> kernels_;
  WorkspaceLayout layout_;
  std::vector<Constant> constants_;
  bool has_ragged_tensors_ = false;
};

}  // namespace crosswarp::graph::plan
