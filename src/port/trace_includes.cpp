#include "port/trace_includes.h"

#include <fmt/core.h>

#include <map>

#include "base/encoding.h"
#include "port/cudnn/headers.h"
#include "port/port_file.h"

namespace crosswarp {
namespace {

/// With their quotes or brackets. A macro's body counts too, since `#include MACRO` may use it.
std::vector<std::string> included_names(const fs::path& file) {
  Result<std::string> bytes = read_file(file, max_source_bytes);
  const std::optional<DecodedText> decoded = bytes ? decode(std::move(*bytes)) : std::nullopt;
  if (!decoded) return {};
  const Source source(decoded->text);
  std::vector<std::string> names;
  for (const Directive& directive : source.directives()) {
    if (directive.body + 2 < directive.end && source.is(directive.body, "<") &&
        source.is(directive.end - 1, ">")) {
      std::erase(names.emplace_back(source.joined({directive.body, directive.end})), ' ');
    }
    for (TokenIndex at = directive.operand(); at < directive.end; ++at) {
      const std::string_view spelled = source.spelling(at);
      if (source[at].kind == TokenKind::header_name ||
          (at == directive.body && spelled.size() > 2 && spelled.starts_with('"') &&
           role_of(spelled.substr(1, spelled.size() - 2)) != FileRole::other)) {
        names.emplace_back(spelled);
      }
    }
  }
  return names;
}

class Tracer {
 public:
  Tracer(fs::path root, const std::vector<fs::path>& folders) : root_(std::move(root)) {
    for (const fs::path& folder : folders) folders_.push_back(real_path(folder));
  }

  /// False if there is no such file below the root.
  bool add(const fs::path& path) {
    std::error_code missing;
    const fs::path normal = path.lexically_normal();
    const fs::file_status status = fs::status(normal, missing);
    if (!fs::is_regular_file(status) || !is_within(normal, root_)) return false;
    if (add_entry(normal, EntryKind::file, static_cast<mode_t>(status.permissions()) & 0777) &&
        !is_copy_of_cudnn(normal)) {
      pending_.push_back(normal);
    }
    // The compiler walks through every folder of "a/../b.h", so each must be mirrored.
    for (fs::path folder = path.parent_path(); folder.has_relative_path();
         folder = folder.parent_path()) {
      const fs::path walked = (folder / "").lexically_normal().parent_path();
      if (walked != root_ && is_within(walked, root_)) add_entry(walked, EntryKind::folder, 0755);
    }
    return true;
  }

  Tree finish() && {
    while (!pending_.empty()) {
      const fs::path file = pending_.back();
      pending_.pop_back();
      for (const std::string& spelled : included_names(file)) follow(file, spelled);
    }
    Tree tree{root_};
    for (auto& [path, entry] : entries_) tree.entries.push_back(std::move(entry));
    return tree;
  }

 private:
  bool add_entry(const fs::path& path, EntryKind kind, mode_t mode) {
    const std::string relative = path.lexically_relative(root_);
    if (!entries_.try_emplace(relative, Entry{relative, kind, mode}).second) return false;
    if (path.parent_path() != root_) add_entry(path.parent_path(), EntryKind::folder, 0755);
    return true;
  }

  void follow(const fs::path& includer, const std::string& spelled) {
    const std::string name = spelled.substr(1, spelled.size() - 2);
    if (spelled.front() == '"' && add(includer.parent_path() / name)) return;
    for (const fs::path& folder : folders_) {
      if (add(folder / name)) return;
    }
  }

  fs::path root_;
  std::vector<fs::path> folders_;
  std::map<std::string, Entry> entries_;
  std::vector<fs::path> pending_;
};

}  // namespace

Result<Tree> trace_includes(const fs::path& root, const std::vector<fs::path>& files,
                            const std::vector<fs::path>& folders) {
  Tracer tracer(real_path(root), folders);
  for (const fs::path& file : files) {
    if (!tracer.add(real_path(file.parent_path()) / file.filename())) {
      return Error{fmt::format("there is no file {}", file.native()),
                   "check the path, and name source files, not a folder"};
    }
  }
  return std::move(tracer).finish();
}

}  // namespace crosswarp
