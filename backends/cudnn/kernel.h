#pragma once

#include <memory>

#include "cudnn/operation_graph.h"

namespace crosswarp::graph::cudnn {

/// Builds one of the graph's configurations. The graph describes nodes of `program`.
std::unique_ptr<Kernel> make_kernel(const Gpu& gpu, const Program& program,
                                    const OperationGraph& graph, const std::string& configuration);

}  // namespace crosswarp::graph::cudnn
