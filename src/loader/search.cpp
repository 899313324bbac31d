#include "loader/search.h"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <cctype>
#include <set>

#include "base/text.h"

namespace crosswarp::loader {
namespace {

/// Those of glibc-hwcaps, then every selection of the legacy names, the fullest first.
std::vector<std::string> subfolders_of(const System& system) {
  std::vector<std::string> subfolders;
  subfolders.reserve(system.hwcaps.size());
  for (const std::string& level : system.hwcaps) subfolders.push_back("glibc-hwcaps/" + level);
  const size_t count = system.legacy_hwcaps.size();
  for (size_t selection = (size_t{1} << count) - 1; selection > 0; --selection) {
    std::vector<std::string> names;
    for (size_t i = 0; i < count; ++i) {
      if ((selection >> (count - 1 - i) & 1) != 0) names.push_back(system.legacy_hwcaps[i]);
    }
    subfolders.push_back(join(names, "/"));
  }
  return subfolders;
}

/// Removes NAME or {NAME} from the front of `text`, if it is there.
bool take_token(std::string_view& text, std::string_view name) {
  const bool is_braced = text.starts_with('{');
  const std::string_view inner = text.substr(is_braced ? 1 : 0);
  if (!inner.starts_with(name)) return false;
  const unsigned char next = inner.size() > name.size() ? inner[name.size()] : '\0';
  if (is_braced ? next != '}' : next == '_' || std::isalnum(next) != 0) return false;
  text.remove_prefix(name.size() + (is_braced ? 2 : 0));
  return true;
}

/// A legacy entry has one bit for each of the subfolders that its path ends in.
bool has_supported_legacy_hwcaps(const binary::CacheEntry& entry, const System& system) {
  fs::path folder = entry.path;
  for (int left = std::popcount(entry.legacy_hwcap); left > 0; --left) {
    folder = folder.parent_path();
    if (std::ranges::count(system.legacy_hwcaps, folder.filename().native()) == 0) return false;
  }
  return true;
}

const binary::CacheEntry* best_cache_entry(const System& system, std::string_view name,
                                           const binary::Machine& machine) {
  const binary::CacheEntry* best = nullptr;
  auto best_level = system.hwcaps.end();
  for (const binary::CacheEntry& entry : *system.cache) {
    if (entry.name != name || !entry.is_for(machine)) continue;
    if (entry.hwcaps.empty()) {
      if (best == nullptr && has_supported_legacy_hwcaps(entry, system)) best = &entry;
    } else if (const auto level = std::ranges::find(system.hwcaps, entry.hwcaps);
               level < best_level) {
      best = &entry;
      best_level = level;
    }
  }
  return best;
}

void note_skipped(Lookup& lookup, const std::string& path, std::string reason) {
  if (std::ranges::count(lookup.skipped, path, &Skipped::path) == 0) {
    lookup.skipped.push_back({path, std::move(reason)});
  }
}

bool skips_default_folders(const LoadedFile* by) {
  return by != nullptr && by->elf->skips_default_folders;
}

}  // namespace

Search::Search(FileCache& files, System system)
    : files_(&files),
      system_(std::make_shared<const System>(std::move(system))),
      subfolders_(std::make_shared<const std::vector<std::string>>(subfolders_of(*system_))),
      machine_(system_->machine) {}

void Search::set_program(const LoadedFile& program, bool is_set_id) {
  program_ = &program;
  machine_ = program.elf->machine;
  is_secure_ = is_set_id;
}

bool Search::is_in_default_folder(std::string_view path) const {
  return std::ranges::any_of(system_->default_folders, [&](const std::string& folder) {
    return path.starts_with(folder) && (path.size() == folder.size() || path[folder.size()] == '/');
  });
}

std::optional<std::string> Search::expand(std::string_view text, const LoadedFile* holder) const {
  std::string expanded;
  bool needs_trust = false;
  while (contains(text, "$")) {
    expanded += take_until(text, '$');
    if (take_token(text, "ORIGIN")) {
      const bool is_leading = expanded.empty() && (text.empty() || text.starts_with('/'));
      if (holder == nullptr || (is_secure_ && !is_leading)) return std::nullopt;
      needs_trust = is_secure_ && holder == program_;
      expanded += holder->origin;
    } else if (take_token(text, "PLATFORM")) {
      if (system_->platform.empty()) return std::nullopt;
      expanded += system_->platform;
    } else if (take_token(text, "LIB")) {
      expanded += system_->lib;
    } else {
      expanded += '$';
    }
  }
  expanded += text;
  if (needs_trust && !is_in_default_folder(fs::path(expanded).lexically_normal().native())) {
    return std::nullopt;
  }
  return expanded;
}

void Search::add_folders(std::vector<SearchFolder>& folders, std::string_view list, Rule rule,
                         const LoadedFile* holder) const {
  if (list.empty()) return;
  const bool is_variable = rule == Rule::library_path;
  std::set<std::string> seen;
  for (size_t at = 0; at <= list.size();) {
    const size_t end = std::min(list.find_first_of(is_variable ? ":;" : ":", at), list.size());
    const std::string_view entry = list.substr(at, end - at);
    at = end + 1;
    std::string folder = entry.empty() ? "." : expand(entry, holder).value_or("");
    while (folder.size() > 1 && folder.ends_with('/')) folder.pop_back();
    if (!folder.empty() && seen.insert(folder).second) {
      folders.push_back(
          {rule, std::move(folder), std::string(entry), is_variable ? nullptr : holder});
    }
  }
}

std::vector<SearchFolder> Search::folders(const LoadedFile* by) const {
  if (by == nullptr) by = program_;
  std::vector<SearchFolder> found;
  if (by != nullptr && !by->elf->runpath) {
    for (const LoadedFile* file = by; file != nullptr && file != program_; file = file->loader) {
      add_folders(found, file->elf->rpath.value_or(""), Rule::rpath, file);
    }
    if (program_ != nullptr) {
      add_folders(found, program_->elf->rpath.value_or(""), Rule::rpath, program_);
    }
  }
  if (!is_secure_) add_folders(found, system_->library_path, Rule::library_path, program_);
  if (by != nullptr) add_folders(found, by->elf->runpath.value_or(""), Rule::runpath, by);
  if (!skips_default_folders(by)) {
    for (const std::string& folder : system_->default_folders) {
      found.push_back({Rule::system, folder, folder});
    }
  }
  return found;
}

Search::Step Search::try_file(Lookup& lookup, const std::string& path,
                              const SearchFolder& where) const {
  const Probe& probe = files_->probe(path);
  if (probe.state == Probe::State::absent || probe.state == Probe::State::denied) {
    if (!probe.obstacle.empty()) note_skipped(lookup, path, probe.obstacle);
    return probe.is_link_loop ? Step::leave_list : Step::go_on;
  }
  if (probe.machine && *probe.machine != machine_) {
    note_skipped(lookup, path, "it is for " + probe.machine->name());
    return Step::go_on;
  }
  lookup.path = path;
  lookup.where = where;
  lookup.outcome = probe.elf == nullptr ? Lookup::Outcome::corrupt : Lookup::Outcome::loaded;
  lookup.error = probe.error;
  return Step::stop;
}

Search::Step Search::try_folder(Lookup& lookup, const SearchFolder& where) const {
  if (!files_->is_folder(where.folder)) return Step::go_on;
  const std::string prefix = where.folder == "/" ? "/" : where.folder + '/';
  std::string_view top;
  bool has_top = false;
  for (const std::string_view subfolder : *subfolders_) {
    if (const std::string_view next = subfolder.substr(0, subfolder.find('/')); next != top) {
      top = next;
      has_top = files_->is_folder(prefix + std::string(top));
    }
    if (has_top && try_file(lookup, fmt::format("{}{}/{}", prefix, subfolder, lookup.name),
                            where) == Step::stop) {
      return Step::stop;
    }
  }
  return try_file(lookup, prefix + lookup.name, where);
}

Search::Step Search::try_cache(Lookup& lookup) const {
  const binary::CacheEntry* entry = best_cache_entry(*system_, lookup.name, machine_);
  if (entry == nullptr || (skips_default_folders(lookup.by) && is_in_default_folder(entry->path))) {
    return Step::go_on;
  }
  const std::string folder = fs::path(entry->path).parent_path();
  if (try_file(lookup, entry->path, {Rule::cache, folder, folder}) == Step::stop) return Step::stop;
  note_skipped(lookup, entry->path, "ld.so.cache lists it, but it is gone");
  return Step::go_on;
}

void Search::try_all_places(Lookup& lookup) const {
  const std::vector<SearchFolder> places = folders(lookup.by);
  const auto try_each = [&](std::span<const SearchFolder> some) {
    const SearchFolder* left = nullptr;
    for (const SearchFolder& where : some) {
      if (left != nullptr && left->rule == where.rule && left->owner == where.owner) continue;
      const Step step = try_folder(lookup, where);
      if (step == Step::stop) return true;
      if (step == Step::leave_list) left = &where;
    }
    return false;
  };
  const auto defaults = std::ranges::find(places, Rule::system, &SearchFolder::rule);
  if (try_each({places.begin(), defaults}) || try_cache(lookup) == Step::stop) return;
  try_each({defaults, places.end()});
}

const binary::ElfFile* Search::find(Lookup& lookup) const {
  lookup.outcome = Lookup::Outcome::missing;
  if (!contains(lookup.name, "/")) {
    try_all_places(lookup);
  } else if (const std::optional<std::string> path = expand(lookup.name, lookup.by)) {
    try_file(lookup, *path, {});
  }
  return lookup.failed() ? nullptr : files_->probe(lookup.path).elf;
}

}  // namespace crosswarp::loader
