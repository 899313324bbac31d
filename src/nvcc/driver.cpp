// As nvcc does, this compiles each source on its own, CUDA with hipcc and the rest with the host
// compiler, and then links the objects if no earlier phase was asked for.
#include "nvcc/driver.h"

#include <fmt/core.h>

#include <cerrno>
#include <fstream>

#include "base/hash.h"
#include "base/process.h"
#include "base/text.h"
#include "compat/crosswarp/driver_images.h"
#include "nvcc/dependency_file.h"
#include "toolchain/cuda_libraries.h"
#include "toolchain/own_libraries.h"

namespace crosswarp {
namespace {

bool has_standard(const Words& flags) {
  return std::ranges::any_of(flags,
                             [](const std::string& word) { return word.starts_with("-std="); });
}

/// nvcc defines __NVCC__ for C++ files too, and only a HIP compiler has a macro to stand for it.
bool tests_for_nvcc(const SourceFile& source) {
  const Result<std::string> text = read_file(source.path);
  return source.language == SourceLanguage::cpp && text && contains(*text, "__NVCC__");
}

class Driver {
 public:
  Driver(const Invocation& call, const CudaSide& side, const Console& console, fs::path scratch)
      : call_(call),
        side_(side),
        runner_{console, call.is_verbose, call.is_dry_run},
        scratch_(std::move(scratch)),
        link_words_(call.link_words) {}

  Result<int> run() {
    for (SourceFile source : call_.sources) {
      if (const Result<> saved = save_if_stream(source); !saved) return saved.error();
      if (Result<int> status = compile(source); !status || *status != 0) return status;
    }
    if (call_.phase == Phase::dependencies) return write_listed_dependencies();
    if (call_.phase == Phase::archive) return archive();
    if (call_.phase == Phase::device_link) return link_device_code();
    return call_.phase == Phase::link ? link() : 0;
  }

 private:
  /// Builds probe a compiler with its standard input or /dev/null, and a port needs a file.
  Result<> save_if_stream(SourceFile& source) const {
    std::error_code ignored;
    if (source.path != "-" && !fs::is_other(source.path, ignored)) return {};
    std::ifstream stream(source.path == "-" ? "/dev/stdin" : source.path, std::ios::binary);
    source.path = scratch_ / fs::path(source.path == "-" ? "stdin" : source.path).filename();
    return write_file(source.path, std::string(std::istreambuf_iterator<char>(stream), {}));
  }

  Words hip_flags(const SourceFile& source, const std::string& language) const {
    // nvcc lets a function end without a value, and an array have a variable length.
    Words flags{"-fPIE", "-fno-strict-return", "-Wno-vla-extension", "-Wno-unknown-warning-option",
                "-Qunused-arguments"};
    if (!has_standard(call_.hip_flags)) flags.emplace_back("-std=gnu++17");
    std::string level = call_.host_optimisation;
    for (const std::string& word : call_.hip_flags) {
      if (word.starts_with("-O")) level = word.substr(2);
      if (!word.starts_with("-O")) flags.push_back(word);
    }
    // nvcc's -O is for the host alone, and clang 19 can give the host no level of its own but 0.
    flags.emplace_back(call_.debugs_device ? "-O1" : is_one_of(level, {"0", "3"}) ? "-O3" : "-O2");
    if (level == "0") add_words(flags, {"-Xarch_host", "-O0"});
    // clang would derive the unit's identity from our temporary paths, and no two builds would
    // agree.
    const uint64_t unit =
        hash_bytes(real_path(source.path).native() + call_.output + join(flags, " "));
    add_words(flags, {"-cuid=" + to_hex(unit), "-x", language});
    return flags;
  }

  Words host_flags(SourceLanguage language) const {
    const bool is_c = language == SourceLanguage::c;
    Words flags{"-O" + call_.host_optimisation, "-fPIE"};
    for (const std::string& word : call_.host_flags) {
      if (!is_c || !word.starts_with("-std=") || !contains(word, "++")) flags.push_back(word);
    }
    add_words(flags, {"-x", is_c ? "c" : "c++"});
    return flags;
  }

