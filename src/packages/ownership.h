#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "packages/environment.h"

namespace crosswarp::packages {

/// A package's statement that it installed a file.
struct Claim {
  const Package* package;
  const RecordedFile* file;
};

/// Says which package a file belongs to. The environment must outlive it. Not for several threads.
class Ownership {
 public:
  explicit Ownership(const Environment& environment, fs::path dpkg_folder = "/var/lib/dpkg");

  /// The environment's packages that list `path`, under any spelling of it. Python's come first.
  std::vector<Claim> claims(const fs::path& path) const;

  /// Of several claims, the one whose bytes are on disk; null if none is. It hashes the file only
  /// where sizes do not settle it.
  const Package* whose_bytes(const std::vector<Claim>& rivals) const;

  /// Null if no package of the environment, of one around `path`, or of dpkg owns it.
  const Package* owner(const fs::path& path) const;

  /// The first three fields of a library's version, such as "9.19.0": from its real file name, or
  /// else from a package that ships that library alone. Empty if unknown.
  std::string library_version(const fs::path& path) const;

 private:
  const Package* outside_owner(const fs::path& path) const;

  fs::path dpkg_folder_;
  std::unordered_map<std::string_view, std::vector<Claim>> claims_;
  mutable std::map<std::string, std::string> hashes_;
  mutable std::map<fs::path, std::vector<Package>> other_environments_;
  mutable std::map<fs::path, std::optional<Package>> outside_owners_;
};

}  // namespace crosswarp::packages
