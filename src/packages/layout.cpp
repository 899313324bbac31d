// Finds an environment's interpreter and site-packages the way Python does, without running it.

#include <fmt/core.h>

#include <algorithm>

#include "base/process.h"
#include "base/text.h"
#include "packages/environment.h"
#include "packages/folders.h"

namespace crosswarp::packages {
namespace {

constexpr size_t setting_limit_bytes = size_t{1} << 20;

bool is_site_name(const fs::path& folder) {
  return folder.filename() == "site-packages" || folder.filename() == "dist-packages";
}

/// "python3.11" and "python3.13t" give "3.11" and "3.13"; anything else nothing.
std::string version_in(std::string_view name) {
  if (!name.starts_with("python3.")) return "";
  name.remove_prefix(std::string_view("python").size());
  return std::string(name.substr(0, name.find_first_not_of("0123456789.")));
}

std::string venv_setting(const fs::path& prefix, std::string_view key) {
  const Result<std::string> text = read_file(prefix / "pyvenv.cfg", setting_limit_bytes);
  if (!text) return "";
  for (std::string_view line : split(*text, '\n')) {
    if (trim(take_until(line, '=')) == key) return std::string(trim(line));
  }
  return "";
}

void add_site(Layout& layout, const fs::path& folder) {
  if (!is_folder(folder)) return;
  const fs::path real = real_path(folder);
  if (std::ranges::count(layout.site_packages, real) == 0) layout.site_packages.push_back(real);
}

void add_sites_under(Layout& layout, const fs::path& prefix) {
  for (const char* lib : {"local/lib", "local/lib64", "lib", "lib64"}) {
    for (const FolderEntry& entry : list_folder(prefix / lib)) {
      if (!entry.name.starts_with("python") && !entry.name.starts_with("pypy")) continue;
      const std::string version = version_in(entry.name);
      if (!layout.python_version.empty() && !version.empty() && version != layout.python_version) {
        continue;
      }
      add_site(layout, prefix / lib / entry.name / "site-packages");
      add_site(layout, prefix / lib / entry.name / "dist-packages");
    }
  }
}

fs::path python_in(const fs::path& prefix) {
  for (const char* name : {"bin/python", "bin/python3"}) {
    if (is_file(prefix / name)) return prefix / name;
  }
  return {};
}

Layout layout_of_prefix(const fs::path& prefix, const fs::path& python) {
  Layout layout{.prefix = prefix, .python = python};
  if (!python.empty()) layout.python_version = version_in(real_path(python).filename().native());
  add_sites_under(layout, prefix);
  if (layout.site_packages.empty()) {
    // The interpreter that it links to has been upgraded since.
    layout.python_version.clear();
    add_sites_under(layout, prefix);
  }
  if (layout.python_version.empty() && !layout.site_packages.empty()) {
    layout.python_version = version_in(layout.site_packages[0].parent_path().filename().native());
  }
  if (venv_setting(prefix, "include-system-site-packages") == "true") {
    add_sites_under(layout, fs::path(venv_setting(prefix, "home")).parent_path());
  }
  return layout;
}

Layout layout_of_site(const fs::path& site) {
  Layout layout{.python_version = version_in(site.parent_path().filename().native()),
                .site_packages = {site}};
  const fs::path lib = site.parent_path().parent_path();
  if (!is_site_name(site) || !lib.filename().native().starts_with("lib")) return layout;
  layout.prefix = lib.parent_path();
  const fs::path exact = layout.prefix / "bin" / ("python" + layout.python_version);
  layout.python = python_in(layout.prefix);
  if (is_file(exact) && real_path(exact) != real_path(layout.python)) layout.python = exact;
  for (const fs::path& other : layout_of_prefix(layout.prefix, layout.python).site_packages) {
    if (is_file(layout.prefix / "pyvenv.cfg")) add_site(layout, other);
  }
  return layout;
}

/// $PYTHONPATH and the user's own site-packages come before those of the prefix.
Layout with_folders_of_the_user(Layout layout) {
  Layout first;
  const std::string python_path = environment_variable("PYTHONPATH");
  for (const std::string_view folder : split(python_path, ':')) {
    const auto is_record = [](const FolderEntry& entry) { return entry.name.ends_with("-info"); };
    if (std::ranges::any_of(list_folder(folder), is_record)) add_site(first, folder);
  }
  const bool is_isolated = is_file(layout.prefix / "pyvenv.cfg") &&
                           venv_setting(layout.prefix, "include-system-site-packages") != "true";
  if (!is_isolated && environment_variable("PYTHONNOUSERSITE").empty()) {
    add_site(first, fmt::format("{}/.local/lib/python{}/site-packages",
                                environment_variable("HOME"), layout.python_version));
  }
  for (const fs::path& site : layout.site_packages) add_site(first, site);
  layout.site_packages = std::move(first.site_packages);
  return layout;
}

/// The interpreter that pyenv's shim in `shims` would start.
fs::path python_behind_shim(const fs::path& shims) {
  std::string version = environment_variable("PYENV_VERSION");
  const auto read_version = [&version](const fs::path& file) {
    if (!version.empty()) return;
    if (const Result<std::string> text = read_file(file, setting_limit_bytes)) version = *text;
  };
  for (fs::path folder = real_path("."); folder.has_relative_path();
       folder = folder.parent_path()) {
    read_version(folder / ".python-version");
  }
  read_version(shims.parent_path() / "version");
  version.resize(std::min(version.size(), version.find_first_of(": \r\n")));
  const fs::path python = python_in(shims.parent_path() / "versions" / version);
  return python.empty() ? "/usr/bin/python3" : python;
}

}  // namespace

Result<Layout> find_layout(const fs::path& folder) {
  std::error_code error;
  if (const fs::directory_iterator probe(folder, error); error) {
    return file_error("read", folder.native(), error.value());
  }
  const fs::path real = real_path(folder);
  if (is_site_name(real)) return layout_of_site(real);
  Layout layout = layout_of_prefix(real, python_in(real));
  if (layout.site_packages.empty() && !is_folder(real / "conda-meta")) return layout_of_site(real);
  return layout;
}

std::optional<Layout> layout_around(const fs::path& file) {
  for (fs::path folder = real_path(fs::absolute(file).parent_path()); folder.has_relative_path();
       folder = folder.parent_path()) {
    if (is_site_name(folder)) return layout_of_site(folder);
    if (is_file(folder / "pyvenv.cfg") || is_folder(folder / "conda-meta")) {
      return layout_of_prefix(folder, python_in(folder));
    }
    // What `pip install --target` makes has no telling name.
    const auto is_record = [](const FolderEntry& each) {
      return each.name.ends_with(".dist-info");
    };
    if (std::ranges::any_of(list_folder(folder), is_record)) return layout_of_site(folder);
  }
  return std::nullopt;
}

std::optional<Layout> layout_of_python(const fs::path& python) {
  if (!is_file(python)) return std::nullopt;
  const fs::path beside = real_path(fs::absolute(python).parent_path()).parent_path();
  const fs::path prefix =
      is_file(beside / "pyvenv.cfg") ? beside : real_path(python).parent_path().parent_path();
  Layout layout = with_folders_of_the_user(layout_of_prefix(prefix, fs::absolute(python)));
  if (layout.site_packages.empty()) return std::nullopt;
  return layout;
}

std::optional<Layout> active_layout() {
  const auto from_variable = [](const char* name) -> std::optional<Layout> {
    const std::string prefix = environment_variable(name);
    if (prefix.empty() || !is_folder(prefix)) return std::nullopt;
    return with_folders_of_the_user(layout_of_prefix(real_path(prefix), python_in(prefix)));
  };
  if (std::optional<Layout> layout = from_variable("VIRTUAL_ENV")) return layout;
  if (std::optional<Layout> layout = from_variable("CONDA_PREFIX")) return layout;
  for (const char* name : {"python", "python3"}) {
    fs::path python = find_program(name);
    if (python.parent_path().filename() == "shims")
      python = python_behind_shim(python.parent_path());
    if (std::optional<Layout> layout = layout_of_python(python)) return layout;
  }
  return std::nullopt;
}

}  // namespace crosswarp::packages
