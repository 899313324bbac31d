#pragma once

#include <string>
#include <string_view>

#include "port/buildfiles/build_file.h"

namespace crosswarp {

/// The length of the toolkit's folder at the start of `path`, as in /usr/local/cuda-12.4/include;
/// 0 if it starts otherwise.
size_t toolkit_root_length(std::string_view path);

/// Where ROCm keeps what the toolkit has at `rest`, such as "/lib64/stubs".
std::string path_in_rocm(std::string_view rest);

/// Whether ROCm has anything like what the toolkit has at `rest`.
bool has_twin_in_rocm(std::string_view rest);

/// Reports `word` if it names one of NVIDIA's programs other than nvcc.
bool report_toolkit_program(BuildFile& file, std::string_view word);

}  // namespace crosswarp
