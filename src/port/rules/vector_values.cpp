// CUDA's vector types are plain structs, and HIP's are classes whose constructors take one value
// for all components, or one for each. Initialisers are completed so that they mean what they did.
//
//   float4 v = {1};              ->   float4 v = {1, 0, 0, 0};
//   float4 v{x};                 ->   float4 v{crosswarp::first_component<float4>(x)};
//   float2 a[] = {1, 2, 3, 4};   ->   float2 a[] = {{1, 2}, {3, 4}};
#include <fmt/core.h>

#include "port/rules/rules.h"
#include "port/vector_types.h"

namespace crosswarp {
namespace {

const FindingKind vector_alignment({
    .id = "vector-alignment",
    .severity = Severity::note,
    .title = "a field is aligned more strictly under HIP",
    .help = "check code that depends on this struct's size or offsets, such as a file format",
    .explanation = "CUDA aligns double4, long4 and their kin to 16 bytes, and HIP to 32, so a "
                   "struct that holds one can grow.",
});

bool is_literal(const Source& source, TokenRange value) {
  const TokenIndex number = value.begin + source.is_any(value.begin, {"-", "+"});
  return number + 1 == value.end && source[number].kind == TokenKind::number;
}

std::vector<TokenRange> values_in(const Source& source, TokenIndex open) {
  std::vector<TokenRange> values = source.arguments(open);
  if (!values.empty() && values.back().empty()) values.pop_back();
  return values;
}

std::string zeros(size_t count) {
  std::string text;
  for (size_t i = 0; i < count; ++i) text += ", 0";
  return text;
}

void complete_vector(FileContext& context, TokenIndex open, std::string_view type) {
  const Source& source = context.source;
  const std::vector<TokenRange> values = values_in(source, open);
  const size_t components = vector_size(context, type);
  // Braces with statements in them are a body, as after a lambda's return type.
  if (values.empty() || values.size() > components ||
      source.find({open, source[open].match}, {";"}) != 0)
    return;
  for (size_t i = 0; i < values.size(); ++i) {
    const TokenIndex dot = values[i].begin;
    if (!source.is(dot, ".")) continue;
    if (!source.is(dot + 1, std::string_view("xyzw").substr(i, 1)) || !source.is(dot + 2, "="))
      return;
    context.replace({dot, dot + 3}, "");
  }
  const TokenRange last = values.back();
  if (values.size() == components) return;
  if (values.size() > 1 || is_literal(source, last) || source.is(last.begin, ".")) {
    context.insert_after(last.end - 1, zeros(components - values.size()));
  } else if (!source.is(last.begin, "crosswarp") &&
             !source.spelling(last.begin).starts_with("make_") &&
             source.find(last, {"...", "__VA_ARGS__"}) == 0 && !context.is_c() &&
             // A lone macro may stand for all the components.
             !(last.begin + 1 == last.end && source.spelling(last.begin).size() > 2 &&
               is_upper_case(source.spelling(last.begin)))) {
    context.insert_before(last.begin, fmt::format("crosswarp::first_component<{}>(", type));
    context.insert_after(last.end - 1, ")");
    context.need("vector_values.h", open);
  }
}

void complete_array(FileContext& context, TokenIndex open, std::string_view type, int rank) {
  const Source& source = context.source;
  const std::vector<TokenRange> values = values_in(source, open);
  if (std::all_of(values.begin(), values.end(),
                  [&](TokenRange value) { return is_literal(source, value); })) {
    if (rank > 1 && values.size() > 1) return;
    const size_t components = vector_size(context, type);
    for (size_t i = 0; i < values.size(); i += components) {
      const size_t count = std::min(components, values.size() - i);
      context.insert_before(values[i].begin, std::string(rank, '{'));
      context.insert_after(values[i + count - 1].end - 1,
                           zeros(components - count) + std::string(rank, '}'));
    }
    return;
  }
  for (const TokenRange value : values) {
    if (!source.is(value.begin, "{") || source[value.begin].match + 1 != value.end) continue;
    if (rank > 1) {
      complete_array(context, value.begin, type, rank - 1);
    } else {
      complete_vector(context, value.begin, type);
    }
  }
}

/// Completes the initialisers of the declaration that starts with `type`, and returns the names
/// of the single vectors that it declares.
std::vector<TokenIndex> port_declaration(FileContext& context, TokenIndex type) {
  constexpr int highest_rank = 8;
  const Source& source = context.source;
  std::vector<TokenIndex> plain_names;
  TokenIndex at = source.next(type);
  if (source.is(at, "const")) at = source.next(at);
  while (source.is_identifier(at)) {
    const TokenIndex name = at;
    int rank = 0;
    for (at = source.next(at); source.is(at, "["); at = source.after(at)) ++rank;
    if (rank == 0 && source.is_any(at, {";", ",", "=", "{"})) plain_names.push_back(name);
    if (source.is(at, "=")) at = source.next(at);
    if (source.is(at, "{") && rank == 0) complete_vector(context, at, source.spelling(type));
    if (source.is(at, "{") && rank > 0 && rank <= highest_rank)
      complete_array(context, at, source.spelling(type), rank);
    if (source.is_any(source[type].parent, {"(", "["}) || source.is_any(type - 1, {"<", ","}) ||
        source.is(at, "("))
      break;
    while (at != 0 && !source.is_any(at, {",", ";", "}", "<"})) at = source.after(at);
    at = source.is(at, ",") ? source.next(at) : 0;
  }
  return plain_names;
}

/// A constructor's `field{1}`, and `variable = {0};`.
void port_later_braces(FileContext& context, const std::map<std::string_view, TokenIndex>& vectors,
                       const std::set<TokenIndex>& declarators) {
  const Source& source = context.source;
  for (const TokenIndex at : source.identifiers()) {
    const bool is_assigned = source.is(at + 1, "=") && source.is(at + 2, "{");
    const TokenIndex open = is_assigned ? at + 2 : at + 1;
    if (!source.is(open, "{")) continue;
    const auto type = vectors.find(source.spelling(at));
    if (type == vectors.end() || type->second > at || declarators.contains(at) ||
        declaration_at(source, at))
      continue;
    const TokenIndex scope = source[type->second].parent;
    const bool in_scope = scope == 0 || at < source[scope].match;
    const bool is_initialiser = !is_assigned && source.is_any(at - 1, {":", ","}) &&
                                source.is_any(source.after(open), {",", "{"});
    if (is_initialiser || (is_assigned && in_scope &&
                           source.is_any(source.previous(at), {";", "{", "}", ")", "else"}))) {
      complete_vector(context, open, source.spelling(type->second));
    }
  }
}

}  // namespace

void port_vector_values(FileContext& context) {
  const Source& source = context.source;
  if (context.role == FileRole::hip_unit) return;
  note_vector_aliases(context);
  std::vector<TokenIndex> types;
  std::set<std::string_view> own_types;
  for (const TokenIndex at : vector_mentions(context)) {
    if (source.is_any(at - 1, {"::", ".", "->"})) continue;
    const std::optional<DeclarationKind> kind = declaration_at(source, at);
    if (kind && context.is_live(at) &&
        (kind != DeclarationKind::alias || components_of(source.spelling(at)) != 0))
      own_types.insert(source.spelling(at));
    if (!kind && !context.branches.state_at(at).is_hip) types.push_back(at);
  }
  context.facts.uses_vectors = !types.empty();
  const bool is_cuda = context.is_device_unit() || context.facts.mentions_device_code ||
                       context.facts.included_libraries != 0 ||
                       context.view.vector_aliases.contains("float4");
  if (!is_cuda) return;

  std::map<std::string_view, TokenIndex> vectors;
  std::set<TokenIndex> declarators;
  for (const TokenIndex type : types) {
    const std::string_view spelled = source.spelling(type);
    if (own_types.contains(spelled)) continue;
    const Directive* directive = source.directive_of(type);
    if (directive != nullptr && type < directive->body) continue;
    if (source.is(type - 1, "struct") && !source.is(type + 1, ";"))
      context.replace({type - 1, type + 1}, std::string(spelled));
    if (source.is(type + 1, "{") &&
        !source.is_any(type - 1, {"->", "public", "private", "protected"}) &&
        scope_opened_by(source, type + 1).kind == ScopeKind::block) {
      complete_vector(context, type + 1, spelled);
    }
    for (const TokenIndex name : port_declaration(context, type)) {
      vectors[source.spelling(name)] = type;
      declarators.insert(name);
      if (spelled.ends_with("double4") || spelled.ends_with("long4")) {
        if (scope_opened_by(source, source[type].parent).kind != ScopeKind::record) continue;
        context.report_once(vector_alignment, type,
                            fmt::format("HIP aligns {} to 32 bytes", spelled));
      }
    }
  }
  if (!vectors.empty()) port_later_braces(context, vectors, declarators);
}

}  // namespace crosswarp
