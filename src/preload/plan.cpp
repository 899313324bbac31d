// Each library takes the first copy, in the order of the sources, that is of the stack, lies with
// its family and loads in the model after its dependencies. If a needed one fails on a dependency,
// the plan is made again without that copy of the dependency.
#include "preload/plan.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/text.h"
#include "packages/libraries.h"
#include "preload/choose_stack.h"
#include "preload/wishes.h"

namespace crosswarp::preloading {
namespace {

using Status = PreloadedLibrary::Status;
using Files = std::set<const binary::ElfFile*>;

struct Copy {
  fs::path path;
  const binary::ElfFile* elf;
  const Source* source;
};

struct Refusal {
  std::string reason;  ///< Empty if the copy suits.
  bool is_for_another_stack = false;
  const Source* source = nullptr;  ///< Set if the file itself is at fault.
};

std::string fault_of(const loader::Load& load) {
  for (const loader::Lookup& lookup : load.lookups) {
    if (!lookup.is_fatal()) continue;
    if (lookup.outcome == loader::Lookup::Outcome::corrupt) return lookup.error.message;
    return fmt::format("it needs {}, which was not found", lookup.name);
  }
  if (!load.missing_versions.empty()) {
    const loader::MissingVersion& missing = load.missing_versions.front();
    return fmt::format("it needs version {}, which {} lacks", missing.version->name,
                       missing.provider->path);
  }
  if (!load.missing_symbols.empty()) {
    return fmt::format("nothing in the set defines {}",
                       load.missing_symbols.front().reference->key.name);
  }
  return load.refused_stacks.empty() ? "a library that it needs is broken"
                                     : "it wants an executable stack";
}

class Planner {
 public:
  Planner(Survey& survey, GpuStack stack, std::vector<const Source*> sources, Files banned)
      : survey_(&survey),
        stack_(stack),
        sources_(std::move(sources)),
        banned_(std::move(banned)),
        state_{survey.present} {
    for (const loader::LoadedFile* file : survey.present.files()) {
      if (!is_vendor_library(file->name())) continue;
      state_.homes.emplace(home_key(file->name()), real_path(file->origin));
    }
  }

  void grant(const Wish& wish) {
    const auto present = std::ranges::find_if(wish.sonames, [&](const std::string& soname) {
      return entry(soname) || state_.process.find(soname) || !copies(soname).empty();
    });
    const std::string& soname = present == wish.sonames.end() ? wish.sonames.front() : *present;
    add(soname, wish.needed_by);
    if (const PreloadedLibrary* library = entry(soname); library && library->is_available()) {
      add_parts(soname, fs::path(library->path).parent_path());
    }
  }

  const std::vector<PreloadedLibrary>& libraries() const { return state_.libraries; }

  /// The planned files that another failed on.
  std::vector<const binary::ElfFile*> suspects() const { return suspects_; }

  size_t faults() const {
    return std::ranges::count_if(libraries(), [](const PreloadedLibrary& library) {
      return !library.needed_by.empty() && !library.is_available();
    });
  }

 private:
  struct State {
    loader::Process process;
    std::vector<PreloadedLibrary> libraries;
    std::map<std::string, fs::path> homes;  ///< The folder of each family, by `home_key`.
  };

  /// cuBLAS 12 and 13 are two families. ROCm needs none, since it has one source.
  static std::string home_key(std::string_view soname) {
    const std::string_view family = family_of(soname);
    if (family.empty() || stacks_with(soname).contains(GpuStack::rocm)) return std::string(soname);
    return fmt::format("{}.{}", family, packages::library_major(soname).value_or(0));
  }

  PreloadedLibrary* entry(std::string_view soname) {
    const auto found = std::ranges::find(state_.libraries, soname, &PreloadedLibrary::name);
    return found == state_.libraries.end() ? nullptr : &*found;
  }

  /// How many of its family's rows the copy's folder has a file for.
  static size_t completeness(const Copy& copy) {
    const std::string_view family = family_of(copy.path.filename().native());
    return std::ranges::count_if(usual_libraries(), [&](const UsualLibrary& member) {
      return member.family == family &&
             std::ranges::any_of(copy.source->files, [&](const fs::path& file) {
               return member.matches(file.filename().native()) &&
                      file.parent_path() == copy.path.parent_path();
             });
    });
  }

