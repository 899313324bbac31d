#include "lower/lower.h"

#include <llvm/Demangle/Demangle.h>
#include <llvm/IR/DebugInfo.h>
#include <llvm/IR/Verifier.h>

#include "lower/matrix_operations.h"
#include "lower/passes.h"
#include "lower/stops.h"

namespace crosswarp::lower {

using namespace llvm;

namespace {

std::vector<Function*> definitions(Module& module) {
  std::vector<Function*> all;
  for (Function& function : module) {
    if (!function.isDeclaration()) all.push_back(&function);
  }
  return all;
}

Error check_limits(const Kernel& kernel, const Options& options) {
  const uint64_t limit = std::min(options.shared_limit_bytes, engine::shared_capacity_bytes);
  if (kernel.static_shared_bytes > limit) {
    return createStringError(demangle(kernel.name) + " uses " + Twine(kernel.static_shared_bytes) +
                             " bytes of shared memory, and the device has " + Twine(limit));
  }
  if (kernel.stops.size() >= engine::exited) {
    return createStringError(demangle(kernel.name) + " has too many wave operations to emulate");
  }
  return Error::success();
}

/// A function that is declared and never defined may still have its address in a table.
void drop_undefined_functions(Module& module) {
  for (Function& function : module) {
    if (function.isDeclaration() && !function.isIntrinsic() &&
        !function.getName().starts_with("crosswarp")) {
      function.replaceAllUsesWith(Constant::getNullValue(function.getType()));
    }
  }
}

}  // namespace

Error lower(Module& module, const Options& options, const HostCompiler& compiler) {
  Expected<Program> program = retarget(module, compiler.layout());
  if (!program) return program.takeError();
  for (Function* function : definitions(module)) normalize_atomics(*function);
  inline_into_kernels(*program);
  compiler.prepare(module);

  for (Kernel& kernel : program->kernels) {
    load_arguments(kernel);
    if (!options.memcheck) interleave_loops(*kernel.function);
    lower_matrix_operations(kernel);
    mark_stops(*kernel.function);
  }
  if (options.memcheck) {
    program->is_checked = true;
    for (Function* function : definitions(module)) check_accesses(*function);
  }
  for (Kernel& kernel : program->kernels) {
    record_progress(*kernel.function);
    number_stops(kernel);
  }
  place_shared_variables(*program);
  for (Function* function : definitions(module)) {
    define_arithmetic(*function);
    lower_memory(*function);
    lower_calls(*function, program->wave_size);
    if (!is_kernel(*function)) bind_to_current_thread(*function);
  }
  drop_undefined_functions(module);

  StripDebugInfo(module);
  for (Kernel& kernel : program->kernels) {
    if (Error error = check_limits(kernel, options)) return error;
    split_at_stops(kernel);
  }
  add_descriptor(*program, options.id);
  if (verifyModule(module, &errs())) report_fatal_error("the lowering made invalid IR");
  compiler.optimize(module);
  return Error::success();
}

}  // namespace crosswarp::lower
