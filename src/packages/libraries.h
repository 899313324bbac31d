#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "packages/environment.h"

namespace crosswarp::packages {

/// Whether a file name ends in ".so", perhaps with numbers after it.
bool is_library_name(std::string_view name);

/// "libcublas.so.12" gives "libcublas". So does a copy that auditwheel renamed, such as
/// "libcublas-1a2b3c4d.so.12" or "libcublas.1a2b3c4d.so.12".
std::string_view library_stem(std::string_view name);

/// What follows ".so.": "12" or "12.4.127". Empty if nothing does.
std::string_view library_suffix(std::string_view name);

/// The first number of that.
std::optional<unsigned> library_major(std::string_view name);

/// Whose GPUs a library serves. `either` is for a framework's own, such as libtorch.
enum class GpuFamily : uint8_t { none, either, nvidia, amd };

/// By the file's name or soname, from data/packages/gpu_libraries.tsv.
GpuFamily gpu_family(std::string_view name);

inline bool is_gpu_library(std::string_view name) { return gpu_family(name) != GpuFamily::none; }

/// A library that NVIDIA ships in wheels: one row of data/packages/wheels.tsv.
struct WheelLibrary {
  std::string_view stem;                ///< "libcublasLt"
  std::string_view project;             ///< "nvidia-cublas", which gains "-cu12".
  bool keeps_suffix;                    ///< Whether the project is still "-cu13" from CUDA 13 on.
  std::string_view folder;              ///< Under nvidia/, unless it is in nvidia/cu13.
  std::string_view suffix_by_major[3];  ///< What follows ".so." under CUDA 11, 12 and 13.
};

/// In an order that can be loaded: each comes after those that it needs.
std::span<const WheelLibrary> wheel_libraries();

/// Null for a library that is not in the table. A part of cuDNN counts as cuDNN.
const WheelLibrary* find_wheel_library(std::string_view soname);

/// The CUDA majors under which a library has this soname: {12} for libcufft.so.11, and {11, 12, 13}
/// for libcurand.so.10. Empty for a library that is not in the table.
std::vector<unsigned> cuda_majors(std::string_view soname);

/// A requirement for the wheel that ships `soname`, such as "nvidia-cudnn-cu12==8.*". Where the
/// soname leaves the CUDA major open, `cuda_major` settles it. Empty if no wheel is known.
std::string wheel_requirement(std::string_view soname, std::optional<unsigned> cuda_major);

/// Whether `file` lies where NVIDIA's wheels or the ROCm SDK's put their libraries.
bool is_in_vendor_wheel(const LibraryFile& file);

}  // namespace crosswarp::packages
