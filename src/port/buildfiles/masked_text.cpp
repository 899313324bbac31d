#include "port/buildfiles/masked_text.h"

#include "base/text.h"

namespace crosswarp {
namespace {

/// Stands on both sides of a reference's number.
constexpr char mask_fence = '\x01';

size_t bracketed_length(std::string_view text, size_t at) {
  const char open = text[at];
  const char close = open == '(' ? ')' : open == '{' ? '}' : '>';
  for (size_t depth = 0; at < text.size(); ++at) {
    if (text[at] == open) ++depth;
    if (text[at] == close && --depth == 0) return at + 1;
  }
  return text.size();
}

}  // namespace

size_t Masks::reference_length(std::string_view text) const {
  if (text[0] == mask_fence) return 1;
  // What protects a dollar from the shell must survive too, as in -rpath,\$$ORIGIN.
  if (text.starts_with("\\$")) return 2;
  if (text.starts_with("'$$") || text[0] == '`') return text.find(text[0], 1) + 1;
  if (text.starts_with("${")) return bracketed_length(text, 1);
  if (syntax_ == BuildSyntax::make) return text.starts_with("$(") ? bracketed_length(text, 1) : 0;
  if (text.starts_with("$ENV{")) return bracketed_length(text, 4);
  return text.starts_with("$<") ? bracketed_length(text, 1) : 0;
}

std::string Masks::hide(std::string_view text) {
  std::string masked;
  while (!text.empty()) {
    const size_t length = reference_length(text);
    if (length == 0) {
      masked += text[0];
    } else {
      masked += mask_fence + std::to_string(references_.size()) + mask_fence;
      references_.push_back(text.substr(0, length));
    }
    text.remove_prefix(std::max<size_t>(length, 1));
  }
  return masked;
}

std::string_view Masks::take_reference(std::string_view& masked) const {
  if (!masked.starts_with(mask_fence)) return {};
  masked.remove_prefix(1);
  const uint64_t number = parse_unsigned(take_until(masked, mask_fence)).value_or(UINT64_MAX);
  return number < references_.size() ? references_[number] : std::string_view();
}

std::string Masks::restore(std::string_view masked,
                           const std::function<std::string(std::string_view)>& spell) const {
  std::string text;
  while (!masked.empty()) {
    if (masked[0] == mask_fence) {
      const std::string_view reference = take_reference(masked);
      text += spell ? spell(reference) : std::string(reference);
    } else {
      text += masked[0];
      masked.remove_prefix(1);
    }
  }
  return text;
}

}  // namespace crosswarp
