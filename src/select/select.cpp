// Answers a rule: check the inputs, find the GPU, ask, compare with the database, and look for the
// changes that would turn a refusal.
#include "crosswarp/select.h"

#include <fmt/core.h>

#include <algorithm>

#include "select/changes.h"
#include "select/inputs.h"
#include "select/rule.h"
#include "select/tables.h"

namespace crosswarp::selection {
namespace {

constexpr std::string_view name_a_gpu =
    "name one, as in arch=MI300X, or give --machine a file from `crosswarp device --json`";

Result<Machine> machine_to_ask(const Situation& situation, const Inputs& inputs) {
  const auto arch = inputs.find("arch");
  if (arch == inputs.end())
    return situation.machine ? Result<Machine>(*situation.machine) : current_machine();
  const Result<GpuModel> model = find_gpu(arch->second);
  if (!model) return model.error();
  return machine_with({&*model, 1});
}

/// The GPU that `rule` would read on the question's machine.
Result<Target> target_on_machine(const Rule& rule, const Question& question, Words& warnings) {
  const bool is_vllm = rule.project == Project::vllm;
  const std::vector<const Gpu*> gpus =
      question.machine->visible(is_vllm ? std::optional(Vendor::amd) : std::nullopt);
  // PyTorch's flags have an answer without a GPU.
  if (gpus.empty() && !is_vllm && !(question.has("available") && question.flag("available")))
    return Target{};
  if (gpus.empty()) {
    return Error{fmt::format("{} needs {} GPU, and the machine has none that a program would see",
                             rule.name, is_vllm ? "an AMD" : "a"),
                 std::string(name_a_gpu)};
  }
  const int64_t index = question.number("device_id");
  if (index < 0 || index >= std::ssize(gpus)) {
    return Error{fmt::format("there is no GPU with device_id {}", index),
                 fmt::format("give 0 to {}; `crosswarp device` shows them", gpus.size() - 1)};
  }
  const Gpu* gpu = gpus[index];
  if (const std::vector<const Gpu*> physical = physical_amd_gpus(*question.machine);
      is_vllm && question.is_latest() && !physical.empty() && physical[0]->arch != gpu->arch) {
    warnings.push_back(fmt::format(
        "this vLLM reads the machine's first GPU, a {}, though the program runs on a {}",
        physical[0]->arch, gpu->arch));
    gpu = physical[0];
  }
  if (gpu->arch.empty()) {
    return Error{fmt::format("the architecture of the GPU at {} is not known", gpu->pci_address),
                 std::string(name_a_gpu)};
  }
  return find_target(gpu->runtime_name());
}

Result<Target> named_target(std::string_view name, const Situation& situation) {
  Result<Target> gpu = find_target(name);
  if (!gpu || situation.accept_unknown_names || is_plausible(*gpu)) return gpu;
  const Result<GpuModel> model = find_gpu(gpu->bare_name());
  if (model) return gpu;
  return Error{model.error().message,
               model.error().help + "; --accept-unknown answers from the name alone"};
}

void warn_about_gpu(Decision& decision, const Rule& rule, const Question& question) {
  const Target& gpu = question.gpu;
  if (gpu.name.empty()) return;
  if (gpu.facts == nullptr) {
    const Result<GpuModel> model = find_gpu(gpu.bare_name());
    warn(decision, fmt::format("the device database has no {}, so the answer rests on its name{}",
                               gpu.bare_name(), model ? "" : "; " + model.error().help));
  }
  if (rule.project == Project::vllm && !gpu.is_amd())
    warn(decision, fmt::format("{} is NVIDIA's, where vLLM does not use its ROCm rules", gpu.name));
  const bool* answer = std::get_if<bool>(&decision.value);
  if (answer != nullptr && question.flag("available"))
    warn(decision, contradiction(rule.claim, *answer, gpu));
}

/// `inputs` are canonical, and may include some that `rule` does not take.
Result<Decision> answer_rule(const Rule& rule, const Situation& situation, Inputs inputs,
                             Search search) {
  const Words keys = rule.input_names();
  std::erase_if(inputs, [&](const auto& input) { return !is_among(input.first, keys); });
  Question question{std::move(inputs), situation.profile, {}};
  Words missing = rule.required_inputs();
  std::erase_if(missing, [&](const std::string& key) { return question.has(key); });
  if (!missing.empty()) return missing_inputs(rule.name, missing);

  Result<Machine> machine;
  if (rule.subject == Subject::machine || (rule.subject == Subject::gpu && !question.has("arch"))) {
    machine = machine_to_ask(situation, question.inputs);
    if (!machine) return machine.error();
    question.machine = &*machine;
  }
  Words warnings;
  if (rule.subject == Subject::gpu) {
    Result<Target> gpu = question.machine != nullptr
                             ? target_on_machine(rule, question, warnings)
                             : named_target(question.text("arch"), situation);
    if (!gpu) return gpu.error();
    question.gpu = std::move(*gpu);
  }

  Result<Decision> decision = rule.answer(question);
  if (!decision) return decision;
  decision->rule = rule.name;
  decision->profile = situation.profile;
  decision->arch = question.gpu.name;
  decision->changes = decision->granted() ? Inputs() : turning_changes(rule, question, search);
  for (std::string& warning : warnings) warn(*decision, std::move(warning));
  warn_about_gpu(*decision, rule, question);
  return decision;
}

void warn_about_unused(Decision& decision, const Inputs& inputs, const Words& keys) {
  for (const auto& [key, value] : inputs) {
    if (!is_among(key, keys)) {
      warn(decision, fmt::format("{} has no effect on {} in the profile {}", key, decision.rule,
                                 to_string(decision.profile)));
    }
  }
}

}  // namespace

Result<std::vector<Decision>> select_all(const Situation& situation) {
  const Result<Inputs> inputs = canonical_inputs(situation, {});
  if (!inputs) return inputs.error();
  Situation settled = situation;
  bool has_amd = false;
  if (const auto arch = inputs->find("arch"); arch != inputs->end()) {
    const Result<Target> gpu = find_target(arch->second);
    if (!gpu) return gpu.error();
    has_amd = gpu->is_amd();
  } else {
    Result<Machine> machine = machine_to_ask(situation, *inputs);
    if (!machine) return machine.error();
    if (machine->visible().empty()) {
      return Error{"the machine has no GPU that a program would see",
                   fmt::format("{}; --list shows the rules", name_a_gpu)};
    }
    has_amd = !machine->visible(Vendor::amd).empty();
    settled.machine = std::move(*machine);
  }
  std::vector<Decision> decisions;
  const auto is_given = [&](const std::string& key) { return inputs->contains(key); };
  for (const Rule& rule : rules_of(situation.profile)) {
    if (rule.subject != Subject::gpu || (rule.project == Project::vllm && !has_amd) ||
        !std::ranges::all_of(rule.required_inputs(), is_given))
      continue;
    Result<Decision> decision = answer_rule(rule, settled, *inputs, Search::this_gpu);
    if (!decision) return decision.error();
    decisions.push_back(std::move(*decision));
  }
  return decisions;
}

Result<std::vector<Decision>> select_matrix(std::string_view name, const Situation& situation) {
  const Result<const Rule*> found = find_rule(name, situation.profile);
  if (!found) return found.error();
  const Rule& rule = **found;
  if (rule.subject != Subject::gpu)
    return Error{rule.name + " does not depend on the architecture", "leave out --matrix"};
  const Words keys = rule.input_names();
  Result<Inputs> inputs = canonical_inputs(situation, keys);
  if (!inputs) return inputs.error();
  if (inputs->contains("arch")) return Error{"a matrix covers every GPU", "leave out arch"};
  std::vector<Decision> decisions;
  for (const Architecture& each : gpu_architectures()) {
    if (rule.project == Project::vllm && each.vendor != Vendor::amd) continue;
    (*inputs)["arch"] = fmt::format("{}{}", each.name, each.default_features);
    Result<Decision> decision = answer_rule(rule, situation, *inputs, Search::this_gpu);
    if (!decision) return decision.error();
    warn_about_unused(*decision, *inputs, keys);
    decisions.push_back(std::move(*decision));
  }
  return decisions;
}

}  // namespace crosswarp::selection

namespace crosswarp {

Result<selection::Decision> select(std::string_view rule, const selection::Situation& situation) {
  using namespace selection;
  const Result<const Rule*> found = find_rule(rule, situation.profile);
  if (!found) return found.error();
  const Words keys = (*found)->input_names();
  const Result<Inputs> inputs = canonical_inputs(situation, keys);
  if (!inputs) return inputs.error();
  Result<Decision> decision = answer_rule(**found, situation, *inputs, Search::every_gpu);
  if (decision) warn_about_unused(*decision, *inputs, keys);
  return decision;
}

}  // namespace crosswarp
