// The fields here are in the order of the structs in engine/module.h and engine/code.h.
#include <llvm/Transforms/Utils/ModuleUtils.h>

#include "lower/builder.h"
#include "lower/passes.h"

namespace crosswarp::lower {

using namespace llvm;

namespace {

/// Before clang's constructors, which register the module with the HIP runtime.
constexpr int constructor_priority = 101;

struct Writer {
  const Program& program;
  Module& module = program.module;

  Constant* number(uint64_t value) const {
    return ConstantInt::get(Type::getInt64Ty(module.getContext()), value);
  }

  Constant* record(ArrayRef<Constant*> fields) const {
    return ConstantStruct::getAnon(module.getContext(), fields);
  }

  template <typename Item>
  Constant* table(const std::vector<Item>& items) const {
    SmallVector<Constant*> rows;
    for (const Item& item : items) rows.push_back(row(item));
    return constant_data(module, record(rows));
  }

  Constant* row(const engine::Argument& argument) const {
    return record({number(argument.offset_bytes), number(argument.size_bytes)});
  }

  Constant* row(const Stop& stop) const {
    return record({stop.resume, stop.site, number(static_cast<uint64_t>(stop.kind)),
                   stop.control ? stop.control : number(0), number(stop.only_next),
                   number(stop.is_polling)});
  }

  Constant* row(const Kernel& kernel) const {
    Constant* code = record({table(kernel.stops), number(kernel.stops.size()),
                             number(program.wave_size), number(kernel.dynamic_shared_offset),
                             number(kernel.frame_bytes), number(program.is_checked)});
    return record({constant_text(module, kernel.name), table(kernel.arguments),
                   number(kernel.arguments.size()), number(kernel.static_shared_bytes),
                   number(kernel.private_bytes), number(kernel.max_threads),
                   constant_data(module, code)});
  }

  Constant* row(const Variable& variable) const {
    return record(
        {constant_text(module, variable.name), variable.storage,
         number(module.getDataLayout().getTypeAllocSize(variable.storage->getValueType())),
         number(variable.is_managed)});
  }

  Constant* descriptor(StringRef id) const {
    return constant_data(module,
                         record({constant_text(module, id), number(program.wave_size),
                                 table(program.kernels), number(program.kernels.size()),
                                 table(program.variables), number(program.variables.size())}));
  }
};

Function* function_that_calls(Module& module, StringRef service, Constant* descriptor) {
  Builder b(module.getContext());
  Function* function = Function::Create(FunctionType::get(b.getVoidTy(), false),
                                        GlobalValue::InternalLinkage, service + ".call", module);
  b.SetInsertPoint(BasicBlock::Create(module.getContext(), "", function));
  b.call_engine(service, b.getVoidTy(), {descriptor});
  b.CreateRetVoid();
  return function;
}

}  // namespace

void add_descriptor(const Program& program, StringRef id) {
  Module& module = program.module;
  Constant* descriptor = Writer{program}.descriptor(id);
  for (const Variable& variable : program.variables) {
    variable.storage->setLinkage(GlobalValue::InternalLinkage);
  }
  appendToGlobalCtors(module, function_that_calls(module, "crosswarp_add_module", descriptor),
                      constructor_priority);
  appendToGlobalDtors(module, function_that_calls(module, "crosswarp_remove_module", descriptor),
                      constructor_priority);
}

}  // namespace crosswarp::lower
