#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "base/encoding.h"
#include "crosswarp/result.h"
#include "hipify/includes.h"

namespace crosswarp::hipify {

/// `name` below `folder`, without `.` and `..`. Links are not resolved.
std::string normal_path(const std::string& folder, std::string_view name);

struct FoundHeader {
  std::string path;
  std::string folder;  ///< The one that was searched.
};

/// The inputs of one conversion, each read once. All paths are absolute.
class Sources {
 public:
  explicit Sources(std::vector<std::string> include_folders)
      : include_folders_(std::move(include_folders)) {}

  Result<DecodedText*> read(const std::string& path);

  /// Looks where a compiler would.
  std::optional<FoundHeader> find(const std::string& includer, const IncludeLine& include) const;

  const std::vector<std::string>& include_folders() const { return include_folders_; }

 private:
  std::vector<std::string> include_folders_;
  std::map<std::string, DecodedText> texts_;
};

}  // namespace crosswarp::hipify
