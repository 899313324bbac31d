// What vLLM checks and changes in a configuration before it loads a model.
#include <fmt/core.h>

#include <algorithm>

#include "base/text.h"
#include "select/tables.h"
#include "select/vllm.h"

namespace crosswarp::selection {
namespace {

constexpr std::string_view wave32_only_method = "bitsandbytes";

bool offers_wave32_method(const Question& question) {
  return !question.is_latest() && !arch_test(question, "on_gfx9").holds;
}

Words quantization_methods(const Question& question) {
  Words methods = names_in("quantization", question.profile);
  if (offers_wave32_method(question)) methods.emplace_back(wave32_only_method);
  return methods;
}

Condition wave32_method_reason(const Question& question) {
  return check(offers_wave32_method(question), "arch is " + question.gpu.name,
               "a name without gfx90a, gfx942 and gfx950")
      .about(wave32_only_method);
}

void warn_of_wide_waves(Decision& decision, const Question& question) {
  const Architecture* facts = question.gpu.facts;
  if (facts == nullptr || facts->lanes == 32 || !offers_wave32_method(question)) return;
  warn(decision, fmt::format("the device database disagrees: {} has {} lanes, for which vLLM "
                             "withholds {} on other GPUs",
                             facts->name, facts->lanes, wave32_only_method));
}

Decision supported_quantization(const Question& question) {
  Decision decision =
      choose(quantization_methods(question),
             {question.is_latest() ? given_that("they are the same on every AMD GPU")
                                   : wave32_method_reason(question)});
  warn_of_wide_waves(decision, question);
  return decision;
}

Decision verify_quantization(const Question& question) {
  const std::string_view method = question.text("quant");
  const Words methods = quantization_methods(question);
  const bool depends_on_gpu = method == wave32_only_method && !question.is_latest();
  Condition listed =
      depends_on_gpu ? wave32_method_reason(question) : question.one_of("quant", methods);
  if (!listed.holds) {
    if (const std::string near = suggestion(method, methods); !near.empty() && !depends_on_gpu)
      listed.changes["quant"] = near;
    return refuse("ValueError", fmt::format("{} quantization is not supported on ROCm", method),
                  listed);
  }
  Decision decision = choose(
      true, {listed, given_that("vLLM then sets VLLM_USE_TRITON_AWQ to 1, whatever the method")});
  if (method == "awq" && !question.flag("triton_awq"))
    decision.logged.emplace_back("AWQ runs only on Triton on ROCm: setting VLLM_USE_TRITON_AWQ=1");
  if (depends_on_gpu) warn_of_wide_waves(decision, question);
  return decision;
}

Decision verify_model_arch(const Question& question) {
  const std::string_view model = question.text("model_arch");
  const bool is_listed = is_among(model, words_of(question.text("unsupported_models")));
  const Condition runs = check(
      !is_listed, fmt::format("{} is {}listed as unsupported", model, is_listed ? "" : "not "),
      "another model");
  if (is_listed) return refuse("ValueError", fmt::format("{} does not run on ROCm", model), runs);
  Decision decision = decide(runs);
  if (const std::string_view reason = question.text("partial_support"); !reason.empty())
    decision.logged.push_back(fmt::format("{} runs only in part on ROCm: {}", model, reason));
  return decision;
}

Decision supports_dtype(const Question& question) {
  if (question.text("dtype") != "bfloat16")
    return choose(true, {given_that(question.fact("dtype") + ", and only bfloat16 is checked")});
  if (std::optional<Decision> refusal = refusal_of_capability(question)) return std::move(*refusal);
  const Condition capable = question.capability_from(8, 0);
  if (!capable.holds) {
    const Target& gpu = question.gpu;
    return refuse("ValueError",
                  fmt::format("bfloat16 needs a compute capability of 8.0, and {} has {}.{}; "
                              "pass --dtype=half to use float16",
                              gpu.name, gpu.major, gpu.minor),
                  any({capable, question.one_of("dtype", {"float16"})}));
  }
  Decision decision = decide(capable);
  warn(decision, contradiction("feature bf16", true, question.gpu));
  return decision;
}

/// A configuration while the steps of `update_config` work on it.
struct ConfigUpdate {
  const Question& question;
  Settings settings = {};
  Words operators = {};
  std::vector<Condition> reasons = {};
  Words logged = {};

  void set(std::string key, Setting value) {
    settings.emplace_back(std::move(key), std::move(value));
  }

  Condition lacks(const std::string& entry) const {
    if (!is_among(entry, operators)) return {};
    return check(false, "custom_ops has " + entry, "a list without it");
  }

