// Ports each command of each CMake file, has the searches for the toolkit find the packages that
// the ported commands name, and has each project include crosswarp/hip.cmake.
#include "port/buildfiles/cmake_files.h"

#include <fmt/core.h>

#include "base/text.h"
#include "port/buildfiles/build_names.h"
#include "port/buildfiles/cmake_commands.h"
#include "port/buildfiles/cmake_flags.h"
#include "port/buildfiles/cmake_names.h"
#include "port/buildfiles/cudnn_builds.h"

namespace crosswarp {
namespace {

constexpr std::string_view cmake_helper = "hip.cmake";
constexpr std::string_view find_cuda_helper = "find_cuda.cmake";

struct CMakeResult {
  const CMakeFile* cmake = nullptr;
  std::vector<const CMakeCommand*> searches;  ///< For CUDAToolkit.
  std::set<std::string_view> packages;
  bool uses_find_cuda = false;

  BuildFile& file() const { return *cmake->file; }
  bool is_list() const { return last_part(file().path) == "CMakeLists.txt"; }
  bool has(std::string_view name) const {
    return std::ranges::count(cmake->script.commands, name, &CMakeCommand::name) != 0;
  }
};

/// Leaves of a search's arguments only those that suit any package.
std::string search_options(const CMakeCommand& command) {
  std::string options;
  for (const std::string_view option : {"QUIET", "REQUIRED", "GLOBAL"}) {
    if (command.has(option)) options += fmt::format(" {}", option);
  }
  return options;
}

void port_search(CMakeResult& result, const CMakeCommand& command) {
  BuildFile& file = result.file();
  const std::string_view package = command.argument(0);
  const bool is_search = is_one_of(command.name, {"find_package", "find_dependency"});
  const bool is_include = command.name == "include";
  if ((is_search && package == "CUDAToolkit") || (is_include && package == "FindCUDAToolkit")) {
    if (is_include) file.replace(command.spelled_name, "find_package");
    file.replace(from_to(command.arguments.front().whole, command.arguments.back().whole),
                 "hip" + search_options(command));
    result.searches.push_back(&command);
  } else if ((is_search && package == "CUDA") ||
             (is_include && is_one_of(package, {"FindCUDA", "FindCUDA/select_compute_arch"}))) {
    file.replace(command.whole,
                 fmt::format("crosswarp_find_cuda({})", trim(search_options(command))));
    result.uses_find_cuda = true;
  } else if (is_search && !(file.links_graph_library && lower_case(package) == "cudnn")) {
    if (const std::optional<std::string_view> help = build_name("cmake package", package))
      file.report(build_library_kind, package, fmt::format("{} is a package for CUDA", package),
                  *help);
  }
}

class CMakeTree {
 public:
  CMakeTree(std::span<const CMakeFile> files, const PortedUnits& units)
      : variables_(files), units_(units), rules_{variables_, word_rules()} {
    for (const CMakeFile& cmake : files) {
      results_.push_back({&cmake});
      for (const CMakeCommand& command : cmake.script.commands) {
        rules_.has_cuda_language |= names_language(command, "CUDA", variables_);
      }
    }
    for (CMakeResult& result : results_) {
      if (result.is_list()) lists_[folder_of(result.file().path)] = &result;
    }
  }

  void run() {
    for (CMakeResult& result : results_) port_commands(result);
    pass_on_packages();
    for (const CMakeResult& result : results_) add_searches(result);
    std::map<const CMakeResult*, std::string_view> helpers;
    for (const CMakeResult& result : results_) {
      const bool is_needed =
          result.file().is_changed() ||
          (result.has("project") && units_.below(folder_of(result.file().path)).headers);
      if (!is_needed || result.file().path.ends_with(".in")) continue;
      for (const CMakeResult* top : tops_of(result)) {
        if (helpers[top] != find_cuda_helper)
          helpers[top] = result.uses_find_cuda ? find_cuda_helper : cmake_helper;
      }
    }
    for (const CMakeResult& result : results_) include_helper(result, helpers[&result]);
  }

