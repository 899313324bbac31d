// What cuDNN offers for one operation graph: its engines, its heuristics' answers, and plans.
#pragma once

#include <list>
#include <map>
#include <memory>
#include <mutex>
#include <string>

#include "cudnn/description.h"
#include "cudnn/gpu.h"

namespace crosswarp::graph::cudnn {

struct ExecutionPlan {
  Descriptor descriptor;
  int64_t workspace_bytes = 0;
  /// cuDNN does not promise that two threads may queue one plan at once.
  mutable std::mutex lock;
};

/// cuDNN's own cache of compiled kernels, for graphs that differ only in shape.
struct CompiledKernels {
  std::mutex lock;
  Descriptor descriptor;
};

/// Configurations have the frontend's names: "eng0_k2=1" is engine 0 with knob 2 set to 1.
class OperationGraph final : public Catalogue {
 public:
  /// Throws, with cuDNN's reasons, unless the heuristics know a configuration. `kernels` may be
  /// null.
  OperationGraph(const Gpu& gpu, Description description, std::shared_ptr<CompiledKernels> kernels);

  std::vector<Configuration> ranked(Heuristic heuristic) const override;
  int64_t engine_count() const override { return engine_count_; }
  Outcome<std::vector<Knob>> knobs_of(int64_t engine) const override;
  Outcome<Configuration> configure(int64_t engine, const KnobChoices& choices) const override;
  Outcome<Configuration> find(const std::string& name) const override;

  const Description& description() const { return description_; }
  const Configuration& best() const { return best_; }
  /// `name` is of a configuration that this object gave.
  std::shared_ptr<const ExecutionPlan> plan(const std::string& name) const;

 private:
  using KnobCodes = std::map<int, int64_t>;

  struct Known {
    Descriptor descriptor;
    Configuration configuration;
    std::weak_ptr<const ExecutionPlan> plan;
  };

  // These are called with the lock held.
  const std::vector<Configuration>& ask_heuristics(Heuristic heuristic) const;
  Descriptor make_engine(int64_t engine) const;
  const Configuration& make_configuration(int64_t engine, const KnobCodes& knobs) const;
  const Configuration& make_configuration(std::string_view name) const;
  const Configuration& learn(const Descriptor& descriptor) const;

  const Gpu& gpu_;
  Description description_;
  std::shared_ptr<CompiledKernels> kernels_;
  Descriptor graph_;
  int64_t engine_count_ = 0;
  Configuration best_;
  mutable std::mutex lock_;
  mutable std::map<std::string, Known> known_;
  mutable std::map<Heuristic, std::vector<Configuration>> rankings_;
  mutable std::string reasons_;  ///< Of the first heuristic that found nothing.
};

/// The answers for the descriptions that were asked about last, refusals too. The planner offers
/// the same nodes several times, and a model has the same layer several times.
class OperationGraphs {
 public:
  explicit OperationGraphs(const Gpu& gpu) : gpu_(gpu) {}
  Outcome<std::shared_ptr<const OperationGraph>> find(const Description& description);

 private:
  std::shared_ptr<CompiledKernels> kernels_for(const Description& description);

  const Gpu& gpu_;
  std::mutex lock_;
  std::list<std::pair<std::string, Outcome<std::shared_ptr<const OperationGraph>>>> recent_;
  std::map<std::string, std::weak_ptr<CompiledKernels>> kernels_;
};

}  // namespace crosswarp::graph::cudnn
