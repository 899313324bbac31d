// A run of matrix instructions becomes a list for the engine, over registers in the kernel's frame.
// Lanes store what enters the run and load what leaves it, so a chain of sums costs them nothing.
#include "lower/matrix_operations.h"

#include <llvm/Analysis/VectorUtils.h>
#include <llvm/IR/IntrinsicsAMDGPU.h>

#include "lower/stops.h"

namespace crosswarp::lower {

using namespace llvm;
using engine::MatrixFormat;

namespace {

struct MatrixShape {
  Intrinsic::ID id;
  MatrixFormat format;
  uint64_t size, depth, blocks;
};

constexpr MatrixShape matrix_shapes[] = {
    {Intrinsic::amdgcn_mfma_f32_32x32x1f32, MatrixFormat::f32, 32, 1, 2},
    {Intrinsic::amdgcn_mfma_f32_16x16x1f32, MatrixFormat::f32, 16, 1, 4},
    {Intrinsic::amdgcn_mfma_f32_4x4x1f32, MatrixFormat::f32, 4, 1, 16},
    {Intrinsic::amdgcn_mfma_f32_32x32x2f32, MatrixFormat::f32, 32, 2, 1},
    {Intrinsic::amdgcn_mfma_f32_16x16x4f32, MatrixFormat::f32, 16, 4, 1},
    {Intrinsic::amdgcn_mfma_f32_32x32x4f16, MatrixFormat::f16, 32, 4, 2},
    {Intrinsic::amdgcn_mfma_f32_16x16x4f16, MatrixFormat::f16, 16, 4, 4},
    {Intrinsic::amdgcn_mfma_f32_4x4x4f16, MatrixFormat::f16, 4, 4, 16},
    {Intrinsic::amdgcn_mfma_f32_32x32x8f16, MatrixFormat::f16, 32, 8, 1},
    {Intrinsic::amdgcn_mfma_f32_16x16x16f16, MatrixFormat::f16, 16, 16, 1},
    {Intrinsic::amdgcn_mfma_f32_32x32x2bf16, MatrixFormat::bf16, 32, 2, 2},
    {Intrinsic::amdgcn_mfma_f32_16x16x2bf16, MatrixFormat::bf16, 16, 2, 4},
    {Intrinsic::amdgcn_mfma_f32_4x4x2bf16, MatrixFormat::bf16, 4, 2, 16},
    {Intrinsic::amdgcn_mfma_f32_32x32x4bf16, MatrixFormat::bf16, 32, 4, 1},
    {Intrinsic::amdgcn_mfma_f32_16x16x8bf16, MatrixFormat::bf16, 16, 8, 1},
    {Intrinsic::amdgcn_mfma_f32_32x32x4bf16_1k, MatrixFormat::bf16, 32, 4, 2},
    {Intrinsic::amdgcn_mfma_f32_16x16x4bf16_1k, MatrixFormat::bf16, 16, 4, 4},
    {Intrinsic::amdgcn_mfma_f32_4x4x4bf16_1k, MatrixFormat::bf16, 4, 4, 16},
    {Intrinsic::amdgcn_mfma_f32_32x32x8bf16_1k, MatrixFormat::bf16, 32, 8, 1},
    {Intrinsic::amdgcn_mfma_f32_16x16x16bf16_1k, MatrixFormat::bf16, 16, 16, 1},
    {Intrinsic::amdgcn_mfma_i32_32x32x4i8, MatrixFormat::i8, 32, 4, 2},
    {Intrinsic::amdgcn_mfma_i32_16x16x4i8, MatrixFormat::i8, 16, 4, 4},
    {Intrinsic::amdgcn_mfma_i32_4x4x4i8, MatrixFormat::i8, 4, 4, 16},
    {Intrinsic::amdgcn_mfma_i32_32x32x8i8, MatrixFormat::i8, 32, 8, 1},
    {Intrinsic::amdgcn_mfma_i32_16x16x16i8, MatrixFormat::i8, 16, 16, 1},
    {Intrinsic::amdgcn_mfma_i32_32x32x16_i8, MatrixFormat::i8, 32, 16, 1},
    {Intrinsic::amdgcn_mfma_i32_16x16x32_i8, MatrixFormat::i8, 16, 32, 1},
    {Intrinsic::amdgcn_mfma_f64_16x16x4f64, MatrixFormat::f64, 16, 4, 1},
    {Intrinsic::amdgcn_mfma_f64_4x4x4f64, MatrixFormat::f64, 4, 4, 4},
};

const MatrixShape* matrix_shape(const Value& value) {
  const auto* call = dyn_cast<CallInst>(&value);
  if (!call) return nullptr;
  const auto* shape =
      find_if(matrix_shapes,
              [id = call->getIntrinsicID()](const MatrixShape& each) { return each.id == id; });
  return shape == std::end(matrix_shapes) ? nullptr : shape;
}

struct Modifiers {
  explicit Modifiers(const CallInst& call) {
    const auto number = [&](unsigned i) {
      return cast<ConstantInt>(call.getArgOperand(i))->getZExtValue();
    };
    const MatrixShape& shape = *matrix_shape(call);
    const bool broadcasts = shape.format != MatrixFormat::f64;
    cbsz = broadcasts ? number(3) : 0;
    abid = broadcasts ? number(4) : 0;
    blgp = number(5);
    are_defined = cbsz <= Log2_64(shape.blocks) && abid >> cbsz == 0 && blgp < 8;
  }

