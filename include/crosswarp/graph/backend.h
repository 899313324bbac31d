// The interface of a back end. It is a plug-in, libcrosswarp_backend_NAME.so, that lists engines.
//
// The planner offers each node to the engines in their order. An engine answers with a claim: that
// node and the neighbours that it fuses with it, or with the reason why it declines. A claim is
// later built into a kernel. Nodes that no engine claims run on the reference interpreter's loops.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "crosswarp/graph/device.h"
#include "crosswarp/graph/elements.h"
#include "crosswarp/graph/ir.h"
#include "crosswarp/graph/knob.h"

namespace crosswarp::graph {

inline constexpr int backend_interface_version = 1;

struct Call {
  /// The address of each tensor, by `Tensor::slot`; constants and scalars too. A virtual tensor has
  /// memory, in its own type and strides, only if a node outside the claim that makes it reads it.
  /// With a Device, a pass-by-value tensor is in the host's memory, and all else in the device's.
  void* const* data;
  /// `Kernel::scratch_bytes()` of them, aligned to 64, holding anything.
  std::byte* scratch;
  void* stream;

  void* operator[](const Tensor& tensor) const { return data[tensor.slot]; }
};

/// It may keep pointers into its Program. Several threads may run it at once, each with own
/// scratch.
class Kernel {
 public:
  virtual ~Kernel() = default;
  virtual size_t scratch_bytes() const { return 0; }
  /// For `explain()`: the instruction set, tiles or library routine.
  virtual std::string describe() const = 0;
  /// Writes nothing but its outputs' elements. It fails on indices or lengths that are out of
  /// range. On a Device it only queues work on the call's stream, so that it can be captured.
  virtual Outcome<> run(const Call& call) const = 0;
};

/// One of a vendor library's own ways to run a claim: an engine of it, with its knobs set.
struct Configuration {
  std::string name;
  std::vector<NumericalNote> numerical_notes;
  std::vector<BehaviorNote> behavior_notes;
  int64_t scratch_bytes = 0;
  int64_t shared_memory_bytes = 0;
};

/// What such a library offers for one claim. The planner lists a plan for each configuration.
class Catalogue {
 public:
  virtual ~Catalogue() = default;
  /// Best first.
  virtual std::vector<Configuration> ranked(Heuristic heuristic) const = 0;
  virtual int64_t engine_count() const = 0;
  virtual Outcome<std::vector<Knob>> knobs_of(int64_t engine) const = 0;
  virtual Outcome<Configuration> configure(int64_t engine, const KnobChoices& choices) const = 0;
  /// The name may be from other shapes or another GPU, so the result may only be the nearest.
  virtual Outcome<Configuration> find(const std::string& name) const = 0;
};

/// A fused kernel may keep a virtual HALF or BFLOAT16 result as a float. It must round to any other
/// type, as the reference does.
struct Claim {
  std::vector<const Node*> nodes;  ///< The planner puts them in the program's order.
  std::vector<Knob> knobs;
  /// Settings that are worth trying beside the default, for heuristic B and autotuning.
  std::vector<KnobChoices> alternatives;
  std::vector<NumericalNote> numerical_notes;
  std::vector<BehaviorNote> behavior_notes;
  std::shared_ptr<const Catalogue> catalogue;
  /// With a catalogue: the best, unless the planner has put another here. It has the notes.
  Configuration configuration;
};

/// The planner's state while engines make their claims.
class Partition {
 public:
  virtual ~Partition() = default;
  virtual const Program& program() const = 0;
  /// Whether these can run as one step: none is taken, no path leaves them and comes back, and the
  /// plan allows fusion.
  virtual bool can_fuse(const std::vector<const Node*>& nodes) const = 0;
};

/// Whether a result of `nodes` must be stored: it is an output of the graph, or is read elsewhere.
bool escapes(const Program& program, const std::vector<const Node*>& nodes, const Tensor& result);

/// An engine's answer when it declines. The reason reads as "its type is DOUBLE".
inline Failure declined(std::string reason) {
  return {ErrorCode::GRAPH_NOT_SUPPORTED, std::move(reason)};
}

class Engine {
 public:
  virtual ~Engine() = default;
  virtual std::string name() const = 0;
  /// Whether `claim` is asked about nodes of this kind.
  virtual bool handles(Op op) const = 0;
  /// `node` is free, and the claim must hold it.
  virtual Outcome<Claim> claim(const Partition& partition, const Node& node) const = 0;
  /// `choices` has only the claim's own knobs, in range; an absent one takes the engine's default.
  /// If it fails, the planner plans those nodes again without this engine.
  virtual Outcome<std::unique_ptr<Kernel>> build(const Program& program, const Claim& claim,
                                                 const KnobChoices& choices) const = 0;
};

struct Backend {
  int interface_version = backend_interface_version;
  std::string device;  ///< For `explain()`, such as "AVX-512 with bf16, 8 threads".
  std::vector<const Engine*> engines;
  const Device* memory = nullptr;  ///< Null if kernels run on the calling thread.
  std::string device_properties;   ///< The vendor's own JSON for the device, if it has such a form.
};

struct BackendRequest {
  std::string name;  ///< One plug-in may serve several.
  /// The JSON that the graph was given. If it describes a GPU, plans are for that one.
  std::string device_properties;
  /// Gives another back end for the same device, to take what this one declines.
  std::function<Outcome<const Backend*>(const std::string& name)> open_other;
};

}  // namespace crosswarp::graph

/// What a plug-in exports. It is called for each graph, as the current GPU may have changed. The
/// back end lives as long as the process. A failure says what is missing and how to get it.
extern "C" [[gnu::visibility("default")]] void crosswarp_backend(
    const crosswarp::graph::BackendRequest& request,
    crosswarp::graph::Outcome<const crosswarp::graph::Backend*>& result);
