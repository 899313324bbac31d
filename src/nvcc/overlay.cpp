#include "nvcc/overlay.h"

#include <fmt/core.h>
#include <sys/stat.h>

#include <cctype>
#include <cerrno>

#include "port/include_graph.h"
#include "port/port_file.h"
#include "port/project.h"
#include "port/trace_includes.h"

namespace crosswarp {
namespace {

const FindingKind run_time_source_unported({
    .id = "run-time-source-unported",
    .severity = Severity::warning,
    .title = "sources that the program compiles as it runs are not ported by the build",
    .help = "port those files with `crosswarp port`, and give the program the ported copies",
    .explanation = "`crosswarp env` ports what the build compiles, and changes no file. A kernel "
                   "file that the program reads for NVRTC reaches hipRTC as CUDA: plain kernels "
                   "work, but warp code would see AMD's 64 lanes.",
});

Result<std::vector<const Architecture*>> architectures_of(const BuildTargets& targets) {
  std::vector<const Architecture*> architectures;
  for (const std::string& name : targets.gpu_names()) {
    const Result<const Architecture*> found = find_architecture(name);
    if (!found) return found.error();
    architectures.push_back(*found);
  }
  return architectures;
}

/// Whether some #include takes its name from a macro.
bool has_computed_include(std::string_view text) {
  while (!text.empty()) {
    std::string_view line = trim(take_until(text, '\n'));
    if (!line.starts_with('#')) continue;
    line = trim(line.substr(1));
    if (!line.starts_with("include ") && !line.starts_with("include\t")) continue;
    line = trim(line.substr(line.find_first_of(" \t")));
    if (line.starts_with('_') || std::isalpha(static_cast<unsigned char>(line.front())) != 0) {
      return true;
    }
  }
  return false;
}

/// `-DREAL=__nv_bfloat16` or `-DCUDA_API_PER_THREAD_DEFAULT_STREAM` is CUDA code too.
void port_define(const NameTable& names, std::string_view value, Words& flags) {
  const std::string_view macro = take_until(value, '=');
  const Name* guard = names.find(macro);
  if (guard != nullptr && guard->kind == NameKind::guard) {
    if (guard->role == GuardRole::compiler) flags.push_back(fmt::format("-U{}", macro));
    if (guard->role == GuardRole::option && contains(guard->hip, "PER_THREAD")) {
      flags.push_back(fmt::format("-D{}", guard->hip));
    }
    return;
  }
  const Source source(value);
  std::vector<Edit> edits;
  for (const TokenIndex at : source.identifiers()) {
    const Name* name = names.find(source.spelling(at));
    // The other kinds are plain words too, as in -DBACKEND=cub.
    if (name == nullptr || name->kind == NameKind::none || name->kind >= NameKind::guard) continue;
    const Replacement* stand_in = name->replacements;
    const bool is_replaced = stand_in != nullptr && stand_in->when.is_any() && !stand_in->is_for_c;
    const std::string_view text = is_replaced ? stand_in->text : name->hip;
    if (text.empty() || text == name->cuda || name->library == library_named("device")) continue;
    edits.push_back(Edit::replace(source[at].offset, source[at].length, std::string(text), "-D"));
  }
  const Result<std::string> ported = apply_edits(value, edits);
  if (edits.empty() || !ported) return;
  add_words(flags, {fmt::format("-U{}", macro.substr(0, macro.find('('))),
                    fmt::format("-D{}={}", macro, *ported)});
}

/// A header that spares its users CUDA's may declare `struct CUstream_st` itself. Every unit must
/// then give it HIP's name, or their functions' mangled names would differ.
void port_opaque_tags(const NameTable& names, std::string_view text, Words& flags) {
  for (const std::string_view tag : {"CUstream_st", "CUevent_st", "CUctx_st", "CUmod_st",
                                     "CUfunc_st", "CUgraph_st", "CUgraphExec_st"}) {
    if (!contains(text, tag)) continue;
    const std::string flag = fmt::format("-D{}={}", tag, names.find(tag)->hip);
    if (std::ranges::find(flags, flag) == flags.end()) flags.push_back(flag);
  }
}

class OverlayWriter {
 public:
  OverlayWriter(const PortSettings& settings, std::vector<FilePort> ports, Overlay& overlay)
      : settings_(settings), ports_(std::move(ports)), graph_(ports_), overlay_(overlay) {}

  Result<> add_files(const Config& config, const fs::path& config_folder) {
    for (FileId file = 0; file < ports_.size(); ++file) {
      const Entry& entry = settings_.tree.entries[file];
      if (entry.kind != EntryKind::file) continue;
      const fs::path path = path_of(file);
      overlay_.traced.insert(path);
      overlay_.uses_cuda |= ports_[file].facts.included_libraries != 0;
      add_findings(file, config, config_folder);
      if (ports_[file].content_hash == 0) continue;
      if (Result<> added = add_text(file, path); !added) return added;
    }
    return {};
  }

  bool is_device_unit(FileId file) const { return file != no_file && ports_[file].is_device_unit; }

 private:
  fs::path path_of(FileId file) const { return "/" + settings_.tree.entries[file].path; }

