// PyTorch's rules for which files are converted, and where they go. All paths are relative.
#pragma once

#include <string>
#include <string_view>

namespace crosswarp::hipify {

bool is_out_of_place(std::string_view path);
bool is_pytorch_file(std::string_view path);
bool is_cusparse_file(std::string_view path);
bool is_special_file(std::string_view path);
bool is_caffe2_gpu_file(std::string_view path);

std::string hip_file_path(std::string_view path, bool is_extension);

/// Whether an include names one of PyTorch's headers that `hip_file_path` has moved.
bool is_moved_pytorch_header(std::string_view name);

}  // namespace crosswarp::hipify
