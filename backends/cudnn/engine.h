#pragma once

#include <memory>

#include "cudnn/gpu.h"

namespace crosswarp::graph::cudnn {

/// The engine "cudnn".
std::unique_ptr<Engine> make_engine(const Gpu& gpu);

/// `generated`, but for the attention whose dropout mask must be cuDNN's.
std::unique_ptr<Engine> without_cudnn_dropout(const Engine& generated, const Gpu& gpu);

}  // namespace crosswarp::graph::cudnn
