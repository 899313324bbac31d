// Stands in for libcuda.so.1 and libamdhip64.so.6, with two GPUs each. It runs no kernel: it
// refuses what the real ones would, and logs what it is asked to do, and on which GPU.
#include <cstdint>
#include <cstdlib>
#include <cstring>
#include <map>
#include <string>
#include <utility>
#include <vector>

namespace {

constexpr int invalid_value = 1, invalid_image = 200, invalid_context = 201, invalid_handle = 400,
              not_found = 500, capture_unsupported = 900;
constexpr int static_shared_bytes = 256;

struct Kernel {
  std::string name;
  int gpu;
  int most_dynamic_bytes;
};

struct Image {
  int gpu;
  int most_dynamic_bytes;
};

struct State {
  std::string log;
  std::vector<int> contexts;  ///< CUDA's stack. HIP has only its top.
  int primary_contexts[2] = {0, 1};
  std::map<const void*, int> allocations;
  std::vector<Image*> images;
  std::vector<Kernel*> kernels;
  int capture_mode = 0;
  int last_error = 0;
};
State& state = *new State;

int current() { return state.contexts.empty() ? -1 : state.contexts.back(); }

int note(const std::string& event) {
  if (current() < 0) return invalid_context;
  state.log += event + " on " + std::to_string(current()) + "\n";
  return 0;
}

int allocate(void** memory, size_t bytes) {
  // As if another thread were capturing in the global mode.
  if (state.capture_mode != 2) return capture_unsupported;
  if (bytes > 1 << 20) return 2;
  state.allocations[*memory = std::malloc(bytes)] = current();
  return note("allocate " + std::to_string(bytes));
}

int release(void* memory) {
  if (state.allocations.erase(memory) == 0) return invalid_value;
  std::free(memory);
  return note("free");
}

int load(void** module, const void* image, int most_dynamic_bytes) {
  const auto* bytes = static_cast<const char*>(image);
  const bool is_elf = std::strncmp(bytes, "\177ELF", 4) == 0;
  if (!is_elf && !std::strstr(bytes, ".target sm_")) return invalid_image;
  *module = state.images.emplace_back(new Image{current(), most_dynamic_bytes});
  if (!is_elf) return note("load PTX");
  return note(bytes[18] == static_cast<char>(190) ? "load a CUBIN" : "load a code object");
}

int find(void** function, const Image* image, const char* name) {
  if (std::strcmp(name, "absent") == 0) return not_found;
  *function = state.kernels.emplace_back(new Kernel{name, image->gpu, image->most_dynamic_bytes});
  return 0;
}

int attribute_of_kernel(int* value, int which, void*) {
  *value = static_shared_bytes;
  return which == 1 ? 0 : invalid_value;
}

int launch(const Kernel* kernel, unsigned x, unsigned y, unsigned z, unsigned threads, unsigned,
           unsigned, unsigned shared, void* stream, void** parameters, void** extra) {
  if (kernel->gpu != current()) return invalid_handle;
  if (extra || std::cmp_greater(shared, kernel->most_dynamic_bytes)) return invalid_value;
  return note("launch " + kernel->name + " " + std::to_string(x * y * z) + "x" +
              std::to_string(threads) + " with " +
              std::to_string(static_cast<const int64_t*>(parameters[0])[1]) + " in stream " +
              std::to_string(reinterpret_cast<uintptr_t>(stream)));
}

int copy(void* to, const void* from, size_t bytes) {
  std::memcpy(to, from, bytes);
  return note("copy " + std::to_string(bytes));
}

int fill(void* to, unsigned char value, size_t bytes, void*) {
  std::memset(to, value, bytes);
  return note("fill " + std::to_string(bytes));
}

int count_devices(int* count) { return *count = 2, 0; }
int exchange_mode(int* mode) { return std::swap(*mode, state.capture_mode), 0; }
int name_error(int error, const char** name) {
  return *name = error == 2 ? "OUT_OF_MEMORY" : "?", 0;
}
int wait_for(void*) { return note("wait"); }

/// Streams and graphs are tested against the emulator's runtime, which has real ones.
int unsupported() { return 801; }

}  // namespace

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are names and lists.
#define SHARED(cuda, hip, function, parameters, arguments) \
  int cuda parameters { return function arguments; }       \
  int hip parameters { return function arguments; }
#define UNSUPPORTED(cuda, hip) SHARED(cuda, hip, unsupported, (), ())
// NOLINTEND(bugprone-macro-parentheses)

