// A built plan: its kernels, and where each tensor lies.
#pragma once

#include <memory>
#include <vector>

#include "graph/plan/buffers.h"
#include "graph/plan/device_memory.h"
#include "graph/plan/schedule.h"
#include "graph/plan/workspace.h"

namespace crosswarp::graph::plan {

/// It does not change once it is built, so threads and graphs may share it.
class Executable {
 public:
  /// Nodes whose kernel does not build are offered to the other engines. `listed` is the
  /// recipe's schedule, if it is made. If one of its configurations fails, so does the plan, as the
  /// library's next configuration is the next plan. A forced back end with a device leaves no node
  /// to the reference interpreter.
  static Outcome<std::shared_ptr<const Executable>> build(std::shared_ptr<const Program> program,
                                                          const ChosenBackend& backend,
                                                          const Recipe& recipe,
                                                          const Schedule* listed = nullptr);
  Executable(std::shared_ptr<const Program> program, ChosenBackend backend);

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
  int64_t workspace_alignment() const { return backend_.device() ? 256 : 64; }
  Outcome<> run_on_host(std::span<const Buffer> buffers, void** data, void* workspace,
                        void* stream) const;
  Outcome<> run_on_device(std::span<const Buffer> buffers, void** data, const Buffer& workspace,
                          void* stream) const;
  /// To check indices, the host must be able to read them.
  Outcome<> run_steps(std::span<const Buffer> buffers, void** data, void* workspace, void* stream,
                      bool checks_indices) const;
  Outcome<> check_indices(const Step& step, std::span<const Buffer> buffers, void* const* data,
                          void* stream) const;
  Outcome<> run_reference(const Node& node, void* const* data, void* stream) const;
  Outcome<> run_reference_beside_device(const Node& node, void* const* data, void* stream) const;

  struct Constant {
    int slot;
    std::vector<int64_t> words;
  };

  std::shared_ptr<const Program> program_;
  ChosenBackend backend_;
  Parameters parameters_;
  Schedule schedule_;
  std::vector<std::unique_ptr<Kernel>> kernels_;
  WorkspaceLayout layout_;
  std::vector<Constant> constants_;
  bool has_ragged_tensors_ = false;
  bool has_reference_steps_ = false;
  mutable DeviceMemory device_memory_;
};

}  // namespace crosswarp::graph::plan
