// Chooses one consistent set of CUDA or ROCm libraries, and makes a process use it.
#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "crosswarp/result.h"

namespace crosswarp {

enum class GpuStack : uint8_t { cuda11, cuda12, cuda13, rocm };

/// "cuda12" or "rocm".
std::string_view to_string(GpuStack stack);

/// Takes those names, and spellings such as "12", "cu12", "CUDA 12.8" and "hip".
Result<GpuStack> parse_gpu_stack(std::string_view name);

struct PreloadOptions {
  /// Without one, it follows from what `targets` or the environment's packages need.
  std::optional<GpuStack> stack;

  /// Names such as "cudnn" or "libnccl.so.2". Without any: the runtime, the math libraries, cuDNN
  /// or MIOpen, and whatever else `targets` or the environment's packages need.
  std::vector<std::string> libraries;

  /// The programs or libraries that the set is for, in place of the environment's packages.
  std::vector<std::filesystem::path> targets;

  /// Searched before anything else.
  std::vector<std::filesystem::path> folders;

  /// A virtual environment, conda prefix, site-packages folder or Python. By default, the one
  /// around the first target, or else the active one.
  std::filesystem::path environment;

  /// As `sys.path`. Those of its folders that hold packages are searched before the environment's.
  std::vector<std::filesystem::path> python_path;

  /// Whether to go on to LD_LIBRARY_PATH, installed toolkits and the system's folders.
  bool search_system = true;

  /// Whether to open with RTLD_GLOBAL. A library is found by its soname either way.
  bool global_symbols = false;
};

struct PreloadedLibrary {
  enum class Status : uint8_t {
    planned,         ///< It would be opened.
    loaded,          ///< This call opened it.
    already_loaded,  ///< The process had this very file.
    kept,            ///< The process had another copy, which cannot be replaced.
    missing,
    failed,  ///< There are copies for the stack, but none loads.
  };

  std::string name;  ///< Its soname.
  Status status = Status::missing;
  std::string path;       ///< The file in use; empty if there is none.
  std::string source;     ///< Where that lies: "wheels", "toolkit", "LD_LIBRARY_PATH"...
  std::string needed_by;  ///< Empty if it only belongs to the usual set.
  std::string reason;     ///< Why it is not available, or not the preferred copy.
  std::string help;

  bool is_available() const { return status != Status::missing && status != Status::failed; }
};

std::string_view to_string(PreloadedLibrary::Status status);

struct PreloadReport {
  std::optional<GpuStack> stack;            ///< Nothing where no GPU library is needed or present.
  std::string why;                          ///< What decided the stack.
  std::vector<PreloadedLibrary> libraries;  ///< Each after those that it needs.
  std::vector<std::string> warnings;
  std::map<std::string, std::string> variables;  ///< From `plan_launch`, with their whole values.

  /// Whether every library that something needs is available.
  bool ok() const;
};

/// Opens the set in this process, for good. A library that will not load is reported, and only bad
/// options are an Error.
Result<PreloadReport> preload(const PreloadOptions& options = {});

/// What `preload` would do. It opens nothing.
Result<PreloadReport> plan_preload(const PreloadOptions& options = {});

/// The variables under which `program`, and the programs that it starts, get the set. A Python or
/// a Python script brings its environment, and any other ELF program is a target.
Result<PreloadReport> plan_launch(const std::filesystem::path& program,
                                  PreloadOptions options = {});

/// A line for each library, then the warnings.
std::string describe(const PreloadReport& report);

/// Only the warnings, and the needed libraries that are not available.
std::string describe_faults(const PreloadReport& report);

std::string to_json(const PreloadReport& report);

}  // namespace crosswarp
