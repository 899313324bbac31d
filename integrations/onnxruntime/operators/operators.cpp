// `judge` and `lower` look each node up in one table. A node that ends a pattern is lowered as the
// whole pattern; the nodes that it supersedes are then dropped, unless something else reads them.
#include "operators/operators.h"

#include <algorithm>
#include <utility>

#include "operators/patterns.h"
#include "operators/table.h"

namespace crosswarp::onnx {
namespace {

/// A later form of an operator may mean something else.
constexpr int newest_opset = 28;
constexpr size_t most_axes = 8;

struct Entry {
  const Family* family = nullptr;
  const Operator* op = nullptr;
};

Entry look_up(const Node& node) {
  static const Families families = [] {
    Families all;
    for (const auto add : {add_elementwise, add_shapes, add_reductions, add_norms, add_products,
                           add_windows, add_attention}) {
      add(all);
    }
    return all;
  }();
  for (const Family& family : families) {
    for (const Operator& op : family.operators) {
      if (op.name == node.op && family.domain == node.domain) return {&family, &op};
    }
  }
  return {};
}

bool is_read(const Model& model, int value) {
  return value != absent &&
         (model.values[value].is_output || !model.values[value].consumers.empty());
}

bool is_setting(const Operator& op, size_t place) {
  return std::ranges::count(op.settings, place) != 0;
}

std::string check_ports(const Candidate& candidate, const Operator& op, Types types) {
  std::vector<int> values;
  for (size_t place = 0; place < candidate.node.inputs.size(); ++place) {
    if (!is_setting(op, place)) values.push_back(candidate.node.inputs[place]);
  }
  for (const int output : candidate.node.outputs) {
    if (is_read(candidate.model, output)) values.push_back(output);
  }
  for (const int index : values) {
    if (index == absent) continue;
    const Value& value = candidate.model.values[index];
    if (std::string why = check_type(value.type, types); !why.empty()) return why;
    if (value.dims && value.dims->size() > most_axes) return "a tensor has more than 8 axes";
  }
  return "";
}

bool can_fold(const Candidate& candidate, Folds folds) {
  for (size_t place = 0; place < candidate.node.inputs.size(); ++place) {
    if (!candidate.is_known(place)) return false;
  }
  return folds == Folds::always ||
         (folds == Folds::integers && is_wide_integer(candidate.in(0).type));
}

Order order_for_readers(const Model& model, int index, size_t rank) {
  const Value& value = model.values[index];
  if (value.is_output || value.consumers.size() != 1) return row_major(rank);
  const Node& reader = model.nodes[value.consumers[0]];
  const Dims axes = reader.list("perm");
  Order order = row_major(rank);
  if (reader.op != "Transpose" ||
      !std::is_permutation(axes.begin(), axes.end(), order.begin(), order.end(),
                           [](auto a, auto b) { return std::cmp_equal(a, b); })) {
    return order;
  }
  order = order_for_readers(model, reader.output(0), rank);
  for (size_t& axis : order) axis = axes[axis];
  return order;
}

}  // namespace

bool Candidate::is_known(size_t place) const {
  return !has(place) || known[node.input(place)] != Known::when_running;
}

std::optional<Dims> Candidate::integers(size_t place) const {
  const ArrayPtr array = has(place) ? in(place).constant : nullptr;
  if (!array || array->bytes.size() != volume(array->dims) * size_in_bytes(array->type)) {
    return std::nullopt;
  }
  return integers_of(known_term(array));
}

bool Candidate::gives(size_t place) const { return is_read(model, node.output(place)); }

const Term& Call::operator[](size_t place) const {
  static const Term left_out;
  return node.input(place) == absent ? left_out : terms[node.input(place)];
}

Dims Call::integers(size_t place, std::string_view attribute) const {
  return (*this)[place] ? integers_of((*this)[place]) : node.list(attribute);
}

bool Call::gives(size_t place) const { return is_read(model, node.output(place)); }

void Call::give(size_t place, const Term& term) const {
  if (!gives(place)) return;
  terms[node.output(place)] = build.cast(term, model.values[node.output(place)].type);
}

Order Call::wanted_order(size_t place, size_t rank) const {
  return gives(place) ? order_for_readers(model, node.output(place), rank) : row_major(rank);
}

std::string check_type(ElementType type, Types types) {
  using enum ElementType;
  if (type == float32 || type == float16 || type == boolean) return "";
  const bool is_small = type == int8 || type == uint8;
  const bool is_wide = is_wide_integer(type) || type == float64;
  if ((is_small && types != Types::reals) || (is_wide && types == Types::any)) return "";
  return "its type is " + std::string(name_of(type)) +
         (is_small || is_wide ? ", and the engines compute in floats" : "");
}

Verdict judge(const Model& model, const Node& node, std::span<const Known> known, const Target&) {
  const auto [family, op] = look_up(node);
  if (!op) return {"the operator is not implemented"};
  if (node.version < op->oldest_opset || node.version > newest_opset) {
    return {"its form of opset " + std::to_string(node.version) + " is not implemented"};
  }
  const Candidate candidate{model, node, known};
  const bool folds = can_fold(candidate, family->folds);
  Verdict verdict{check_ports(candidate, *op, folds ? Types::any : op->types),
                  folds ? Work::on_host : family->work};
  if (verdict.why_not.empty() && !folds && op->check) verdict.why_not = op->check(candidate);
  for (size_t place = 0; place < node.inputs.size(); ++place) {
    if (candidate.has(place) && (folds || is_setting(*op, place))) {
      verdict.needs_contents.push_back(place);
    }
  }
  return verdict;
}

Outcome<Lowered> lower(const Model& subgraph, std::span<const Input> inputs, const Target& target) {
  Builder build;
  Terms terms(subgraph.values.size());
  std::string place = "the inputs";
  try {
    for (size_t index = 0; index < terms.size(); ++index) {
      if (const ArrayPtr& array = subgraph.values[index].constant) terms[index] = known_term(array);
    }
    for (size_t index = 0; index < inputs.size(); ++index) {
      const Value& value = subgraph.values[subgraph.inputs[index]];
      terms[subgraph.inputs[index]] =
          inputs[index].contents ? known_term(inputs[index].contents)
                                 : build.input(index, value.name, value.type, inputs[index].dims);
    }
    for (const Node& node : subgraph.nodes) {
      place = describe(node);
      build.begin_node(node.name);
      const Call call{build, subgraph, terms, node};
      const Operator* op = look_up(node).op;
      require(op != nullptr, "the operator is not implemented");
      // The plain form goes first, as it checks the shapes.
      const Term plain = op->lower(call);
      const Term fused = plain.is_known() ? Term{} : lower_pattern(call, plain.dims);
      call.give(0, fused ? fused : plain);
    }
    Terms outputs;
    outputs.reserve(subgraph.outputs.size());
    for (const int output : subgraph.outputs) outputs.push_back(terms[output]);
    Lowered lowered = build.finish(outputs);
    lowered.graph.context().allows_bf16_products = target.precision == Precision::bf16;
    return lowered;
  } catch (const Fault& fault) {
    return graph::Failure{
        graph::ErrorCode::INVALID_VALUE,
        place + ": " + fault.cause + "; check the shapes and values of the inputs"};
  }
}

}  // namespace crosswarp::onnx