  Result<PortedCompiler> compiler_for(const SourceFile& source) const {
    if (source.language != SourceLanguage::cuda && !tests_for_nvcc(source)) {
      Result<PortedCompiler> host =
          PortedCompiler::for_host(side_, host_compiler_of(call_, source.language),
                                   host_flags(source.language), {source.path});
      if (!host) return host;
      if (!host->overlay().has_device_code) {
        if (!host->overlay().needs_clang || source.language == SourceLanguage::c) return host;
        return PortedCompiler::for_host(side_, side_.rocm.hipcc, hip_flags(source, "c++"),
                                        {source.path});
      }
    }
    return PortedCompiler::for_cuda(side_, hip_flags(source, "hip"), source.path);
  }

  std::string named_after(const SourceFile& source, std::string_view extension) const {
    return call_.output_folder / fs::path(source.path).filename().replace_extension(extension);
  }

  std::string output_or(const std::string& usual) const {
    return call_.output.empty() ? usual : call_.output;
  }

  /// Empty for standard output.
  std::string output_for(const SourceFile& source) const {
    switch (call_.phase) {
      case Phase::compile:
        return output_or(named_after(source, "o"));
      case Phase::module:
      case Phase::text_module:
        return output_or(named_after(source, call_.module_extension));
      case Phase::preprocess:
        return call_.output;
      default:
        return scratch_ /
               fmt::format("{}-{}.o", source.link_position, fs::path(source.path).stem().native());
    }
  }

  Words phase_flags() const {
    const bool lists_all = call_.dependencies.lists_system_headers;
    if (call_.phase == Phase::dependencies) return {lists_all ? "-M" : "-MM"};
    Words flags{call_.phase == Phase::preprocess ? "-E" : "-c"};
    if (call_.phase == Phase::module || call_.phase == Phase::text_module) flags = {"--genco"};
    // As PTX does, the text stays open to linking.
    if (call_.phase == Phase::text_module && side_.targets.is_emulated())
      flags.emplace_back("-fgpu-rdc");
    if (call_.dependencies.is_wanted) {
      add_words(flags, {lists_all ? "-MD" : "-MMD", "-MF", scratch_ / "unit.d"});
    }
    return flags;
  }

  Result<int> compile(const SourceFile& source) {
    const Result<PortedCompiler> compiler = compiler_for(source);
    if (!compiler) return compiler.error();
    const std::string output = output_for(source);
    Words more = phase_flags();
    if (!output.empty()) add_words(more, {"-o", output});
    // A build that preprocesses first would otherwise show each finding twice.
    const auto findings = call_.phase >= Phase::preprocess ? PortedCompiler::Findings::withheld
                                                           : PortedCompiler::Findings::told;
    Result<int> status = compiler->run(compiler->usual_command(more), runner_, findings);
    link_words_[source.link_position] = output;
    if (!status || *status != 0 || call_.is_dry_run) return status;

    Result<> done;
    if (call_.phase == Phase::text_module) done = turn_into_text(output);
    if (done && (call_.phase == Phase::dependencies || call_.dependencies.is_wanted)) {
      done = note_dependencies(source, compiler->overlay(), output);
    }
    return done ? Result<int>(0) : done.error();
  }

  /// Programs treat PTX as a string, and the ported driver API reads this form back.
  static Result<> turn_into_text(const std::string& module) {
    const Result<std::string> bytes = read_file(module);
    return bytes ? write_file(module, images::to_text(*bytes)) : bytes.error();
  }

  Result<> note_dependencies(const SourceFile& source, const Overlay& overlay,
                             const std::string& output) {
    const DependencyRequest& request = call_.dependencies;
    const bool is_only_job = call_.phase == Phase::dependencies;
    const Result<std::string> listed =
        read_file(is_only_job ? output : (scratch_ / "unit.d").native());
    if (!listed) return listed.error();
    Words files = read_dependencies(*listed);
    std::set<fs::path> present;
    if (!overlay.hidden_dependencies.empty()) {
      for (const std::string& file : files) present.insert(real_path(file));
    }
    for (const std::string& file : overlay.hidden_dependencies) {
      if (present.insert(real_path(file)).second) files.push_back(file);
    }

    const std::string object = named_after(source, "o");
    const std::string made = is_only_job ? object : output_or(object);
    const std::string rule = dependency_rule(
        request.targets.empty() ? Words{made} : request.targets, files, request.has_phony_targets);
    const std::string file = !request.file.empty() ? request.file
                             : is_only_job         ? call_.output
                                                   : fs::path(made).replace_extension("d").native();
    // Several sources may share one file.
    std::string& rules = rules_[file];
    rules += rule;
    return is_only_job ? Result<>() : write_through(file, rules);
  }

