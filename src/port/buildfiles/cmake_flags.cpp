#include "port/buildfiles/cmake_flags.h"

#include <fmt/core.h>

#include "base/resources.h"
#include "base/text.h"
#include "port/buildfiles/build_names.h"
#include "port/buildfiles/toolkit_paths.h"
#include "toolchain/cuda_libraries.h"

namespace crosswarp {
namespace {

/// What to search for in the place of one of CUDA's headers; empty for any other file.
std::string_view header_in_rocm(std::string_view name) {
  std::string_view found;
  for_each_row(resource("data/headers.tsv"), [&](Row row) {
    // Searches for cuDNN find the stand-in of cudnn.cmake.
    if (row[0] == name && row[2] != "cudnn")
      found = row[1].starts_with(compat_folder) ? "hip/hip_runtime.h" : row[1];
  });
  return found;
}

class CMakeWordPort {
 public:
  CMakeWordPort(BuildFile& file, const CMakeCommand& command, const CMakeSpan& span,
                const CMakeRules& rules, std::set<std::string_view>& packages)
      : file_(file),
        command_(command),
        span_(span),
        rules_(rules),
        packages_(packages),
        words_(cmake_words(command, span.first, span.end)) {}

  void run() {
    if (span_.is_command && !port_program()) return;
    for (size_t i = 0; i < words_.size(); ++i) {
      const CMakeWord& word = words_[i];
      const std::string_view next = i + 1 < words_.size() ? words_[i + 1].text : "";
      PortedFlag flag = port_flag(file_, word.text, next, reader_of(word), rules_.words);
      if (!flag.is_changed) {
        port_word(word);
        if (flag.uses_next) port_word(words_[++i]);
        continue;
      }
      // CMake says itself what to make, and from which language.
      if (!span_.is_command) {
        std::erase(flag.words, "-c");
        if (flag.words == std::vector<std::string>{"-x", "hip"}) flag.words.clear();
      }
      if (span_.is_pattern && flag.words.empty()) continue;
      if (flag.uses_next && from_to(word.text, next).size() == word.text.size() + 1 + next.size()) {
        // Only a blank or a semicolon parts them, so they go as one.
        if (words_[++i].argument == word.argument) {
          words_[i].text = from_to(word.text, next);
        } else {
          file_.replace({word.text.data(), word.text.size() + 1}, "");
        }
      } else if (flag.uses_next) {
        remove(words_[i++]);
      }
      set_flags(words_[i], flag);
    }
  }

 private:
  const CMakeArgument& argument_of(const CMakeWord& word) const {
    return command_.arguments[word.argument];
  }

  FlagReader reader_of(const CMakeWord& word) const {
    if (word.has_own_language) return word.is_for_cuda ? FlagReader::nvcc : FlagReader::host;
    const CMakeUses& uses = span_.uses;
    if (!uses.by_nvcc)
      return uses.as_options && is_one_of(word.text, {"-G", "-dc"}) ? FlagReader::nvcc
                                                                    : FlagReader::host;
    return uses.by_host || uses.for_all_languages ? FlagReader::both : FlagReader::nvcc;
  }

  /// False if the whole command was replaced.
  bool port_program() {
    const std::string_view program = command_.argument(span_.first);
    const std::string_view whole =
        from_to(command_.arguments[span_.first].whole, command_.arguments[span_.end - 1].whole);
    const bool is_nvcc = rules_.variables.is_nvcc(program);
    std::string_view answer;
    if (is_nvcc && flag_name(command_.argument(span_.end - 1)) == "-V")
      answer = "${CROSSWARP_CUDA_RELEASE}";
    if (program == "nvidia-smi" && contains(whole, "=compute_cap") && contains(whole, "noheader"))
      answer = "${CMAKE_COMMAND} -E echo ${CROSSWARP_CAPABILITY}";
    if (!answer.empty()) {
      file_.report(build_probe_kind, program, "this now gets a fixed answer");
      file_.replace(whole, std::string(answer));
    } else if (is_nvcc) {
      file_.replace(command_.arguments[span_.first].whole, "${CROSSWARP_HIPCC} ${CROSSWARP_FLAGS}");
    } else {
      report_toolkit_program(file_, program);
    }
    return answer.empty();
  }

