// An NVIDIA GPU, in its primary context: the one that the CUDA runtime and PyTorch use.
#include <fmt/format.h>

#include <atomic>

#include "gpu/runtime/driver_gpu.h"
#include "gpu/runtime/open.h"
#include "gpu/runtime/target.h"

namespace crosswarp::graph::gpu::runtime {
namespace cuda {
namespace {

struct Api : Driver {
  CROSSWARP_CUDA_FUNCTIONS(CROSSWARP_MEMBER)
  int version = 0;
  int devices = 0;
};

Outcome<Api> start_driver() {
  const Outcome<vendor::Library> found = vendor::open_directly("libcuda.so.1");
  if (!found) return declined("there is no NVIDIA driver (libcuda.so.1)");
  const vendor::Library& library = *found;
  Api api;
  std::vector<std::string> missing;
  CROSSWARP_DRIVER_FUNCTIONS(CROSSWARP_BIND_CUDA)
  CROSSWARP_CUDA_FUNCTIONS(CROSSWARP_BIND)
  if (Outcome<> complete = library.check_complete(missing); !complete) return complete.error();
  int status = api.cuInit(0);
  if (status == 0) status = api.cuDriverGetVersion(&api.version);
  if (status == 0) status = api.device_count(&api.devices);
  if (const Outcome<> started = api.check(status, "starting NVIDIA's driver"); !started) {
    return declined(started.error().message + ": `crosswarp doctor` names the cause");
  }
  if (api.devices == 0) return declined("NVIDIA's driver shows no GPU");
  return api;
}

struct Identity {
  int ordinal = 0;
  int device = 0;  ///< The CUdevice.
};

/// A thread without a context gets the first GPU, as it does from the CUDA runtime.
Identity current_device(const Api& api) {
  int current = 0;
  if (api.cuCtxGetDevice(&current) != 0) api.cuDeviceGet(&current, 0);
  for (int ordinal = 0; ordinal < api.devices; ++ordinal) {
    int device = 0;
    if (api.cuDeviceGet(&device, ordinal) == 0 && device == current) return {ordinal, device};
  }
  return {0, current};
}

Target target_of(const Api& api, int device) {
  const auto attribute = [&](int which) {
    int value = 0;
    api.cuDeviceGetAttribute(&value, which, device);
    return value;
  };
  const int major = attribute(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR);
  return {fmt::format("sm_{}{}", major, attribute(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR)),
          false,
          32,
          major >= 8 ? MatrixCores::mma_sync : MatrixCores::none,
          std::max(48 << 10, attribute(CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN)),
          std::max(1, attribute(CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT))};
}

class CudaGpu final : public DriverGpu {
 public:
  CudaGpu(const Api& api, Identity identity, Target facts, std::string name, Compiler compiler)
      : DriverGpu(api, identity.ordinal, std::move(facts), std::move(name), std::move(compiler)),
        api_(api),
        device_(identity.device) {}

  MemoryKind memory_kind() const override { return MemoryKind::cuda; }

  bool can_reach(const void* address) const override {
    // Unlike its singular, this call succeeds on ordinary memory, and leaves the type 0.
    int which[] = {CU_POINTER_ATTRIBUTE_MEMORY_TYPE, CU_POINTER_ATTRIBUTE_DEVICE_POINTER,
                   CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL};
    int type = 0, owner = -1;
    void* here = nullptr;
    void* values[] = {&type, static_cast<void*>(&here), &owner};
    return while_current("",
                         [&] { return api_.cuPointerGetAttributes(3, which, values, address); }) &&
           type != 0 && (here == address || (type == device_memory && owner == ordinal()));
  }

  Outcome<> copy(void* to, const void* from, size_t bytes, void* stream) const override {
    if (bytes == 0) return {};
    return while_current("copying memory",
                         [&] { return api_.cuMemcpyAsync(to, from, bytes, stream); });
  }

 private:
  /// The context is made at first use, as it takes hundreds of megabytes. It is never released.
  int enter(std::optional<int>& before) const override {
    void* context = context_;
    if (!context) {
      if (const int status = api_.cuDevicePrimaryCtxRetain(&context, device_); status != 0) {
        return status;
      }
      context_ = context;
    }
    void* current = nullptr;
    if (api_.cuCtxGetCurrent(&current) == 0 && current == context) return 0;
    const int status = api_.cuCtxPushCurrent_v2(context);
    if (status == 0) before = 0;
    return status;
  }

  void leave(int /*before*/) const override {
    void* popped = nullptr;
    api_.cuCtxPopCurrent_v2(&popped);
  }

  /// Plans that share the function may want different amounts of dynamic shared memory.
  Outcome<Function> find(void* module, const std::string& name) const override {
    Outcome<Function> function = DriverGpu::find(module, name);
    if (!function || target().shared_bytes == static_shared_bytes(target())) return function;
    const Outcome<> allowed = while_current("allowing a kernel more shared memory", [&] {
      return api_.cuFuncSetAttribute(
          function->handle, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES,
          static_cast<int>(target().shared_bytes - function->static_shared_bytes));
    });
    return allowed ? function : allowed.error();
  }

  const Api& api_;
  int device_;
  mutable std::atomic<void*> context_ = nullptr;
};

Outcome<std::unique_ptr<Gpu>> make_present(const Api& api, Identity identity) {
  Target target = target_of(api, identity.device);
  if (sm_version(target) < 50) {
    return declined(fmt::format("the GPU is {}, and the oldest supported is sm_50", target.arch));
  }
  Outcome<Compiler> compiler = nvrtc_compiler(target, api.version);
  if (!compiler) return compiler.error();
  std::array<char, 256> name{};
  api.cuDeviceGetName(name.data(), name.size() - 1, identity.device);
  return std::unique_ptr<Gpu>(std::make_unique<CudaGpu>(api, identity, std::move(target),
                                                        name.data(), std::move(*compiler)));
}

}  // namespace
}  // namespace cuda

Outcome<const Gpu*> open_cuda(const std::optional<Target>& wanted) {
  static const auto& api = *new Outcome<cuda::Api>(cuda::start_driver());
  if (api) {
    const cuda::Identity identity = cuda::current_device(*api);
    if (!wanted || wanted->arch == cuda::target_of(*api, identity.device).arch) {
      return remembered(fmt::format("cuda {}", identity.ordinal),
                        [&] { return cuda::make_present(*api, identity); });
    }
  }
  if (!wanted) return api.error();
  return remembered(fmt::format("{} {}", wanted->arch, wanted->processors),
                    [&]() -> Outcome<std::unique_ptr<Gpu>> {
                      Outcome<Compiler> compiler = nvrtc_compiler(*wanted, 0);
                      if (!compiler) return compiler.error();
                      return described_gpu(*wanted, std::move(*compiler));
                    });
}

}  // namespace crosswarp::graph::gpu::runtime
