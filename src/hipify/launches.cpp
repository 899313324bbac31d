// A launch is taken apart on tokens and changed by small insertions, so that its spacing, its
// comments and any launch in its arguments survive. One that a macro completes stays as it is.
#include "hipify/launches.h"

#include <fmt/core.h>

#include "base/lines.h"
#include "hipify/words.h"
#include "port/rules/launches.h"
#include "port/rules/rules.h"

namespace crosswarp::hipify {
namespace {

bool is_kernel_word(const Source& source, TokenIndex at) {
  return source.is_identifier(at) &&
         !source.is_any(at, {"if", "else", "for", "while", "do", "switch", "return", "constexpr"});
}

/// Whether a call, a subscript or a `::` after this token continues one expression.
bool ends_operand(const Source& source, TokenIndex at) {
  if (!source.is(at, ")")) return is_kernel_word(source, at) || source.is_any(at, {"]", ">", ">>"});
  const TokenIndex callee = source.before(at);
  return !source.is_any(callee, {"_Pragma", "__pragma"}) &&
         (!source.is_identifier(callee) || is_kernel_word(source, callee));
}

/// The first token of the expression that ends at `at`, such as `ns::k<T>` or `table[i]`; or 0.
TokenIndex kernel_start(const Source& source, TokenIndex at) {
  constexpr int longest_name_parts = 200;
  for (int step = 0; at != 0 && step < longest_name_parts; ++step) {
    if (source.is_any(at, {")", "]"}) && source.is_closer(at)) {
      at = source[at].match;
      if (!ends_operand(source, source.previous(at))) return at;
      at = source.previous(at);
    } else if (source.spelling(at).starts_with('>')) {
      at = source.previous(source.opening_angle(at));
    } else if (source.is_identifier(at) || source[at].kind == TokenKind::number) {
      TokenIndex link = source.previous(at);
      if (source.is(link, "template")) link = source.previous(link);
      if (!source.is_any(link, {"::", "##", ".", "->"})) return at;
      at = source.previous(link);
      // In `TRACE() ::k<<<...` the colons start the name.
      const bool is_macro_call = source.is(at, ")") && !source.is(source.before(at), "decltype");
      if (source.is(link, "::") && (is_macro_call || !ends_operand(source, at))) return link;
    } else {
      break;
    }
  }
  return 0;
}

/// The last token of the template arguments that open at `less`; 0 for a comparison.
TokenIndex template_end(const Source& source, TokenIndex less, TokenIndex end) {
  if (!source.is(less, "<") || !source.is_identifier(less - 1)) return 0;
  const TokenIndex greater = source.closing_angle(less);
  if (greater == 0 || greater >= end) return 0;
  if (greater + 1 != end && !source.is_any(greater + 1, {"(", "{", "::", ",", "*", "/", "+", "%"}))
    return 0;
  for (TokenIndex at = less; at != 0 && at < greater; at = source.after(at)) {
    if (source.is(at, "?")) return 0;
  }
  return greater;
}

struct Setting {
  TokenRange tokens;
  bool has_comma = false;  ///< Outside parentheses, where it would split a macro's argument.
};

std::vector<Setting> split_settings(const Source& source, TokenRange configuration) {
  std::vector<Setting> settings{{configuration}};
  TokenIndex nested_until = 0;
  for (TokenIndex at = configuration.begin; at < configuration.end; ++at) {
    if (source.is(at, ",") && at > nested_until) {
      settings.back().tokens.end = at;
      settings.push_back({{at + 1, configuration.end}});
    } else if (source.is(at, ",")) {
      settings.back().has_comma = true;
    } else if (source.is(at, "(") && source.is_opener(at)) {
      at = source[at].match;
    } else if (at > nested_until) {
      nested_until =
          source.is_opener(at) ? source[at].match : template_end(source, at, configuration.end);
    }
  }
  return settings;
}

void enclose(const Source& source, TokenRange range, std::string before, std::string after,
             std::vector<Edit>& edits) {
  edits.push_back(Edit::insert(source[range.begin].offset, std::move(before), "launches"));
  edits.push_back(Edit::insert(source[range.end - 1].end(), std::move(after), "launches"));
}

void wrap_settings(const Source& source, std::span<const Setting> settings, LaunchStyle style,
                   std::vector<Edit>& edits) {
  for (size_t i = 0; i < settings.size(); ++i) {
    const auto [tokens, has_comma] = settings[i];
    if (i < 2 && source.is(tokens.begin, "{")) {
      enclose(source, tokens, "dim3(dim3", ")", edits);
    } else if (i < 2 && style == LaunchStyle::pytorch) {
      enclose(source, tokens, "dim3(", ")", edits);
    } else if (has_comma) {
      enclose(source, tokens, "(", ")", edits);
    }
  }
}

bool is_well_formed(std::span<const Setting> settings) {
  return settings.size() >= 2 && settings.size() <= 4 &&
         std::ranges::none_of(settings, [](const Setting& s) { return s.tokens.empty(); });
}

/// Puts `text` in the place of the run's first token, and drops the others.
void replace_chevrons(const Source& source, TokenRange run, std::string text,
                      std::vector<Edit>& edits) {
  for (TokenIndex at = run.begin; at < run.end; ++at) {
    edits.push_back(
        Edit::replace(source[at].offset, source[at].length, std::exchange(text, {}), "launches"));
  }
}

class LaunchRewriter {
 public:
  LaunchRewriter(std::string_view text, LaunchStyle style)
      : source_(text), lines_(text), style_(style) {}