  void remove(const CMakeWord& word) {
    const CMakeArgument& argument = argument_of(word);
    const char* const end = word.text.data() + word.text.size();
    const bool is_only_value = command_.name == "set" && span_.end == span_.first + 1;
    if (word.text.size() == argument.text.size()) {
      if (span_.is_one_value || is_only_value) return file_.replace(argument.whole, "\"\"");
      file_.remove(argument.whole);
    } else if (end != argument.text.data() + argument.text.size() && *end == ';') {
      file_.replace({word.text.data(), word.text.size() + 1}, "");
    } else if (argument.is_quoted()) {
      file_.remove(word.text);
    } else {
      // Outside quotes, the blanks beside it part arguments, and may be all that does.
      const bool is_last = word.text.data() == argument.text.data() && *end == '>';
      const bool is_first = end == argument.text.data() + argument.text.size() &&
                            argument.text.ends_with(':' + std::string(word.text));
      if (is_last || is_first) return file_.remove(word.text);
      file_.replace(word.text, "");
    }
  }

  /// Whether blanks part the flags around `word`, so that its item is split later.
  bool is_in_split_item(const CMakeWord& word) const {
    const std::string_view text = argument_of(word).text;
    const size_t at = word.text.data() - text.data();
    const size_t start = text.substr(0, at).rfind(';') + 1;
    const std::string_view item = text.substr(start, text.find(';', at) - start);
    return contains(text.substr(start, at - start), "SHELL:") ||
           (argument_of(word).is_quoted() &&
            item.find_first_of(" \t\n") != std::string_view::npos &&
            item.size() != word.text.size() && !span_.uses.as_options);
  }

  /// The words as a list, with SHELL: around those that must stay together.
  std::string as_list(const PortedFlag& flag, bool is_quoted) const {
    const bool may_group = span_.uses.as_options && !span_.uses.in_string;
    std::vector<std::string> items;
    for (size_t i = 0; i < flag.words.size(); ++i) {
      std::string item = flag.words[i];
      const bool has_value = i + 1 < flag.words.size() &&
                             match_flag(item, flag.words[i + 1], FlagDialect::host).uses_next;
      if (may_group && has_value) {
        item = fmt::format("SHELL:{}{} {}", item, is_quoted ? "" : "\\", flag.words[++i]);
      } else if (may_group && flag.is_wrapper && item.starts_with("${")) {
        item.insert(0, "SHELL:");
      }
      items.push_back(std::move(item));
    }
    return join(items, is_quoted || span_.is_one_value ? ";" : " ");
  }

  void set_flags(const CMakeWord& word, const PortedFlag& flag) {
    const CMakeArgument& argument = argument_of(word);
    if (flag.words.empty()) return remove(word);
    const bool is_string = span_.uses.in_string && !span_.uses.as_options;
    if (!is_string && !is_in_split_item(word))
      return file_.replace(word.text, as_list(flag, argument.is_quoted()));
    if (argument.is_quoted() || flag.words.size() == 1)
      return file_.replace(word.text, join(flag.words, " "));
    const bool is_whole = word.text.size() == argument.text.size();
    file_.replace(word.text,
                  is_whole ? '"' + join(flag.words, " ") + '"' : join(flag.words, "\\ "));
  }

  /// nvcc gave such an option to the host compiler alone.
  bool port_shared_option(const CMakeWord& word) {
    const CMakeUses& uses = span_.uses;
    if (!rules_.has_cuda_language || rules_.words.is_ported || word.has_own_language ||
        !uses.for_all_languages)
      return false;
    std::optional<std::string> for_hip = host_flag_for_hip(word.text);
    if (!for_hip) return false;
    if (uses.in_string || command_.name == "add_definitions" || is_in_split_item(word)) {
      if (!for_hip->empty()) {
        file_.report(build_flag_kind, word.text,
                     fmt::format("{} now applies to device code too", word.text),
                     fmt::format("give the HIP compiler {} in its place", *for_hip));
      }
      return false;
    }
    std::string grouped = for_hip->empty() ? "" : "SHELL:";
    for (const char letter : *for_hip)
      grouped += letter == ' ' && !argument_of(word).is_quoted() ? "\\ " : std::string(1, letter);
    file_.replace(word.text,
                  fmt::format("$<IF:$<COMPILE_LANGUAGE:HIP>,{},{}>", grouped, word.text));
    return true;
  }

