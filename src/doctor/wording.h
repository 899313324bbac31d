#pragma once

#include <string>
#include <vector>

#include "loader/load.h"
#include "packages/package.h"

namespace crosswarp::doctor {

/// Absolute, and without the `..` that a search path leaves in it. Links keep their names.
std::string shown(const fs::path& path);

/// "torch 2.8.0".
std::string titled(const packages::Package& package);

/// "a", "a and b", "a, b and c". Past `most`, the rest are counted.
std::string listed(const std::vector<std::string>& items, size_t most = 8);

/// What an error says of `path`, with "it" for the path.
std::string without_path(std::string message, const std::string& path);

/// The demangled name, with the mangled one that the loader prints.
std::string symbol_title(const binary::SymbolKey& symbol);

/// The rule that brought `file` into its process, or that made `lookup` reuse it.
std::string why_chosen(const loader::LoadedFile& file, const loader::LoadedFile* by = nullptr);

}  // namespace crosswarp::doctor
