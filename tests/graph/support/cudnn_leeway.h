// Where cuDNN itself may differ from the reference, so that a comparison raises no false alarm.
#pragma once

#include "graph_builder.h"

namespace crosswarp::graph::test {

/// Empty if cuDNN's results for this graph can be compared with the reference's.
std::string reason_not_to_compare_cudnn(const Ir& ir);

/// cuDNN leaves open what attention's rows past a batch's length hold, so they take the expected.
void overlook_padded_rows(const Ir& ir, const Results& expected, Results& actual);

}  // namespace crosswarp::graph::test
