// Ported code sees a warp of 32 lanes, however it asks. HIP's names would answer with the size of
// the wave, which is 64 on AMD's data-centre GPUs.
//
//   threadIdx.x % warpSize             ->   threadIdx.x % crosswarp::warpSize
//   properties.warpSize                ->   CROSSWARP_WARP_SIZE_OF(properties)
//   cudaDeviceGetAttribute(&n, a, 0)   ->   crosswarp_device_attribute(&n, a, 0)
//
// The last applies only where the attribute is, or may be, the warp size.
#include <algorithm>
#include <unordered_map>

#include "port/rules/rules.h"

namespace crosswarp {
namespace {

constexpr std::string_view warp_size_header = "warp_size.h";

const FindingKind warp_size_member({
    .id = "warp-size",
    .severity = Severity::warning,
    .title = "a device's warpSize is 64 on some AMD GPUs",
    .help = "if this is a device's properties, use 32, which is what the ported kernels see",
    .explanation = "Reads of a device's warpSize are ported to give 32. This one could not be "
                   "rewritten, so it gives the size of the wave.",
});

/// The first token of the postfix expression that ends at `last`, or 0.
TokenIndex start_of_operand(const Source& source, TokenIndex last) {
  const auto ends_operand = [&](TokenIndex at) {
    if (source.is(at, ")")) {
      return source.is_closer(at) && !source.is_any(source.before(at), {"if", "while", "for"});
    }
    return source.is(at, "]") || (source.is_identifier(at) &&
                                  !source.is_any(at, {"return", "else", "do", "case", "sizeof"}));
  };
  for (TokenIndex at = last; ends_operand(at);) {
    if (!source.is_identifier(at)) {
      if (!source.is_closer(at)) return 0;
      const TokenIndex open = source[at].match;
      at = source.previous(open);
      const TokenIndex less = source.opening_angle(at);
      if (less != 0 && source[at].end() == source[open].offset) at = source.previous(less);
      // Parentheses before parentheses are far more often a cast than a call's callee.
      if (!ends_operand(at) || (source.is(open, "(") && source.is(at, ")"))) return open;
      continue;
    }
    const TokenIndex joint = source.previous(at);
    if (!source.is_any(joint, {".", "->", "::", "##"})) return at;
    at = source.previous(joint);
    if (const TokenIndex less = source.opening_angle(at)) at = source.previous(less);
    if (source.is(joint, "::") && !ends_operand(at)) return joint;
  }
  return 0;
}

class WarpSizePorter {
 public:
  WarpSizePorter(FileContext& context, const Name* name)
      : context_(context), source_(context.source) {
    for (const auto* names : {&context.view.own_names, &std::as_const(context.facts.own_names)}) {
      for (const OwnName& own : *names) {
        if (own.name == name && !own.scope.empty()) owners_.insert(own.scope);
      }
    }
  }

  void port(TokenIndex token) {
    const Directive* directive = source_.directive_of(token);
    const bool is_macro_name = directive != nullptr && directive->kind != DirectiveKind::define;
    if (is_macro_name || source_.is(token - 1, "##") || source_.is(token + 1, "##") ||
        source_.is(token - 1, "#") || source_.is(source_.next(token), "(")) {
      return;
    }
    const TokenIndex left = source_.previous(token);
    if (source_.is_any(left, {".", "->"})) {
      port_member(left, token);
    } else if (!is_qualified(token) && !may_be_inherited() && !context_.is_c()) {
      context_.replace(token, "crosswarp::warpSize");
      context_.need(warp_size_header, token);
    }
  }

 private:
  bool is_qualified(TokenIndex token) const {
    const TokenIndex colons = source_.previous(token);
    if (!source_.is(colons, "::")) return false;
    const TokenIndex left = source_.previous(colons);
    if (source_.is(left, ">")) return source_[left].end() == source_[colons].offset;
    return source_.is_identifier(left) && !source_.is(left, "return");
  }

