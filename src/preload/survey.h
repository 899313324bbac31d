// What there is to choose from, and what asks for it.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "loader/process.h"
#include "packages/environment.h"
#include "packages/ownership.h"
#include "preload/catalogue.h"

namespace crosswarp::preloading {

/// Libraries that were installed together.
struct Source {
  std::string name;             ///< "wheels", "toolkit".
  std::vector<fs::path> files;  ///< Those that are named like a vendor's library.
  bool has_other_libraries;     ///< Its folder on LD_LIBRARY_PATH would hide the system's.
};

/// A file that needs vendors' libraries.
struct Consumer {
  std::string name;  ///< Its package, or else its file name.
  std::string path;
  const binary::ElfFile* elf;
  std::vector<std::string_view> needed;
  Stacks stacks;     ///< Those that have all of them.
  bool is_stranded;  ///< Neither the loader nor its package finds one of them.
};

class Survey {
 public:
  /// `loaded` are the files that the process has already.
  static Result<std::unique_ptr<Survey>> take(const PreloadOptions& options,
                                              const std::vector<std::string>& loaded);

  explicit Survey(packages::Environment found);

  /// The file that the loader would take for `soname` in `process`, when `consumer` needs it or,
  /// if that is null, when the program opens it. Null if there is none.
  const binary::ElfFile* search(const loader::Process& process, const Consumer* consumer,
                                std::string_view soname);

  /// The stacks that `file` may have been built for, by its names, its package and its neighbours.
  Stacks stacks_of(const fs::path& file, const binary::ElfFile& elf) const;

  packages::Environment environment;
  packages::Ownership ownership;
  loader::FileCache files;
  loader::System system;
  loader::Process present;      ///< With the vendors' libraries that are loaded already.
  std::vector<Source> sources;  ///< The preferred one first.
  std::vector<Consumer> consumers;

 private:
  void add_source(std::string name, const std::vector<fs::path>& folders, bool is_shared = false);
  Result<> find_sources(const PreloadOptions& options);
  void find_system_sources();
  void add_consumer(const std::string& path, const binary::ElfFile& elf,
                    const packages::LibraryFile* module);
  Result<> add_target(const fs::path& target);

  std::set<fs::path> folders_;
};

/// Its soname, or else its file name.
std::string soname_of(const fs::path& file, const binary::ElfFile& elf);

/// The paths of the libraries in this process.
std::vector<std::string> loaded_libraries();

}  // namespace crosswarp::preloading
