// A wave runs the two sides of a branch in turn, so a thread that waits at a libcu++ barrier on one
// side never sees the arrival of a thread of its wave on the other.
//
//   if (warp == 0) { produce(); ready.arrive(); } else { ready.arrive_and_wait(); consume(); }
//
// Where one side only signals, the branch is rewritten so that this side goes first. Where both
// wait, no order will do, and the wait is reported. A call of one of the file's own functions
// counts as whatever that function does.
#include <fmt/core.h>

#include "port/rules/rules.h"
#include "port/rules/warp_flow.h"

namespace crosswarp {
namespace {

const FindingKind split_wait({
    .id = "warp-split-wait",
    .severity = Severity::warning,
    .title = "a thread waits for one in another branch, which may share its wave",
    .help =
        "give each role a multiple of 64 consecutive threads, or move the wait behind the branch",
    .explanation =
        "NVIDIA's GPUs schedule producer and consumer warps independently. An AMD wave of 64 holds "
        "two warps and runs their branches in turn, so a cuda::barrier, latch, pipeline or atomic "
        "wait hangs if it needs a thread of the same wave that is in another branch. Roles that "
        "take whole waves are safe.",
});

/// Keeps the work on a long chain of `else if` linear.
constexpr TokenIndex longest_branch_tokens = 4000;

struct SyncEffects {
  bool waits = false;
  bool signals = false;

  bool operator==(const SyncEffects&) const = default;
};

class SplitWaitReporter {
 public:
  explicit SplitWaitReporter(FileContext& context) : context_(context), source_(context.source) {}

  void run() {
    find_direct_calls();
    if (calls_.empty()) return;
    // Each round follows calls one level further out.
    constexpr int deepest_calls = 4;
    for (int depth = 0; depth < deepest_calls && add_callers(); ++depth) {
    }
    for_each_flow(
        context_, [&](TokenIndex at) { return calls_.contains(at); },
        [&](const WarpFlow& flow) {
          order_branches(flow);
          report_first_split(flow);
          report_locks(flow);
        });
  }

 private:
  bool is_member_call(TokenIndex at) const {
    return source_.is_any(at - 1, {".", "->"}) && source_.is(at + 1, "(");
  }

  void note_calls(std::initializer_list<std::string_view> names, SyncEffects effects) {
    for (const TokenIndex at : source_.occurrences(names)) {
      if (is_member_call(at) || source_.spelling(at).starts_with("__")) calls_[at] = effects;
    }
  }

  void find_direct_calls() {
    note_calls({"arrive_and_wait"}, {true, true});
    note_calls({"wait", "wait_parity", "acquire", "consumer_wait", "producer_acquire",
                "__mbarrier_test_wait", "__mbarrier_test_wait_parity", "__mbarrier_try_wait",
                "__mbarrier_try_wait_parity"},
               {.waits = true});
    note_calls(
        {"arrive", "arrive_and_drop", "count_down", "release", "notify_one", "notify_all",
         "producer_commit", "consumer_release", "__mbarrier_arrive", "__mbarrier_arrive_and_drop"},
        {.signals = true});
    drop_thread_pipelines();
  }

  /// A pipeline of one thread never waits.
  void drop_thread_pipelines() {
    const bool has_shared_pipeline =
        !source_.occurrences({"pipeline_shared_state", "thread_scope_block"}).empty();
    std::map<TokenIndex, bool> is_own_in;
    std::erase_if(calls_, [&](const auto& call) {
      const std::string_view name = source_.spelling(call.first);
      if (!name.starts_with("producer_") && !name.starts_with("consumer_")) return false;
      const std::optional<Function> function = enclosing_function(source_, call.first);
      if (!has_shared_pipeline || !function) return true;
      const auto [known, is_new] = is_own_in.try_emplace(function->body);
      if (is_new) {
        const TokenRange whole{function->start, source_[function->body].match};
        const TokenIndex made = source_.find(whole, {"make_pipeline"});
        known->second = made != 0 ? source_.is(made + 2, ")")
                                  : source_.find(whole, {"thread_scope_thread"}) != 0;
      }
      return known->second;
    });
  }

  /// False once there is nothing to add.
  bool add_callers() {
    std::map<std::string_view, SyncEffects> functions;
    for (const auto& [at, effects] : calls_) {
      const std::optional<Function> function = enclosing_function(source_, at);
      if (!function) continue;
      const TokenIndex parameters = source_.find(function->head(), {"("});
      if (parameters == 0 || source_.find(function->head(), {"__global__"}) != 0) continue;
      SyncEffects& known = functions[source_.spelling(parameters - 1)];
      known = {known.waits || effects.waits, known.signals || effects.signals};
    }
    bool has_changed = false;
    for (const auto& function : functions) {
      const auto& effects = function.second;
      context_.for_each(function.first, [&](TokenIndex at) {
        if (!source_.is_any(at + 1, {"(", "<"}) || !enclosing_function(source_, at)) return;
        SyncEffects& known = calls_[at];
        const SyncEffects merged{known.waits || effects.waits, known.signals || effects.signals};
        has_changed |= std::exchange(known, merged) != merged;
      });
    }
    return has_changed;
  }

  TokenIndex first_call(TokenRange range, bool SyncEffects::* effect) const {
    for (auto call = calls_.lower_bound(range.begin);
         call != calls_.end() && call->first < range.end; ++call) {
      if (call->second.*effect && context_.is_live(call->first)) return call->first;
    }
    return 0;
  }

  bool only_signals(TokenRange range) const {
    return first_call(range, &SyncEffects::signals) != 0 &&
           first_call(range, &SyncEffects::waits) == 0;
  }

