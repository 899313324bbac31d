#pragma once

#include <vector>

#include "base/parallel.h"
#include "port/check/check.h"
#include "port/config.h"
#include "port/file_context.h"

namespace crosswarp {

/// Reads NAME or NAME=VALUE, as after -D.
Defines parse_defines(const std::vector<std::string>& definitions);

/// The port of every entry of the tree, by FileId. What is not source has an empty one.
/// `cuda_unit` is compiled as CUDA, whatever its name.
std::vector<FilePort> port_project(const PortSettings& settings, const Config& config,
                                   const Workers& workers, FileId cuda_unit = no_file);

/// The files that a build of the ported tree would compile against HIP.
std::vector<CompileUnit> compile_units(const Tree& tree, std::span<const FilePort> ports);

}  // namespace crosswarp
