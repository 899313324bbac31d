// The standard's algorithm, cut down: substitute the arguments, paste, and scan the result again,
// with the macros being expanded switched off. A budget bounds the work for each call.
#include "syntax/macros.h"

#include <algorithm>

namespace crosswarp {
namespace {

struct Piece {
  Paste token;
  bool is_pasted = false;
};

using Pieces = std::vector<Piece>;

Piece piece_at(const Source& source, TokenIndex token) {
  return {{std::string(source.spelling(token)), &source, token}};
}

/// Splits the arguments of the call whose `(` is `pieces[at]`, and moves `at` to its `)`.
std::vector<Pieces> take_arguments(const Pieces& pieces, size_t& at) {
  std::vector<Pieces> arguments(1);
  for (int depth = 1; ++at < pieces.size();) {
    const std::string& text = pieces[at].token.text;
    depth += text == "(" ? 1 : text == ")" ? -1 : 0;
    if (depth == 0) break;
    if (depth == 1 && text == ",") {
      arguments.emplace_back();
    } else {
      arguments.back().push_back(pieces[at]);
    }
  }
  return arguments;
}

}  // namespace

class PasteExpander::Expansion {
 public:
  explicit Expansion(const PasteExpander& expander) : macros_(expander.macros_) {}

  Pieces pasted_macros;

  Pieces expand(const Pieces& pieces) {
    Pieces out;
    if (++depth_ > max_depth) budget_ = 0;
    for (size_t at = 0; at < pieces.size() && budget_ > 0; ++at, --budget_) {
      const std::string_view name = pieces[at].token.text;
      auto [macro, last] = macros_.equal_range(name);
      const bool is_called = at + 1 < pieces.size() && pieces[at + 1].token.text == "(";
      if (macro == last || std::find(active_.begin(), active_.end(), name) != active_.end() ||
          (takes_arguments(macro->second) && !is_called)) {
        out.push_back(pieces[at]);
        continue;
      }
      // The pasted name counts even where it is a macro, as it is once a port has aliased it.
      if (pieces[at].is_pasted) pasted_macros.push_back(pieces[at]);
      std::vector<Pieces> arguments;
      if (takes_arguments(macro->second)) arguments = take_arguments(pieces, ++at);
      for (; macro != last; ++macro) {
        const Pieces body = substitute(macro->second, arguments);
        active_.push_back(name);
        for (Piece& piece : expand(body)) out.push_back(std::move(piece));
        active_.pop_back();
      }
    }
    --depth_;
    return out;
  }

 private:
  static constexpr int max_depth = 64;

  static bool takes_arguments(const Macro& macro) {
    return macro.directive->body > macro.directive->operand() + 1;
  }

  /// What the token of the body stands for, if it is a parameter.
  static std::optional<Pieces> argument_for(const Macro& macro, TokenIndex token,
                                            const std::vector<Pieces>& arguments) {
    const Source& source = *macro.source;
    size_t position = 0;
    for (TokenIndex at = macro.directive->operand() + 2; at < macro.directive->body; ++at) {
      position += source.is(at, ",");
      const bool is_rest = source.is(at, "...") && source.is(token, "__VA_ARGS__");
      if (!is_rest && !(source.is_identifier(at) && source.is(at, source.spelling(token))))
        continue;
      Pieces value;
      for (size_t i = position; i < arguments.size() && (is_rest || i == position); ++i) {
        if (i != position) value.push_back({{",", &source, token}});
        value.insert(value.end(), arguments[i].begin(), arguments[i].end());
      }
      return value;
    }
    return std::nullopt;
  }

  /// What a token of the body becomes. An argument is expanded first, unless it is pasted.
  Pieces value_of(const Macro& macro, TokenIndex token, const std::vector<Pieces>& arguments) {
    const Source& source = *macro.source;
    std::optional<Pieces> argument = argument_for(macro, token, arguments);
    if (!argument) return {piece_at(source, token)};
    if (source.is(token - 1, "##") || source.is(token + 1, "##")) return std::move(*argument);
    return expand(*argument);
  }

  Pieces substitute(const Macro& macro, const std::vector<Pieces>& arguments) {
    const Source& source = *macro.source;
    Pieces out;
    bool left_is_empty = true;
    for (TokenIndex at = macro.directive->body; at < macro.directive->end && budget_ > 0; ++at) {
      if (source.is(at, "##") || source.is(at - 1, "#")) continue;
      const bool joins_left = source.is(at - 1, "##");
      const Pieces value = value_of(macro, at, arguments);
      auto rest = value.begin();
      if (joins_left && !left_is_empty && rest != value.end()) {
        out.back().token.text += (rest++)->token.text;
        out.back().is_pasted = true;
        budget_ -= static_cast<int>(out.back().token.text.size());
      }
      out.insert(out.end(), rest, value.end());
      left_is_empty = value.empty() && (!joins_left || left_is_empty);
      budget_ -= static_cast<int>(value.size());
    }
    return out;
  }

  const std::unordered_multimap<std::string_view, Macro>& macros_;
  std::vector<std::string_view> active_;
  int depth_ = 0;
  int budget_ = 50'000;
};

PasteExpander::PasteExpander(std::span<const Source* const> sources) {
  std::unordered_multimap<std::string_view, std::string_view> mentioned_by;
  for (const Source* source : sources) {
    for (const Directive& directive : source->directives()) {
      if (directive.kind != DirectiveKind::define || directive.operand() >= directive.end) continue;
      const std::string_view name = source->spelling(directive.operand());
      macros_.emplace(name, Macro{source, &directive});
      for (TokenIndex at = directive.body; at < directive.end; ++at) {
        if (source->is_identifier(at) || source->is(at, "##"))
          mentioned_by.emplace(source->spelling(at), name);
      }
    }
  }
  for (std::vector<std::string_view> pending = {"##"}; !pending.empty();) {
    auto [mention, last] = mentioned_by.equal_range(pending.back());
    for (pending.pop_back(); mention != last; ++mention) {
      if (pasting_.insert(mention->second).second) pending.push_back(mention->second);
    }
  }
}

void PasteExpander::for_each_paste(
    const Source& source, const std::function<void(TokenIndex, const Paste&)>& visit) const {
  for (TokenIndex at = 1; at < source.end(); ++at) {
    const Directive* directive = source.directive_of(at);
    if (!source.is_identifier(at) || !pasting_.contains(source.spelling(at)) ||
        (directive != nullptr && at < directive->body)) {
      continue;
    }
    const TokenIndex call = at;
    if (source.is(at + 1, "(") && source.is_opener(at + 1)) at = source[at + 1].match;
    Pieces pieces;
    for (TokenIndex part = call; part <= at; ++part) pieces.push_back(piece_at(source, part));
    Expansion expansion(*this);
    pieces = expansion.expand(pieces);
    pieces.insert(pieces.end(), expansion.pasted_macros.begin(), expansion.pasted_macros.end());
    for (const Piece& piece : pieces) {
      if (piece.is_pasted) visit(call, piece.token);
    }
  }
}

}  // namespace crosswarp
