#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "loader/file_cache.h"
#include "loader/load.h"
#include "loader/search.h"
#include "loader/system.h"

namespace crosswarp::loader {

enum class Visibility : uint8_t { local, global };
enum class Binding : uint8_t { now, lazy };

/// The real loader unloads what a failed dlopen brought. `keep` leaves it to be examined.
enum class OnFailure : uint8_t { keep, unload };

struct OpenOptions {
  const LoadedFile* by = nullptr;  ///< The caller, whose paths are searched; the program if null.
  Visibility visibility = Visibility::local;
  Binding binding = Binding::now;
  OnFailure on_failure = OnFailure::keep;
};

/// A process as glibc's loader would build it. Nothing is run. A copy shares all that is loaded
/// so far, so it is cheap to try several things from one state.
class Process {
 public:
  /// Starts `program`, with the preloads. If it cannot be read, `startup().request` says why.
  static Process start(FileCache& files, System system, const std::string& program);

  /// Starts a program that has no file and no paths of its own, and needs only `libraries`.
  static Process start_host(FileCache& files, System system,
                            const std::vector<std::string>& libraries = {"libc.so.6"});

  const Load& dlopen(const std::string& name, const OpenOptions& options = {});

  const Load& startup() const { return *loads_.front(); }

  /// The start, then every dlopen, failed ones too.
  const std::vector<std::shared_ptr<const Load>>& loads() const { return loads_; }

  /// In the order of loading.
  const std::vector<const LoadedFile*>& files() const { return files_; }

  /// Null for a host.
  const LoadedFile* program() const { return search_.program(); }

  /// The loaded file that a request for `name` would get with no search; null if none.
  const LoadedFile* find(std::string_view name) const;

  /// The folders searched for a name that `by` needs, in order. The cache comes just before those
  /// of `Rule::system`.
  std::vector<SearchFolder> search_path(const LoadedFile* by) const { return search_.folders(by); }

  const System& system() const { return search_.system(); }
  FileCache& file_cache() const { return search_.file_cache(); }

 private:
  struct Name {
    std::string_view text;
    const LoadedFile* file;
  };

  Process(FileCache& files, System system);

  Lookup& request(Load& load, std::string_view name, Cause cause, const LoadedFile* by);
  void admit(Load& load, Lookup& lookup, const binary::ElfFile& elf);
  void finish_start(Load& load, const std::vector<std::string>& host_libraries);
  void load_dependencies(Load& load);
  void conclude(Load& load, Binding binding);
  void unload(const Load& load);
  bool refuses_executable_stacks() const;

  Search search_;
  std::vector<std::shared_ptr<const Load>> loads_;
  std::vector<const LoadedFile*> files_;
  std::vector<const LoadedFile*> global_;
  std::vector<const LoadedFile*> broken_;
  std::vector<Name> names_;
};

}  // namespace crosswarp::loader
