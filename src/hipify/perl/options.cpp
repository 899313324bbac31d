#include "hipify/perl/options.h"

#include <fmt/core.h>

#include <array>
#include <cctype>

#include "base/text.h"

namespace crosswarp::hipify {
namespace {

using Value = std::string_view;

struct PerlOption {
  std::string_view name;
  std::string_view value;  ///< Empty if it takes none.
  std::string_view help;
  void (*apply)(PerlOptions&, Value);
};

template <bool PerlOptions::* Flag>
void turn_on(PerlOptions& options, Value /*none*/) {
  options.*Flag = true;
}

template <std::vector<std::string> PerlOptions::* List>
void add_each(PerlOptions& options, Value items) {
  for (const Value item : split(items, ',')) {
    if (!item.empty()) (options.*List).emplace_back(item);
  }
}

constexpr std::array<PerlOption, 15> perl_options = {{
    {"cuda-kernel-execution-syntax", "", "keep <<<...>>> (the default)",
     [](PerlOptions&, Value) {}},
    {"examine", "", "both -no-output and -print-stats",
     [](PerlOptions& options, Value) { options.no_output = options.print_stats = true; }},
    {"exclude-dirs", "A,B", "skip the files below these folders",
     add_each<&PerlOptions::excluded_folders>},
    {"exclude-files", "A,B", "skip these files", add_each<&PerlOptions::excluded_files>},
    {"experimental", "", "also write names that ROCm 6.2 lacks",
     turn_on<&PerlOptions::experimental>},
    {"help", "", "print this", turn_on<&PerlOptions::help>},
    {"hip-kernel-execution-syntax", "", "write launches with hipLaunchKernelGGL",
     turn_on<&PerlOptions::hip_launches>},
    {"inplace", "", "save F as F.prehip once, and translate that into F",
     turn_on<&PerlOptions::in_place>},
    {"no-output", "", "write no translation", turn_on<&PerlOptions::no_output>},
    {"o", "FILE", "write to FILE", [](PerlOptions& options, Value file) { options.output = file; }},
    {"print-stats", "", "count what was translated", turn_on<&PerlOptions::print_stats>},
    {"quiet-warnings", "", "print no warnings or notes", turn_on<&PerlOptions::quiet>},
    {"roc", "", "prefer the names of the roc* libraries", turn_on<&PerlOptions::roc>},
    {"version", "", "print the version of hipify-perl that this follows",
     turn_on<&PerlOptions::version>},
    {"whitelist", "A,B", "do not take these words for CUDA's", add_each<&PerlOptions::whitelist>},
}};

/// Null, after a complaint, unless `name` is one option or the start of just one.
const PerlOption* option_named(const std::string& name, std::string& complaints) {
  const PerlOption* found = nullptr;
  std::vector<std::string> candidates;
  for (const PerlOption& option : perl_options) {
    if (name.empty() || !option.name.starts_with(name)) continue;
    found = &option;
    candidates.emplace_back(option.name);
  }
  if (candidates.size() == 1) return found;
  complaints += candidates.empty()
                    ? fmt::format("Unknown option: {}\n", name)
                    : fmt::format("Option {} is ambiguous ({})\n", name, join(candidates, ", "));
  return nullptr;
}

}  // namespace

PerlOptions parse_perl_options(const std::vector<std::string>& arguments) {
  PerlOptions options;
  for (auto next = arguments.begin(); next != arguments.end();) {
    Value word = *next++;
    if (word == "--") {
      options.files.insert(options.files.end(), next, arguments.end());
      break;
    }
    if (word.size() < 2 || (word[0] != '-' && word[0] != '+')) {
      options.files.emplace_back(word);
      continue;
    }
    word.remove_prefix(word.starts_with("--") ? 2 : 1);
    const bool has_value = contains(word, "=");
    const std::string name = lower_case(take_until(word, '='));
    const PerlOption* option = option_named(name, options.complaints);
    if (option == nullptr) continue;
    if (option->value.empty() && has_value) {
      options.complaints += fmt::format("Option {} does not take an argument\n", option->name);
    } else if (option->value.empty() || !word.empty()) {
      option->apply(options, word);
    } else if (!has_value && next != arguments.end()) {
      option->apply(options, *next++);
    } else {
      options.complaints += fmt::format("Option {} requires an argument\n", option->name);
    }
  }
  return options;
}

std::string perl_usage() {
  std::string usage =
      "Renames CUDA to HIP in each file, and prints the result. `crosswarp port` does more.\n\n"
      "USAGE: hipify-perl [OPTIONS] FILE...\n\nOPTIONS:\n";
  for (const PerlOption& option : perl_options) {
    const std::string form =
        fmt::format("-{}{}{}", option.name, option.value.empty() ? "" : "=", option.value);
    usage += fmt::format("  {:<31}{}\n", form, option.help);
  }
  return usage;
}

}  // namespace crosswarp::hipify