  bool port_library_word(const CMakeWord& word) {
    const bool is_target = word.text.starts_with("CUDA::");
    const bool is_bare =
        (command_.name == "find_library" ||
         (span_.uses.as_libraries && !rules_.variables.is_own_target(word.text))) &&
        word.text.find_first_of("$/:.") == std::string_view::npos &&
        word.text.data() != command_.argument(0).data();
    const CudaLibrary* library =
        is_target || is_bare || is_library_file(word.text) ? find_cuda_library(word.text) : nullptr;
    if (library == nullptr) {
      if (is_target)
        file_.report(build_library_kind, word.text, fmt::format("{} has no known twin", word.text));
      return false;
    }
    if (command_.name == "find_library" && library->is_cudnn()) {
      if (!file_.links_graph_library) {
        file_.report(build_library_kind, word.text, "no source uses cuDNN's graph API",
                     "leave cuDNN out of AMD builds, or use MIOpen");
      }
      return true;
    }
    if (command_.name == "find_library" && !library->has_twin()) {
      file_.report(build_library_kind, word.text,
                   fmt::format("{} has no twin in ROCm, so this search fails", word.text),
                   library->note);
      return true;
    }
    if (port_library(file_, word.text, word.text) == "") {
      if (command_.name != "find_library") remove(word);
    } else if (is_target) {
      packages_.insert(library->cmake_package);
      file_.replace(word.text, std::string(library->cmake_target));
    } else {
      file_.replace(word.text, std::string(library->amd));
    }
    return true;
  }

  void port_word(const CMakeWord& word) {
    const std::string_view text = word.text;
    if (span_.is_pattern || port_shared_option(word) || port_library_word(word)) return;
    const std::string_view header = command_.name == "find_path" ? header_in_rocm(text) : "";
    if (span_.is_command && text.starts_with("${CUDA") && !header_in_rocm(last_part(text)).empty())
      file_.report(build_toolkit_kind, text, fmt::format("ROCm has no {}", last_part(text)));
    if (text == "CUDA" && span_.uses.as_languages) {
      file_.replace(text, "HIP");
    } else if (!header.empty()) {
      file_.replace(text, std::string(header));
    } else if (names_nvcc(text) && command_.name == "find_program") {
      if (text.data() != command_.argument(0).data()) file_.replace(text, "hipcc");
    } else if (names_nvcc(text) && text != "nvcc") {
      file_.replace(text, "${CROSSWARP_HIPCC}");
    } else {
      file_.replace(text, port_paths(file_, text, rules_.words));
    }
  }

  BuildFile& file_;
  const CMakeCommand& command_;
  const CMakeSpan& span_;
  const CMakeRules& rules_;
  std::set<std::string_view>& packages_;
  std::vector<CMakeWord> words_;
};

}  // namespace

void port_cmake_words(BuildFile& file, const CMakeCommand& command, const CMakeRules& rules,
                      std::set<std::string_view>& packages) {
  for (const CMakeSpan& span : rules.variables.spans_of(command))
    CMakeWordPort(file, command, span, rules, packages).run();

  // `if(TARGET CUDA::cublas)` is false for a library without a twin.
  const std::string_view tested = command.argument(command.find("TARGET") + 1);
  const CudaLibrary* library = command.name.ends_with("if") && tested.starts_with("CUDA::")
                                   ? find_cuda_library(tested)
                                   : nullptr;
  if (library == nullptr || !library->has_twin()) return;
  file.replace(tested, std::string(library->amd.empty() ? "hip::host" : library->cmake_target));
  if (!library->amd.empty()) packages.insert(library->cmake_package);
}

}  // namespace crosswarp