  /// CUDA's variable exists only in device code, so in host code the project's member is meant.
  bool may_be_inherited() const {
    return !owners_.empty() && !context_.facts.mentions_device_code && !context_.is_device_unit() &&
           !context_.settings.tree.entries[context_.file].path.ends_with(".cuh");
  }

  /// Whether the nearest declaration of `object` above it gives it a class of the project's that
  /// has a warpSize. Calls must come in the order of the file.
  bool is_own_object(TokenIndex object) {
    if (source_.is(object, "this")) return true;
    if (owners_.empty()) return false;
    const std::span<const TokenIndex> identifiers = source_.identifiers();
    for (; scanned_ < identifiers.size() && identifiers[scanned_] < object; ++scanned_) {
      const TokenIndex at = identifiers[scanned_];
      TokenIndex type = source_.previous(at);
      while (source_.is_any(type, {"*", "&", "&&", "const"})) type = source_.previous(type);
      if (source_.is_identifier(type) &&
          source_.is_any(at + 1, {";", ",", ")", "=", "[", "{", "("}) &&
          !source_.is(type, "return")) {
        is_own_[source_.spelling(at)] = owners_.contains(source_.spelling(type));
      }
    }
    return is_own_[source_.spelling(object)];
  }

  void port_member(TokenIndex access, TokenIndex token) {
    const TokenIndex last = source_.previous(access);
    const TokenIndex right = source_.next(token);
    const bool is_written = source_.is_any(right, {"=", "+=", "-=", "*=", "/=", "++", "--"});
    if (is_written || source_.is_any(last, {"{", ","}) || is_own_object(last)) return;
    const TokenIndex first = start_of_operand(source_, last);
    const TokenIndex sign = source_.previous(first);
    const bool is_addressed =
        source_.is(sign, "&") && source_.is_any(source_.previous(sign), {"(", ",", "=", "return"});
    if (first == 0 || is_addressed || access + 1 != token) {
      if (owners_.empty())
        context_.report(warp_size_member, token, "this warpSize is left as it was");
      return;
    }
    context_.insert_before(
        first, source_.is(access, "->") ? "CROSSWARP_WARP_SIZE_OF(*" : "CROSSWARP_WARP_SIZE_OF(");
    context_.replace({access, token + 1}, ")");
    context_.need(warp_size_header, first);
  }

  FileContext& context_;
  const Source& source_;
  std::set<std::string, std::less<>> owners_;  ///< The project's scopes that declare a warpSize.
  std::unordered_map<std::string_view, bool> is_own_;
  size_t scanned_ = 0;
};

bool may_ask_for_warp_size(const FileContext& context, TokenIndex function) {
  const Source& source = context.source;
  const TokenIndex open = source.next(function);
  if (!source.is(open, "(")) return true;
  const std::vector<TokenRange> arguments = source.arguments(open);
  if (arguments.size() != 3 || arguments[1].begin + 1 != arguments[1].end) return true;
  const Name* attribute = context.settings.names.find(source.spelling(arguments[1].begin));
  return attribute == nullptr || attribute->hip == "hipDeviceAttributeWarpSize";
}

}  // namespace

void port_warp_size(FileContext& context) {
  std::optional<WarpSizePorter> porter;
  for (const auto& [token, name] : context.uses) {
    const bool is_query = name->hip == "hipDeviceGetAttribute";
    if ((!is_query && name->cuda != "warpSize") || name->is_user_mapping) continue;
    if (context.role == FileRole::hip_unit || context.branches.state_at(token).is_hip) continue;
    if (!is_query) {
      if (!porter) porter.emplace(context, name);
      porter->port(token);
    } else if (may_ask_for_warp_size(context, token) && !context.is_replaced(token) &&
               !declaration_at(context.source, token)) {
      context.replace(token, "crosswarp_device_attribute");
      context.need(warp_size_header, token);
    }
  }
}

}  // namespace crosswarp
