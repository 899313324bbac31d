#include "loader/file_cache.h"

#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>

namespace crosswarp::loader {
namespace {

using binary::ElfFile;
using binary::SymbolReference;

Probe unreachable_probe(const std::string& path, int error_number) {
  Probe probe{.error = file_error("read", path, error_number)};
  std::error_code not_a_link;
  if (error_number == EACCES) {
    probe.state = Probe::State::denied;
    probe.obstacle = "permission to read it is denied";
  } else if (error_number == ELOOP) {
    probe.is_link_loop = true;
    probe.obstacle = "it is a link that leads back to itself";
  } else if (const fs::path target = fs::read_symlink(path, not_a_link); !not_a_link) {
    probe.obstacle = fmt::format("it is a link to {}, which does not exist", target.native());
  }
  return probe;
}

std::optional<binary::Machine> machine_in_header(const std::string& path) {
  // The loader calls a file that is shorter than its own header corrupt, whatever it is for.
  constexpr uint64_t header_bytes = 64;
  Result<binary::Input> input = binary::Input::open(path);
  if (!input || input->size_bytes() < header_bytes) return std::nullopt;
  return binary::Machine::of_header(input->read({0, header_bytes}));
}

bool changes_identity(const struct stat& status) {
  constexpr mode_t sets_group = S_ISGID | S_IXGRP;
  return ((status.st_mode & S_ISUID) != 0 && status.st_uid != getuid()) ||
         ((status.st_mode & sets_group) == sets_group && status.st_gid != getgid());
}

const ElfFile* first_provider(const std::vector<const ElfFile*>& files, const ElfFile& user,
                              const SymbolReference& reference) {
  const auto found = std::ranges::find_if(files, [&](const ElfFile* file) {
    return (file != &user || !reference.is_copied) && file->symbols().defines(reference.key);
  });
  return found == files.end() ? nullptr : *found;
}

}  // namespace

Probe FileCache::examine(const std::string& path) {
  struct stat status{};
  if (stat(path.c_str(), &status) != 0) return unreachable_probe(path, errno);
  Probe probe{.state = Probe::State::elf, .is_set_id = changes_identity(status)};
  {
    const std::lock_guard lock(mutex_);
    const auto known = files_.find({status.st_dev, status.st_ino});
    if (known != files_.end()) probe.elf = known->second.get();
  }
  if (probe.elf == nullptr) {
    const Result<std::shared_ptr<const ElfFile>> file = ElfFile::open(path);
    if (!file) {
      if (access(path.c_str(), R_OK) != 0) return unreachable_probe(path, errno);
      return {.state = Probe::State::corrupt,
              .machine = machine_in_header(path),
              .error = file.error()};
    }
    const std::lock_guard lock(mutex_);
    probe.elf = files_.try_emplace((*file)->id, *file).first->second.get();
  }
  probe.machine = probe.elf->machine;
  return probe;
}

const Probe& FileCache::probe(const std::string& path) {
  {
    const std::lock_guard lock(mutex_);
    if (const auto known = probes_.find(path); known != probes_.end()) return known->second;
  }
  Probe fresh = examine(path);
  const std::lock_guard lock(mutex_);
  return probes_.try_emplace(path, std::move(fresh)).first->second;
}

Result<const ElfFile*> FileCache::open(const std::string& path) {
  const Probe& found = probe(path);
  if (found.elf == nullptr) return found.error;
  return found.elf;
}

bool FileCache::is_folder(const std::string& path) {
  const std::lock_guard lock(mutex_);
  const auto [entry, is_new] = folders_.try_emplace(path);
  if (is_new) {
    struct stat status{};
    entry->second = stat(path.c_str(), &status) == 0 && S_ISDIR(status.st_mode);
  }
  return entry->second;
}

std::vector<const SymbolReference*> FileCache::unresolved(
    const ElfFile& file, const std::vector<const ElfFile*>& scope) {
  std::optional<Resolution> earlier;
  {
    const std::lock_guard lock(mutex_);
    if (const auto known = resolutions_.find(&file); known != resolutions_.end()) {
      earlier = known->second;
    }
  }
  const auto is_in_scope = [&](const ElfFile* provider) {
    return std::ranges::find(scope, provider) != scope.end();
  };
  Resolution resolution;
  const auto resolve = [&](const SymbolReference& reference) {
    // Any provider will do, and a file has few.
    if (first_provider(resolution.providers, file, reference) != nullptr) return;
    if (const ElfFile* provider = first_provider(scope, file, reference)) {
      resolution.providers.push_back(provider);
    } else {
      resolution.left.push_back(&reference);
    }
  };
  if (earlier && std::ranges::all_of(earlier->providers, is_in_scope)) {
    resolution.providers = std::move(earlier->providers);
    for (const SymbolReference* reference : earlier->left) resolve(*reference);
  } else {
    for (const SymbolReference& reference : file.symbols().references()) {
      if (!reference.is_weak) resolve(reference);
    }
  }
  const std::lock_guard lock(mutex_);
  return (resolutions_[&file] = std::move(resolution)).left;
}

}  // namespace crosswarp::loader
