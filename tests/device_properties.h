// What holds for any bytes given as a GPU's name, a saved machine or a visibility variable.
#pragma once

#include "crosswarp/device.h"

namespace crosswarp::properties {

/// Empty, or what went wrong.
inline std::string variables_number_gpus_from_zero(std::string_view bytes) {
  static const Machine plain = [] {
    Machine machine = *load_machine("2xH100,2xMI300X");
    for (size_t i = 0; i < machine.gpus.size(); ++i)
      machine.gpus[i].uuid = "GPU-a" + std::to_string(i);
    return machine;
  }();
  for (const char* name : {"CUDA_VISIBLE_DEVICES", "HIP_VISIBLE_DEVICES", "ROCR_VISIBLE_DEVICES",
                           "HSA_OVERRIDE_GFX_VERSION"}) {
    Machine machine = plain;
    apply_variables(machine, {{name, std::string(bytes)}});
    for (const Vendor vendor : {Vendor::nvidia, Vendor::amd}) {
      unsigned expected = 0;
      for (const Gpu* gpu : machine.visible(vendor)) {
        if (gpu->index != expected++) return "the numbers have a gap or a repeat";
      }
    }
    apply_variables(machine, {});
    if (machine.visible().size() != plain.gpus.size() || !machine.notes.empty())
      return "a variable leaves a trace";
  }
  return "";
}

inline std::string device_inputs_are_read_safely(std::string_view bytes) {
  if (const Result<GpuModel> model = find_gpu(bytes)) {
    const Result<GpuModel> again = find_gpu(model->runtime_name());
    if (!again || again->architecture != model->architecture) return "a runtime name is not found";
  } else if (model.error().help.empty()) {
    return "a refusal has no next step";
  }
  if (const Result<Machine> machine = machine_from_json(bytes)) {
    const Result<Machine> again = machine_from_json(to_json(*machine));
    if (!again || to_json(*again) != to_json(*machine)) return "a machine changes when saved again";
    if (describe(*machine).empty()) return "a machine has no description";
  }
  if (const std::string need(bytes); need.find_first_of("|+") != std::string::npos) {
    const Result<std::string> unmet = unmet_needs(Machine(), {&need, 1});
    if (unmet && unmet->empty()) return "a need is met without a GPU";
  }
  return variables_number_gpus_from_zero(bytes);
}

}  // namespace crosswarp::properties
