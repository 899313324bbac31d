#include "port/buildfiles/toolkit_paths.h"

#include <cctype>

#include "base/text.h"
#include "port/buildfiles/build_names.h"

namespace crosswarp {
namespace {

bool starts_with_digit(std::string_view text) {
  return !text.empty() && std::isdigit(static_cast<unsigned char>(text[0])) != 0;
}

/// Takes `folder` off the front of `path`, if it is there whole.
bool take_folder(std::string_view& path, std::string_view folder) {
  if (!path.starts_with(folder) || (path.size() > folder.size() && path[folder.size()] != '/'))
    return false;
  path.remove_prefix(folder.size());
  return true;
}

}  // namespace

size_t toolkit_root_length(std::string_view path) {
  const size_t at = path.find("/cuda");
  if (!path.starts_with('/') || at == std::string_view::npos) return 0;
  const auto end_of_part = [&](size_t from) { return std::min(path.find('/', from), path.size()); };
  size_t end = end_of_part(at + 1);
  const std::string_view tail = path.substr(at + 5, end - at - 5);
  const bool is_in_version =
      tail.empty() && end < path.size() && starts_with_digit(path.substr(end + 1));
  if (is_in_version) end = end_of_part(end + 1);
  const bool has_dash = tail.starts_with('-');
  if (is_in_version || starts_with_digit(tail.substr(has_dash ? 1 : 0))) return end;

  // Elsewhere, a folder named cuda may be anyone's.
  const std::string_view above = path.substr(0, at);
  const bool is_usual = is_one_of(above, {"/usr/local", "/opt", "/usr/lib", "/usr"}) ||
                        above.starts_with("/opt/nvidia");
  const bool has_masked_version = has_dash && tail.size() > 1 && tail[1] < ' ';
  return is_usual && (tail.empty() || has_masked_version) ? end : 0;
}

std::string path_in_rocm(std::string_view rest) {
  if (rest.starts_with("//")) rest.remove_prefix(1);
  if (rest.starts_with("/targets/")) rest.remove_prefix(std::min(rest.find('/', 9), rest.size()));
  if (!take_folder(rest, "/lib64") && !take_folder(rest, "/lib") && !take_folder(rest, "/compat"))
    return std::string(rest);
  take_folder(rest, "/stubs");
  return "/lib" + std::string(rest);
}

bool has_twin_in_rocm(std::string_view rest) {
  return !take_folder(rest, "/samples") && !take_folder(rest, "/extras") &&
         !take_folder(rest, "/nvvm") && !rest.starts_with("/version.");
}

bool report_toolkit_program(BuildFile& file, std::string_view word) {
  const std::string_view name = last_part(word);
  const std::optional<std::string_view> help = build_name("program", name);
  if (help) file.report(build_toolkit_kind, word, "ROCm has no " + std::string(name), *help);
  return help.has_value();
}

}  // namespace crosswarp
