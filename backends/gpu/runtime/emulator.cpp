// The emulator as a Gpu. Its streams, memory and graphs are those of the stand-in HIP runtime. Its
// kernels are shared libraries, which it loads itself.
#include <fmt/format.h>

#include "base/process.h"
#include "gpu/runtime/hip.h"
#include "gpu/runtime/open.h"
#include "gpu/runtime/target.h"
#include "hip_cpu/api/library_kernels.h"
#include "hip_cpu/api/protocol.h"

namespace crosswarp::graph::gpu::runtime {
namespace emulated {
namespace {

struct Installation {
  fs::path program;
  Emulator parts;
  Hip api;
  const hip_cpu::LibraryKernels* kernels = nullptr;
};

/// The crosswarp programs that may belong to this plug-in, best first.
std::vector<fs::path> candidate_programs(const std::optional<vendor::Library>& runtime) {
  std::vector<fs::path> programs;
  const auto add_above = [&](fs::path folder, int levels) {
    while (levels-- > 0) {
      folder = folder.parent_path();
      programs.push_back(folder / "bin/crosswarp");
    }
  };
  // The libraries lie in lib/ or lib/TRIPLE/, and a wheel's in
  // lib/python3/site-packages/crosswarp/lib.
  if (runtime) add_above(real_path(runtime->path).parent_path(), 2);
  const fs::path& folder = vendor::plugin_folder();
  std::error_code ignored;
  add_above(folder, fs::exists(folder.parent_path() / "__init__.py", ignored) ? 5 : 2);
  programs.emplace_back("crosswarp");
  return programs;
}

Outcome<Installation> find_installation() {
  const std::optional<vendor::Library> loaded = vendor::loaded_library({"libcrosswarp_hip_cpu.so"});
  Error problem{"there is no crosswarp program beside the library or on PATH",
                "install crosswarp, or add its bin folder to PATH"};
  for (const fs::path& candidate : candidate_programs(loaded)) {
    const fs::path program = find_program(candidate);
    if (program.empty()) continue;
    set_own_program(program);
    Result<Emulator> parts = find_emulator();
    if (!parts) {
      problem = parts.error();
      continue;
    }
    const Outcome<vendor::Library> library =
        loaded ? *loaded : vendor::open_directly(parts->runtime);
    if (!library) return library.error();
    const auto* kernels =
        static_cast<const hip_cpu::LibraryKernels*>(library->find(hip_cpu::library_kernels_symbol));
    if (!kernels) return library->check_complete({hip_cpu::library_kernels_symbol}).error();
    Outcome<Hip> api = Hip::bind(*library);
    if (!api) return api.error();
    return Installation{own_program(), std::move(*parts), std::move(*api), kernels};
  }
  return declined(problem.message + ": " + problem.help);
}

/// The loader needs a file, in a folder that is not mounted noexec.
Outcome<> load_library(const std::string& image, const fs::path& parent) {
  // The loader takes a name that it has seen for the same library.
  static uint64_t count = 0;
  const Result<TemporaryFolder> folder = TemporaryFolder::create(parent);
  if (!folder) return declined(folder.error().message);
  const fs::path file = folder->path() / fmt::format("kernels-{}.so", ++count);
  const Result<> written = write_file(file, image, 0700, Placement::direct);
  if (!written) return declined(written.error().message);
  const Outcome<vendor::Library> library = vendor::open_directly(file);
  return library ? Outcome<>() : library.error();
}

class EmulatedGpu final : public HipGpu {
 public:
  EmulatedGpu(const Installation& installation, int device, Target facts, Compiler compiler,
              Memcheck memcheck)
      : HipGpu(installation.api, device, std::move(facts), "emulated", std::move(compiler)),
        kernels_(*installation.kernels),
        blas_(installation.parts.blas),
        memcheck_(memcheck) {}

  MemoryKind memory_kind() const override { return MemoryKind::host; }

  /// The memory check needs to know the bounds of all that a kernel touches.
  bool can_reach(const void* address) const override {
    return memcheck_ == Memcheck::off || attributes_of(address).type != 0;
  }

  /// HIP fills only its own memory, but copies to any.
  Outcome<> fill_with_zeros(void* to, size_t bytes, void* stream) const override {
    if (attributes_of(to).type != 0) return HipGpu::fill_with_zeros(to, bytes, stream);
    static std::byte zeros[1 << 20];
    Outcome<> done;
    for (size_t at = 0; done && at < bytes; at += sizeof zeros) {
      done =
          copy(static_cast<std::byte*>(to) + at, zeros, std::min(sizeof zeros, bytes - at), stream);
    }
    return done;
  }

  Outcome<> launch(const Function& function, const Launch& shape,
                   std::span<const std::byte> argument, void* stream) const override {
    const char* fault = kernels_.launch(
        {function.handle, shape.blocks, shape.threads, shape.dynamic_shared_bytes, argument, stream,
         memcheck_ == Memcheck::on, environment_variable(hip_cpu::reverse_variable) == "1"});
    if (!fault) return {};
    return Failure{ErrorCode::GRAPH_EXECUTION_FAILED,
                   fmt::format("in the emulator, kernel {} failed: {}", shape.name, fault)};
  }

  Outcome<vendor::Library> open_hipblaslt() const override { return vendor::open_directly(blas_); }

 private:
  Outcome<void*> load(const std::string& image) const override {
    // The engine finds the module that was last added under an id.
    static std::mutex lock;
    const std::lock_guard held(lock);
    const Outcome<> loaded = load_library(image, {});
    if (!loaded && !load_library(image, cache_folder())) return loaded.error();
    return kernels_.find_module(emulated_module_id);
  }

  Outcome<Function> find(void* module, const std::string& name) const override {
    Function function;
    function.handle = kernels_.find_function(module, name.c_str(), function.static_shared_bytes);
    if (function.handle) return function;
    return Failure{ErrorCode::GRAPH_EXECUTION_PLAN_CREATION_FAILED,
                   fmt::format("the source has no kernel {}", name)};
  }

  const hip_cpu::LibraryKernels& kernels_;
  fs::path blas_;
  Memcheck memcheck_;
};

}  // namespace
}  // namespace emulated

Outcome<const Gpu*> open_emulator(const std::optional<Target>& wanted) {
  static const auto& found = *new Outcome<emulated::Installation>(emulated::find_installation());
  if (!found) return found.error();
  static const Target usual = *named_target(hip_cpu::target_for(64));
  const Target& target = wanted ? *wanted : usual;
  const bool is_checked =
      found->kernels->checks_memory() || environment_variable(hip_cpu::memcheck_variable) == "1";
  const Memcheck memcheck = is_checked ? Memcheck::on : Memcheck::off;
  int ordinal = 0;
  found->api.hipGetDevice(&ordinal);
  return remembered(
      fmt::format("emulator {} {} {} {}", ordinal, target.arch, target.processors, is_checked),
      [&]() -> Outcome<std::unique_ptr<Gpu>> {
        Outcome<Compiler> compiler =
            emulator_compiler(target, found->program, found->parts, memcheck);
        if (!compiler) return compiler.error();
        return std::unique_ptr<Gpu>(std::make_unique<emulated::EmulatedGpu>(
            *found, ordinal, target, std::move(*compiler), memcheck));
      });
}

}  // namespace crosswarp::graph::gpu::runtime
