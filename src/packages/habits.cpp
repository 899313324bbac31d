#include "packages/habits.h"

#include <algorithm>
#include <map>

#include "base/resources.h"
#include "base/text.h"
#include "packages/requirement.h"

namespace crosswarp::packages {
namespace {

constexpr size_t python_source_limit_bytes = size_t{16} << 20;

struct HabitRow {
  std::string_view habit, key, argument, init_text;
};

const std::vector<HabitRow>& habit_rows() {
  static const auto rows = [] {
    std::vector<HabitRow> all;
    for_each_row(resource("data/packages/habits.tsv"),
                 [&](Row row) { all.push_back({row[0], row[1], row[2], row[3]}); });
    return all;
  }();
  return rows;
}

bool depends_on(const Package& package, std::string_view pattern) {
  return std::ranges::any_of(package.requirements, [pattern](const std::string& text) {
    const std::optional<Requirement> requirement = parse_requirement(text);
    return requirement && matches_import_path(pattern, normalized_name(requirement->name));
  });
}

bool selects(const HabitRow& row, const ModuleTraits& module) {
  if (row.key == "if-under") return matches_import_path(row.argument, module.import_path);
  if (row.key == "if-requires") return module.owner && depends_on(*module.owner, row.argument);
  return row.key == "if-needs" && std::ranges::any_of(module.needed, [&](const std::string& name) {
           return name.starts_with(row.argument);
         });
}

std::string python_source(const fs::path& path) {
  Result<std::string> text = read_file(path, python_source_limit_bytes);
  return text ? std::move(*text) : "";
}

bool init_has(const HabitRow& row, const Environment& environment) {
  for (const fs::path& site : environment.site_packages) {
    const std::string source = python_source(site / row.habit / "__init__.py");
    if (!source.empty()) return contains(source, row.init_text);
  }
  return false;
}

}  // namespace

std::vector<LoadStep> steps_before(const ModuleTraits& module, const Environment& environment) {
  using enum LoadStep::Action;
  static const std::map<std::string_view, LoadStep::Action> actions = {
      {"global", global},
      {"local", local},
      {"retry-if-absent", retry_if_absent},
      {"retry-if-failed", retry_if_failed},
      {"wheels", wheels},
      {"wheels-needed", wheels_needed},
      {"siblings", siblings},
      {"then-opens", then_opens}};
  std::vector<LoadStep> steps;
  std::string_view selected;
  for (const HabitRow& row : habit_rows()) {
    const auto action = actions.find(row.key);
    if (action == actions.end()) {
      if (selects(row, module)) selected = row.habit;
    } else if (row.habit == selected && (row.init_text.empty() || init_has(row, environment))) {
      steps.push_back({action->second, row.argument});
    }
  }
  return steps;
}

const ListedModule* find_listed_module(std::string_view import_path) {
  static const auto modules = [] {
    std::vector<ListedModule> rows;
    for_each_row(resource("data/packages/modules.tsv"),
                 [&](Row row) { rows.push_back({row[0], row[1] == "optional", row[2]}); });
    return rows;
  }();
  for (const ListedModule& module : modules) {
    if (matches_import_path(module.pattern, import_path)) return &module;
  }
  return nullptr;
}

bool loads_with_ctypes(const LibraryFile& module) {
  fs::path folder = module.path.parent_path();
  for (auto levels = std::ranges::count(module.import_path, '/'); levels > 0; --levels) {
    const std::string source = python_source(folder / "__init__.py");
    for (std::string_view line : split(source, '\n')) {
      const std::string_view code = take_until(line, '#');
      if (contains(code, "CDLL(") || contains(code, "LoadLibrary(")) return true;
    }
    folder = folder.parent_path();
  }
  return false;
}

std::string build_tag(const Package& package) {
  if (const size_t plus = package.version.find('+'); plus != std::string::npos) {
    return package.version.substr(plus + 1);
  }
  // PyPI refuses local versions, so PyTorch's wheels there keep the tag only in version.py.
  const std::string source = python_source(package.folder / package.name / "version.py");
  for (std::string_view line : split(source, '\n')) {
    if (!line.starts_with("__version__") || !contains(line, package.version + "+")) continue;
    take_until(line, '+');
    return std::string(line.substr(0, line.find_first_of("'\"")));
  }
  return "";
}

}  // namespace crosswarp::packages
