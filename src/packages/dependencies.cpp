#include "packages/dependencies.h"

#include <algorithm>
#include <set>

#include "base/text.h"

namespace crosswarp::packages {
namespace {

std::set<std::string> extras_of(const Package& package) {
  std::set<std::string> extras;
  for (const std::string_view text : package.requirements) {
    const size_t word = text.find("extra", text.find(';'));
    const size_t quote = text.find_first_of("'\"", word);
    if (quote == std::string_view::npos) continue;
    std::string_view rest = text.substr(quote + 1);
    extras.emplace(take_until(rest, text[quote]));
  }
  return extras;
}

}  // namespace

/// Those that `extra` adds; for no extra, those that always hold.
std::vector<Requirement> Dependencies::requirements(const Package& package,
                                                    std::string_view extra) const {
  std::vector<Requirement> holding;
  const std::string& python = environment_.python_version;
  for (const std::string& text : package.requirements) {
    std::optional<Requirement> each = parse_requirement(text);
    if (each && marker_holds(each->marker, python, extra) &&
        (extra.empty() || !marker_holds(each->marker, python, ""))) {
      holding.push_back(std::move(*each));
    }
  }
  return holding;
}

/// No installer records which extras were asked for. One package may be there by chance, so it
/// takes all of several, or another package that asks for the extra.
bool Dependencies::is_installed(const Package& package, const std::string& extra) const {
  const std::vector<Requirement> added = requirements(package, extra);
  const auto is_there = [this](const Requirement& each) {
    return environment_.package(each.name) != nullptr;
  };
  if (added.empty() || !std::ranges::all_of(added, is_there)) return false;
  const std::string request = package.name + "[" + extra + "]";
  return added.size() > 1 || std::ranges::any_of(environment_.packages, [&](const Package& other) {
           return &other != &package &&
                  std::ranges::any_of(other.requirements, [&](const std::string& text) {
                    return text.starts_with(request);
                  });
         });
}

std::optional<std::string> Dependencies::bounds(const Package& user, std::string_view name) const {
  const auto [entry, is_new] = in_force_.try_emplace(&user);
  std::vector<Requirement>& all = entry->second;
  if (is_new) {
    all = requirements(user, "");
    for (const std::string& extra : extras_of(user)) {
      if (is_installed(user, extra))
        std::ranges::move(requirements(user, extra), std::back_inserter(all));
    }
    for (const Requirement& direct : std::vector(all)) {
      const Package* bundle = direct.extras.empty() ? nullptr : environment_.package(direct.name);
      if (!bundle || !bundle->files.empty()) continue;
      for (const std::string& extra : direct.extras) {
        std::ranges::move(requirements(*bundle, extra), std::back_inserter(all));
      }
    }
    for (Requirement& each : all) each.name = normalized_name(each.name);
  }
  const auto found = std::ranges::find(all, normalized_name(name), &Requirement::name);
  return found == all.end() ? std::nullopt : std::optional(found->bounds);
}

}  // namespace crosswarp::packages
