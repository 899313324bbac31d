#pragma once

#include <span>

#include "base/parallel.h"
#include "port/buildfiles/build_file.h"
#include "port/buildfiles/given_flags.h"
#include "port/config.h"

namespace crosswarp {

/// Whether its name makes this a Makefile or a CMake file.
bool is_build_file(std::string_view path);

/// Fills in the ports of the tree's build files, once those of its sources are there.
GivenFlags port_build_files(const Tree& tree, const Config& config, const Workers& workers,
                            std::span<FilePort> ports);

/// The same for files that are read already. `ports` is only read.
GivenFlags port_build_texts(const Tree& tree, std::span<const FilePort> ports,
                            const BuildFiles& files);

}  // namespace crosswarp
