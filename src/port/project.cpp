// Ports every source file on its own, then joins their facts along the include graph and ports
// again the few files for which the rest of the tree makes a difference.
#include "port/project.h"

#include <fmt/core.h>

#include <map>
#include <set>
#include <unordered_set>

#include "port/buildfiles/build_files.h"
#include "port/cudnn/cudnn.h"
#include "port/include_graph.h"
#include "port/pasting.h"
#include "port/port_file.h"
#include "port/rules/rules.h"
#include "port/warp_turns.h"

namespace crosswarp {
namespace {

const FindingKind own_declarations({
    .id = "own-cuda-declarations",
    .severity = Severity::warning,
    .title = "the project has its own copy of a CUDA header",
    .help =
        "include CUDA's header in its place and port again, or load libamdhip64 under HIP's names",
    .explanation = "Programs that load NVIDIA's library with dlopen declare its interface "
                   "themselves. Those names are the project's own, so they were not ported, and "
                   "the program still needs NVIDIA's driver.",
});

const FindingKind own_back_end({
    .id = "own-back-end",
    .severity = Severity::note,
    .title = "the project maps CUDA's names for another back end itself",
    .help = "build the ported tree without that back end's macro, or give the macro to `port -D`",
    .explanation = "This header defines CUDA's names as macros, and is included only under an "
                   "option such as USE_ROCM that the port was not given. So the CUDA code was "
                   "ported as if it were not there, and the two may not work together.",
});

class Project {
 public:
  Project(const PortSettings& settings, const Config& config, const Workers& workers)
      : settings_(settings),
        tree_(settings.tree),
        config_(config),
        workers_(workers),
        ports_(tree_.entries.size()),
        is_queued_(tree_.entries.size()) {}

  std::vector<FilePort> run(FileId cuda_unit) && {
    port_each_file(cuda_unit);
    if (cuda_unit != no_file && !std::exchange(ports_[cuda_unit].is_device_unit, true)) {
      views_[cuda_unit].includes_kernels = true;
    }
    const IncludeGraph graph(ports_);
    drop_unchosen_shims();
    share_own_names(graph);
    share_dead_macros(graph);
    find_device_units(graph);
    share_cuda_vectors(graph);
    share_vector_aliases(graph);
    find_c_headers(graph);
    share_device_prototypes(graph);
    find_merged_overloads(graph);
    find_kernels_in_turn(tree_, ports_, graph, views_);
    expand_pasting(settings_, ports_, graph, views_);

    std::vector<FileId> affected;
    for (const auto& [file, view] : views_) {
      if (is_queued_[file] && !view.empty()) affected.push_back(file);
    }
    workers_.for_each("porting", affected.size(), [&](size_t i) {
      ports_[affected[i]] = port_file(settings_, affected[i], views_.at(affected[i]));
    });
    for (auto& [file, finding] : late_findings_)
      ports_[file].findings.push_back(std::move(finding));
    keep_one_library_note(ports_);
    return std::move(ports_);
  }

 private:
  void queue(FileId file, std::vector<FileId>& batch) {
    const std::string& path = tree_.entries[file].path;
    const bool is_ours = folder_of(path) == compat_folder &&
                         !compat_header_text(path.substr(compat_folder.size() + 1)).empty();
    if (is_queued_[file] || is_ours || config_.excludes(path)) return;
    is_queued_[file] = true;
    batch.push_back(file);
  }

  /// A file with any name is source once a source file includes it.
  void port_each_file(FileId cuda_unit) {
    std::vector<FileId> batch;
    for (FileId file = 0; file < tree_.entries.size(); ++file) {
      const Entry& entry = tree_.entries[file];
      const bool is_named = tree_.is_single_file && !is_build_file(entry.path);
      if (entry.kind == EntryKind::file &&
          (is_named || file == cuda_unit || role_of(entry.path) != FileRole::other)) {
        queue(file, batch);
      }
    }
    while (!batch.empty()) {
      workers_.for_each("porting", batch.size(),
                        [&](size_t i) { ports_[batch[i]] = port_file(settings_, batch[i], {}); });
      for (const FileId file : std::exchange(batch, {})) {
        for (const Include& include : ports_[file].facts.includes) queue(include.file, batch);
      }
    }
  }

  Libraries libraries_declared_in(FileId file) const {
    // More than any program takes for itself by chance, or stands in for in a build without a GPU.
    constexpr int names_of_a_copy = 60;
    std::map<Libraries, int> counts;
    Libraries declared = 0;
    for (const OwnName& own : ports_[file].facts.own_names) {
      if (own.kind != DeclarationKind::alias && ++counts[own.name->library] == names_of_a_copy)
        declared |= own.name->library;
    }
    return declared;
  }