  RewrittenLaunches run() && {
    for (const Launch& launch : find_launches(source_)) {
      const Directive* directive = source_.directive_of(launch.open);
      if (directive != nullptr && directive->kind != DirectiveKind::define) continue;
      if (!rewrite(launch)) result_.lines_left.push_back(line_of(launch));
    }
    Result<std::string> text = apply_edits(source_.text(), std::move(edits_));
    result_.text = text ? std::move(*text) : std::string(source_.text());
    return std::move(result_);
  }

 private:
  uint32_t line_of(const Launch& launch) const {
    return lines_.line_of(source_[launch.open].offset);
  }

  bool refuse(const Launch& launch, std::string_view why) {
    if (result_.fault.empty()) result_.fault = fmt::format("line {}: {}", line_of(launch), why);
    return false;
  }

  bool rewrite(const Launch& launch) {
    const TokenRange configuration = launch.configuration;
    const bool is_in_macro = source_[launch.open].directive != 0;
    if (configuration.end == 0) return !is_in_macro && refuse(launch, "no kernel end found");
    const std::vector<Setting> settings = split_settings(source_, configuration);
    const bool may_expand = source_.find(configuration, {"__VA_ARGS__"}) != 0 ||
                            (settings.size() == 1 && !configuration.empty() &&
                             (is_in_macro || is_upper_case(source_.spelling(configuration.begin))));
    const TokenIndex open = arguments_after(configuration.end);
    if (may_expand || open == 0) return false;
    const TokenRange kernel{kernel_start(source_, source_.previous(launch.open)), launch.open};
    if (kernel.begin == 0 || kernel.begin <= done_ || !is_one_piece({kernel.begin, open + 1}))
      return false;
    if (!is_well_formed(settings))
      return refuse(launch, "a launch takes a grid, a block, and at most a size and a stream");

    std::vector<Edit> edits;
    const bool is_template = source_.find(kernel, {"<"}) != 0;
    const std::string_view wrapper = style_ == LaunchStyle::pytorch ? "("
                                     : is_template                  ? "HIP_KERNEL_NAME("
                                                                    : "";
    enclose(source_, kernel, fmt::format("hipLaunchKernelGGL({}", wrapper),
            wrapper.empty() ? "" : ")", edits);
    replace_chevrons(source_, {launch.open, configuration.begin}, ", ", edits);
    wrap_settings(source_, settings, style_, edits);
    std::string rest = std::string(", 0, 0").substr(3 * (settings.size() - 2));
    if (source_.next(open) != source_[open].match) rest += ", ";
    replace_chevrons(source_, {configuration.end, open + 1}, std::move(rest), edits);
    record(source_[kernel.begin].offset, source_[open].end(), std::move(edits));
    done_ = open;
    return true;
  }

  /// The `(` after the closing chevrons; 0 if there is none, or if they close a template too.
  TokenIndex arguments_after(TokenIndex at) const {
    size_t chevrons = 0;
    while (chevrons < 3 && source_.spelling(at).starts_with('>'))
      chevrons += source_.spelling(at++).size();
    return chevrons == 3 && source_.is(at, "(") && source_.is_opener(at) ? at : 0;
  }

  /// False if an #if chooses between kernels or configurations.
  bool is_one_piece(TokenRange range) const {
    for (TokenIndex at = range.begin; at < range.end; ++at) {
      if (source_[at].directive != source_[range.begin].directive) return false;
    }
    return true;
  }

  void record(uint32_t begin, uint32_t end, std::vector<Edit> edits) {
    edits_.insert(edits_.end(), edits.begin(), edits.end());
    for (Edit& edit : edits) edit.offset -= begin;
    Result<std::string> head =
        apply_edits(source_.text().substr(begin, end - begin), std::move(edits));
    if (head) result_.heads.push_back(std::move(*head));
  }

  const Source source_;
  const LineIndex lines_;
  const LaunchStyle style_;
  std::vector<Edit> edits_;
  TokenIndex done_ = 0;
  RewrittenLaunches result_;
};

}  // namespace

RewrittenLaunches rewrite_launches(std::string_view text, LaunchStyle style) {
  const auto has = [&](std::string_view part) { return find_part(text, part) != text.npos; };
  if (!has("<<<") && !has("<< <")) return {std::string(text)};
  return LaunchRewriter(text, style).run();
}

Result<std::string> with_dim3(std::string_view configuration) {
  const Source source(configuration);
  const std::vector<Launch> launches = find_launches(source);
  const std::vector<Setting> settings =
      split_settings(source, launches.empty() ? TokenRange() : launches[0].configuration);
  if (!is_well_formed(settings))
    return Error{fmt::format("{} is not of the form <<<grid, block>>>", configuration), {}};
  std::vector<Edit> edits;
  wrap_settings(source, std::span(settings).first(2), LaunchStyle::pytorch, edits);
  return apply_edits(configuration, std::move(edits));
}

}  // namespace crosswarp::hipify
