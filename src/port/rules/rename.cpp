// Each CUDA name becomes HIP's, or a stand-in from the compat headers where HIP's would not do.
//
//   cudaMalloc(&p, n)             ->   hipMalloc(&p, n)
//   cudaEventCreate(&e, flags)    ->   hipEventCreateWithFlags(&e, flags)
//   umin(a, b)                    ->   crosswarp::umin(a, b)
#include <fmt/core.h>

#include "port/rules/rules.h"

namespace crosswarp {
namespace {

const FindingKind no_twin({
    .id = "no-hip-twin",
    .severity = Severity::error,
    .title = "a CUDA name has no HIP twin",
    .help = "put the code under `#ifndef __HIP_PLATFORM_AMD__` with another way for AMD, or map "
            "the name under [names] in crosswarp.toml",
    .explanation = "Neither HIP nor the compat headers have anything that does the same. The name "
                   "is left as it was, so that the compiler stops there.",
});

const FindingKind newer_rocm({
    .id = "needs-newer-rocm",
    .severity = Severity::warning,
    .title = "a HIP twin is newer than ROCm 6.2",
    .help = "build with that ROCm or a later one",
    .explanation = "Ported code is meant to build with ROCm 6.2 and later. This name was ported, "
                   "but its twin is missing from ROCm 6.2.",
});

const FindingKind other_signature({
    .id = "signature-differs",
    .severity = Severity::error,
    .title = "the HIP twin takes other arguments",
    .help = "adapt the call to HIP's declaration",
    .explanation = "The function was renamed, but no overload of its twin takes this many "
                   "arguments, and the compat headers have no stand-in for the call.",
});

const FindingKind other_results({
    .id = "results-differ",
    .severity = Severity::warning,
    .title = "the HIP twin does not behave quite the same",
    .help = "check that the program does not depend on the difference",
    .explanation = "The name was ported and the code compiles, but its results on AMD can differ "
                   "in the way that the finding says.",
});

const FindingKind stand_in({
    .id = "stand-in",
    .severity = Severity::note,
    .title = "a compat header stands in for something that HIP lacks",
    .help = "nothing, unless the difference matters to you",
    .explanation = "The results are the same, but the stand-in differs in the way that the finding "
                   "says: a performance hint may have no effect, for example.",
});

std::optional<size_t> argument_count(const Source& source, TokenIndex token) {
  TokenIndex open = source.next(token);
  if (const TokenIndex greater = source.closing_angle(open)) open = source.next(greater);
  if (!source.is(open, "(") || !source.is_opener(open)) return std::nullopt;
  const std::vector<TokenRange> arguments = source.arguments(open);
  // The last argument may stand for any number.
  if (!arguments.empty() && source.is_any(arguments.back().end - 1, {"__VA_ARGS__", "..."})) {
    return std::nullopt;
  }
  return arguments.size();
}

const Replacement* replacement_for(const FileContext& context, TokenIndex token, const Name& name,
                                   std::optional<size_t> count) {
  // In a branch written for HIP, a name that HIP has too is HIP's.
  const bool is_hips =
      !name.is_user_mapping && (name.kind == NameKind::none || name.hip == name.cuda) &&
      (context.role == FileRole::hip_unit || context.branches.state_at(token).is_hip);
  for (const Replacement* each = name.replacements; each != nullptr && !is_hips;
       each = each->next) {
    const bool applies = each->when.is_any() || (count && each->when.admits(*count));
    if (applies && (context.is_c() ? !contains(each->text, "::") : !each->is_for_c)) return each;
  }
  return nullptr;
}

/// Some of CUDA's names are plain words, and a file that only mentions one need not mean it.
bool is_stray_word(const FileContext& context, const NameUse& use) {
  static const Libraries device = library_named("device");
  const Name& name = *use.name;
  if (name.library != device || name.cuda.starts_with("__") || name.cuda.starts_with("cu") ||
      name.cuda.starts_with("CU") || name.is_user_mapping || contains(name.cuda, "::") ||
      name.kind == NameKind::type || name.cuda.starts_with("atomic")) {
    return false;
  }
  const Source& source = context.source;
  if (!source.is_any(source.next(use.token), {"(", "<"})) return true;
  return !context.is_device_unit() && source[use.token].directive == 0 &&
         !context.facts.mentions_device_code &&
         !context.settings.tree.entries[context.file].path.ends_with(".cuh");
}

std::string_view last_name_part(std::string_view qualified) {
  return qualified.substr(qualified.rfind(':') + 1);
}

}  // namespace

std::string_view translate(FileContext& context, TokenIndex token, const Name& name,
                           std::optional<size_t> argument_count) {
  if (const Replacement* replacement = replacement_for(context, token, name, argument_count)) {
    // Device units get nvcc.h in any case, and it must reach no other.
    if (replacement->header != "nvcc.h") context.need(replacement->header, token);
    if (!replacement->note.empty()) {
      context.report_once(stand_in, token, fmt::format("{}: {}", name.cuda, replacement->note));
    }
    return replacement->text;
  }
  if (name.kind == NameKind::none) return {};
  if (name.hip.empty()) {
    if (name.feature.empty() && !context.branches.state_at(token).is_hip) {
      context.report(no_twin, token, fmt::format("HIP has no twin of {}", name.cuda), name.hint);
    }
    return {};
  }
  if (name.needs_newer_rocm() && name.hip != name.cuda) {
    context.report_once(newer_rocm, token, fmt::format("{} needs ROCm {}", name.hip, name.since));
  }
  if (argument_count && !name.accepted.admits(*argument_count)) {
    context.report(
        other_signature, token,
        fmt::format("{} does not take {}", name.hip, counted(*argument_count, "argument")));
  }
  if (!name.hint.empty()) {
    context.report_once(other_results, token, fmt::format("{}: {}", name.cuda, name.hint));
  }
  return name.hip;
}

void rename_names(FileContext& context) {
  const Source& source = context.source;
  for (const NameUse& use : context.uses) {
    const auto& [token, name] = use;
    const bool is_pasted = source.is(token + 1, "##") || source.is(token - 1, "##");
    if (name->kind == NameKind::guard || context.is_replaced(token) || is_pasted ||
        is_stray_word(context, use)) {
      continue;
    }
    const bool counts_matter = name->replacements != nullptr || !name->accepted.is_any();
    std::string_view text = translate(context, token, *name,
                                      counts_matter ? argument_count(source, token) : std::nullopt);
    if (contains(name->cuda, "::")) text = last_name_part(text);
    if (text.empty() || text == source.spelling(token)) continue;
    // HIP has a typedef, or a compat header an alias, where CUDA has a tag.
    const bool drops_keyword = name->kind == NameKind::type && contains(text, "::") &&
                               source.is_any(token - 1, {"struct", "enum", "union"});
    context.replace({drops_keyword ? token - 1 : token, token + 1}, std::string(text));
  }
}

}  // namespace crosswarp