 private:
  WordRules word_rules() const {
    return {.syntax = BuildSyntax::cmake,
            .rocm = "${ROCM_PATH}",
            .is_toolkit =
                [](std::string_view reference) {
                  const std::string_view variable = sole_cmake_variable(reference);
                  return is_build_name("cmake toolkit", variable) ||
                         is_build_name("toolkit variable", variable) ||
                         with_ported_names(reference) == "${ROCM_PATH}";
                },
            .spell = with_ported_names,
            .values = [this](std::string_view text) { return variables_.values(text); },
            .is_shared = [this](std::string_view text) { return variables_.is_shared(text); }};
  }

  /// The CMakeLists.txt files that may read this one, the nearest first.
  std::vector<CMakeResult*> lists_above(const CMakeResult& result) const {
    std::vector<CMakeResult*> above;
    for (std::string_view path = result.file().path; !path.empty();) {
      path = folder_of(path);
      const auto list = lists_.find(path);
      if (list != lists_.end() && list->second != &result) above.push_back(list->second);
    }
    return above;
  }

  /// Where a build that reads this file may start.
  std::vector<const CMakeResult*> tops_of(const CMakeResult& result) const {
    const std::vector<CMakeResult*> above = lists_above(result);
    std::vector<const CMakeResult*> tops;
    if (result.has("project") || above.empty()) tops.push_back(&result);
    for (const CMakeResult* list : above) {
      if (list->has("project") || list == above.back()) tops.push_back(list);
    }
    return tops;
  }

  /// Whether the project that reads this file may have neither C++ nor CUDA among its languages.
  bool may_lack_cxx(const CMakeResult& result) const {
    const auto lacks = [&](const CMakeCommand& command) {
      return lacks_cxx(command, variables_) && !names_language(command, "CUDA", variables_);
    };
    return std::ranges::any_of(tops_of(result), [&](const CMakeResult* top) {
      return std::ranges::any_of(top->cmake->script.commands, lacks);
    });
  }

  void port_commands(CMakeResult& result) {
    BuildFile& file = result.file();
    rules_.words.needs_cxx14 = units_.below(result.is_list() ? folder_of(file.path) : "").cxx14;
    rules_.words.is_ported = std::ranges::any_of(tops_of(result), [](const CMakeResult* top) {
      return top->file().includes_helper(cmake_helper) ||
             top->file().includes_helper(find_cuda_helper);
    });
    for (const CMakeCommand& command : result.cmake->script.commands) {
      const size_t edits = file.port.edits.size();
      // ROCm's packages need the C++ language.
      const bool enables_cuda =
          command.name == "enable_language" && may_lack_cxx(result) && !command.has("CXX");
      if (const size_t cuda = command.find("CUDA");
          cuda < command.arguments.size() && (lacks_cxx(command, variables_) || enables_cuda)) {
        file.replace(command.arguments[cuda].whole, "CXX HIP");
      }
      const size_t standard = command.name == "set" ? command.find("CMAKE_CUDA_STANDARD")
                                                    : command.find("CUDA_STANDARD");
      if (rules_.words.needs_cxx14 && command.argument(standard + 1) == "11")
        file.replace(command.argument(standard + 1), "14");
      port_search(result, command);
      port_cudnn_command(file, command);
      report_cmake_steps(file, command);
      port_cmake_words(file, command, rules_, result.packages);
      port_cmake_names(file, command);
      if (file.port.edits.size() == edits) continue;
      if (has_no_effect(file.ported_text(command.whole))) file.discard(command.whole);
    }
    if (const std::string_view name = result.cmake->script.unfinished;
        !name.empty() && contains(file.text(), "CUDA")) {
      file.report(build_step_kind, name, "this command never ends, so the rest was not ported",
                  "close its bracket or quote, and port again");
    }
  }

