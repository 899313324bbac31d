#pragma once

#include <optional>
#include <string>
#include <vector>

#include "hipify/torch/word_map.h"

namespace crosswarp::hipify {

/// The tables as PyTorch's hipify has them.
struct NameLists {
  Mappings pytorch;
  Mappings special;     ///< Over `pytorch`, for PyTorch's own sparse and linear algebra files.
  Mappings caffe2;      ///< If empty, `pytorch` serves every file.
  Mappings substrings;  ///< Replaced afterwards, one after another.
};

/// crosswarp's own names, with the framework's as PyTorch 2.5 has them.
NameLists built_in_name_lists();

class NameMaps {
 public:
  explicit NameMaps(NameLists lists)
      : lists_(std::move(lists)), pytorch_(lists_.pytorch, WordMap::Match::words) {}

  /// `path` is relative to the project.
  std::string rename(std::string_view text, std::string_view path, bool is_extension);

 private:
  NameLists lists_;
  WordMap pytorch_;
  std::optional<WordMap> special_;  ///< Like the next, built when first needed.
  std::optional<WordMap> caffe2_;
};

}  // namespace crosswarp::hipify
