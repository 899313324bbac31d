// A command line of clang's, read as far as is needed to take it apart into steps.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "base/files.h"

namespace crosswarp::stand_in_rocm {

using Words = std::vector<std::string>;

void append(Words& words, const Words& more);

/// Which of ROCm's programs was called. Only hipcc takes .cpp and .cu files for HIP unasked.
enum class Front : uint8_t { hipcc, cxx, c };

enum class Goal : uint8_t {
  other,        ///< Preprocessing, a listing, or a question.
  objects,      ///< -c
  module,       ///< Device code alone.
  device_link,  ///< --device-link
  link,
};

struct Argument {
  enum class Role : uint8_t { option, dependency_option, input };

  Role role = Role::option;
  Words words;                    ///< With the value, if that is a word of its own.
  std::string language = "none";  ///< Of an input, as after -x.

  bool is_hip_source() const { return role == Role::input && language == "hip"; }
};

struct ClangLine {
  /// In order, and without the options that the members below stand for.
  std::vector<Argument> arguments;
  Goal goal = Goal::link;
  std::string output;           ///< -o
  Words targets;                ///< --offload-arch, unless it is `native`.
  bool is_relocatable = false;  ///< -fgpu-rdc
  bool links_runtime = false;

  bool has(std::string_view option) const;
  bool has_starting(std::string_view prefix) const;
  bool has_hip_source() const;

  /// The arguments for clang again, with each input's language made explicit.
  Words words() const;

  /// The same line without inputs.
  ClangLine options_only() const;
};

/// Reads response files, from the working folder.
Result<ClangLine> read_clang_line(std::span<const std::string> arguments, Front front);

}  // namespace crosswarp::stand_in_rocm
