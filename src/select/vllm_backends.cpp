// The latest vLLM's choice of attention backend: the selected one if it accepts the layer, or else
// the first of a priority list that does. data/select/backend_limits.tsv has what each accepts.
#include <fmt/core.h>

#include <algorithm>

#include "base/text.h"
#include "select/inputs.h"
#include "select/tables.h"
#include "select/vllm.h"

namespace crosswarp::selection {
namespace {

/// The layout of the KV cache that TurboQuant and UltraQuant need all of a model's layers to share.
constexpr std::string_view packed_layout = "LBNHC";

struct BackendLimits {
  std::string_view name;
  Words dtypes;
  Words cache_types;
  std::string_view head_sizes;
  int64_t block = 1;
  Words layer_types;
  Words features;
  std::string_view layouts;
};

const BackendLimits* limits_of(std::string_view backend) {
  static const std::vector<BackendLimits> table = [] {
    std::vector<BackendLimits> rows;
    for_each_row(resource("data/select/backend_limits.tsv"), [&](Row row) {
      rows.push_back({row[0], words_of(row[1]), words_of(row[2]), row[3],
                      parse_integer(row[4]).value_or(1), words_of(row[5]), words_of(row[6]),
                      row[7]});
    });
    return rows;
  }();
  const auto found = std::ranges::find(table, backend, &BackendLimits::name);
  return found == table.end() ? nullptr : &*found;
}

Condition fits_shape(const Question& question, const BackendLimits& limits) {
  std::vector<Condition> parts;
  if (question.has("dtype")) parts.push_back(question.one_of("dtype", limits.dtypes));
  if (const std::string_view sizes = limits.head_sizes; question.has("head_size") && sizes != "*") {
    const std::optional<int64_t> least = parse_integer(sizes.substr(0, sizes.size() - 1));
    parts.push_back(sizes.ends_with('+') ? question.at_least("head_size", least.value_or(0))
                                         : question.one_of("head_size", words_of(sizes)));
  }
  if (!question.text("block_size").empty()) {
    parts.push_back(check(question.number("block_size") % limits.block == 0,
                          question.fact("block_size"),
                          fmt::format("a multiple of {}", limits.block),
                          {{"block_size", std::to_string(limits.block)}}));
  }
  parts.push_back(question.one_of("attn_type", limits.layer_types));
  return all(parts);
}

Condition fits_features(const Question& question, const BackendLimits& limits) {
  std::vector<Condition> parts;
  for (const std::string_view kind : {"use_mla", "use_sparse"}) {
    if (is_among(kind, limits.features)) {
      parts.push_back(question.is_on(kind));
    } else if (question.flag(kind)) {
      parts.push_back(question.is_off(kind));
    }
  }
  for (const std::string_view feature :
       {"has_sinks", "has_sliding_window", "use_mm_prefix", "use_per_head_quant_scales",
        "use_non_causal", "use_batch_invariant", "use_kv_connector", "use_pcp", "use_dcp",
        "use_rswa"}) {
    if (!question.flag(feature)) continue;
    parts.push_back(is_among(feature, limits.features) ? question.state(feature)
                                                       : question.is_off(feature));
  }
  return all(parts);
}

/// The limits that depend on the GPU, or on several inputs at once.
Condition fits_special_cases(const Question& question, std::string_view backend) {
  const std::string_view cache = question.text("kv_cache_dtype");
  if (backend == "ROCM_AITER_FA") return aiter_runs_on_gpu(question);
  if (backend == "ROCM_OCTAVE") return question.arch_has({"gfx11", "gfx942"});
  if (backend == "ROCM_SEGMENTED_ATTN")
    return arch_test(question, is_one_of(cache, {"fp8", "fp8_e4m3"}) ? "on_gfx12x" : "on_gfx1x");
  if (backend == "ROCM_AITER_MLA_SPARSE" && question.flag("has_sinks"))
    return any({arch_test(question, "on_mi3xx"), question.is_off("has_sinks")});
  if (!question.flag("use_non_causal")) return {};
  if (backend == "TRITON_MLA") return question.is_off("use_dcp");
  if (!is_one_of(backend, {"ROCM_AITER_MLA", "ROCM_AITER_TRITON_MLA"})) return {};
  const bool is_all_float16 =
      question.text("dtype") == "float16" && is_one_of(cache, {"", "auto", "float16"});
  return any({all({question.is_on("aiter_installed"), arch_test(question, "on_gfx950"),
                   is_all_float16 ? question.one_of("dtype", {"bfloat16"}) : Condition()}),
              question.is_off("use_non_causal")});
}

std::string_view cache_type_of_run(const Question& question) {
  return question.text(question.has("model_kv_cache_dtype") ? "model_kv_cache_dtype"
                                                            : "kv_cache_dtype");
}

/// Whether a backend accepts the layer, in the three parts that vLLM tells apart.
struct BackendFit {
  Condition cache_type;
  Condition layout;
  Condition rest;

