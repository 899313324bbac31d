// What library names say: their stack, their family, and whether they are a vendor's to preload.
#pragma once

#include <optional>
#include <set>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "crosswarp/preload.h"

namespace crosswarp::preloading {

using Stacks = std::set<GpuStack>;

inline const Stacks every_stack = {GpuStack::cuda11, GpuStack::cuda12, GpuStack::cuda13,
                                   GpuStack::rocm};

/// "CUDA 12", "ROCm".
std::string title(GpuStack stack);

/// Nothing for ROCm, and the other way round for a major that is not known.
std::optional<unsigned> cuda_major(GpuStack stack);
std::optional<GpuStack> cuda_stack(unsigned major);

/// A row of data/preload/libraries.tsv.
struct UsualLibrary {
  bool is_amd;
  std::string_view family;
  std::string_view stem;  ///< A part's may end in `*`.
  bool is_part;

  bool matches(std::string_view name) const;
};

std::span<const UsualLibrary> usual_libraries();

/// Empty for a library that has none.
std::string_view family_of(std::string_view name);

/// Whether it is a toolkit's: not the driver's, a framework's or the system's.
bool is_vendor_library(std::string_view name);

/// The stacks that have a library of this soname.
Stacks stacks_with(std::string_view soname);

/// The stacks that have all of these.
Stacks stacks_with_all(std::span<const std::string_view> sonames);

/// The sonames that `stem` has under a CUDA stack, newest first.
std::vector<std::string> sonames_of(std::string_view stem, GpuStack stack);

/// The stems that a user's word, such as "cublas" or "libnccl", stands for in `stack`.
Result<std::vector<std::string>> stems_named(std::string_view word, GpuStack stack);

}  // namespace crosswarp::preloading
