#pragma once

#include <memory>
#include <string>
#include <vector>

#include "binary/elf_file.h"
#include "binary/library_cache.h"

namespace crosswarp::loader {

/// All that steers the dynamic loader, apart from the files it loads. It is cheap to copy, so
/// change a copy to ask what would happen with another LD_LIBRARY_PATH.
struct System {
  /// This machine's loader, with this process's environment variables. The files in /etc are
  /// read below `root`, if that is given.
  static System current(const std::string& root = {});

  std::string library_path;              ///< LD_LIBRARY_PATH.
  std::string preload;                   ///< LD_PRELOAD.
  bool binds_now = false;                ///< LD_BIND_NOW.
  bool forces_executable_stack = false;  ///< The tunable glibc.rtld.execstack=2.
  std::string preload_file;              ///< The text of /etc/ld.so.preload.

  std::shared_ptr<const std::vector<binary::CacheEntry>> cache;  ///< Never null.
  std::string cache_problem;  ///< Why a cache that exists could not be read.

  binary::Machine machine;
  unsigned glibc_minor = 0;  ///< 36 for glibc 2.36.
  std::string interpreter;   ///< The loader's own path.
  std::vector<std::string> default_folders;
  std::string lib;       ///< What $LIB stands for.
  std::string platform;  ///< What $PLATFORM stands for.

  std::vector<std::string> hwcaps;         ///< Supported, best first: "x86-64-v3", "x86-64-v2".
  std::vector<std::string> legacy_hwcaps;  ///< Up to glibc 2.36, outermost first: "tls", "x86_64".

  /// A library that counts as present when the search misses it.
  std::vector<std::string> assumed_libraries;

  /// Symbols that count as defined, such as those starting with "Py" for an unknown interpreter.
  std::vector<std::string> assumed_symbol_prefixes;

  /// Makes the driver's libraries (libcuda.so.1, libnvidia-ml.so.1) assumed ones.
  void assume_driver();
};

}  // namespace crosswarp::loader
