#include "hipify/includes.h"

#include "base/lines.h"
#include "base/text.h"
#include "hipify/words.h"

namespace crosswarp::hipify {

std::vector<IncludeLine> find_includes(std::string_view text) {
  constexpr size_t longest_path_bytes = 4096;
  std::vector<IncludeLine> includes;
  for (size_t at = text.find('#'); at != std::string_view::npos; at = text.find('#', at)) {
    const auto take_word = [&] {
      const size_t begin = skip_blanks(text, at);
      at = end_of_word(text, begin);
      return text.substr(begin, at - begin);
    };
    ++at;
    const std::string_view directive = take_word();
    const bool is_generic = directive == "define" && take_word() == "THC_GENERIC_FILE";
    if (directive != "include" && !is_generic) continue;
    at = skip_blanks(text, at);
    const std::string_view rest = text.substr(at, longest_path_bytes);
    const bool is_quoted = rest.starts_with('"');
    if (!is_quoted && (is_generic || !rest.starts_with('<'))) continue;
    const size_t end = rest.find_first_of(is_quoted ? "\"\r\n" : ">\r\n", 1);
    if (end == std::string_view::npos || end == 1 || rest[end] == '\r' || rest[end] == '\n')
      continue;
    const IncludeStyle style = is_generic  ? IncludeStyle::generic_file
                               : is_quoted ? IncludeStyle::quotes
                                           : IncludeStyle::angles;
    includes.push_back({at + 1, rest.substr(1, end - 1), style});
    at += end;
  }
  return includes;
}

std::string with_runtime_header(std::string text) {
  for (const IncludeLine& include : find_includes(text)) {
    if (include.name != "hip/hip_runtime.h") continue;
    const size_t hash = text.rfind('#', include.offset);
    const size_t line = text.find_last_of("\r\n", hash) + 1;
    if (skip_blanks(text, line) == hash) return text;
  }
  return text.insert(0, "#include \"hip/hip_runtime.h\"" + std::string(line_ending(text)));
}

}  // namespace crosswarp::hipify
