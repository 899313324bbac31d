#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "loader/process.h"

namespace crosswarp::loader {

/// A dlopen that a vendor's library is known to make: a row of data/loader/known_opens.tsv.
struct KnownOpen {
  enum class Kind : uint8_t { driver, cudnn_part };

  Kind kind = Kind::driver;
  const LoadedFile* by = nullptr;
  std::string stem;                ///< "libcudnn_graph", "libcuda".
  std::string soname;              ///< "libcudnn_graph.so.9", "libcuda.so.1".
  bool is_essential = true;        ///< Nothing works without it, rather than some calls.
  bool is_optional = false;        ///< Every call works without it.
  std::vector<std::string> names;  ///< What it tries, in order.
  /// The attempt that succeeded; else the first that found a file; else the one for `soname`.
  const Load* load = nullptr;
};

/// A library's version, such as "9.19.0", from the package that owns it; empty if unknown.
using VersionOf = std::function<std::string(const LoadedFile&)>;

/// What follows ".so." in the name of the file that `path` leads to; it may be just "9".
std::string version_in_file_name(const std::string& path);

/// Makes the known dlopens of each file in `process`, and of those that they bring in. Only the
/// attempt that `KnownOpen::load` names enters `process.loads()`.
std::vector<KnownOpen> follow_known_opens(Process& process, const VersionOf& version_of = {});

}  // namespace crosswarp::loader
