// What the MFMA instructions do, after section 7.1 of AMD's "Instinct MI300 Instruction Set
// Architecture".
#pragma once

#include "code.h"
#include "wave_operations.h"

namespace crosswarp::engine {

/// Runs the MatrixList of `stop`. Raises a fault unless the whole wave is active.
void multiply_matrices(const Stop& stop, BlockState& block, WaveLanes wave);

}  // namespace crosswarp::engine
