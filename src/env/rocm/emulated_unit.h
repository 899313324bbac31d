// Compiles one HIP source for the emulator, in the steps that engine/module.h sets out.
#pragma once

#include "env/rocm/driver.h"

namespace crosswarp::stand_in_rocm {

/// An object compiled with -fgpu-rdc holds its bitcode here, packed. Final links drop it.
constexpr std::string_view bitcode_section = ".crosswarp.bitcode";

/// `options` has no inputs. The object is an ordinary one that needs only the emulator's runtime,
/// or with -fgpu-rdc a device link as well.
Status compile_emulated_object(Driver& driver, const ClangLine& options, const Argument& source);

/// What hipModuleLoad takes; with -fgpu-rdc or -emit-llvm, the bitcode that hiprtcLinkAddData does.
Status compile_emulated_module(Driver& driver, const ClangLine& options, const Argument& source);

/// Links and lowers bitcode into an object that adds the module `id` to the engine.
Status lower_bitcode(Driver& driver, const Words& bitcode, const std::string& id,
                     const fs::path& object);

}  // namespace crosswarp::stand_in_rocm
