// The compilers of generated source.
#pragma once

#include <functional>
#include <vector>

#include "base/files.h"
#include "base/resources.h"
#include "emulate/installation.h"
#include "gpu/gpu.h"

namespace crosswarp::graph::gpu::runtime {

struct Unit {
  std::string_view source;
  std::vector<Resource> headers;  ///< All that it may include, by their bare names.
  bool wants_assembly = false;
};

struct Code {
  std::string image;     ///< What the driver loads.
  std::string report;    ///< The compiler's log.
  std::string assembly;  ///< Or PTX. Empty unless it was wanted.
};

struct Compiler {
  std::string name;      ///< For people: "NVRTC 13.0".
  std::string identity;  ///< Changes with its version, target and options.
  std::function<Outcome<Code>(const Unit&)> compile;
};

/// The id under which the emulator's image, a shared library, adds its module to the engine.
constexpr const char* emulated_module_id = "graph";

/// It gives a CUBIN, or PTX for a GPU that is newer than itself. `driver_version` is as in
/// cuDriverGetVersion, and 0 without a driver.
Outcome<Compiler> nvrtc_compiler(const Target& target, int driver_version);

/// It is looked for in `folder` first. `rocm_major` is the runtime's, and 0 without one.
Outcome<Compiler> hiprtc_compiler(const Target& target, const fs::path& folder, int rocm_major);

/// The HIP compiler of `crosswarp toolchain path`.
Outcome<Compiler> clang_compiler(const Target& target);

/// An AMD code object as assembly, by the llvm-objdump of the ROCm whose libraries lie in `folder`,
/// or one on PATH. Empty without one.
std::string disassemble(const std::string& image, const fs::path& folder);

enum class Memcheck : uint8_t { off, on };

/// `program` is crosswarp, which ports CUDA source.
Outcome<Compiler> emulator_compiler(const Target& target, const fs::path& program,
                                    const Emulator& emulator, Memcheck memcheck);

/// Writes the source as `name`, with its headers beside it.
Result<> write_unit(const Unit& unit, const fs::path& folder, std::string_view name);

/// What `compiler` said, as a failure of planning.
Failure compile_failure(std::string_view compiler, std::string_view log);

}  // namespace crosswarp::graph::gpu::runtime