  /// Macros in a header that only an unchosen back end includes do not hide CUDA's names.
  void drop_unchosen_shims() {
    std::map<FileId, bool> is_always_unchosen;
    for (const FilePort& port : ports_) {
      for (const Include& include : port.facts.includes) {
        if (ports_[include.file].facts.own_names.empty()) continue;
        is_always_unchosen.try_emplace(include.file, true).first->second &= include.is_unchosen;
      }
    }
    const auto is_macro = [](const OwnName& own) { return own.kind == DeclarationKind::alias; };
    for (const auto& [file, is_unchosen] : is_always_unchosen) {
      if (!is_unchosen || std::erase_if(ports_[file].facts.own_names, is_macro) == 0) continue;
      late_findings_.emplace_back(file, Finding{.kind = &own_back_end,
                                                .file = tree_.entries[file].path,
                                                .message = "the port does not use this header"});
    }
  }

  /// `#if __CUDA_ARCH__ >= 900` / `#define HAS_TMA` makes the code under `#ifdef HAS_TMA` dead too.
  /// That only decides what is reported, so only files with errors are ported again for it.
  void share_dead_macros(const IncludeGraph& graph) {
    const auto is_error = [](const Finding& f) { return f.kind->severity == Severity::error; };
    for (FileId file = 0; file < ports_.size(); ++file) {
      if (std::ranges::none_of(ports_[file].findings, is_error)) continue;
      std::map<std::string_view, bool> is_live;
      for (const FileId other : graph.closure(file)) {
        for (const auto& [macro, live] : ports_[other].facts.conditional_macros)
          is_live[macro] |= live;
      }
      for (const auto& [macro, live] : is_live) {
        if (!live) views_[file].never_defined.emplace_back(macro);
      }
    }
  }

  /// A global definition is the project's own only where CUDA's is not in sight.
  void share_own_names(const IncludeGraph& graph) {
    std::vector<Libraries> visible;
    visible.reserve(ports_.size());
    const Libraries implicit = declared_by(library_named("runtime"));
    for (const FilePort& port : ports_) {
      visible.push_back(port.facts.included_libraries | (port.is_device_unit ? implicit : 0));
    }
    visible = graph.spread(std::move(visible));
    for (FileId file = 0; file < ports_.size(); ++file) {
      if (ports_[file].facts.own_names.empty()) continue;
      const Libraries copied = libraries_declared_in(file) & ~visible[file];
      if (copied != 0) {
        late_findings_.emplace_back(
            file, Finding{.kind = &own_declarations,
                          .file = tree_.entries[file].path,
                          .message = "this file declares a CUDA library's interface itself"});
      }
      for (const FileId other : graph.related(file)) {
        if ((copied & ~visible[other]) != 0)
          views_[other].own_libraries |= copied & ~visible[other];
        const std::vector<const Name*>& used = ports_[other].facts.used_names;
        for (const OwnName& own : ports_[file].facts.own_names) {
          const bool applies = own.is_certain
                                   ? other != file
                                   : ((visible[file] | visible[other]) & own.name->library) == 0;
          if (applies && std::binary_search(used.begin(), used.end(), own.name)) {
            views_[other].own_names.push_back(own);
          }
        }
      }
    }
  }

  /// Host code that has CUDA's types only through a header of the project's is told of one of them.
  void share_cuda_vectors(const IncludeGraph& graph) {
    std::vector<Libraries> visible;
    visible.reserve(ports_.size());
    for (const FilePort& port : ports_) visible.push_back(port.facts.included_libraries);
    visible = graph.gather_unconditional(std::move(visible));
    for (FileId file = 0; file < ports_.size(); ++file) {
      const FileFacts& facts = ports_[file].facts;
      if (facts.uses_vectors && facts.included_libraries == 0 && !ports_[file].is_device_unit &&
          (visible[file] & library_named("runtime")) != 0) {
        views_[file].vector_aliases.emplace("float4", 4);
      }
    }
  }

  void share_vector_aliases(const IncludeGraph& graph) {
    for (FileId file = 0; file < ports_.size(); ++file) {
      const VectorAliases& aliases = ports_[file].facts.vector_aliases;
      if (aliases.empty()) continue;
      for (const FileId other : graph.related(file)) {
        const FileFacts& facts = ports_[other].facts;
        const bool is_plain_host_code = !facts.mentions_device_code && !facts.has_operators &&
                                        (facts.included_libraries | facts.used_libraries) == 0 &&
                                        !ports_[other].is_device_unit &&
                                        !views_[other].includes_kernels;
        if (other != file && !is_plain_host_code)
          views_[other].vector_aliases.insert(aliases.begin(), aliases.end());
      }
    }
  }

  /// A .cpp file that includes kernels can only be meant for `nvcc -x cu`.
  void find_device_units(const IncludeGraph& graph) {
    std::vector<uint32_t> has_kernels;
    has_kernels.reserve(ports_.size());
    for (const FilePort& port : ports_) has_kernels.push_back(port.facts.has_kernels);
    has_kernels = graph.gather_unconditional(std::move(has_kernels));
    for (FileId file = 0; file < ports_.size(); ++file) {
      if (has_kernels[file] != 0 && !ports_[file].is_device_unit &&
          role_of(tree_.entries[file].path) == FileRole::cpp_unit) {
        views_[file].includes_kernels = true;
      }
    }
  }

