#include "operators/patterns.h"

#include <array>
#include <cmath>
#include <numbers>

#include "operators/norms.h"
#include "operators/reductions.h"

namespace crosswarp::onnx {
namespace patterns {
namespace {

/// What a ReduceMean that keeps its axes reads, if it is one.
Trace averaged(const Trace& mean, Order& axes) {
  if (!mean.is("ReduceMean") || mean.call().node.integer("keepdims", 1) == 0) return mean[SIZE_MAX];
  axes = reduced_axes(mean.call());
  return mean[0];
}

/// x / √(mean(x²) + ε), where x may be a value less its mean.
std::optional<RowNorm> match_bare_norm(const Trace& x, const Trace& root) {
  RowNorm norm{graph::Op::RMSNORM, x.term(), {}};
  if (!root.is("Sqrt")) return std::nullopt;
  const Trace square = averaged(root[0].beside_scalar("Add", norm.epsilon), norm.axes);
  const bool is_square = (square.is("Pow") && square[1].scalar() == 2.0) ||
                         (square.is("Mul") && square[0] == square[1]);
  if (!is_square || norm.axes.empty() || square.term().dims != norm.x.dims) return std::nullopt;

  // An exporter may write the difference twice.
  const Trace squared = square[0].original();
  const bool is_twin = x.is("Sub") && squared.is("Sub") && x[0] == squared[0] && x[1] == squared[1];
  if (squared != x.original() && !is_twin) return std::nullopt;
  Order axes;
  if (squared.is("Sub") && averaged(squared[1], axes) == squared[0] && axes == norm.axes) {
    norm.op = graph::Op::LAYERNORM;
    norm.x = squared[0].term();
  }
  return norm;
}

/// `stage` is 2 where the bias may yet be met, 1 for the scale, and 0 for neither.
std::optional<RowNorm> match_norm(const Trace& y, int stage) {
  if (y.is("Div")) return match_bare_norm(y[0], y[1]);
  const bool adds = y.is("Add") && stage == 2;
  for (size_t side = 0; side < 2 && (adds || y.is("Mul")); ++side) {
    const Trace main = y[side];
    const Trace other = y[1 - side];
    std::optional<RowNorm> norm;
    if (!adds && other.is("Reciprocal")) norm = match_bare_norm(main, other[0]);
    if (!adds && other.is("Div") && other[0].scalar() == 1.0)
      norm = match_bare_norm(main, other[1]);
    if (norm) return norm;
    if (stage == 0 || main.readers() != 1 || !other.term().is_known()) continue;
    norm = match_norm(main, adds ? 1 : 0);
    if (!norm || !broadcasts_to(other.term().dims, norm->x.dims)) continue;
    (adds ? norm->bias : norm->scale) = other.term();
    return norm;
  }
  return std::nullopt;
}

/// The coefficients of x⁰ to x³.
using Cubic = std::array<double, 4>;

std::optional<Cubic> product_of(const Cubic& a, const Cubic& b) {
  Cubic product{};
  for (size_t i = 0; i < a.size(); ++i) {
    for (size_t j = 0; j < b.size(); ++j) {
      if (a[i] == 0 || b[j] == 0) continue;
      if (i + j >= product.size()) return std::nullopt;
      product[i + j] += a[i] * b[j];
    }
  }
  return product;
}

std::optional<Cubic> cubic_in(const Trace& x, const Trace& y, int depth = 6) {
  if (y == x) return Cubic{0, 1};
  if (const std::optional<double> value = y.scalar()) return Cubic{*value};
  if (y.is("Pow") && y[0] == x && y[1].scalar() == 3.0) return Cubic{0, 0, 0, 1};
  if (depth == 0 || !(y.is("Add") || y.is("Mul") || y.is("Div"))) return std::nullopt;
  std::optional<Cubic> a = cubic_in(x, y[0], depth - 1);
  if (!a) return std::nullopt;
  if (y.is("Div")) return product_of(*a, {1 / y[1].scalar().value_or(NAN)});
  const std::optional<Cubic> b = cubic_in(x, y[1], depth - 1);
  if (!b) return std::nullopt;
  if (y.is("Mul")) return product_of(*a, *b);
  for (size_t power = 0; power < a->size(); ++power) (*a)[power] += (*b)[power];
  return a;
}

/// Whether `y` is this polynomial of x, but for the rounding of its constants.
bool is_cubic(const Trace& x, const Trace& y, const Cubic& wanted) {
  const std::optional<Cubic> found = cubic_in(x, y);
  if (!found) return false;
  const double tolerance = x.term().type == ElementType::float16 ? 1e-3 : 1e-6;
  for (size_t power = 0; power < wanted.size(); ++power) {
    if (!(std::abs((*found)[power] - wanted[power]) <= tolerance * wanted[power])) return false;
  }
  return true;
}

/// The GELU of x, if `gate` is 1 plus the erf or tanh that it needs.
Term gelu_with(Builder& build, const Trace& x, const Trace& gate) {
  using std::numbers::sqrt2;
  double one = 0;
  const Trace curve = gate.beside_scalar("Add", one);
  if (!x || one != 1) return {};
  constexpr double slope = sqrt2 * std::numbers::inv_sqrtpi;
  if (curve.is("Erf") && is_cubic(x, curve[0], {0, 1 / sqrt2})) {
    return build.apply(Mode::GELU_FWD, {x.term()});
  }
  if (curve.is("Tanh") && is_cubic(x, curve[0], {0, slope, 0, slope * 0.044715})) {
    return build.apply(Mode::GELU_APPROX_TANH_FWD, {x.term()});
  }
  return {};
}

Trace unhalved(const Trace& y) {
  double half = 0;
  const Trace whole = y.beside_scalar("Mul", half);
  if (half == 0.5) return whole;
  return y.is("Div") && y[1].scalar() == 2.0 ? y[0] : y[SIZE_MAX];
}

/// The product of x, a gate and a half, in any order.
Term match_gelu(Builder& build, const Trace& y) {
  const Trace whole = unhalved(y);
  Term gelu;
  for (size_t side = 0; side < 2; ++side) {
    if (!gelu && whole.is("Mul")) gelu = gelu_with(build, whole[side], whole[1 - side]);
    if (!gelu && y.is("Mul")) gelu = gelu_with(build, unhalved(y[side]), y[1 - side]);
    if (!gelu && y.is("Mul")) gelu = gelu_with(build, y[side], unhalved(y[1 - side]));
  }
  return gelu;
}

}  // namespace
}  // namespace patterns

const Node* Trace::producer() const {
  const int index = *this ? call_->model.values[value_].producer : absent;
  return index == absent ? nullptr : &call_->model.nodes[index];
}

bool Trace::is(std::string_view op) const {
  const Node* node = producer();
  return node && node->op == op && node->domain.empty();
}

Trace Trace::operator[](size_t place) const {
  const Node* node = producer();
  return {*call_, node ? node->input(place) : absent};
}

Call Trace::call() const { return {call_->build, call_->model, call_->terms, *producer()}; }

size_t Trace::readers() const {
  const Value& value = call_->model.values[value_];
  return value.consumers.size() + (value.is_output ? 1 : 0);
}

std::optional<double> Trace::scalar() const { return *this ? scalar_of(term()) : std::nullopt; }

Trace Trace::beside_scalar(std::string_view op, double& scalar) const {
  for (size_t side = 0; side < 2 && is(op); ++side) {
    if (const std::optional<double> value = (*this)[1 - side].scalar()) {
      scalar = *value;
      return (*this)[side];
    }
  }
  return {*call_, absent};
}

Trace Trace::original() const {
  const Trace source = (*this)[0];
  const bool widens =
      is("Cast") &&
      (source.term().type == term().type ||
       (source.term().type == ElementType::float16 && term().type == ElementType::float32));
  return widens || is("Identity") || is("Dropout") ? source.original() : *this;
}

Term lower_pattern(const Call& call, const Dims& dims) {
  const Trace y(call, call.node.output(0));
  Term fused;
  if (y.is("MatMul")) fused = lower_attention_pattern(call);
  if (y.is("Mul") || y.is("Div")) fused = patterns::match_gelu(call.build, y);
  if (const std::optional<RowNorm> norm = patterns::match_norm(y, 2)) {
    fused = normalize(call.build, *norm);
  }
  // A scalar with many axes adds axes to the result.
  return fused ? call.build.reshape(fused, dims) : fused;
}

}  // namespace crosswarp::onnx
