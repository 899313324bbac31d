#include "lower/wave_operations.h"

#include <llvm/IR/IntrinsicsAMDGPU.h>

#include <bit>
#include <utility>

#include "lower/matrix_operations.h"
#include "lower/stops.h"

namespace crosswarp::lower {

using namespace llvm;
using engine::BlockState;
using engine::StopKind;

namespace {

constexpr uint64_t row_bytes = sizeof(BlockState::operands[0]);

bool is_grid_sync(const CallInst& call) {
  return call.getCalledOperand()->getName() == "crosswarp_grid_sync";
}

StringRef register_name(const CallInst& call) {
  const Metadata* name = cast<MetadataAsValue>(call.getArgOperand(0))->getMetadata();
  return cast<MDString>(cast<MDNode>(name)->getOperand(0))->getString();
}

Value* load_result(Builder& b, unsigned word) {
  Type* type = b.getInt32Ty();
  return b.CreateLoad(type, b.lane_slot(type, offsetof(BlockState, results) + word * row_bytes));
}

void store_operands(Builder& b, ArrayRef<Value*> operands) {
  Type* type = b.getInt32Ty();
  for (const auto [row, operand] : enumerate(operands)) {
    // A lane may well offer a value that it never set.
    b.CreateStore(b.CreateZExt(b.CreateFreeze(operand), type),
                  b.lane_slot(type, offsetof(BlockState, operands) + row * row_bytes));
  }
}

Value* exchange_word(Builder& b, StopKind kind, uint64_t control, ArrayRef<Value*> operands) {
  store_operands(b, operands);
  mark_stop(b, kind, control);
  return load_result(b, 0);
}

/// Moves `values`, which have the result's type, 32 bits at a time. `selectors` go with each part.
Value* exchange(Builder& b, StopKind kind, ArrayRef<Value*> values, ArrayRef<Value*> selectors = {},
                uint64_t control = 0) {
  Type* type = values.front()->getType();
  const uint64_t width = alignTo(b.module().getDataLayout().getTypeSizeInBits(type), 32);
  Type* wide = b.getIntNTy(width);
  Value* result = ConstantInt::get(wide, 0);
  for (uint64_t shift = 0; shift < width; shift += 32) {
    SmallVector<Value*> operands;
    for (Value* value : values) {
      Value* part = b.CreateLShr(b.CreateZExt(b.to_bits(value), wide), shift);
      operands.push_back(b.CreateTrunc(part, b.getInt32Ty()));
    }
    operands.append(selectors.begin(), selectors.end());
    Value* part = b.CreateZExt(exchange_word(b, kind, control, operands), wide);
    result = b.CreateOr(b.CreateShl(part, shift), result);
  }
  return b.from_bits(result, type);
}

Value* ballot(Builder& b, Value* vote, Type* type, uint64_t first_lane = 0) {
  Value* low = b.CreateZExt(exchange_word(b, StopKind::ballot, 0, {vote}), b.getInt64Ty());
  Value* high = b.CreateShl(b.CreateZExt(load_result(b, 1), b.getInt64Ty()), 32);
  return b.CreateTrunc(b.CreateLShr(b.CreateOr(high, low), first_lane), type);
}

Value* lowered(Builder& b, CallInst& call) {
  const auto operand = [&](unsigned i) { return call.getArgOperand(i); };
  const auto number = [&](unsigned i) {
    return static_cast<uint32_t>(cast<ConstantInt>(operand(i))->getZExtValue());
  };
  const auto dpp = [&](Value* value, Value* old, unsigned first) {
    const engine::DppControl control{static_cast<uint16_t>(number(first)),
                                     static_cast<uint8_t>(number(first + 1)),
                                     static_cast<uint8_t>(number(first + 2)), number(first + 3)};
    return exchange(b, StopKind::dpp, {value, old}, {}, std::bit_cast<uint64_t>(control));
  };
  switch (const Intrinsic::ID id = call.getIntrinsicID()) {
    case Intrinsic::amdgcn_ballot:
      return ballot(b, operand(0), call.getType());
    case Intrinsic::amdgcn_icmp:
    case Intrinsic::amdgcn_fcmp:
      return ballot(b, b.CreateCmp(CmpInst::Predicate(number(2)), operand(0), operand(1)),
                    call.getType());
    case Intrinsic::read_register:
      return ballot(b, b.getTrue(), call.getType(), register_name(call) == "exec_hi" ? 32 : 0);
    case Intrinsic::amdgcn_readlane:
      return exchange(b, StopKind::read_lane, {operand(0)}, {operand(1)});
    case Intrinsic::amdgcn_readfirstlane:
      return exchange(b, StopKind::read_first_lane, {operand(0)});
    case Intrinsic::amdgcn_ds_permute:
      return exchange(b, StopKind::push, {operand(1)}, {operand(0)});
    case Intrinsic::amdgcn_ds_swizzle:
      return exchange(b, StopKind::swizzle, {operand(0)}, {}, number(1));
    case Intrinsic::amdgcn_update_dpp:
      return dpp(operand(1), operand(0), 2);
    case Intrinsic::amdgcn_mov_dpp:
      return dpp(operand(0), Constant::getNullValue(call.getType()), 1);
    case Intrinsic::amdgcn_permlane16:
    case Intrinsic::amdgcn_permlanex16: {
      if (number(4) != 0) {
        b.fault(engine::FaultKind::unsupported, "a permlane that fetches from inactive lanes");
      }
      const engine::RowControl control{id == Intrinsic::amdgcn_permlanex16, number(5)};
      return exchange(b, StopKind::permute_row, {operand(1), operand(0)}, {operand(2), operand(3)},
                      std::bit_cast<uint64_t>(control));
    }
    case Intrinsic::amdgcn_permlane64:
      return exchange(b, StopKind::swap_halves, {operand(0)});
    default:
      mark_stop(b, is_grid_sync(call) ? StopKind::grid_barrier : StopKind::barrier);
      return nullptr;
  }
}

bool is_pull(const Instruction& instruction) {
  const auto* call = dyn_cast<CallInst>(&instruction);
  return call && call->getIntrinsicID() == Intrinsic::amdgcn_ds_bpermute;
}

/// The shuffles from `first` on that can all be done at the last of them: nothing in between needs
/// a result, touches memory or is another stop.
SmallVector<Instruction*> independent_pulls(Instruction& first) {
  SmallVector<Instruction*> pulls{&first};
  for (Instruction* next = first.getNextNode(); next && pulls.size() < engine::max_pulls;
       next = next->getNextNode()) {
    if (any_of(next->operand_values(), [&](Value* input) { return is_contained(pulls, input); })) {
      break;
    }
    if (is_pull(*next)) {
      pulls.push_back(next);
    } else if (isa<CallInst>(next) || next->mayReadOrWriteMemory()) {
      break;
    }
  }
  return pulls;
}

void lower_pulls(ArrayRef<Instruction*> pulls) {
  Builder b(pulls.back());
  SmallVector<Value*> operands;
  for (Instruction* pull : pulls) operands.append({pull->getOperand(1), pull->getOperand(0)});
  store_operands(b, operands);
  mark_stop(b, StopKind::pull, pulls.size());
  for (const auto [row, pull] : enumerate(pulls)) replace(*pull, load_result(b, row));
}

}  // namespace

bool is_wave_operation(const Instruction& instruction) {
  const auto* call = dyn_cast<CallInst>(&instruction);
  if (!call) return false;
  switch (call->getIntrinsicID()) {
    case Intrinsic::amdgcn_s_barrier:
    case Intrinsic::amdgcn_ballot:
    case Intrinsic::amdgcn_icmp:
    case Intrinsic::amdgcn_fcmp:
    case Intrinsic::amdgcn_readlane:
    case Intrinsic::amdgcn_readfirstlane:
    case Intrinsic::amdgcn_ds_bpermute:
    case Intrinsic::amdgcn_ds_permute:
    case Intrinsic::amdgcn_ds_swizzle:
    case Intrinsic::amdgcn_update_dpp:
    case Intrinsic::amdgcn_mov_dpp:
    case Intrinsic::amdgcn_permlane16:
    case Intrinsic::amdgcn_permlanex16:
    case Intrinsic::amdgcn_permlane64:
      return true;
    case Intrinsic::read_register:
      return register_name(*call).starts_with("exec");
    default:
      return is_grid_sync(*call) || is_matrix_operation(*call);
  }
}

void lower_wave_operations(BasicBlock& block) {
  for (Instruction* at = &block.front(); at;) {
    if (is_pull(*at)) {
      const SmallVector<Instruction*> pulls = independent_pulls(*at);
      at = pulls.back()->getNextNode();
      lower_pulls(pulls);
      continue;
    }
    Instruction& instruction = *std::exchange(at, at->getNextNode());
    if (!is_wave_operation(instruction)) continue;
    Builder builder(&instruction);
    replace(instruction, lowered(builder, cast<CallInst>(instruction)));
  }
}

}  // namespace crosswarp::lower
