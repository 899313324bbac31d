// A subgraph that we took. It is lowered and built for each new set of input shapes.
#pragma once

#include <list>
#include <memory>
#include <mutex>
#include <set>
#include <string>
#include <vector>

#include "operators/operators.h"
#include "provider/api.h"
#include "provider/memory.h"

namespace crosswarp::onnx::provider {

/// What the subgraphs of a session share.
struct Setting {
  Target target;
  std::string forced_backend;             ///< For `Context::backend`.
  const graph::Device* device = nullptr;  ///< The back end's.
  bool has_tensors_on_device = false;     ///< ONNX Runtime keeps inputs and outputs there.
  int threads = 0;
  const OrtLogger* logger = nullptr;
};

/// Any number of threads may run it at once.
class Subgraph : public OrtNodeComputeInfo {
 public:
  /// The inputs that `needed_contents` names count by value among the shapes.
  Subgraph(Model model, const std::set<std::string>& needed_contents, const Setting& setting,
           SessionMemory& memory);

  /// Spares the first run the building, if the model fixes the shapes.
  void build_if_shapes_are_fixed();

 private:
  struct Built;
  using BuiltPtr = std::shared_ptr<const Built>;
  struct Call;

  void run(OrtKernelContext* context);
  void execute(const Built& built, const Call& call);
  void fill_other_outputs(const Built& built, const Call& call) const;
  void copy(void* to, const void* from, size_t size_bytes, void* stream) const;

  BuiltPtr built_for(const std::vector<Input>& inputs);
  BuiltPtr find_recent(const std::string& key);
  BuiltPtr build(const std::vector<Input>& inputs, std::string key);
  std::string describe_call(const std::vector<Input>& inputs) const;

  const Model model_;
  std::vector<char> needs_contents_;  ///< By input.
  const Setting& setting_;
  SessionMemory& memory_;

  std::mutex building_lock_;
  std::mutex recent_lock_;
  std::list<BuiltPtr> recent_;  ///< The last that was used comes first.
};

}  // namespace crosswarp::onnx::provider
