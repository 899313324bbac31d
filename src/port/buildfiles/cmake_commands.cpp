#include "port/buildfiles/cmake_commands.h"

#include <fmt/core.h>

#include "base/text.h"

namespace crosswarp {

bool names_language(const CMakeCommand& command, std::string_view language,
                    const CMakeVariables& variables) {
  return is_one_of(command.name, {"project", "enable_language"}) &&
         std::ranges::any_of(cmake_words(command, command.name == "project" ? 1 : 0, SIZE_MAX),
                             [&](const CMakeWord& word) {
                               return word.text == language ||
                                      std::ranges::count(variables.values(word.text), language) !=
                                          0;
                             });
}

bool lacks_cxx(const CMakeCommand& command, const CMakeVariables& variables) {
  const auto names = [&](std::string_view each) {
    return names_language(command, each, variables);
  };
  return command.name == "project" && !names("CXX") &&
         (names("C") || names("CUDA") || names("Fortran") || names("NONE"));
}

void report_cmake_steps(BuildFile& file, const CMakeCommand& command) {
  const bool tries_cuda = command.name.starts_with("try_") && contains(command.whole, ".cu");
  if (tries_cuda || is_one_of(command.name, {"cuda_wrap_srcs", "cuda_compile_optix"}) ||
      command.name.starts_with("cuda_link_separable") ||
      command.name.starts_with("cuda_compute_separable")) {
    file.report(build_step_kind, command.spelled_name,
                fmt::format("{} does not take the ported .cu files", command.name),
                tries_cuda ? "set its result for AMD builds" : "list the .cu files in a target");
  }
}

bool has_no_effect(std::string_view text) {
  const CMakeScript script = parse_cmake(text);
  if (script.commands.size() != 1) return false;
  const CMakeCommand& command = script.commands[0];
  const std::vector<CMakeWord> words = cmake_words(command, 0, SIZE_MAX);
  if (command.name == "set")
    return words.size() == 2 && sole_cmake_variable(words[1].text) == words[0].text;
  if (command.name == "add_compile_options") return words.empty();
  return words.size() == 2 &&
         (command.name == "target_compile_options" || words[0].text == "APPEND");
}

void note_cmake_defines(const CMakeFile& cmake, const CMakeCommand& command, GivenFlags& given) {
  if (command.is_nested || !command.name.ends_with("_definitions") ||
      command.name == "remove_definitions") {
    return;
  }
  const fs::path folder = folder_of(cmake.file->path);
  std::vector<std::string> places;
  if (!command.name.starts_with("target_")) places.push_back(folder);
  for (const CMakeCommand& other : cmake.script.commands) {
    if (!command.name.starts_with("target_") || other.argument(0) != command.argument(0) ||
        !(contains(other.name, "add_") || other.name == "target_sources")) {
      continue;
    }
    for (const CMakeArgument& source : other.arguments) {
      if (role_of(source.text) != FileRole::other)
        places.push_back((folder / source.text).lexically_normal());
    }
  }
  for (const CMakeWord& word :
       cmake_words(command, command.name.starts_with("target_") ? 1 : 0, SIZE_MAX)) {
    const std::string_view text = word.text.substr(word.text.starts_with("-D") ? 2 : 0);
    const bool is_certain =
        !word.is_guarded ||
        command.argument(word.argument).starts_with("$<$<COMPILE_LANGUAGE:CUDA>:");
    if (text == "INTERFACE") break;
    if (!is_certain || text.starts_with('-') || text.starts_with('/') ||
        is_one_of(text, {"PUBLIC", "PRIVATE"}))
      continue;
    for (const std::string& place : places) given.define(place, text);
  }
}

}  // namespace crosswarp
