// Barriers and the intrinsics that read other lanes.
#pragma once

#include <llvm/IR/Instructions.h>

namespace crosswarp::lower {

bool is_wave_operation(const llvm::Instruction& instruction);

/// Replaces each with stores of its operands, a marked stop, and a load of the engine's result.
/// Neighbouring shuffles share a stop. Matrix instructions must have been lowered.
void lower_wave_operations(llvm::BasicBlock& block);

}  // namespace crosswarp::lower
