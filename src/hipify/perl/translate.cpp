// Rename the words, adapt the calls whose twins take other arguments, rewrite the launches if
// asked, and warn about what is left. Only the lines added at the top move any line.
#include "hipify/perl/translate.h"

#include <fmt/core.h>

#include "base/lines.h"
#include "base/resources.h"
#include "hipify/includes.h"
#include "hipify/launches.h"
#include "hipify/perl/rename.h"
#include "hipify/words.h"
#include "syntax/edit.h"
#include "syntax/source.h"

namespace crosswarp::hipify {
namespace {

/// hipBLAS before ROCm 7 gives these functions cuBLAS's types only under HIPBLAS_V2.
bool needs_hipblas_v2(std::string_view hip) {
  if (!hip.starts_with("hipblas") || hip.starts_with("hipblasLt")) return false;
  hip.remove_prefix(7);
  const bool is_complex =
      hip.size() > 2 && !contains(hip, "_t") && !hip.starts_with("Create") &&
      (is_one_of(hip.substr(0, 1), {"C", "Z"}) || is_one_of(hip.substr(0, 2), {"Ic", "Iz", "Dz"}) ||
       is_one_of(hip.substr(0, 4), {"Scas", "Scnr"}));
  return is_complex || hip.ends_with("Ex");
}

/// `row` is one of data/hipify/arguments.tsv.
void adapt_call(const Source& source, TokenIndex name, Row row, std::vector<Edit>& edits) {
  const TokenIndex left = source.previous(name);
  const bool is_declaration =
      source.is_identifier(left) && !source.is_any(left, {"return", "else", "do"});
  if (is_declaration || !source.is(source.next(name), "(")) return;
  const std::vector<TokenRange> arguments = source.arguments(source.next(name));
  const size_t position = parse_unsigned(row[1]).value_or(0);
  if (position == 0 || position > arguments.size() || arguments[position - 1].empty()) return;
  const TokenRange argument = arguments[position - 1];
  const std::string_view wrapper = row[2];
  if (wrapper == "-") {
    if (parse_unsigned(row[3]) != arguments.size()) return;
    // Line breaks stay, and so do comments.
    for (TokenIndex at = argument.begin; at <= argument.end; ++at) {
      const uint32_t end = source[at].end();
      const size_t blanks = at == argument.end ? skip_blanks(source.text(), end) - end : 0;
      edits.push_back(Edit::replace(source[at].offset, source[at].length + blanks, "", "calls"));
    }
  } else if (!wrapper.starts_with(source.spelling(argument.begin)) ||
             !source.is_any(argument.begin, {"HIP_SYMBOL", "reinterpret_cast"})) {
    if (source.find(argument, {"__VA_ARGS__"}) != 0) return;
    // HIP_SYMBOL is a macro of one argument, which `table<int, 2>` would overfill.
    const bool has_comma = wrapper == "HIP_SYMBOL" && source.find(argument, {","}) != 0;
    edits.push_back(Edit::insert(source[argument.begin].offset,
                                 fmt::format("{}({}", wrapper, has_comma ? "(" : ""), "calls"));
    edits.push_back(Edit::insert(source[argument.end - 1].end(), has_comma ? "))" : ")", "calls"));
  }
}

void adapt_calls(std::string& text) {
  std::optional<Source> source;
  std::vector<Edit> edits;
  for_each_row(resource("data/hipify/arguments.tsv"), [&](Row row) {
    if (find_word(text, row[0]) == std::string::npos) return;
    if (!source) source.emplace(text);
    for (const TokenIndex name : source->occurrences({row[0]}))
      adapt_call(*source, name, row, edits);
  });
  if (edits.empty()) return;
  if (Result<std::string> adapted = apply_edits(text, std::move(edits))) text = std::move(*adapted);
}

bool is_exempt(std::string_view word, const PerlOptions& options) {
  static const auto usual_variables = [] {
    std::vector<std::string_view> words;
    for_each_row(resource("data/hipify/whitelist.tsv"), [&](Row row) { words.push_back(row[0]); });
    return words;
  }();
  return std::ranges::count(usual_variables, word) + std::ranges::count(options.whitelist, word) >
         0;
}

/// Warns about each line that still has a word like `cudaFoo`, and about each of `lines`.
void warn_leftovers(std::vector<uint32_t> lines, const std::string& path,
                    const PerlOptions& options, PerlTranslation& translation) {
  const std::string_view text = translation.text;
  const LineIndex index(text);
  for (size_t at = find_part(text, "cuda"); at != text.npos; at = find_part(text, "cuda", at + 1)) {
    if (!starts_word(text, at)) continue;
    const std::string_view word = text.substr(at, end_of_word(text, at) - at);
    if (word.size() > 4 && word[4] >= 'A' && word[4] <= 'Z' && !is_exempt(word, options))
      lines.push_back(index.line_of(at));
  }
  std::ranges::sort(lines);
  lines.erase(std::unique(lines.begin(), lines.end()), lines.end());
  for (const uint32_t line : lines) {
    translation.warnings += fmt::format("  warning: {}:#{} : {}\n", path, line,
                                        line_around(text, index.start_of(line)));
  }
  translation.statistics.warnings += lines.size();
}

}  // namespace

void PerlStatistics::add(const PerlStatistics& other) {
  converted += other.converted;
  lines += other.lines;
  warnings += other.warnings;
  for (const auto& [cuda, rename] : other.renames)
    renames.try_emplace(cuda, Rename{rename.hip}).first->second.count += rename.count;
}

std::string PerlStatistics::report(std::string_view file) const {
  std::string text = fmt::format(
      "\n[HIPIFY] info: file '{}' statistics:\n  CONVERTED refs count: {}\n"
      "  TOTAL lines of code: {}\n  WARNINGS: {}\n[HIPIFY] info: CONVERTED refs by names:\n",
      file, converted, lines, warnings);
  for (const auto& [cuda, rename] : renames)
    text += fmt::format("  {} => {}: {}\n", cuda, rename.hip, rename.count);
  return text;
}

PerlTranslation translate_like_perl(std::string_view text, const std::string& path,
                                    const PerlOptions& options) {
  PerlTranslation translation = rename_words(text, path, options);
  PerlStatistics& statistics = translation.statistics;
  statistics.lines = std::ranges::count(text, '\n');
  adapt_calls(translation.text);
  RewrittenLaunches launches;
  if (options.hip_launches) {
    launches = rewrite_launches(translation.text, LaunchStyle::perl);
    translation.text = std::move(launches.text);
    statistics.converted += launches.heads.size();
  }
  if (!options.quiet) warn_leftovers(launches.lines_left, path, options, translation);

  if (!launches.heads.empty() || has_device_code(text)) {
    translation.text = with_runtime_header(std::move(translation.text));
  }
  const auto needs_v2 = [](const auto& entry) { return needs_hipblas_v2(entry.second.hip); };
  if (std::ranges::any_of(statistics.renames, needs_v2) && !contains(text, "HIPBLAS_V2"))
    translation.text.insert(0, fmt::format("#define HIPBLAS_V2 1{}", line_ending(text)));
  return translation;
}

}  // namespace crosswarp::hipify
