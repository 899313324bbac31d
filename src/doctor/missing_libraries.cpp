#include "doctor/missing_libraries.h"

#include <fmt/core.h>

#include <map>

#include "base/resources.h"
#include "base/text.h"
#include "doctor/fixes.h"
#include "doctor/wording.h"
#include "packages/libraries.h"

namespace crosswarp::doctor {
namespace {

/// The requirement as an installed package states it, with its bounds; else `wheel` itself.
std::string as_required(const Exam& exam, const std::string& wheel) {
  const std::string project = wheel.substr(0, wheel.find('='));
  for (const packages::Package* package : exam.gpu_packages) {
    const auto bounds = exam.dependencies.bounds(*package, project);
    if (bounds && !bounds->empty() && !exam.environment.package(project)) return project + *bounds;
  }
  return wheel;
}

std::string debian_package(std::string_view name) {
  std::string package;
  for_each_row(resource("data/doctor/system_libraries.tsv"), [&](Row row) {
    if (row[0] == name) package = row[1];
  });
  return package;
}

}  // namespace

std::vector<Searches> take_missing(Exam& exam,
                                   const std::function<bool(const Unloaded&)>& explains) {
  const Searches taken = take_if(exam.failures.unloaded, [&](const Unloaded& failure) {
    return failure.lookup->outcome == loader::Lookup::Outcome::missing && explains(failure);
  });
  std::map<std::string, std::string> first_to_miss;
  return grouped(taken, [&](const Unloaded& failure) {
    const std::string key = fmt::format("{} {} {}", exam.build_of(failure.root->file.path),
                                        to_string(failure.severity), failure.root->why_optional);
    return first_to_miss.try_emplace(failure.lookup->name, key).first->second;
  });
}

std::vector<std::string> names_in(const Searches& searches) {
  std::vector<std::string> names;
  for (const Unloaded& failure : searches) add_once(names, failure.lookup->name);
  return names;
}

std::string describe_need(const Exam& exam, const Searches& searches) {
  std::vector<std::string> needers;
  for (const Unloaded& failure : searches) {
    const loader::Lookup& lookup = *failure.lookup;
    if (lookup.cause == loader::Cause::ld_preload) {
      add_once(needers, "LD_PRELOAD");
    } else if (lookup.cause == loader::Cause::preload_file) {
      add_once(needers, "/etc/ld.so.preload");
    } else if (failure.severity == searches[0].severity) {
      add_once(needers,
               exam.named(lookup.by ? fs::path(lookup.by->path) : failure.root->file.path));
    }
  }
  const std::vector<std::string> names = names_in(searches);
  std::string text =
      fmt::format("{} need{} {}, which the loader does not find.", listed(needers, 4),
                  needers.size() == 1 ? "s" : "", listed(names, names.size()));
  const fs::path& root = searches[0].root->file.path;
  if (!contains(text, shown(root)) && searches[0].lookup->is_fatal()) {
    text += fmt::format(" That stops {}.", exam.named(root));
  }
  return text;
}

std::string command_to_supply(const Exam& exam, const Searches& searches) {
  std::vector<std::string> wheels;
  std::vector<std::string> debs;
  std::vector<std::string> sonames = names_in(searches);
  const size_t count = sonames.size();
  std::ranges::copy(searches[0].root->needed, std::back_inserter(sonames));
  for (const std::string& name : std::span(sonames).first(count)) {
    const std::string wheel = packages::wheel_requirement(name, cuda_major_of(sonames));
    const std::string deb = debian_package(name);
    if (wheel.empty() && deb.empty()) return "";
    add_once(wheel.empty() ? debs : wheels, wheel.empty() ? deb : as_required(exam, wheel));
  }
  std::vector<std::string> commands;
  if (!wheels.empty()) commands.push_back(install_command(exam, wheels));
  if (!debs.empty()) commands.push_back("sudo apt-get install " + join(debs, " "));
  return join(commands, " && ");
}

}  // namespace crosswarp::doctor
