#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <variant>
#include <vector>

#include "crosswarp/device.h"
#include "crosswarp/result.h"

namespace crosswarp::selection {

/// Which upstream versions the rules follow. `describe` names them.
enum class Profile : uint8_t { pinned, latest };

enum class Project : uint8_t { vllm, pytorch };

/// Keys and values, spelt as on the command line.
using Inputs = std::map<std::string, std::string, std::less<>>;

/// Everything that a rule may look at.
struct Situation {
  Inputs inputs = {};
  Profile profile = Profile::pinned;
  /// Without the input `arch`, the GPU is one of this machine; if none, of `current_machine()`.
  std::optional<Machine> machine = {};
  /// Lets through types, backends and architectures that crosswarp does not know, as upstream does.
  bool accept_unknown_names = false;
};

using Words = std::vector<std::string>;
using Setting = std::variant<int64_t, std::string, Words>;
using Settings = std::vector<std::pair<std::string, Setting>>;

/// `monostate` is Python's None.
using Value = std::variant<std::monostate, bool, int64_t, std::string, Words, Settings>;

/// Upstream would raise an exception.
struct Refusal {
  std::string exception;  ///< Such as "ValueError".
  std::string message;
};

struct Decision {
  std::string rule;
  Profile profile = Profile::pinned;
  std::string arch;  ///< The GPU as the rule saw it; empty if it looks at none.
  Value value;
  std::optional<Refusal> refusal;
  Words why;  ///< The conditions that decided it.
  /// After a refusal or `false`: inputs that, changed together, have been checked to turn it.
  Inputs changes;
  Words warnings;  ///< Where upstream contradicts the device database, and ignored inputs.
  Words logged;    ///< What upstream would warn of in its log.

  /// Neither a refusal nor `false`.
  bool granted() const {
    return !refusal && (!std::holds_alternative<bool>(value) || std::get<bool>(value));
  }
};

struct InputDescription {
  std::string name;
  std::string type;
  Words choices;  ///< Empty unless the type is "choice".
  bool required = false;
  std::optional<std::string> default_value;
  std::string variable;  ///< The environment variable that upstream reads it from, if any.
  std::string module;    ///< The Python module whose presence it stands for, if any.
  std::string meaning;
};

struct RuleDescription {
  std::string name;
  std::string upstream_name;  ///< Accepted in place of `name`.
  Project project = Project::vllm;
  std::string summary;
  std::vector<InputDescription> inputs;
};

Result<Profile> find_profile(std::string_view name);
std::string_view to_string(Profile profile);
std::string_view to_string(Project project);

/// Such as "PyTorch 2.7.1".
std::string_view describe(Profile profile, Project project);

std::vector<RuleDescription> describe_rules(Profile profile);
Result<RuleDescription> describe_rule(std::string_view rule, Profile profile);

/// Reads `KEY=VALUE` words.
Result<Inputs> parse_inputs(const Words& words);

/// The inputs of `rules` that this process's environment variables set.
Inputs inputs_from_environment(const std::vector<RuleDescription>& rules);

/// Every rule about the GPU that has its required inputs.
Result<std::vector<Decision>> select_all(const Situation& situation);

/// One rule for each GPU of the database that the rule's project runs on.
Result<std::vector<Decision>> select_matrix(std::string_view rule, const Situation& situation);

/// vLLM's attention backends, each with the path of its class (empty if it has none).
std::map<std::string, std::string> attention_backends(Profile profile);

/// "true", "TRITON_ATTN"; lists are joined by commas.
std::string to_text(const Value& value);

/// The answer, its reasons and its changes, a line each. Warnings are left to the caller.
std::string to_text(const Decision& decision);

/// A row for each decision: labelled by GPU if they are all of one rule, else by rule.
std::string to_table(const std::vector<Decision>& decisions);

/// The rules, and then the inputs that they take.
std::string to_text(const std::vector<RuleDescription>& rules, Profile profile);

std::string to_json(const Decision& decision);
std::string to_json(const std::vector<Decision>& decisions);
std::string to_json(const std::vector<RuleDescription>& rules, Profile profile);
std::string to_json(const Error& error);

}  // namespace crosswarp::selection

namespace crosswarp {

/// Answers one rule. A refusal is a Decision; only a faulty question is an Error.
///
///     select("supports-fp8", {.inputs = {{"arch", "MI300X"}}})
Result<selection::Decision> select(std::string_view rule, const selection::Situation& situation);

}  // namespace crosswarp
