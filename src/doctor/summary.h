#pragma once

#include <vector>

#include "doctor/exam.h"

namespace crosswarp::doctor {

/// The GPUs, the driver, the system, and the variables that steer loading.
std::vector<SummaryLine> summarize(const Host& host);

/// The target, and its GPU packages.
std::vector<SummaryLine> summarize(const Exam& exam);

}  // namespace crosswarp::doctor
