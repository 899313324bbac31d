// crosswarp/ in a ported tree has no subfolders, so each of the graph library's headers gets a name
// that starts with "cudnn", and its includes are rewritten to match.
#include "port/cudnn/headers.h"

#include <fmt/core.h>

#include "base/resources.h"
#include "base/text.h"
#include "port/tree.h"

namespace crosswarp {
namespace {

constexpr std::string_view frontend_headers = "runtime/cudnn/";

std::string flat_name(std::string_view path) {
  const std::string_view name = path.substr(path.rfind('/') + 1);
  if (name.starts_with("cudnn")) return std::string(name);
  return fmt::format("cudnn_{}_{}", path.starts_with("include/") ? "graph" : "frontend", name);
}

/// The embedded file that `#include "name"` means in the one at `includer`; empty if there is none.
std::string embedded_header(std::string_view includer, std::string_view name) {
  for (const std::string_view folder : {folder_of(includer), frontend_headers, {"include"}}) {
    std::string path = (fs::path(folder) / name).lexically_normal();
    if (!resource(path).empty()) return path;
  }
  return {};
}

std::map<std::string, std::string> flatten_headers() {
  std::map<std::string, std::string> headers;
  std::vector<std::string> left{"runtime/cudnn_ported/cudnn.h",
                                "runtime/cudnn_ported/cudnn_frontend.h"};
  while (!left.empty()) {
    const std::string path = std::move(left.back());
    left.pop_back();
    const auto [header, is_new] = headers.try_emplace(flat_name(path));
    for (std::string_view rest = is_new ? resource(path) : ""; !rest.empty();) {
      std::string_view line = take_until(rest, '\n');
      if (line.starts_with("#include \"")) {
        take_until(line, '"');
        left.push_back(embedded_header(path, take_until(line, '"')));
        header->second += fmt::format("#include <crosswarp/{}>", flat_name(left.back()));
      }
      header->second.append(line) += '\n';
    }
  }
  return headers;
}

bool holds_file(const fs::path& folder, const char* name) {
  std::error_code ignored;
  return fs::is_regular_file(folder / name, ignored);
}

}  // namespace

const std::map<std::string, std::string>& cudnn_headers() {
  static const std::map<std::string, std::string> headers = flatten_headers();
  return headers;
}

std::map<std::string, std::string> stand_in_cudnn() {
  constexpr std::string_view folder = "runtime/toolkit/cudnn/";
  std::map<std::string, std::string> files;
  for (const auto& [path, text] : resources()) {
    if (path.starts_with(folder)) files.emplace(path.substr(folder.size()), text);
  }
  for (const auto& [package, version] :
       {std::pair("cudnn", "9.19.0"), {"cudnn_frontend", "1.18.0"}}) {
    std::string_view test = resource("runtime/toolkit/rocm/config-version.cmake");
    take_until(test, '\n');
    files[fmt::format("lib/cmake/{0}/{0}-config-version.cmake", package)] =
        fmt::format("set(PACKAGE_VERSION {})\n{}", version, test);
  }
  // Builds read the versions as text, so those are spelled out.
  for (const auto& [name, version] : {std::pair("cudnn.h", "cudnn_version.h"),
                                      {"cudnn_version.h", "cudnn_version.h"},
                                      {"cudnn_frontend.h", "cudnn_frontend_version.h"},
                                      {"cudnn_frontend_version.h", "cudnn_frontend_version.h"}}) {
    files[fmt::format("include/{}", name)] =
        fmt::format("{}#include <crosswarp/{}>\n", cudnn_headers().at(version), name);
  }
  files["include/cudnn_frontend_utils.h"] = files["include/cudnn_frontend.h"];
  return files;
}

std::string_view cudnn_header_name(std::string_view path) {
  const std::string_view name = path.substr(path.rfind('/') + 1);
  if (name.starts_with("cudnn") && name != "cudnn_interface.h") return name;
  const size_t at = path.rfind("cudnn_frontend/");
  const bool is_whole = at != std::string_view::npos && (at == 0 || path[at - 1] == '/');
  return is_whole ? path.substr(at) : std::string_view();
}

bool is_copy_of_cudnn(const fs::path& file) {
  const std::string_view path = file.native();
  const std::string_view name = cudnn_header_name(path);
  // Its JSON library is of use to the project itself.
  if (name.empty() || contains(name, "thirdparty/")) return false;
  const fs::path folder = path.substr(0, path.size() - name.size());
  if (name.starts_with("cudnn_frontend") || name == "cudnn_backend_base.h") {
    return holds_file(folder, "cudnn_frontend_version.h") &&
           holds_file(folder, "cudnn_frontend_utils.h");
  }
  const std::string_view part = name.substr(5, name.find_first_of("_.", 6) - 5);
  return (name == "cudnn.h" ||
          is_one_of(part, {"_adv", "_backend", "_cnn", "_graph", "_ops", "_version"})) &&
         holds_file(folder, "cudnn.h") &&
         (holds_file(folder, "cudnn_backend.h") || holds_file(folder, "cudnn_frontend_utils.h"));
}

std::string_view from_frontend_folder(std::string_view path) {
  if (contains(path, "://")) return {};
  for (std::string_view rest = path; !rest.empty();) {
    const std::string_view tail = rest;
    if (is_one_of(take_until(rest, '/'), {"cudnn-frontend", "cudnn_frontend"})) return tail;
  }
  return {};
}

}  // namespace crosswarp
