// Whole command lines of nvcc: response files, and the options that a check of a unit needs.

#include <fmt/core.h>

#include "base/encoding.h"
#include "base/text.h"
#include "toolchain/nvcc_flags.h"
#include "toolchain/words.h"

namespace crosswarp {
namespace {

NvccFlag match_at(std::span<const std::string> words, size_t index, FlagDialect dialect) {
  const bool has_next = index + 1 < words.size();
  return match_flag(words[index], has_next ? words[index + 1] : std::string_view(), dialect);
}

class ResponseExpansion {
 public:
  ResponseExpansion(FlagDialect dialect, fs::path folder)
      : dialect_(dialect), folder_(std::move(folder)) {}

  Result<> add(std::span<const std::string> arguments) {
    for (size_t i = 0; i < arguments.size(); ++i) {
      const NvccFlag flag = match_at(arguments, i, dialect_);
      std::vector<std::string> files;
      if (arguments[i].starts_with('@')) {
        files.push_back(arguments[i].substr(1));
      } else if (flag.option != nullptr && flag.option->value == FlagValue::file) {
        files = flag_items(flag);
      } else {
        words.push_back(arguments[i]);
        if (flag.uses_next && i + 1 < arguments.size()) words.push_back(arguments[i + 1]);
      }
      if (flag.uses_next) ++i;
      for (const std::string& file : files) {
        if (Result<> added = add_file(folder_ / file); !added) return added;
      }
    }
    return {};
  }

  std::vector<std::string> words;

 private:
  Result<> add_file(const fs::path& path) {
    if (++expansions_ > 256) {
      return Error{fmt::format("the options in {} expand without end", path.native()),
                   "remove the response file that names itself"};
    }
    Result<std::string> bytes = read_file(path, size_t{16} << 20);
    if (!bytes) return Error{bytes.error().message, "configure the build again to recreate it"};
    const std::optional<DecodedText> decoded = decode(std::move(*bytes));
    if (!decoded) return Error{path.native() + " is not text", "name a file of options"};
    const Result<std::vector<std::string>> read = split_words(decoded->text);
    if (read) return add(*read);
    return Error{fmt::format("in {}, {}", path.native(), read.error().message), read.error().help};
  }

  FlagDialect dialect_;
  fs::path folder_;
  unsigned expansions_ = 0;
};

void add_path_flag(std::vector<ClangFlag>& flags, std::string_view option, std::string_view value,
                   const fs::path& folder) {
  const fs::path path = real_path(folder / value);
  std::error_code ignored;
  if (is_one_of(option, {"-include", "-imacros"}) && !fs::exists(path, ignored)) {
    // The compiler goes on to look for it in the include folders.
    flags.push_back({fmt::format("-{}={}", option, value), {}});
  } else if (path.is_absolute() && !is_toolkit_folder(path)) {
    flags.push_back({std::string(option), path});
  }
}

void add_deciding_flags(std::vector<ClangFlag>& flags, std::span<const std::string> words,
                        FlagDialect dialect, const fs::path& folder) {
  for (const NvccFlag& flag : match_flags(words, dialect)) {
    if (flag.option == nullptr || !flag.option->decides_compile) continue;
    if (flag.option->value == FlagValue::host) {
      add_deciding_flags(flags, translate_flag(flag).words, FlagDialect::host, folder);
    } else if (flag.option->value == FlagValue::paths) {
      for (const std::string& item : flag_items(flag)) {
        add_path_flag(flags, flag.option->name, item, folder);
      }
    } else {
      for (std::string& word : translate_flag(flag).words) {
        if (word != "-c") flags.push_back({std::move(word), {}});
      }
    }
  }
}

}  // namespace

Result<std::vector<std::string>> expand_response_files(std::span<const std::string> arguments,
                                                       FlagDialect dialect,
                                                       const fs::path& folder) {
  ResponseExpansion expansion(dialect, folder);
  if (const Result<> added = expansion.add(arguments); !added) return added.error();
  return std::move(expansion.words);
}

bool is_toolkit_folder(const fs::path& folder) {
  std::error_code ignored;
  for (const fs::path& each : {folder, folder.parent_path()}) {
    if (fs::exists(each / "cuda_runtime_api.h", ignored) && fs::exists(each / "crt", ignored)) {
      return true;
    }
  }
  const std::string_view path = std::string_view(folder.native()).substr(1);
  // The samples of older toolkits have headers that programs borrow.
  if (contains(path, "/samples/")) return false;
  return matches_glob("usr/local/cuda/**", path) || matches_glob("usr/local/cuda-1*/**", path) ||
         matches_glob("opt/cuda/**", path);
}

Result<std::vector<ClangFlag>> translate_flags(std::span<const std::string> arguments,
                                               FlagDialect dialect, const fs::path& folder) {
  const Result<std::vector<std::string>> words = expand_response_files(arguments, dialect, folder);
  if (!words) return words.error();
  std::vector<ClangFlag> flags;
  add_deciding_flags(flags, *words, dialect, folder);
  return flags;
}

}  // namespace crosswarp