  /// The copies that suit the stack, best first. The reasons against the others go to `refusals`.
  std::vector<Copy> copies(std::string_view soname, std::vector<Refusal>* refusals = nullptr) {
    std::vector<Copy> found;
    Files seen = banned_;
    for (const Source* source : sources_) {
      for (const bool by_file_name : {true, false}) {
        for (const fs::path& file : source->files) {
          const std::string name = file.filename();
          if ((name == soname) != by_file_name) continue;
          if (packages::library_stem(name) != packages::library_stem(soname)) continue;
          const loader::Probe& probe = survey_->files.probe(file);
          if (!by_file_name && (!probe.elf || probe.elf->soname != soname)) continue;
          if (probe.elf && !seen.insert(probe.elf).second) continue;
          Refusal refusal = refusal_of(file, probe, soname);
          refusal.source = source;
          if (refusal.reason.empty()) found.push_back({file, probe.elf, source});
          if (!refusal.reason.empty() && refusals) refusals->push_back(refusal);
        }
      }
    }
    std::ranges::stable_sort(found, std::greater(), completeness);
    return found;
  }

  Refusal refusal_of(const fs::path& file, const loader::Probe& probe,
                     std::string_view soname) const {
    if (!probe.elf) return {probe.error.message};
    const binary::ElfFile& elf = *probe.elf;
    if (elf.machine != survey_->system.machine) {
      return {fmt::format("{} is for {}", file.native(), elf.machine.name())};
    }
    if (soname_of(file, elf) != soname) {
      return {fmt::format("{} is really {}", file.native(), elf.soname)};
    }
    const Stacks stacks = survey_->stacks_of(file, elf);
    if (stacks.contains(stack_)) return {};
    return {fmt::format("{} is built for {}", file.native(),
                        stacks.empty() ? "a mix of stacks" : title(*stacks.rbegin())),
            true};
  }

  void mark_needed(std::string_view soname, const std::string& needed_by) {
    PreloadedLibrary* library = entry(soname);
    if (library && library->needed_by.empty()) library->needed_by = needed_by;
  }

  void add(const std::string& soname, const std::string& needed_by) {
    if (entry(soname) || std::ranges::count(in_progress_, soname) > 0) {
      mark_needed(soname, needed_by);
      return;
    }
    PreloadedLibrary library{.name = soname, .needed_by = needed_by};
    if (const loader::LoadedFile* loaded = survey_->present.find(soname)) {
      describe_loaded(library, *loaded);
    } else {
      in_progress_.push_back(soname);
      choose_copy(library);
      in_progress_.pop_back();
    }
    state_.libraries.push_back(std::move(library));
  }

  void describe_loaded(PreloadedLibrary& library, const loader::LoadedFile& loaded) {
    const std::vector<Copy> choices = copies(library.name);
    library.path = loaded.path;
    library.source = "process";
    library.status = Status::already_loaded;
    if (choices.empty() || choices.front().elf == loaded.elf) return;
    library.status = Status::kept;
    library.reason = fmt::format("{} is loaded already, and cannot be replaced by {}", loaded.path,
                                 choices.front().path.native());
    library.help = "preload before the import or the LD_PRELOAD entry that brings it";
  }

  void choose_copy(PreloadedLibrary& library) {
    std::vector<Refusal> refusals;
    const std::string key = home_key(library.name);
    for (const Copy& copy : copies(library.name, &refusals)) {
      const fs::path folder = copy.path.parent_path();
      const State before = state_;
      const fs::path home = state_.homes.emplace(key, folder).first->second;
      const std::string fault = home == folder
                                    ? try_copy(copy, library)
                                    : fmt::format("the rest of its family is in {}", home.native());
      if (fault.empty()) {
        library.status = Status::planned;
        library.path = copy.path;
        library.source = copy.source->name;
        for (const Refusal& refusal : refusals) {
          const bool came_first = refusal.source != nullptr && refusal.source < copy.source;
          if (!came_first || refusal.is_for_another_stack) continue;
          library.reason = fmt::format("an earlier copy was passed over: {}", refusal.reason);
          library.help = "replace or remove that copy";
        }
        return;
      }
      refusals.push_back({fmt::format("{}: {}", copy.path.native(), fault)});
      state_ = before;
    }
    const bool is_absent = std::ranges::all_of(refusals, &Refusal::is_for_another_stack);
    library.status = is_absent ? Status::missing : Status::failed;
    library.reason = is_absent ? fmt::format("no copy for {} was found", title(stack_)) : "";
    for (const Refusal& refusal : refusals) {
      library.reason += (library.reason.empty() ? "" : "; ") + refusal.reason;
    }
    const std::string wheel = packages::wheel_requirement(library.name, cuda_major(stack_));
    library.help = wheel.empty() ? "install it, or give the folder that holds it"
                                 : fmt::format("pip install {}'{}'",
                                               is_absent ? "" : "--force-reinstall ", wheel);
  }

