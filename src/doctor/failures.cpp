#include "doctor/failures.h"

#include <algorithm>
#include <set>

#include "base/text.h"
#include "packages/libraries.h"

namespace crosswarp::doctor {
namespace {

/// A file and what its DT_NEEDED entries became: processes that share these fail alike.
std::vector<const binary::ElfFile*> with_dependencies(const loader::LoadedFile& file) {
  std::vector<const binary::ElfFile*> files = {file.elf};
  for (const loader::Lookup* lookup : file.needed) {
    if (lookup->file) files.push_back(lookup->file->elf);
  }
  return files;
}

class FailureCollector {
 public:
  void add_lookups(const Failure& where, bool leaves_out_cudnn) {
    for (const loader::Lookup& lookup : where.load->lookups) {
      if (!lookup.failed()) continue;
      const bool is_missing = lookup.outcome == loader::Lookup::Outcome::missing;
      if (is_missing && leaves_out_cudnn && lookup.name.starts_with("libcudnn_")) continue;
      if (!lookups_.emplace(lookup.by ? lookup.by->elf : nullptr, lookup.name).second) continue;
      Unloaded failure{where, &lookup};
      if (!lookup.is_fatal()) failure.severity = std::min(failure.severity, Severity::warning);
      failures.unloaded.push_back(failure);
    }
  }

  void add_symbols(const Failure& where, bool trusts_symbols) {
    std::vector<Unresolved> found;
    const auto entry = [&](const loader::LoadedFile* by) -> Unresolved& {
      const auto known = std::ranges::find(found, by, &Unresolved::by);
      return known != found.end() ? *known : found.emplace_back(Unresolved{where, by});
    };
    for (const auto& each : where.load->missing_versions) entry(each.by).versions.push_back(each);
    for (const auto& each : where.load->missing_symbols) {
      if (trusts_symbols) entry(each.by).symbols.push_back(each);
    }
    for (Unresolved& each : found) {
      if (files_.insert(with_dependencies(*each.by)).second) {
        failures.unresolved.push_back(std::move(each));
      }
    }
  }

  Failures failures;

 private:
  std::set<std::pair<const binary::ElfFile*, std::string>> lookups_;
  std::set<std::vector<const binary::ElfFile*>> files_;
};

/// "c10" of _ZN3c105ErrorC2E…, and "nccl" of ncclCommRegister or __ncclFoo.
std::string_view leading_name(std::string_view symbol) {
  if (!symbol.starts_with("_Z")) {
    symbol.remove_prefix(std::min(symbol.size(), symbol.find_first_not_of('_')));
    return symbol.substr(0, symbol.find_first_not_of("abcdefghijklmnopqrstuvwxyz", 1));
  }
  const size_t digits = symbol.find_first_not_of("_ZNKRTVIS");
  if (digits == std::string_view::npos) return {};
  symbol.remove_prefix(digits);
  const size_t length = std::min(symbol.size(), symbol.find_first_not_of("0123456789"));
  return symbol.substr(length, parse_unsigned(symbol.substr(0, length)).value_or(0));
}

size_t count_kin(const binary::ElfFile& file, std::string_view family) {
  size_t count = 0;
  file.symbols().for_each_definition([&](const binary::SymbolDefinition& each) {
    count += leading_name(each.name) == family ? 1 : 0;
    return true;
  });
  return count;
}

}  // namespace

Failures collect_failures(const std::vector<const Root*>& roots) {
  FailureCollector collector;
  for (const Root* root : roots) {
    // A library that an earlier load missed may be the one that was to lend a symbol.
    bool is_whole = true;
    for (const loader::Load* load : root->loads) {
      const Failure where{root, load, root->limit(Severity::error)};
      collector.add_lookups(where, false);
      collector.add_symbols(where, is_whole);
      is_whole &= std::ranges::none_of(load->lookups, &loader::Lookup::is_fatal);
    }
    for (const loader::KnownOpen& open : root->opens) {
      if (open.is_optional) continue;
      const Severity severity = open.is_essential ? Severity::error : Severity::warning;
      const Failure where{root, open.load, root->limit(severity)};
      const bool is_driver = open.kind == loader::KnownOpen::Kind::driver;
      // A runtime that finds no driver goes on without NVIDIA's GPUs.
      if (is_driver && open.load->request->outcome == loader::Lookup::Outcome::missing) continue;
      collector.add_lookups(where, true);
      collector.add_symbols(where, is_whole);
    }
  }
  std::ranges::stable_sort(collector.failures.unloaded, std::greater(), &Failure::severity);
  std::ranges::stable_sort(collector.failures.unresolved, std::greater(), &Failure::severity);
  return std::move(collector.failures);
}

bool has_versioned_needs(const binary::ElfFile& library, const binary::ElfFile& by,
                         std::string_view name) {
  const auto has_version = [&](const binary::NeededVersion& version) {
    return version.file != name || version.is_weak || library.defined_versions.empty() ||
           std::ranges::count(library.defined_versions, version.name) > 0;
  };
  const auto has_symbol = [&](const binary::SymbolReference& reference) {
    return reference.version_file != name || reference.is_weak ||
           library.symbols().defines(reference.key);
  };
  return std::ranges::all_of(by.needed_versions, has_version) &&
         std::ranges::all_of(by.symbols().references(), has_symbol);
}

const loader::LoadedFile* likely_provider(const Unresolved& failure,
                                          const loader::MissingSymbol& symbol) {
  std::vector<const loader::LoadedFile*> candidates;
  for (const loader::Lookup* lookup : failure.by->needed) {
    if (lookup->file && lookup->name == symbol.reference->version_file) return lookup->file;
    if (lookup->file) candidates.push_back(lookup->file);
  }
  const size_t direct = candidates.size();
  for (const loader::LoadedFile* file : failure.load->scope) {
    if (file != failure.by) add_once(candidates, file);
  }
  const std::string_view family = leading_name(symbol.reference->key.name);
  if (family.empty()) return nullptr;
  const loader::LoadedFile* best = nullptr;
  size_t most = 0;
  for (size_t i = 0; i < candidates.size() && !(best && i >= direct); ++i) {
    if (packages::library_stem(candidates[i]->name()) == "lib" + std::string(family)) {
      return candidates[i];
    }
    // Only a file that it links, or a GPU library, can be meant: libc has kin of every name.
    if (i >= direct && !packages::is_gpu_library(candidates[i]->name())) continue;
    if (candidates[i]->name() == "libc.so.6") continue;
    if (const size_t count = count_kin(*candidates[i]->elf, family); count > most) {
      most = count;
      best = candidates[i];
    }
  }
  return best;
}

}  // namespace crosswarp::doctor
