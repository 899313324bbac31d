#pragma once

#include "nvcc/ported_compiler.h"

namespace crosswarp {

/// Compiles, links and runs as `call` asks. Returns an exit status.
Result<int> drive(const Invocation& call, const CudaSide& side, const Console& console);

/// The C or C++ compiler that nvcc would use.
std::string host_compiler_of(const Invocation& call, SourceLanguage language);

}  // namespace crosswarp
