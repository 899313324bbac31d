#include "port/buildfiles/word_port.h"

#include <fmt/core.h>

#include "base/text.h"
#include "port/buildfiles/build_names.h"
#include "port/buildfiles/toolkit_paths.h"
#include "toolchain/cuda_libraries.h"

namespace crosswarp {
namespace {

/// The length of the option that a path follows with no gap, as in -I/usr/include.
size_t path_option_length(std::string_view piece) {
  for (const std::string_view option : {"-I", "-L", "-isystem", "-R"}) {
    if (piece.starts_with(option)) return option.size();
  }
  return 0;
}

/// The quotes of `-Xcompiler="-a -b"` are the shell's, like those of `-Xcompiler "-a -b"`.
std::string without_value_quotes(std::string_view word) {
  word = unquoted(word);
  const size_t value = word.find('=') + 1;
  if (word.starts_with("-D")) return std::string(word);
  return std::string(word.substr(0, value)).append(unquoted(word.substr(value)));
}

/// Whether clang reads the flag as nvcc does, so that a new spelling would only swell the diff.
bool is_read_alike(const NvccFlag& flag, std::span<const std::string> words) {
  std::string given(flag.word);
  if (flag.uses_next) given += flag.value;
  if (flag.word == "-Xlinker") return flag.value.find_first_of(", ") == std::string_view::npos;
  if (join(words, "") != given) return false;
  return !flag.uses_next || words.size() == 2 ||
         is_one_of(flag.word, {"-I", "-D", "-U", "-L", "-l"});
}

/// HIP's headers, and ported tests for it, read this macro under another name.
constexpr std::string_view per_thread_macro = "CUDA_API_PER_THREAD_DEFAULT_STREAM";

class WordPort {
 public:
  WordPort(BuildFile& file, std::string_view place, const WordRules& rules)
      : file_(file), place_(place), rules_(rules), masks_(rules.syntax) {}

  std::string paths() {
    const std::string masked = masks_.hide(place_);
    const std::string ported = port_masked_paths(masked);
    return ported == masked ? std::string(place_) : masks_.restore(ported, rules_.spell);
  }

  PortedFlag flag(std::string_view next, FlagReader reader) {
    const std::string word = without_value_quotes(masks_.hide(place_));
    const std::string value(unquoted(masks_.hide(next)));
    const NvccFlag flag = match_flag(word, value);
    if (flag.option == nullptr) return {};
    PortedFlag ported{.uses_next = flag.uses_next && !next.empty(),
                      .is_wrapper = flag.option->value == FlagValue::host};
    if (flag.option->value == FlagValue::libraries) {
      if (reader != FlagReader::host || word.starts_with("-l")) add_libraries(flag, ported);
    } else if (reader == FlagReader::nvcc ||
               (reader == FlagReader::both &&
                match_flag(word, value, FlagDialect::host).option != flag.option)) {
      add_translation(flag, ported);
    } else {
      return {};
    }
    for (std::string& each : ported.words) each = finish(each, ported.is_wrapper);
    return ported;
  }

 private:
  std::string port_masked_path(std::string_view path) {
    std::string root;
    std::string_view rest = path;
    if (const size_t length = toolkit_root_length(path)) {
      root = masks_.hide(rules_.rocm);
      rest.remove_prefix(length);
    } else if (const std::string_view reference = masks_.take_reference(rest);
               !reference.empty() && rules_.is_toolkit(reference)) {
      root = rules_.spell(reference) == reference ? path.substr(0, path.size() - rest.size())
                                                  : masks_.hide(rules_.rocm);
    } else {
      return std::string(path);
    }
    if (has_twin_in_rocm(rest)) return root + path_in_rocm(rest);
    file_.report(build_toolkit_kind, place_,
                 fmt::format("ROCm has no {}", masks_.restore(rest.substr(1))));
    return std::string(path);
  }

  std::string port_masked_paths(std::string_view text) {
    std::string ported;
    while (!text.empty()) {
      const size_t end = std::min(text.find_first_of(",=:;\"'\\ \t"), text.size());
      const size_t start = path_option_length(text.substr(0, end));
      ported.append(text.substr(0, start))
          .append(port_masked_path(text.substr(start, end - start)));
      ported += text.substr(end, 1);
      text.remove_prefix(std::min(end + 1, text.size()));
    }
    const size_t macro = ported.starts_with("-D") ? 2 : 0;
    if (ported.substr(macro).starts_with(per_thread_macro)) ported.replace(macro, 4, "HIP");
    return ported;
  }

