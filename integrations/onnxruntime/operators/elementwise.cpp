// Arithmetic, comparisons, logic, activations and Cast.
#include <algorithm>
#include <cmath>

#include "operators/table.h"

namespace crosswarp::onnx {
namespace elementwise {
namespace {

Term apply_to_inputs(const Call& call, Mode mode) {
  if (call.node.inputs.size() == 1) return call.build.apply(mode, {call[0]});
  return call.build.apply(mode, {call[0], call[1]});
}

template <Mode mode>
Term plain(const Call& call) {
  return apply_to_inputs(call, mode);
}

Term combine(const Call& call, Mode mode) {
  Term total = call[0];
  for (size_t place = 1; place < call.node.inputs.size(); ++place) {
    total = call.build.apply(mode, {total, call[place]});
  }
  return total;
}

Term minimum(const Call& call) { return combine(call, Mode::MIN); }
Term maximum(const Call& call) { return combine(call, Mode::MAX); }
Term sum(const Call& call) { return combine(call, Mode::ADD); }
Term mean(const Call& call) {
  return call.build.apply(Mode::DIV, {sum(call), number(call.node.inputs.size())});
}

Term against_zero(const Call& call, Mode mode, const Term& x) {
  return call.build.apply(mode, {x, number(0, x.type)});
}

Term power(const Call& call) {
  const Term& x = call[0];
  const double exponent = scalar_of(call[1]).value_or(0);
  if (x.is_known() || (exponent != 2 && exponent != 3)) return apply_to_inputs(call, Mode::POW);
  const Term square = call.build.times(x, x);
  return call.build.with_rank(exponent == 2 ? square : call.build.times(square, x), call[1].rank());
}

std::string check_power(const Candidate& node) {
  std::string why = check_type(node.in(0).type, Types::reals);
  if (!why.empty() || (node.is_known(1) && is_wide_integer(node.in(1).type))) return why;
  return check_type(node.in(1).type, Types::small);
}

Term modulo(const Call& call) {
  Builder& build = call.build;
  Term rest = apply_to_inputs(call, Mode::MOD);
  if (call.node.integer("fmod", 0) != 0) return rest;
  // The result has the divisor's sign, even if it is zero.
  const Term is_negative = against_zero(call, Mode::CMP_LT, call[1]);
  const Term wraps =
      build.apply(Mode::CMP_NEQ, {against_zero(call, Mode::CMP_LT, rest), is_negative});
  return build.where(against_zero(call, Mode::CMP_EQ, rest),
                     build.where(is_negative, number(-0.0, rest.type), number(0, rest.type)),
                     build.where(wraps, build.plus(rest, call[1]), rest));
}

/// Rounding an integer to a float cannot carry it across one that floats hold with its neighbours.
std::string check_comparison(const Candidate& node) {
  for (size_t place = 0; place < 2 && is_wide_integer(node.in(0).type); ++place) {
    const std::optional<Dims> values = node.integers(place);
    constexpr int64_t limit = 1 << 24;
    const auto is_small = [](int64_t value) { return value > -limit && value < limit; };
    if (values && std::ranges::all_of(*values, is_small)) return "";
  }
  return check_type(node.in(0).type, Types::small);
}

Term where(const Call& call) { return call.build.where(call[0], call[1], call[2]); }
Term is_nan(const Call& call) { return call.build.apply(Mode::CMP_NEQ, {call[0], call[0]}); }

Term is_infinite(const Call& call) {
  const auto equals = [&](std::string_view attribute, double infinity) {
    const double wanted = call.node.integer(attribute, 1) != 0 ? infinity : NAN;
    return call.build.apply(Mode::CMP_EQ, {call[0], number(wanted)});
  };
  return call.build.apply(Mode::LOGICAL_OR, {equals("detect_negative", -HUGE_VAL),
                                             equals("detect_positive", HUGE_VAL)});
}

Term sign(const Call& call) {
  const Term& x = call[0];
  const Term rest = call.build.where(against_zero(call, Mode::CMP_LT, x), number(-1, x.type), x);
  return call.build.where(against_zero(call, Mode::CMP_GT, x), number(1, x.type), rest);
}

Term clip(const Call& call) {
  Term x = call[0];
  const auto limit = [&](Mode mode, size_t place, std::string_view attribute, double side) {
    Term bound = call[place];
    if (!bound && !is_real(x.type)) return;
    if (const auto* given = call.node.find<float>(attribute)) bound = number(*given);
    if (!bound) bound = number(side * largest_finite(data_type_of(call[0].type)), call[0].type);
    x = call.build.apply(mode, {x, call.build.reshape(bound, {})});
  };
  limit(Mode::MAX, 1, "min", -1);
  limit(Mode::MIN, 2, "max", 1);
  return x;
}

Term with_alpha(const Call& call, Mode mode, const std::string& name, float otherwise) {
  return call.build.apply(mode, {call[0]}, {{name, double{call.node.real("alpha", otherwise)}}});
}

Term leaky_relu(const Call& call) {
  return with_alpha(call, Mode::RELU_FWD, "relu_lower_clip_slope", 0.01F);
}
Term elu(const Call& call) { return with_alpha(call, Mode::ELU_FWD, "elu_alpha", 1); }
Term swish(const Call& call) { return with_alpha(call, Mode::SWISH_FWD, "swish_beta", 1); }
Term quick_gelu(const Call& call) {
  return with_alpha(call, Mode::SWISH_FWD, "swish_beta", 1.702F);
}

Term selu(const Call& call) {
  return call.build.times(with_alpha(call, Mode::ELU_FWD, "elu_alpha", 1.67326319F),
                          call.node.real("gamma", 1.05070102F));
}

Term celu(const Call& call) {
  Builder& build = call.build;
  const Term alpha = number(call.node.real("alpha", 1));
  return build.times(build.apply(Mode::ELU_FWD, {build.apply(Mode::DIV, {call[0], alpha})}), alpha);
}

std::string check_celu(const Candidate& node) {
  return node.node.real("alpha", 1) > 0 ? "" : "its alpha is not positive";
}

Term parametric_relu(const Call& call) {
  return call.build.where(against_zero(call, Mode::CMP_LT, call[0]),
                          call.build.times(call[0], call[1]), call[0]);
}

Term thresholded_relu(const Call& call) {
  const Term passes = call.build.apply(Mode::CMP_GT, {call[0], number(call.node.real("alpha", 1))});
  return call.build.where(passes, call[0], number(0));
}

Term ramp(const Call& call, double slope, double middle) {
  Builder& build = call.build;
  return build.apply(Mode::RELU_FWD, {build.plus(build.times(call[0], slope), number(middle))},
                     {{"relu_upper_clip", 1.0}});
}

Term hard_sigmoid(const Call& call) {
  return ramp(call, call.node.real("alpha", 0.2F), call.node.real("beta", 0.5F));
}
Term hard_swish(const Call& call) { return call.build.times(call[0], ramp(call, 1.0 / 6, 0.5)); }

Term softsign(const Call& call) {
  Builder& build = call.build;
  return build.apply(Mode::DIV, {call[0], build.plus(apply_to_inputs(call, Mode::ABS), number(1))});
}

Term mish(const Call& call) {
  const Term softplus = apply_to_inputs(call, Mode::SOFTPLUS_FWD);
  return call.build.times(call[0], call.build.apply(Mode::TANH_FWD, {softplus}));
}

/// com.microsoft's forms may add a bias first.
Term gelu(const Call& call) {
  const bool is_tanh = call.node.op == "FastGelu" || call.node.text("approximate", "") == "tanh";
  return call.build.apply(is_tanh ? Mode::GELU_APPROX_TANH_FWD : Mode::GELU_FWD,
                          {call.build.plus(call[0], call[1])});
}

/// `Call::give` converts it.
Term cast(const Call& call) { return call[0]; }

std::string check_cast(const Candidate& node) {
  using enum ElementType;
  const ElementType from = node.in(0).type;
  const ElementType to = node.model.values[node.node.output(0)].type;
  if (from == to) return "";
  if (from == float64 || to == float64) return check_type(float64, Types::reals);
  const bool widens = from == boolean || (size_in_bytes(from) == 1 && is_wide_integer(to));
  if (is_real(to) || to == boolean || widens) return "";
  return "it converts " + std::string(name_of(from)) + " to " + std::string(name_of(to)) +
         ", and the engines compute in floats";
}

}  // namespace
}  // namespace elementwise

void add_elementwise(Families& families) {
  using namespace elementwise;
  using enum graph::PointwiseMode;
  using enum Types;
  // Before opset 7, operators with two inputs had another way to broadcast.
  families.push_back({Work::elementwise,
                      Folds::always,
                      {{"Add", plain<ADD>, reals, 7},
                       {"Sub", plain<SUB>, reals, 7},
                       {"Mul", plain<MUL>, reals, 7},
                       {"Div", plain<DIV>, reals, 7},
                       {"Pow", power, any, 7, check_power},
                       {"Mod", modulo},
                       {"Min", minimum, small},
                       {"Max", maximum, small},
                       {"Sum", sum},
                       {"Mean", mean},
                       {"Clip", clip, small},
                       {"Neg", plain<NEG>},
                       {"Abs", plain<ABS>},
                       {"Sign", sign},
                       {"Ceil", plain<CEIL>},
                       {"Floor", plain<FLOOR>},
                       {"Sqrt", plain<SQRT>},
                       {"Reciprocal", plain<RECIPROCAL>},
                       {"Exp", plain<EXP>},
                       {"Log", plain<LOG>},
                       {"Sin", plain<SIN>},
                       {"Cos", plain<COS>},
                       {"Tan", plain<TAN>},
                       {"Equal", plain<CMP_EQ>, any, 7, check_comparison},
                       {"Less", plain<CMP_LT>, any, 7, check_comparison},
                       {"LessOrEqual", plain<CMP_LE>, any, 7, check_comparison},
                       {"Greater", plain<CMP_GT>, any, 7, check_comparison},
                       {"GreaterOrEqual", plain<CMP_GE>, any, 7, check_comparison},
                       {"IsNaN", is_nan},
                       {"IsInf", is_infinite},
                       {"And", plain<LOGICAL_AND>, reals, 7},
                       {"Or", plain<LOGICAL_OR>, reals, 7},
                       {"Xor", plain<CMP_NEQ>, reals, 7},
                       {"Not", plain<LOGICAL_NOT>},
                       {"Where", where, small}}});
  families.push_back(
      {Work::moves_data,
       Folds::always,
       {{"Cast", cast, any, 6, check_cast}, {"CastLike", cast, any, 1, check_cast}}});
  families.push_back({Work::elementwise,
                      Folds::never,
                      {{"Relu", plain<RELU_FWD>},
                       {"LeakyRelu", leaky_relu},
                       {"PRelu", parametric_relu, reals, 7},
                       {"ThresholdedRelu", thresholded_relu},
                       {"Elu", elu},
                       {"Selu", selu},
                       {"Celu", celu, reals, 1, check_celu},
                       {"Gelu", gelu},
                       {"Erf", plain<ERF>},
                       {"Tanh", plain<TANH_FWD>},
                       {"Sigmoid", plain<SIGMOID_FWD>},
                       {"HardSigmoid", hard_sigmoid},
                       {"Swish", swish},
                       {"HardSwish", hard_swish},
                       {"Softplus", plain<SOFTPLUS_FWD>},
                       {"Softsign", softsign},
                       {"Mish", mish}}});
  families.push_back(
      {Work::elementwise,
       Folds::never,
       {{"Gelu", gelu}, {"BiasGelu", gelu}, {"FastGelu", gelu}, {"QuickGelu", quick_gelu}},
       "com.microsoft"});
}

}  // namespace crosswarp::onnx
