// The reference computes in double, and exactly for integers. Here integers stay integers where the
// operation allows, and real arithmetic is in float unless a type of the node needs more.
#include "gpu/source/formulas.h"

#include <fmt/format.h>

#include <cmath>

#include "gpu/source/source.h"

namespace crosswarp::graph::gpu {
namespace formulas {
namespace {

using enum PointwiseMode;
using Operands = std::vector<std::string>;

bool is_wide_integer(DataType type) { return type == DataType::INT32 || type == DataType::INT64; }
bool gives_truth(PointwiseMode mode) {
  return (mode >= CMP_EQ && mode <= LOGICAL_OR) || mode == LOGICAL_NOT;
}

template <class Test>
bool any_input(const Node& node, const Test& test) {
  return std::ranges::any_of(node.inputs, [&](const auto& input) { return test(*input.second); });
}

/// Whether it may hold integers past 2^24, which floats skip.
bool is_large(const Tensor& tensor, const Nodes& nodes) {
  if (!is_wide_integer(tensor.type)) return false;
  for (const Node* node : nodes) {
    if (node->op != Op::POINTWISE || &result_of(*node) != &tensor) continue;
    const auto mode = node->choice<PointwiseMode>("mode");
    if (mode != GEN_INDEX) return !gives_truth(mode);
    return logical_dims(tensor)[index_axis(*node, tensor.dims.size())] > 1 << 24;
  }
  return true;
}

enum class Scaling : uint8_t { no, yes };

/// To scale a large integer in float costs no more than one rounding.
std::string real_type(const Node& node, const Nodes& nodes, Scaling scaling = Scaling::no) {
  const DataType result = result_of(node).type;
  const bool needs_double =
      node.compute_type == DataType::DOUBLE || result == DataType::DOUBLE ||
      is_wide_integer(result) || any_input(node, [&](const Tensor& input) {
        return input.type == DataType::DOUBLE || (scaling == Scaling::no && is_large(input, nodes));
      });
  return needs_double ? "double" : "float";
}

Operands cast(const std::string& type, Operands operands) {
  for (std::string& operand : operands) operand = fmt::format("{}({})", type, operand);
  operands.resize(std::max<size_t>(operands.size(), 3));
  return operands;
}

/// In terms of the operands {0} and {1}. It holds for integers and reals alike.
const char* exact_pattern(PointwiseMode mode) {
  switch (mode) {
    case ADD:
      return "{0} + {1}";
    case SUB:
      return "{0} - {1}";
    case MUL:
      return "{0} * {1}";
    case ADD_SQUARE:
      return "{0} + {1} * {1}";
    case NEG:
      return "-{0}";
    case ABS:
      return "magnitude({0})";
    case MIN:
      return "smaller({0}, {1})";
    case MAX:
      return "larger({0}, {1})";
    case CMP_EQ:
      return "i32({0} == {1})";
    case CMP_NEQ:
      return "i32({0} != {1})";
    case CMP_GT:
      return "i32({0} > {1})";
    case CMP_GE:
      return "i32({0} >= {1})";
    case CMP_LT:
      return "i32({0} < {1})";
    case CMP_LE:
      return "i32({0} <= {1})";
    default:
      return nullptr;
  }
}

/// An activation also takes its settings, {2}.
std::string real_pattern(const PointwiseFunction& function) {
  if (const char* pattern = exact_pattern(function.mode)) return pattern;
  std::string name(name_of(function.mode));
  for (char& letter : name) letter = letter == '_' ? letter : static_cast<char>(letter | 0x20);
  switch (function.mode) {
    case DIV:
      return function.divides_integers ? "({1} == 0 ? 0 : trunc({0} / {1}))" : "{0} / {1}";
    case RECIPROCAL:
      return "1 / {0}";
    case MOD:
      return "fmod({0}, {1})";
    case POW:
      return "pow({0}, {1})";
    default:
      if (name.ends_with("_bwd")) return name + "({0}, {1}, {2})";
      return name + (name.ends_with("_fwd") ? "({0}, {2})" : "({0})");
  }
}

std::string real_formula(const Node& node, const PointwiseFunction& function,
                         const Operands& operands, const Nodes& nodes) {
  const bool scales = function.mode == MUL || function.mode == DIV;
  const std::string type = function.mode == DIV && function.divides_integers
                               ? "double"
                               : real_type(node, nodes, scales ? Scaling::yes : Scaling::no);
  const Operands x = cast(type, operands);
  std::string settings = fmt::format("Settings<{}>{{", type);
  for (const double setting :
       {function.lower_clip, function.upper_clip, function.slope, function.alpha, function.beta}) {
    settings += fmt::format("{}({}), ", type, literal(setting));
  }
  return fmt::format(fmt::runtime(real_pattern(function)), x[0], x[1], settings + "}");
}

/// Empty if the result need not be an integer.
std::string integer_formula(const Node& node, const PointwiseFunction& function,
                            const Operands& operands, const Nodes& nodes) {
  const PointwiseMode mode = function.mode;
  const std::string result = element_type(result_of(node).type);
  const Operands wide = cast("i64", operands);
  if (mode == CEIL || mode == FLOOR) return operands[0];
  if (mode == MOD) return fmt::format("integer_mod<{}>({}, {})", result, wide[0], wide[1]);
  if (mode == DIV && function.divides_integers) {
    return fmt::format("settle<{}>(integer_div({}, {}))", result, wide[0], wide[1]);
  }
  const char* pattern = exact_pattern(mode);
  if (!pattern) return {};
  const bool has_int64 = any_input(node, [](const Tensor& x) { return x.type == DataType::INT64; });
  const bool grows = !gives_truth(mode) && mode != MIN && mode != MAX;
  const bool has_large = any_input(node, [&](const Tensor& x) { return is_large(x, nodes); });
  const bool multiplies = mode == MUL || mode == ADD_SQUARE;
  const bool may_overflow = grows && has_int64 && has_large;
  const bool is_narrow = grows ? !has_large && !multiplies : !has_int64;
  const Operands x = cast(may_overflow ? "unbounded" : is_narrow ? "i32" : "i64", operands);
  const std::string formula = fmt::format(fmt::runtime(pattern), x[0], x[1]);
  return may_overflow ? fmt::format("settle<{}>({})", result, formula) : formula;
}

std::string index_on(size_t axis) { return fmt::format("(at[{0}] + (Axis == {0} ? k : 0))", axis); }

std::string pointwise_formula(const Node& node, const Operands& x, size_t rank,
                              const Nodes& nodes) {
  const PointwiseFunction function(node);
  const Tensor& result = result_of(node);
  switch (function.mode) {
    case NOT_SET:
    case IDENTITY:
      return x[0];
    case GEN_INDEX:
      if (logical_dims(result)[index_axis(node, result.dims.size())] == 1) return "0";
      return index_on(index_axis(node, rank));
    case LOGICAL_AND:
      return fmt::format("i32({} != 0 && {} != 0)", x[0], x[1]);
    case LOGICAL_OR:
      return fmt::format("i32({} != 0 || {} != 0)", x[0], x[1]);
    case LOGICAL_NOT:
      return fmt::format("i32({} == 0)", x[0]);
    case BINARY_SELECT:
      return fmt::format("select<{}>({} != 0, {}, {})", element_type(result.type), x[2], x[0],
                         x[1]);
    default:
      break;
  }
  if (!any_input(node, [](const Tensor& input) { return is_floating(input.type); })) {
    std::string formula = integer_formula(node, function, x, nodes);
    if (!formula.empty()) return formula;
  }
  return real_formula(node, function, x, nodes);
}

std::string random_formula(const Node& node, const std::string& key, size_t rank,
                           const Nodes& nodes) {
  const Dims& dims = result_of(node).dims;
  const Dims strides = row_major_strides(dims);
  std::string index = "0";
  for (size_t axis = 0; axis < dims.size(); ++axis) {
    if (dims[axis] == 1) continue;
    index += fmt::format(" + u64({}) * {}", index_on(axis + rank - dims.size()), strides[axis]);
  }
  const auto distribution = node.choice<Distribution>("distribution");
  if (distribution == Distribution::NORMAL) {
    return fmt::format("random_normal<{}>({}, {})", real_type(node, nodes, Scaling::yes), key,
                       index);
  }
  std::string uniform = fmt::format("random_uniform({}, {})", key, index);
  if (distribution != Distribution::BERNOULLI) return uniform;
  // Draws are multiples of 2^-24, so a float can draw the very same line as a double.
  const double least = std::ceil((1 - node.real("bernoulli_probability")) * 0x1p24) * 0x1p-24;
  return fmt::format("i32({} >= float({}))", uniform, literal(least));
}

}  // namespace
}  // namespace formulas

size_t index_axis(const Node& node, size_t rank) {
  return node.integer("axis") + rank - node.input("IN_0")->dims.size();
}

std::string formula_of(const Node& node, const std::vector<std::string>& operands, size_t rank,
                       const Nodes& nodes) {
  using namespace formulas;
  if (node.op == Op::POINTWISE) return pointwise_formula(node, operands, rank, nodes);
  if (node.op == Op::RNG) return random_formula(node, operands[0], rank, nodes);
  const Operands x = cast(real_type(node, nodes), operands);
  if (node.op == Op::BLOCK_SCALE_DEQUANTIZE) return fmt::format("{} * {}", x[0], x[1]);
  // The ports are BIAS, INV_VARIANCE, MEAN, SCALE and X.
  return fmt::format("({} - {}) * {} * {} + {}", x[4], x[2], x[1], x[3], x[0]);
}

}  // namespace crosswarp::graph::gpu