  std::string finish(std::string_view masked, bool is_unwrapped) {
    std::string word = port_masked_paths(masked);
    std::string_view rest = word;
    const std::string_view reference = masks_.take_reference(rest);
    if (is_unwrapped && rest.empty() && !reference.empty())
      return unwrapped_reference(file_, reference, rules_);
    if (contains(word, " ") && !contains(word, "\"")) {
      const std::string_view quote = rules_.syntax == BuildSyntax::make ? "\"" : "\\\"";
      word = fmt::format("{0}{1}{0}", quote, word);
    }
    return masks_.restore(word, rules_.spell);
  }

  void add_libraries(const NvccFlag& flag, PortedFlag& ported) {
    const std::vector<std::string> names = flag_items(flag);
    ported.is_changed = names.size() > 1 || flag.word.starts_with("--");
    for (const std::string& name : names) {
      const std::optional<std::string_view> twin = port_library(file_, name, place_);
      ported.is_changed |= twin.has_value();
      if (twin != "") ported.words.push_back(fmt::format("-l{}", twin.value_or(name)));
    }
  }

  /// `--fmad=$(FMAD)` becomes a choice that Make makes.
  bool add_choice(const NvccFlag& flag, PortedFlag& ported) {
    std::string_view rest = flag.value;
    const std::string_view reference = masks_.take_reference(rest);
    if (rules_.syntax != BuildSyntax::make || reference.empty() || !rest.empty()) return false;
    std::string choices;
    for (const std::string_view value : {"true", "false", "per-thread"}) {
      const std::string word =
          fmt::format("{}={}", flag.word.substr(0, flag.word.find('=')), value);
      const FlagTranslation choice = translate_flag(match_flag(word, {}));
      if (choice.treatment == FlagTreatment::inexact) report(flag, choice);
      if (choice.treatment != FlagTreatment::translated) continue;
      choices += fmt::format("$(if $(filter {}{},{}),{})", value,
                             value == "true"    ? " 1"
                             : value == "false" ? " 0"
                                                : "",
                             reference, join(choice.words, " "));
    }
    if (choices.empty()) return false;
    choices_ = std::move(choices);
    ported.words = {masks_.hide(choices_)};
    return true;
  }

  void report(const NvccFlag& flag, const FlagTranslation& translation) {
    const bool is_inexact = translation.treatment == FlagTreatment::inexact;
    file_.report(
        translation.treatment == FlagTreatment::step ? build_step_kind : build_flag_kind, place_,
        fmt::format(fmt::runtime(is_inexact ? "{} has no exact twin, and was taken out"
                                            : "hipcc has nothing for {}, so it was left"),
                    masks_.restore(flag.uses_next ? fmt::format("{} {}", flag.word, flag.value)
                                                  : std::string(flag.word))),
        translation.note);
  }

  /// The options in a variable behind -Xptxas go with it.
  void report_hidden_options(const NvccFlag& flag) {
    for (const std::string_view value : rules_.values(masks_.restore(flag.value))) {
      const FlagTranslation hidden = translate_flag(match_flag(flag.option->name, value));
      if (hidden.treatment == FlagTreatment::dropped) continue;
      file_.report(build_flag_kind, place_,
                   fmt::format("{} reaches ptxas through a variable, and was taken out", value),
                   hidden.words.empty() ? hidden.note : "pass " + join(hidden.words, " "));
    }
  }

  void add_translation(const NvccFlag& flag, PortedFlag& ported) {
    FlagTranslation translation = translate_flag(flag);
    const bool lacks_value = flag.option->value != FlagValue::none && flag.value.empty();
    if (lacks_value && !ported.is_wrapper) {
      if (match_flag(flag.word, "x", FlagDialect::host).option == nullptr && flag.word != "-O")
        file_.report(build_step_kind, place_, fmt::format("{} has its value elsewhere", place_),
                     "write the option and its value together, and port again");
      return;
    }
    if (translation.treatment == FlagTreatment::refused && add_choice(flag, ported)) {
      ported.is_changed = true;
      return;
    }
    if (translation.treatment >= FlagTreatment::inexact) report(flag, translation);
    if (translation.treatment > FlagTreatment::inexact) return;
    if (flag.option->value == FlagValue::ptxas && !masks_.references().empty())
      report_hidden_options(flag);
    for (std::string& word : translation.words) {
      if (rules_.needs_cxx14 && is_one_of(word, {"-std=c++11", "-std=c++0x"})) word = "-std=c++14";
    }
    ported.is_changed = !is_read_alike(flag, translation.words);
    if (ported.is_changed) ported.words = std::move(translation.words);
  }

