#pragma once

#include <functional>
#include <map>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "packages/environment.h"

namespace crosswarp::packages {

/// The library folders that exist under $CUDA_HOME, $ROCM_PATH, $CONDA_PREFIX, /usr/local/cuda* and
/// /opt/rocm*, in that order, each once. `root` stands in for / in the last two.
std::vector<fs::path> toolkit_folders(const fs::path& root = "/");

/// Those under the three variables alone.
std::vector<fs::path> named_toolkit_folders();

/// Whether the file, with links followed, lies in a folder called stubs.
bool is_in_stubs(const fs::path& file);

/// Libraries that a user has, whether or not the loader would find them. Stubs are left out.
class KnownPlaces {
 public:
  void add(const Environment& environment);
  void add_folder(const fs::path& folder);
  void add_file(const fs::path& file);

  /// The files called `name`, in the order in which they were added.
  std::vector<fs::path> copies(std::string_view name) const;

  /// Those, and the files that differ from `name` only after ".so".
  std::vector<fs::path> relatives(std::string_view name) const;

 private:
  std::map<std::string, std::vector<fs::path>, std::less<>> by_stem_;
  std::set<fs::path> folders_;
};

}  // namespace crosswarp::packages
