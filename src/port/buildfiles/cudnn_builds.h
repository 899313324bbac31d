// A build's ways of finding cuDNN and its frontend, in a tree that uses the graph library.
// Libraries are ported with all others.
#pragma once

#include "port/buildfiles/build_file.h"
#include "port/buildfiles/cmake_syntax.h"

namespace crosswarp {

/// Makes a Makefile's test for the frontend's folder, or for a header, succeed. `values` are the
/// paths that `word` may stand for.
void port_cudnn_probe(BuildFile& file, std::string_view word,
                      std::span<const std::string_view> values);

/// Leads CMake's searches, downloads and subfolders to the stand-in of runtime/build/cudnn.cmake.
void port_cudnn_command(BuildFile& file, const CMakeCommand& command);

/// The lines of CMake that write that stand-in.
std::string stand_in_cudnn_commands();

}  // namespace crosswarp
