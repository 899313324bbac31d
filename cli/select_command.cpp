#include <memory>

#include "commands.h"
#include "crosswarp/select.h"
#include "machine_option.h"
#include "terminal.h"

namespace crosswarp::cli {
namespace {

struct SelectArguments {
  std::vector<std::string> words;
  std::string profile = "pinned";
  MachineOption machine;
  bool json = false;
  bool list = false;
  bool matrix = false;
  bool from_environment = false;
  bool accept_unknown = false;
  bool strict = false;
};

/// The one that `rule` names, or all if it is empty.
Result<std::vector<selection::RuleDescription>> rules_meant(const std::string& rule,
                                                            selection::Profile profile) {
  if (rule.empty()) return selection::describe_rules(profile);
  const Result<selection::RuleDescription> one = selection::describe_rule(rule, profile);
  if (!one) return one.error();
  return std::vector{*one};
}

Result<int> print_one_decision(const std::string& rule, const selection::Situation& situation,
                               const SelectArguments& arguments) {
  const Result<selection::Decision> decision = select(rule, situation);
  if (!decision) return decision.error();
  print_result(arguments.json ? to_json(*decision) : to_text(*decision));
  for (const std::string& warning : decision->warnings) {
    if (!arguments.json) print_diagnostic("warning: " + warning + "\n");
  }
  const bool has_failed = decision->refusal || (arguments.strict && !decision->warnings.empty());
  return has_failed ? exit_findings : exit_done;
}

Result<int> print_many_decisions(const Result<std::vector<selection::Decision>>& decisions,
                                 const SelectArguments& arguments) {
  if (!decisions) return decisions.error();
  print_result(arguments.json ? to_json(*decisions) : to_table(*decisions));
  for (const selection::Decision& decision : *decisions) {
    if (arguments.strict && (decision.refusal || !decision.warnings.empty())) return exit_findings;
  }
  return exit_done;
}

Result<int> answer_select(const SelectArguments& arguments) {
  const Result<selection::Profile> profile = selection::find_profile(arguments.profile);
  if (!profile) return profile.error();
  std::vector<std::string> words = arguments.words;
  std::string rule;
  if (!words.empty() && words.front().find('=') == std::string::npos) {
    rule = words.front();
    words.erase(words.begin());
  }
  const auto rules = rules_meant(rule, *profile);
  if (!rules) return rules.error();
  if (arguments.list) {
    print_result(arguments.json ? to_json(*rules, *profile) : to_text(*rules, *profile));
    return exit_done;
  }

  const Result<selection::Inputs> inputs = selection::parse_inputs(words);
  if (!inputs) return inputs.error();
  selection::Situation situation{
      .inputs = *inputs, .profile = *profile, .accept_unknown_names = arguments.accept_unknown};
  if (arguments.from_environment) situation.inputs.merge(inputs_from_environment(*rules));
  if (arguments.machine.is_given() && !inputs->contains("arch") && !arguments.matrix) {
    const Result<Machine> machine = arguments.machine.machine();
    if (!machine) return machine.error();
    situation.machine = *machine;
  }
  if (arguments.matrix && rule.empty())
    return Error{"--matrix needs a rule", "try `crosswarp select supports-fp8 --matrix`"};
  if (arguments.matrix) return print_many_decisions(select_matrix(rule, situation), arguments);
  if (rule.empty()) return print_many_decisions(select_all(situation), arguments);
  return print_one_decision(rule, situation, arguments);
}

int run_select(const SelectArguments& arguments) {
  const Result<int> status = answer_select(arguments);
  if (status) return *status;
  if (arguments.json) print_result(selection::to_json(status.error()));
  return fail(status.error());
}

void add_select_command(CLI::App& app, int& status) {
  const auto arguments = std::make_shared<SelectArguments>();
  CLI::App& command =
      *app.add_subcommand("select", "Say what vLLM or PyTorch would choose for a GPU, and why");
  command
      .add_option("RULE_AND_INPUTS", arguments->words,
                  "A rule, then KEY=VALUE for each input; without a rule, all that apply")
      ->type_name("");
  CLI::Option* list =
      command.add_flag("--list", arguments->list, "Describe the rules, or one, with their inputs");
  CLI::Option* matrix =
      command.add_flag("--matrix", arguments->matrix, "Answer the rule for every GPU")
          ->excludes(list);
  command.add_option("--profile", arguments->profile, "Which upstream versions to follow")
      ->type_name("pinned|latest");
  arguments->machine.add_to(command)->excludes(list, matrix);
  command.add_flag("--from-env", arguments->from_environment,
                   "Take inputs from upstream's environment variables too");
  command.add_flag("--accept-unknown", arguments->accept_unknown,
                   "Take types, backends and architectures that crosswarp does not know");
  command.add_flag("--strict", arguments->strict, "Exit with 1 after a warning too");
  command.add_flag("--json", arguments->json, "Print JSON");
  command.footer(
      "Examples:\n  crosswarp select attention-backend arch=MI300X use_aiter=true\n"
      "  crosswarp select PLATFORM_SUPPORTS_FP8 --matrix\n"
      "  crosswarp select arch=gfx1100");
  command.callback([arguments, &status] { status = run_select(*arguments); });
}

const Subcommand select_subcommand("select", add_select_command);

}  // namespace
}  // namespace crosswarp::cli
