// The compilers that are libraries: NVRTC and hipRTC.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <deque>

#include "base/identity.h"
#include "base/text.h"
#include "crosswarp/gpu_database.h"
#include "gpu/runtime/binding.h"
#include "gpu/runtime/compiler.h"
#include "gpu/runtime/rtc_api.h"
#include "gpu/runtime/target.h"

namespace crosswarp::graph::gpu::runtime {
namespace rtc {
namespace {

using Options = std::vector<std::string>;

struct Api {
  CROSSWARP_RTC_FUNCTIONS(CROSSWARP_COMMON_MEMBER)
  CROSSWARP_NVRTC_FUNCTIONS(CROSSWARP_MEMBER)
};

std::string fetch(void* program, int (*size_of)(void*, size_t*), int (*get)(void*, char*)) {
  size_t size = 0;
  if (size_of(program, &size) != 0 || size == 0) return "";
  std::string bytes(size, '\0');
  return get(program, bytes.data()) == 0 ? bytes : "";
}

std::string as_text(std::string bytes) {
  while (bytes.ends_with('\0')) bytes.pop_back();
  return bytes;
}

Outcome<Code> run(const Api& api, const std::string& name, const Options& options,
                  const Unit& unit) {
  std::deque<std::string> kept;
  const auto terminated = [&](std::string_view text) { return kept.emplace_back(text).c_str(); };
  std::vector<const char*> names, headers, arguments;
  for (const Resource& header : unit.headers) {
    names.push_back(terminated(header.path));
    headers.push_back(terminated(header.bytes));
  }
  for (const std::string& option : options) arguments.push_back(option.c_str());

  void* program = nullptr;
  int status = api.create(&program, terminated(unit.source), "kernel.cu",
                          static_cast<int>(names.size()), headers.data(), names.data());
  if (status != 0) return compile_failure(name, fmt::format("status {}", status));
  status = api.compile(program, static_cast<int>(arguments.size()), arguments.data());
  Code code{.report = as_text(fetch(program, api.log_size, api.log))};
  if (status == 0) code.image = fetch(program, api.image_size, api.image);
  if (status == 0 && unit.wants_assembly && api.nvrtcGetPTX) {
    code.assembly = as_text(fetch(program, api.nvrtcGetPTXSize, api.nvrtcGetPTX));
  }
  api.destroy(&program);
  if (!code.image.empty()) return code;
  return compile_failure(name,
                         code.report.empty() ? fmt::format("status {}", status) : code.report);
}

Compiler compiler_of(const Api& api, const vendor::Library& library, const std::string& name,
                     const Options& options) {
  return {name,
          fmt::format("{} {} {}", name, file_identity(real_path(library.path)),
                      fmt::join(options, " ")),
          [=](const Unit& unit) {
            Outcome<Code> code = run(api, name, options, unit);
            if (code && unit.wants_assembly && !api.nvrtcGetPTX) {
              code->assembly = disassemble(code->image, library.path.parent_path());
            }
            return code;
          }};
}

Outcome<Compiler> nvrtc_in(const vendor::Library& library, const Target& target) {
  Api api;
  std::vector<std::string> missing;
  CROSSWARP_RTC_FUNCTIONS(CROSSWARP_BIND_CUDA)
  CROSSWARP_NVRTC_FUNCTIONS(CROSSWARP_BIND)
  if (Outcome<> complete = library.check_complete(missing); !complete) return complete.error();
  int major = 0, minor = 0, count = 0;
  api.version(&major, &minor);
  const std::string name = fmt::format("NVRTC {}.{}", major, minor);

  api.nvrtcGetNumSupportedArchs(&count);
  std::vector<int> known(std::max(count, 1));
  api.nvrtcGetSupportedArchs(known.data());
  const int wanted = sm_version(target);
  int nearest = 0;
  for (const int arch : known) nearest = arch <= wanted ? std::max(nearest, arch) : nearest;
  if (nearest == 0 || (wanted >= 80 && nearest < 80)) {
    return declined(fmt::format("{} does not compile for {}", name, target.arch));
  }

  // NVRTC would take a generic lambda for a host function.
  Options options{"--std=c++17", "-w", "--device-as-default-execution-space"};
  // A CUBIN runs on the later GPUs of its major version, but a Jetson's are a kind of their own.
  const auto is_jetson = [](int arch) {
    return arch == 53 || arch == 62 || arch == 72 || arch == 87 || arch == 101;
  };
  if (nearest == wanted ||
      (nearest / 10 == wanted / 10 && !is_jetson(nearest) && !is_jetson(wanted))) {
    options.push_back(fmt::format("--gpu-architecture=sm_{}", nearest));
    options.emplace_back("--ptxas-options=-v");
  } else {
    options.push_back(fmt::format("--gpu-architecture=compute_{}", nearest));
    api.image_size = api.nvrtcGetPTXSize;
    api.image = api.nvrtcGetPTX;
  }
  // From 12.9 on it has a cache of its own, whose hits come without a report.
  if (std::pair(major, minor) >= std::pair(12, 9)) options.emplace_back("--no-cache");
  return compiler_of(api, library, name, options);
}

/// The first two numbers of "6.3.42134"; zeros if there are none.
std::pair<uint64_t, uint64_t> release_of(std::string_view version) {
  const uint64_t major = parse_unsigned(take_until(version, '.')).value_or(0);
  return {major, parse_unsigned(take_until(version, '.')).value_or(0)};
}

/// hipRTC 6.3 crashes on gfx950. `file` is as in "libhiprtc.so.6.3.42134".
bool predates(std::string_view file, const Target& target) {
  const Result<GpuModel> model = find_gpu(target.arch);
  for (int part = 0; part < 2; ++part) take_until(file, '.');
  return model && contains(file, ".") &&
         release_of(file) < release_of(model->architecture->first_toolkit);
}

}  // namespace
}  // namespace rtc

Outcome<Compiler> nvrtc_compiler(const Target& target, int driver_version) {
  // A driver loads no code of a later major version. CUDA 13 has dropped the GPUs before sm_75.
  std::vector<std::string> sonames;
  if ((driver_version == 0 || driver_version >= 13000) && sm_version(target) >= 75) {
    sonames.emplace_back("libnvrtc.so.13");
  }
  if (driver_version == 0 || driver_version >= 12000) sonames.emplace_back("libnvrtc.so.12");
  sonames.emplace_back("libnvrtc.so.11.2");
  const Outcome<vendor::Library> library = vendor::open_library(sonames);
  if (library) return rtc::nvrtc_in(*library, target);
  return declined(fmt::format("{}: `pip install nvidia-cuda-nvrtc{}` provides it",
                              library.error().message,
                              sonames.front().ends_with("13") ? "" : "-cu12"));
}

Outcome<Compiler> hiprtc_compiler(const Target& target, const fs::path& folder, int rocm_major) {
  // PyTorch's copy has no version in its file's name.
  std::vector<std::string> sonames{"libhiprtc.so.7", "libhiprtc.so.6", "libhiprtc.so"};
  if (rocm_major != 0) sonames = {fmt::format("libhiprtc.so.{}", rocm_major), "libhiprtc.so"};
  const Outcome<vendor::Library> found = vendor::open_library(sonames, folder);
  if (!found) return found.error();
  const vendor::Library& library = *found;
  if (library.find("crosswarp_built_for")) return declined("libhiprtc is the emulator's stand-in");
  rtc::Api api;
  std::vector<std::string> missing;
  CROSSWARP_RTC_FUNCTIONS(CROSSWARP_BIND_HIP)
  if (Outcome<> complete = library.check_complete(missing); !complete) return complete.error();
  // Its own version has stayed 9.0 over many releases, so the file's name says more.
  const std::string file = real_path(library.path).filename();
  if (rtc::predates(file, target)) {
    return declined(fmt::format("{} is older than {}", file, target.arch));
  }
  return rtc::compiler_of(api, library, fmt::format("hipRTC ({})", file),
                          {"--offload-arch=" + target.arch, "-std=c++17", "-O3", "-w",
                           "-Rpass-analysis=kernel-resource-usage", "-fno-caret-diagnostics"});
}

}  // namespace crosswarp::graph::gpu::runtime
