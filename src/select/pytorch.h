#pragma once

#include <functional>
#include <string>
#include <string_view>

#include "select/rule.h"

namespace crosswarp::selection {

using GpuTest = std::function<Condition(const Question&)>;

/// Upstream's TEST_CUDA.
Condition gpu_is_available(const Question& question);

Condition gpu_is_nvidia(const Question& question);

/// Upstream's TEST_WITH_ROCM.
Condition tests_with_rocm(const Question& question);

/// Whether the GPU's name, or the override that stands in for it, equals `name`.
Condition arch_or_override_is(const Question& question, std::string_view name);

/// Likewise, whether it has one of `parts`.
Condition arch_or_override_has(const Question& question, const Words& parts);

/// `inputs`, and `test_with_rocm` in the profile where that is not implied.
std::string with_rocm_switch(std::string inputs, Profile profile);

/// Adds `rule`, answered by `test` if a GPU is available and false if none is.
void add_gpu_flag(Rules& rules, Rule rule, GpuTest test);

}  // namespace crosswarp::selection
