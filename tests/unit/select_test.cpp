#include <gtest/gtest.h>

#include <nlohmann/json.hpp>
#include <random>

#include "base/files.h"
#include "select_properties.h"
#include "thorough.h"

namespace crosswarp::selection {
namespace {

TEST(select, matches_the_recorded_answers_of_upstream) {
  const Result<std::string> cases = read_file(CROSSWARP_CASES "/select.jsonl");
  ASSERT_TRUE(cases);
  size_t count = 0;
  for (std::string_view rest = *cases; !rest.empty(); ++count) {
    const nlohmann::json line = nlohmann::json::parse(take_until(rest, '\n'));
    Situation situation;
    for (const auto& [key, value] : line["inputs"].items()) {
      situation.inputs[key] = value.is_string() ? value.get<std::string>() : value.dump();
    }
    const Result<Decision> decision = select(line["rule"].get<std::string>(), situation);
    ASSERT_TRUE(decision) << line;
    const nlohmann::json& expected = line["expect"];
    EXPECT_EQ(decision->refusal.has_value(), expected.is_object()) << line;
    if (expected.is_boolean()) {
      EXPECT_TRUE(decision->value == Value(expected.get<bool>())) << line;
    } else if (expected.is_string()) {
      EXPECT_TRUE(decision->value == Value(expected.get<std::string>())) << line;
    }
  }
  EXPECT_EQ(count, 249U);
}

std::string random_select_value(const InputDescription& input, std::mt19937& random) {
  const auto pick = [&](const Words& words) { return words[random() % words.size()]; };
  if (random() % 25 == 0)
    return pick({"", "None", ",", "-", "\xe9", "()", "0x", "1.", "-9223372036854775807", "gfx9:"});
  if (!input.choices.empty()) return pick(input.choices);
  if (input.type == "flag") return pick({"true", "false", "false"});
  if (input.type == "version") return pick({"5.0", "6.3.1-a", "7", "12.9", "13.0"});
  const std::span<const Architecture> known = gpu_architectures();
  if (input.type == "gpu") return std::string(known[random() % known.size()].name);
  if (input.name == "device_id") return pick({"0", "2", "-1"});
  return pick({"0", "1", "-1", "2", "16", "64", "128", "1,0", "TRUE", "gfx942", "awq"});
}

TEST(select, explains_any_answer_and_its_changes_turn_it) {
  std::mt19937 random(6);
  for (const Profile profile : {Profile::pinned, Profile::latest}) {
    for (const RuleDescription& rule : describe_rules(profile)) {
      for (size_t round = 0; round < rounds(6) * rule.inputs.size(); ++round) {
        std::string line = rule.name;
        for (const InputDescription& input : rule.inputs) {
          if (input.required || random() % 2 == 0)
            line += " " + input.name + "=" + random_select_value(input, random);
        }
        EXPECT_EQ(properties::selection_explains_itself(line, profile), "") << line;
      }
    }
  }
}

}  // namespace
}  // namespace crosswarp::selection
