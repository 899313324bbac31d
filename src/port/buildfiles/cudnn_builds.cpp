#include "port/buildfiles/cudnn_builds.h"

#include <fmt/core.h>

#include "base/text.h"
#include "port/buildfiles/build_names.h"
#include "port/cudnn/headers.h"
#include "toolchain/cuda_libraries.h"

namespace crosswarp {
namespace {

constexpr std::string_view cudnn_root = "${CROSSWARP_CUDNN_ROOT}";

/// Empty if `path` is nothing that the stand-in has.
std::string make_answer_for(std::string_view path) {
  path = unquoted(path);
  if (path.ends_with('/')) path.remove_suffix(1);
  if (is_one_of(last_part(path),
                {"cudnn.h", "cudnn_version.h", "cudnn_frontend.h", "cudnn_frontend_version.h"})) {
    return fmt::format("$(CROSSWARP_CUDNN_HEADERS)/{}", last_part(path));
  }
  if (contains(last_part(path), "libcudnn.so")) return "$(CROSSWARP_GRAPH_LIBRARY)";
  std::string_view rest = from_frontend_folder(path);
  const bool is_frontend = !take_until(rest, '/').empty() && is_one_of(rest, {"", "include"});
  return is_frontend ? "$(CROSSWARP_CUDNN_FOLDER)" : "";
}

/// The same place in the stand-in, if `argument` is a path into a checkout of the frontend.
bool move_to_stand_in(BuildFile& file, const CMakeArgument& argument) {
  std::string_view rest = from_frontend_folder(argument.text);
  if (take_until(rest, '/').empty()) return false;
  const std::string inside(rest.substr(0, rest.find_last_not_of('/') + 1));
  if (!is_one_of(inside, {"", "include"}) && !stand_in_cudnn().contains(inside)) return false;
  file.replace(argument.whole,
               fmt::format("\"{}{}{}\"", cudnn_root, inside.empty() ? "" : "/", inside));
  return true;
}

bool fetches_frontend(const CMakeCommand& command) {
  return std::ranges::any_of(command.arguments, [](const CMakeArgument& argument) {
    return contains(lower_case(argument.text), "/cudnn-frontend");
  });
}

}  // namespace

void port_cudnn_probe(BuildFile& file, std::string_view word,
                      std::span<const std::string_view> values) {
  if (contains(word, "CROSSWARP_")) return;
  std::string answer = make_answer_for(word);
  for (size_t i = 0; answer.empty() && i < values.size(); ++i) answer = make_answer_for(values[i]);
  if (!answer.empty()) file.replace(word, answer);
}

void port_cudnn_command(BuildFile& file, const CMakeCommand& command) {
  const std::vector<CMakeArgument>& arguments = command.arguments;
  if (!file.links_graph_library || arguments.empty() ||
      !contains(lower_case(command.whole), "cudnn")) {
    return;
  }
  if (command.name == "fetchcontent_declare") {
    if (arguments.size() < 2 || !fetches_frontend(command)) return;
    const bool overrides = command.has("OVERRIDE_FIND_PACKAGE");
    file.replace(
        from_to(arguments[1].whole, arguments.back().whole),
        fmt::format("SOURCE_DIR \"{}\"{}", cudnn_root, overrides ? " OVERRIDE_FIND_PACKAGE" : ""));
  } else if (command.name == "add_subdirectory") {
    // A folder outside the project needs a build folder of its own.
    if (move_to_stand_in(file, arguments[0]) &&
        is_one_of(command.argument(1), {"", "EXCLUDE_FROM_ALL", "SYSTEM"})) {
      file.insert_after(arguments[0].whole, " cudnn_frontend");
    }
  } else if (command.name == "include") {
    move_to_stand_in(file, arguments[0]);
  } else if (is_one_of(command.name, {"if", "elseif"})) {
    for (size_t i = 1; i < arguments.size(); ++i) {
      if (is_one_of(arguments[i - 1].text, {"EXISTS", "IS_DIRECTORY"}))
        move_to_stand_in(file, arguments[i]);
    }
  } else if (command.name.starts_with("find_") && command.has("NO_DEFAULT_PATH")) {
    file.remove(arguments[command.find("NO_DEFAULT_PATH")].whole);
  }
}

std::string stand_in_cudnn_commands() {
  std::string commands;
  for (const auto& [path, text] : stand_in_cudnn())
    commands += fmt::format("crosswarp_write_cudnn({} [=[\n{}]=])\n", path, text);
  for (const std::string_view name : find_cuda_library("cudnn")->names)
    commands += fmt::format("crosswarp_link_cudnn({})\n", name);
  return commands;
}

}  // namespace crosswarp
