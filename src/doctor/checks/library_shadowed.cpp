#include <fmt/core.h>

#include "doctor/checks.h"
#include "doctor/fixes.h"
#include "doctor/wording.h"
#include "packages/libraries.h"

namespace crosswarp::doctor {
namespace {

const FindingKind library_shadowed({
    "library-shadowed",
    Severity::error,
    "an unfit copy of a library hides a good one",
    "remove the entry that makes it win, or load the good copy first",
    "Users see \"undefined symbol: __nvJitLinkComplete_12_4\" or a missing version. LD_PRELOAD, "
    "RPATH and LD_LIBRARY_PATH all beat the RUNPATH with which wheels find each other, and a "
    "library "
    "that is already loaded beats them all. It is a note if the copy that wins has all that is "
    "needed of it.",
});

/// A loaded file that lacks something, and a copy that would do.
struct Shadow {
  Unresolved failure;  ///< With only what the copy supplies.
  const loader::LoadedFile* winner;
  Copy good;
};

/// Its files work only with each other, so no other copy of one is a cure.
bool is_of_glibc(const binary::ElfFile& file) {
  return std::ranges::count(file.defined_versions, "GLIBC_PRIVATE") > 0;
}

/// Whether `copy` keeps all that `by` gets from `winner`.
bool can_replace(const binary::ElfFile& copy, const loader::LoadedFile& winner,
                 const Unresolved& failure) {
  if (!has_versioned_needs(copy, *failure.by->elf, winner.name())) return false;
  return std::ranges::all_of(failure.by->elf->symbols().references(), [&](const auto& reference) {
    return reference.is_weak || copy.symbols().defines(reference.key) ||
           !winner.elf->symbols().defines(reference.key) ||
           loader::find_definition(failure.load->scope, reference.key) != &winner;
  });
}

/// Moves out of `failure` what other copies supply, if together they leave no symbol unexplained.
std::vector<Shadow> take_shadows(const Exam& exam, Unresolved& failure) {
  std::vector<Shadow> shadows;
  Unresolved left = failure;
  for (const loader::LoadedFile* winner : failure.load->scope) {
    if (winner == failure.by || left.is_empty() || is_of_glibc(*winner->elf)) continue;
    std::optional<Shadow> best;
    const auto supplied = [](const Shadow& each) {
      return each.failure.versions.size() + each.failure.symbols.size();
    };
    for (const Copy& copy : exam.usable_copies(winner->name())) {
      if (copy.elf == winner->elf || !can_replace(*copy.elf, *winner, failure)) continue;
      Shadow shadow{left, winner, copy};
      std::erase_if(shadow.failure.versions, [&](auto& each) { return each.provider != winner; });
      std::erase_if(shadow.failure.symbols,
                    [&](auto& each) { return !copy.elf->symbols().defines(each.reference->key); });
      if (supplied(shadow) > (best ? supplied(*best) : 0)) best = shadow;
    }
    if (!best) continue;
    const binary::SymbolTable& good = best->good.elf->symbols();
    std::erase_if(left.versions, [&](auto& each) { return each.provider == winner; });
    std::erase_if(left.symbols, [&](auto& each) { return good.defines(each.reference->key); });
    shadows.push_back(*best);
  }
  // An unversioned symbol that no copy has may be expected of the same library.
  const auto is_unversioned = [](const auto& each) { return each.reference->key.version.empty(); };
  const auto is_sure = [&](const Shadow& each) {
    return std::ranges::none_of(each.failure.symbols, is_unversioned);
  };
  if (std::ranges::any_of(left.symbols, is_unversioned) && !std::ranges::all_of(shadows, is_sure)) {
    return {};
  }
  failure = left;
  return shadows;
}

/// The first change of variables after which the root gets a fit copy, with nothing else broken.
std::string unshadow_step(const Exam& exam, const Shadow& shadow) {
  const loader::System& now = exam.host.system;
  std::vector<loader::System> attempts;
  if (loader::System system = now; drop_entry_of(*shadow.winner, system))
    attempts.push_back(system);
  loader::System base = now;
  if (shadow.winner->found->cause == loader::Cause::ld_preload) drop_entry_of(*shadow.winner, base);
  attempts.push_back(base);
  attempts.back().library_path =
      with_entries(now.library_path, {shown(shadow.good.path.parent_path())});
  attempts.push_back(base);
  attempts.back().preload = with_entries(base.preload, {shown(shadow.good.path)});
  const auto count = [](const Failures& all) {
    return all.unloaded.size() + all.unresolved.size();
  };
  const size_t before = count(collect_failures({shadow.failure.root}));
  const loader::System* best = nullptr;
  size_t fewest = before;
  for (const loader::System& system : attempts) {
    const Root again = exam.importer.load(*shadow.failure.root, system);
    const loader::LoadedFile* chosen = again.process.find(shadow.winner->name());
    const size_t after = count(collect_failures({&again}));
    if (chosen && chosen->elf != shadow.winner->elf &&
        (after < fewest || (!best && after == fewest))) {
      best = &system;
      fewest = after;
    }
  }
  return best ? variable_commands(now, *best) : avoid_step(exam, *shadow.winner);
}

void report_shadows(Exam& exam, const std::vector<Shadow>& shadows) {
  const Shadow& first = shadows[0];
  std::string message;
  const auto winner_of = [](const Shadow& each) { return each.winner->elf; };
  for (const std::vector<Shadow>& same : grouped(shadows, winner_of)) {
    const Shadow& shadow = same[0];
    std::vector<std::string> wants;
    wants.reserve(shadow.failure.versions.size() + shadow.failure.symbols.size());
    for (const auto& each : shadow.failure.versions) {
      wants.push_back(fmt::format("version {}", each.version->name));
    }
    for (const auto& each : shadow.failure.symbols)
      wants.push_back(symbol_title(each.reference->key));
    message += fmt::format(
        "{}{} needs {}, which {} lacks. That copy wins through {}, and hides {}, "
        "which has all that is needed.",
        message.empty() ? "" : " ", exam.named(shadow.failure.by->path), listed(wants, 3),
        exam.named(shadow.winner->path), why_chosen(*shadow.winner, shadow.failure.by),
        exam.named(shadow.good.path));
  }
  const auto is_lazy = [](const Shadow& each) { return each.failure.is_lazy(); };
  if (std::ranges::all_of(shadows, is_lazy)) {
    message += " The first call of it will end the process.";
  }
  exam.report(library_shadowed, first.failure, message, unshadow_step(exam, first));
}

void note_harmless_shadows(Exam& exam) {
  std::vector<std::string> sentences;
  std::set<const binary::ElfFile*> seen;
  for (const Root* root : exam.roots) {
    for (const loader::LoadedFile* file : root->process.files()) {
      const bool is_by_variable = file->found->where.rule == loader::Rule::library_path ||
                                  file->found->cause == loader::Cause::ld_preload;
      if (!is_by_variable || !packages::is_gpu_library(file->name())) continue;
      if (!seen.insert(file->elf).second || exam.is_blamed(file->path)) continue;
      if (exam.package_of(file->path)) continue;
      for (const Copy& copy : exam.usable_copies(file->name())) {
        if (copy.elf == file->elf || !exam.package_of(copy.path)) continue;
        sentences.push_back(fmt::format("{} hides {} through {}", exam.named(file->path),
                                        exam.named(copy.path), why_chosen(*file)));
        break;
      }
    }
  }
  if (sentences.empty()) return;
  exam.report(library_shadowed, Severity::note,
              listed(sentences, 3) + ". No symbol is missing for that.", "");
}

}  // namespace

void check_library_shadowed(Exam& exam) {
  std::vector<Shadow> shadows;
  for (Unresolved& failure : exam.failures.unresolved) {
    std::ranges::move(take_shadows(exam, failure), std::back_inserter(shadows));
  }
  std::erase_if(exam.failures.unresolved, [](const Unresolved& each) { return each.is_empty(); });
  // One stale folder on LD_LIBRARY_PATH is one cause, however many libraries it hides.
  const auto cause_of = [](const Shadow& each) {
    const loader::SearchFolder& where = each.winner->found->where;
    return real_path(where.rule == loader::Rule::library_path ? where.folder : each.winner->path);
  };
  for (const std::vector<Shadow>& same : grouped(shadows, cause_of)) {
    if (exam.is_blamed(same[0].winner->path)) continue;
    report_shadows(exam, same);
    for (const Shadow& shadow : same) exam.blame(shadow.winner->path);
  }
  note_harmless_shadows(exam);
}

}  // namespace crosswarp::doctor
