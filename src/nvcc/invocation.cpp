// The table of options says what each becomes. Here are only those that nvcc's own driver acts on,
// and the choice of the tool that gets each of the others.
#include "nvcc/invocation.h"

#include <fmt/core.h>

#include <map>

#include "base/text.h"
#include "env/cuda_side.h"
#include "port/file_context.h"
#include "toolchain/cuda_libraries.h"

namespace crosswarp {
namespace {

const FindingKind inexact_option({
    .id = "option-inexact",
    .severity = Severity::warning,
    .title = "an option of nvcc affects results, and HIP has nothing quite like it",
    .help = "check that the program does not depend on the difference",
    .explanation = "`crosswarp nvcc` went on without the option, or with the nearest one. The "
                   "finding says what differs.",
});

const FindingKind library_left_out({
    .id = "library-left-out",
    .severity = Severity::warning,
    .title = "a library of NVIDIA's has no twin, and is not linked",
    .help = "nothing, if the link succeeds: then the program does not call it",
    .explanation = "NVIDIA's own library would link, and then fail on an AMD GPU. Without it, each "
                   "call of it is an undefined symbol.",
});

const std::map<std::string_view, Phase>& phase_options() {
  static const std::map<std::string_view, Phase> phases{{"-lib", Phase::archive},
                                                        {"-dlink", Phase::device_link},
                                                        {"-c", Phase::compile},
                                                        {"-dc", Phase::compile},
                                                        {"-dw", Phase::compile},
                                                        {"-cubin", Phase::module},
                                                        {"-fatbin", Phase::module},
                                                        {"-ptx", Phase::text_module},
                                                        {"-E", Phase::preprocess},
                                                        {"-M", Phase::dependencies},
                                                        {"-MM", Phase::dependencies},
                                                        {"-arch-ls", Phase::list_targets},
                                                        {"-code-ls", Phase::list_targets},
                                                        {"-V", Phase::version},
                                                        {"-h", Phase::help}};
  return phases;
}

Words written_words(const NvccFlag& flag) {
  Words words{std::string(flag.word)};
  if (flag.uses_next) words.emplace_back(flag.next);
  return words;
}

bool is_for_linker(std::string_view word) {
  return word.starts_with("-Wl,") || word.starts_with("-static") || word.starts_with("-fuse-ld") ||
         is_one_of(word, {"-rdynamic", "-pie", "-no-pie", "-s", "-nostdlib", "-nodefaultlibs"});
}

class InvocationReader {
 public:
  Result<> read(std::span<const std::string> words, FlagDialect dialect) {
    for (const NvccFlag& flag : match_flags(words, dialect)) {
      if (flag.uses_next && flag.next.data() == nullptr) {
        return Error{fmt::format("{} needs a value", flag.word), "put one after it"};
      }
      if (flag.option == nullptr) {
        add_unlisted(flag.word);
      } else if (Result<> added = add_option(flag); !added) {
        return added;
      }
    }
    return {};
  }

  Invocation finish() && {
    for (SourceFile& source : call_.sources) {
      if (language_ != SourceLanguage::none) source.language = language_;
    }
    // A file with any name is a source once -x says so, unless it is an object or a library.
    for (const size_t position : other_files_) {
      const std::string& file = call_.link_words[position];
      const bool is_binary =
          contains(file, ".so") ||
          is_one_of(fs::path(file).extension().native(), {".o", ".obj", ".a", ".lib", ".lo"});
      if (language_ == SourceLanguage::none || is_binary) continue;
      call_.sources.push_back({file, language_, position});
    }
    return std::move(call_);
  }

 private:
  void add_unlisted(std::string_view word) {
    if (word == nvidia_stopper || word.empty()) return;
    if (word.starts_with("--offload-arch=")) {
      call_.amd_targets.emplace_back(word.substr(word.find('=') + 1));
      return;
    }
    if (!word.starts_with('-') || word == "-") {
      const SourceLanguage language = language_of(word);
      const size_t position = call_.link_words.size();
      if (language == SourceLanguage::none) other_files_.push_back(position);
      if (language != SourceLanguage::none) {
        call_.sources.push_back({std::string(word), language, position});
      }
      call_.has_link_inputs = true;
    } else if (!is_for_linker(word)) {
      call_.hip_flags.emplace_back(word);
      call_.host_flags.emplace_back(word);
    }
    call_.link_words.emplace_back(word);
  }

  Result<> add_option(const NvccFlag& flag) {
    const NvccOption& option = *flag.option;
    if (option.value == FlagValue::host) return read(wrapped_words(flag), FlagDialect::host);
    if (option.value == FlagValue::libraries) {
      for (const std::string& name : flag_items(flag)) add_library(name);
      return {};
    }
    if (is_one_of(option.name, {"-x", "-x=cu"})) return set_language(flag);
    if (set_phase(option.name) || set_dependencies(flag) || set_driver_option(flag)) return {};

    const FlagTranslation translation = translate_flag(flag);
    const std::string written = join(written_words(flag), " ");
    if (translation.treatment == FlagTreatment::refused) {
      return Error{fmt::format("{} has no meaning for AMD's GPUs", written), translation.note};
    }
    if (translation.treatment == FlagTreatment::inexact) {
      report(inexact_option, fmt::format("{}: {}", written, translation.note));
    }
    route(flag, translation.words);
    return {};
  }