  void find_c_headers(const IncludeGraph& graph) {
    for (FileId file = 0; file < ports_.size(); ++file) {
      if (ports_[file].is_device_unit || graph.is_included(file) ||
          role_of(tree_.entries[file].path) != FileRole::c_unit)
        continue;
      for (const FileId header : graph.closure(file)) {
        const FileFacts& facts = ports_[header].facts;
        // One with device code is shared with the kernels, and hides its C++ from C by itself.
        if (header != file && facts.used_libraries != 0 && !facts.mentions_device_code) {
          views_[header].is_included_from_c = true;
        }
      }
    }
  }

  /// One with no definition marked __device__ anywhere may have an unmarked one.
  void share_device_prototypes(const IncludeGraph& graph) {
    std::unordered_set<std::string_view> defined;
    for (const FilePort& port : ports_) {
      for (const DeviceFunction& function : port.facts.device_functions) {
        if (!function.is_prototype) defined.insert(function.signature);
      }
    }
    for (FileId file = 0; file < ports_.size(); ++file) {
      std::vector<FileId> related;
      for (const DeviceFunction& function : ports_[file].facts.device_functions) {
        if (!defined.insert(function.signature).second) continue;
        if (related.empty()) related = graph.related(file);
        for (const FileId other : related)
          views_[other].undefined_device_functions.push_back(function);
      }
    }
  }

  void find_merged_overloads(const IncludeGraph& graph) {
    std::map<std::string_view, std::vector<std::pair<FileId, const Overload*>>> by_signature;
    std::set<FileId> need_driver_result;
    for (FileId file = 0; file < ports_.size(); ++file) {
      if (ports_[file].facts.tells_result_types_apart) need_driver_result.insert(file);
      for (const Overload& overload : ports_[file].facts.overloads) {
        by_signature[overload.ported_signature].emplace_back(file, &overload);
      }
    }
    for (const auto& [signature, overloads] : by_signature) {
      for (const auto& [file, driver] : overloads) {
        if (driver->driver_types.empty() || overloads.size() == 1) continue;
        const std::vector<FileId> related = graph.related(file);
        for (const auto& [other_file, other] : overloads) {
          if (other->driver_types.size() >= driver->driver_types.size() ||
              std::find(related.begin(), related.end(), other_file) == related.end()) {
            continue;
          }
          if (contains(driver->driver_types, "CUresult") &&
              !contains(other->driver_types, "CUresult")) {
            need_driver_result.insert(file);
          } else if (!contains(driver->driver_types, "CUdeviceptr")) {
            Finding& finding = late_findings_.emplace_back(file, driver->place).second;
            finding.message =
                fmt::format("under HIP this has the same signature as the one at {}:{}",
                            other->place.file, other->place.line);
          }
          break;
        }
      }
    }
    const Libraries driver = library_named("driver");
    for (const FileId file :
         graph.related(std::vector(need_driver_result.begin(), need_driver_result.end()))) {
      if ((ports_[file].facts.used_libraries & driver) != 0)
        views_[file].keeps_driver_result = true;
    }
  }

  const PortSettings& settings_;
  const Tree& tree_;
  const Config& config_;
  const Workers& workers_;
  std::vector<FilePort> ports_;
  std::vector<bool> is_queued_;
  std::map<FileId, ProjectView> views_;
  std::vector<std::pair<FileId, Finding>> late_findings_;
};

}  // namespace

Defines parse_defines(const std::vector<std::string>& definitions) {
  Defines defines;
  for (std::string_view value : definitions) {
    const std::string_view name = take_until(value, '=');
    defines[std::string(name)] = {true, value.empty() ? 1 : integer_value(value)};
  }
  return defines;
}

std::vector<FilePort> port_project(const PortSettings& settings, const Config& config,
                                   const Workers& workers, FileId cuda_unit) {
  return Project(settings, config, workers).run(cuda_unit);
}

std::vector<CompileUnit> compile_units(const Tree& tree, std::span<const FilePort> ports) {
  const IncludeGraph graph(ports);
  std::vector<CompileUnit> units;
  for (FileId file = 0; file < ports.size(); ++file) {
    const FileRole role = role_of(tree.entries[file].path);
    const bool is_lone_header = tree.is_single_file && role == FileRole::header;
    if (role == FileRole::other || (role == FileRole::header && !is_lone_header) ||
        graph.is_included(file)) {
      continue;
    }
    CompileUnit unit{.file = tree.entries[file].path,
                     .is_device_code = ports[file].is_device_unit || is_lone_header ||
                                       (ports[file].failed && role == FileRole::cuda_unit)};
    bool uses_hip = unit.is_device_code;
    for (const FileId part : graph.closure(file)) {
      uses_hip |= ports[part].facts.includes_hip;
      if (ports[part].encoding.is_utf16()) unit.utf16_files.push_back(tree.entries[part].path);
      for (const Include& include : ports[part].facts.includes) {
        std::vector<std::string>& folders = unit.include_folders;
        if (!include.is_beside &&
            std::find(folders.begin(), folders.end(), include.folder) == folders.end()) {
          folders.push_back(include.folder);
        }
      }
    }
    if (uses_hip) units.push_back(std::move(unit));
  }
  return units;
}

}  // namespace crosswarp