  Condition whole() const { return all({rest, cache_type, layout}); }
};

BackendFit fit_of(const Question& question, const BackendLimits& limits, bool is_packed_run) {
  BackendFit fit;
  Words cache_types = limits.cache_types;
  const bool takes_none = std::erase(cache_types, "None") > 0;
  if (!takes_none || !question.text("kv_cache_dtype").empty())
    fit.cache_type = question.one_of("kv_cache_dtype", cache_types);
  const bool shares_layout =
      (limits.layouts == "*" || contains(limits.layouts, packed_layout)) &&
      !(limits.name == "ROCM_OCTAVE" && arch_test(question, "on_gfx942").holds);
  if (is_packed_run && !shares_layout) {
    fit.layout = check(false,
                       fmt::format("the model's cache is {}, whose layout it cannot read",
                                   cache_type_of_run(question)),
                       "a plain cache", {{"model_kv_cache_dtype", "auto"}});
  }
  fit.rest = all({fits_shape(question, limits), fits_features(question, limits),
                  fits_special_cases(question, limits.name)});
  return fit;
}

/// The backends to try in order, each with the condition under which it is tried at all.
std::vector<std::pair<std::string, Condition>> priorities(const Question& question) {
  if (question.flag("use_sparse")) return {{"ROCM_AITER_MLA_SPARSE", {}}};
  if (question.flag("use_mla")) {
    const Condition aiter = aiter_enabled(question, "aiter_mla");
    return {{"ROCM_AITER_MLA", aiter}, {"TRITON_MLA", {}}, {"ROCM_AITER_TRITON_MLA", aiter}};
  }
  const Condition installed = question.is_on("aiter_installed");
  const Condition radeon = arch_test(question, "on_rdna");
  const Condition unified = radeon.holds ? all({installed, radeon, question.is_on("use_aiter")})
                                         : all({installed, aiter_runs_on_gpu(question)});
  const Condition rocm = question.flag("encoder_decoder_model")
                             ? question.is_off("encoder_decoder_model")
                             : Condition();
  std::vector<std::pair<std::string, Condition>> list = {
      {"ROCM_ATTN", rocm},
      {"ROCM_AITER_FA", aiter_enabled(question, "aiter_mha")},
      {"ROCM_AITER_UNIFIED_ATTN", unified},
      {"TRITON_ATTN", {}},
      {"TURBOQUANT", {}},
      {"ROCM_OCTAVE", {}},
      {"ULTRAQUANT", {}}};
  const Condition prefers_triton = question.arch_has({"gfx1100", "gfx1201"});
  if (prefers_triton.holds && rocm.holds && !question.flag("use_kv_connector") &&
      question.text("kv_cache_dtype") != "fp8_e5m2") {
    list[3].second = given_that(prefers_triton.why.front() + ", where it goes before ROCM_ATTN");
    std::swap(list[0], list[3]);
  }
  if (arch_test(question, "on_rdna4").holds)
    std::rotate(list.begin(), list.begin() + 2, list.begin() + 3);
  return list;
}

Decision first_that_fits(const Question& question, const Condition& context) {
  const bool is_packed_run = cache_type_of_run(question).starts_with("turboquant_");
  std::vector<Condition> rejected;
  for (const auto& [backend, is_tried] : priorities(question)) {
    const Condition fits =
        is_tried.holds
            ? all({is_tried, fit_of(question, *limits_of(backend), is_packed_run).whole()})
            : is_tried;
    if (fits.holds) return choose(backend, {context, any(rejected), fits.about(backend)});
    rejected.push_back(fits.about("not " + backend));
  }
  return refuse("ValueError", "no attention backend accepts this layer", any(rejected), context);
}

Result<Decision> selected_or_first(const Question& question) {
  const std::string selected(question.text("selected_backend"));
  const Condition context = question.state("selected_backend");
  if (selected.empty()) return first_that_fits(question, given_that("no backend is selected"));
  const Condition unselected =
      check(false, question.fact("selected_backend"), "selecting none", {{"selected_backend", ""}});
  const BackendLimits* limits = limits_of(selected);
  if (limits == nullptr && attention_backends(question.profile)[selected].empty())
    return refuse("ValueError", selected + " has no class until one is registered", unselected);
  if (limits == nullptr) {
    return Error{fmt::format("crosswarp does not know which layers {} accepts", selected),
                 "it is not among those that vLLM tries on ROCm; leave selected_backend out"};
  }
  const std::string_view run = cache_type_of_run(question);
  const bool is_packed_run = run.starts_with("turboquant_") || run == "ultraquant_4bit";
  const BackendFit fit = fit_of(question, *limits, is_packed_run);
  const Condition fits = fit.whole();
  if (fits.holds) return choose(selected, {context, fits});
  // No one backend serves every layer of a model with a packed cache, so vLLM picks another.
  if (fit.rest.holds &&
      (is_packed_run || question.text("kv_cache_dtype").starts_with("turboquant")))
    return first_that_fits(question, {true, fits.about("not the selected " + selected).why});
  return refuse("ValueError", selected + " does not accept this layer", any({fits, unselected}));
}

}  // namespace

Result<Decision> attention_backend_by_priority(const Question& question) {
  if (std::optional<Decision> refusal = refusal_of_capability(question)) return std::move(*refusal);
  Result<Decision> decision = selected_or_first(question);
  for (const std::string_view key : {"dtype", "head_size"}) {
    if (decision && !question.has(key))
      decision->why.push_back(fmt::format("{} is not given, and is taken to fit", key));
  }
  return decision;
}

}  // namespace crosswarp::selection
