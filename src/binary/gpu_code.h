#pragma once

#include <cstddef>
#include <functional>
#include <map>
#include <string>
#include <vector>

#include "binary/elf_file.h"
#include "binary/gpu_target.h"

namespace crosswarp::binary {

/// The GPU code in one file.
struct GpuCode {
  /// How many pieces there are of each sort. Those that hold no kernel are left out.
  std::map<CodeTarget, size_t> targets;

  /// Why the list may be short, each a clause: the file is damaged, a format is newer than this
  /// reader, or the code lies in .kpack archives. The file's name is not in them.
  std::vector<std::string> unread;
  bool is_damaged = false;

  bool has_code_for(GpuVendor vendor) const;
};

/// Ends the reading when it returns true, which makes a question about a huge file cheap.
using EnoughCode = std::function<bool(const CodeTarget&)>;

/// Reads the headers in .nv_fatbin and .hip_fatbin, or those of a lone cubin or code object.
GpuCode read_gpu_code(const ElfFile& file, const EnoughCode& enough = {});

/// Whether the file has a kernel for that vendor, here or in an archive beside it. It is cheap.
bool holds_gpu_code(const ElfFile& file, GpuVendor vendor);

/// Whether it has a section for GPU code, perhaps with no kernel in it. It reads nothing.
bool may_hold_gpu_code(const ElfFile& file);

/// Whether nvcc built it, and it needs no libcudart.
bool has_static_cuda_runtime(const ElfFile& file);

/// For a file that is itself a fatbin or an offload bundle; nothing if it is neither.
std::optional<GpuCode> read_bare_gpu_code(Input& input);

}  // namespace crosswarp::binary
