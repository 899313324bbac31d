#include "hipify/perl/rename.h"

#include <fmt/core.h>

#include <set>

#include "base/files.h"
#include "base/lines.h"
#include "base/text.h"
#include "hipify/perl/tables.h"
#include "hipify/twins.h"
#include "hipify/words.h"

namespace crosswarp::hipify {
namespace {

/// The warnings of one line come in this order.
enum class Concern : uint8_t {
  experimental,
  removed,
  deprecated,
  no_twin,
  no_library_twin,
  device
};

bool is_in(const Name& name, std::initializer_list<std::string_view> libraries) {
  return std::ranges::any_of(
      libraries, [&](std::string_view library) { return name.library == library_named(library); });
}

bool is_cudnn_name(std::string_view word) {
  return word.size() > 5 && word.starts_with("cudnn") && word[5] >= 'A' && word[5] <= 'Z';
}

class WordRenamer {
 public:
  WordRenamer(std::string_view text, const std::string& path, const PerlOptions& options)
      : text_(text), path_(path), options_(options), lines_(text) {}

  PerlTranslation run() && {
    for (size_t at = 0; at < text_.size();) {
      if (!is_word_byte(text_[at])) {
        ++at;
        continue;
      }
      const std::string_view word = text_.substr(at, end_of_word(text_, at) - at);
      if (!rename_header(at, at + word.size())) rename_name(at, word);
      at = std::max(at + word.size(), copied_);
    }
    result_.text.append(text_.substr(copied_));
    for (const auto& [line, concern, message] : warnings_)
      result_.warnings += fmt::format("  {}:{}: warning: {}\n", path_, line, message);
    result_.statistics.warnings = warnings_.size();
    if (has_device_code(text_)) result_.statistics.converted += device_functions_.size();
    return std::move(result_);
  }

 private:
  void replace(size_t at, std::string_view cuda, std::string_view hip) {
    if (hip.empty() || hip == cuda) return;
    result_.text.append(text_.substr(copied_, at - copied_)).append(hip);
    copied_ = at + cuda.size();
    ++result_.statistics.converted;
    PerlStatistics::Rename& rename = result_.statistics.renames[std::string(cuda)];
    rename.hip = hip;
    ++rename.count;
  }

  void warn(size_t at, Concern concern, std::string message) {
    if (!options_.quiet) warnings_.emplace(lines_.line_of(at), concern, std::move(message));
  }

  bool rename_header(size_t at, size_t end) {
    const char before = at == 0 ? ' ' : text_[at - 1];
    if (contains("`!~@#$%^&*-+=[](){}.,?'>/\\", {&before, 1})) return false;
    while (end + 1 < text_.size() && (text_[end] == '.' || text_[end] == '/') &&
           is_word_byte(text_[end + 1])) {
      end = end_of_word(text_, end + 1);
    }
    const std::string_view header = text_.substr(at, end - at);
    if (!header.ends_with(".h") && !header.ends_with(".hpp") && !header.ends_with(".cuh"))
      return false;
    // A name such as mma.h could be a member, unless it is spelled as an include.
    if (!header.starts_with("cu") && before != '<' && before != '"') return false;
    std::string hip(options_.roc ? roc_twin(header) : "");
    if (hip.empty()) hip = plain_header(header);
    std::error_code missing;
    if (hip.empty() ||
        (before == '"' && fs::exists(fs::path(path_).parent_path() / header, missing))) {
      return false;
    }
    replace(at, header, hip);
    return true;
  }

  /// `cub` is a plain word elsewhere, and `thrust::cuda` is two.
  void rename_namespace(size_t at, std::string_view word) {
    size_t end = at + word.size();
    if (word == "cub" &&
        (text_.substr(end, 2) == "::" || trim(text_.substr(0, at)).ends_with("using namespace"))) {
      return replace(at, word, "hipcub");
    }
    for (int parts = 1; word == "thrust" && parts < 3 && text_.substr(end, 2) == "::"; ++parts) {
      end = end_of_word(text_, end + 2);
      const Name* name = built_in_names().find(text_.substr(at, end - at));
      if (name != nullptr && !name->hip.empty()) return replace(at, name->cuda, name->hip);
    }
  }

