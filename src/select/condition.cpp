#include "select/condition.h"

#include <algorithm>

#include "base/text.h"
#include "select/tables.h"

namespace crosswarp::selection {
namespace {

void add_reasons(Words& why, const Condition& condition) {
  for (const std::string& reason : condition.why) {
    if (!is_among(reason, why)) why.push_back(reason);
  }
}

}  // namespace

Condition Condition::about(std::string_view label) const {
  Condition labelled = *this;
  if (holds && !why.empty()) labelled.why = {join(why, "; ")};
  for (std::string& reason : labelled.why) reason.insert(0, std::string(label) + ": ");
  return labelled;
}

Condition given_that(std::string fact) { return {true, {std::move(fact)}}; }

Condition check(bool holds, std::string fact, std::string_view wanted, Inputs changes) {
  if (holds) return given_that(std::move(fact));
  fact.append("; ").append(wanted).append(" would qualify");
  return {false, {std::move(fact)}, std::move(changes)};
}

Condition all(const std::vector<Condition>& parts) {
  Condition whole{std::ranges::all_of(parts, &Condition::holds)};
  bool needs_another_gpu = false;
  for (const Condition& part : parts) {
    if (part.holds != whole.holds) continue;
    add_reasons(whole.why, part);
    needs_another_gpu |= part.changes.empty();
    whole.changes.insert(part.changes.begin(), part.changes.end());
  }
  if (needs_another_gpu) whole.changes.clear();
  return whole;
}

Condition any(const std::vector<Condition>& parts) {
  if (const auto first = std::ranges::find_if(parts, &Condition::holds); first != parts.end())
    return *first;
  Condition whole{false};
  for (const Condition& part : parts) {
    add_reasons(whole.why, part);
    if (whole.changes.empty() ||
        (!part.changes.empty() && part.changes.size() < whole.changes.size()))
      whole.changes = part.changes;
  }
  return whole;
}

Decision decide(Condition condition) {
  Decision decision;
  decision.value = condition.holds;
  decision.why = std::move(condition.why);
  decision.changes = std::move(condition.changes);
  return decision;
}

Decision choose(Value value, const std::vector<Condition>& reasons) {
  Decision decision;
  decision.value = std::move(value);
  for (const Condition& reason : reasons) add_reasons(decision.why, reason);
  return decision;
}

Decision refuse(std::string exception, std::string message, const Condition& failed,
                const Condition& context) {
  Decision decision = choose({}, {context, failed});
  decision.refusal = {std::move(exception), std::move(message)};
  decision.changes = failed.changes;
  return decision;
}

}  // namespace crosswarp::selection
