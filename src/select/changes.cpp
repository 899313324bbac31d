// What would have to change. Follow the failed conditions' own offers, asking again after each,
// since one change may bring other conditions into play. Only if that leads nowhere, try other
// GPUs.
#include "select/changes.h"

#include <algorithm>
#include <cstdlib>
#include <tuple>

namespace crosswarp::selection {
namespace {

std::optional<Inputs> changes_on_this_gpu(const Rule& rule, Question question) {
  constexpr int most_rounds = 4;
  Inputs changes;
  for (int round = 0; round < most_rounds; ++round) {
    const Result<Decision> decision = rule.answer(question);
    if (!decision) break;
    if (decision->granted()) return changes;
    if (decision->changes.empty()) break;
    for (const auto& [key, value] : decision->changes) changes[key] = question.inputs[key] = value;
  }
  return std::nullopt;
}

/// The same vendor's first, and among them those that were sold, then the newer, then the nearer.
std::vector<const Architecture*> architectures_near(const Target& gpu) {
  const std::span<const Architecture> known = gpu_architectures();
  std::vector<bool> was_sold(known.size());
  for (const GpuProduct& product : gpu_products()) {
    was_sold[product.architecture - known.data()] = true;
  }
  std::vector<const Architecture*> order;
  for (const Architecture& each : known) order.push_back(&each);
  std::ranges::sort(order, {}, [&](const Architecture* each) {
    const bool is_comparable = gpu.facts != nullptr && each->vendor == gpu.vendor;
    const Architecture* own = is_comparable ? gpu.facts : known.data();
    return std::tuple(each->vendor != gpu.vendor, !was_sold[each - known.data()], each < own,
                      std::abs(each - own));
  });
  return order;
}

}  // namespace

Inputs turning_changes(const Rule& rule, const Question& question, Search search) {
  if (std::optional<Inputs> changes = changes_on_this_gpu(rule, question)) return *changes;
  if (search == Search::this_gpu || rule.subject != Subject::gpu) return {};
  Inputs best;
  Question elsewhere = question;
  elsewhere.machine = nullptr;
  for (const Architecture* each : architectures_near(question.gpu)) {
    if (rule.project == Project::vllm && each->vendor != Vendor::amd) continue;
    if (!best.empty() && (best.size() == 1 || each->vendor != question.gpu.vendor)) break;
    for (const std::string_view features : {std::string_view(), each->default_features}) {
      const std::string name = std::string(each->name).append(features);
      elsewhere.gpu = {name, each->vendor, each->major, each->minor, each};
      // A GPU that passes only through a quirk is no advice.
      if (!contradiction(rule.claim, true, elsewhere.gpu).empty()) continue;
      std::optional<Inputs> changes = changes_on_this_gpu(rule, elsewhere);
      if (!changes || (!best.empty() && changes->size() + 1 >= best.size())) continue;
      best = std::move(*changes);
      best["arch"] = name;
    }
  }
  return best;
}

}  // namespace crosswarp::selection