extern "C" {

/// What happened since the last call.
const char* stand_in_log() {
  static std::string& last = *new std::string;
  return (last = std::exchange(state.log, {})).c_str();
}

/// As cudaSetDevice or hipSetDevice would; -1 is a thread without a context.
void stand_in_set_current(int gpu) { state.contexts.assign(gpu < 0 ? 0 : 1, gpu); }
int stand_in_current() { return state.contexts.size() > 1 ? -2 : current(); }

SHARED(cuDeviceGetCount, hipGetDeviceCount, count_devices, (int* count), (count))
SHARED(cuGetErrorName, hipDrvGetErrorName, name_error, (int error, const char** name),
       (error, name))
SHARED(cuMemAlloc_v2, hipMalloc, allocate, (void** memory, size_t bytes), (memory, bytes))
SHARED(cuMemFree_v2, hipFree, release, (void* memory), (memory))
SHARED(cuMemsetD8Async, hipMemsetD8Async, fill,
       (void* to, unsigned char value, size_t bytes, void* stream), (to, value, bytes, stream))
SHARED(cuStreamSynchronize, hipStreamSynchronize, wait_for, (void* stream), (stream))
SHARED(cuThreadExchangeStreamCaptureMode, hipThreadExchangeStreamCaptureMode, exchange_mode,
       (int* mode), (mode))
SHARED(cuModuleGetFunction, hipModuleGetFunction, find,
       (void** function, void* image, const char* name),
       (function, static_cast<Image*>(image), name))
SHARED(cuFuncGetAttribute, hipFuncGetAttribute, attribute_of_kernel,
       (int* value, int which, void* kernel), (value, which, kernel))
SHARED(cuLaunchKernel, hipModuleLaunchKernel, launch,
       (void* kernel, unsigned x, unsigned y, unsigned z, unsigned a, unsigned b, unsigned c,
        unsigned shared, void* stream, void** parameters, void** extra),
       (static_cast<Kernel*>(kernel), x, y, z, a, b, c, shared, stream, parameters, extra))
UNSUPPORTED(cuStreamCreate, hipStreamCreateWithFlags)
UNSUPPORTED(cuStreamDestroy_v2, hipStreamDestroy)
UNSUPPORTED(cuStreamIsCapturing, hipStreamIsCapturing)
UNSUPPORTED(cuStreamBeginCapture_v2, hipStreamBeginCapture)
UNSUPPORTED(cuStreamEndCapture, hipStreamEndCapture)
UNSUPPORTED(cuGraphGetNodes, hipGraphGetNodes)
UNSUPPORTED(cuGraphDestroyNode, hipGraphDestroyNode)
UNSUPPORTED(cuGraphAddChildGraphNode, hipGraphAddChildGraphNode)
UNSUPPORTED(cuGraphDestroy, hipGraphDestroy)

int cuInit(unsigned) { return 0; }
int cuDriverGetVersion(int* version) { return *version = 13000, 0; }
int cuDeviceGet(int* device, int ordinal) { return *device = ordinal, 0; }
int cuDeviceGetName(char* name, int size, int) { return std::strncpy(name, "Stand-in", size), 0; }

/// The first is an sm_86, and the second is newer than any compiler.
int cuDeviceGetAttribute(int* value, int which, int device) {
  const std::map<int, int> all{
      {16, 84}, {75, device == 0 ? 8 : 25}, {76, device == 0 ? 6 : 0}, {97, 99 << 10}};
  return *value = all.at(which), 0;
}

int cuDevicePrimaryCtxRetain(void** context, int device) {
  state.log += "retain " + std::to_string(device) + "\n";
  return *context = &state.primary_contexts[device], 0;
}
int cuCtxGetCurrent(void** context) {
  return *context = current() < 0 ? nullptr : &state.primary_contexts[current()], 0;
}
int cuCtxGetDevice(int* device) {
  return current() < 0 ? invalid_context : (*device = current(), 0);
}
int cuCtxPushCurrent_v2(void* context) {
  return state.contexts.push_back(*static_cast<int*>(context)), 0;
}
int cuCtxPopCurrent_v2(void**) { return state.contexts.pop_back(), 0; }
int cuMemcpyAsync(void* to, const void* from, size_t bytes, void*) { return copy(to, from, bytes); }

int cuPointerGetAttributes(unsigned count, int* which, void** values, const void* address) {
  const auto found = state.allocations.find(address);
  const int gpu = found == state.allocations.end() ? -2 : found->second;
  for (unsigned i = 0; i < count; ++i) {
    if (which[i] == 2) *static_cast<int*>(values[i]) = gpu < 0 ? 0 : 2;
    if (which[i] == 3) *static_cast<const void**>(values[i]) = gpu == current() ? address : nullptr;
    if (which[i] == 9) *static_cast<int*>(values[i]) = gpu;
  }
  return 0;
}

int cuModuleLoadData(void** module, const void* image) {
  return load(module, image, (48 << 10) - static_shared_bytes);
}

int cuFuncSetAttribute(void* kernel, int which, int value) {
  if (which != 8 || value + static_shared_bytes > 99 << 10) return invalid_value;
  return static_cast<Kernel*>(kernel)->most_dynamic_bytes = value, 0;
}

int hipRuntimeGetVersion(int* version) { return *version = 60342134, 0; }
int hipGetDevice(int* device) { return *device = current(), 0; }
int hipSetDevice(int device) { return stand_in_set_current(device), 0; }
int hipPeekAtLastError() { return state.last_error; }
int hipGetLastError() { return std::exchange(state.last_error, 0); }

int hipGetDevicePropertiesR0600(char* properties, int device) {
  const auto set = [&](size_t offset, auto value) {
    std::memcpy(properties + offset, &value, sizeof value);
  };
  const std::string name = "Stand-in", arch = device == 0 ? "gfx90a:sramecc+:xnack-" : "gfx1100";
  std::memset(properties, 0, 1472);
  name.copy(properties, name.size());
  set(296, size_t{65536});
  set(308, device == 0 ? 64 : 32);
  set(388, 84);
  arch.copy(properties + 1160, arch.size());
  return 0;
}

int hipMemcpyAsync(void* to, const void* from, size_t bytes, int kind, void*) {
  return kind == 4 ? copy(to, from, bytes) : invalid_value;
}

int hipPointerGetAttributes(int* attributes, const void* address) {
  const auto found = state.allocations.find(address);
  if (found == state.allocations.end()) return state.last_error = invalid_value;
  return attributes[0] = 2, attributes[1] = found->second, 0;
}

int hipModuleLoadData(void** module, const void* image) {
  return load(module, image, 65536 - static_shared_bytes);
}

}  // extern "C"