  void add_findings(FileId file, const Config& config, const fs::path& config_folder) {
    FilePort& port = ports_[file];
    if (std::ranges::find(port.compat_headers, "rtc.h") != port.compat_headers.end()) {
      port.findings.push_back({.kind = &run_time_source_unported,
                               .message = "what this file gives to NVRTC is not ported"});
    }
    for (Finding& finding : port.findings) {
      // The configuration's patterns start at its own folder.
      finding.file = path_of(file).lexically_relative(config_folder);
      if (finding.kind->severity == Severity::note || config.suppresses(finding)) continue;
      // The build makes its modules with our nvcc, and one of NVIDIA's says so when it is loaded.
      if (finding.kind->id == "prebuilt-module") continue;
      finding.file = path_of(file);
      overlay_.findings.push_back(std::move(finding));
    }
  }

  Result<> add_text(FileId file, const fs::path& path) {
    const FilePort& port = ports_[file];
    const Result<DecodedText> original = reread(settings_.tree, file, port);
    if (!original) return original.error();
    overlay_.has_computed_includes |= has_computed_include(original->text);
    port_opaque_tags(settings_.names, original->text, overlay_.flags);
    if (contains(original->text, "__CUDA_ARCH__")) add_device_only_headers(port);
    if (port.edits.empty() && !original->encoding.is_utf16()) return {};

    const Result<std::string> text = apply_edits(original->text, port.edits);
    if (!text) return text.error();
    overlay_.needs_clang |= contains(*text, "CROSSWARP_PREFERRED");
    struct stat status{};
    if (stat(path.c_str(), &status) != 0) return file_error("read", path.native(), errno);
    const fs::path copy =
        overlay_.folder.path() / fmt::format("{}-{}", status.st_dev, status.st_ino);
    std::error_code ignored;
    if (fs::exists(copy, ignored)) return {};
    overlay_.replaced.emplace_back(path, copy);
    // clang splits the argument of -remap-file at its first semicolon.
    if (contains(path.native(), ";")) {
      overlay_.replaced.back().first = copy.native() + ".original";
      if (Result<> linked = write_symlink(overlay_.replaced.back().first, path); !linked)
        return linked;
    }
    return write_file(copy, *text, 0644, Placement::direct);
  }

  /// clang's dependency file has only what the host's pass read.
  void add_device_only_headers(const FilePort& port) {
    for (const Include& include : port.facts.includes) {
      if (!include.is_conditional) continue;
      for (const FileId header : graph_.closure(include.file)) {
        overlay_.hidden_dependencies.push_back(path_of(header));
      }
    }
  }

  const PortSettings& settings_;
  std::vector<FilePort> ports_;
  IncludeGraph graph_;
  Overlay& overlay_;
};

/// The patterns of `exclude`, for a tree whose root is "/" and not `folder`.
void anchor_patterns(Config& config, const fs::path& folder) {
  for (std::string& pattern : config.exclude) {
    const bool is_anchored = pattern.find('/') < pattern.size() - 1;
    if (pattern.starts_with('/')) pattern.erase(0, 1);
    pattern = (folder / (is_anchored ? "" : "**") / pattern).relative_path();
  }
}

}  // namespace

Words Overlay::remapping_flags() const {
  Words words;
  for (const auto& [original, ported] : replaced) {
    add_words(words, {"-Xclang", "-remap-file", "-Xclang",
                      fmt::format("{};{}", original.native(), ported.native())});
  }
  return words;
}

Result<Overlay> port_overlay(const UnitInputs& inputs, const BuildTargets& targets) {
  const fs::path unit =
      real_path(inputs.files.front().parent_path()) / inputs.files.front().filename();
  const fs::path config_file = nearest_config(unit);
  Result<Config> config = config_file.empty() ? Config() : load_config(config_file);
  if (!config) return config.error();
  anchor_patterns(*config, config_file.parent_path());
  Result<std::vector<const Architecture*>> architectures = architectures_of(targets);
  if (!architectures) return architectures.error();
  const Result<Tree> tree = trace_includes("/", inputs.files, inputs.folders);
  if (!tree) return tree.error();
  Result<TemporaryFolder> folder = TemporaryFolder::create();
  if (!folder) return folder.error();

  const NameTable names(config->names, config->headers);
  const IncludeSearch includes(*tree, names, inputs.folders);
  const FileId first = tree->find(unit.relative_path().native());
  const PortSettings settings{*tree, names, includes, parse_defines(inputs.defines),
                              std::move(*architectures)};
  Overlay overlay{std::move(*folder)};
  // The build runs several of these at once already.
  OverlayWriter writer(
      settings, port_project(settings, *config, Workers{1}, inputs.is_cuda ? first : no_file),
      overlay);
  if (!config_file.empty()) overlay.hidden_dependencies.push_back(config_file);
  if (const Result<> added = writer.add_files(*config, config_file.parent_path()); !added)
    return added.error();
  overlay.has_device_code = writer.is_device_unit(first);
  overlay.uses_cuda |= overlay.has_device_code;
  if (!overlay.uses_cuda) return overlay;
  for (const std::string& define : inputs.defines) port_define(names, define, overlay.flags);
  return overlay;
}

}  // namespace crosswarp
