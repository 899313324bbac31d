// What Make and CMake have in common: one flag, library or path at a time.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "port/buildfiles/build_file.h"
#include "port/buildfiles/masked_text.h"
#include "toolchain/nvcc_flags.h"

namespace crosswarp {

/// Who reads the flags of some text.
enum class FlagReader : uint8_t {
  host,  ///< Not nvcc, so only CUDA's libraries and folders change.
  both,  ///< Then the options that a host compiler knows must stay as they are.
  nvcc,
};

struct WordRules {
  BuildSyntax syntax;
  std::string_view rocm;  ///< The reference to ROCm's folder.
  /// Whether a reference stands for the toolkit's folder.
  std::function<bool(std::string_view)> is_toolkit;
  /// What a reference becomes inside text that is rewritten.
  std::function<std::string(std::string_view)> spell;
  /// The words that a reference may stand for.
  std::function<std::vector<std::string_view>(std::string_view)> values;
  /// Whether a reference's options are left as they are where it is set, for a host compiler.
  std::function<bool(std::string_view)> is_shared;
  bool needs_cxx14 = false;
  /// The build has been ported before, so the options that clang knows are meant for it.
  bool is_ported = false;
};

struct PortedFlag {
  bool uses_next = false;
  bool is_changed = false;
  bool is_wrapper = false;         ///< It is -Xcompiler.
  std::vector<std::string> words;  ///< In the build file's syntax, if it is changed.
};

/// Whether only nvcc would be given this.
bool is_telltale(std::string_view word, std::string_view next);

/// The name of the row of data/nvcc_flags.tsv that `word` belongs to; empty if there is none.
std::string_view flag_name(std::string_view word, std::string_view next = {});

/// The translation of a host compiler's option that a HIP compiler would read otherwise.
std::optional<std::string> host_flag_for_hip(std::string_view word);

/// Reports what cannot be carried over. It edits nothing.
PortedFlag port_flag(BuildFile& file, std::string_view word, std::string_view next,
                     FlagReader reader, const WordRules& rules);

/// The reference to a list of host options, so that it suits a HIP compiler once -Xcompiler is
/// gone.
std::string unwrapped_reference(BuildFile& file, std::string_view reference,
                                const WordRules& rules);

/// `word` with ROCm's folders for the toolkit's.
std::string port_paths(BuildFile& file, std::string_view word, const WordRules& rules);

/// The name of AMD's library for `name`, which is empty if there is none to link. Nothing if
/// `name` is not one of NVIDIA's. One that has no twin is reported at `place`.
std::optional<std::string_view> port_library(BuildFile& file, std::string_view name,
                                             std::string_view place);

/// Whether `word` is the file of one of NVIDIA's libraries.
bool is_library_file(std::string_view word);

}  // namespace crosswarp
