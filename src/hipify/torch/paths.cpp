#include "hipify/torch/paths.h"

#include "base/text.h"
#include "hipify/words.h"

namespace crosswarp::hipify {
namespace {

bool starts_with_any(std::string_view path, std::initializer_list<std::string_view> starts) {
  return std::ranges::any_of(starts,
                             [&](std::string_view start) { return path.starts_with(start); });
}

/// As Python's os.path.split and splitext have them.
struct PathParts {
  std::string_view folder;
  std::string_view name;
  std::string_view stem;
  std::string_view extension;

  explicit PathParts(std::string_view path) : name(path.substr(path.rfind('/') + 1)) {
    folder = path.substr(0, path.size() - name.size());
    while (folder.ends_with('/')) folder.remove_suffix(1);
    const size_t dot = name.rfind('.');
    const bool has_extension = dot != std::string_view::npos && name.find_first_not_of('.') < dot;
    stem = has_extension ? name.substr(0, dot) : name;
    extension = name.substr(stem.size());
  }
};

std::string respelled_for_hip(std::string_view part) {
  return replace_all(replace_all(part, "cuda", "hip"), "CUDA", "HIP");
}

}  // namespace

bool is_out_of_place(std::string_view path) {
  return !starts_with_any(path, {"torch/", "third_party/nvfuser/", "tools/autograd/templates/"});
}

bool is_pytorch_file(std::string_view path) {
  return !is_out_of_place(path) ||
         (path.starts_with("aten/") && !path.starts_with("aten/src/ATen/core/"));
}

bool is_cusparse_file(std::string_view path) {
  return is_pytorch_file(path) && contains(lower_case(path), "sparse");
}

bool is_special_file(std::string_view path) {
  const std::string lower = lower_case(path);
  return is_cusparse_file(path) || (is_pytorch_file(path) && contains(lower, "linalg") &&
                                    !contains(lower, "batchlinearalgebralibblas"));
}

bool is_caffe2_gpu_file(std::string_view path) {
  const PathParts parts(path);
  return path.starts_with("c10/cuda") ||
         (!contains(parts.name, "cudnn") &&
          (contains(parts.name, "gpu") || is_one_of(parts.extension, {".cu", ".cuh"})));
}

std::string hip_file_path(std::string_view path, bool is_extension) {
  if (!is_extension && !is_out_of_place(path)) return std::string(path);
  const PathParts parts(path);
  std::string folder = replace_all(respelled_for_hip(parts.folder), "THC", "THH");
  std::string stem = respelled_for_hip(parts.stem);
  if (folder != "caffe2/core") stem = replace_all(stem, "THC", "THH");
  const std::string extension(parts.extension == ".cu" ? ".hip" : parts.extension);
  if (folder == parts.folder) {
    if (!is_extension) folder += folder.empty() ? "hip" : "/hip";
    if (is_extension && stem + extension == parts.name) stem += "_hip";
  }
  return folder + (folder.empty() ? "" : "/") + stem + extension;
}

bool is_moved_pytorch_header(std::string_view name) {
  return (name.starts_with("THC") && !name.starts_with("THCP")) ||
         starts_with_any(name, {"ATen/cuda", "ATen/native/cuda", "ATen/native/nested/cuda",
                                "ATen/native/quantized/cuda", "ATen/native/sparse/cuda",
                                "ATen/native/transformers/cuda"});
}

}  // namespace crosswarp::hipify
