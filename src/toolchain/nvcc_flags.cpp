// Reads data/nvcc_flags.tsv, and matches and translates one option at a time.

#include "toolchain/nvcc_flags.h"

#include <fmt/core.h>

#include <array>
#include <cassert>
#include <deque>

#include "base/resources.h"
#include "base/text.h"
#include "toolchain/cuda_libraries.h"
#include "toolchain/words.h"

namespace crosswarp {
namespace {

struct FlagSpelling {
  std::string_view text;
  bool value_may_touch;
  const NvccOption* option;
};

struct FlagTable {
  std::deque<NvccOption> options;
  /// By `initial_of`, since the port of a tree's build files matches thousands of words.
  std::array<std::vector<FlagSpelling>, 256> spellings;
};

/// The first character after the dashes; 0 if there is none.
unsigned char initial_of(std::string_view option) {
  const size_t at = option.find_first_not_of('-');
  return at == std::string_view::npos ? 0 : option[at];
}

template <class Enum>
Enum enumerator_named(std::string_view name, std::initializer_list<std::string_view> names) {
  const auto* found = std::ranges::find(names, name);
  assert(found != names.end());
  return static_cast<Enum>(found - names.begin());
}

void add_flag_row(FlagTable& table, Row row) {
  NvccOption& option = table.options.emplace_back();
  option.value = enumerator_named<FlagValue>(
      row[1], {"none", "word", "list", "paths", "libraries", "host", "linker", "ptxas", "file"});
  option.treatment = enumerator_named<FlagTreatment>(
      row[3], {"dropped", "translated", "host_only", "targets", "inexact", "step", "refused"});
  option.decides_compile = row[4] == "yes";
  option.tool = row[2];
  option.clang = row[5];
  option.note = row[6];
  for (std::string_view text : split(row[0], ' ')) {
    const bool starred = text.ends_with('*');
    if (starred) text.remove_suffix(1);
    if (option.name.empty()) option.name = text;
    table.spellings[initial_of(text)].push_back({text, starred, &option});
  }
}

const FlagTable& flag_table() {
  static const FlagTable table = [] {
    FlagTable read;
    for_each_row(resource("data/nvcc_flags.tsv"), [&](Row row) { add_flag_row(read, row); });
    return read;
  }();
  return table;
}

bool is_spoken_in(const FlagSpelling& spelling, FlagDialect dialect) {
  if (dialect == FlagDialect::ptxas) return spelling.option->tool == "ptxas";
  return spelling.option->tool != "ptxas" &&
         (dialect == FlagDialect::nvcc || spelling.option->tool != "nvcc");
}

/// Whether `text` is "WORD=NEXT".
bool spells_pair(std::string_view text, std::string_view word, std::string_view next) {
  return text.size() == word.size() + 1 + next.size() && text.starts_with(word) &&
         text[word.size()] == '=' && text.ends_with(next);
}

std::vector<std::string> split_at_commas(std::string_view list) {
  std::vector<std::string> items(1);
  bool in_quotes = false;
  size_t depth = 0;
  for (size_t at = 0; at < list.size(); ++at) {
    const std::string_view byte = list.substr(at, 1);
    if (byte == "\"") in_quotes = !in_quotes;
    if (contains("({<", byte) && (depth > 0 || (at > 0 && list[at - 1] == '$'))) ++depth;
    if (contains(")}>", byte) && depth > 0) --depth;
    if (byte == "," && !in_quotes && depth == 0) {
      items.emplace_back();
      continue;
    }
    if (list.substr(at).starts_with("\\,")) ++at;
    items.back() += list[at];
  }
  return items;
}

void raise_treatment(FlagTranslation& translation, FlagTreatment treatment, std::string_view note) {
  if (treatment <= translation.treatment) return;
  translation.treatment = treatment;
  translation.note = note;
}

void add_clang_words(FlagTranslation& translation, std::string_view form, std::string_view value) {
  while (!form.empty()) {
    std::string word(take_until(form, ' '));
    if (word.ends_with("{}")) word.replace(word.size() - 2, 2, value);
    translation.words.push_back(std::move(word));
  }
}

void add_library(FlagTranslation& translation, const std::string& name) {
  const CudaLibrary* library = find_cuda_library(name);
  if (library != nullptr && !library->has_twin()) {
    raise_treatment(translation, FlagTreatment::refused,
                    fmt::format("{} has no twin in ROCm; {}", name, library->note));
  }
  const std::string_view linked = library != nullptr && library->has_twin() ? library->amd : name;
  if (!linked.empty()) translation.words.push_back(fmt::format("-l{}", linked));
}

void add_wrapped(FlagTranslation& translation, const NvccFlag& flag, FlagDialect dialect) {
  const std::vector<std::string> words = wrapped_words(flag);
  for (const NvccFlag& inner : match_flags(words, dialect)) {
    if (inner.option == nullptr && dialect == FlagDialect::ptxas) continue;
    const FlagTranslation part = translate_flag(inner);
    translation.words.insert(translation.words.end(), part.words.begin(), part.words.end());
    raise_treatment(translation, part.treatment, part.note);
  }
}

}  // namespace

NvccFlag match_flag(std::string_view word, std::string_view next, FlagDialect dialect) {
  NvccFlag best{.word = word, .dialect = dialect};
  // Higher wins: a spelling with its value in it, a whole spelling, then the longest beginning.
  size_t best_rank = 0;
  for (const FlagSpelling& spelling : flag_table().spellings[initial_of(word)]) {
    if (!is_spoken_in(spelling, dialect)) continue;
    const NvccOption* option = spelling.option;
    if (option->value == FlagValue::none) {
      const bool is_pair = spells_pair(spelling.text, word, next);
      // The host's -Werror stands alone, and nvcc's takes a value.
      const bool is_shadowed = best.uses_next && !next.empty() && !next.starts_with('-');
      if (is_pair || (spelling.text == word && !is_shadowed)) {
        return {option, word, {}, is_pair, dialect};
      }
    } else if (word.starts_with(spelling.text)) {
      std::string_view rest = word.substr(spelling.text.size());
      const bool is_whole = rest.empty() || rest.starts_with('=');
      const size_t rank = is_whole ? word.size() + 1 : spelling.text.size();
      if ((!is_whole && !spelling.value_may_touch) || rank <= best_rank) continue;
      best_rank = rank;
      best = {option, word, rest.empty() ? next : rest.substr(is_whole ? 1 : 0), rest.empty(),
              dialect};
    }
  }
  return best;
}

std::vector<NvccFlag> match_flags(std::span<const std::string> words, FlagDialect dialect) {
  std::vector<NvccFlag> flags;
  for (size_t i = 0; i < words.size(); ++i) {
    const std::string_view next = i + 1 < words.size() ? words[i + 1] : std::string_view();
    NvccFlag& flag = flags.emplace_back(match_flag(words[i], next, dialect));
    if (flag.uses_next) flag.next = next;
    if (flag.uses_next) ++i;
  }
  return flags;
}

std::vector<std::string> flag_items(const NvccFlag& flag) {
  if (flag.option == nullptr || flag.value.empty()) return {};
  if (flag.option->value == FlagValue::word || flag.dialect != FlagDialect::nvcc) {
    return {std::string(flag.value)};
  }
  std::vector<std::string> items = split_at_commas(flag.value);
  std::erase(items, "");
  return items;
}

std::vector<std::string> wrapped_words(const NvccFlag& flag) {
  std::vector<std::string> words;
  for (std::string item : flag_items(flag)) {
    if (item.size() >= 2 && item.front() == '"' && item.back() == '"') {
      item = item.substr(1, item.size() - 2);
    }
    const Result<std::vector<std::string>> parts = split_words(item);
    if (parts) words.insert(words.end(), parts->begin(), parts->end());
    if (!parts) words.push_back(item);
  }
  return words;
}

FlagTranslation translate_flag(const NvccFlag& flag) {
  if (flag.option == nullptr) return {{std::string(flag.word)}, FlagTreatment::translated, {}};
  const NvccOption& option = *flag.option;
  if (option.treatment == FlagTreatment::host_only) {
    return {{"-Xarch_host", std::string(flag.word)}, FlagTreatment::translated, {}};
  }
  FlagTranslation translation{{}, option.treatment, std::string(option.note)};
  if (option.value == FlagValue::none) {
    add_clang_words(translation, option.clang, {});
  } else if (option.value == FlagValue::host) {
    add_wrapped(translation, flag, FlagDialect::host);
  } else if (option.value == FlagValue::ptxas) {
    add_wrapped(translation, flag, FlagDialect::ptxas);
  } else if (option.value == FlagValue::linker) {
    const std::vector<std::string> words = wrapped_words(flag);
    if (!words.empty()) add_clang_words(translation, option.clang, join(words, ","));
  } else {
    for (const std::string& item : flag_items(flag)) {
      if (option.value == FlagValue::libraries) add_library(translation, item);
      if (option.value != FlagValue::libraries) add_clang_words(translation, option.clang, item);
    }
  }
  return translation;
}

}  // namespace crosswarp
