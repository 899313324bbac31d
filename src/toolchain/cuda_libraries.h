#pragma once

#include <span>
#include <string_view>
#include <vector>

namespace crosswarp {

/// A row of data/cuda_libraries.tsv.
struct CudaLibrary {
  std::vector<std::string_view> names;  ///< NVIDIA's. One that ends in * is a prefix.
  std::string_view amd;                 ///< As after -l. Empty if there is none to link.
  std::string_view cmake_package;       ///< For find_package.
  std::string_view cmake_target;
  std::string_view note;  ///< What to do about a library that has no twin; otherwise empty.
  bool is_in_toolkit = true;

  /// With a twin and no `amd`, a port needs no library in its place.
  bool has_twin() const { return note.empty(); }
  /// Its twin is not in ROCm, but is crosswarp's own graph library.
  bool is_cudnn() const { return amd == "crosswarp_graph"; }
};

std::span<const CudaLibrary> cuda_libraries();

/// Takes "cublas", "cublas_static", "CUDA::cublas", "lib/libcublas.so.12" or ":libcublas.a".
/// Null if that is not one of NVIDIA's.
const CudaLibrary* find_cuda_library(std::string_view name);

}  // namespace crosswarp
