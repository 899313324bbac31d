// A warp that spins on a lock stalls the other warp of its wave, which may hold that lock. If the
// two run the kernel one after the other, neither holds a lock while the other waits. That is exact
// only where warps never meet, so any barrier that a kernel might reach rules it out. Calls are
// followed by name, through functions and macros, so a lock that might also be reached without a
// name, as through a functor, rules it out too.
#include "port/warp_turns.h"

#include <deque>

#include "port/port_file.h"

namespace crosswarp {
namespace {

using FunctionNames = std::set<std::string_view>;

struct KernelDefinition {
  std::string_view name;
  FunctionNames mentions;
  bool meets = false;
};

/// Functions of one name count as one. Each kernel stands alone.
struct CallGraph {
  std::deque<std::string> texts;  ///< What the names point into.
  std::map<std::string_view, FunctionNames> mentions;
  std::map<std::pair<FileId, TokenIndex>, KernelDefinition> kernels;
  FunctionNames device_prototypes;
  FunctionNames classes;
  FunctionNames named_by_types;  ///< Outside functions, as the type of a member is.
  FunctionNames handed_on;       ///< To a pointer, a template, a launch or a device lambda.
  bool meets_outside_kernels = false;
};

bool makes_warps_meet(const Source& source, TokenIndex at) {
  const std::string_view word = source.spelling(at);
  return word.starts_with("__syncthreads") || contains(word, "barrier") ||
         is_one_of(word, {"sync", "cooperative_groups", "cub", "pipeline", "latch", "asm",
                          "__asm__", "__asm"});
}

bool is_in_device_lambda(const Source& source, TokenIndex at, TokenIndex outermost_body) {
  for (TokenIndex open = source[at].parent; open > outermost_body; open = source[open].parent) {
    if (!source.is(open, "{")) continue;
    TokenIndex head = source.before(open);
    while (head != 0 && !source.is_any(head, {"__device__", "]", ";", "{", "}"}))
      head = source.before(head);
    if (source.is(head, "__device__")) return true;
  }
  return false;
}

/// Notes the uses of a name, outside kernels, after which its callers cannot be listed.
void note_escape(const Source& source, TokenIndex at, const Function* function, CallGraph& calls) {
  const std::string_view name = source.spelling(at);
  if (source.is_any(at - 1, {"struct", "class"})) {
    calls.classes.insert(name);
    return;
  }
  const bool is_template_argument =
      source.is_any(at - 1, {"<", ","}) && source.is_any(at + 1, {">", ">>"});
  const bool is_stored = !function && source.is_any(at - 1, {"=", "&"}) && source.is(at + 1, ";");
  const bool is_launched = source.is(std::max(at, source.closing_angle(at + 1)) + 1, "<<<");
  if (is_template_argument || is_stored || is_launched ||
      is_in_device_lambda(source, at, function ? function->body : at)) {
    calls.handed_on.insert(name);
  }
  if (!function && !source.is(at + 1, "(")) calls.named_by_types.insert(name);
}

void read_calls(FileId file, const Source& source, CallGraph& calls) {
  for (const TokenIndex at : source.identifiers()) {
    if (source[at].is_spliced) continue;
    const Directive* directive = source.directive_of(at);
    const std::optional<Function> function =
        directive == nullptr ? enclosing_function(source, at) : std::nullopt;
    if (function && source.find(function->head(), {"__global__"}) != 0) {
      KernelDefinition& kernel = calls.kernels[{file, function->body}];
      if (kernel.mentions.empty()) kernel.name = function_name(source, function->body);
      kernel.mentions.insert(source.spelling(at));
      kernel.meets |= makes_warps_meet(source, at);
      continue;
    }
    calls.meets_outside_kernels |= makes_warps_meet(source, at);
    if (directive == nullptr) note_escape(source, at, function ? &*function : nullptr, calls);
    if (function) {
      calls.mentions[function_name(source, function->body)].insert(source.spelling(at));
    } else if (directive != nullptr && directive->kind == DirectiveKind::define &&
               !source[directive->operand()].is_spliced) {
      calls.mentions[source.spelling(directive->operand())].insert(source.spelling(at));
    }
  }
  for (const TokenIndex at : source.occurrences({"__device__"})) {
    TokenIndex open = at;
    while (open != 0 && !source.is_any(open, {"(", ";", "{", "="})) open = source.next(open);
    if (source.is(open, "(") && body_after(source, open) == 0 && !source[open - 1].is_spliced)
      calls.device_prototypes.insert(source.spelling(open - 1));
  }
}

FunctionNames reached_from(const CallGraph& calls, FunctionNames reached) {
  for (std::vector<std::string_view> left(reached.begin(), reached.end()); !left.empty();) {
    const auto found = calls.mentions.find(left.back());
    left.pop_back();
    if (found == calls.mentions.end()) continue;
    for (const std::string_view name : found->second) {
      if (reached.insert(name).second) left.push_back(name);
    }
  }
  return reached;
}

/// What may run in a kernel that does not name it: operators, braces that are no function's body,
/// what is handed on, constructors of members, and the kernels that macros define.
FunctionNames reached_without_name(const CallGraph& calls) {
  FunctionNames roots{"operator", ""};
  for (const auto& [name, mentions] : calls.mentions) {
    if (calls.handed_on.contains(name) || mentions.contains("__global__") ||
        (calls.classes.contains(name) && calls.named_by_types.contains(name))) {
      roots.insert(name);
    }
  }
  return reached_from(calls, std::move(roots));
}

void plan_turns(const Tree& tree, std::span<const FilePort> ports, FileId lock_file,
                std::span<const FileId> related, std::map<FileId, ProjectView>& views) {
  CallGraph calls;
  for (const FileId file : related) {
    Result<DecodedText> decoded = reread(tree, file, ports[file]);
    if (!decoded || ports[file].facts.has_other_waits) return;
    read_calls(file, Source(calls.texts.emplace_back(std::move(decoded->text))), calls);
    if (calls.meets_outside_kernels) return;
  }
  const FunctionNames untraceable = reached_without_name(calls);
  for (const std::string& lock : ports[lock_file].facts.warp_lock_functions) {
    std::vector<std::pair<FileId, TokenIndex>> takers;
    bool can_take_turns = !untraceable.contains(lock) || !calls.mentions.contains(lock);
    for (const auto& [place, kernel] : calls.kernels) {
      const FunctionNames reached = reached_from(calls, kernel.mentions);
      if (!reached.contains(lock) && kernel.name != lock) continue;
      takers.push_back(place);
      const bool calls_unseen_code = std::ranges::any_of(calls.device_prototypes, [&](auto name) {
        return reached.contains(name) && !calls.mentions.contains(name);
      });
      can_take_turns &= !calls_unseen_code && !kernel.meets;
    }
    if (takers.empty() || !can_take_turns) continue;
    views[lock_file].locks_in_turn.insert(lock);
    for (const auto& [file, body] : takers) views[file].kernels_in_turn.insert(body);
  }
}

}  // namespace

std::string_view function_name(const Source& source, TokenIndex body) {
  if (source.is(body - 1, "=")) return {};
  for (TokenIndex at = source.statement_start(body); at != 0 && at < body; at = source.after(at)) {
    if (source.is(at, "operator")) return "operator";
    const TokenIndex open = std::max(at, source.closing_angle(at + 1)) + 1;
    if (source.is_identifier(at) && source.is(open, "(") && !source[at].is_spliced &&
        !source.is_any(at, {"__launch_bounds__", "CROSSWARP_LAUNCH_BOUNDS", "__attribute__",
                            "decltype", "__maxnreg__", "CROSSWARP_MAXNREG"})) {
      return source.spelling(at);
    }
  }
  return {};
}

void find_kernels_in_turn(const Tree& tree, std::span<const FilePort> ports,
                          const IncludeGraph& graph, std::map<FileId, ProjectView>& views) {
  for (FileId file = 0; file < ports.size(); ++file) {
    if (!ports[file].facts.warp_lock_functions.empty())
      plan_turns(tree, ports, file, graph.related(file), views);
  }
}

}  // namespace crosswarp
