// Kernel launches. Everything here needs the runtime's lock.
#pragma once

#include <vector>

#include "api/modules.h"
#include "api/queue.h"
#include "engine/engine.h"

namespace crosswarp::hip_cpu {

struct LaunchShape {
  dim3 grid;
  dim3 block;
  size_t dynamic_shared_bytes = 0;
};

struct KernelLaunch {
  const Function* function = nullptr;
  LaunchShape shape;
  std::shared_ptr<std::byte> arguments;  ///< A copy, in the kernel's packed layout.
  bool is_cooperative = false;
  /// These two hold for every launch if the program's settings say so.
  bool checks_memory = false;
  bool is_reversed = false;

  std::vector<void*> argument_pointers() const;
};

/// Checks a launch as the device would. The arguments are in `arguments`, or packed in `extra`.
KernelLaunch prepare_launch(const Function& function, const LaunchShape& shape, void** arguments,
                            void** extra = nullptr);

/// Fails unless all of its blocks fit on the device at once.
KernelLaunch as_cooperative(KernelLaunch launch);

/// How many such blocks one compute unit holds. Registers are not counted.
int resident_blocks(const Function& function, size_t threads, size_t dynamic_shared_bytes);

std::shared_ptr<std::byte> copy_arguments(const engine::Kernel& kernel, void** arguments,
                                          void** extra);

/// Runs it on the calling thread, whatever any stream holds.
std::optional<engine::Fault> run_now(const KernelLaunch& launch);

void start_kernel(Stream& stream, const KernelLaunch& launch);

}  // namespace crosswarp::hip_cpu
