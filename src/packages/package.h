#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/files.h"

namespace crosswarp::packages {

/// The tool that installed a package, and so the one that can mend it.
enum class Installer : uint8_t { pip, uv, conda, dpkg };

/// A file as its package's record lists it. It may be gone, or hold another package's bytes.
struct RecordedFile {
  std::string path;    ///< Absolute.
  std::string sha256;  ///< In unpadded URL-safe base64; empty if not recorded.
  std::optional<uint64_t> size_bytes;
};

struct Package {
  std::string name;  ///< As its metadata spells it.
  std::string version;
  Installer installer = Installer::pip;
  fs::path folder;                        ///< Its site-packages, or conda's prefix.
  std::vector<std::string> requirements;  ///< The values of `Requires-Dist`.
  std::vector<RecordedFile> files;        ///< Only those whose names suit a library or a program.
  bool is_python = true;                  ///< False for the records of conda and dpkg.
};

/// The form in which Python compares names: "Foo_Bar" gives "foo-bar".
std::string normalized_name(std::string_view name);

/// Whether a record's entry may be an ELF file: a library, or a file with no extension.
bool may_be_binary(std::string_view path);

/// Fills in the name, version and requirements from a METADATA or PKG-INFO file.
void parse_metadata(std::string_view text, Package& package);

/// The possible binaries in a RECORD, whose paths start from `folder`. Bad lines are passed over.
std::vector<RecordedFile> parse_record(std::string_view text, const fs::path& folder);

/// One file of conda-meta/. Nothing if it is not such a record.
std::optional<Package> parse_conda_record(std::string_view json, const fs::path& prefix);

/// Packages in order of name, and the records that could not be read.
struct PackageList {
  std::vector<Package> packages;
  std::vector<Error> unreadable;
};

PackageList read_python_packages(const fs::path& site_packages);
PackageList read_conda_packages(const fs::path& prefix);

/// The dpkg package that owns the library or program `path`, by the database in `folder`.
std::optional<Package> find_dpkg_owner(const fs::path& path,
                                       const fs::path& folder = "/var/lib/dpkg");

/// The SHA-256 of a file, written as a RECORD writes it.
Result<std::string> record_hash(const fs::path& path);

}  // namespace crosswarp::packages
