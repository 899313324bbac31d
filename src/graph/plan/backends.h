// Finds the back end that graphs are planned for.
#pragma once

#include <string>

#include "crosswarp/graph/backend.h"

namespace crosswarp::graph::plan {

struct ChosenBackend {
  std::string name;
  const Backend* plugin = nullptr;  ///< Null for the reference interpreter.
  bool is_forced = false;
  std::string fallback_reason;  ///< Why a better back end is not in use.
  /// The process can have a GPU, so a bare address may be one that the host cannot read.
  bool is_beside_gpu = false;
  /// In an emulated program, its hipStreamSynchronize.
  int (*wait_for_emulator)(void* stream) = nullptr;

  const Device* device() const { return plugin ? plugin->memory : nullptr; }
  /// For the work that is queued on the stream, if the host can know of any.
  Outcome<> wait(void* stream) const;
};

/// The one that `wanted` or else CROSSWARP_BACKEND names, or else the best for the GPU that
/// `device_properties` describes, or else the best for this process.
Outcome<ChosenBackend> choose_backend(const std::string& device_properties = "",
                                      const std::string& wanted = "");

}  // namespace crosswarp::graph::plan
