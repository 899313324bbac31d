// The memory and streams of a back end that does not run on the host's threads.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>

#include "crosswarp/graph/ir.h"

namespace crosswarp::graph {

/// Whose addresses a back end's kernels take. The values are DLPack's.
enum class MemoryKind : uint8_t { host = 1, cuda = 2, rocm = 10 };

/// One GPU, or the emulator. A stream is a cudaStream_t or hipStream_t, and may be null. Any thread
/// may call it, whichever GPU is current there.
class Device {
 public:
  virtual ~Device() = default;
  /// The emulator's is the host's.
  virtual MemoryKind memory_kind() const = 0;
  virtual int ordinal() const = 0;
  /// Fails for a GPU that is only described, for which plans can be built and not run.
  virtual Outcome<> check_present() const = 0;

  /// Aligned to 256 bytes.
  virtual Outcome<void*> allocate(size_t bytes) const = 0;
  /// Waits for the work that is queued.
  virtual void release(void* memory) const = 0;
  /// Whether kernels can use this address. They cannot use ordinary host memory on a GPU.
  virtual bool can_reach(const void* address) const = 0;

  /// These two are queued. Either side of a copy may be the host's memory.
  virtual Outcome<> copy(void* to, const void* from, size_t bytes, void* stream) const = 0;
  virtual Outcome<> fill_with_zeros(void* to, size_t bytes, void* stream) const = 0;
  virtual Outcome<> wait(void* stream) const = 0;

  virtual bool is_capturing(void* stream) const = 0;
  /// Makes what `work` queues the only contents of `graph`, a cudaGraph_t or hipGraph_t.
  virtual Outcome<> record(void* graph,
                           const std::function<Outcome<>(void* stream)>& work) const = 0;
};

}  // namespace crosswarp::graph
