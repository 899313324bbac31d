#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "packages/package.h"

namespace crosswarp::packages {

/// A file of an environment that is named like a shared library or an extension module.
struct LibraryFile {
  fs::path path;
  /// From the folder that Python imports it from, as in "torch/lib/libc10.so". Empty if Python
  /// does not: for a file in conda's lib/, or in a package that an earlier one hides.
  std::string import_path;
};

/// Where an environment's parts are. Finding it reads next to nothing.
struct Layout {
  fs::path prefix;                      ///< Empty for a site-packages folder that stands alone.
  fs::path python;                      ///< Empty if it has no interpreter.
  std::string python_version;           ///< Such as "3.11"; empty if unknown.
  std::vector<fs::path> site_packages;  ///< In the order of `sys.path`, with links resolved.
};

/// The layout of a virtual environment, a conda prefix or a site-packages folder.
Result<Layout> find_layout(const fs::path& folder);

/// The layout of the environment that `file` lies in, if any.
std::optional<Layout> layout_around(const fs::path& file);

/// The layout for an interpreter, such as `sys.executable`.
std::optional<Layout> layout_of_python(const fs::path& python);

/// That of $VIRTUAL_ENV, of $CONDA_PREFIX, or of the first Python on $PATH, through pyenv's shims.
std::optional<Layout> active_layout();

/// The libraries in the site-packages, in editable installs and in conda's lib/. Within each of
/// those, in order of path.
std::vector<LibraryFile> find_libraries(const Layout& layout);

/// An environment as it is on disk. A default one is empty.
struct Environment : Layout {
  std::vector<Package> packages;  ///< Python's, then conda's.
  std::vector<LibraryFile> libraries;
  std::vector<Error> unreadable;  ///< Records that could not be read.

  /// By any spelling of its name; null if it is not installed.
  const Package* package(std::string_view name) const;

  /// The libraries whose `import_path` matches `pattern`, in which `*` stays within a folder.
  std::vector<const LibraryFile*> matching(std::string_view pattern) const;
};

Environment read_environment(const Layout& layout);

/// Whether all of `import_path` matches `pattern`, or a folder above it does.
bool matches_import_path(std::string_view pattern, std::string_view import_path);

}  // namespace crosswarp::packages
