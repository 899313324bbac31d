#include "graph/plan/backends.h"

#include <dlfcn.h>
#include <fmt/format.h>
#include <link.h>
#include <unistd.h>

#include <atomic>
#include <cstdlib>
#include <map>
#include <mutex>
#include <vector>

#include "base/text.h"

namespace crosswarp::graph::plan {
namespace {

/// Plug-ins lie beside this library. It is read at load time, as the path may be relative.
const std::string library_folder = []() -> std::string {
  Dl_info library{};
  if (dladdr(&library_folder, &library) == 0) return "";
  const std::unique_ptr<char, decltype(&std::free)> path(realpath(library.dli_fname, nullptr),
                                                         &std::free);
  const std::string_view text = path ? path.get() : library.dli_fname;
  return std::string(text.substr(0, text.rfind('/') + 1));
}();

using Entry = decltype(&crosswarp_backend);

Outcome<Entry> load_plugin(const std::string& file) {
  static std::mutex lock;
  static std::map<std::string, Outcome<Entry>> tried;
  const std::lock_guard held(lock);
  if (const auto found = tried.find(file); found != tried.end()) return found->second;
  const std::string path = fmt::format("{}libcrosswarp_backend_{}.so", library_folder, file);
  void* library = dlopen(path.c_str(), RTLD_NOW | RTLD_LOCAL);
  void* entry = library ? dlsym(library, "crosswarp_backend") : nullptr;
  return tried[file] = entry ? Outcome<Entry>(reinterpret_cast<Entry>(entry)) : declined(dlerror());
}

Outcome<const Backend*> open_backend(const std::string& name, const std::string& properties) {
  const Outcome<Entry> entry =
      load_plugin(is_one_of(name, {"nvrtc", "hip", "emulator"}) ? "gpu" : name);
  if (!entry) return entry.error();
  Outcome<const Backend*> backend;
  (*entry)(
      {name, properties, [&](const std::string& other) { return open_backend(other, properties); }},
      backend);
  if (backend && (*backend)->interface_version != backend_interface_version) {
    return declined(fmt::format("its plug-in has interface {}, and this library has {}",
                                (*backend)->interface_version, backend_interface_version));
  }
  return backend;
}

/// The GPU runtimes that the process has loaded.
struct Runtimes {
  bool has_cuda = false;
  bool has_hip = false;
  std::string emulator;  ///< Its path.
};

Runtimes loaded_runtimes() {
  Runtimes found;
  const auto visit = [](dl_phdr_info* library, size_t /*size*/, void* result) {
    Runtimes& runtimes = *static_cast<Runtimes*>(result);
    const std::string_view path = library->dlpi_name;
    const std::string_view file = path.substr(path.rfind('/') + 1);
    runtimes.has_cuda |= file.starts_with("libcuda.so");
    runtimes.has_hip |= file.starts_with("libamdhip64");
    if (file.starts_with("libcrosswarp_hip_cpu.so")) runtimes.emulator = path;
    return 0;
  };
  dl_iterate_phdr(visit, &found);
  return found;
}

/// Of NVIDIA's driver, Jetson's, AMD's and WSL's.
bool has_gpu_device_file() {
  static const bool exists = access("/dev/nvidiactl", F_OK) == 0 ||
                             access("/dev/nvmap", F_OK) == 0 || access("/dev/kfd", F_OK) == 0 ||
                             access("/dev/dxg", F_OK) == 0;
  return exists;
}

bool names_a_gpu(const std::string& properties) {
  const char* variable = std::getenv("CROSSWARP_GRAPH_ARCH");
  return contains(properties, "\"deviceVer\"") || contains(properties, "\"arch\"") ||
         !trim(variable ? variable : "").empty();
}

/// Best first. Each GPU's back end refuses a description of the other vendor's GPU.
std::vector<std::string> backends_to_try(const Runtimes& runtimes, bool may_use_gpu) {
  if (!runtimes.emulator.empty()) return {"emulator", "cpu"};
  if (!may_use_gpu) return {"cpu"};
  if (runtimes.has_hip) return {"hip", "cudnn", "nvrtc", "cpu"};
  return {"cudnn", "nvrtc", "hip", "cpu"};
}

/// Completes `chosen` with the first back end that opens. The host never stands in for a named GPU.
Outcome<ChosenBackend> best_backend(const Runtimes& runtimes, const std::string& properties,
                                    ChosenBackend chosen) {
  const bool is_named = names_a_gpu(properties);
  std::vector<std::string> reasons;
  for (const std::string& name : backends_to_try(runtimes, is_named || chosen.is_beside_gpu)) {
    if (is_named && name == "cpu") {
      return declined(
          "no back end can plan for the GPU that CROSSWARP_GRAPH_ARCH or the device "
          "properties name: " +
          join(reasons, "; "));
    }
    const Outcome<const Backend*> plugin = open_backend(name, properties);
    if (plugin) {
      chosen.name = name;
      chosen.plugin = *plugin;
      break;
    }
    if (plugin.error().code == ErrorCode::INVALID_VALUE) return plugin.error();
    reasons.push_back(fmt::format(
        "the {} back end does not load ({}){}", name, plugin.error().message,
        name == "cpu" ? ": install OpenMP and libhwy-dev, and build crosswarp again" : ""));
  }
  // On an AMD GPU, it is no news that NVIDIA's back ends do not load.
  if (chosen.name != "hip") chosen.fallback_reason = join(reasons, "; ");
  return chosen;
}

}  // namespace

Outcome<> ChosenBackend::wait(void* stream) const {
  if (device()) return device()->wait(stream);
  if (!wait_for_emulator || wait_for_emulator(stream) == 0) return {};
  return Failure{ErrorCode::GRAPH_EXECUTION_FAILED,
                 fmt::format("the {} back end cannot wait for the stream, which has failed or is "
                             "being captured: to capture, unset CROSSWARP_BACKEND",
                             name)};
}

Outcome<ChosenBackend> choose_backend(const std::string& device_properties,
                                      const std::string& wanted) {
  const char* variable = wanted.empty() ? std::getenv("CROSSWARP_BACKEND") : wanted.c_str();
  const std::string_view setting = wanted.empty() ? "CROSSWARP_BACKEND" : "the option 'backend'";
  const std::string forced = lower_case(trim(variable ? variable : ""));
  if (!is_one_of(forced, {"", "cudnn", "nvrtc", "hip", "emulator", "cpu", "reference"})) {
    return Failure{ErrorCode::INVALID_VALUE,
                   fmt::format("{} is '{}', which is no back end: set it to cudnn, nvrtc, hip, "
                               "emulator, cpu or reference, or unset it",
                               setting, variable)};
  }
  // A program is an emulated one only if it, and not the back end, loaded the emulator.
  static std::atomic<bool> has_loaded_emulator = false;
  Runtimes runtimes = loaded_runtimes();
  if (forced == "emulator" && runtimes.emulator.empty()) has_loaded_emulator = true;
  if (has_loaded_emulator) runtimes.emulator.clear();

  ChosenBackend chosen{
      .name = "reference",
      .is_forced = !forced.empty(),
      .is_beside_gpu = runtimes.has_cuda || runtimes.has_hip || has_gpu_device_file()};
  if (!runtimes.emulator.empty()) {
    chosen.wait_for_emulator = reinterpret_cast<int (*)(void*)>(
        dlsym(dlopen(runtimes.emulator.c_str(), RTLD_NOW | RTLD_NOLOAD), "hipStreamSynchronize"));
  }
  if (forced == "reference") return chosen;
  if (forced.empty()) return best_backend(runtimes, device_properties, chosen);
  const Outcome<const Backend*> plugin = open_backend(forced, device_properties);
  if (!plugin && plugin.error().code == ErrorCode::INVALID_VALUE) return plugin.error();
  if (!plugin) {
    return declined(fmt::format(
        "{} forces the {} back end, which does not load ({}): mend that, or unset {} to run on "
        "another",
        setting, forced, plugin.error().message, wanted.empty() ? "the variable" : "it"));
  }
  chosen.name = forced;
  chosen.plugin = *plugin;
  return chosen;
}

}  // namespace crosswarp::graph::plan