  void append_if(const std::string& entry, const Condition& condition) {
    if (condition.holds) operators.push_back(entry);
    reasons.push_back(condition.about(condition.holds ? entry : "no " + entry));
  }
};

void update_graph_mode(ConfigUpdate& update) {
  const Question& question = update.question;
  const Condition prefill = question.at_least("prefill_context_parallel_size", 2);
  const Condition is_parallel =
      question.is_latest() ? prefill
                           : any({question.at_least("decode_context_parallel_size", 2), prefill});
  const std::string mode(question.text("cudagraph_mode"));
  const bool is_lowered = mode.starts_with("FULL") && is_parallel.holds;
  update.set("cudagraph_mode", is_lowered ? "PIECEWISE" : mode);
  if (!is_lowered) return;
  update.reasons.push_back(is_parallel.about("PIECEWISE"));
  update.logged.push_back(
      fmt::format("{}, which rules out full graphs: cudagraph_mode becomes "
                  "PIECEWISE",
                  is_parallel.why.front()));
}

void update_block_size(ConfigUpdate& update) {
  const Question& question = update.question;
  if (!question.text("block_size").empty()) {
    update.set("block_size", question.number("block_size"));
    return;
  }
  const Condition unified = all({question.is_on("use_aiter"), question.is_on("aiter_unified")});
  update.set("block_size", int64_t{unified.holds ? 64 : 16});
  update.reasons.push_back(
      unified.about(unified.holds ? "block_size 64" : "block_size 16, not 64"));
  if (unified.holds)
    update.logged.emplace_back("block_size becomes 64, for AITER's unified attention");
}

void update_operators(ConfigUpdate& update) {
  const Question& question = update.question;
  const auto offer = [&](const std::string& name, const Condition& wanted) {
    update.append_if("+" + name, all({wanted, update.lacks("-" + name)}));
  };
  if (!question.is_latest()) offer("rms_norm", aiter_enabled(question, "aiter_rmsnorm"));
  offer("quant_fp8", aiter_enabled(question, "aiter_linear"));
  if (question.is_latest()) offer("rms_norm", question.is_on("use_batch_invariant"));

  const Condition experts = aiter_enabled(question, "aiter_moe");
  const Condition fused = all({experts, question.is_on("aiter_shared_experts")});
  if (const auto veto = std::ranges::find(update.operators, "-grouped_topk");
      fused.holds && veto != update.operators.end()) {
    update.operators.erase(veto);
    update.reasons.push_back(fused.about("-grouped_topk is removed"));
    update.logged.emplace_back("fusing shared experts needs grouped_topk: removing -grouped_topk");
  }
  offer("grouped_topk", all({experts, update.lacks("+grouped_topk")}));
  update.append_if("+sparse_attn_indexer", given_that("it is always added"));
  if (question.is_latest()) {
    offer("rms_norm_gated",
          all({question.is_on("unquantized_model"), update.lacks("+rms_norm_gated")}));
  }
  update.set("custom_ops", update.operators);
}

Decision update_config(const Question& question) {
  ConfigUpdate update{.question = question, .operators = words_of(question.text("custom_ops"))};
  update_graph_mode(update);
  if (!question.is_latest()) update_block_size(update);
  const std::string worker(question.text("worker_cls"));
  update.set("worker_cls", worker == "auto" ? "vllm.v1.worker.gpu_worker.Worker" : worker);
  update_operators(update);
  Decision decision = choose(std::move(update.settings), update.reasons);
  decision.logged = std::move(update.logged);
  return decision;
}

}  // namespace

void add_vllm_config_rules(Rules& rules, Profile profile) {
  rules.push_back({.name = "supported-quantization",
                   .summary = "The quantization methods that vLLM accepts",
                   .answer = supported_quantization});
  rules.push_back({.name = "verify-quantization",
                   .inputs = "quant triton_awq",
                   .summary = "Refuses a quantization method that is not accepted",
                   .answer = verify_quantization});
  rules.push_back({.name = "verify-model-arch",
                   .subject = Subject::nothing,
                   .inputs = "model_arch unsupported_models partial_support",
                   .summary = "Refuses a model that does not run on ROCm",
                   .answer = verify_model_arch});
  rules.push_back({.name = "supports-dtype",
                   .upstream_name = "check_if_supports_dtype",
                   .inputs = "dtype",
                   .summary = "Refuses a model's type that the GPU lacks",
                   .answer = supports_dtype});
  rules.push_back(
      {.name = "update-config",
       .upstream_name = "check_and_update_config",
       .inputs = fmt::format(
           "cudagraph_mode prefill_context_parallel_size worker_cls custom_ops aiter_installed "
           "use_aiter aiter_linear aiter_moe aiter_shared_experts {}",
           profile == Profile::latest
               ? "use_batch_invariant unquantized_model"
               : "decode_context_parallel_size block_size? aiter_unified aiter_rmsnorm"),
       .summary = "The settings after vLLM has fitted them to ROCm",
       .answer = update_config});
}

}  // namespace crosswarp::selection
