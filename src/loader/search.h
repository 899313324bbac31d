#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "loader/file_cache.h"
#include "loader/load.h"
#include "loader/system.h"

namespace crosswarp::loader {

/// Turns a library's name into a file on disk, as the loader of one process does.
class Search {
 public:
  Search(FileCache& files, System system);

  /// The program decides the CPU type, ends each chain of RPATHs, and if it is set-uid or set-gid
  /// turns LD_LIBRARY_PATH off.
  void set_program(const LoadedFile& program, bool is_set_id);

  const LoadedFile* program() const { return program_; }
  bool is_secure() const { return is_secure_; }
  const System& system() const { return *system_; }
  FileCache& file_cache() const { return *files_; }

  std::vector<SearchFolder> folders(const LoadedFile* by) const;

  /// Searches for `lookup.name` on behalf of `lookup.by`, and fills in how it went.
  /// Null if the name is missing or the file corrupt.
  const binary::ElfFile* find(Lookup& lookup) const;

  /// Replaces $ORIGIN, $LIB and $PLATFORM. Nothing if one of them has no value.
  std::optional<std::string> expand(std::string_view text, const LoadedFile* holder) const;

 private:
  enum class Step : uint8_t { go_on, leave_list, stop };

  void add_folders(std::vector<SearchFolder>& folders, std::string_view list, Rule rule,
                   const LoadedFile* holder) const;
  bool is_in_default_folder(std::string_view path) const;
  Step try_file(Lookup& lookup, const std::string& path, const SearchFolder& where) const;
  Step try_folder(Lookup& lookup, const SearchFolder& where) const;
  Step try_cache(Lookup& lookup) const;
  void try_all_places(Lookup& lookup) const;

  FileCache* files_;
  std::shared_ptr<const System> system_;
  std::shared_ptr<const std::vector<std::string>> subfolders_;
  const LoadedFile* program_ = nullptr;
  binary::Machine machine_;
  bool is_secure_ = false;
};

}  // namespace crosswarp::loader
