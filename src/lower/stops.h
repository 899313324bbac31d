// Decides where the lanes of a kernel must meet.
#pragma once

#include <llvm/Analysis/LoopInfo.h>

#include "lower/builder.h"
#include "lower/program.h"

namespace crosswarp::lower {

/// Whether `instruction` is a stop, or would be one in a loop or away from other stops.
bool may_be_stop(llvm::Instruction& instruction);

/// Whether `loop` may be waiting for another thread: it reads memory afresh, or it never ends.
bool is_polling(const llvm::Loop& loop);

/// Emits a marker for a stop, which `number_stops` takes out again.
void mark_stop(Builder& builder, engine::StopKind kind, uint64_t control = 0);
void mark_stop(Builder& builder, engine::StopKind kind, llvm::Constant* control);

/// Marks all of a kernel's stops. Its loops must be reducible and in LLVM's simplified form.
void mark_stops(llvm::Function& kernel);

/// Fills in `kernel.stops`, and starts a basic block with one predecessor at each.
void number_stops(Kernel& kernel);

}  // namespace crosswarp::lower
