#include "loader/binding.h"

#include <algorithm>

#include "base/text.h"

namespace crosswarp::loader {
namespace {

using binary::SymbolReference;

/// The file that DT_VERNEED calls `name`; null if it did not load.
const LoadedFile* version_provider(const LoadedFile& file, std::string_view name,
                                   const Process& process) {
  const auto needed = std::ranges::find(file.elf->needed, name);
  if (needed == file.elf->needed.end()) return process.find(name);
  return file.needed[needed - file.elf->needed.begin()]->file;
}

void check_versions(Load& load, const LoadedFile& file, const Process& process) {
  for (const binary::NeededVersion& version : file.elf->needed_versions) {
    const LoadedFile* provider = version_provider(file, version.file, process);
    if (provider == nullptr || version.is_weak) continue;
    const std::vector<std::string_view>& defined = provider->elf->defined_versions;
    if (!defined.empty() && std::ranges::find(defined, version.name) == defined.end()) {
      load.missing_versions.push_back({&file, provider, &version});
    }
  }
}

bool scope_has_outcome(const Load& load, Lookup::Outcome outcome) {
  const auto has_it = [&](const Lookup* lookup) { return lookup->outcome == outcome; };
  return std::ranges::any_of(load.scope, [&](const LoadedFile* file) {
    return std::ranges::any_of(file->needed, has_it);
  });
}

/// Tells which unresolved symbols are faults of their own.
class Excuses {
 public:
  Excuses(const Load& load, const Process& process)
      : load_(load),
        process_(process),
        lacks_library_(scope_has_outcome(load, Lookup::Outcome::missing) ||
                       scope_has_outcome(load, Lookup::Outcome::corrupt)),
        assumes_library_(scope_has_outcome(load, Lookup::Outcome::assumed)) {}

  bool cover(const LoadedFile& file, const SymbolReference& reference) const {
    const std::string_view name = reference.key.name;
    if (std::ranges::any_of(process_.system().assumed_symbol_prefixes,
                            [&](const std::string& prefix) { return name.starts_with(prefix); })) {
      return true;
    }
    if (reference.version_file.empty()) {
      return lacks_library_ || (assumes_library_ && could_be_the_drivers(file, name));
    }
    return version_provider(file, reference.version_file, process_) == nullptr ||
           std::ranges::any_of(load_.missing_versions, [&](const MissingVersion& missing) {
             return missing.by == &file && missing.version->name == reference.key.version;
           });
  }

 private:
  /// The driver exports no C++, and nothing named after another library: ncclFoo is libnccl's.
  static bool could_be_the_drivers(const LoadedFile& file, std::string_view symbol) {
    constexpr size_t shortest_telling_stem = 4;
    return !symbol.starts_with("_Z") && std::ranges::none_of(file.needed, [&](const Lookup* each) {
      if (each->file == nullptr || !each->name.starts_with("lib")) return false;
      const std::string_view stem =
          std::string_view(each->name).substr(3, each->name.find_first_of(".-") - 3);
      return stem.size() >= shortest_telling_stem && contains(symbol, stem);
    });
  }

  const Load& load_;
  const Process& process_;
  bool lacks_library_;
  bool assumes_library_;
};

}  // namespace

void check_bindings(Load& load, const Process& process, Binding binding) {
  if (load.files.empty()) return;
  std::vector<const binary::ElfFile*> scope;
  scope.reserve(load.scope.size());
  for (const LoadedFile* file : load.scope) scope.push_back(file->elf);
  const Excuses excuses(load, process);
  for (const LoadedFile& file : load.files) {
    if (file.found->cause == Cause::interpreter) continue;
    check_versions(load, file, process);
    const bool defers_calls =
        binding == Binding::lazy && !file.elf->binds_now && !process.system().binds_now;
    for (const SymbolReference* reference : process.file_cache().unresolved(*file.elf, scope)) {
      if (!excuses.cover(file, *reference)) {
        load.missing_symbols.push_back({&file, reference, defers_calls && reference->is_call_only});
      }
    }
  }
}

}  // namespace crosswarp::loader
