// Holds an upstream answer against the device database.
#include <fmt/core.h>

#include <algorithm>

#include "base/text.h"
#include "select/rule.h"
#include "select/tables.h"

namespace crosswarp::selection {
namespace {

/// What the database says of a claim.
struct Verdict {
  bool is_true = false;
  std::string fact;  ///< Follows the architecture's name.
};

bool is_of_family(const Architecture& facts, std::string_view families) {
  return std::ranges::any_of(words_of(families), [&](std::string_view family) {
    return family.ends_with('*') ? facts.family.starts_with(family.substr(0, family.size() - 1))
                                 : facts.family == family;
  });
}

/// `word` names a line of NVIDIA's.
std::optional<Verdict> verdict_on_product(const Architecture& facts, std::string_view word) {
  if (facts.vendor == Vendor::amd) return Verdict{false, "is an AMD GPU"};
  std::optional<Verdict> verdict;
  for (const GpuProduct& product : gpu_products()) {
    if (product.architecture != &facts) continue;
    if (contains(product.name, word)) return Verdict{true, fmt::format("is the {}", product.name)};
    if (!verdict) verdict = {false, fmt::format("is the {}, not a {}", product.name, word)};
  }
  return verdict;
}

std::optional<Verdict> verdict_on(std::string_view claim, bool answer, const Architecture& facts) {
  const std::string_view kind = take_until(claim, ' ');
  if (kind == "feature") {
    const bool has_it = facts.has(claim);
    return Verdict{has_it, fmt::format("has {}{} instructions", has_it ? "" : "no ", claim)};
  }
  if (kind == "family")
    return Verdict{is_of_family(facts, claim), fmt::format("is {}", facts.family)};
  if (kind == "product") return verdict_on_product(facts, claim);
  // Being the right vendor's does not make a rule true.
  if (kind == "vendor" && answer) {
    return Verdict{vendor_name(facts.vendor) == claim,
                   "is an AMD GPU, whose capability is not on NVIDIA's scale"};
  }
  return std::nullopt;
}

}  // namespace

std::string contradiction(std::string_view claim, bool answer, const Target& gpu) {
  if (gpu.facts == nullptr) return "";
  const std::optional<Verdict> verdict = verdict_on(claim, answer, *gpu.facts);
  if (!verdict || verdict->is_true == answer) return "";
  return fmt::format("the device database disagrees: {} {}", gpu.facts->name, verdict->fact);
}

}  // namespace crosswarp::selection
