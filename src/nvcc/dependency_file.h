#pragma once

#include "nvcc/invocation.h"

namespace crosswarp {

/// What the rules of a compiler's dependency file depend on, in order, each once.
Words read_dependencies(std::string_view text);

/// A rule in nvcc's layout, which FindCUDA relies on: " : " after the targets, and a file a line.
std::string dependency_rule(const Words& targets, const Words& files, bool has_phony_targets);

}  // namespace crosswarp