  /// A file without a search of its own relies on the nearest one above it, or else on any.
  void pass_on_packages() {
    const auto searches = [](const CMakeResult* result) { return !result->searches.empty(); };
    for (const CMakeResult& result : results_) {
      if (searches(&result) || result.packages.empty()) continue;
      const std::vector<CMakeResult*> above = lists_above(result);
      const auto nearest = std::ranges::find_if(above, searches);
      for (CMakeResult& other : results_) {
        if (nearest == above.end() ? searches(&other) : &other == *nearest)
          other.packages.insert(result.packages.begin(), result.packages.end());
      }
    }
  }

  void add_searches(const CMakeResult& result) const {
    BuildFile& file = result.file();
    for (const CMakeCommand* command : result.searches) {
      const std::string gap = fmt::format("{}{}", file.newline(), file.indent_of(command->whole));
      if (may_lack_cxx(result) && command->name != "find_dependency")
        file.insert_before(command->whole, "enable_language(CXX)" + gap);
      for (const std::string_view package : result.packages) {
        if (package == "hip") continue;
        file.insert_after(command->whole, fmt::format("{}find_package({}{})", gap, package,
                                                      command->has("QUIET") ? " QUIET" : ""));
      }
    }
  }

  /// Before all but cmake_minimum_required, so that it precedes project().
  static void include_helper(const CMakeResult& result, std::string_view helper) {
    BuildFile& file = result.file();
    for (const std::string_view included : {cmake_helper, find_cuda_helper}) {
      if (!file.includes_helper(included)) continue;
      if (helper != find_cuda_helper || included == find_cuda_helper) helper = {};
      add_helper_files(file, included);
    }
    const std::vector<CMakeCommand>& commands = result.cmake->script.commands;
    if (helper.empty() || commands.empty()) return;
    const bool starts_with_version =
        commands.size() > 1 && commands[0].name == "cmake_minimum_required";
    const std::string_view before =
        starts_with_version ? commands[0].whole : file.text().substr(0, 0);
    const std::string_view gap(before.end(), commands[starts_with_version ? 1 : 0].whole.begin());
    const std::string line =
        fmt::format("include(${{CMAKE_CURRENT_LIST_DIR}}/{})", file.path_to_helper(helper));
    if (starts_with_version && !contains(gap, "\n")) {
      file.insert_before(gap, std::string(file.newline()) + line + std::string(file.newline()));
    } else {
      file.add_line(gap, line);
    }
    add_helper_files(file, helper);
  }

  static void add_helper_files(BuildFile& file, std::string_view helper) {
    file.port.build_helpers.insert(file.port.build_helpers.end(), {cmake_helper, helper});
    if (file.links_graph_library) file.port.build_helpers.emplace_back("cudnn.cmake");
  }

  const CMakeVariables variables_;
  const PortedUnits& units_;
  CMakeRules rules_;
  std::vector<CMakeResult> results_;
  std::map<std::string_view, CMakeResult*> lists_;  ///< By folder.
};

}  // namespace

bool is_cmake_file(std::string_view path) {
  const std::string_view name = last_part(path);
  if (is_one_of(name, {"FindCUDA.cmake", "FindCUDAToolkit.cmake", "cmake_install.cmake"}) ||
      last_part(folder_of(path)) == "FindCUDA") {
    return false;
  }
  return name == "CMakeLists.txt" || name.ends_with(".cmake") || name.ends_with(".cmake.in");
}

void port_cmake_files(std::span<BuildFile* const> files, const PortedUnits& units,
                      GivenFlags& given) {
  std::vector<CMakeFile> parsed;
  parsed.reserve(files.size());
  for (BuildFile* file : files) {
    const CMakeFile& cmake = parsed.emplace_back(CMakeFile{file, parse_cmake(file->text())});
    if (last_part(file->path) != "CMakeLists.txt") continue;
    for (const CMakeCommand& command : cmake.script.commands)
      note_cmake_defines(cmake, command, given);
  }
  CMakeTree(parsed, units).run();
}

}  // namespace crosswarp
