#include "doctor/wording.h"

#include <fmt/core.h>

#include "base/text.h"

namespace crosswarp::doctor {

std::string shown(const fs::path& path) {
  if (path.is_absolute() && path == path.lexically_normal()) return path;
  const fs::path whole = fs::absolute(path.empty() ? "." : path);
  if (whole.filename() == "." || whole.filename() == "..") return real_path(whole);
  return real_path(whole.parent_path()) / whole.filename();
}

std::string titled(const packages::Package& package) {
  return std::string(trim(package.name + " " + package.version));
}

std::string listed(const std::vector<std::string>& items, size_t most) {
  if (items.size() < 2) return items.empty() ? "" : items[0];
  const size_t first = std::min(items.size() - 1, most);
  const size_t rest = items.size() - first;
  return fmt::format("{} and {}", join(std::span(items).first(first), ", "),
                     rest == 1 ? items.back() : fmt::format("{} more", rest));
}

std::string without_path(std::string message, const std::string& path) {
  if (const size_t at = message.find(path); at != std::string::npos) {
    message.replace(at, path.size(), "it");
  }
  return message;
}

std::string symbol_title(const binary::SymbolKey& symbol) {
  const std::string plain = binary::demangle(symbol.name);
  const std::string raw =
      fmt::format("{}{}{}", symbol.name, symbol.version.empty() ? "" : "@", symbol.version);
  return plain == symbol.name ? raw : fmt::format("{} [{}]", plain, raw);
}

std::string why_chosen(const loader::LoadedFile& file, const loader::LoadedFile* by) {
  const loader::Lookup* lookup = file.found;
  const bool is_preloaded =
      lookup->cause == loader::Cause::ld_preload || lookup->cause == loader::Cause::preload_file;
  if (by && lookup->by != by && !is_preloaded) {
    const auto own = std::ranges::find(by->needed, &file, &loader::Lookup::file);
    if (own != by->needed.end()) lookup = *own;
  }
  const std::string reason = lookup->reason();
  return reason.starts_with("already") ? "being " + reason : reason;
}

}  // namespace crosswarp::doctor
