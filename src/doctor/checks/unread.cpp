// Says what was out of reach, so that silence is not taken for health.
#include <fmt/core.h>

#include "doctor/checks.h"
#include "doctor/wording.h"

namespace crosswarp::doctor {

void check_unread(Exam& exam) {
  for (const Error& error : exam.environment.unreadable) {
    exam.not_checked(fmt::format("A package was left out: {}.", error.message), error.help);
  }
  for (const Module& module : exam.unreadable_modules) {
    exam.not_checked(
        fmt::format("{} is not a library that can be read, so whether it uses a GPU is "
                    "unknown.",
                    exam.named(module.file.path)),
        "");
  }
  if (!exam.host.system.cache_problem.empty()) {
    exam.not_checked(
        fmt::format("The loader's cache was left out: {}.", exam.host.system.cache_problem),
        "sudo ldconfig");
  }
  if (exam.all_roots().empty() && !exam.environment.site_packages.empty()) {
    exam.not_checked(fmt::format("No module in {} needs a GPU library or holds GPU code.",
                                 exam.environment.site_packages[0].string()),
                     "");
  }
}

}  // namespace crosswarp::doctor