  uint64_t cbsz, abid, blgp;
  bool are_defined;
};

unsigned item_count(const Type* type) {
  const auto* vector = dyn_cast<FixedVectorType>(type);
  return vector ? vector->getNumElements() : 1;
}

/// Taking a result apart needs no stop yet: only a use of the part does.
bool is_item_of(const Value& value, const SmallPtrSetImpl<Value*>& results) {
  const auto* item = dyn_cast<ExtractElementInst>(&value);
  return item && results.contains(item->getVectorOperand()) &&
         isa<ConstantInt>(item->getIndexOperand());
}

/// The matrix instructions from `first` on that can all be done at the last of them.
SmallVector<CallInst*> matrix_run(CallInst& first) {
  SmallVector<CallInst*> run;
  SmallPtrSet<Value*, 32> results;
  SmallPtrSet<Value*, 32> items;
  for (Instruction* next = &first; next; next = next->getNextNode()) {
    if (is_item_of(*next, results)) {
      items.insert(next);
      continue;
    }
    const bool is_matrix = is_matrix_operation(*next);
    if (any_of(next->operand_values(), [&](Value* input) {
          return items.contains(input) || (!is_matrix && results.contains(input));
        })) {
      break;
    }
    if (!is_matrix) continue;
    run.push_back(cast<CallInst>(next));
    results.insert(next);
  }
  return run;
}

/// The registers of one run: rows of the frame with a 32-bit word for each lane.
class MatrixRegisters {
 public:
  MatrixRegisters(uint64_t start, uint64_t row_bytes) : end_(start), row_bytes_(row_bytes) {}

  uint64_t end() const { return end_; }

  /// Where `value` is. The lanes store it at `b` if it is new to the run.
  uint64_t operand(Builder& b, Value* value) {
    if (const auto known = places_.find(value); known != places_.end()) return known->second;
    const uint64_t place = places_[value] = reserve(value->getType());
    for (const auto [row, word] : enumerate(words_of(b, value))) {
      b.CreateStore(word, slot(b, place, row));
    }
    return place;
  }

  uint64_t result(CallInst& call, std::optional<uint64_t> reused) {
    return places_[&call] = reused ? *reused : reserve(call.getType());
  }

  /// Replaces a result, which no instruction of the run uses any more, with loads at `b`.
  void load(Builder& b, CallInst& call) const {
    if (call.use_empty()) return;
    Type* type = call.getType()->getScalarType();
    const unsigned words = type->getPrimitiveSizeInBits() / 32;
    SmallVector<Value*> items;
    for (unsigned i = 0; i < item_count(call.getType()); ++i) {
      const auto word = [&](unsigned part) {
        return b.CreateLoad(b.getInt32Ty(), slot(b, places_.lookup(&call), i * words + part));
      };
      Value* bits = b.CreateZExt(word(0), b.getIntNTy(32 * words));
      if (words == 2)
        bits = b.CreateOr(bits, b.CreateShl(b.CreateZExt(word(1), bits->getType()), 32));
      items.push_back(b.CreateBitCast(bits, type));
    }
    for (User* user : make_early_inc_range(call.users())) {
      auto* item = dyn_cast<ExtractElementInst>(user);
      const auto* index = item ? dyn_cast<ConstantInt>(item->getIndexOperand()) : nullptr;
      if (index) replace(*item, items[index->getLimitedValue(items.size() - 1)]);
    }
    if (call.use_empty()) return;
    Value* whole = call.getType()->isVectorTy() ? PoisonValue::get(call.getType()) : items[0];
    if (call.getType()->isVectorTy()) {
      for (const auto [i, item] : enumerate(items)) whole = b.CreateInsertElement(whole, item, i);
    }
    call.replaceAllUsesWith(whole);
  }

