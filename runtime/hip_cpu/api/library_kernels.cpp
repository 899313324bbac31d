#include "api/library_kernels.h"

#include "api/capture.h"
#include "api/operation.h"
#include "api/settings.h"

namespace crosswarp::hip_cpu {
namespace {

void* find_library_function(void* module, const char* name, int64_t& static_shared_bytes) {
  const engine::Kernel* kernel =
      module ? engine::find_kernel(*static_cast<const engine::Module*>(module), name) : nullptr;
  if (kernel == nullptr) return nullptr;
  static_shared_bytes = static_cast<int64_t>(kernel->static_shared_bytes);
  const std::lock_guard lock(runtime_mutex());
  Function*& known = lasting<std::unordered_map<const engine::Kernel*, Function*>>()[kernel];
  if (known == nullptr) known = &add_function(*kernel);
  return known;
}

const char* launch_for_library(const LibraryLaunch& given) {
  thread_local std::string fault;
  fault.clear();
  const hipError_t error = call([&] {
    const Function& function = function_of(given.function);
    require(given.threads <= function.kernel->max_threads_per_block, hipErrorLaunchFailure);
    size_t size_bytes = given.argument.size();
    void* packed[] = {HIP_LAUNCH_PARAM_BUFFER_POINTER,
                      const_cast<std::byte*>(given.argument.data()), HIP_LAUNCH_PARAM_BUFFER_SIZE,
                      &size_bytes};
    KernelLaunch launch{.function = &function,
                        .shape = {{given.blocks[0], given.blocks[1], given.blocks[2]},
                                  given.threads,
                                  given.dynamic_shared_bytes},
                        .arguments = copy_arguments(*function.kernel, nullptr, packed),
                        .checks_memory = given.checks_memory,
                        .is_reversed = given.is_reversed};
    Stream& stream = stream_of(static_cast<hipStream_t>(given.stream));
    if (stream.captured.capture) return submit(stream, std::move(launch));
    refuse_capture(stream);
    wait_for_stream(stream);
    if (const std::optional<engine::Fault> met = run_now(launch)) fault = engine::describe(*met);
  });
  if (error != hipSuccess) return hipGetErrorName(error);
  return fault.empty() ? nullptr : fault.c_str();
}

}  // namespace

extern "C" [[gnu::visibility("default")]] const LibraryKernels crosswarp_library_kernels_1{
    [] { return settings().memcheck; },
    [](const char* id) -> void* { return const_cast<engine::Module*>(engine::find_module(id)); },
    find_library_function, launch_for_library};

}  // namespace crosswarp::hip_cpu
