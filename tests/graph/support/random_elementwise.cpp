// The steps of a random graph that work element by element, or only move elements.
#include <algorithm>
#include <cmath>

#include "graph/infer/layouts.h"
#include "random_graph.h"

namespace crosswarp::graph::test {
namespace elementwise {
namespace {

/// Dims that broadcast with those of `x`. Now and then they stretch it.
Dims partner_dims(Sketch& sketch, const Value& x) {
  Dice& dice = sketch.dice;
  Dims dims = dice.one_in(2) ? x.dims() : sketch.shrunk(x.dims());
  for (size_t axis = 0; axis < dims.size(); ++axis) {
    if (x.dims()[axis] == 1 && dice.one_in(8)) dims[axis] = 3;
  }
  while (dims.size() > 1 && dims[0] == 1 && dice.one_in(3)) dims.erase(dims.begin());
  return dims;
}

Value partner(Sketch& sketch, const Value& x) {
  for (const Value& earlier : sketch.values) {
    if (rules::broadcasts_to(earlier.dims(), x.dims()) && sketch.dice.one_in(4)) return earlier;
  }
  if (sketch.dice.one_in(6)) return {sketch.graph.constant(sketch.dice.pick({-0.75, 0.5, 1.25}))};
  return {sketch.input(partner_dims(sketch, x))};
}

Attributes activation_attributes(Dice& dice, PointwiseMode mode) {
  const std::string_view name = name_of(mode);
  Attributes attributes;
  if (name.starts_with("RELU")) {
    if (dice.one_in(3)) attributes["relu_lower_clip"] = -0.25;
    if (dice.one_in(3)) attributes["relu_upper_clip"] = 0.5;
    if (dice.one_in(3)) attributes["relu_lower_clip_slope"] = 0.125;
  }
  if (name.starts_with("SWISH") && dice.one_in(2)) attributes["swish_beta"] = 1.5;
  if (name.starts_with("ELU") && dice.one_in(2)) attributes["elu_alpha"] = 0.5;
  if (name.starts_with("SOFTPLUS") && dice.one_in(2)) attributes["softplus_beta"] = 2.0;
  return attributes;
}

void combine(Sketch& sketch, const Value& x, const Value& other) {
  using enum PointwiseMode;
  const PointwiseMode mode = sketch.dice.pick({ADD, ADD, ADD, MUL, MUL, SUB, MIN, MAX, ADD_SQUARE});
  std::vector<TensorPtr> inputs{x.tensor, other.tensor};
  if (sketch.dice.one_in(3)) std::swap(inputs[0], inputs[1]);
  const double larger = std::max(x.size, other.size);
  sketch.pointwise(mode, inputs,
                   mode == MUL || mode == ADD_SQUARE ? larger * larger : larger + 0.5);
}

}  // namespace
}  // namespace elementwise

void unary_step(Sketch& sketch, const Value& x) {
  using enum PointwiseMode;
  Dice& dice = sketch.dice;
  if (dice.one_in(6)) {
    // From 1/2 to 3/2, where each of these is smooth.
    const TensorPtr unit = sketch.pointwise(SIGMOID_FWD, {x.tensor}, 1).tensor;
    if (dice.one_in(4)) {
      sketch.pointwise(dice.pick({EXP, TAN}), {unit}, 3);
      return;
    }
    const Value positive = sketch.pointwise(ADD, {unit, sketch.graph.constant(0.5)}, 2);
    sketch.pointwise(dice.pick({LOG, SQRT, RSQRT, RECIPROCAL}), {positive.tensor}, 2);
    return;
  }
  const PointwiseMode mode =
      dice.pick({RELU_FWD, RELU_FWD, RELU_FWD, TANH_FWD, SIGMOID_FWD, ELU_FWD, GELU_FWD,
                 GELU_APPROX_TANH_FWD, SOFTPLUS_FWD, SWISH_FWD, ERF, IDENTITY, NEG, ABS, SIN, COS});
  sketch.pointwise(mode, {x.tensor}, x.size, elementwise::activation_attributes(dice, mode));
}

void binary_step(Sketch& sketch, const Value& x) {
  using enum PointwiseMode;
  Dice& dice = sketch.dice;
  const int64_t kind = dice.between(0, 9);
  if (kind == 0) {
    sketch.pointwise(DIV, {x.tensor, sketch.input(elementwise::partner_dims(sketch, x), 0.5, 2)},
                     2 * x.size);
  } else if (kind == 1) {
    const PointwiseMode mode =
        dice.pick({TANH_BWD, SIGMOID_BWD, GELU_BWD, GELU_APPROX_TANH_BWD, SOFTPLUS_BWD, SWISH_BWD});
    const Value forward = elementwise::partner(sketch, x);
    sketch.pointwise(mode, {x.tensor, forward.tensor}, x.size * forward.size,
                     elementwise::activation_attributes(dice, mode));
  } else if (kind == 2 && dice.one_in(2)) {
    sketch.pointwise(POW, {sketch.input(sketch.shrunk(x.dims()), 0.8, 1.2), x.tensor}, 3);
  } else {
    combining_step(sketch, x);
  }
}

void combining_step(Sketch& sketch, const Value& x) {
  elementwise::combine(sketch, x, elementwise::partner(sketch, x));
}

void stepwise_step(Sketch& sketch, const Value& x) {
  using enum PointwiseMode;
  Dice& dice = sketch.dice;
  GraphBuilder& graph = sketch.graph;
  const auto quarters = [&](const Dims& dims) {
    return graph.fill_with(sketch.input(dims), {0.25, -1, 0, 0.5, 1.5, -0.25, 0.5, 0, 1, -0.5, 2});
  };
  const TensorPtr a = quarters(x.dims());
  const int64_t kind = dice.between(0, 4);
  if (kind == 0) {
    const PointwiseMode mode = dice.pick({RELU_BWD, RELU_BWD, ELU_BWD});
    sketch.pointwise(mode, {x.tensor, a}, x.size, elementwise::activation_attributes(dice, mode));
  } else if (kind == 1) {
    const PointwiseMode mode = dice.pick({FLOOR, CEIL, LOGICAL_NOT, MOD});
    std::vector<TensorPtr> inputs{a};
    if (mode == MOD) inputs.push_back(graph.constant(0.75));
    elementwise::combine(sketch, x, sketch.pointwise(mode, inputs, 2));
  } else if (kind == 2) {
    // A fused kernel must still round to a narrow type that only a virtual tensor has.
    const TensorPtr rounded = graph.pointwise(IDENTITY, {sketch.input(x.dims(), -2, 2)});
    rounded->type = dice.pick({DataType::INT8, DataType::INT32, DataType::FP8_E4M3,
                               DataType::FP8_E5M2, DataType::FP4_E2M1, DataType::BOOLEAN});
    elementwise::combine(sketch, x, {rounded, 2});
  } else {
    const PointwiseMode mode =
        dice.pick({CMP_EQ, CMP_NEQ, CMP_GT, CMP_GE, CMP_LT, CMP_LE, LOGICAL_AND, LOGICAL_OR});
    const TensorPtr mask = graph.pointwise(mode, {a, quarters(sketch.shrunk(x.dims()))});
    if (dice.one_in(2)) mask->type = DataType::BOOLEAN;
    if (dice.one_in(4)) graph.output(mask);
    const Value other = elementwise::partner(sketch, x);
    sketch.pointwise(BINARY_SELECT, {x.tensor, other.tensor, mask}, std::max(x.size, other.size));
  }
}

void generated_step(Sketch& sketch, const Value& x) {
  Dice& dice = sketch.dice;
  GraphBuilder& graph = sketch.graph;
  const auto last = static_cast<int64_t>(x.dims().size()) - 1;
  const int64_t axis = dice.between(0, last);
  const int64_t kind = dice.between(0, 3);
  TensorPtr made;
  if (kind == 0) {
    const TensorPtr index = graph.pointwise(PointwiseMode::GEN_INDEX, {x.tensor}, {{"axis", axis}});
    index->type = DataType::INT32;
    made = graph.pointwise(PointwiseMode::MUL, {index, graph.constant(1.0 / x.dims()[axis])});
  } else if (kind == 1) {
    const auto distribution = dice.pick({Distribution::BERNOULLI, Distribution::UNIFORM});
    made = graph.add(Op::RNG, {}, "Y",
                     {{"distribution", named(distribution)},
                      {"bernoulli_probability", 0.25},
                      {"seed", dice.between(0, 99)}});
    made->dims = x.dims();
  } else if (kind == 2) {
    const int64_t block = dice.pick({4, 16, 32});
    const Ports parts =
        graph.add_all(Op::BLOCK_SCALE_QUANTIZE, {{"X", sketch.input(x.dims())}}, {"Y", "scale"},
                      {{"block_size", block}, {"axis", axis}, {"transpose", dice.one_in(3)}});
    parts.at("Y")->type = dice.pick({DataType::FP8_E4M3, DataType::FP4_E2M1});
    parts.at("scale")->type = DataType::FP8_E8M0;
    if (last > 0 && dice.one_in(3)) parts.at("scale")->reordering = Reordering::F8_128x4;
    Dims blocks(last - axis + 1, 1);
    blocks[0] = block;
    made =
        graph.add(Op::BLOCK_SCALE_DEQUANTIZE, {{"X", parts.at("Y")}, {"scale", parts.at("scale")}},
                  "Y", {{"block_size", blocks}});
  } else {
    Dims dims = x.dims();
    if (dims[axis] % 4 != 0) return;
    dims[axis] /= 4;
    made = graph.input(dims, sketch.strides_for(dims), DataType::INT8);
    graph.fill_between(made, -1, 1);
    made->vector_count = 4;
    made->vector_dimension = axis;
  }
  elementwise::combine(sketch, x, {made});
}

void view_step(Sketch& sketch, const Value& x) {
  Dice& dice = sketch.dice;
  const Tensor& source = *x.tensor;
  const auto last = static_cast<int64_t>(x.dims().size()) - 1;
  TensorPtr view;
  if (dice.one_in(2)) {
    Dims starts;
    Dims stops;
    for (const int64_t dim : x.dims()) {
      starts.push_back(dice.one_in(2) ? dice.between(0, dim / 2) : 0);
      stops.push_back(dice.one_in(2) ? dice.between(starts.back() + 1, dim) : dim);
    }
    view =
        sketch.graph.add(Op::SLICE, {{"X", x.tensor}}, "Y", {{"starts", starts}, {"stops", stops}});
    sketch.settle();
    if (dice.one_in(4)) view->strides = sketch.strides_for(view->dims);
  } else {
    view = sketch.graph.add(Op::RESHAPE, {{"X", x.tensor}}, "Y");
    view->dims = source.dims;
    view->strides = source.strides;
    const int64_t axis = dice.between(0, last);
    if (last < 4 && source.dims[axis] % 2 == 0 && dice.one_in(2)) {
      view->dims[axis] /= 2;
      view->dims.insert(view->dims.begin() + axis, 2);
      view->strides.insert(view->strides.begin() + axis,
                           source.strides[axis] * view->dims[axis + 1]);
    } else {
      std::swap(view->dims[axis], view->dims[last]);
      std::swap(view->strides[axis], view->strides[last]);
    }
  }
  view->name = "view " + view->name;
  if (rules::may_overlap(*view) && size_in_bits(source.type) < 8) {
    sketch.graph.ir.nodes.pop_back();
    return;
  }
  if (!rules::may_overlap(*view) && dice.one_in(4)) sketch.graph.output(view, source.type);
  sketch.settle();
  sketch.values.push_back({view, x.size});
}

void concatenate_step(Sketch& sketch, const Value& x) {
  const int64_t axis = sketch.dice.between(0, static_cast<int64_t>(x.dims().size()) - 1);
  Dims dims = x.dims();
  dims[axis] = sketch.length(dims[axis]);
  Ports parts{{"IN_0", x.tensor}, {"IN_1", sketch.input(dims)}};
  if (sketch.dice.one_in(3)) parts["IN_2"] = x.tensor;
  sketch.keep(sketch.graph.add(Op::CONCATENATE, parts, "Y", {{"axis", axis}}), x.size);
}

}  // namespace crosswarp::graph::test
