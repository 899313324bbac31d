#pragma once

#include <functional>
#include <string>
#include <vector>

#include "hipify/torch/name_maps.h"
#include "hipify/torch/warp_layer.h"

namespace crosswarp::hipify {

/// All paths are absolute, and have no `.` or `..`.
struct ConvertOptions {
  std::string root;
  std::vector<std::string> files;   ///< Converted in this order, each after its headers.
  std::vector<std::string> listed;  ///< All that may be converted.
  std::vector<std::string> include_folders;
  FileFilter filter;    ///< For headers that are not listed, but need the warp layer.
  Mappings substrings;  ///< The user's own replacements.
  bool is_extension = false;
  bool keeps_launches = false;
  WarpLayer warp_layer = WarpLayer::off;
};

struct ConvertedFile {
  std::string path;
  std::string hipified_path;  ///< Empty if the file was ignored.
  std::string_view status;    ///< In PyTorch's words.
  std::vector<std::string> launches;
};

struct ConvertHooks {
  /// Creates any missing folders too. False if permission is lacking.
  std::function<bool(const std::string& input, const std::string& output, std::string_view bytes)>
      write;
  std::function<void(const ConvertedFile&)> finished;
  std::function<void(const Finding&)> report;
};

/// Converts files the way PyTorch's hipify does.
Result<> convert_files(const ConvertOptions& options, NameMaps& names, const ConvertHooks& hooks);

}  // namespace crosswarp::hipify
