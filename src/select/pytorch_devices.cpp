// The flags of torch.testing._internal.common_cuda that say which GPU is present.
#include <fmt/core.h>

#include "base/text.h"
#include "select/pytorch.h"
#include "select/tables.h"

namespace crosswarp::selection {
namespace {

constexpr std::string_view any_nvidia = "vendor nvidia";

std::string vendor_fact(const Target& gpu) {
  if (gpu.name.empty()) return "no GPU is visible";
  return fmt::format("{} is {}'s", gpu.bare_name(), gpu.is_amd() ? "AMD" : "NVIDIA");
}

Condition capability_is(const Question& question, unsigned major, unsigned minor) {
  return question.capability(question.gpu.major == major && question.gpu.minor == minor,
                             fmt::format("{}.{}", major, minor));
}

Condition is_thor(const Question& question) {
  if (!question.is_latest()) {
    return question.capability(question.gpu.major == 10 && question.gpu.minor > 0,
                               "a major of 10 with a minor above 0");
  }
  if (question.gpu.is_amd()) return gpu_is_nvidia(question);
  // CUDA 13 renumbered Thor.
  const Condition is_renumbered = question.version_from("cuda_version", "13.0");
  if (question.gpu.major == 11) return all({capability_is(question, 11, 0), is_renumbered});
  if (!capability_is(question, 10, 1).holds)
    return question.capability(false, "11.0, or 10.1 before CUDA 13,");
  return all(
      {capability_is(question, 10, 1), check(!is_renumbered.holds, question.fact("cuda_version"),
                                             "a version before 13.0", {{"cuda_version", "12.9"}})});
}

Condition is_jetson(const Question& question) {
  const bool is_older = capability_is(question, 7, 2).holds || capability_is(question, 8, 7).holds;
  return any({question.capability(is_older, "7.2 or 8.7"), is_thor(question).about("Thor")});
}

void add_least_capability(Rules& rules, unsigned number) {
  const unsigned major = number / 10;
  const unsigned minor = number % 10;
  add_gpu_flag(rules,
               {.name = fmt::format("SM{}OrLater", number),
                .summary = fmt::format("A capability of {}.{} or more", major, minor),
                .claim = any_nvidia},
               [=](const Question& question) { return question.capability_from(major, minor); });
}

/// A test of the capability that the latest PyTorch keeps to NVIDIA's GPUs.
void add_nvidia_model(Rules& rules, std::string name, unsigned major,
                      std::optional<unsigned> minor) {
  const std::string wanted =
      minor ? fmt::format("{}.{}", major, *minor) : fmt::format("{}.x", major);
  add_gpu_flag(
      rules, {.name = std::move(name), .summary = "A capability of " + wanted, .claim = any_nvidia},
      [=](const Question& question) {
        const Target& gpu = question.gpu;
        return all({question.is_latest() ? gpu_is_nvidia(question) : Condition(),
                    question.capability(
                        gpu.major == major && gpu.minor == minor.value_or(gpu.minor), wanted)});
      });
}

void add_capability_rules(Rules& rules, Profile profile) {
  const bool is_latest = profile == Profile::latest;
  for (const unsigned number : {53, 60, 70, 75, 80, 89, 90, 100})
    add_least_capability(rules, number);
  if (is_latest) add_least_capability(rules, 120);
  add_nvidia_model(rules, "IS_SM89", 8, 9);
  if (is_latest) {
    add_nvidia_model(rules, "IS_SM90", 9, 0);
    add_nvidia_model(rules, "IS_SM100", 10, 0);
    add_nvidia_model(rules, "IS_SM10X", 10, std::nullopt);
    add_nvidia_model(rules, "IS_SM12X", 12, std::nullopt);
  }
  const std::string inputs = is_latest ? "cuda_version" : "";
  add_gpu_flag(
      rules,
      {.name = "IS_THOR", .inputs = inputs, .summary = "NVIDIA's Thor", .claim = "product Thor"},
      is_thor);
  add_gpu_flag(rules,
               {.name = "IS_JETSON",
                .inputs = inputs,
                .summary = "One of NVIDIA's Jetson modules",
                .claim = "product Jetson"},
               is_jetson);
}

constexpr std::string_view cdna2_or_later = "family CDNA 2,CDNA 3,CDNA 4,CDNA 5";

Decision pinned_cdna2_or_later(const Question& question) {
  const Condition rocm = tests_with_rocm(question);
  const Condition available = gpu_is_available(question);
  if (!rocm.holds) return decide(rocm);
  if (!available.holds)
    return refuse("RuntimeError", "CDNA2OrLater asks for a GPU, and there is none", available);
  return decide(question.arch_has({"gfx90a", "gfx942"}));
}

void add_pinned_amd_rules(Rules& rules) {
  rules.push_back({.name = "CDNA2OrLater",
                   .inputs = "available test_with_rocm",
                   .summary = "An Instinct GPU from the MI200 on",
                   .answer = pinned_cdna2_or_later,
                   .claim = cdna2_or_later});
  for (const auto& [name, arch] : {std::pair("GFX90A_Exact", "gfx90a:sramecc+:xnack-"),
                                   std::pair("GFX942_Exact", "gfx942:sramecc+:xnack-")}) {
    add_gpu_flag(
        rules,
        {.name = name, .inputs = "arch_override", .summary = fmt::format("Exactly {}", arch)},
        [wanted = arch](const Question& asked) { return arch_or_override_is(asked, wanted); });
  }
  add_gpu_flag(rules,
               {.name = "evaluate_gfx_arch_exact",
                .inputs = "matching_arch arch_override",
                .summary = "Whether the GPU has exactly a given name"},
               [](const Question& question) {
                 return arch_or_override_is(question, question.text("matching_arch"));
               });
}

void add_latest_amd_rules(Rules& rules) {
  const auto add = [&](std::string name, std::string summary, std::string_view claim, Words parts) {
    add_gpu_flag(rules,
                 {.name = std::move(name),
                  .inputs = "arch_override",
                  .summary = std::move(summary),
                  .claim = claim},
                 [parts = std::move(parts)](const Question& question) {
                   return arch_or_override_has(question, parts);
                 });
  };
  add("CDNA2OrLater", "An Instinct GPU from the MI200 on", cdna2_or_later,
      {"gfx90a", "gfx942", "gfx950", "gfx1250"});
  add("CDNA3OrLater", "An Instinct GPU from the MI300 on", "family CDNA 3,CDNA 4,CDNA 5",
      {"gfx942", "gfx950", "gfx1250"});
  add("CDNA5OrLater", "An Instinct GPU of CDNA 5", "family CDNA 5", {"gfx1250"});
  add_gpu_flag(rules,
               {.name = "evaluate_gfx_arch_within",
                .inputs = "arch_list arch_override",
                .summary = "Whether the GPU's name has one of some parts"},
               [](const Question& question) {
                 return arch_or_override_has(question, words_of(question.text("arch_list")));
               });
}

Condition has_several_gpus(const Question& question) {
  if (question.has("device_count")) return question.at_least("device_count", 2);
  const size_t count =
      question.machine != nullptr ? question.machine->visible(question.gpu.vendor).size() : 1;
  return check(count >= 2, fmt::format("device_count is {}", count), "2 or more",
               {{"device_count", "2"}});
}

/// With an override set, only clearing it lets another GPU change the answer.
Condition offering_to_clear_override(Condition condition) {
  if (!condition.holds) condition.changes = {{"arch_override", ""}};
  return condition;
}

}  // namespace

Condition gpu_is_available(const Question& question) {
  if (question.gpu.name.empty()) return check(false, vendor_fact(question.gpu), "a GPU");
  return question.flag("available") ? Condition() : question.is_on("available");
}

Condition gpu_is_nvidia(const Question& question) {
  return check(!question.gpu.is_amd(), vendor_fact(question.gpu), "an NVIDIA GPU");
}

Condition tests_with_rocm(const Question& question) {
  return all({check(question.gpu.is_amd(), vendor_fact(question.gpu), "an AMD GPU"),
              question.flag("test_with_rocm") ? Condition() : question.is_on("test_with_rocm")});
}

Condition arch_or_override_is(const Question& question, std::string_view name) {
  if (const std::string_view stand_in = question.text("arch_override"); !stand_in.empty()) {
    return offering_to_clear_override(
        check(stand_in == name, question.fact("arch_override"), fmt::format("exactly {}", name)));
  }
  return check(question.gpu.is_amd() && question.gpu.name == name, "arch is " + question.gpu.name,
               fmt::format("exactly {}", name));
}

Condition arch_or_override_has(const Question& question, const Words& parts) {
  if (parts.empty()) return check(false, "the list is empty", "a list with a part of the name");
  if (const std::string_view stand_in = question.text("arch_override"); !stand_in.empty())
    return offering_to_clear_override(has_part("arch_override", stand_in, parts));
  return question.gpu.is_amd() ? question.arch_has(parts) : tests_with_rocm(question);
}

std::string with_rocm_switch(std::string inputs, Profile profile) {
  if (profile == Profile::pinned) inputs += inputs.empty() ? "test_with_rocm" : " test_with_rocm";
  return inputs;
}

void add_gpu_flag(Rules& rules, Rule rule, GpuTest test) {
  rule.inputs.insert(0, rule.inputs.empty() ? "available" : "available ");
  rule.answer = [test = std::move(test)](const Question& question) {
    const Condition available = gpu_is_available(question);
    return decide(available.holds ? test(question) : available);
  };
  rules.push_back(std::move(rule));
}

void add_pytorch_device_rules(Rules& rules, Profile profile) {
  add_gpu_flag(rules, {.name = "TEST_CUDA", .summary = "A GPU of either vendor can be used"},
               [](const Question& question) { return given_that("arch is " + question.gpu.name); });
  rules.push_back({.name = "TEST_WITH_ROCM",
                   .inputs = with_rocm_switch("", profile),
                   .summary = "The tests run on ROCm",
                   .answer = [](const Question& asked) { return decide(tests_with_rocm(asked)); }});
  add_gpu_flag(rules,
               {.name = "TEST_MULTIGPU", .inputs = "device_count?", .summary = "Two GPUs or more"},
               has_several_gpus);
  add_capability_rules(rules, profile);
  if (profile == Profile::latest) {
    add_latest_amd_rules(rules);
  } else {
    add_pinned_amd_rules(rules);
  }
}

}  // namespace crosswarp::selection
