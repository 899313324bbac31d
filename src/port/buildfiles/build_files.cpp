// Picks out and reads the build files, and hands each to the rules for its kind.
#include "port/buildfiles/build_files.h"

#include "base/hash.h"
#include "base/text.h"
#include "port/buildfiles/build_names.h"
#include "port/buildfiles/cmake_files.h"
#include "port/buildfiles/makefiles.h"
#include "port/buildfiles/other_systems.h"
#include "port/cudnn/cudnn.h"

namespace crosswarp {
namespace {

/// Real ones that people write are under 1 MiB.
constexpr size_t max_build_file_bytes = size_t{16} << 20;

/// What a build wrote is made anew by the ported build.
bool is_generated(std::string_view text) {
  const std::string_view first_line = take_until(text, '\n');
  return contains(first_line, "CMAKE generated file") || contains(first_line, "by automake");
}

class BuildFileReader {
 public:
  BuildFileReader(const Tree& tree, const Config& config, std::span<FilePort> ports)
      : tree_(tree), config_(config), ports_(ports), is_taken_(tree.entries.size()) {}

  /// A file with any name is a Makefile once a Makefile includes it.
  BuildFiles read(const Workers& workers) {
    BuildFiles files;
    std::vector<FileId> batch =
        take([](std::string_view path) { return is_build_file(path) || is_of_other_system(path); });
    while (!batch.empty()) {
      BuildFiles read(batch.size());
      workers.for_each("reading", batch.size(), [&](size_t i) { read[i] = read_one(batch[i]); });
      std::set<std::string_view> included;
      for (std::unique_ptr<BuildFile>& file : read) {
        if (!file) continue;
        if (!is_cmake_file(file->path) && !is_of_other_system(file->path)) {
          for (const std::string_view name : names_included_by_makefile(file->text()))
            included.insert(name);
        }
        files.push_back(std::move(file));
      }
      if (included.empty()) break;
      batch = take([&](std::string_view path) {
        return included.contains(last_part(path)) && role_of(path) == FileRole::other;
      });
    }
    return files;
  }

 private:
  template <class Wanted>
  std::vector<FileId> take(Wanted is_wanted) {
    std::vector<FileId> batch;
    for (FileId file = 0; file < tree_.entries.size(); ++file) {
      const Entry& entry = tree_.entries[file];
      const bool is_source = ports_[file].content_hash != 0;
      if (entry.kind != EntryKind::file || is_taken_[file] || is_source || !is_wanted(entry.path) ||
          last_part(folder_of(entry.path)) == compat_folder ||
          contains(entry.path, "CMakeFiles/") || config_.excludes(entry.path)) {
        continue;
      }
      is_taken_[file] = true;
      batch.push_back(file);
    }
    return batch;
  }

  std::unique_ptr<BuildFile> read_one(FileId id) const {
    const std::string& path = tree_.entries[id].path;
    Result<std::string> bytes = read_file(tree_.path_of(id), max_build_file_bytes);
    if (!bytes) {
      if (is_build_file(path))
        ports_[id] = {.findings = {file_finding(path, bytes.error())}, .failed = true};
      return nullptr;
    }
    const uint64_t content_hash = ContentHash::of(*bytes);
    std::optional<DecodedText> decoded = decode(std::move(*bytes));
    if (!decoded || is_generated(decoded->text)) return nullptr;
    auto file = std::make_unique<BuildFile>(id, path, std::move(decoded->text));
    file->port.content_hash = content_hash;
    file->port.encoding = decoded->encoding;
    return file;
  }

  const Tree& tree_;
  const Config& config_;
  std::span<FilePort> ports_;
  std::vector<bool> is_taken_;
};

}  // namespace

bool is_build_file(std::string_view path) { return is_cmake_file(path) || is_makefile(path); }

GivenFlags port_build_texts(const Tree& tree, std::span<const FilePort> ports,
                            const BuildFiles& files) {
  std::vector<BuildFile*> makefiles;
  std::vector<BuildFile*> cmake_files;
  const bool links_graph_library = uses_graph_library(ports);
  for (const std::unique_ptr<BuildFile>& file : files) {
    file->links_graph_library = links_graph_library;
    if (is_of_other_system(file->path)) {
      report_other_system(*file);
    } else {
      (is_cmake_file(file->path) ? cmake_files : makefiles).push_back(file.get());
    }
  }
  GivenFlags given;
  if (makefiles.empty() && cmake_files.empty()) return given;
  const PortedUnits units(tree, ports);
  port_makefiles(makefiles, units, given);
  port_cmake_files(cmake_files, units, given);
  return given;
}

GivenFlags port_build_files(const Tree& tree, const Config& config, const Workers& workers,
                            std::span<FilePort> ports) {
  const BuildFiles files = BuildFileReader(tree, config, ports).read(workers);
  GivenFlags given = port_build_texts(tree, ports, files);
  for (const std::unique_ptr<BuildFile>& file : files) ports[file->id] = std::move(file->port);
  return given;
}

}  // namespace crosswarp
