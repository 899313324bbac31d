#pragma once

#include <vector>

#include "doctor/root.h"

namespace crosswarp::doctor {

/// Where the loader gives up.
struct Failure {
  const Root* root = nullptr;
  const loader::Load* load = nullptr;
  Severity severity = Severity::error;  ///< Less if the process can do without this load.
};

/// A library that was not found, or cannot be loaded.
struct Unloaded : Failure {
  const loader::Lookup* lookup = nullptr;
};

/// All that one file needs and does not get from the libraries that did load.
struct Unresolved : Failure {
  const loader::LoadedFile* by = nullptr;
  std::vector<loader::MissingVersion> versions;
  std::vector<loader::MissingSymbol> symbols;

  bool is_empty() const { return versions.empty() && symbols.empty(); }

  /// Whether the load succeeds, and only a call ends the process.
  bool is_lazy() const {
    return versions.empty() && std::ranges::all_of(symbols, &loader::MissingSymbol::is_lazy);
  }
};

/// Each failure once, however many roots meet it, with the gravest first.
struct Failures {
  std::vector<Unloaded> unloaded;
  std::vector<Unresolved> unresolved;
};

/// A part of cuDNN that cannot be found is left out: `Root::opens` has it.
Failures collect_failures(const std::vector<const Root*>& roots);

/// The library that `symbol` is most likely expected of, by its version or its name; or null.
const loader::LoadedFile* likely_provider(const Unresolved& failure,
                                          const loader::MissingSymbol& symbol);

/// Whether `library` has each version, and each versioned symbol, that `by` expects of `name`.
bool has_versioned_needs(const binary::ElfFile& library, const binary::ElfFile& by,
                         std::string_view name);

/// Removes the elements that `is_taken` picks, and returns them.
template <class T, class Predicate>
std::vector<T> take_if(std::vector<T>& all, Predicate is_taken) {
  std::vector<T> taken;
  std::vector<T> left;
  for (T& each : all) (is_taken(each) ? taken : left).push_back(std::move(each));
  all = std::move(left);
  return taken;
}

/// The elements, gathered by `key_of`, in order of first appearance.
template <class T, class KeyOf>
std::vector<std::vector<T>> grouped(const std::vector<T>& all, KeyOf key_of) {
  std::vector<decltype(key_of(all[0]))> keys;
  std::vector<std::vector<T>> groups;
  for (const T& each : all) {
    auto key = key_of(each);
    const size_t at = std::ranges::find(keys, key) - keys.begin();
    if (at == keys.size()) {
      keys.push_back(std::move(key));
      groups.emplace_back();
    }
    groups[at].push_back(each);
  }
  return groups;
}

template <class T, class Value>
void add_once(std::vector<T>& all, Value&& value) {
  if (std::ranges::find(all, value) == all.end()) all.emplace_back(std::forward<Value>(value));
}

}  // namespace crosswarp::doctor
