#pragma once

#include <cstdint>

#include "select/rule.h"

namespace crosswarp::selection {

enum class Search : uint8_t { this_gpu, every_gpu };

/// Inputs with which `rule` grants what it refuses to `question`; none if no such were found.
Inputs turning_changes(const Rule& rule, const Question& question, Search search);

}  // namespace crosswarp::selection
