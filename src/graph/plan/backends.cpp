#include "graph/plan/backends.h"

#include <dlfcn.h>
#include <fmt/format.h>

#include <cstdlib>
#include <map>
#include <mutex>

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

}  // namespace

Outcome<ChosenBackend> choose_backend(const std::string& device_properties) {
  const char* variable = std::getenv("CROSSWARP_BACKEND");
  const std::string forced = lower_case(trim(variable ? variable : ""));
  if (forced == "reference") return ChosenBackend{forced, nullptr, true};
  if (!is_one_of(forced, {"", "cpu", "cudnn", "nvrtc", "hip", "emulator"})) {
    return Failure{ErrorCode::INVALID_VALUE,
                   fmt::format("CROSSWARP_BACKEND is '{}', which is no back end: set it to cudnn, "
                               "nvrtc, hip, emulator, cpu or reference, or unset it",
                               variable)};
  }
  const std::string name = forced.empty() ? "cpu" : forced;
  const Outcome<const Backend*> plugin = open_backend(name, device_properties);
  if (plugin) return ChosenBackend{name, *plugin, !forced.empty()};
  if (forced.empty()) {
    return ChosenBackend{"reference", nullptr, false,
                         fmt::format("the cpu back end does not load ({}): install OpenMP and "
                                     "libhwy-dev, and build crosswarp again",
                                     plugin.error().message)};
  }
  return declined(
      fmt::format("CROSSWARP_BACKEND forces the {} back end, which this installation cannot use "
                  "({}): unset the variable to run on what it has",
                  name, plugin.error().message));
}

}  // namespace crosswarp::graph::plan
