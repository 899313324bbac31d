#pragma once

#include "port/buildfiles/make_scope.h"

namespace crosswarp {

/// Judged by the file's name.
bool is_linker_input(std::string_view word);
bool is_unit(std::string_view word);

/// The arguments of a compiler, sorted by kind.
struct CompilerArguments {
  std::vector<std::string_view> inputs;
  std::set<std::string_view> flags;  ///< By the names of their rows.
  bool has_cxx_standard = false;
  bool has_openmp = false;
  bool links_cuda = false;
  bool names_toolkit = false;

  /// `words` are expanded already.
  CompilerArguments(MakeWords words, const MakeScope& scope);

  bool has_any(std::initializer_list<std::string_view> names) const {
    return std::ranges::any_of(names, [&](std::string_view name) { return flags.contains(name); });
  }
  bool has_units() const { return std::ranges::any_of(inputs, is_unit); }
  bool has_objects() const { return std::ranges::any_of(inputs, is_linker_input); }
  bool has_only(FileRole role) const {
    return !has_objects() && has_units() &&
           std::ranges::all_of(inputs, [&](std::string_view input) {
             return !is_unit(input) || role_of(input) == role;
           });
  }
  bool has(FileRole role) const { return std::ranges::count(inputs, role, role_of) != 0; }
  bool is_link() const {
    return !has_any({"-c", "-dc", "-dw", "-E", "-M", "-MM", "-ptx", "-cubin", "-fatbin", "-V"}) ||
           (has_objects() && !has_units());
  }
};

}  // namespace crosswarp
