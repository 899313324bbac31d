#include "env/rocm/clang_line.h"

#include <fmt/core.h>

#include "base/process.h"
#include "base/text.h"
#include "toolchain/nvcc_flags.h"

namespace crosswarp::stand_in_rocm {
namespace {

bool takes_next_word(std::string_view option) {
  constexpr std::string_view options =
      " -B -D -F -I -L -MF -MJ -MQ -MT -T -U -e -l -o -u -x -z -arch -cxx-isystem -dumpdir"
      " -idirafter -imacros -include -include-pch -iprefix -iquote -isysroot -isystem"
      " -isystem-after -ivfsoverlay -iwithprefix -iwithprefixbefore -iwithsysroot -mllvm"
      " -resource-dir -rpath -target -vfsoverlay -working-directory --config --define-macro"
      " --include --include-directory --library-directory --param --rtlib"
      " --serialize-diagnostics --std --stdlib --sysroot --undefine-macro ";
  if (option.starts_with("-X")) return option.size() > 2;
  return option.starts_with('-') && contains(options, fmt::format(" {} ", option));
}

std::string language_of(const fs::path& file, Front front) {
  const std::string extension = file.extension();
  if (extension == ".hip") return "hip";
  if (front != Front::hipcc) return "none";
  if (extension == ".c") return "c";
  const bool is_cxx = is_one_of(extension, {".cpp", ".cxx", ".cc", ".C", ".cu", ".cuh"});
  return is_cxx && environment_variable("HIP_COMPILE_CXX_AS_HIP") != "0" ? "hip" : "none";
}

template <class Test>
bool has_option(const ClangLine& line, Test test) {
  return std::ranges::any_of(line.arguments, [&](const Argument& argument) {
    return argument.role != Argument::Role::input && test(argument.words.front());
  });
}

Goal goal_of(const ClangLine& line) {
  const bool stops_early = has_option(line, [](std::string_view word) {
    return is_one_of(word, {"-E", "-M", "-MM", "-S", "-fsyntax-only", "-###", "--precompile",
                            "--analyze", "--version", "--help", "-help"}) ||
           word.starts_with("-print-") || word.starts_with("--print-");
  });
  const bool has_input = std::ranges::any_of(line.arguments, [](const Argument& argument) {
    const std::string& word = argument.words.front();
    return argument.role == Argument::Role::input || word.starts_with("-l") ||
           word.starts_with("-Wl,") || word == "-Xlinker";
  });
  const bool makes_header = std::ranges::any_of(line.arguments, [](const Argument& argument) {
    return argument.language.ends_with("-header");
  });
  if (line.goal == Goal::device_link) return line.goal;
  if (stops_early || makes_header || !has_input) return Goal::other;
  if (line.has("--cuda-device-only")) return Goal::module;
  if (line.has("-emit-llvm") || (line.has("-c") && line.has("--cuda-host-only"))) {
    return Goal::other;
  }
  return line.has("-c") ? Goal::objects : Goal::link;
}

class LineReader {
 public:
  explicit LineReader(Front front) : front_(front) { line.links_runtime = front == Front::hipcc; }

  void add(Words words) {
    std::string& word = words.front();
    const auto value = [&] { return words.size() > 1 ? words.back() : word.substr(2); };
    if (word == "-" || !word.starts_with('-')) {
      std::string language = language_ == "none" ? language_of(word, front_) : language_;
      line.arguments.push_back({Argument::Role::input, std::move(words), std::move(language)});
    } else if (word.starts_with("-x")) {
      language_ = value();
    } else if (word.starts_with("-o") && !word.starts_with("-objc")) {
      line.output = value();
    } else if (word.starts_with("--offload-arch=") || word.starts_with("--amdgpu-target=") ||
               word.starts_with("--cuda-gpu-arch=")) {
      add_targets(std::string_view(word).substr(word.find('=') + 1));
    } else if (is_one_of(word, {"-fgpu-rdc", "-fno-gpu-rdc"})) {
      line.is_relocatable = word == "-fgpu-rdc";
    } else if (word == "--hip-link") {
      line.links_runtime = true;
    } else if (word == "--device-link") {
      line.goal = Goal::device_link;
    } else if (!word.starts_with("--hipcc")) {
      if (is_one_of(word, {"--genco", "--offload-device-only"})) word = "--cuda-device-only";
      if (word == "--offload-host-only") word = "--cuda-host-only";
      const bool is_dependency = word.starts_with("-M") || word.starts_with("-Wp,-M");
      line.arguments.push_back(
          {is_dependency ? Argument::Role::dependency_option : Argument::Role::option,
           std::move(words)});
    }
  }

  ClangLine line;

 private:
  void add_targets(std::string_view list) {
    for (const std::string_view name : split(list, ',')) {
      if (is_one_of(name, {"", "native", "gfx000"})) continue;
      if (std::ranges::find(line.targets, name) == line.targets.end()) {
        line.targets.emplace_back(name);
      }
    }
  }

  Front front_;
  std::string language_ = "none";
};

}  // namespace

void append(Words& words, const Words& more) {
  words.insert(words.end(), more.begin(), more.end());
}

bool ClangLine::has(std::string_view option) const {
  return has_option(*this, [&](std::string_view word) { return word == option; });
}

bool ClangLine::has_starting(std::string_view prefix) const {
  return has_option(*this, [&](std::string_view word) { return word.starts_with(prefix); });
}

bool ClangLine::has_hip_source() const {
  return std::ranges::any_of(arguments, &Argument::is_hip_source);
}

Words ClangLine::words() const {
  Words all;
  std::string_view language = "none";
  for (const Argument& argument : arguments) {
    if (argument.role == Argument::Role::input && argument.language != language) {
      language = argument.language;
      append(all, {"-x", argument.language});
    }
    append(all, argument.words);
  }
  if (!output.empty()) append(all, {"-o", output});
  return all;
}

ClangLine ClangLine::options_only() const {
  ClangLine line = *this;
  std::erase_if(line.arguments,
                [](const Argument& argument) { return argument.role == Argument::Role::input; });
  return line;
}

Result<ClangLine> read_clang_line(std::span<const std::string> arguments, Front front) {
  const Result<Words> words = expand_response_files(arguments, FlagDialect::host, {});
  if (!words) return words.error();
  LineReader reader(front);
  for (auto word = words->begin(); word != words->end(); ++word) {
    if (word->empty()) continue;
    Words whole{*word};
    if (takes_next_word(*word)) {
      if (++word == words->end()) {
        return Error{fmt::format("{} is not followed by its value", whole.front()), "add it"};
      }
      whole.push_back(*word);
    }
    reader.add(std::move(whole));
  }
  reader.line.goal = goal_of(reader.line);
  reader.line.links_runtime |= reader.line.has_hip_source();
  return std::move(reader.line);
}

}  // namespace crosswarp::stand_in_rocm
