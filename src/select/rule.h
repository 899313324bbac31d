#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "select/question.h"

namespace crosswarp::selection {

/// What a rule looks at, beside its inputs.
enum class Subject : uint8_t { nothing, gpu, machine };

struct Rule {
  std::string name;
  std::string_view upstream_name = {};  ///< If it is not `name`, with _ for -.
  Subject subject = Subject::gpu;
  /// Between blanks. One without a default is required, unless ? follows it.
  std::string inputs = {};
  std::string summary = {};
  /// Sets the value or the refusal, the reasons, and the changes that it expects would turn it.
  std::function<Result<Decision>(const Question&)> answer = {};
  std::string_view claim = {};  ///< What `true` promises, as `contradiction` reads it.
  Project project = Project::vllm;

  /// With `arch` and `device_id` where the subject takes them.
  Words input_names() const;
  Words required_inputs() const;
};

using Rules = std::vector<Rule>;

void add_vllm_arch_rules(Rules& rules, Profile profile);
void add_vllm_attention_rules(Rules& rules, Profile profile);
void add_vllm_config_rules(Rules& rules, Profile profile);
void add_vllm_device_rules(Rules& rules);
void add_vllm_constants(Rules& rules);
void add_pytorch_device_rules(Rules& rules, Profile profile);
void add_pytorch_feature_rules(Rules& rules, Profile profile);

const Rules& rules_of(Profile profile);
Result<const Rule*> find_rule(std::string_view name, Profile profile);

/// A warning if the database says the opposite of `answer` about `claim`; else empty. A claim is
/// "feature NAME", "family A,B" (a last * matches any rest), "product WORD" or "vendor NAME".
std::string contradiction(std::string_view claim, bool answer, const Target& gpu);

/// Adds `warning` unless it is empty.
void warn(Decision& decision, std::string warning);

Error missing_inputs(std::string_view rule, const Words& keys);

}  // namespace crosswarp::selection