  /// Both rewrites keep the meaning of any branch, so it need not be known to split a wave.
  void order_branches(const WarpFlow& flow) {
    for (const Region& region : flow.regions()) {
      const bool is_plain_if = region.kind == RegionKind::then &&
                               region.condition.begin == region.keyword + 2 &&
                               source_.find(region.condition, {"=", ";"}) == 0;
      if (!is_plain_if || region.whole.end - region.whole.begin > longest_branch_tokens) continue;
      const bool has_else = region.whole.end != region.body.end;
      if (has_else ? put_signals_first(region) : signal_before_leaving(region)) {
        ordered_.insert(region.keyword);
        context_.need("libcu_memory_order.h", region.keyword);
      }
    }
  }

  /// The macros loop over the two sides, which a jump would leave.
  bool put_signals_first(const Region& region) {
    const bool is_then_first = only_signals(region.body);
    const auto [first, second] = is_then_first ? std::pair(region.body, region.other_side)
                                               : std::pair(region.other_side, region.body);
    if (!only_signals(first) || first_call(second, &SyncEffects::waits) == 0 ||
        source_.find(first, {"return"}) != 0 ||
        source_.find(region.whole, {"break", "continue", "goto", "case"}) != 0) {
      return false;
    }
    context_.replace(region.keyword,
                     is_then_first ? "CROSSWARP_IF_THEN_FIRST" : "CROSSWARP_IF_ELSE_FIRST");
    return true;
  }

  /// In `if (is_done) { barrier.arrive_and_drop(); return; }`, clang may put the whole block behind
  /// the code that the other lanes go on to, so the jump is made a branch of its own.
  bool signal_before_leaving(const Region& region) {
    const TokenIndex close = region.body.end - 1;
    if (!source_.is(region.body.begin, "{") || !only_signals(region.body)) return false;
    const TokenIndex jump = source_.find(region.body, {"return", "break", "continue", "goto"});
    if (jump == 0 || source_[jump].parent != region.body.begin ||
        !source_.is_any(source_.previous(jump), {";", "}"}))
      return false;
    const bool has_literal =
        source_[jump + 1].kind == TokenKind::number || source_.is_any(jump + 1, {"true", "false"});
    if (source_.next(jump + (has_literal ? 2 : 1)) != close) return false;
    context_.replace(region.keyword, "{ const bool crosswarp_leaves = static_cast<bool>");
    context_.insert_after(region.condition.end, "; if (crosswarp_leaves)");
    context_.insert_before(jump, "} crosswarp::libcu::rejoin_lanes(); if (crosswarp_leaves) { ");
    context_.insert_after(close, " }");
    return true;
  }

  /// The arrival that the region's threads may wait for, and that they keep the others from making.
  TokenIndex blocked_signal(const WarpFlow& flow, const Region& region, TokenIndex wait) const {
    if (ordered_.contains(region.keyword)) return 0;
    if (const TokenIndex opposite = first_call(region.other_side, &SyncEffects::signals))
      return opposite;
    // One thread that waits by itself is waiting for other blocks.
    if (flow.is_for_one_thread(wait)) return 0;
    if (region.kind == RegionKind::cases) {
      for (auto call = calls_.lower_bound(region.body.begin);
           call != calls_.end() && call->first < region.body.end; ++call) {
        if (call->second.signals &&
            flow.are_apart(region, std::min(wait, call->first), std::max(wait, call->first)))
          return call->first;
      }
    }
    return first_call({region.whole.end, flow.body().end}, &SyncEffects::signals);
  }

  void report_first_split(const WarpFlow& flow) {
    for (const Region& region : flow.regions()) {
      if (region.varies < Varies::by_warp || region.kind == RegionKind::loop) continue;
      const TokenIndex wait = first_call(region.body, &SyncEffects::waits);
      const TokenIndex signal = wait != 0 ? blocked_signal(flow, region, wait) : 0;
      if (signal == 0) continue;
      context_.report(split_wait, wait,
                      fmt::format("this may wait for a thread of the same wave to reach line {}",
                                  context_.lines().line_of(source_[signal].offset)));
      reported_ = wait;
      return;
    }
  }

  /// A lane that has a semaphore stays parked while another lane of its wave waits for it.
  void report_locks(const WarpFlow& flow) {
    for (auto call = calls_.lower_bound(flow.body().begin);
         call != calls_.end() && call->first < flow.body().end; ++call) {
      const TokenIndex at = call->first;
      if (!source_.is(at, "acquire") || at == reported_ || flow.is_for_one_thread(at)) continue;
      context_.report(spin_wait, at,
                      "this waits for a semaphore that a thread of the same wave may hold",
                      "write `while (!done) { if (semaphore.try_acquire()) { work; "
                      "semaphore.release(); done = true; } }`");
    }
  }

  FileContext& context_;
  const Source& source_;
  std::map<TokenIndex, SyncEffects> calls_;
  std::set<TokenIndex> ordered_;  ///< The keywords of the rewritten branches.
  TokenIndex reported_ = 0;
};

bool uses_libcu_waits(const FileContext& context) {
  const auto is_waiting_header = [](std::string_view header) {
    return header.ends_with("libcu_atomic.h") || header.ends_with("libcu_barrier.h") ||
           header.ends_with("libcu_pipeline.h");
  };
  return std::any_of(
             context.includes.begin(), context.includes.end(),
             [&](const IncludeUse& use) { return is_waiting_header(use.target.mapping.hip); }) ||
         std::any_of(context.uses.begin(), context.uses.end(), [&](const NameUse& use) {
           return use.name->replacements != nullptr &&
                  is_waiting_header(use.name->replacements->header);
         });
}

}  // namespace

void report_split_waits(FileContext& context) {
  if (context.facts.mentions_device_code && uses_libcu_waits(context))
    SplitWaitReporter(context).run();
}

}  // namespace crosswarp
