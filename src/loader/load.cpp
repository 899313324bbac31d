#include "loader/load.h"

#include <fmt/core.h>

#include <algorithm>

namespace crosswarp::loader {
namespace {

std::string describe_place(const SearchFolder& where) {
  switch (where.rule) {
    case Rule::rpath:
    case Rule::runpath:
      return fmt::format("{} {} of {}", to_string(where.rule),
                         where.entry.empty() ? "''" : where.entry, where.owner->path);
    case Rule::library_path:
      return fmt::format("LD_LIBRARY_PATH entry {}",
                         where.entry.empty() ? "'' (the working directory)" : where.entry);
    case Rule::system:
      return "default folder " + where.folder;
    default:
      return std::string(to_string(where.rule));
  }
}

}  // namespace

std::string_view to_string(Rule rule) {
  switch (rule) {
    case Rule::path:
      return "path";
    case Rule::already_loaded:
      return "already loaded";
    case Rule::rpath:
      return "RPATH";
    case Rule::library_path:
      return "LD_LIBRARY_PATH";
    case Rule::runpath:
      return "RUNPATH";
    case Rule::cache:
      return "ld.so.cache";
    case Rule::system:
      return "default folder";
  }
  return {};
}

std::string Lookup::reason() const {
  if (where.rule == Rule::already_loaded && file != nullptr) {
    const Lookup& first = *file->found;
    const bool has_user =
        first.by != nullptr && (first.cause == Cause::needed || first.cause == Cause::dlopen);
    return fmt::format("already loaded{}, by {}", has_user ? " for " + first.by->path : "",
                       first.reason());
  }
  if (cause == Cause::interpreter) return "PT_INTERP";
  if (cause != Cause::ld_preload && cause != Cause::preload_file) return describe_place(where);
  const std::string list = cause == Cause::ld_preload ? "LD_PRELOAD" : "/etc/ld.so.preload";
  return where.rule == Rule::path ? list : fmt::format("{} and {}", list, describe_place(where));
}

std::string_view LoadedFile::name() const {
  return elf->soname.empty() ? std::string_view(path).substr(path.rfind('/') + 1) : elf->soname;
}

bool Load::succeeded() const {
  return !needs_broken_file && missing_versions.empty() && refused_stacks.empty() &&
         std::ranges::none_of(lookups, &Lookup::is_fatal) &&
         std::ranges::all_of(missing_symbols, &MissingSymbol::is_lazy);
}

const LoadedFile* find_definition(const std::vector<const LoadedFile*>& scope,
                                  const binary::SymbolKey& key) {
  const auto found = std::ranges::find_if(
      scope, [&](const LoadedFile* file) { return file->elf->symbols().defines(key); });
  return found == scope.end() ? nullptr : *found;
}

}  // namespace crosswarp::loader
