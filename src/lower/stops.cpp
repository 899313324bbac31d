#include "lower/stops.h"

#include <llvm/IR/Dominators.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/IntrinsicsAMDGPU.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>

#include "lower/block_order.h"
#include "lower/wave_operations.h"

namespace crosswarp::lower {

using namespace llvm;
using engine::StopKind;

namespace {

constexpr StringLiteral marker_name = "crosswarp.stop";

/// How many instructions may be copied on one path before a join is cheaper than more copies.
constexpr size_t copy_budget = 300;

std::optional<StopKind> marked_kind(const Instruction& instruction) {
  const auto* call = dyn_cast<CallInst>(&instruction);
  if (!call || call->getCalledOperand()->getName() != marker_name) return std::nullopt;
  return static_cast<StopKind>(cast<ConstantInt>(call->getArgOperand(0))->getZExtValue());
}

bool is_marker(const Instruction& instruction) { return marked_kind(instruction).has_value(); }

bool is_fence(const Instruction& instruction) {
  const auto* call = dyn_cast<IntrinsicInst>(&instruction);
  return isa<FenceInst>(instruction) ||
         (call && call->getIntrinsicID() == Intrinsic::amdgcn_wave_barrier);
}

/// Whether other threads could see or affect what `instruction` does.
bool touches_common_memory(Instruction& instruction) {
  if (!instruction.mayReadOrWriteMemory() || is_fence(instruction)) return false;
  const Value* pointer = accessed_pointer(instruction);
  return !pointer || !is_thread_state(pointer);
}

bool is_volatile_access(Instruction& instruction) {
  return instruction.isVolatile() && touches_common_memory(instruction);
}

/// Nobody can wait on an atomic whose result is unused.
bool is_atomic_read(Instruction& instruction) {
  return instruction.isAtomic() && !instruction.use_empty() && touches_common_memory(instruction);
}

bool stop_follows(Instruction& fence) {
  for (Instruction* next = fence.getNextNode(); next; next = next->getNextNode()) {
    if (is_marker(*next)) return true;
    if (touches_common_memory(*next)) return false;
  }
  return false;
}

/// A stop is left out where the lanes have done nothing since the last that it would have to order.
void mark_memory_order(BasicBlock& block, bool in_loop) {
  bool accessed = true;
  bool wrote = true;
  for (Instruction& instruction : block) {
    if (is_marker(instruction)) {
      accessed = wrote = false;
      continue;
    }
    const bool is_ordered =
        is_volatile_access(instruction) || (in_loop && is_atomic_read(instruction));
    const bool writes = !isa<LoadInst>(instruction) && instruction.mayWriteToMemory();
    if (is_fence(instruction) ? accessed && !stop_follows(instruction)
                              : is_ordered && (writes ? accessed : wrote)) {
      Builder builder(&instruction);
      mark_stop(builder, StopKind::memory_order);
      accessed = wrote = false;
    }
    if (touches_common_memory(instruction)) {
      accessed = true;
      wrote |= writes;
    }
  }
}

bool holds(const Loop& loop, function_ref<bool(Instruction&)> is_wanted) {
  return any_of(loop.blocks(), [&](BasicBlock* block) { return any_of(*block, is_wanted); });
}

/// The instructions that a stop at the start of `block` is sure to keep from being copied.
size_t weight_of(BasicBlock& block, const LoopInfo& loops) {
  size_t weight = std::distance(block.begin(), find_if(block, is_marker));
  BasicBlock* next = block.getSingleSuccessor();
  const Loop* loop = next && loops.isLoopHeader(next) ? loops.getLoopFor(next) : nullptr;
  if (loop && !loop->contains(&block) && !holds(*loop, is_marker)) {
    for (const BasicBlock* member : loop->blocks()) weight += member->size();
  }
  return weight;
}

/// A block is copied into the function of every stop that leads to it, which is quadratic for a run
/// of conditional stops. Joins keep it linear.
void mark_joins(Function& kernel, const LoopInfo& loops) {
  struct Arrivals {
    SmallPtrSet<const BasicBlock*, 4> origins;
    size_t copied = 0;
  };
  DenseMap<const BasicBlock*, Arrivals> arrivals;
  arrivals[&kernel.getEntryBlock()].origins.insert(&kernel.getEntryBlock());
  for (BasicBlock* block : program_order(kernel, loops)) {
    Arrivals here = arrivals[block];
    const Loop* loop = loops.getLoopFor(block);
    if (here.origins.size() > 1 && !is_marker(*block->getFirstNonPHI()) &&
        (!loop || holds(*loop, is_marker))) {
      here.copied += (here.origins.size() - 1) * weight_of(*block, loops);
      if (here.copied > copy_budget) {
        Builder builder(&*block->getFirstInsertionPt());
        mark_stop(builder, StopKind::join);
      }
    }
    if (any_of(*block, is_marker)) here = {.origins = {block}};
    for (const BasicBlock* next : successors(block)) {
      Arrivals& there = arrivals[next];
      there.origins.insert(here.origins.begin(), here.origins.end());
      there.copied = std::max(there.copied, here.copied);
    }
  }
}

/// Keeps lanes from meeting those of another iteration. Barriers alone already see to that.
void mark_back_edges(DominatorTree& dominators, LoopInfo& loops) {
  const auto needs_iterations_apart = [](Instruction& instruction) {
    const auto kind = marked_kind(instruction);
    return kind && kind != StopKind::barrier && kind != StopKind::grid_barrier;
  };
  const auto outer_first = loops.getLoopsInPreorder();
  for (Loop* loop : reverse(outer_first)) {
    if (!holds(*loop, needs_iterations_apart) && !is_polling(*loop)) continue;
    // This is the loop's only stop, so the lanes at it are all in one iteration.
    if (marked_kind(*loop->getHeader()->getFirstNonPHI()) == StopKind::iteration) continue;
    SmallVector<BasicBlock*> latches;
    loop->getLoopLatches(latches);
    BasicBlock* edge = SplitBlockPredecessors(loop->getHeader(), latches, "", &dominators, &loops);
    Builder builder(edge->getTerminator());
    builder.SetCurrentDebugLocation(latches.front()->getTerminator()->getDebugLoc());
    mark_stop(builder, StopKind::back_edge);
  }
}

}  // namespace

bool may_be_stop(Instruction& instruction) {
  return is_wave_operation(instruction) || is_fence(instruction) ||
         is_volatile_access(instruction) || is_atomic_read(instruction);
}

bool is_polling(const Loop& loop) {
  return loop.hasNoExitBlocks() || holds(loop, [](Instruction& instruction) {
           return is_atomic_read(instruction) ||
                  (isa<LoadInst>(instruction) && is_volatile_access(instruction));
         });
}

void mark_stop(Builder& builder, StopKind kind, uint64_t control) {
  mark_stop(builder, kind, builder.getInt64(control));
}

void mark_stop(Builder& builder, StopKind kind, Constant* control) {
  builder.call_engine(marker_name, builder.getVoidTy(),
                      {builder.getInt64(static_cast<uint64_t>(kind)), control, builder.site()});
}

void mark_stops(Function& kernel) {
  for (BasicBlock& block : kernel) lower_wave_operations(block);
  DominatorTree dominators(kernel);
  LoopInfo loops(dominators);
  for (BasicBlock& block : kernel) mark_memory_order(block, loops.getLoopFor(&block) != nullptr);
  mark_joins(kernel, loops);
  mark_back_edges(dominators, loops);
}

void number_stops(Kernel& kernel) {
  BasicBlock& entry = kernel.function->getEntryBlock();
  kernel.stops.push_back(
      {.kind = StopKind::start, .site = Builder(&entry.front()).site(), .block = &entry});
  const DominatorTree dominators(*kernel.function);
  const LoopInfo loops(dominators);
  SmallPtrSet<const Loop*, 4> polling;
  for (const Loop* loop : loops) {
    if (any_of(loop->getLoopsInPreorder(), [](const Loop* inner) { return is_polling(*inner); })) {
      polling.insert(loop);
    }
  }
  std::vector<Instruction*> markers;
  for (BasicBlock* block : program_order(*kernel.function, loops)) {
    const Loop* loop = loops.getLoopFor(block);
    for (Instruction& marker : *block) {
      const auto kind = marked_kind(marker);
      if (!kind) continue;
      markers.push_back(&marker);
      kernel.stops.push_back({.kind = *kind,
                              .control = cast<Constant>(marker.getOperand(1)),
                              .site = cast<Constant>(marker.getOperand(2)),
                              .is_polling = loop && polling.contains(loop->getOutermostLoop())});
    }
  }
  for (auto [marker, stop] : zip(markers, drop_begin(kernel.stops))) {
    stop.block = marker->getParent()->splitBasicBlock(marker);
    marker->eraseFromParent();
  }
}

}  // namespace crosswarp::lower
