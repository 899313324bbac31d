// The matrix instructions of CDNA GPUs, MFMA.
#pragma once

#include <llvm/IR/Instructions.h>

#include "lower/program.h"

namespace crosswarp::lower {

bool is_matrix_operation(const llvm::Instruction& instruction);

/// Makes one stop of each run of them whose results feed only one another.
void lower_matrix_operations(Kernel& kernel);

}  // namespace crosswarp::lower
