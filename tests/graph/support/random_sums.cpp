// The steps of a random graph that sum over axes: products, windows, reductions and norms.
#include <algorithm>
#include <cmath>

#include "random_graph.h"

namespace crosswarp::graph::test {
namespace sums {
namespace {

/// Small enough that a sum of `terms` products keeps the other factor's size.
TensorPtr weights(Sketch& sketch, const Dims& dims, int64_t terms) {
  const double limit = std::min(1.0, 1.5 / std::sqrt(static_cast<double>(terms)));
  return sketch.input(dims, -limit, limit);
}

/// How many results a step can afford for each of `rows`.
int64_t room_for(const Value& x, int64_t rows) {
  return std::min<int64_t>(130, std::max<int64_t>(volume(x.dims()), 4000) / rows);
}

std::vector<double> integers_between(Dice& dice, int64_t count, int64_t low, int64_t high) {
  std::vector<double> numbers(count);
  for (double& number : numbers) number = static_cast<double>(dice.between(low, high));
  return numbers;
}

struct Normalization {
  Op forward;
  Op backward;
  Dims scale;
};

Normalization pick_norm(Sketch& sketch, const Dims& dims) {
  Dice& dice = sketch.dice;
  Dims scale(dims.size(), 1);
  const int64_t kind = dice.between(0, dims.size() > 2 ? 7 : 4);
  if (kind >= 6) {
    scale[1] = dims[1];
    return kind == 6 ? Normalization{Op::INSTANCENORM, Op::INSTANCENORM_BACKWARD, scale}
                     : Normalization{Op::BATCHNORM, Op::BATCHNORM_BACKWARD, scale};
  }
  scale.back() = dims.back();
  if (dice.one_in(4)) std::copy(dims.begin() + 1, dims.end(), scale.begin() + 1);
  if (dice.one_in(6)) scale = sketch.shrunk(dims);
  if (kind == 5) {
    scale[0] = dims[0];
    return {Op::ADALAYERNORM, Op::ADALAYERNORM_BACKWARD, scale};
  }
  return kind < 3 ? Normalization{Op::LAYERNORM, Op::LAYERNORM_BACKWARD, scale}
                  : Normalization{Op::RMSNORM, Op::RMSNORM_BACKWARD, scale};
}

/// The statistics are FLOAT. Epsilon is large, as it bounds how much a norm magnifies rounding.
Ports add_norm(Sketch& sketch, const Normalization& norm, Ports inputs, NormPhase phase) {
  const bool is_batch = norm.forward == Op::BATCHNORM;
  if (is_batch || !sketch.dice.one_in(3)) inputs["BIAS"] = sketch.input(norm.scale);
  inputs["EPSILON"] = sketch.graph.constant(0.25);
  std::vector<std::string> outputs{"Y"};
  if (is_batch || phase == NormPhase::TRAINING) {
    outputs.emplace_back("INV_VARIANCE");
    if (norm.forward != Op::RMSNORM) outputs.emplace_back("MEAN");
  }
  if (is_batch && sketch.dice.one_in(2)) {
    inputs["PREV_RUNNING_MEAN"] = sketch.input(norm.scale);
    inputs["PREV_RUNNING_VAR"] = sketch.input(norm.scale, 0.5, 1);
    inputs["MOMENTUM"] = sketch.graph.constant(0.125);
    outputs.insert(outputs.end(), {"NEXT_RUNNING_MEAN", "NEXT_RUNNING_VAR"});
  }
  Ports results = sketch.graph.add_all(
      norm.forward, inputs, outputs, is_batch ? Attributes{} : Attributes{{"phase", named(phase)}});
  for (const auto& [port, result] : results) {
    if (port != "Y") result->type = DataType::FLOAT;
  }
  return results;
}

}  // namespace
}  // namespace sums

void matmul_step(Sketch& sketch, const Value& x) {
  Dice& dice = sketch.dice;
  const size_t rank = x.dims().size();
  if (rank < 2) return;
  const bool is_left = !dice.one_in(4);
  const size_t inner = is_left ? rank - 1 : rank - 2;
  const int64_t terms = x.dims()[inner];
  Dims dims = dice.one_in(2) ? x.dims() : sketch.shrunk(x.dims());
  if (rank > 2 && x.dims()[0] == 1 && dice.one_in(4)) dims[0] = 2;
  dims[2 * rank - 3 - inner] = terms;
  dims[inner] = sketch.length(sums::room_for(x, volume(x.dims()) / terms));
  Ports inputs{{is_left ? "A" : "B", x.tensor},
               {is_left ? "B" : "A", sums::weights(sketch, dims, terms)}};
  Attributes attributes;
  if (dice.one_in(12)) {
    Dims batches = x.dims();
    batches[rank - 1] = batches[rank - 2] = 1;
    const Dims sizes{inputs["A"]->dims[rank - 2], inputs["B"]->dims[rank - 1], terms};
    const int64_t which = dice.between(0, 2);
    inputs[std::string(1, "MNK"[which]) + "_override"] =
        sketch.integers(batches, sums::integers_between(dice, volume(batches), 1, sizes[which]));
    attributes["padding"] = 0.5;
  }
  sketch.keep(sketch.graph.add(Op::MATMUL, inputs, "C", attributes), x.size + 1);
}

void swiglu_step(Sketch& sketch, const Value& x) {
  if (x.dims().size() != 3 || x.dims()[0] * x.dims()[1] > 100) return;
  const Dims dims{x.dims()[0], x.dims()[2], 64 * sketch.dice.between(1, 2)};
  const Ports inputs{{"A", x.tensor}, {"B", sums::weights(sketch, dims, dims[1])}};
  const Value product = sketch.keep(sketch.graph.add(Op::MATMUL, inputs, "C"), x.size + 1);
  sketch.keep(sketch.graph.add(Op::SWIGLU, {{"X", product.tensor}}, "Y"),
              product.size * product.size);
}

void experts_step(Sketch& sketch, const Value& x) {
  Dice& dice = sketch.dice;
  if (x.dims().size() != 3 || x.dims()[0] != 1) return;
  const int64_t tokens = x.dims()[1];
  const int64_t experts = dice.between(1, 4);
  const auto mode = dice.pick({MoeMode::NONE, MoeMode::GATHER, MoeMode::SCATTER});
  const int64_t rows = mode == MoeMode::GATHER ? sketch.length(40) : tokens;
  std::vector<double> offsets = sums::integers_between(dice, experts, 0, rows);
  std::sort(offsets.begin(), offsets.end());
  offsets[0] = 0;
  const Dims dims{experts, x.dims()[2], sketch.length(sums::room_for(x, rows))};
  Ports inputs{{"Token", x.tensor},
               {"Weight", sums::weights(sketch, dims, dims[1])},
               {"FirstTokenOffset", sketch.integers({experts, 1, 1}, offsets)}};
  std::vector<double> indices = sums::integers_between(dice, rows, 0, tokens - 1);
  if (mode == MoeMode::SCATTER) {
    for (int64_t row = 0; row < rows; ++row) indices[row] = static_cast<double>(rows - 1 - row);
    inputs["TokenKs"] = sketch.integers({1, rows, 1}, {0});
  }
  if (mode != MoeMode::NONE) inputs["TokenIndex"] = sketch.integers({1, rows, 1}, indices);
  sketch.keep(sketch.graph.add(Op::MOE_GROUPED_MATMUL, inputs, "Output",
                               {{"mode", named(mode)}, {"top_k", int64_t{1}}}),
              x.size + 1);
}

void convolution_step(Sketch& sketch, const Value& x) {
  Dice& dice = sketch.dice;
  const Dims& given = x.dims();
  if (given.size() < 3 || given.size() > 5) return;
  const Op op = dice.pick({Op::CONV_FPROP, Op::CONV_FPROP, Op::CONV_DGRAD, Op::CONV_WGRAD});
  int64_t groups = dice.pick<int64_t>({1, 1, 1, 2, given[1]});
  if (given[1] % groups != 0) groups = 1;
  const int64_t pixels = volume(given) / given[1];
  const int64_t channels = groups * sketch.length(sums::room_for(x, pixels) / groups / 2);

  // `x` is the image, or for the data gradient the loss. `other` is the one that it is not.
  Dims other{given[0], channels};
  Dims filter =
      op == Op::CONV_DGRAD ? Dims{given[1], channels / groups} : Dims{channels, given[1] / groups};
  Dims pre, post, stride, dilation;
  for (size_t axis = 2; axis < given.size(); ++axis) {
    filter.push_back(dice.pick({1, 1, 2, 3, 3}));
    stride.push_back(dice.pick({1, 1, 1, 2, 3}));
    dilation.push_back(dice.pick({1, 1, 1, 2}));
    const int64_t reach = (filter.back() - 1) * dilation.back() + 1;
    pre.push_back(dice.pick({0, 1, 1, 2}));
    post.push_back(dice.one_in(4) ? dice.between(0, 2) : pre.back());
    if (op == Op::CONV_DGRAD) {
      const int64_t padded =
          (given[axis] - 1) * stride.back() + reach + dice.between(0, stride.back() - 1);
      if (padded <= pre.back() + post.back()) pre.back() = post.back() = 0;
      other.push_back(padded - pre.back() - post.back());
    } else {
      post.back() = std::max(post.back(), reach - given[axis] - pre.back());
      other.push_back(1 + (given[axis] + pre.back() + post.back() - reach) / stride.back());
    }
  }
  if (volume(filter) > 20'000 || volume(other) > 8'000 + volume(given)) return;
  const auto mode =
      dice.one_in(5) ? ConvolutionMode::CONVOLUTION : ConvolutionMode::CROSS_CORRELATION;
  const Attributes attributes{{"pre_padding", pre},
                              {"post_padding", post},
                              {"stride", stride},
                              {"dilation", dilation},
                              {"mode", named(mode)}};
  TensorPtr result;
  if (op == Op::CONV_WGRAD) {
    const TensorPtr loss = sums::weights(sketch, other, volume(other) / channels);
    result = sketch.graph.add(op, {{"X", x.tensor}, {"DY", loss}}, "DW", attributes);
    result->dims = filter;
  } else {
    const bool is_forward = op == Op::CONV_FPROP;
    const TensorPtr taps = sums::weights(sketch, filter, volume(filter) / channels);
    result = sketch.graph.add(op, {{is_forward ? "X" : "DY", x.tensor}, {"W", taps}},
                              is_forward ? "Y" : "DX", attributes);
    if (!is_forward) result->dims = other;
  }
  sketch.keep(result, x.size + 1);
}

void resample_step(Sketch& sketch, const Value& x) {
  using enum ResampleMode;
  Dice& dice = sketch.dice;
  if (x.dims().size() < 3) return;
  const ResampleMode mode = dice.pick(
      {MAXPOOL, MAXPOOL, AVGPOOL_INCLUDE_PADDING, AVGPOOL_EXCLUDE_PADDING, NEAREST, BILINEAR});
  Dims window, stride, pre, post;
  for (size_t axis = 2; axis < x.dims().size(); ++axis) {
    window.push_back(dice.between(1, std::min<int64_t>(3, x.dims()[axis])));
    stride.push_back(dice.between(1, 3));
    pre.push_back(dice.between(0, window.back() - 1));
    post.push_back(dice.between(0, window.back() - 1));
  }
  auto padding = mode == MAXPOOL ? PaddingMode::NEG_INF_PAD : PaddingMode::ZERO_PAD;
  if (dice.one_in(3)) padding = dice.pick({PaddingMode::ZERO_PAD, PaddingMode::EDGE_VAL_PAD});
  sketch.keep(sketch.graph.add(Op::RESAMPLE, {{"X", x.tensor}}, "Y",
                               {{"mode", named(mode)},
                                {"padding_mode", named(padding)},
                                {"window", window},
                                {"stride", stride},
                                {"pre_padding", pre},
                                {"post_padding", post}}),
              x.size);
}

void reduction_step(Sketch& sketch, const Value& x) {
  using enum ReductionMode;
  Dice& dice = sketch.dice;
  if (x.dims().size() > 2 && !sketch.has_integers() && dice.one_in(6)) {
    for (const auto& [port, result] :
         sketch.graph.add_all(Op::GENSTATS, {{"X", x.tensor}}, {"SUM", "SQ_SUM"})) {
      result->type = DataType::FLOAT;
    }
    return sketch.settle();
  }
  const Dims dims = sketch.shrunk(x.dims());
  const int64_t terms = volume(x.dims()) / volume(dims);
  const ReductionMode mode =
      dice.pick({ADD, ADD, MIN, MAX, AMAX, AVG, NORM1, NORM2, MUL, MUL_NO_ZEROS});
  TensorPtr operand = x.tensor;
  if (mode == MUL || mode == MUL_NO_ZEROS) {
    if (terms > 40) return;
    operand = sketch.graph.fill_with(sketch.input(x.dims()), {1, -1, 0.5, 1, 2, 1, 1, -1, 1, 1, 0});
  }
  const TensorPtr result =
      sketch.graph.add(Op::REDUCTION, {{"X", operand}}, "Y",
                       {{"mode", named(mode)}, {"is_deterministic", dice.one_in(2)}});
  result->dims = dims;
  const double growth = mode == ADD || mode == NORM1 ? terms : mode == NORM2 ? std::sqrt(terms) : 1;
  sketch.keep(result, operand == x.tensor ? x.size * growth : 6);
}

void norm_step(Sketch& sketch, const Value& x) {
  const sums::Normalization norm = sums::pick_norm(sketch, x.dims());
  Ports inputs{{"X", x.tensor}, {"SCALE", sketch.input(norm.scale)}};
  const auto phase = sketch.dice.pick({NormPhase::TRAINING, NormPhase::INFERENCE});
  if (norm.forward == Op::BATCHNORM && phase == NormPhase::INFERENCE) {
    for (const char* port : {"BIAS", "MEAN", "INV_VARIANCE"})
      inputs[port] = sketch.input(norm.scale);
    sketch.keep(sketch.graph.add(Op::BATCHNORM_INFERENCE, inputs, "Y"), x.size + 2);
  } else {
    sketch.keep(sums::add_norm(sketch, norm, inputs, phase).at("Y"), x.size + 2);
  }
}

void norm_backward_step(Sketch& sketch, const Value& x) {
  Dice& dice = sketch.dice;
  const sums::Normalization norm = sums::pick_norm(sketch, x.dims());
  Ports inputs{{"X", sketch.input(x.dims())}, {"SCALE", sketch.input(norm.scale)}};
  const bool is_batch = norm.forward == Op::BATCHNORM;
  if (!is_batch && norm.forward != Op::RMSNORM && dice.one_in(4)) {
    inputs["EPSILON"] = sketch.graph.constant(0.25);
  } else {
    for (const auto& [port, result] : sums::add_norm(sketch, norm, inputs, NormPhase::TRAINING)) {
      if (port == "MEAN" || port == "INV_VARIANCE") inputs[port] = result;
    }
  }
  inputs["DY"] = x.tensor;
  if (is_batch && dice.one_in(3)) {
    sketch.graph.add_all(Op::DBN_WEIGHT, inputs,
                         {"DSCALE", "DBIAS", "EQ_SCALE_DY", "EQ_SCALE_X", "EQ_BIAS"});
    return sketch.settle();
  }
  std::vector<std::string> outputs{"DX", "DSCALE"};
  if (is_batch || !dice.one_in(3)) outputs.emplace_back("DBIAS");
  sketch.keep(sketch.graph.add_all(norm.backward, inputs, outputs).at("DX"), 2 * x.size);
}

}  // namespace crosswarp::graph::test
