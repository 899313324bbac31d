// Each kind of evidence narrows the stacks in turn, unless it would leave none: the libraries asked
// for, the packages that cannot find theirs, what is loaded, all packages, the GPU, what is there.
#include "preload/choose_stack.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/text.h"
#include "binary/driver_floors.h"
#include "crosswarp/device.h"
#include "packages/libraries.h"

namespace crosswarp::preloading {
namespace {

/// A package may hold a build for each stack, as bitsandbytes does.
struct Demand {
  Stacks stacks;
  bool is_stranded = false;
};

using Demands = std::map<std::string, Demand>;

Demands demands_of(const Survey& survey) {
  Demands demands;
  for (const bool is_definite : {true, false}) {
    Demands found;
    for (const Consumer& consumer : survey.consumers) {
      if ((consumer.stacks.size() == 1) != is_definite) continue;
      Demand& demand = found[consumer.name];
      demand.stacks.insert(consumer.stacks.begin(), consumer.stacks.end());
      demand.is_stranded |= consumer.is_stranded;
    }
    demands.merge(found);
  }
  return demands;
}

class Narrowing {
 public:
  void by(const Stacks& allowed, const std::string& reason) {
    Stacks rest = left_;
    std::erase_if(rest, [&](GpuStack stack) { return !allowed.contains(stack); });
    if (rest.empty() || rest.size() == left_.size()) return;
    left_ = std::move(rest);
    why_ = reason;
  }

  /// Keeps the stacks that serve the most packages.
  void by_vote(const Demands& demands, bool only_stranded) {
    std::map<GpuStack, std::vector<std::string>> voters;
    size_t most = 0;
    for (const auto& [name, demand] : demands) {
      for (const GpuStack stack : demand.stacks) {
        if (!left_.contains(stack) || (only_stranded && !demand.is_stranded)) continue;
        voters[stack].push_back(name);
        most = std::max(most, voters[stack].size());
      }
    }
    std::erase_if(voters, [most](const auto& each) { return each.second.size() < most; });
    Stacks winners;
    for (const auto& each : voters) winners.insert(each.first);
    if (most > 0) by(winners, "needed by " + join(voters.rbegin()->second, ", "));
  }

  const Stacks& left() const { return left_; }
  const std::string& why() const { return why_; }

 private:
  Stacks left_ = every_stack;
  std::string why_;
};

/// The stacks that some name among `names` belongs to alone.
template <class Names, class NameOf>
Stacks definite_stacks(const Names& names, NameOf name_of) {
  Stacks found;
  for (const auto& each : names) {
    const std::string name(name_of(each));
    if (family_of(name).empty()) continue;
    if (const Stacks stacks = stacks_with(name); stacks.size() == 1) found.insert(*stacks.begin());
  }
  return found;
}

Stacks stacks_in(const Source& source) {
  return definite_stacks(source.files, [](const fs::path& file) { return file.filename(); });
}

Stacks stacks_naming(const std::string& word) {
  if (packages::is_library_name(word)) return stacks_with(word);
  Stacks stacks = every_stack;
  std::erase_if(stacks, [&](GpuStack stack) { return !stems_named(word, stack); });
  return stacks;
}

Stacks runnable_stacks(const Machine& machine) {
  Stacks stacks;
  if (machine.has_kfd) stacks.insert(GpuStack::rocm);
  if (machine.nvidia_driver.empty()) return stacks;
  const unsigned newest = binary::newest_runtime_for_driver(machine.nvidia_driver).value_or(0);
  for (const GpuStack stack : every_stack) {
    if (stack != GpuStack::rocm && cuda_major(stack) <= newest) stacks.insert(stack);
  }
  return stacks;
}

}  // namespace

void choose_stack(const PreloadOptions& options, const Survey& survey, PreloadReport& report) {
  const Demands demands = demands_of(survey);
  const Result<Machine> described = current_machine({.libraries = VendorLibraries::never});
  const Machine machine = described ? *described : Machine{};
  const Stacks runnable = runnable_stacks(machine);
  const Stacks loaded = definite_stacks(
      survey.present.files(), [](const loader::LoadedFile* file) { return file->name(); });
  Narrowing stacks;
  if (options.stack) stacks.by({*options.stack}, "asked for");
  for (const std::string& word : options.libraries) {
    stacks.by(stacks_naming(word), word + " was asked for");
  }
  stacks.by_vote(demands, true);
  stacks.by(loaded, "already in the process");
  stacks.by_vote(demands, false);

  Stacks installed;
  for (const Source& source : survey.sources) installed.merge(stacks_in(source));
  stacks.by(installed, "the only one installed");
  if (stacks.why().empty() && installed.empty()) {
    report.why = "no CUDA or ROCm library is installed or needed";
    return;
  }
  stacks.by(runnable, "installed, and the driver runs it");
  for (const Source& source : survey.sources) {
    stacks.by(stacks_in(source), fmt::format("found first ({})", source.name));
  }
  for (const GpuStack newest : {GpuStack::cuda13, GpuStack::cuda12, GpuStack::cuda11}) {
    stacks.by({newest}, "the newest that fits");
  }

  const GpuStack stack = *stacks.left().begin();
  report.stack = stack;
  report.why = stacks.why();
  for (const auto& [name, demand] : demands) {
    if (demand.stacks.empty() || demand.stacks.contains(stack)) continue;
    const GpuStack other = *demand.stacks.rbegin();
    report.warnings.push_back(
        fmt::format("{} is built for {}, which this set does not serve: choose the stack {} for it",
                    name, title(other), to_string(other)));
  }
  if (stack != GpuStack::rocm && !machine.nvidia_driver.empty() && !runnable.contains(stack)) {
    report.warnings.push_back(
        fmt::format("driver {} is too old for {}: `crosswarp doctor` says what to install",
                    machine.nvidia_driver, title(stack)));
  }
}

}  // namespace crosswarp::preloading
