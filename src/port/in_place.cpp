// Each port in place that changes something makes crosswarp/.backup/N/, with every original as
// files/PATH.orig and an index, in the manifest's format, of what replaced it. All of that is on
// disk before the first source is touched. The suffix keeps a build's globs off the originals.
#include "port/in_place.h"

#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/hash.h"
#include "port/output_folder.h"

namespace crosswarp {
namespace {

/// 0 if there is no backup.
uint64_t latest_backup(const fs::path& root) {
  uint64_t latest = 0;
  std::error_code missing;
  for (const auto& entry : fs::directory_iterator(root / backups_path, missing)) {
    latest = std::max(latest, parse_unsigned(entry.path().filename().native()).value_or(0));
  }
  return latest;
}

fs::path backup_folder(const fs::path& root, uint64_t number) {
  return root / backups_path / std::to_string(number);
}

fs::path original_in(const fs::path& backup, const std::string& path) {
  return backup / "files" / (path + ".orig");
}

Result<> save_original(const Tree& tree, FileId file, const fs::path& backup) {
  const fs::path original = original_in(backup, tree.entries[file].path);
  if (const Result<> made = make_folders(original.parent_path()); !made) return made;
  const Result<uint64_t> copied = copy_file(tree.path_of(file), original, tree.entries[file].mode);
  if (!copied) return copied.error();
  return {};
}

Result<> replace_keeping_owner(const std::string& path, std::string_view bytes, mode_t mode) {
  struct stat before{};
  const bool existed = stat(path.c_str(), &before) == 0;
  Result<> written = write_file(path, bytes, mode);
  // Only root can give a file away, and only root needs to.
  if (written && existed && geteuid() == 0)
    std::ignore = lchown(path.c_str(), before.st_uid, before.st_gid);
  return written;
}

/// Saves the originals and the index. Returns the files that are safe to rewrite.
Result<std::vector<FileId>> back_up(const PortedTree& ported, const fs::path& backup,
                                    PortReport& report) {
  const Tree& tree = ported.tree;
  Manifest index;
  std::vector<FileId> files;
  for (FileId file = 0; file < tree.entries.size(); ++file) {
    if (!ported.is_changed(file)) continue;
    const Result<std::string> bytes = ported.ported_bytes(file);
    const Result<> saved = bytes ? save_original(tree, file, backup) : bytes.error();
    if (!saved) {
      report.files[file].status = FileStatus::failed;
      report.findings.push_back(file_finding(tree.entries[file].path, saved.error()));
      continue;
    }
    index[tree.entries[file].path] = {ContentHash::of(*bytes)};
    files.push_back(file);
  }
  if (files.empty()) return files;
  for (const std::string& path : report.compat_headers) {
    if (access((tree.root / path).c_str(), F_OK) != 0)
      index[path] = {ContentHash::of(ported.shipped_bytes(path))};
  }
  if (const Result<> saved = save_manifest(backup / "index", index); !saved) return saved.error();
  if (const Result<Descriptor> folder = lock_folder(backup)) syncfs(folder->get());
  return files;
}

/// The file is as the port left it, or as it was before: the port may have been cut short.
bool is_untouched(const fs::path& path, const fs::path& original, uint64_t ported_hash) {
  const Result<uint64_t> now = hash_file(path);
  if (!now) return access(path.c_str(), F_OK) != 0;
  const Result<uint64_t> before = hash_file(original);
  return *now == ported_hash || (before && *now == *before);
}

}  // namespace

Result<> write_in_place(const PortedTree& ported, bool force, PortReport& report) {
  const Tree& tree = ported.tree;
  Result<OutputFolder> folder = OutputFolder::open(tree.root, force);
  if (!folder) return folder.error();
  const fs::path backup = backup_folder(tree.root, latest_backup(tree.root) + 1);
  const Result<std::vector<FileId>> files = back_up(ported, backup, report);
  if (!files) return files.error();
  if (!files->empty()) report.backup = backup.lexically_relative(tree.root);

  if (!report.compat_headers.empty()) {
    if (const Result<> made = folder->make_folder(std::string(compat_folder), 0777); !made)
      return made;
    for (const std::string& path : report.compat_headers) {
      Outcome outcome = folder->put({path, Output::Kind::bytes, ported.shipped_bytes(path)});
      if (outcome.content_hash) folder->manifest[path] = {*outcome.content_hash};
      if (outcome.finding) report.findings.push_back(std::move(*outcome.finding));
    }
    if (const Result<> closed = folder->close(); !closed) return closed;
  }
  for (const FileId file : *files) {
    const Result<std::string> bytes = ported.ported_bytes(file);
    const Result<> written =
        bytes ? replace_keeping_owner(tree.path_of(file), *bytes, tree.entries[file].mode)
              : bytes.error();
    report.files[file].written = static_cast<bool>(written);
    if (written) continue;
    report.files[file].status = FileStatus::failed;
    report.findings.push_back(file_finding(tree.entries[file].path, written.error()));
  }
  return {};
}

Result<UndoReport> undo_port(const fs::path& source, bool force) {
  std::error_code ignored;
  const fs::path real = real_path(source);
  const fs::path root = fs::is_regular_file(real, ignored) ? real.parent_path() : real;
  Result<OutputFolder> folder = OutputFolder::open(root, force);
  if (!folder) return folder.error();
  const fs::path backup = backup_folder(root, latest_backup(root));
  if (!fs::exists(backup, ignored)) {
    return Error{fmt::format("{} has no port in place to undo", source.native()),
                 "name the folder that `port --in-place` was given"};
  }
  const Result<Manifest> index = load_manifest(backup / "index");
  if (!index) return index.error();
  if (root != real && !index->contains(real.filename().native())) {
    return Error{fmt::format("the latest port in {} was not of {}", root.native(), source.native()),
                 "undo the folder's ports first, latest first"};
  }
  for (const auto& [path, record] : *index) {
    if (!force && !is_untouched(root / path, original_in(backup, path), record.content_hash)) {
      return Error{fmt::format("{} has been edited since the port", (root / path).native()),
                   "nothing was changed; --force discards the edit"};
    }
  }

  UndoReport report;
  for (const auto& [path, record] : *index) {
    const fs::path original = original_in(backup, path);
    if (folder_of(path) == compat_folder && !fs::exists(original, ignored)) {
      if (fs::remove(root / path, ignored)) report.removed.push_back(path);
      folder->manifest.erase(path);
      continue;
    }
    const Result<std::string> bytes = read_file(original);
    if (!bytes) return bytes.error();
    const auto mode = static_cast<mode_t>(fs::status(original, ignored).permissions());
    if (const Result<> written = replace_keeping_owner(root / path, *bytes, mode); !written)
      return written.error();
    report.restored.push_back(path);
  }
  // Originals that the index does not list are not ours to delete.
  for (const std::string& path : report.restored) fs::remove(original_in(backup, path), ignored);
  for (const auto& entry : fs::recursive_directory_iterator(backup / "files", ignored)) {
    if (!entry.is_directory(ignored)) {
      return Error{fmt::format("{} is damaged", (backup / "index").native()),
                   fmt::format("copy back the originals left in {}", (backup / "files").native())};
    }
  }
  fs::remove_all(backup, ignored);
  if (!folder->manifest.empty()) {
    if (const Result<> closed = folder->close(); !closed) return closed.error();
  } else {
    fs::remove(root / manifest_path, ignored);
  }
  for (const std::string_view emptied : {backups_path, compat_folder})
    rmdir((root / emptied).c_str());
  return report;
}

}  // namespace crosswarp
