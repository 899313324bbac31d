#include "emulate/build.h"

#include <fmt/core.h>

#include "base/hash.h"
#include "base/parallel.h"
#include "base/text.h"
#include "emulate/build_findings.h"
#include "emulate/steps.h"
#include "hip_cpu/api/fields.h"
#include "hip_cpu/api/protocol.h"
#include "toolchain/cuda_libraries.h"
#include "toolchain/own_libraries.h"

namespace crosswarp {
namespace {

using Words = std::vector<std::string>;

constexpr std::string_view linked_module_id = "program";

void append(Words& words, const Words& more) {
  words.insert(words.end(), more.begin(), more.end());
}

std::string id_of(const Unit& unit) { return to_hex(hash_bytes(unit.original.native())); }

std::string arch_flag(unsigned wave_size) {
  return fmt::format("--offload-arch={}", hip_cpu::target_for(wave_size));
}

bool has_header(const CompilerFacts& facts, std::string_view name) {
  std::error_code ignored;
  return std::any_of(facts.system_folders.begin(), facts.system_folders.end(),
                     [&](const fs::path& folder) { return fs::exists(folder / name, ignored); });
}

/// These are searched last, so an installed ROCm wins, and the emulator's declarations lose to all.
Words library_header_folders(const RunOptions& options, const Emulator& emulator) {
  Words folders;
  for (const fs::path& folder : options.library_headers) folders.push_back(real_path(folder));
  folders.push_back(emulator.library_headers);
  return folders;
}

/// Whether LLVM assembly uses a function or a global variable that another unit must define.
bool has_undefined_symbol(std::string_view assembly) {
  while (!assembly.empty()) {
    const std::string_view line = take_until(assembly, '\n');
    const bool is_declaration =
        line.starts_with("declare ") || (line.starts_with('@') && contains(line, " = external ") &&
                                         !contains(line, "addrspace(3)"));
    if (!is_declaration) continue;
    const std::string_view name = line.substr(line.find('@') + 1);
    if (!name.starts_with("llvm.") && !name.starts_with("crosswarp_") && !name.starts_with("__")) {
      return true;
    }
  }
  return false;
}

/// The findings of all steps, if any of them failed.
std::optional<Built> failure_among(const std::vector<Built>& steps) {
  Built all;
  for (const Built& step : steps) {
    all.findings.insert(all.findings.end(), step.findings.begin(), step.findings.end());
  }
  return all.findings.empty() ? std::nullopt : std::optional(std::move(all));
}

}  // namespace

Words listing_command(const Toolchain& toolchain, const fs::path& bitcode) {
  Words command = toolchain.command();
  append(command, {"--target=amdgcn-amd-amdhsa", "-nogpulib", "-w", "-S", "-emit-llvm", "-Xclang",
                   "-disable-llvm-passes", "-x", "ir", bitcode});
  return command;
}

Builder::Builder(const RunOptions& options, const Sources& sources, Emulator emulator,
                 Toolchain toolchain, CompilerFacts facts)
    : options_(options),
      sources_(sources),
      emulator_(std::move(emulator)),
      toolchain_(std::move(toolchain)),
      facts_(std::move(facts)),
      has_openmp_(sources.uses_openmp && has_header(facts_, "omp.h")),
      cache_(sources.ported_root.path()) {}

std::vector<const Unit*> Builder::device_units() const {
  std::vector<const Unit*> units;
  for (const Unit& unit : sources_.units) {
    if (unit.language == Language::hip) units.push_back(&unit);
  }
  return units;
}

Result<std::vector<Built>> Builder::run_steps(const std::vector<Step>& steps) const {
  std::vector<Result<Built>> results(steps.size());
  Workers{options_.jobs, options_.progress}.for_each("building", steps.size(),
                                                     [&](size_t i) { results[i] = steps[i](); });
  std::vector<Built> built;
  for (Result<Built>& result : results) {
    if (!result) return result.error();
    built.push_back(std::move(*result));
  }
  return built;
}

Words Builder::compiler_command(const Unit& unit) const {
  Words command = toolchain_.command();
  if (unit.language == Language::hip) append(command, {"-x", "hip"});
  if (unit.language != Language::hip) {
    append(command, {"-x", unit.language == Language::c ? "c" : "c++", "-D__HIP_PLATFORM_AMD__"});
  }
  if (unit.language != Language::c) command.push_back("-std=" + options_.standard);
  for (const std::string& folder : library_header_folders(options_, emulator_)) {
    append(command, {"-idirafter", folder});
  }
  for (const std::string& define : options_.defines) append(command, {"-D", define});
  if (has_openmp_) command.emplace_back("-fopenmp");
  // The prefix map makes __FILE__ and the line tables name the user's files, not the ported ones.
  append(command, {"-O" + options_.optimisation, "-gline-tables-only", "-ffile-prefix-map=./=/",
                   "-ffile-compilation-dir=/", "-w", "-fno-caret-diagnostics",
                   "-fno-color-diagnostics", "-fno-spell-checking",
                   "-fdiagnostics-show-note-include-stack", "-fno-crash-diagnostics"});
  return command;
}

Result<Built> Builder::compile(const Unit& unit, Words command, const Words& own_flags) {
  Words folders(facts_.system_folders.begin(), facts_.system_folders.end());
  append(folders, library_header_folders(options_, emulator_));
  std::optional<Preamble> preamble;
  if (unit.language == Language::hip) preamble = {command, folders};
  append(folders, unit.include_folders);
  for (const std::string& folder : unit.include_folders) append(command, {"-I", folder});
  append(command, own_flags);
  append(command, {"-c", unit.path});
  const Result<Product> product =
      cache_.compile(command, unit.path, facts_.identity, folders, preamble);
  if (!product) return product.error();
  if (product->exists()) return Built{product->file};
  return Built{
      {},
      compile_findings(product->refusal, unit, sources_.ported_root.path(), facts_.system_folders)};
}

Result<Built> Builder::compile_device(const Unit& unit, unsigned wave_size, Linkage linkage) {
  Words command = compiler_command(unit);
  command.push_back(arch_flag(wave_size));
  append(command, device_pass_flags(emulator_));
  if (linkage == Linkage::relocatable) command.emplace_back("-fgpu-rdc");
  return compile(unit, command, {"-cuid=" + id_of(unit)});
}

Result<Built> Builder::compile_host(const Unit& unit, Linkage linkage) {
  Words command = compiler_command(unit);
  // Without tail calls, the runtime can name the line that called an unsupported function.
  append(command, {"-fPIE", "-fno-optimize-sibling-calls"});
  // nvcc leaves host code unoptimised by default, and programs have come to rely on what that
  // gives.
  append(command, {"-fwrapv", "-fno-strict-aliasing", "-fno-strict-return"});
  if (unit.language != Language::hip) return compile(unit, command, {});
  const bool is_linked = linkage == Linkage::relocatable;
  const Result<fs::path> id =
      cache_.store((is_linked ? std::string(linked_module_id) : id_of(unit)) + '\0');
  if (!id) return id.error();
  // The host pass sees nothing of the target, so both wave sizes share its object.
  append(command, {arch_flag(64), "--cuda-host-only"});
  if (is_linked) command.emplace_back("-fgpu-rdc");
  Words own_flags{"-cuid=" + id_of(unit)};
  append(own_flags, host_pass_flags(id_of(unit)));
  append(own_flags, module_id_flags(*id));
  return compile(unit, command, own_flags);
}

Result<Built> Builder::choose_linkage(unsigned wave_size, Linkage& linkage) {
  linkage = options_.rdc ? Linkage::relocatable : Linkage::per_unit;
  if (options_.rdc || device_units().size() < 2) return Built();
  std::vector<Step> steps;
  for (const Unit* unit : device_units()) {
    steps.emplace_back([=, this]() -> Result<Built> {
      Result<Built> bitcode = compile_device(*unit, wave_size, Linkage::per_unit);
      if (!bitcode || bitcode->file.empty()) return bitcode;
      const Result<Product> assembly =
          cache_.derive(listing_command(toolchain_, bitcode->file), facts_.identity, ".ll");
      if (!assembly) return assembly.error();
      if (assembly->exists()) return Built{assembly->file};
      return Built{{}, {lowering_finding(assembly->refusal, *unit)}};
    });
  }
  const Result<std::vector<Built>> listings = run_steps(steps);
  if (!listings) return listings.error();
  if (std::optional<Built> failure = failure_among(*listings)) return std::move(*failure);
  for (const Built& listing : *listings) {
    const Result<std::string> assembly = read_file(listing.file);
    if (!assembly) return assembly.error();
    if (has_undefined_symbol(*assembly)) linkage = Linkage::relocatable;
  }
  return Built();
}

Result<Built> Builder::lower(const Unit& unit, std::span<const Built> bitcode, unsigned wave_size,
                             const std::string& id) {
  Words command = lowering_command(emulator_, id, wave_size, options_.memcheck);
  for (const Built& input : bitcode) command.push_back(input.file);
  const Result<Product> object =
      cache_.derive(command, file_identity(emulator_.lower, processor_identity()), ".o");
  if (!object) return object.error();
  if (object->exists()) return Built{object->file};
  return Built{{}, {lowering_finding(object->refusal, unit)}};
}

Result<Built> Builder::link(const std::vector<Built>& objects) {
  Words command = toolchain_.command();
  append(command, {"--driver-mode=g++", "-w", "-fuse-ld=lld", "-pthread", "-x", "none"});
  for (const Built& object : objects) command.push_back(object.file);
  append(command,
         {emulator_.runtime, "-Xlinker", "-rpath", "-Xlinker", emulator_.runtime.parent_path()});
  append(command, {"-Wl,--as-needed", emulator_.blas, "-Wl,--no-as-needed"});
  if (has_openmp_) command.emplace_back("-fopenmp");
  if (sources_.uses_cudnn) {
    const Result<fs::path> graph = find_graph_library();
    if (!graph) return graph.error();
    append(command, {*graph, "-Xlinker", "-rpath", "-Xlinker", graph->parent_path()});
  }
  uint64_t identity = facts_.identity;
  for (const fs::path& given : options_.library_folders) {
    const fs::path folder = real_path(given);
    append(command, {"-L", folder, "-Xlinker", "-rpath", "-Xlinker", folder});
    for (const std::string& name : options_.libraries) {
      identity = file_identity(folder / ("lib" + name + ".a"), identity);
      identity = file_identity(folder / ("lib" + name + ".so"), identity);
    }
  }
  for (const std::string& name : options_.libraries) {
    const bool is_stood_in = is_one_of(
        name, {"cuda", "cudart", "cudart_static", "cudadevrt", "amdhip64", "nvrtc", "hiprtc",
               "cublas", "cublas_static", "cublasLt", "cublasLt_static", "hipblas", "hipblaslt",
               "nvToolsExt", "curand", "curand_static", "hiprand"});
    const CudaLibrary* nvidias = find_cuda_library(name);
    if (!is_stood_in && (nvidias == nullptr || !nvidias->is_cudnn()))
      command.push_back("-l" + name);
  }
  const Result<Product> program = cache_.derive(command, identity, ".program");
  if (!program) return program.error();
  if (program->exists()) return Built{program->file};
  return Built{{}, link_findings(program->refusal, sources_.units.front())};
}

Result<Built> Builder::build_library(const Words& bitcode) {
  std::vector<Built> inputs;
  for (const std::string& bytes : bitcode) {
    const Result<fs::path> file = cache_.store(bytes);
    if (!file) return file.error();
    inputs.push_back({*file});
  }
  Result<Built> object = lower(Unit(), inputs, options_.wave_size, hip_cpu::loaded_module_id);
  if (!object || object->file.empty()) return object;
  Words command = toolchain_.command();
  append(command, {"--driver-mode=g++", "-w", "-fuse-ld=lld", "-shared", "-x", "none", object->file,
                   emulator_.runtime});
  const Result<Product> library = cache_.derive(command, facts_.identity, ".so");
  if (!library) return library.error();
  if (library->exists()) return Built{library->file};
  return Built{{}, link_findings(library->refusal, Unit())};
}

Result<Built> Builder::build(unsigned wave_size) {
  Linkage linkage{};
  if (Result<Built> chosen = choose_linkage(wave_size, linkage);
      !chosen || !chosen->findings.empty()) {
    return chosen;
  }

  const std::vector<const Unit*> on_device = device_units();
  std::vector<Step> steps;
  steps.reserve(on_device.size() + sources_.units.size());
  for (const Unit* unit : on_device) {
    steps.emplace_back([=, this] { return compile_device(*unit, wave_size, linkage); });
  }
  for (const Unit& unit : sources_.units) {
    steps.emplace_back([&] { return compile_host(unit, linkage); });
  }
  const Result<std::vector<Built>> compiled = run_steps(steps);
  if (!compiled) return compiled.error();
  if (std::optional<Built> failure = failure_among(*compiled)) return std::move(*failure);

  const size_t per_module = linkage == Linkage::relocatable ? on_device.size() : 1;
  steps.clear();
  for (size_t i = 0; i < on_device.size(); i += per_module) {
    const std::span<const Built> bitcode = std::span(*compiled).subspan(i, per_module);
    const std::string id =
        linkage == Linkage::relocatable ? std::string(linked_module_id) : id_of(*on_device[i]);
    steps.emplace_back(
        [&, i, bitcode, id] { return lower(*on_device[i], bitcode, wave_size, id); });
  }
  Result<std::vector<Built>> objects = run_steps(steps);
  if (!objects) return objects.error();
  if (std::optional<Built> failure = failure_among(*objects)) return std::move(*failure);

  objects->insert(objects->end(), compiled->begin() + on_device.size(), compiled->end());
  return link(*objects);
}

}  // namespace crosswarp
