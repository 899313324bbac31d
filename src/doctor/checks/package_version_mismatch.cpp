#include <fmt/core.h>

#include "doctor/checks.h"
#include "doctor/fixes.h"
#include "doctor/wording.h"
#include "packages/requirement.h"

namespace crosswarp::doctor {
namespace {

const FindingKind package_version_mismatch({
    "package-version-mismatch",
    Severity::error,
    "GPU packages were built for different versions of each other",
    "install versions that agree",
    "Users see \"PyTorch and torchvision were compiled with different CUDA major versions\", or "
    "that the \"source was compiled with\" a newer cuDNN. It is a warning where one GPU package "
    "only "
    "lies outside the bounds that another one states for it.",
});

/// "CUDA 12" of "cu128" and of "cu12torch2.4"; "ROCm 6" of "rocm6.2"; else empty.
std::string stack_of_tag(std::string_view tag) {
  const bool is_rocm = tag.starts_with("rocm");
  if (!is_rocm && !tag.starts_with("cu")) return "";
  tag.remove_prefix(is_rocm ? 4 : 2);
  std::string_view digits = tag.substr(0, tag.find_first_not_of("0123456789"));
  if (digits.empty()) return "";
  if (is_rocm && digits.size() > 1 && !tag.substr(digits.size()).starts_with('.')) {
    digits = digits.substr(0, 1);  // "rocm641"
  } else if (!is_rocm) {
    digits = digits.substr(0, digits.starts_with('1') ? 2 : 1);
  }
  return fmt::format("{} {}", is_rocm ? "ROCm" : "CUDA", digits);
}

void compare_tags_with_torch(Exam& exam) {
  const packages::Package* torch = exam.environment.package("torch");
  const std::string tag = torch ? packages::build_tag(*torch) : "";
  if (stack_of_tag(tag).empty()) return;
  for (const packages::Package& package : exam.environment.packages) {
    if (exam.is_of_one_file && std::ranges::count(exam.gpu_packages, &package) == 0) continue;
    const std::string other = packages::build_tag(package);
    if (stack_of_tag(other).empty() || stack_of_tag(other) == stack_of_tag(tag)) continue;
    if (!exam.requirement_on(package, *torch) || exam.is_build_blamed(&package)) continue;
    const std::string release = package.version.substr(0, package.version.find('+'));
    exam.report(package_version_mismatch, Severity::error,
                fmt::format("{} is built for {} ({}), but {} for {} ({}).", titled(package),
                            stack_of_tag(other), other, titled(*torch), stack_of_tag(tag), tag),
                install_command(exam, {fmt::format("{}=={}+{}", package.name, release, tag)},
                                "--force-reinstall --no-deps", index_for_build(tag)));
    exam.blame_build(&package);
  }
}

void compare_bounds(Exam& exam, const packages::Package& user) {
  std::vector<std::string> wanted;
  std::vector<std::string> installed;
  for (const packages::Package* other : exam.gpu_packages) {
    if (other == &user || exam.is_build_blamed(other)) continue;
    const std::optional<std::string> bounds = exam.requirement_on(user, *other);
    if (!bounds || packages::satisfies(other->version, *bounds).value_or(true)) continue;
    wanted.push_back(other->name + *bounds);
    installed.push_back(titled(*other));
  }
  if (wanted.empty()) return;
  exam.report(package_version_mismatch, Severity::warning,
              fmt::format("{} requires {}, but {} {} installed.", titled(user),
                          listed(wanted, wanted.size()), listed(installed, installed.size()),
                          installed.size() == 1 ? "is" : "are"),
              install_command(exam, wanted));
}

}  // namespace

void check_package_version_mismatch(Exam& exam) {
  compare_tags_with_torch(exam);
  for (const packages::Package* user : exam.gpu_packages) {
    if (!exam.is_build_blamed(user)) compare_bounds(exam, *user);
  }
}

}  // namespace crosswarp::doctor
