#include <fmt/core.h>

#include "binary/driver_floors.h"
#include "doctor/checks.h"
#include "doctor/fixes.h"
#include "doctor/wording.h"

namespace crosswarp::doctor {
namespace {

const FindingKind symbol_version_missing({
    "symbol-version-missing",
    Severity::error,
    "a library is older than a file that uses it",
    "install a newer library, or an older build of what needs it; never replace glibc",
    "Users see \"version `GLIBCXX_3.4.32' not found\". The file was built on a newer system, or "
    "conda's own libstdc++ is older than the compiler that built it.",
});

struct VersionNeed {
  Failure where;
  loader::MissingVersion missing;
};

/// "GLIBCXX_" of "GLIBCXX_3.4.32".
std::string_view version_family(std::string_view name) {
  return name.substr(0, name.find_first_of("0123456789"));
}

bool is_older_version(std::string_view left, std::string_view right) {
  return binary::compare_dotted(left.substr(version_family(left).size()),
                                right.substr(version_family(right).size())) < 0;
}

/// The newest of each family.
std::vector<std::string> newest_versions(const std::vector<std::string_view>& names) {
  std::vector<std::string> newest;
  for (const auto& family : grouped(names, version_family)) {
    newest.emplace_back(*std::ranges::max_element(family, is_older_version));
  }
  return newest;
}

std::string newer_library_step(const Exam& exam, const VersionNeed& need) {
  const loader::LoadedFile& provider = *need.missing.provider;
  const packages::Package* user = exam.package_of(need.missing.by->path);
  const std::string rebuild =
      user ? fmt::format("install an older release of {}, or build it from source here", user->name)
           : fmt::format("build {} again on this system", shown(need.missing.by->path));
  if (need.missing.version->name.starts_with("GLIBC_")) {
    return rebuild + "; or use a newer system or container, but never replace glibc";
  }
  if (provider.name() != need.missing.version->file && fs::is_symlink(provider.path)) {
    return fmt::format("remove the link {}, and install the real {}", shown(provider.path),
                       need.missing.version->file);
  }
  const packages::Package* owner = exam.ownership.owner(provider.path);
  if (!owner || owner->installer == packages::Installer::dpkg) {
    return fmt::format("install a newer {}; or {}", provider.name(), rebuild);
  }
  if (const std::string command = command_to_agree(exam, user, owner); !command.empty()) {
    return command;
  }
  return upgrade_command(*owner);
}

}  // namespace

void check_symbol_version_missing(Exam& exam) {
  std::vector<VersionNeed> needs;
  for (Unresolved& failure : exam.failures.unresolved) {
    for (const loader::MissingVersion& each : failure.versions) needs.push_back({failure, each});
    failure.versions.clear();
  }
  std::erase_if(exam.failures.unresolved, [](const Unresolved& each) { return each.is_empty(); });
  // glibc is several files.
  const auto provider_of = [](const VersionNeed& need) {
    return need.missing.version->name.starts_with("GLIBC_") ? nullptr : need.missing.provider->elf;
  };
  for (const std::vector<VersionNeed>& same : grouped(needs, provider_of)) {
    const loader::LoadedFile& provider = *same[0].missing.provider;
    std::vector<std::string> needers;
    std::vector<std::string_view> wanted;
    for (const VersionNeed& need : same) {
      add_once(needers, exam.named(need.missing.by->path));
      wanted.push_back(need.missing.version->name);
      exam.blame_build(exam.package_of(need.missing.by->path));
    }
    std::vector<std::string_view> defined = provider.elf->defined_versions;
    std::erase_if(defined, [&](std::string_view name) {
      return std::ranges::count(wanted, version_family(name), version_family) == 0;
    });
    exam.report(symbol_version_missing, same[0].where,
                fmt::format("{} need{} version {} of {}, chosen through {}. {}", listed(needers, 3),
                            needers.size() == 1 ? "s" : "", listed(newest_versions(wanted)),
                            exam.named(provider.path), why_chosen(provider, same[0].missing.by),
                            defined.empty() ? "It defines no version of that kind."
                                            : fmt::format("The newest that it defines is {}.",
                                                          listed(newest_versions(defined)))),
                newer_library_step(exam, same[0]));
  }
}

}  // namespace crosswarp::doctor
