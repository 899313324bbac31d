// Code for the cuDNN frontend's graph API goes to crosswarp's graph library. What concerns a tree
// as a whole is here; rules/cudnn_calls.cpp reads each file.
#pragma once

#include <span>

#include "base/parallel.h"
#include "port/config.h"
#include "port/file_context.h"

namespace crosswarp {

extern const FindingKind graph_library_kind;
extern const FindingKind older_cudnn_kind;
extern const FindingKind optional_older_cudnn_kind;

/// Whether the tree's builds should get the graph library when they ask for cuDNN. One that is
/// written for the older API alone should not, so that it builds without where it can.
bool uses_graph_library(std::span<const FilePort> ports);

/// Leaves one note about the graph library in a tree that uses it, and none in another.
void keep_one_library_note(std::span<FilePort> ports);

/// Notes each Python file that imports NVIDIA's package.
void report_cudnn_imports(const Tree& tree, const Config& config, const Workers& workers,
                          std::span<FilePort> ports);

/// Whether the file is a copy of one of NVIDIA's headers, or lies in a checkout of the frontend
/// that the tree only holds. A checkout that is itself the tree has programs of its own to port.
bool is_part_of_cudnn(const Tree& tree, FileId file);

/// The port of such a file. It stays, unless it is a header that clients include.
FilePort port_copy_of_cudnn(const PortSettings& settings, FileId file, std::string_view text);

}  // namespace crosswarp