  void route(const NvccFlag& flag, const Words& translated) {
    const NvccOption& option = *flag.option;
    if (is_one_of(option.name, {"-L", "-Xlinker", "-shared", "-r"})) {
      return add_words(call_.link_words, translated);
    }
    add_words(call_.hip_flags, translated);
    Words for_host;
    if (option.tool == "host" || flag.dialect == FlagDialect::host) {
      for_host = written_words(flag);
    } else if (option.tool == "both" || is_one_of(option.name, {"-g", "-noeh", "-m"})) {
      for_host = translated;
      std::erase(for_host, "-Xarch_host");
    } else if (option.name == "-default-stream=per-thread") {
      for_host = {"-DCUDA_API_PER_THREAD_DEFAULT_STREAM"};
      add_words(call_.hip_flags, for_host);
    }
    add_words(call_.host_flags, for_host);
    if (is_one_of(option.name, {"-fopenmp", "-pthread", "-pg", "-fsanitize=", "--sysroot"})) {
      add_words(call_.link_words, for_host);
    }
  }

  bool set_phase(std::string_view name) {
    const auto found = phase_options().find(name);
    if (found == phase_options().end()) return false;
    call_.phase = std::max(call_.phase, found->second);
    if (name == "-dc") call_.hip_flags.emplace_back("-fgpu-rdc");
    if (is_one_of(name, {"-ptx", "-cubin", "-fatbin"})) call_.module_extension = name.substr(1);
    if (name == "-M") call_.dependencies.lists_system_headers = true;
    return true;
  }

  bool set_dependencies(const NvccFlag& flag) {
    const std::string_view name = flag.option->name;
    DependencyRequest& request = call_.dependencies;
    if (is_one_of(name, {"-MD", "-MMD"})) request.is_wanted = true;
    if (name == "-MD") request.lists_system_headers = true;
    if (name == "-MP") request.has_phony_targets = true;
    if (name == "-MF") request.file = flag.value;
    if (is_one_of(name, {"-MT", "-MQ"})) request.targets.emplace_back(flag.value);
    return name.starts_with("-M");
  }

  bool set_driver_option(const NvccFlag& flag) {
    const std::string_view name = flag.option->name;
    if (name == "-o") {
      call_.output = flag.value;
    } else if (name == "-odir") {
      call_.output_folder = flag.value;
    } else if (name == "-ccbin") {
      call_.host_compiler = flag.value;
    } else if (name == "-O") {
      call_.host_optimisation = flag.value;
    } else if (name == "-run") {
      call_.runs = true;
    } else if (name == "-run-args") {
      add_words(call_.run_arguments, wrapped_words(flag));
    } else if (name == "-v" && flag.dialect == FlagDialect::nvcc) {
      call_.is_verbose = true;
    } else if (name == "-dryrun") {
      call_.is_verbose = call_.is_dry_run = true;
    } else if (name == "-arch" && flag.value.starts_with("gfx")) {
      call_.amd_targets.emplace_back(flag.value);
    } else {
      call_.debugs_device |= name == "-G";
      // It would keep the port of each file, not nvcc's intermediate files.
      return name == "-keep";
    }
    return true;
  }

  Result<> set_language(const NvccFlag& flag) {
    const std::string_view name = flag.option->name == "-x=cu" ? "cu" : flag.value;
    language_ = name == "cu"    ? SourceLanguage::cuda
                : name == "c++" ? SourceLanguage::cpp
                : name == "c"   ? SourceLanguage::c
                                : SourceLanguage::none;
    if (language_ != SourceLanguage::none) return {};
    return Error{fmt::format("there is no language {}", name), "-x takes c, c++ or cu"};
  }

  void add_library(const std::string& name) {
    call_.has_link_inputs = true;
    const CudaLibrary* library = find_cuda_library(name);
    // Only a whole name is surely NVIDIA's: a project may have a libnvshmem_helpers of its own.
    const bool is_nvidias =
        library != nullptr && std::ranges::any_of(library->names, [&](auto each) {
          return each.substr(0, each.find('*')) == name;
        });
    if (is_nvidias && !library->has_twin() && !library->is_in_toolkit) {
      report(library_left_out, fmt::format("{} has no twin in ROCm; {}", name, library->note));
    } else {
      // clang's OpenMP runtime serves GCC's code too, and two of them would not share their
      // threads.
      call_.link_words.push_back(name == "gomp" ? "-fopenmp" : "-l" + name);
    }
  }

  void report(const FindingKind& kind, std::string message) {
    call_.findings.push_back({.kind = &kind, .file = "nvcc", .message = std::move(message)});
  }

  Invocation call_;
  SourceLanguage language_ = SourceLanguage::none;
  std::vector<size_t> other_files_;
};

}  // namespace

SourceLanguage language_of(std::string_view file) {
  switch (role_of(file)) {
    case FileRole::cuda_unit:
      return SourceLanguage::cuda;
    case FileRole::cpp_unit:
      return SourceLanguage::cpp;
    case FileRole::c_unit:
      return SourceLanguage::c;
    default:
      return SourceLanguage::none;
  }
}

Result<Invocation> parse_invocation(std::span<const std::string> arguments, FlagDialect dialect) {
  InvocationReader reader;
  if (const Result<> read = reader.read(arguments, dialect); !read) return read.error();
  return std::move(reader).finish();
}

}  // namespace crosswarp