  void rename_name(size_t at, std::string_view word) {
    const Name* name = built_in_names().find(word);
    if (name != nullptr && name->has_members) return rename_namespace(at, word);
    const std::string_view roc = options_.roc ? roc_twin(word) : "";
    const bool is_plain_word = is_one_of(word, {"texture", "surface"}) &&
                               text_.substr(skip_blanks(text_, at + word.size()), 1) != "<";
    if ((name != nullptr && !is_plain_word) || is_cudnn_name(word)) warn_if_old(at, word);
    if (!roc.empty()) return replace(at, word, roc);
    if (is_cudnn_name(word)) return warn_no_library_twin(at, word);
    const bool is_call = is_called(text_, at + word.size());
    const bool is_shared = is_call && is_shared_device_function(word);
    // HIP's functions that take a mask refuse CUDA's 32-bit ones.
    const bool takes_mask = name != nullptr && is_warp_intrinsic(*name) && contains(word, "_sync");
    if (is_shared && !takes_mask && !text_.substr(0, at).ends_with("std::"))
      device_functions_.insert(word);
    if (name == nullptr) return;

    const std::string_view hip = plain_twin(*name);
    const bool is_device_function =
        name->kind == NameKind::function && is_in(*name, {"device", "half", "bf16", "fp8"});
    if (takes_mask || (is_device_function && hip.empty())) {
      if (is_call && (takes_mask || !is_shared)) warn_device_function(at, word);
    } else if (hip.empty()) {
      warn_no_twin(at, *name);
    } else if (name->needs_newer_rocm() && !options_.experimental && hip != word) {
      warn(at, Concern::experimental,
           fmt::format("experimental ROCm HIP identifier: {} {}.0", word, name->since));
    } else {
      if (options_.roc && has_roc_library(*name)) warn_no_library_twin(at, word);
      replace(at, word, hip);
    }
  }

  static bool has_roc_library(const Name& name) {
    return name.kind != NameKind::guard && is_in(name, {"cublas", "cusparse", "curand"});
  }

  void warn_no_twin(size_t at, const Name& name) {
    if (name.kind == NameKind::none || name.kind == NameKind::guard) return;
    if (has_roc_library(name)) return warn_no_library_twin(at, name.cuda);
    warn(at, Concern::no_twin, fmt::format("unsupported ROCm HIP identifier: {}", name.cuda));
  }

  void warn_no_library_twin(size_t at, std::string_view word) {
    warn(at, Concern::no_library_twin,
         fmt::format("unsupported {} identifier: {}", options_.roc ? "ROC" : "HIP", word));
  }

  void warn_device_function(size_t at, std::string_view word) {
    warn(at, Concern::device,
         fmt::format("unsupported device function \"{}\": {}", word, line_around(text_, at)));
  }

  void warn_if_old(size_t at, std::string_view word) {
    const auto [entry, is_new] = histories_.try_emplace(word);
    if (is_new) entry->second = history_of(word);
    const auto tell = [&](Concern concern, std::string_view what, std::string_view release) {
      if (release.empty()) return;
      warn(at, concern,
           fmt::format("{} CUDA identifier: {} since {} {}", what, word,
                       is_cudnn_name(word) ? "CUDNN" : "CUDA", release));
    };
    tell(Concern::removed, "removed", entry->second.removed);
    tell(Concern::deprecated, "deprecated", entry->second.deprecated);
  }

  const std::string_view text_;
  const std::string& path_;
  const PerlOptions& options_;
  const LineIndex lines_;
  size_t copied_ = 0;
  std::set<std::string_view> device_functions_;
  std::map<std::string_view, History> histories_;
  std::set<std::tuple<uint32_t, Concern, std::string>> warnings_;
  PerlTranslation result_;
};

}  // namespace

PerlTranslation rename_words(std::string_view text, const std::string& path,
                             const PerlOptions& options) {
  return WordRenamer(text, path, options).run();
}

bool has_device_code(std::string_view text) {
  return find_word(text, "__global__") != text.npos || find_word(text, "__shared__") != text.npos;
}

std::string_view line_around(std::string_view text, size_t offset) {
  constexpr size_t longest_half_bytes = 2000;
  const size_t from = offset - std::min(offset, longest_half_bytes);
  text = text.substr(from, offset - from + longest_half_bytes);
  const size_t begin = text.substr(0, offset - from).find_last_of("\r\n") + 1;
  return text.substr(begin, text.find_first_of("\r\n", begin) - begin);
}

}  // namespace crosswarp::hipify
