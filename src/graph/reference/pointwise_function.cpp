// The pointwise modes, one element at a time.
#include <algorithm>
#include <cmath>
#include <numbers>

#include "crosswarp/graph/elements.h"

namespace crosswarp::graph {
namespace reference::activation {
namespace {

constexpr double gelu_cubic = 0.044715;
constexpr double root_two_over_pi = std::numbers::sqrt2 * std::numbers::inv_sqrtpi;

double sigmoid(double x) { return 1 / (1 + std::exp(-x)); }
double softplus(double x) { return std::max(x, 0.0) + std::log1p(std::exp(-std::abs(x))); }
double normal_cdf(double x) { return std::erfc(-x / std::numbers::sqrt2) / 2; }
double normal_pdf(double x) { return root_two_over_pi / 2 * std::exp(-x * x / 2); }

/// (1 + tanh u) / 2 is sigmoid(2u), which keeps its precision in the left tail.
double approximate_cdf(double x) {
  return sigmoid(2 * root_two_over_pi * (x + gelu_cubic * x * x * x));
}

double approximate_pdf(double x) {
  return approximate_cdf(x) * approximate_cdf(-x) * 2 * root_two_over_pi *
         (1 + 3 * gelu_cubic * x * x);
}

double real_or(const Node& node, std::string_view attribute, double otherwise) {
  return node.has(attribute) ? node.real(attribute) : otherwise;
}

}  // namespace
}  // namespace reference::activation

PointwiseFunction::PointwiseFunction(const Node& node) : mode(node.choice<PointwiseMode>("mode")) {
  using reference::activation::real_or;
  lower_clip = real_or(node, "relu_lower_clip", 0);
  upper_clip = real_or(node, "relu_upper_clip", HUGE_VAL);
  slope = real_or(node, "relu_lower_clip_slope", 0);
  alpha = real_or(node, "elu_alpha", 1);
  const bool is_swish = mode == PointwiseMode::SWISH_FWD || mode == PointwiseMode::SWISH_BWD;
  beta = real_or(node, is_swish ? "swish_beta" : "softplus_beta", 1);
  divides_integers = node.compute_type != DataType::NOT_SET && !is_floating(node.compute_type);
}

double PointwiseFunction::operator()(double a, double b, double c) const {
  using enum PointwiseMode;
  using reference::activation::approximate_cdf, reference::activation::approximate_pdf,
      reference::activation::normal_cdf, reference::activation::normal_pdf,
      reference::activation::sigmoid, reference::activation::softplus;
  switch (mode) {
    case NOT_SET:
    case IDENTITY:
    case GEN_INDEX:
      return a;
    case ADD:
      return a + b;
    case SUB:
      return a - b;
    case MUL:
      return a * b;
    case DIV:
      if (divides_integers) return b == 0 ? 0 : std::trunc(a / b);
      return a / b;
    case ADD_SQUARE:
      return a + b * b;
    case MIN:
      return a < b || std::isnan(a) ? a : b;
    case MAX:
      return a > b || std::isnan(a) ? a : b;
    case POW:
      return std::pow(a, b);
    case MOD:
      return std::fmod(a, b);

    case CMP_EQ:
      return a == b;
    case CMP_NEQ:
      return a != b;
    case CMP_GT:
      return a > b;
    case CMP_GE:
      return a >= b;
    case CMP_LT:
      return a < b;
    case CMP_LE:
      return a <= b;
    case LOGICAL_AND:
      return a != 0 && b != 0;
    case LOGICAL_OR:
      return a != 0 || b != 0;
    case LOGICAL_NOT:
      return a == 0;
    case BINARY_SELECT:
      return c != 0 ? a : b;

    case NEG:
      return -a;
    case ABS:
      return std::abs(a);
    case CEIL:
      return std::ceil(a);
    case FLOOR:
      return std::floor(a);
    case SQRT:
      return std::sqrt(a);
    case RSQRT:
      return 1 / std::sqrt(a);
    case RECIPROCAL:
      return 1 / a;
    case EXP:
      return std::exp(a);
    case LOG:
      return std::log(a);
    case ERF:
      return std::erf(a);
    case SIN:
      return std::sin(a);
    case COS:
      return std::cos(a);
    case TAN:
      return std::tan(a);

    case RELU_FWD:
      // With no slope, -inf is clipped too.
      if (a < lower_clip) return slope == 0 ? lower_clip : lower_clip + slope * (a - lower_clip);
      return std::min(a, upper_clip);
    case TANH_FWD:
      return std::tanh(a);
    case SIGMOID_FWD:
      return sigmoid(a);
    case ELU_FWD:
      return a > 0 ? a : alpha * std::expm1(a);
    case GELU_FWD:
      return a * normal_cdf(a);
    case GELU_APPROX_TANH_FWD:
      return a * approximate_cdf(a);
    case SOFTPLUS_FWD:
      return softplus(beta * a) / beta;
    case SWISH_FWD:
      return a * sigmoid(beta * a);

    case RELU_BWD:
      if (b <= lower_clip) return slope == 0 ? 0 : a * slope;
      return b >= upper_clip && std::isfinite(upper_clip) ? 0 : a;
    case TANH_BWD:
      return a * 4 * sigmoid(2 * b) * sigmoid(-2 * b);
    case SIGMOID_BWD:
      return a * sigmoid(b) * sigmoid(-b);
    case ELU_BWD:
      return b > 0 ? a : a * alpha * std::exp(b);
    case GELU_BWD:
      return a * (normal_cdf(b) + b * normal_pdf(b));
    case GELU_APPROX_TANH_BWD:
      return a * (approximate_cdf(b) + b * approximate_pdf(b));
    case SOFTPLUS_BWD:
      return a * sigmoid(beta * b);
    case SWISH_BWD:
      return a * sigmoid(beta * b) * (1 + beta * b * sigmoid(-beta * b));
  }
  return a;
}

}  // namespace crosswarp::graph