 private:
  static SmallVector<Value*> words_of(Builder& b, Value* value) {
    const unsigned bits = value->getType()->getScalarSizeInBits();
    SmallVector<Value*> words;
    for (unsigned i = 0; i < item_count(value->getType()); ++i) {
      Value* item = value->getType()->isVectorTy() ? findScalarElement(value, i) : value;
      // A lane may well offer an item that it never set.
      item = b.CreateFreeze(b.to_bits(item ? item : b.CreateExtractElement(value, i)));
      Value* low = b.CreateZExtOrTrunc(item, b.getInt32Ty());
      if (bits == 16 && i % 2 == 1) {
        words.back() = b.CreateOr(words.back(), b.CreateShl(low, 16));
      } else {
        words.push_back(low);
      }
      if (bits == 64) words.push_back(b.CreateTrunc(b.CreateLShr(item, 32), b.getInt32Ty()));
    }
    return words;
  }

  uint64_t reserve(const Type* type) {
    return std::exchange(end_, end_ + type->getPrimitiveSizeInBits() / 32 * row_bytes_);
  }

  Value* slot(Builder& b, uint64_t place, uint64_t row) const {
    return b.lane_slot(b.getInt32Ty(), place + row * row_bytes_);
  }

  uint64_t end_;
  uint64_t row_bytes_;
  DenseMap<const Value*, uint64_t> places_;
};

/// Returns the last instruction of what replaces the run.
Instruction* lower_matrix_run(ArrayRef<CallInst*> run, MatrixRegisters& registers,
                              uint64_t row_bytes) {
  SmallVector<uint64_t> list{run.size(), row_bytes};
  for (CallInst* call : run) {
    Builder b(call);
    const MatrixShape& shape = *matrix_shape(*call);
    const Modifiers modifiers(*call);
    const bool is_last_use = call->getArgOperand(2)->hasOneUse();
    const uint64_t left = registers.operand(b, call->getArgOperand(0));
    const uint64_t right = registers.operand(b, call->getArgOperand(1));
    const uint64_t addend = registers.operand(b, call->getArgOperand(2));
    const uint64_t sum =
        registers.result(*call, is_last_use ? std::optional(addend) : std::nullopt);
    // In the order of engine::MatrixInstruction.
    list.append({static_cast<uint64_t>(shape.format), shape.size, shape.depth, shape.blocks,
                 modifiers.cbsz, modifiers.abid, modifiers.blgp, left, right, addend, sum});
  }
  Builder b(run.back());
  Constant* table = constant_data(b.module(), ConstantDataArray::get(b.getContext(), list));
  mark_stop(b, engine::StopKind::matrix, ConstantExpr::getPtrToInt(table, b.getInt64Ty()));
  for (CallInst* call : run) {
    for (Use& input : call->args()) input = PoisonValue::get(input->getType());
  }
  for (CallInst* call : run) registers.load(b, *call);
  Instruction* last = run.back()->getPrevNode();
  for (CallInst* call : run) call->eraseFromParent();
  return last;
}

}  // namespace

bool is_matrix_operation(const Instruction& instruction) {
  return matrix_shape(instruction) != nullptr;
}

void lower_matrix_operations(Kernel& kernel) {
  for (Instruction* instruction : snapshot(*kernel.function)) {
    if (is_matrix_operation(*instruction) && !Modifiers(cast<CallInst>(*instruction)).are_defined) {
      replace_with_unsupported(*instruction,
                               "a matrix instruction with cbsz, abid or blgp out of range");
    }
  }
  // The spare line keeps the rows from all falling into the same cache sets.
  const uint64_t row_bytes = alignTo(kernel.max_threads, 64) * sizeof(uint32_t) + 64;
  const uint64_t start = engine::frame_offset + alignTo(kernel.frame_bytes, 64);
  for (BasicBlock& block : *kernel.function) {
    for (Instruction* at = &block.front(); at; at = at->getNextNode()) {
      if (!is_matrix_operation(*at)) continue;
      MatrixRegisters registers(start, row_bytes);
      at = lower_matrix_run(matrix_run(cast<CallInst>(*at)), registers, row_bytes);
      kernel.frame_bytes = std::max(kernel.frame_bytes, registers.end() - engine::frame_offset);
    }
  }
}

}  // namespace crosswarp::lower
