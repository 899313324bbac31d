#include <fmt/core.h>

#include "doctor/checks.h"
#include "doctor/fixes.h"
#include "doctor/wording.h"

namespace crosswarp::doctor {
namespace {

const FindingKind symbol_missing({
    "symbol-missing",
    Severity::error,
    "no loaded library defines a symbol",
    "rebuild against the installed library, or install the version that it was built for",
    "Users see \"undefined symbol\". Most often an extension was built for another release of "
    "torch. It is a warning for a function that a program binds at its first call, because the "
    "program runs until then.",
});

std::string matching_build_step(const Exam& exam, const loader::LoadedFile& by,
                                const loader::LoadedFile* provider) {
  const packages::Package* user = exam.package_of(by.path);
  const packages::Package* owner = provider ? exam.ownership.owner(provider->path) : nullptr;
  if (std::string command = command_to_agree(exam, user, owner); !command.empty()) return command;
  if (user && user == owner) return reinstall_command(*user);
  const std::string subject = user ? user->name : shown(by.path);
  if (!provider) return fmt::format("build {} again, linking the library that defines it", subject);
  const std::string library = owner ? owner->name : std::string(provider->name());
  return fmt::format(
      "build {} again against {}, or install the version of {} that it was built for", subject,
      owner ? titled(*owner) : shown(provider->path), library);
}

}  // namespace

void check_symbol_missing(Exam& exam) {
  std::vector<Unresolved> failures = std::exchange(exam.failures.unresolved, {});
  for (Unresolved& failure : failures) {
    if (failure.is_lazy()) failure.severity = std::min(failure.severity, Severity::warning);
    std::ranges::stable_sort(failure.symbols, {}, &loader::MissingSymbol::is_lazy);
  }
  std::ranges::stable_sort(failures, std::greater(), &Failure::severity);
  struct Lack {
    const Unresolved* failure;
    const loader::LoadedFile* provider;
  };
  std::vector<Lack> lacks;
  lacks.reserve(failures.size());
  for (const Unresolved& each : failures)
    lacks.push_back({&each, likely_provider(each, each.symbols[0])});
  const auto cause_of = [&exam](const Lack& lack) {
    return std::pair(exam.build_of(lack.failure->by->path),
                     lack.provider ? exam.build_of(lack.provider->path) : "");
  };
  for (const std::vector<Lack>& same : grouped(lacks, cause_of)) {
    const auto& [failure, provider] = same[0];
    std::vector<std::string> symbols;
    symbols.reserve(failure->symbols.size());
    for (const auto& each : failure->symbols) symbols.push_back(symbol_title(each.reference->key));
    std::string message = fmt::format("{} needs {}, which no loaded library defines.",
                                      exam.named(failure->by->path), listed(symbols, 3));
    if (provider) {
      message += fmt::format(" It is likely expected of {}, chosen through {}.",
                             exam.named(provider->path), why_chosen(*provider, failure->by));
    }
    if (failure->is_lazy()) message += " The first call of it will end the process.";
    std::vector<std::string> others;
    for (const Lack& lack : std::span(same).subspan(1))
      add_once(others, shown(lack.failure->by->path));
    if (!others.empty()) message += fmt::format(" The same goes for {}.", listed(others, 3));
    exam.blame_build(exam.package_of(failure->by->path));
    exam.report(symbol_missing, *failure, message,
                matching_build_step(exam, *failure->by, provider));
  }
}

}  // namespace crosswarp::doctor
