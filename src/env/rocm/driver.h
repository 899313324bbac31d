// The stand-ins for hipcc and ROCm's clang.
#pragma once

#include <functional>
#include <optional>

#include "env/rocm/side.h"

namespace crosswarp::stand_in_rocm {

/// The exit status of the first tool that failed, which has then said why; otherwise 0.
using Status = Result<int>;

inline bool failed(const Status& status) { return !status || *status != 0; }

/// Runs the tools of one call, on this process's standard streams.
class Driver {
 public:
  /// `on_command` is told of each command before it runs.
  Driver(Side loaded, Front front, std::function<void(const Words&)> on_command);

  Status run(const Words& command);

  /// Runs the real compiler on `line`, with `more` at the end.
  Status compile(const ClangLine& line, const Words& more = {});

  /// Assembles `text`, which may include a scratch file, and merges it with `objects`.
  Status assemble(std::string_view text, const Words& objects, const std::string& output);

  /// A new path that ends in `name`, in a folder that goes with this object.
  Result<fs::path> scratch_path(std::string_view name);
  Result<fs::path> scratch_file(std::string_view name, std::string_view bytes);

  const Side side;

 private:
  Front front_;
  std::function<void(const Words&)> on_command_;
  std::optional<TemporaryFolder> scratch_;
  unsigned scratch_count_ = 0;
};

/// The same, as a string literal for an assembler or a C compiler.
std::string string_literal(std::string_view text);

/// The assembler's directive that copies in a file's bytes.
std::string include_file(const fs::path& file);

/// Does what the program `front` of the stand-in ROCm at `root` is asked to.
Status run_compiler(const fs::path& root, Front front, Words arguments,
                    const std::function<void(const Words&)>& on_command);

}  // namespace crosswarp::stand_in_rocm
