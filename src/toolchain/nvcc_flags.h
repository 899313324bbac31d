#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/files.h"

namespace crosswarp {

/// Whose command line it is. Only nvcc splits values at commas, and it hands what it does not know
/// to the host compiler, so its dialect has the host's options too.
enum class FlagDialect : uint8_t { nvcc, host, ptxas };

/// The "value" column of data/nvcc_flags.tsv.
enum class FlagValue : uint8_t { none, word, list, paths, libraries, host, linker, ptxas, file };

/// What becomes of an option, in rising order of how much the user must know about it.
enum class FlagTreatment : uint8_t {
  dropped,     ///< It has no bearing on results.
  translated,  ///< hipcc and clang have the same thing.
  host_only,   ///< Likewise, behind -Xarch_host. Only rows have this; it ends as `translated`.
  targets,     ///< It names NVIDIA's architectures; put --offload-arch in its place.
  inexact,     ///< It affects results and cannot be carried over exactly: pass on the note.
  step,        ///< nvcc's driver does this, and hipcc has no word for it: see the note.
  refused,     ///< Nothing on AMD stands for it: see the note.
};

/// A row of data/nvcc_flags.tsv.
struct NvccOption {
  std::string_view name;  ///< Its first spelling: "-dc", "-rdc=true".
  FlagValue value = FlagValue::none;
  FlagTreatment treatment = FlagTreatment::dropped;
  bool decides_compile = false;
  std::string_view tool;  ///< Whose it is: "nvcc", "host", "both" or "ptxas".
  std::string_view clang;
  std::string_view note;
};

/// An option as it stands on a command line. The views are into the words that were matched.
struct NvccFlag {
  const NvccOption* option = nullptr;  ///< Null for a file, or an option that is not in the table.
  std::string_view word;
  std::string_view value;
  bool uses_next = false;  ///< The next word is its value.
  FlagDialect dialect = FlagDialect::nvcc;
  std::string_view next;  ///< That word, if the flag comes from `match_flags`.
};

/// Reads the option that starts at `word`. `next` is the word after it, or empty.
NvccFlag match_flag(std::string_view word, std::string_view next,
                    FlagDialect dialect = FlagDialect::nvcc);

/// Reads a whole command line.
std::vector<NvccFlag> match_flags(std::span<const std::string> words, FlagDialect dialect);

/// The items of a flag's value: one, unless it is a list that nvcc splits at commas. A comma is
/// kept if it is escaped, in double quotes, or in a build file's $(...), ${...} or $<...>.
std::vector<std::string> flag_items(const NvccFlag& flag);

/// The options that -Xcompiler and its like wrap. nvcc hands them to a shell, which splits them at
/// blanks again.
std::vector<std::string> wrapped_words(const NvccFlag& flag);

struct FlagTranslation {
  std::vector<std::string> words;                    ///< For hipcc, or clang++ -x hip.
  FlagTreatment treatment = FlagTreatment::dropped;  ///< The highest among its parts.
  std::string note;                                  ///< For `inexact`, `step` and `refused`.
};

/// What takes the place of one flag. It touches no file, so values may hold a build file's
/// variables. -Xcompiler, -Xlinker and -Xptxas are unwrapped, and CUDA's libraries become AMD's.
/// A word that is not in the table comes back as it is. Take off the shell's quotes first.
FlagTranslation translate_flag(const NvccFlag& flag);

/// `arguments` with each @FILE and --options-file replaced by the words in it. Relative names
/// start at `folder`.
Result<std::vector<std::string>> expand_response_files(std::span<const std::string> arguments,
                                                       FlagDialect dialect, const fs::path& folder);

/// One option in clang's spelling. A path is kept apart so that callers can move it.
struct ClangFlag {
  std::string option;
  fs::path path;  ///< If not empty, absolute, and passed as the next argument.

  bool operator==(const ClangFlag&) const = default;
};

/// Whether NVIDIA's headers are there. The path may come from another machine, so its name counts
/// as well as its content.
bool is_toolkit_folder(const fs::path& folder);

/// The options among `arguments` that decide how a unit compiles. Response files are read,
/// relative paths start at `folder`, and the CUDA toolkit's own include folders are dropped.
Result<std::vector<ClangFlag>> translate_flags(std::span<const std::string> arguments,
                                               FlagDialect dialect, const fs::path& folder);

}  // namespace crosswarp
