// Wraps the kernels that port/warp_turns.h has chosen.
//
//   __global__ void insert(Tree t) { ... }
//   __global__ void insert(Tree t) { crosswarp::warps_in_turn([&] { ... }); }
#include <fmt/core.h>

#include "port/rules/rules.h"
#include "port/warp_turns.h"

namespace crosswarp {
namespace {

const FindingKind warp_turns({
    .id = "warp-turns",
    .severity = Severity::note,
    .title = "the two warps of a wave take turns in a kernel",
    .help = "for full speed on 64-lane waves, let a warp that finds a lock taken retry from an "
            "outer loop instead of waiting",
    .explanation =
        "The kernel has a warp wait for a lock that another warp holds. In one wave, the holder "
        "could not go on while the other waits. So the lower half of each wave now runs the whole "
        "kernel first, and the upper half after it, which uses half of the lanes at a time.",
});

}  // namespace

void port_warp_turns(FileContext& context) {
  if (context.view.kernels_in_turn.empty()) return;
  const Source& source = context.source;
  for (const TokenIndex at : source.occurrences({"__global__"})) {
    TokenIndex body = at;
    while (body != 0 && !source.is_any(body, {"{", ";"})) body = source.after(body);
    if (!source.is_opener(body) || source.is(body + 3, "warps_in_turn")) continue;
    if (!context.view.kernels_in_turn.contains(body)) continue;
    const std::string_view name = function_name(source, body);
    context.insert_after(body, " crosswarp::warps_in_turn([&] {");
    context.insert_before(source[body].match, "}); ");
    context.need("warp_turns.h", body);
    context.report(warp_turns, at,
                   fmt::format("the warps of {} wait for each other's locks", name));
  }
}

}  // namespace crosswarp
