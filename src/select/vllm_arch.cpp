// vLLM's rules that look at the architecture alone.
#include <fmt/core.h>

#include "base/text.h"
#include "select/tables.h"
#include "select/vllm.h"

namespace crosswarp::selection {
namespace {

Decision fp8_dtype(const Question& question) {
  const Condition is_fnuz = arch_test(question, "is_fp8_fnuz");
  const std::string fnuz = "float8_e4m3fnuz";
  Decision decision = is_fnuz.holds ? choose(fnuz, {is_fnuz})
                                    : choose("float8_e4m3fn", {is_fnuz.about("not " + fnuz)});
  if (question.gpu.is_amd()) warn(decision, contradiction("feature fp8", true, question.gpu));
  return decision;
}

/// The number of the first of `generations` whose test holds, or else 0.
Decision generation_among(const Question& question,
                          std::initializer_list<std::pair<int64_t, std::string_view>> generations) {
  std::vector<Condition> failed;
  for (const auto& [number, test] : generations) {
    const Condition condition = arch_test(question, test);
    if (condition.holds) return choose(number, {condition});
    failed.push_back(condition.about(fmt::format("not {}", number)));
  }
  return choose(int64_t{0}, failed);
}

void add_generation_rules(Rules& rules) {
  rules.push_back({.name = "get_cdna_version",
                   .summary = "The CDNA generation from 2 on, or 0",
                   .answer = [](const Question& question) {
                     return generation_among(
                         question,
                         {{2, "on_gfx90a"}, {3, "on_gfx942"}, {4, "on_gfx950"}, {5, "on_gfx1250"}});
                   }});
  rules.push_back({.name = "get_rdna_version",
                   .summary = "The RDNA generation from 3 on, or 0",
                   .answer = [](const Question& question) {
                     return generation_among(question, {{4, "on_rdna4"}, {3, "on_gfx11"}});
                   }});
}

}  // namespace

Condition arch_test(const Question& question, std::string_view name) {
  using Tests = std::map<std::string_view, std::pair<Words, std::string_view>>;
  const auto read = [](Profile profile) {
    Tests tests;
    for_each_row_of("arch_tests.tsv", profile,
                    [&](Row row) { tests[row[0]] = {words_of(row[2]), row[3]}; });
    return tests;
  };
  static const Tests pinned = read(Profile::pinned);
  static const Tests latest = read(Profile::latest);
  const auto& [has, lacks] = (question.is_latest() ? latest : pinned).at(name);
  return lacks == "-" ? question.arch_has(has)
                      : all({question.arch_has(has), question.arch_lacks(lacks)});
}

Condition aiter_runs_on_gpu(const Question& question) {
  return question.is_latest() ? question.arch_has({"gfx942", "gfx950", "gfx1250"})
                              : arch_test(question, "on_gfx9");
}

Condition aiter_enabled(const Question& question) {
  return all({question.is_on("aiter_installed"), aiter_runs_on_gpu(question),
              question.is_on("use_aiter")});
}

Condition aiter_enabled(const Question& question, std::string_view part) {
  return all({aiter_enabled(question), question.is_on(part)});
}

std::optional<Decision> refusal_of_capability(const Question& question) {
  const Target& gpu = question.gpu;
  if (!question.is_latest() || !gpu.is_amd() || (gpu.major >= 9 && gpu.major <= 12))
    return std::nullopt;
  return refuse("ValueError", fmt::format("vLLM does not know the generation of {}", gpu.name),
                question.capability(false, "a major of 9 to 12"));
}

void add_vllm_arch_rules(Rules& rules, Profile profile) {
  for_each_row_of("arch_tests.tsv", profile, [&](Row row) {
    rules.push_back(
        {.name = std::string(row[0]),
         .summary = std::string(row[5]),
         .answer = [name =
                        row[0]](const Question& asked) { return decide(arch_test(asked, name)); },
         .claim = row[4]});
  });
  rules.push_back(
      {.name = "fp8-dtype", .summary = "The torch type of 8-bit floats", .answer = fp8_dtype});
  if (profile == Profile::latest) add_generation_rules(rules);
  rules.push_back({.name = "aiter-enabled",
                   .inputs = "aiter_installed use_aiter",
                   .summary = "Whether vLLM uses AMD's AITER kernels",
                   .answer = [](const Question& asked) { return decide(aiter_enabled(asked)); }});
}

void add_vllm_constants(Rules& rules) {
  for_each_row(resource("data/select/constants.tsv"), [&](Row row) {
    const Value value = row[1] == "true" ? Value(true) : Value(std::string(row[1]));
    rules.push_back({.name = std::string(row[0]),
                     .subject = Subject::nothing,
                     .summary = std::string(row[2]),
                     .answer = [value](const Question&) {
                       return choose(value, {given_that("it is the same on every AMD GPU")});
                     }});
  });
}

}  // namespace crosswarp::selection
