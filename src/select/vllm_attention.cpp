// vLLM's choice of attention kernels: for decoding, for a language model and for a vision encoder.
#include <fmt/core.h>

#include "base/text.h"
#include "select/tables.h"
#include "select/vllm.h"

namespace crosswarp::selection {
namespace {

Condition is_half(const Question& question) {
  return question.one_of("dtype", {"float16", "bfloat16"});
}

Condition is_instinct_class(const Question& question) {
  return arch_test(question, question.is_latest() ? "on_cdna" : "on_gfx9");
}

Decision paged_attention(const Question& question) {
  const Condition instinct = is_instinct_class(question);
  const Condition radeon = arch_test(question, "on_gfx1x");
  Condition shape = any({instinct, radeon});
  if (instinct.holds) {
    shape =
        all({instinct, question.one_of("head_size", {"64", "128"}),
             question.one_of("block_size", {"16", "32"}), question.between("gqa_ratio", 1, 16)});
  } else if (radeon.holds) {
    shape = all({radeon, question.one_of("head_size", {"128"}),
                 question.one_of("block_size", {"16"}), question.between("gqa_ratio", 3, 16),
                 question.is_off("has_alibi"), question.one_of("kv_cache_dtype", {"auto"})});
  }
  constexpr int64_t longest_sequence = int64_t{128} << 10;
  Decision decision =
      decide(all({shape, is_half(question), question.at_most("max_seq_len", longest_sequence),
                  question.one_of("sliding_window", {"0", "-1,-1"}), question.is_off("has_sinks"),
                  question.is_latest() ? Condition() : question.is_on("custom_paged_attn")}));
  if (decision.granted()) {
    warn(decision,
         contradiction(instinct.holds ? "feature matrix" : "family RDNA*", true, question.gpu));
  }
  return decision;
}

/// The first of `choices` whose condition holds, after the reasons against those before it.
Decision first_choice(const Condition& context,
                      const std::vector<std::pair<std::string, Condition>>& choices,
                      std::string otherwise) {
  std::vector<Condition> reasons = {context};
  for (const auto& [name, condition] : choices) {
    reasons.push_back(condition.about(condition.holds ? name : "not " + name));
    if (condition.holds) return choose(name, reasons);
  }
  reasons.push_back(given_that(otherwise + " is what remains"));
  return choose(std::move(otherwise), reasons);
}

/// The selected backend if `allowed` holds, and else a refusal.
Decision selected_if(const Question& question, const Condition& allowed, const Condition& context,
                     std::string exception, std::string_view fault) {
  const std::string selected(question.text("selected_backend"));
  if (allowed.holds)
    return choose(selected, {context, question.state("selected_backend"), allowed});
  const Condition unselected =
      check(false, question.fact("selected_backend"), "selecting none", {{"selected_backend", ""}});
  return refuse(std::move(exception), fmt::format("{} {}", selected, fault),
                any({unselected, allowed}), context);
}

Decision sparse_backend(const Question& question) {
  const Condition context = question.state("use_sparse");
  const Condition cache =
      check(!question.text("kv_cache_dtype").starts_with("fp8"), question.fact("kv_cache_dtype"),
            "a type other than fp8", {{"kv_cache_dtype", "auto"}});
  const Condition both = all({cache, question.one_of("block_size", {"1"})});
  if (!cache.holds) return refuse("ValueError", "sparse attention has no fp8 cache", both, context);
  if (!both.holds)
    return refuse("AssertionError", "sparse attention needs a block size of 1", both, context);
  Decision decision = choose("ROCM_AITER_MLA_SPARSE", {context, both});
  if (!is_one_of(question.text("selected_backend"), {"", "ROCM_AITER_MLA_SPARSE"}))
    decision.why.push_back(question.fact("selected_backend") + ", which sparse attention ignores");
  return decision;
}

Decision latent_backend(const Question& question) {
  const Condition context = question.state("use_mla");
  const std::string_view selected = question.text("selected_backend");
  if (selected.empty()) {
    const Condition aiter =
        any({aiter_enabled(question, "aiter_mla"), question.one_of("block_size", {"1"})});
    return first_choice(context, {{"ROCM_AITER_MLA", aiter}}, "TRITON_MLA");
  }
  if (selected == "TRITON_MLA") {
    const Condition block = check(question.text("block_size") != "1", question.fact("block_size"),
                                  "any other size", {{"block_size", "16"}});
    return selected_if(question, block, context, "ValueError", "does not take a block size of 1");
  }
  return selected_if(question,
                     question.one_of("selected_backend",
                                     {"TRITON_MLA", "ROCM_AITER_MLA", "ROCM_AITER_TRITON_MLA"}),
                     context, "ValueError", "is not a backend for latent attention on ROCm");
}

Decision dense_backend(const Question& question) {
  const std::string_view selected = question.text("selected_backend");
  const Condition gfx9 = arch_test(question, "on_gfx9");
  if (selected == "ROCM_AITER_FA")
    return selected_if(question, gfx9, {}, "ValueError", "runs only on gfx9 GPUs");
  if (!selected.empty()) {
    const Words granted = {"TRITON_ATTN", "ROCM_ATTN", "FLEX_ATTENTION", "ROCM_AITER_UNIFIED_ATTN",
                           "ROCM_AITER_FA"};
    const Condition context = contains(selected, "MLA") ? question.state("use_mla") : Condition();
    return selected_if(question, question.one_of("selected_backend", granted), context,
                       "RuntimeError", "is not supported on ROCm");
  }
  const Condition wanted = question.is_on("use_aiter");
  return first_choice(given_that("no backend is selected, and attention is not sparse or latent"),
                      {{"ROCM_AITER_UNIFIED_ATTN", all({wanted, question.is_on("aiter_unified")})},
                       {"ROCM_AITER_FA", all({wanted, question.is_on("aiter_mha"), gfx9})},
                       {"ROCM_ATTN", question.is_on("prefill_decode")}},
                      "TRITON_ATTN");
}

/// vLLM grants several of AITER's backends without asking whether they can run.
void warn_if_aiter_is_unusable(Decision& decision, const Question& question) {
  const std::string* backend = std::get_if<std::string>(&decision.value);
  if (backend == nullptr || !backend->starts_with("ROCM_AITER")) return;
  if (!question.flag("aiter_installed"))
    warn(decision, *backend + " needs AITER, and aiter_installed is false");
  const bool runs_on_radeon = question.is_latest() && *backend == "ROCM_AITER_UNIFIED_ATTN" &&
                              arch_test(question, "on_rdna").holds;
  if (!aiter_runs_on_gpu(question).holds && !runs_on_radeon) {
    warn(decision, fmt::format("{} needs AITER, which vLLM otherwise does not use on {}", *backend,
                               question.gpu.bare_name()));
  }
}

Result<Decision> attention_backend_by_rows(const Question& question) {
  if (!question.flag("use_sparse") && !question.flag("use_mla")) return dense_backend(question);
  if (!question.has("block_size")) return missing_inputs("attention-backend", {"block_size"});
  return question.flag("use_sparse") ? sparse_backend(question) : latent_backend(question);
}

Result<Decision> attention_backend(const Question& question) {
  Result<Decision> decision = question.is_latest() ? attention_backend_by_priority(question)
                                                   : attention_backend_by_rows(question);
  if (decision) warn_if_aiter_is_unusable(*decision, question);
  return decision;
}

Condition has_triton_flash_attention(const Question& question) {
  const Condition own = question.is_on("flash_attn_triton_installed");
  return all({arch_test(question, "on_gfx1x"),
              question.is_latest() ? any({own, question.is_on("aiter_triton_installed")})
                                   : all({question.is_on("flash_attn_installed"), own}),
              question.one_of("flash_attn_triton_enable", {"TRUE"})});
}

Decision vit_backend_unchecked(const Question& question) {
  if (!question.text("selected_backend").empty()) {
    return selected_if(
        question, question.one_of("selected_backend", names_in("vit backend", question.profile)),
        {}, "AssertionError", "is not supported for ViT attention");
  }
  const Condition aiter = question.is_latest()
                              ? all({aiter_enabled(question, "aiter_mha"), is_half(question)})
                              : aiter_enabled(question);
  // Only the kernels of the GPU's own kind are worth a mention.
  const Condition instinct = is_instinct_class(question);
  const Condition radeon = arch_test(question, "on_gfx1x");
  const Condition flash = instinct.holds ? all({instinct, question.is_on("flash_attn_installed")})
                          : radeon.holds ? has_triton_flash_attention(question)
                                         : any({instinct, radeon});
  return first_choice(given_that("no backend is selected"),
                      {{"ROCM_AITER_FA", aiter}, {"FLASH_ATTN", all({flash, is_half(question)})}},
                      "TORCH_SDPA");
}

Decision vit_backend(const Question& question) {
  Decision decision = vit_backend_unchecked(question);
  warn_if_aiter_is_unusable(decision, question);
  if (decision.value == Value("ROCM_AITER_FA") && !is_half(question).holds)
    warn(decision, "ROCM_AITER_FA takes only float16 and bfloat16, and " + question.fact("dtype"));
  return decision;
}

}  // namespace

void add_vllm_attention_rules(Rules& rules, Profile profile) {
  const bool is_latest = profile == Profile::latest;
  rules.push_back({.name = "paged-attention",
                   .upstream_name = "use_rocm_custom_paged_attention",
                   .inputs = fmt::format("dtype head_size block_size gqa_ratio max_seq_len "
                                         "sliding_window kv_cache_dtype has_alibi has_sinks{}",
                                         is_latest ? "" : " custom_paged_attn"),
                   .summary = "Whether decoding uses ROCm's own paged attention kernel",
                   .answer = paged_attention});
  rules.push_back(
      {.name = "attention-backend",
       .upstream_name = "get_attn_backend_cls",
       .inputs = fmt::format(
           "selected_backend use_sparse use_mla block_size? kv_cache_dtype aiter_installed "
           "use_aiter aiter_mla aiter_mha {}",
           is_latest
               ? "dtype? head_size? attn_type encoder_decoder_model model_kv_cache_dtype? "
                 "has_sinks has_sliding_window use_mm_prefix use_per_head_quant_scales "
                 "use_non_causal use_batch_invariant use_kv_connector use_pcp use_dcp use_rswa"
               : "aiter_unified prefill_decode"),
       .summary = "The attention backend of a language model",
       .answer = attention_backend});
  const std::string triton_inputs = "flash_attn_triton_installed flash_attn_triton_enable";
  rules.push_back(
      {.name = "vit-backend",
       .upstream_name = "get_vit_attn_backend",
       .inputs = fmt::format("dtype head_size? selected_backend aiter_installed "
                             "use_aiter flash_attn_installed {}{}",
                             triton_inputs, is_latest ? " aiter_mha aiter_triton_installed" : ""),
       .summary = "The attention backend of a vision encoder",
       .answer = vit_backend});
  rules.push_back({.name = "vit-backends",
                   .upstream_name = "get_supported_vit_attn_backends",
                   .subject = Subject::nothing,
                   .summary = "The backends that a vision encoder may select",
                   .answer = [](const Question& question) {
                     return choose(names_in("vit backend", question.profile),
                                   {given_that("they are the same on every AMD GPU")});
                   }});
  rules.push_back(
      {.name = "flash_attn_triton_available",
       .inputs = (is_latest ? "aiter_triton_installed " : "flash_attn_installed ") + triton_inputs,
       .summary = "Whether flash-attention's Triton kernels can be used on a Radeon GPU",
       .answer = [](const Question& asked) { return decide(has_triton_flash_attention(asked)); }});
}

}  // namespace crosswarp::selection