  /// Unlike `write_file`, this can write to /dev/stdout and the like.
  static Result<> write_through(const std::string& file, std::string_view text) {
    std::ofstream stream(file, std::ios::binary);
    stream << text << std::flush;
    return stream ? Result<>() : file_error("write", file, errno);
  }

  Result<int> write_listed_dependencies() const {
    for (const auto& [file, rules] : rules_) {
      if (file.empty() || file == "-") {
        runner_.console.result(rules);
      } else if (const Result<> written = write_through(file, rules); !written) {
        return written.error();
      }
    }
    return 0;
  }

  Result<int> archive() const {
    const std::string output = output_or(fs::path(call_.output_folder) / "a.a");
    Words command{"ar", "qcs", output};
    std::ranges::copy_if(link_words_, std::back_inserter(command),
                         [](const std::string& word) { return !word.starts_with('-'); });
    std::error_code ignored;
    if (!call_.is_dry_run && fs::is_regular_file(output, ignored)) fs::remove(output, ignored);
    return runner_.run(command);
  }

  Result<int> link_device_code() const {
    Words command{side_.rocm.hipcc, "--device-link", "-fPIC", "-Qunused-arguments"};
    for (const std::string& word : link_words_) {
      const bool is_library = word.starts_with("-l");
      const bool is_input = !word.starts_with('-') || is_library || word.starts_with("-L");
      const bool is_cudas = find_cuda_library(is_library ? word.substr(2) : word) != nullptr;
      if (is_input && !is_cudas) command.push_back(word);
    }
    add_words(command, {"-o", output_or(fs::path(call_.output_folder) / "a_dlink.o")});
    return runner_.run(command);
  }

  Result<int> link() const {
    const std::string output = output_or(fs::path(call_.output_folder) / "a.out");
    Words command{side_.rocm.hipcc, "-L" + side_.library_folder().native(),
                  "-Wno-unknown-warning-option", "-Qunused-arguments"};
    add_words(command, graph_link_flags(link_words_));
    // nvcc takes libraries in any order.
    const bool is_grouped = contains(join(link_words_, " "), "-start-group");
    if (!is_grouped) command.emplace_back("-Wl,--start-group");
    add_words(command, link_words_);
    if (!is_grouped) command.emplace_back("-Wl,--end-group");
    add_words(command, {"-lpthread", "-ldl", "-lrt", "-o", output});
    Result<int> status = runner_.run(command);
    if (!status || *status != 0 || !call_.runs) return status;

    command = {"." / fs::path(output)};
    add_words(command, call_.run_arguments);
    return runner_.run(command);
  }

  const Invocation& call_;
  const CudaSide& side_;
  ToolRunner runner_;
  fs::path scratch_;
  Words link_words_;                          ///< With objects in the place of sources.
  std::map<std::string, std::string> rules_;  ///< By the dependency file that they go to.
};

Result<> check_inputs(const Invocation& call) {
  const bool links = call.phase <= Phase::device_link;
  if (links ? !call.has_link_inputs : call.sources.empty()) {
    return Error{"there is no input file", "name a .cu, .cpp or .c file, or see `nvcc --help`"};
  }
  if (!links && call.phase != Phase::dependencies && call.sources.size() > 1 &&
      !call.output.empty()) {
    return Error{"-o names one file, and there are several sources", "compile each on its own"};
  }
  return {};
}

}  // namespace

std::string host_compiler_of(const Invocation& call, SourceLanguage language) {
  const std::string usual = language == SourceLanguage::c ? "gcc" : "g++";
  std::error_code ignored;
  if (fs::is_directory(call.host_compiler, ignored)) return fs::path(call.host_compiler) / usual;
  if (!call.host_compiler.empty()) return call.host_compiler;
  return find_program(usual).empty() ? "c++" : usual;
}

Result<int> drive(const Invocation& call, const CudaSide& side, const Console& console) {
  if (const Result<> usable = check_inputs(call); !usable) return usable.error();
  const Result<TemporaryFolder> scratch = TemporaryFolder::create();
  if (!scratch) return scratch.error();
  if (call.phase < Phase::preprocess) {
    for (const Finding& finding : call.findings) console.finding(finding);
  }
  return Driver(call, side, console, scratch->path()).run();
}

}  // namespace crosswarp
