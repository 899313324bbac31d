#include "base/terminal_text.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/text.h"

namespace crosswarp {

std::string painted(std::string_view text, std::string_view style, Colour colour) {
  return colour == Colour::on ? fmt::format("\033[{}m{}\033[0m", style, text) : std::string(text);
}

std::string_view style_of(Severity severity) {
  return severity == Severity::error ? "1;31" : severity == Severity::warning ? "1;35" : "1;36";
}

std::string printable(std::string_view text) {
  std::string out = to_utf8(text);
  std::replace_if(
      out.begin(), out.end(),
      [](unsigned char byte) { return (byte < ' ' && byte != '\t') || byte == 0x7f; }, '?');
  return out;
}

}  // namespace crosswarp
