// Compiles source, or recalls its code from the disk. Entries appear in one step and carry a
// checksum, so processes share the cache without a lock. One that cannot be used costs only time.
#pragma once

#include "gpu/runtime/compiler.h"

namespace crosswarp::graph::gpu::runtime {

/// With the embedded headers that it includes, directly or not.
Unit unit_of(std::string_view source);

/// 32 hexadecimal digits.
std::string key_of(const Compiler& compiler, const Unit& unit);

Outcome<Code> compile_or_recall(const Compiler& compiler, const Unit& unit, const std::string& key);

/// Writes the source, its headers, the report, the assembly and the image into `folder`.
Outcome<> dump(const fs::path& folder, const Target& target, const Unit& unit, const Code& code);

}  // namespace crosswarp::graph::gpu::runtime
