#include "crosswarp/select.h"

#include <nanobind/stl/map.h>
#include <nanobind/stl/string.h>

#include "bindings.h"

namespace crosswarp::python {
namespace {

using SelectInputs = std::map<std::string, std::string>;

selection::Profile profile_called(const std::string& name) {
  return unwrap(selection::find_profile(name));
}

selection::Situation situation_of(const SelectInputs& inputs, const std::string& profile,
                                  const std::string& machine, bool accept_unknown_names) {
  selection::Situation situation{.inputs = {inputs.begin(), inputs.end()},
                                 .profile = profile_called(profile),
                                 .accept_unknown_names = accept_unknown_names};
  if (!machine.empty()) {
    situation.machine =
        unwrap(machine.starts_with('{') ? machine_from_json(machine) : load_machine(machine));
  }
  return situation;
}

std::vector<selection::RuleDescription> rules_called(const std::string& rule,
                                                     selection::Profile profile) {
  if (rule.empty()) return selection::describe_rules(profile);
  return {unwrap(selection::describe_rule(rule, profile))};
}

nb::tuple json_and_text(const selection::Decision& decision) {
  return nb::make_tuple(to_text(selection::to_json(decision)),
                        to_text(selection::to_text(decision)));
}

nb::list each_json_and_text(const std::vector<selection::Decision>& decisions) {
  nb::list reports;
  for (const selection::Decision& decision : decisions) reports.append(json_and_text(decision));
  return reports;
}

void define_select(nb::module_& module) {
  nb::class_<selection::Situation>(module, "Situation");
  module.def("situation", situation_of);
  module.def("select", [](const std::string& rule, const selection::Situation& situation) {
    return json_and_text(unwrap(select(rule, situation)));
  });
  module.def("select_all", [](const selection::Situation& situation) {
    return each_json_and_text(unwrap(select_all(situation)));
  });
  module.def("select_matrix", [](const std::string& rule, const selection::Situation& situation) {
    return each_json_and_text(unwrap(select_matrix(rule, situation)));
  });
  module.def("describe", [](const std::string& rule, const std::string& name) {
    const selection::Profile profile = profile_called(name);
    return selection::to_json(rules_called(rule, profile), profile);
  });
  module.def("inputs_from_environment", [](const std::string& rule, const std::string& profile) {
    nb::dict inputs;
    for (const auto& [key, value] :
         inputs_from_environment(rules_called(rule, profile_called(profile)))) {
      inputs[key.c_str()] = to_text(value);
    }
    return inputs;
  });
  module.def("attention_backends", [](const std::string& profile) {
    return selection::attention_backends(profile_called(profile));
  });
}

const Submodule select_submodule("select", define_select);

}  // namespace
}  // namespace crosswarp::python
