// A GPU behind HIP's runtime, which may be the emulator's.
#pragma once

#include "gpu/runtime/driver_gpu.h"

namespace crosswarp::graph::gpu::runtime {

struct Hip : Driver {
  CROSSWARP_HIP_FUNCTIONS(CROSSWARP_MEMBER)
  fs::path folder;
  int major_version = 0;  ///< Its libraries must be of the same ROCm. It is 0 if not known.

  static Outcome<Hip> bind(const vendor::Library& library);
};

class HipGpu : public DriverGpu {
 public:
  HipGpu(const Hip& api, int ordinal, Target target, std::string name, Compiler compiler);

  MemoryKind memory_kind() const override { return MemoryKind::rocm; }
  bool can_reach(const void* address) const override;
  Outcome<> copy(void* to, const void* from, size_t bytes, void* stream) const final;

  /// That of the same ROCm as the runtime.
  virtual Outcome<vendor::Library> open_hipblaslt() const;
  /// Not while a stream that it would wait for is being captured.
  bool can_use_null_stream() const;

 protected:
  /// Of type 0 for memory that the runtime does not know.
  HipPointerAttributes attributes_of(const void* address) const;

 private:
  /// For a question that may fail: the program must not find that as its last error.
  int quietly(const std::function<int()>& call) const;
  int enter(std::optional<int>& before) const final;
  void leave(int before) const final;

  const Hip& api_;
};

}  // namespace crosswarp::graph::gpu::runtime
