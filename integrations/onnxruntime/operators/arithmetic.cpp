// The builder's pointwise operations, reductions and matrix products.
#include <algorithm>
#include <cmath>

#include "operators/builder.h"

namespace crosswarp::onnx {
namespace {

using graph::ReductionMode;

ElementType result_type(Mode mode, const Terms& operands) {
  using enum ElementType;
  if ((mode >= Mode::CMP_EQ && mode <= Mode::LOGICAL_OR) || mode == Mode::LOGICAL_NOT) {
    return boolean;
  }
  const ElementType type = operands[0].type;
  return type == float16 ? float32 : type;
}

/// The operands in the dims in which `lead` was produced, or none if one has no such view.
Terms in_dims_of_producer(const Terms& operands, const Term& lead) {
  if (lead.storage->is_slice || lead.storage->serial == 0) return {};
  const Term produced = as_produced(lead);
  Terms moved = operands;
  for (Term& operand : moved) {
    if (operand.size() == 1) {
      operand.dims = operand.strides = {};
    } else if (operand.dims == lead.dims && has_strides(operand, lead.strides)) {
      operand.dims = produced.dims;
      operand.strides = produced.strides;
    } else if (share_rows(lead, produced) && operand.size() == operand.dims.back()) {
      operand.dims = padded_to(produced.rank(), {operand.dims.back()});
      operand.strides = Dims(produced.rank(), operand.strides.back());
    } else {
      return {};
    }
  }
  return moved;
}

double value_of_nothing(ReductionMode mode) {
  if (mode == ReductionMode::AVG) return NAN;
  if (mode == ReductionMode::MAX) return -HUGE_VAL;
  if (mode == ReductionMode::MIN) return HUGE_VAL;
  return mode == ReductionMode::MUL ? 1 : 0;
}

}  // namespace

Term as_produced(const Term& term) {
  return {term.type, term.storage->tensor->dims, term.storage->tensor->strides, term.storage};
}

bool share_rows(const Term& a, const Term& b) {
  return a.rank() > 0 && b.rank() > 0 && a.dims.back() == b.dims.back() && a.strides.back() == 1 &&
         b.strides.back() == 1;
}

Term viewed_like(const Term& result, const Term& like) {
  return {result.type, like.dims, like.strides, result.storage};
}

Term Builder::pointwise(Mode mode, Terms operands, ElementType type, const Dims& dims,
                        Settings settings) {
  if (volume(dims) == 0) return filled(dims, 0, type);
  settings["mode"] = setting(mode);
  if (std::ranges::all_of(operands, &Term::is_known)) {
    return fold(node(graph::Op::POINTWISE, std::move(settings)), operands, dims, type);
  }

  // The result is laid out like the newest operand that is as large.
  Term lead;
  for (Term& operand : operands) {
    if (mode != Mode::IDENTITY && is_wide_integer(operand.type)) {
      operand = cast(operand, ElementType::float32);
    }
    if (operand.is_known() || operand.dims != dims) continue;
    if (!lead || operand.storage->serial > lead.storage->serial) lead = operand;
  }
  const Terms moved = lead ? in_dims_of_producer(operands, lead) : Terms{};
  Term made;
  if (moved.empty()) {
    made = result(type, dims, lead ? order_of(lead) : row_major(dims.size()));
  } else {
    operands = moved;
    made = stored(type, lead.storage->tensor->dims, lead.storage->tensor->strides);
  }
  std::vector<Port> ports;
  ports.reserve(operands.size());
  for (const Term& operand : operands) {
    ports.push_back({"IN_" + std::to_string(ports.size()), operand});
  }
  add(graph::Op::POINTWISE, ports, {"OUT_0", made}, std::move(settings));
  return moved.empty() ? made : viewed_like(made, lead);
}

Term Builder::apply(Mode mode, const Terms& operands, Settings settings) {
  Dims dims;
  for (const Term& operand : operands) dims = broadcast_dims(dims, operand.dims);
  return pointwise(mode, operands, result_type(mode, operands), dims, std::move(settings));
}

Term Builder::cast(const Term& term, ElementType type) {
  if (term.type == type) return term;
  if (type == ElementType::boolean) return apply(Mode::CMP_NEQ, {term, number(0, term.type)});
  return pointwise(Mode::IDENTITY, {term}, type, term.dims, {});
}

Term Builder::reduce(ReductionMode mode, const Term& term, const Order& axes) {
  Dims dims = term.dims;
  for (const size_t axis : axes) dims[axis] = 1;
  if (term.size() == 0) {
    const double nothing = value_of_nothing(mode);
    return filled(dims, term.type == ElementType::boolean ? nothing > 0 : nothing, term.type);
  }
  const Term x = is_real(term.type) ? term : cast(term, ElementType::float32);
  Term reduced = result(ElementType::float32, dims, order_of(x));
  add(graph::Op::REDUCTION, {{"X", x}}, {"Y", reduced}, {{"mode", setting(mode)}});
  return reduced;
}

Term Builder::matmul(const Term& a, const Term& b) {
  require(a.rank() > 0 && b.rank() > 0, "a factor is a scalar");
  const size_t rank = std::max({a.rank(), b.rank(), size_t{2}});
  const Term left = with_rank(a, rank);
  const Term right = with_rank(b.rank() == 1 ? reshape(b, {b.dims[0], 1}) : b, rank);
  require_fit(left.dims[rank - 1] == right.dims[rank - 2], "the factors", a.dims, b.dims);
  Dims dims = broadcast_dims(part_of(left.dims, 0, rank - 2), part_of(right.dims, 0, rank - 2));
  Dims without_added_axes = dims;
  dims.push_back(left.dims[rank - 2]);
  dims.push_back(right.dims[rank - 1]);
  if (a.rank() > 1) without_added_axes.push_back(dims[rank - 2]);
  if (b.rank() > 1) without_added_axes.push_back(dims[rank - 1]);
  if (a.size() == 0 || b.size() == 0) return filled(without_added_axes, 0);

  const Term product = result(ElementType::float32, dims, row_major(rank));
  add(graph::Op::MATMUL, {{"A", left}, {"B", right}}, {"C", product});
  return reshape(product, without_added_axes);
}

}  // namespace crosswarp::onnx
