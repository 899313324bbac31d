// A CUDA header becomes its HIP twin. The project's own headers stay, whatever they are called.
//
//   #include <cuComplex.h>   ->   #include <hip/hip_complex.h>
#include <fmt/core.h>

#include "port/cudnn/cudnn.h"
#include "port/rules/rules.h"

namespace crosswarp {
namespace {

const FindingKind no_header({
    .id = "no-hip-header",
    .severity = Severity::error,
    .title = "a CUDA header has no HIP twin",
    .help = "put the code that needs it under `#ifndef __HIP_PLATFORM_AMD__`, or map it under "
            "[headers] in crosswarp.toml",
    .explanation = "ROCm has no header with the same interface. The #include is left as it was.",
});

const FindingKind optional_header({
    .id = "optional-header",
    .severity = Severity::warning,
    .title = "an option needs a CUDA header that has no HIP twin",
    .help = "leave that option off on AMD",
    .explanation = "The #include is compiled only if the build defines one of the project's own "
                   "macros. With that macro given by -D, this is a no-hip-header error.",
});

const FindingKind absent_header({
    .id = "absent-header",
    .severity = Severity::note,
    .title = "a test for a CUDA header that has no HIP twin now fails",
    .help = "nothing, unless you need on AMD what the header gave",
    .explanation = "`__has_include` became 0, so the program takes its own way without the header, "
                   "also on a machine that has NVIDIA's toolkit beside ROCm.",
});

const FindingKind not_ported({
    .id = "header-not-ported",
    .severity = Severity::warning,
    .title = "an included file lies outside what is ported",
    .help = "port the folder that holds both files",
    .explanation = "Only SRC is ported and mirrored. The ported file will not find this header "
                   "beside it, and any CUDA code in the header is still CUDA.",
});

void note_target(FileContext& context, TokenIndex token, const IncludeTarget& target) {
  const std::string_view spelled = context.source.spelling(token);
  const BranchState state = context.branches.state_at(token);
  if (spelled.substr(1).starts_with("crosswarp/")) {
    std::string_view name = spelled.substr(1, spelled.size() - 2);
    take_until(name, '/');
    context.result().compat_headers.emplace_back(name);
  } else if (target.file != no_file && !state.is_nvidia) {
    context.facts.includes.push_back(
        {target.file, target.folder, target.is_beside, state.is_conditional, state.is_unchosen});
  }
  if (target.is_beside && target.file == no_file) {
    context.report(not_ported, token, fmt::format("{} is not part of this port", spelled));
  }
  if (needs_runtime_first(target)) context.need("runtime.h", token);
  if (target.is_cuda) context.facts.included_libraries |= declared_by(target.mapping.library);
  context.facts.includes_hip |= target.is_cuda || spelled.substr(1).starts_with("hip") ||
                                spelled.substr(1).starts_with("crosswarp/");
}

/// Whether `is_off` holds for the condition of a branch around `token`.
template <class Test>
bool is_under(const FileContext& context, TokenIndex token, Test is_off) {
  for (const Chain& chain : context.branches.chains()) {
    for (const Branch& branch : chain.branches) {
      if (branch.body.holds(token) && is_off(*branch.directive)) return true;
    }
  }
  return false;
}

/// The truth of a condition in a build that sets none of the project's options beyond -D.
std::optional<bool> by_default(const FileContext& context, const Directive& condition) {
  const Source& source = context.source;
  return evaluate_condition(source, condition, [&](std::string_view macro) {
    const auto given = context.settings.defines.find(macro);
    if (given != context.settings.defines.end()) return given->second;
    const bool is_defined_here = std::ranges::any_of(source.directives(), [&](const Directive& d) {
      return d.kind == DirectiveKind::define && source.is(d.operand(), macro);
    });
    const bool is_cudnns =
        is_one_of(macro, {"CUDNN_VERSION", "CUDNN_MAJOR", "CUDNN_MINOR", "CUDNN_PATCHLEVEL"}) ||
        (macro.starts_with("CUDNN_FRONTEND_") && macro.ends_with("VERSION"));
    const bool is_option = !is_defined_here && !is_cudnns && !macro.starts_with('_') &&
                           !contains(macro, "HIP") && context.settings.names.find(macro) == nullptr;
    return is_option ? MacroState::undefined() : MacroState::unknown();
  });
}

void port_twinless_header(FileContext& context, TokenRange range, std::string_view spelled,
                          std::string_view hint) {
  const Source& source = context.source;
  const std::string message =
      fmt::format("HIP has no twin of {}", spelled.substr(1, spelled.size() - 2));
  const TokenIndex at = range.begin;
  if (source.is(at - 1, "(")) {
    if (!source.is(at - 2, "__has_include") || !source.is(range.end, ")")) return;
    context.replace({at - 2, range.end + 1}, "0");
    context.report(absent_header, at, message);
    return;
  }
  const auto tests_for_it = [&](const Directive& condition) {
    return source.find({condition.operand(), condition.end}, {spelled}) != 0;
  };
  if (is_under(context, at, tests_for_it)) return;
  if (is_optional_code(context, at)) return context.report(optional_header, at, message);
  context.report(no_header, at, message, hint);
}

/// A test for cudnn.h where the frontend goes unmentioned is a test for the older API.
bool tests_for_older_cudnn(const Source& source, TokenIndex header) {
  return header > 2 && source.is(header - 2, "__has_include") &&
         source.is_any(header, {"<cudnn.h>", "\"cudnn.h\""}) &&
         !contains(source.text(), "cudnn_frontend");
}

void port_header(FileContext& context, TokenRange range, std::string_view spelled,
                 const IncludeTarget& target) {
  if (!target.is_cuda) return;
  const std::string_view cuda = spelled.substr(1, spelled.size() - 2);
  const std::string& hip = target.mapping.hip;
  if (hip.empty() ||
      (hip == "crosswarp/cudnn.h" && tests_for_older_cudnn(context.source, range.begin))) {
    port_twinless_header(context, range, spelled, target.mapping.hint);
  } else if (hip != cuda) {
    context.replace(range, fmt::format("{}{}{}", spelled.front(), hip, spelled.back()));
    if (hip.starts_with("crosswarp/") && !context.branches.state_at(range.begin).is_nvidia) {
      context.result().compat_headers.push_back(hip.substr(hip.find('/') + 1));
    }
    if (is_one_of(hip, {"crosswarp/cudnn.h", "crosswarp/cudnn_frontend.h"}) &&
        !context.source.is(range.begin - 1, "(")) {
      context.report_once(graph_library_kind, range.begin,
                          "cuDNN becomes libcrosswarp_graph, which the ported program must link");
    }
  }
}

/// `#define RUNTIME_HEADER <cuda_runtime.h>`, for a later `#include RUNTIME_HEADER`.
void port_header_macro(FileContext& context, const Directive& define) {
  const Source& source = context.source;
  if (define.body >= define.end) return;
  const bool is_bracketed = source.is(define.body, "<") && source.is(define.end - 1, ">");
  const bool is_quoted =
      define.body + 1 == define.end && source.spelling(define.body).starts_with('"') &&
      std::any_of(source.directives().begin(), source.directives().end(), [&](const Directive& d) {
        return d.kind == DirectiveKind::include && d.operand() < d.end &&
               source.is(d.operand(), source.spelling(define.operand()));
      });
  if (!is_bracketed && !is_quoted) return;
  std::string spelled = source.joined({define.body, define.end});
  std::erase(spelled, ' ');
  if (spelled.size() < 3) return;
  const IncludeTarget target = context.settings.includes.resolve(context.file, spelled);
  note_target(context, define.body, target);
  port_header(context, {define.body, define.end}, spelled, target);
}

}  // namespace

bool is_optional_code(const FileContext& context, TokenIndex token) {
  return is_under(context, token, [&](const Directive& condition) {
    for (TokenIndex at = condition.operand(); at < condition.end; ++at) {
      if (tests_for_older_cudnn(context.source, at)) return true;
    }
    return by_default(context, condition) == false;
  });
}

void port_includes(FileContext& context) {
  const Source& source = context.source;
  for (const Directive& directive : source.directives()) {
    if (directive.kind == DirectiveKind::define) port_header_macro(context, directive);
    for (TokenIndex at = directive.operand(); at < directive.end; ++at) {
      if (source[at].kind != TokenKind::header_name) continue;
      IncludeTarget target = context.settings.includes.resolve(context.file, source.spelling(at));
      note_target(context, at, target);
      // The prologue may put a compat header in the place of the runtime's, and so ports those.
      if (directive.kind == DirectiveKind::include) {
        context.includes.push_back({at, std::move(target)});
      } else {
        port_header(context, {at, at + 1}, source.spelling(at), target);
      }
    }
  }
}

void rename_headers(FileContext& context) {
  for (const auto& [token, target] : context.includes) {
    if (context.is_replaced(token)) continue;
    port_header(context, {token, token + 1}, context.source.spelling(token), target);
  }
}

}  // namespace crosswarp
