#include "doctor/fixes.h"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>

#include "base/resources.h"
#include "base/text.h"
#include "doctor/wording.h"
#include "packages/folders.h"
#include "packages/requirement.h"

namespace crosswarp::doctor {
namespace {

using packages::Installer;

std::string shell_words(const std::vector<std::string>& words) {
  std::string line;
  for (const std::string& word : words) line += " " + shell_word(word);
  return line;
}

/// The environment is named, because it need not be the active one.
std::string pip_command(const packages::Layout& layout, bool prefers_uv, const std::string& rest) {
  if (layout.python.empty()) {
    const bool is_loose = layout.prefix.empty() && !layout.site_packages.empty() &&
                          !layout.site_packages[0].native().ends_with("-packages");
    if (!is_loose || !rest.starts_with("install")) return "pip " + rest;
    return fmt::format("pip {} --upgrade --target {}", rest,
                       shell_word(layout.site_packages[0].native()));
  }
  const std::string python = shell_word(layout.python.native());
  const bool has_pip = std::ranges::any_of(
      layout.site_packages, [](const fs::path& site) { return packages::is_folder(site / "pip"); });
  if (prefers_uv && !has_pip) return fmt::format("uv pip {} --python {}", rest, python);
  return fmt::format("{} -m pip {}", python, rest);
}

bool is_made_by_uv(const Exam& exam) {
  return std::ranges::count(exam.environment.packages, Installer::uv,
                            &packages::Package::installer) > 0;
}

packages::Layout layout_of(const packages::Package& package) {
  const Result<packages::Layout> layout = packages::find_layout(package.folder);
  return layout ? *layout : packages::Layout();
}

/// conda's name for a Python package may differ from pip's: pytorch, for torch.
std::string conda_command(const packages::Package& package, std::string_view verb, bool pins) {
  const fs::path prefix = package.is_python ? layout_of(package).prefix : package.folder;
  const std::string name = package.name == "torch" ? "pytorch" : package.name;
  return fmt::format("conda {} --prefix {} {}", verb, shell_word(prefix.native()),
                     shell_word(pins ? name + "=" + package.version : name));
}

std::string index_option(std::string_view index) {
  return index.empty() ? "" : " --index-url " + shell_word(index);
}

/// "==0.23.*" for torchvision beside torch 2.8.0; empty if unknown.
std::string release_beside_torch(std::string_view project, std::string_view torch_version) {
  if (take_until(torch_version, '.') != "2") return "";
  const uint64_t minor = parse_unsigned(take_until(torch_version, '.')).value_or(0);
  std::string bounds;
  for_each_row(resource("data/doctor/torch_companions.tsv"), [&](Row row) {
    if (row[0] != project || minor > parse_unsigned(row[3]).value_or(0)) return;
    bounds = fmt::format("=={}.{}.*", row[1], minor + parse_unsigned(row[2]).value_or(0));
  });
  return bounds;
}

std::vector<std::string> entries_of(std::string_view list, std::string_view separators) {
  std::vector<std::string> entries;
  for (size_t at = 0; !list.empty() && at <= list.size();) {
    const size_t end = std::min(list.size(), list.find_first_of(separators, at));
    entries.emplace_back(list.substr(at, end - at));
    at = end + 1;
  }
  return entries;
}

}  // namespace

std::string shell_word(std::string_view text) {
  const auto is_plain = [](unsigned char each) {
    return (each < 0x80 && std::isalnum(each) != 0) ||
           contains("_-+=.,/:@%", std::string(1, static_cast<char>(each)));
  };
  if (!text.empty() && std::ranges::all_of(text, is_plain)) return std::string(text);
  std::string word = "'";
  for (const char each : text) word += each == '\'' ? std::string("'\\''") : std::string(1, each);
  return word + "'";
}

std::string install_command(const Exam& exam, const std::vector<std::string>& requirements,
                            std::string_view options, std::string_view index) {
  return pip_command(exam.environment, is_made_by_uv(exam),
                     fmt::format("install{}{}{}{}", options.empty() ? "" : " ", options,
                                 shell_words(requirements), index_option(index)));
}

std::string uninstall_command(const Exam& exam, const std::vector<std::string>& names) {
  std::string command =
      pip_command(exam.environment, is_made_by_uv(exam), "uninstall" + shell_words(names));
  return command.starts_with("uv ") ? command : command + " -y";
}

std::string index_for_build(std::string_view tag) {
  std::string index;
  for_each_row(resource("data/doctor/builds.tsv"), [&](Row row) {
    if (row[0] == "index" && tag.starts_with(row[1])) index = fmt::format("{}{}", row[2], tag);
  });
  return index;
}

std::string reinstall_command(const packages::Package& package) {
  if (package.installer == Installer::dpkg) {
    return "sudo apt-get install --reinstall " + shell_word(package.name);
  }
  if (package.installer == Installer::conda) {
    return conda_command(package, "install --force-reinstall", true);
  }
  std::string_view tag = package.version;
  take_until(tag, '+');
  return pip_command(
      layout_of(package), package.installer == Installer::uv,
      fmt::format("install --force-reinstall --no-deps {}{}",
                  shell_word(package.name + "==" + package.version),
                  index_option(package.name.starts_with("torch") ? index_for_build(tag) : "")));
}

std::string upgrade_command(const packages::Package& package) {
  if (package.installer == Installer::dpkg) {
    return "sudo apt-get install --only-upgrade " + shell_word(package.name);
  }
  if (package.installer == Installer::conda) return conda_command(package, "update", false);
  return pip_command(layout_of(package), package.installer == Installer::uv,
                     "install --upgrade " + shell_word(package.name));
}

std::string command_to_agree(const Exam& exam, const packages::Package* user,
                             const packages::Package* provider) {
  if (!user || !provider) return "";
  const std::string bounds = exam.requirement_on(*user, *provider).value_or("");
  const bool is_within_bounds = packages::satisfies(provider->version, bounds).value_or(true);
  if (provider->name != "torch") {
    return is_within_bounds ? "" : install_command(exam, {provider->name + bounds});
  }
  // torch is the user's own choice, so the package that is built on it gives way.
  const std::string release = release_beside_torch(user->name, provider->version);
  if (is_within_bounds && packages::satisfies(user->version, release).value_or(true)) return "";
  const bool has_tag = contains(provider->version, "+");
  return install_command(exam, {user->name + release, "torch==" + provider->version}, "",
                         has_tag ? index_for_build(packages::build_tag(*provider)) : "");
}

std::string variable_command(std::string_view name, std::string_view value) {
  return value.empty() ? fmt::format("unset {}", name)
                       : fmt::format("export {}={}", name, shell_word(value));
}

std::string with_entries(std::string_view list, const std::vector<std::string>& entries) {
  std::vector<std::string> all = entries;
  for (const std::string& entry : entries_of(list, ":")) add_once(all, entry);
  return join(all, ":");
}

bool drop_entry_of(const loader::LoadedFile& file, loader::System& system) {
  const loader::Lookup& lookup = *file.found;
  const bool is_preloaded = lookup.cause == loader::Cause::ld_preload;
  if (!is_preloaded && lookup.where.rule != loader::Rule::library_path) return false;
  std::string& list = is_preloaded ? system.preload : system.library_path;
  std::vector<std::string> entries = entries_of(list, is_preloaded ? ": " : ":;");
  const size_t dropped = std::erase_if(entries, [&](const std::string& entry) {
    if (is_preloaded) return entry == lookup.name;
    return entry == lookup.where.entry ||
           real_path(entry.empty() ? "." : entry) == real_path(lookup.where.folder);
  });
  list = join(entries, ":");
  return dropped > 0;
}

std::string variable_commands(const loader::System& before, const loader::System& after) {
  std::vector<std::string> commands;
  if (before.library_path != after.library_path) {
    commands.push_back(variable_command("LD_LIBRARY_PATH", after.library_path));
  }
  if (before.preload != after.preload) {
    commands.push_back(variable_command("LD_PRELOAD", after.preload));
  }
  return join(commands, "; ");
}

std::string avoid_step(const Exam& exam, const loader::LoadedFile& file) {
  if (loader::System system = exam.host.system; drop_entry_of(file, system)) {
    return variable_commands(exam.host.system, system);
  }
  const loader::Lookup& lookup = *file.found;
  const std::string folder = shown(fs::path(file.path).parent_path());
  if (lookup.cause == loader::Cause::preload_file) {
    return fmt::format("remove {} from /etc/ld.so.preload", lookup.name);
  }
  if (lookup.where.owner) {
    return fmt::format(
        "link {} again without {} in its {}, or change that with patchelf --set-rpath",
        shown(lookup.where.owner->path), folder, to_string(lookup.where.rule));
  }
  if (lookup.where.rule == loader::Rule::cache && !contains(folder, "-linux-gnu")) {
    return fmt::format("take {} out of /etc/ld.so.conf.d, and run sudo ldconfig", folder);
  }
  if (const packages::Package* owner = exam.ownership.owner(file.path)) {
    return fmt::format("uninstall {}, if nothing else needs it", owner->name);
  }
  return fmt::format("move {} out of that folder, and run sudo ldconfig", shown(file.path));
}

}  // namespace crosswarp::doctor
