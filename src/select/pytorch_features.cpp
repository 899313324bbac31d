// The flags of torch.testing._internal.common_cuda that say what PyTorch can do on the GPU.
#include <fmt/core.h>

#include "select/pytorch.h"

namespace crosswarp::selection {
namespace {

Condition tests_without_rocm(const Question& question) {
  if (question.flag("test_with_rocm")) return gpu_is_nvidia(question);
  return question.state("test_with_rocm");
}

Condition rocm_has_attention(const Question& question) {
  if (!question.is_latest()) {
    return any({arch_or_override_is(question, "gfx90a:sramecc+:xnack-"),
                arch_or_override_is(question, "gfx942:sramecc+:xnack-")});
  }
  const Condition proven =
      arch_or_override_has(question, {"gfx90a", "gfx942", "gfx950", "gfx1100", "gfx1201"});
  const Condition experimental =
      arch_or_override_has(question, {"gfx1101", "gfx1102", "gfx1150", "gfx1151", "gfx1200"});
  return any(
      {proven, all({experimental, question.is_on("aotriton_experimental")}).about("experimental")});
}

Condition flash_attention(const Question& question) {
  if (tests_with_rocm(question).holds) return rocm_has_attention(question);
  return all({question.capability_from(8, 0), question.is_off("windows")});
}

Condition efficient_attention(const Question& question) {
  return tests_with_rocm(question).holds ? rocm_has_attention(question)
                                         : tests_without_rocm(question);
}

Condition cudnn_attention(const Question& question) {
  if (tests_with_rocm(question).holds) return tests_without_rocm(question);
  return all({question.capability_from(8, 0), question.at_least("cudnn_version", 90000)});
}

Condition fused_attention(const Question& question) {
  // Wherever another kernel works this one does, so it alone decides.
  return efficient_attention(question).about("memory-efficient attention");
}

Condition has_cudnn(const Question& question) {
  const Condition rocm = tests_with_rocm(question);
  return rocm.holds ? rocm.about("MIOpen stands in")
                    : check(question.number("cudnn_version") > 0, question.fact("cudnn_version"),
                            "any version above 0", {{"cudnn_version", "90000"}});
}

Decision cudnn_version(const Question& question) {
  const Condition usable = all({gpu_is_available(question), has_cudnn(question)});
  if (!usable.holds) return choose(int64_t{0}, {usable});
  return choose(question.number("cudnn_version"), {question.state("cudnn_version")});
}

/// A part of an architecture's name, and the first ROCm in which PyTorch accepts it.
using RocmGate = std::pair<std::string, std::string_view>;

Condition passes_rocm_gate(const Question& question, const std::vector<RocmGate>& gates) {
  Words parts;
  for (const auto& [part, first_version] : gates) {
    Condition arch = question.arch_has({part});
    if (arch.holds && first_version.empty()) return arch;
    if (arch.holds) return all({arch, question.version_from("rocm_version", first_version)});
    parts.push_back(part);
  }
  return question.arch_has(parts);
}

Decision supports_fp8(const Question& question) {
  if (const Condition available = gpu_is_available(question); !available.holds) {
    return decide(question.is_latest() ? given_that("without a GPU, the CPU's fp8 counts")
                                       : available);
  }
  if (!question.gpu.is_amd()) return decide(question.capability_from(8, 9));
  std::vector<RocmGate> gates = {{"gfx94", ""}, {"gfx120", "6.3"}, {"gfx95", "6.5"}};
  if (question.is_latest()) gates.emplace_back("gfx1250", "7.14");
  return decide(passes_rocm_gate(question, gates));
}

Condition supports_mx(const Question& question) {
  if (!question.is_latest() || !question.gpu.is_amd()) return question.capability_from(10, 0);
  return passes_rocm_gate(question, {{"gfx950", "7.0"}, {"gfx1250", "7.14"}});
}

Decision supports_bf16(const Question& question) {
  if (question.is_latest() && question.gpu.is_amd())
    return decide(given_that("on ROCm it is always true"));
  const Condition available = gpu_is_available(question);
  return decide(available.holds ? question.capability_from(8, 0) : available);
}

Decision supports_tf32(const Question& question) {
  const Condition available = gpu_is_available(question);
  if (!question.gpu.is_amd())
    return decide(available.holds ? question.capability_from(8, 0) : available);
  if (!question.is_latest()) return decide(gpu_is_nvidia(question));
  if (!available.holds)
    return refuse("RuntimeError", "is_tf32_supported asks for a GPU, and there is none", available);
  return decide(question.arch_has({"gfx94", "gfx95"}));
}

Decision has_generic_hipsparse(const Question& question) {
  const Condition rocm = tests_with_rocm(question);
  if (question.is_latest() || !rocm.holds) return decide(rocm);
  return decide(all({rocm, question.version_from("rocm_version", "5.1")}));
}

/// A bare name fails upstream's exact comparison, though no runtime reports one.
void warn_of_bare_name(Rule& rule) {
  rule.answer = [answer = std::move(rule.answer)](const Question& question) {
    Result<Decision> decision = answer(question);
    const Architecture* facts = question.gpu.facts;
    if (!decision || decision->granted() || facts == nullptr) return decision;
    Question usual = question;
    usual.gpu.name = fmt::format("{}{}", facts->name, facts->default_features);
    if (const Result<Decision> other = answer(usual); other && other->granted()) {
      warn(*decision, fmt::format("the GPU can do this: upstream compares the whole name, and "
                                  "accepts the same chip as {}",
                                  usual.gpu.name));
    }
    return decision;
  };
}

void add_attention_flags(Rules& rules, Profile profile) {
  const std::string on_rocm = with_rocm_switch(
      profile == Profile::latest ? "arch_override aotriton_experimental" : "arch_override",
      profile);
  add_gpu_flag(rules,
               {.name = "PLATFORM_SUPPORTS_FLASH_ATTENTION",
                .upstream_name = "evaluate_platform_supports_flash_attention",
                .inputs = "windows " + on_rocm,
                .summary = "Flash attention"},
               flash_attention);
  warn_of_bare_name(rules.back());
  add_gpu_flag(rules,
               {.name = "PLATFORM_SUPPORTS_MEM_EFF_ATTENTION",
                .upstream_name = "evaluate_platform_supports_efficient_attention",
                .inputs = on_rocm,
                .summary = "Memory-efficient attention"},
               efficient_attention);
  warn_of_bare_name(rules.back());
  add_gpu_flag(rules,
               {.name = "PLATFORM_SUPPORTS_CUDNN_ATTENTION",
                .upstream_name = "evaluate_platform_supports_cudnn_attention",
                .inputs = with_rocm_switch("cudnn_version", profile),
                .summary = "cuDNN's attention"},
               cudnn_attention);
  add_gpu_flag(rules,
               {.name = "PLATFORM_SUPPORTS_FUSED_ATTENTION",
                .inputs = on_rocm,
                .summary = "Flash, memory-efficient or cuDNN's attention"},
               fused_attention);
  warn_of_bare_name(rules.back());
  add_gpu_flag(rules,
               {.name = "PLATFORM_SUPPORTS_FUSED_SDPA",
                .inputs = with_rocm_switch("", profile),
                .summary = "The fused kernels of scaled_dot_product_attention, as on CUDA"},
               tests_without_rocm);
}

void add_type_flags(Rules& rules, Profile profile) {
  rules.push_back({.name = "PLATFORM_SUPPORTS_BF16",
                   .inputs = "available",
                   .summary = "bfloat16",
                   .answer = supports_bf16,
                   .claim = "feature bf16"});
  rules.push_back({.name = "PLATFORM_SUPPORTS_FP8",
                   .upstream_name = "evaluate_platform_supports_fp8",
                   .inputs = "available rocm_version",
                   .summary = "Matrix products of 8-bit floats",
                   .answer = supports_fp8,
                   .claim = "feature fp8"});
  add_gpu_flag(rules,
               {.name = "PLATFORM_SUPPORTS_MX_GEMM",
                .inputs = profile == Profile::latest ? "rocm_version" : "",
                .summary = "Matrix products of block-scaled (MX) types",
                .claim = "feature mx"},
               supports_mx);
  rules.push_back({.name = "is_tf32_supported",
                   .inputs = "available",
                   .summary = "Whether tf32_on_and_off also runs a test with TensorFloat-32",
                   .answer = supports_tf32,
                   .claim = "feature tf32"});
}

void add_library_flags(Rules& rules, Profile profile) {
  add_gpu_flag(rules,
               {.name = "TEST_CUDNN",
                .inputs = with_rocm_switch("cudnn_version", profile),
                .summary = "cuDNN or MIOpen can be used"},
               has_cudnn);
  rules.push_back({.name = "TEST_CUDNN_VERSION",
                   .inputs = with_rocm_switch("available cudnn_version", profile),
                   .summary = "Its version, or 0",
                   .answer = cudnn_version});
  rules.push_back(
      {.name = "TEST_CUSPARSE_GENERIC",
       .upstream_name = "_check_cusparse_generic_available",
       .inputs = with_rocm_switch("", profile),
       .summary = "cuSPARSE's generic interface",
       .answer = [](const Question& question) { return decide(tests_without_rocm(question)); }});
  rules.push_back(
      {.name = "TEST_HIPSPARSE_GENERIC",
       .upstream_name = "_check_hipsparse_generic_available",
       .inputs = with_rocm_switch(profile == Profile::pinned ? "rocm_version" : "", profile),
       .summary = "hipSPARSE's generic interface",
       .answer = has_generic_hipsparse});
}

}  // namespace

void add_pytorch_feature_rules(Rules& rules, Profile profile) {
  add_attention_flags(rules, profile);
  add_type_flags(rules, profile);
  add_library_flags(rules, profile);
}

}  // namespace crosswarp::selection
