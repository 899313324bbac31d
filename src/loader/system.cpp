#include "loader/system.h"

#include <gnu/libc-version.h>
#include <link.h>
#include <sys/auxv.h>

#include "base/files.h"
#include "base/process.h"
#include "base/text.h"

namespace crosswarp::loader {
namespace {

std::string running_interpreter() {
  std::string path;
  dl_iterate_phdr(
      [](dl_phdr_info* file, size_t, void* result) {
        const std::string name = fs::path(file->dlpi_name).filename();
        if (!name.starts_with("ld-") && !name.starts_with("ld64.so")) return 0;
        *static_cast<std::string*>(result) = file->dlpi_name;
        return 1;
      },
      &path);
  return path;
}

/// Each distribution compiles its own list into the loader, as strings such as "/usr/lib64/" that
/// follow one another. Only running the loader would tell it otherwise.
std::vector<std::string> folders_compiled_into(const std::string& interpreter) {
  std::vector<std::string> folders;
  const Result<std::string> bytes = read_file(interpreter);
  if (!bytes) return folders;
  std::string_view rest = *bytes;
  while (!rest.empty()) {
    const std::string_view text = take_until(rest, '\0');
    if (text.starts_with('/') && text.ends_with('/') && contains(text, "/lib")) {
      folders.emplace_back(text.substr(0, text.size() - 1));
    } else if (!folders.empty()) {
      break;
    }
  }
  return folders;
}

void describe_processor(System& system) {
  // NOLINTNEXTLINE(performance-no-int-to-ptr): the auxiliary vector holds an address.
  const auto* platform = reinterpret_cast<const char*>(getauxval(AT_PLATFORM));
  system.platform = platform == nullptr ? "" : platform;
  std::vector<std::string> features;
#if defined(__x86_64__)
  const bool has_v2 = __builtin_cpu_supports("sse4.2") && __builtin_cpu_supports("popcnt");
  const bool has_v3 = has_v2 && __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma") &&
                      __builtin_cpu_supports("bmi2");
  const bool has_v4 = has_v3 && __builtin_cpu_supports("avx512bw") &&
                      __builtin_cpu_supports("avx512cd") && __builtin_cpu_supports("avx512dq") &&
                      __builtin_cpu_supports("avx512vl");
  if (has_v4) system.hwcaps.emplace_back("x86-64-v4");
  if (has_v3) system.hwcaps.emplace_back("x86-64-v3");
  if (has_v2) system.hwcaps.emplace_back("x86-64-v2");
  if (__builtin_cpu_is("intel")) {
    if (has_v3) system.platform = "haswell";
    if (has_v4) features.emplace_back("avx512_1");
  }
  features.emplace_back("x86_64");
#elif defined(__aarch64__)
  if ((getauxval(AT_HWCAP) & HWCAP_ATOMICS) != 0) features.emplace_back("atomics");
#endif
  if (system.glibc_minor < 33) system.hwcaps.clear();
  if (system.glibc_minor > 36) return;
  system.legacy_hwcaps = {"tls"};
  if (!system.platform.empty()) system.legacy_hwcaps.push_back(system.platform);
  system.legacy_hwcaps.insert(system.legacy_hwcaps.end(), features.begin(), features.end());
}

void read_loader_cache(System& system, const std::string& path) {
  constexpr size_t largest_cache_bytes = size_t{64} << 20;
  std::vector<binary::CacheEntry> entries;
  if (std::error_code ignored; fs::exists(path, ignored)) {
    const Result<std::string> bytes = read_file(path, largest_cache_bytes);
    Result<std::vector<binary::CacheEntry>> parsed =
        bytes ? binary::parse_library_cache(*bytes, path) : bytes.error();
    if (parsed) {
      entries = std::move(*parsed);
    } else {
      system.cache_problem = parsed.error().message;
    }
  }
  system.cache = std::make_shared<const std::vector<binary::CacheEntry>>(std::move(entries));
}

}  // namespace

System System::current(const std::string& root) {
  System system;
  system.library_path = environment_variable("LD_LIBRARY_PATH");
  system.preload = environment_variable("LD_PRELOAD");
  system.binds_now = !environment_variable("LD_BIND_NOW").empty();
  system.forces_executable_stack =
      contains(environment_variable("GLIBC_TUNABLES"), "glibc.rtld.execstack=2");
  if (const Result<std::string> text = read_file(root + "/etc/ld.so.preload", 1 << 20)) {
    system.preload_file = *text;
  }
  read_loader_cache(system, root + "/etc/ld.so.cache");

  system.machine = binary::Machine::host();
  std::string_view version = gnu_get_libc_version();
  take_until(version, '.');
  system.glibc_minor = parse_unsigned(take_until(version, '.')).value_or(0);
  system.interpreter = running_interpreter();
  system.default_folders = folders_compiled_into(system.interpreter);
  if (system.default_folders.empty()) system.default_folders = {"/lib64", "/usr/lib64"};
  const std::string& first = system.default_folders.front();
  system.lib = first.substr(first.rfind("/lib") + 1);
  describe_processor(system);
  return system;
}

void System::assume_driver() {
  assumed_libraries.insert(assumed_libraries.end(), {"libcuda.so.1", "libnvidia-ml.so.1"});
}

}  // namespace crosswarp::loader
