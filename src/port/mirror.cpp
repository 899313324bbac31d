// Clears away the outputs whose source is gone, makes the folders, writes the files in parallel,
// and records what it wrote. A run that is cut short leaves whole files, which the next recognises.
#include "port/mirror.h"

#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>

#include <map>
#include <set>

#include "base/hash.h"
#include "port/output_folder.h"

namespace crosswarp {
namespace {

const FindingKind link_leaves_tree({
    .id = "link-leaves-tree",
    .severity = Severity::warning,
    .title = "a symbolic link leads out of the source tree",
    .help = "port a folder that holds its target too, or replace the link with a copy",
    .explanation = "Links are mirrored, not followed. In the output this one still leads to the "
                   "same place, so any CUDA code there is not ported.",
});

/// A link within the tree must lead to the ported file, and one that leaves it must not dangle.
std::string mirrored_target(const Tree& tree, const Entry& link, std::vector<Finding>& findings) {
  const fs::path folder = (tree.root / link.path).parent_path();
  const fs::path inside = (fs::path(folder_of(link.path)) / link.target).lexically_normal();
  if (inside.is_relative() && *inside.begin() != "..") return link.target;
  const fs::path target = real_path(folder / link.target);
  if (is_within(target, tree.root)) return target.lexically_relative(folder);
  std::error_code missing;
  if (!fs::exists(target, missing)) return link.target;
  if (fs::is_directory(target, missing) || role_of(link.path) != FileRole::other) {
    findings.push_back(
        {.kind = &link_leaves_tree,
         .file = link.path,
         .message = fmt::format("this leads to {}, which is not ported", target.native())});
  }
  return inside.is_absolute() ? link.target : target.native();
}

/// Threads that create entries in one folder wait for each other, so each takes a run of its own.
void in_runs(const Workers& workers, size_t count, const std::function<void(size_t)>& work) {
  const size_t length = std::clamp<size_t>(count / 16, 4, 32);
  workers.for_each("writing", (count + length - 1) / length, [&](size_t run) {
    for (size_t i = run * length; i < std::min(count, (run + 1) * length); ++i) work(i);
  });
}

class Mirror {
 public:
  Mirror(const PortedTree& ported, OutputFolder& folder, const fs::path& output, PortReport& report)
      : ported_(ported), tree_(ported.tree), folder_(folder), report_(report) {
    const fs::path source = tree_.is_single_file ? tree_.root / tree_.entries[0].path : tree_.root;
    origin_ = static_cast<uint32_t>(hash_bytes(source.lexically_relative(output).native()));
  }

  Result<> run(const Workers& workers) {
    remove_stale_outputs();
    const std::vector<FileId> files = make_folders_and_links(workers);
    std::vector<Outcome> outcomes(files.size());
    in_runs(workers, files.size(), [&](size_t i) { outcomes[i] = write_file(files[i]); });
    for (size_t i = 0; i < files.size(); ++i) record(files[i], std::move(outcomes[i]));

    if (const Result<> made = folder_.make_folder(std::string(compat_folder), 0777); !made)
      return made;
    for (const std::string& path : report_.compat_headers) {
      if (tree_.find(path) != no_file) continue;
      Outcome outcome = folder_.put({path, Output::Kind::bytes, ported_.shipped_bytes(path)});
      if (outcome.content_hash) folder_.manifest[path] = {*outcome.content_hash, 0};
      if (outcome.finding) report_.findings.push_back(std::move(*outcome.finding));
    }
    Result<> closed = folder_.close();
    for (auto entry = folders_.rbegin(); entry != folders_.rend(); ++entry) {
      chmod(folder_.path_of((*entry)->path).c_str(), (*entry)->mode);
    }
    return closed;
  }

 private:
  void remove_stale_outputs() {
    // What could not be listed this time may well still exist.
    if (std::any_of(tree_.findings.begin(), tree_.findings.end(),
                    [](const Finding& finding) { return finding.kind == &file_error_kind; })) {
      return;
    }
    std::vector<std::string> stale;
    for (const auto& [path, record] : folder_.manifest) {
      if (record.origin == origin_ && tree_.find(path) == no_file) stale.push_back(path);
    }
    for (const std::string& path : stale) {
      if (folder_.remove_if_ours(path)) {
        report_.removed.push_back(path);
        std::string_view parent = folder_of(path);
        while (!parent.empty() && rmdir(folder_.path_of(parent).c_str()) == 0)
          parent = folder_of(parent);
      }
      folder_.manifest.erase(path);
    }
  }