  /// Why it does not load; empty if it does.
  std::string try_copy(const Copy& copy, const PreloadedLibrary& library) {
    for (const std::string_view name : copy.elf->needed) {
      const bool is_ours = is_vendor_library(name) &&
                           (!copies(name).empty() || !packages::cuda_majors(name).empty());
      if (is_ours) add(std::string(name), library.needed_by.empty() ? "" : library.name);
    }
    const loader::Load& load = state_.process.dlopen(copy.path);
    if (load.succeeded()) return {};
    for (const loader::LoadedFile* file : load.group) {
      const bool is_dependency = file->elf != copy.elf && entry(file->name());
      if (is_dependency && std::ranges::count(suspects_, file->elf) == 0) {
        suspects_.push_back(file->elf);
      }
    }
    return fault_of(load);
  }

  void add_parts(const std::string& soname, const fs::path& folder) {
    const fs::path home = real_path(folder);
    for (const UsualLibrary& part : usual_libraries()) {
      if (!part.is_part || part.family != family_of(soname)) continue;
      for (const Source* source : sources_) {
        for (const fs::path& file : source->files) {
          if (file.parent_path() != home || !part.matches(file.filename().native())) continue;
          const binary::ElfFile* elf = survey_->files.probe(file).elf;
          const std::string name = elf ? soname_of(file, *elf) : file.filename().native();
          if (home_key(name) == home_key(soname)) add(name, "");
        }
      }
    }
  }

  Survey* survey_;
  GpuStack stack_;
  std::vector<const Source*> sources_;
  Files banned_;
  State state_;
  std::vector<std::string> in_progress_;
  std::vector<const binary::ElfFile*> suspects_;
};

/// No set can mend this, so it must not look as if one had.
void warn_of_absent_driver(Survey& survey, GpuStack stack, PreloadReport& report) {
  constexpr std::string_view driver = "libcuda.so.1";
  for (const Consumer& consumer : survey.consumers) {
    const bool needs_it =
        consumer.stacks.contains(stack) && std::ranges::count(consumer.elf->needed, driver) > 0;
    if (!needs_it || survey.search(survey.present, &consumer, driver)) continue;
    report.warnings.push_back(
        fmt::format("{} also needs {}, which comes only with NVIDIA's driver and was not found",
                    consumer.path, driver));
    return;
  }
}

}  // namespace

Result<PreloadReport> plan(const PreloadOptions& options, Survey& survey) {
  PreloadReport report;
  choose_stack(options, survey, report);
  if (!report.stack && options.libraries.empty()) return report;
  // With no stack, none of the names is known, and the error for the first is as good as any.
  const GpuStack stack = report.stack.value_or(GpuStack::cuda12);
  const std::vector<const Source*> sources = sources_for(survey, stack);
  const Result<std::vector<Wish>> wishes = wishes_for(options, survey, stack, sources);
  if (!wishes) return wishes.error();

  const auto plan_without = [&](Files banned) {
    Planner planner(survey, stack, sources, std::move(banned));
    for (const Wish& wish : *wishes) planner.grant(wish);
    return planner;
  };
  Planner best = plan_without({});
  for (const binary::ElfFile* suspect : best.suspects()) {
    if (best.faults() == 0) break;
    if (Planner other = plan_without({suspect}); other.faults() < best.faults()) {
      best = std::move(other);
    }
  }
  report.libraries = best.libraries();
  if (options.stack && std::ranges::none_of(report.libraries, &PreloadedLibrary::is_available)) {
    for (PreloadedLibrary& library : report.libraries) {
      const bool is_runtime =
          is_one_of(packages::library_stem(library.name), {"libcudart", "libamdhip64"});
      if (is_runtime && library.needed_by.empty()) library.needed_by = "request";
    }
  }
  warn_of_absent_driver(survey, stack, report);
  return report;
}

}  // namespace crosswarp::preloading
