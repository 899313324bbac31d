#pragma once

#include <optional>
#include <string_view>

#include "select/rule.h"

namespace crosswarp::selection {

/// A row of data/select/arch_tests.tsv.
Condition arch_test(const Question& question, std::string_view name);

/// Whether vLLM has AITER kernels for the GPU.
Condition aiter_runs_on_gpu(const Question& question);

/// Whether AITER is installed, runs on the GPU and is wanted.
Condition aiter_enabled(const Question& question);

/// Likewise, with the flag of one of its parts.
Condition aiter_enabled(const Question& question, std::string_view part);

/// The latest vLLM reads the capability from the name, and refuses generations it does not know.
std::optional<Decision> refusal_of_capability(const Question& question);

/// The rule `attention-backend` of the latest vLLM, which asks each backend what it accepts.
Result<Decision> attention_backend_by_priority(const Question& question);

}  // namespace crosswarp::selection