  /// Makes the folders one depth at a time, and returns those that could not be made.
  std::set<std::string_view> make_all_folders(const Workers& workers) {
    std::map<ptrdiff_t, std::vector<const Entry*>> by_depth;
    for (const Entry& entry : tree_.entries) {
      if (entry.kind == EntryKind::folder)
        by_depth[std::count(entry.path.begin(), entry.path.end(), '/')].push_back(&entry);
    }
    std::set<std::string_view> blocked;
    for (const auto& level : by_depth) {
      const std::vector<const Entry*>& entries = level.second;
      std::vector<Result<>> made(entries.size());
      in_runs(workers, entries.size(), [&](size_t i) {
        if (blocked.contains(folder_of(entries[i]->path))) return;
        made[i] = folder_.make_folder(entries[i]->path, entries[i]->mode | S_IRWXU);
      });
      for (size_t i = 0; i < entries.size(); ++i) {
        if (!made[i]) report_.findings.push_back(file_finding(entries[i]->path, made[i].error()));
        if (made[i] && !blocked.contains(folder_of(entries[i]->path))) {
          folders_.push_back(entries[i]);
        } else {
          blocked.insert(entries[i]->path);
        }
      }
    }
    return blocked;
  }

  /// Returns the regular files that now have a folder to go to.
  std::vector<FileId> make_folders_and_links(const Workers& workers) {
    const std::set<std::string_view> blocked = make_all_folders(workers);
    std::vector<FileId> files;
    for (FileId file = 0; file < tree_.entries.size(); ++file) {
      const Entry& entry = tree_.entries[file];
      if (blocked.contains(folder_of(entry.path))) {
        report_.files[file].status = FileStatus::failed;
      } else if (entry.kind == EntryKind::file) {
        files.push_back(file);
      } else if (entry.kind == EntryKind::symlink) {
        record(file, folder_.put({entry.path, Output::Kind::symlink,
                                  mirrored_target(tree_, entry, report_.findings)}));
      }
    }
    return files;
  }

  Outcome write_file(FileId file) const {
    const Entry& entry = tree_.entries[file];
    if (!ported_.is_changed(file)) {
      return folder_.put({entry.path, Output::Kind::copy, tree_.path_of(file), entry.mode});
    }
    Result<std::string> bytes = ported_.ported_bytes(file);
    if (!bytes) return {.finding = file_finding(entry.path, bytes.error())};
    return folder_.put({entry.path, Output::Kind::bytes, std::move(*bytes), entry.mode});
  }

  void record(FileId file, Outcome outcome) {
    FileReport& entry = report_.files[file];
    entry.written = outcome.written;
    if (outcome.content_hash) folder_.manifest[entry.path] = {*outcome.content_hash, origin_};
    if (!outcome.finding) return;
    entry.status =
        outcome.finding->kind == &file_error_kind ? FileStatus::failed : FileStatus::kept;
    report_.findings.push_back(std::move(*outcome.finding));
  }

  const PortedTree& ported_;
  const Tree& tree_;
  OutputFolder& folder_;
  PortReport& report_;
  uint64_t origin_;
  std::vector<const Entry*> folders_;
};

}  // namespace

Result<> check_apart(const Tree& tree, const fs::path& output) {
  if (output == tree.root) {
    return Error{fmt::format("the output folder {} is the source's own", output.native()),
                 "choose another folder, or use --in-place"};
  }
  if (!tree.is_single_file && is_within(tree.root, output) &&
      tree.find(tree.root.lexically_relative(output).begin()->native()) != no_file) {
    return Error{fmt::format("writing to {} would put files inside the source", output.native()),
                 "choose a folder that does not hold the source"};
  }
  std::error_code missing;
  const bool names_a_file =
      fs::exists(output, missing)
          ? !fs::is_directory(output, missing)
          : tree.is_single_file && role_of(output.native()) != FileRole::other;
  if (names_a_file) {
    return Error{fmt::format("{} names a file", output.native()),
                 "-o takes a folder, and the ported files keep their names inside it"};
  }
  return {};
}

Result<> write_mirror(const PortedTree& ported, const fs::path& output, bool force,
                      const Workers& workers, PortReport& report) {
  const auto write_to = [&](const fs::path& root, Placement placement) -> Result<> {
    if (const Result<> made = make_folders(root); !made) return made;
    Result<OutputFolder> folder = OutputFolder::open(root, force);
    if (!folder) return folder.error();
    folder->placement = placement;
    return Mirror(ported, *folder, output, report).run(workers);
  };
  std::error_code error;
  if (fs::exists(output, error)) return write_to(output, Placement::atomic);

  // A new tree is written aside and appears whole, with one rename for all its files.
  if (const Result<> made = make_folders(output.parent_path()); !made) return made;
  const Result<TemporaryFolder> aside = TemporaryFolder::create(output.parent_path());
  if (!aside) return aside.error();

  if (const Result<> written = write_to(aside->path() / "tree", Placement::direct); !written)
    return written;
  fs::rename(aside->path() / "tree", output, error);
  // Another run may have got there first.
  return error ? write_to(output, Placement::atomic) : Result<>();
}

}  // namespace crosswarp
