#pragma once

#include <deque>
#include <functional>
#include <set>
#include <string>
#include <vector>

#include "doctor/failures.h"
#include "doctor/root.h"
#include "packages/dependencies.h"
#include "packages/places.h"

namespace crosswarp::doctor {

/// A library that the user has, whether or not the loader finds it.
struct Copy {
  fs::path path;
  const binary::ElfFile* elf;
};

/// One target, with its roots loaded, and what the checks have made of it so far.
///
/// One cause gives one finding because the checks run in order, and each takes away what it has
/// explained: it removes entries of `failures`, blames a file or a package, or dismisses a root.
class Exam {
 public:
  /// With no `file`, the roots are the environment's GPU modules.
  Exam(loader::FileCache& file_cache, const Host& machine, packages::Environment installed,
       const fs::path& file);
  Exam(const Exam&) = delete;
  Exam& operator=(const Exam&) = delete;

  loader::FileCache& files;
  const Host& host;
  const packages::Environment environment;
  const packages::Ownership ownership;
  const packages::Dependencies dependencies{environment};
  const Importer importer;

  std::vector<const Root*> roots;  ///< Optional ones last.
  std::vector<Module> unreadable_modules;
  Failures failures;
  std::vector<Diagnosis> findings;

  /// The Python and conda packages that own a root or a GPU library. For a target that is one
  /// file, only those that its process has to do with.
  std::vector<const packages::Package*> gpu_packages;

  /// Whether the user asked about this machine as a whole, and not about a target.
  bool is_of_machine = false;
  const bool is_of_one_file;

  /// Their PTX is too new for the same reason.
  std::set<const Root*> roots_with_old_driver;

  /// Dismissed ones too.
  const std::deque<Root>& all_roots() const { return loaded_; }

  /// Whether that vendor's driver and devices matter to the user's question.
  bool concerns(GpuVendor vendor) const;

  /// Where copies of libraries lie. It is listed on first use.
  const packages::KnownPlaces& places() const;

  /// The copies of `name` in those places that this machine could load, nearest first.
  std::vector<Copy> usable_copies(std::string_view name) const;

  /// The libcuda.so.1 that `root` loads. Null if none, or if it is this machine's and another
  /// machine stands in.
  const loader::LoadedFile* driver_library(const Root& root) const;

  /// The NVIDIA driver that `root` gets: the kernel's, or a newer libcuda that it loads. Empty if
  /// unknown.
  std::string driver_for(const Root& root) const;

  /// A repeat of an earlier finding is dropped.
  void report(const FindingKind& kind, Severity severity, std::string message, std::string fix);

  /// The same, as a note with the reason if `root` is optional.
  void report(const FindingKind& kind, const Failure& where, std::string message, std::string fix);

  /// Notes that a fact was out of reach, and what would supply it.
  void not_checked(std::string message, std::string fix);

  /// Later checks leave the root alone, and its failures.
  void dismiss(const std::vector<const Root*>& explained);

  /// A finding names `path` as a cause: what it lacks, and what fails in it, is explained.
  void blame(const fs::path& path);
  bool is_blamed(const fs::path& path) const;

  /// A finding asks for another build of the package, so its version needs no finding of its own.
  void blame_build(const packages::Package* package) { blamed_builds_.insert(package); }
  bool is_build_blamed(const packages::Package* package) const {
    return blamed_builds_.contains(package);
  }

  /// The path, with its package if it has one: "/x/libcudart.so.12 (nvidia-cuda-runtime 12.4)".
  std::string named(const fs::path& path) const;

  /// Null if no package of the environment lists it. Unlike `Ownership::owner`, it is cheap.
  const packages::Package* package_of(const fs::path& path) const;

  /// What a file was built as part of, to gather findings by: its package's name, or its own path.
  std::string build_of(const fs::path& path) const;

  /// The bounds, perhaps empty, that `user` states for `other`; nothing if it does not require it.
  std::optional<std::string> requirement_on(const packages::Package& user,
                                            const packages::Package& other) const;

  /// Whether a GPU package other than `except` requires `package`.
  bool is_required(const packages::Package& package, const packages::Package* except) const;

 private:
  void find_gpu_packages();

  std::deque<Root> loaded_;
  mutable std::optional<packages::KnownPlaces> places_;
  std::set<fs::path> blamed_;
  std::set<const packages::Package*> blamed_builds_;
};

/// The driver's library as `root` finds it, with a DT_NEEDED or a dlopen. Null if it looks for
/// none.
const loader::Lookup* driver_lookup(const Root& root, std::string_view soname = "libcuda.so.1");

/// The version in the real name of a driver's library, such as "550.54.15"; empty if it has none.
std::string driver_library_version(const loader::LoadedFile& file);

}  // namespace crosswarp::doctor