  BuildFile& file_;
  std::string_view place_;
  const WordRules& rules_;
  Masks masks_;
  std::string choices_;
};

}  // namespace

bool is_telltale(std::string_view word, std::string_view next) {
  word = unquoted(word);
  if (!word.starts_with('-')) return false;
  word.remove_prefix(word.starts_with("--") ? 2 : 1);
  const bool has_value = contains(word, "=");
  const std::string_view name = take_until(word, '=');
  if (has_value && is_one_of(name, {"arch", "ftz", "prec-div", "prec-sqrt"})) return true;
  if (name == "arch") return next.starts_with("sm_") || next.starts_with("compute_");
  return is_build_name("telltale", name);
}

std::string_view flag_name(std::string_view word, std::string_view next) {
  const NvccOption* option = word.starts_with('-') ? match_flag(word, next).option : nullptr;
  return option == nullptr ? std::string_view() : option->name;
}

std::optional<std::string> host_flag_for_hip(std::string_view word) {
  if (!word.starts_with('-') || word.starts_with("-l")) return std::nullopt;
  const NvccFlag flag = match_flag(word, {}, FlagDialect::host);
  if (flag.option == nullptr || flag.uses_next) return std::nullopt;
  const FlagTranslation translation = translate_flag(flag);
  const bool differs = translation.treatment == FlagTreatment::dropped ||
                       std::ranges::count(translation.words, "-Xarch_host") != 0;
  return differs ? std::optional(join(translation.words, " ")) : std::nullopt;
}

PortedFlag port_flag(BuildFile& file, std::string_view word, std::string_view next,
                     FlagReader reader, const WordRules& rules) {
  const std::string_view bare = unquoted(word);
  if (!bare.starts_with('-') || (reader == FlagReader::host && !bare.starts_with("-l"))) return {};
  if (rules.is_ported && reader == FlagReader::nvcc) reader = FlagReader::both;
  return WordPort(file, word, rules).flag(next, reader);
}

std::string unwrapped_reference(BuildFile& file, std::string_view reference,
                                const WordRules& rules) {
  std::string text = rules.spell(reference);
  std::set<std::string_view> flags;
  bool has_commas = false;
  for (const std::string_view value : rules.values(reference)) {
    const bool is_list = contains(value, ",") && !contains(value, "-Wl") && !contains(value, "$");
    has_commas |= is_list;
    for (const std::string_view flag : is_list ? split(value, ',') : std::vector{value})
      flags.insert(flag);
  }
  const bool is_make = rules.syntax == BuildSyntax::make;
  if (has_commas && is_make) text = fmt::format("$(subst $(CROSSWARP_COMMA), ,{})", text);
  if (!is_make && (has_commas || contains(reference, ",,>"))) {
    file.report(build_step_kind, reference, "-Xcompiler split these options at commas",
                "put blanks between them");
  }
  for (const std::string_view flag : flags) {
    const std::optional<std::string> for_hip = host_flag_for_hip(flag);
    if (!for_hip || !rules.is_shared(reference) || contains(flag, "$") || contains(flag, ","))
      continue;
    if (is_make) {
      text = fmt::format("$(patsubst {},{},{})", flag, *for_hip, text);
    } else if (!for_hip->empty()) {
      file.report(build_flag_kind, reference,
                  fmt::format("{} in this variable now applies to device code too", flag),
                  fmt::format("give the HIP compiler {} in its place", *for_hip));
    }
  }
  return text;
}

std::string port_paths(BuildFile& file, std::string_view word, const WordRules& rules) {
  if (word.find_first_of("/$") == std::string_view::npos && !contains(word, per_thread_macro))
    return std::string(word);
  return WordPort(file, word, rules).paths();
}

std::optional<std::string_view> port_library(BuildFile& file, std::string_view name,
                                             std::string_view place) {
  const CudaLibrary* library = find_cuda_library(name);
  if (library == nullptr) return std::nullopt;
  if (library->is_cudnn() && !file.links_graph_library) {
    file.report(
        build_library_kind, place,
        fmt::format("no source uses cuDNN's graph API, so {} is no longer linked", last_part(name)),
        "if the program calls the older API, use MIOpen, whose interface differs");
    return "";
  }
  if (!library->has_twin()) {
    file.report(build_library_kind, place,
                fmt::format("{} has no twin in ROCm, and is no longer linked", last_part(name)),
                fmt::format("if the program calls it, {}", library->note));
  }
  return library->amd;
}

bool is_library_file(std::string_view word) {
  const std::string_view name = last_part(word);
  return contains(word, "/") && !word.starts_with('-') && name.starts_with("lib") &&
         contains(name, ".") && find_cuda_library(name) != nullptr;
}

}  // namespace crosswarp
