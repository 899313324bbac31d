// What a simulated load found, as data. Pointers last as long as the Process or any copy of it.
#pragma once

#include <cstdint>
#include <deque>
#include <string>
#include <string_view>
#include <vector>

#include "binary/elf_file.h"

namespace crosswarp::loader {

struct LoadedFile;

/// Who asked for a file.
enum class Cause : uint8_t { program, interpreter, ld_preload, preload_file, needed, dlopen };

/// How a name became a file.
enum class Rule : uint8_t { path, already_loaded, rpath, library_path, runpath, cache, system };

/// "path", "already loaded", "RPATH", "LD_LIBRARY_PATH", "RUNPATH", "ld.so.cache", "default
/// folder".
std::string_view to_string(Rule rule);

/// One element of a search path.
struct SearchFolder {
  Rule rule = Rule::path;
  std::string folder;                 ///< Expanded; "." for an empty element.
  std::string entry;                  ///< As it was written, such as "$ORIGIN/../lib".
  const LoadedFile* owner = nullptr;  ///< The file whose RPATH or RUNPATH it is.
};

/// A file of the right name that the search passed over.
struct Skipped {
  std::string path;
  std::string reason;  ///< "it is for AArch64", "permission to read it is denied".
};

/// The search for one name.
struct Lookup {
  enum class Outcome : uint8_t {
    loaded,
    reused,   ///< It was in the process already, by name or as the same inode.
    assumed,  ///< Not found, but one of `System::assumed_libraries`.
    missing,
    corrupt,  ///< The chosen file cannot be loaded, which ends the search.
  };

  std::string name;
  Cause cause = Cause::needed;
  const LoadedFile* by = nullptr;  ///< Null for the program, and for a host with no file.
  Outcome outcome = Outcome::missing;
  const LoadedFile* file = nullptr;  ///< For `loaded` and `reused`.
  std::string path;                  ///< As found; also for `corrupt`.
  SearchFolder where;                ///< The rule that gave `path`.
  Error error;                       ///< For `corrupt`.
  std::vector<Skipped> skipped;

  bool failed() const { return outcome == Outcome::missing || outcome == Outcome::corrupt; }

  /// The loader warns about a preload that fails, and goes on.
  bool is_fatal() const {
    return failed() && cause != Cause::ld_preload && cause != Cause::preload_file;
  }

  /// Why this file won: "RUNPATH $ORIGIN of /x/libA.so", "LD_LIBRARY_PATH entry /opt/lib",
  /// "LD_PRELOAD", "already loaded for /x/libB.so, by ld.so.cache".
  std::string reason() const;
};

/// A file in a process.
struct LoadedFile {
  std::string path;    ///< As found, links and `..` included.
  std::string origin;  ///< What $ORIGIN stands for in it.
  const binary::ElfFile* elf = nullptr;
  const Lookup* found = nullptr;       ///< The search that loaded it.
  const LoadedFile* loader = nullptr;  ///< The file whose RPATH it inherits.
  std::vector<const Lookup*> needed;   ///< One for each DT_NEEDED.

  /// Its soname, or else the last part of its path.
  std::string_view name() const;
};

/// A non-weak DT_VERNEED entry that the file it names does not define.
struct MissingVersion {
  const LoadedFile* by = nullptr;
  const LoadedFile* provider = nullptr;
  const binary::NeededVersion* version = nullptr;
};

/// A non-weak reference that nothing in scope defines.
struct MissingSymbol {
  const LoadedFile* by = nullptr;
  const binary::SymbolReference* reference = nullptr;
  bool is_lazy = false;  ///< The load succeeds, and the first call ends the process.
};

/// The start of a process, or one dlopen. The real loader stops at the first fault; this goes on,
/// but leaves out the symbols that a missing library or version may account for.
struct Load {
  std::deque<Lookup> lookups;            ///< In the loader's order.
  std::deque<LoadedFile> files;          ///< Those that were not in the process before.
  const Lookup* request = nullptr;       ///< For the program or the opened name; null for a host.
  std::vector<const LoadedFile*> group;  ///< That file and its dependencies, breadth first.
  std::vector<const LoadedFile*> scope;  ///< Where symbols are looked up, in order.
  std::vector<MissingVersion> missing_versions;
  std::vector<MissingSymbol> missing_symbols;
  std::vector<const LoadedFile*> refused_stacks;  ///< They want an executable stack too late.
  bool needs_broken_file = false;  ///< It reuses a file that an earlier failed load left behind.

  /// Whether the real loader would succeed.
  bool succeeded() const;
};

/// The first file in `scope` that defines `key`, or null.
const LoadedFile* find_definition(const std::vector<const LoadedFile*>& scope,
                                  const binary::SymbolKey& key);

}  // namespace crosswarp::loader
