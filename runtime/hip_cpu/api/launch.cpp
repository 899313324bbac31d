#include "api/launch.h"

#include <algorithm>
#include <cstdio>
#include <cstring>

#include "api/allocations.h"
#include "api/device.h"
#include "api/settings.h"
#include "api/stop.h"
#include "api/trace.h"

namespace crosswarp::hip_cpu {
namespace {

using namespace std::chrono_literals;

constexpr std::align_val_t argument_alignment{256};

/// A fixed cooperative grid is held to a real device (an MI300X), not to the few units reported.
constexpr uint64_t cooperative_units = 304;

uint64_t volume(const dim3& size) { return uint64_t{size.x} * size.y * size.z; }

void check_shape(const engine::Kernel& kernel, const LaunchShape& shape) {
  const hipDeviceProp_t& device = device_properties();
  const uint64_t grid[] = {shape.grid.x, shape.grid.y, shape.grid.z};
  const uint64_t block[] = {shape.block.x, shape.block.y, shape.block.z};
  for (size_t axis = 0; axis < 3; ++axis) {
    // AMD's limit is on the threads along an axis, not on the blocks.
    require(grid[axis] != 0 && block[axis] != 0 && grid[axis] * block[axis] <= UINT32_MAX &&
                block[axis] <= static_cast<uint64_t>(device.maxThreadsDim[axis]),
            hipErrorInvalidConfiguration);
  }
  require(volume(shape.block) <= static_cast<uint64_t>(device.maxThreadsPerBlock),
          hipErrorInvalidConfiguration);
  require(volume(shape.block) <= kernel.max_threads_per_block, hipErrorLaunchFailure);
  require(shape.dynamic_shared_bytes <= device.sharedMemPerBlock - kernel.static_shared_bytes);
}

std::span<const std::byte> packed_arguments(void** extra) {
  require(extra[0] == HIP_LAUNCH_PARAM_BUFFER_POINTER && extra[2] == HIP_LAUNCH_PARAM_BUFFER_SIZE);
  return {&at(static_cast<const std::byte*>(extra[1])), at(static_cast<const size_t*>(extra[3]))};
}

std::vector<engine::MemoryRange> live_memory() {
  std::vector<engine::MemoryRange> ranges;
  for (const auto& [start, allocation] : allocations()) {
    if (!allocation.is_live || !allocation.name.empty()) continue;
    ranges.push_back({reinterpret_cast<uintptr_t>(start), allocation.size_bytes});
  }
  return ranges;
}

/// After an assertion or a trap the host's memory is sound, so the program gets to report it too.
void report(const engine::Fault& fault) {
  print_diagnostic(engine::describe(fault));
  if (fault.kind == engine::FaultKind::assertion) return set_sticky_error(hipErrorAssert);
  if (fault.kind == engine::FaultKind::trap) return set_sticky_error(hipErrorLaunchFailure);
  end_program(exit_fault);
}

void execute(const KernelLaunch& launch) {
  if (has_sticky_error()) return;
  trace_launch_begins(launch.function->kernel->name);
  if (const std::optional<engine::Fault> fault = run_now(launch)) return report(*fault);
  trace_launch_ends();
}

}  // namespace

std::shared_ptr<std::byte> copy_arguments(const engine::Kernel& kernel, void** arguments,
                                          void** extra) {
  const std::span<const engine::Argument> layout = engine::arguments_of(kernel);
  if (layout.empty()) return nullptr;
  require((arguments == nullptr) != (extra == nullptr));
  const size_t size_bytes = layout.back().offset_bytes + layout.back().size_bytes;
  std::shared_ptr<std::byte> copy(
      static_cast<std::byte*>(operator new(size_bytes, argument_alignment)),
      [](std::byte* bytes) { operator delete(bytes, argument_alignment); });
  if (extra != nullptr) {
    const std::span<const std::byte> packed = packed_arguments(extra);
    require(packed.size() >= size_bytes);
    std::memcpy(copy.get(), packed.data(), size_bytes);
    return copy;
  }
  for (size_t i = 0; i < layout.size(); ++i) {
    require(arguments[i] != nullptr);
    std::memcpy(copy.get() + layout[i].offset_bytes, arguments[i], layout[i].size_bytes);
  }
  return copy;
}

std::optional<engine::Fault> run_now(const KernelLaunch& launch) {
  const auto& [grid, block, shared_bytes] = launch.shape;
  const std::vector<void*> arguments = launch.argument_pointers();
  const auto valid_memory = settings().memcheck || launch.checks_memory
                                ? live_memory()
                                : std::vector<engine::MemoryRange>();
  const bool is_reversed = settings().reverse || launch.is_reversed;
  const Unlocked unlocked;
  return engine::run(
      {.kernel = launch.function->kernel,
       .grid = {grid.x, grid.y, grid.z},
       .block = {block.x, block.y, block.z},
       .dynamic_shared_bytes = shared_bytes,
       .arguments = arguments.data(),
       .cooperative = launch.is_cooperative,
       .order = is_reversed ? engine::LaneOrder::reversed : engine::LaneOrder::forward,
       .valid_memory = valid_memory});
}

std::vector<void*> KernelLaunch::argument_pointers() const {
  std::vector<void*> pointers;
  for (const engine::Argument& argument : engine::arguments_of(*function->kernel)) {
    pointers.push_back(arguments.get() + argument.offset_bytes);
  }
  return pointers;
}

KernelLaunch prepare_launch(const Function& function, const LaunchShape& shape, void** arguments,
                            void** extra) {
  check_shape(*function.kernel, shape);
  return {&function, shape, copy_arguments(*function.kernel, arguments, extra)};
}

KernelLaunch as_cooperative(KernelLaunch launch) {
  const auto& [grid, block, shared_bytes] = launch.shape;
  const uint64_t per_unit = resident_blocks(*launch.function, volume(block), shared_bytes);
  require(volume(grid) <= per_unit * cooperative_units, hipErrorCooperativeLaunchTooLarge);
  launch.is_cooperative = true;
  return launch;
}

int resident_blocks(const Function& function, size_t threads, size_t dynamic_shared_bytes) {
  const hipDeviceProp_t& device = device_properties();
  if (threads > function.kernel->max_threads_per_block) return 0;
  // Rounding to the larger wave at both sizes gives both runs of a comparison the same grid.
  const size_t lanes = (threads + 63) / 64 * 64;
  size_t blocks = device.maxThreadsPerMultiProcessor / lanes;
  if (const size_t shared = function.kernel->static_shared_bytes + dynamic_shared_bytes) {
    blocks = std::min(blocks, device.sharedMemPerMultiprocessor / shared);
  }
  return static_cast<int>(blocks);
}

void start_kernel(Stream& stream, const KernelLaunch& launch) {
  const auto work = [launch] { execute(launch); };
  // The host can signal a running kernel only through shared memory or from another stream.
  if (!has_host_visible_memory() && streams().empty()) return enqueue(stream, work);
  // A trace is repeatable only if the host stands still during each launch.
  enqueue_waiting(stream, work, settings().trace_file.empty() ? 20ms : 3s);
}

}  // namespace crosswarp::hip_cpu
