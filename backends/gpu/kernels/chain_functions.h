// The pointwise modes that are more than an operator. T is float or double.
#pragma once

#include "tensor.h"

namespace cw {

/// An integer that may have outgrown 64 bits: its low bits, and roughly the whole.
struct Unbounded {
  u64 low;
  double rough;
};

CROSSWARP_DEVICE Unbounded unbounded(i64 x) {
  return {static_cast<u64>(x), static_cast<double>(x)};
}
CROSSWARP_DEVICE Unbounded operator+(Unbounded a, Unbounded b) {
  return {a.low + b.low, a.rough + b.rough};
}
CROSSWARP_DEVICE Unbounded operator*(Unbounded a, Unbounded b) {
  return {a.low * b.low, a.rough * b.rough};
}
CROSSWARP_DEVICE Unbounded operator-(Unbounded a) { return {0 - a.low, -a.rough}; }
CROSSWARP_DEVICE Unbounded operator-(Unbounded a, Unbounded b) { return a + -b; }

/// Rounds it to an Element. It is exact if it fits in 64 bits.
template <class Element>
CROSSWARP_DEVICE Element settle(Unbounded x) {
  const auto low = static_cast<i64>(x.low);
  const bool has_wrapped = fabs(x.rough - static_cast<double>(low)) > 0x1p62;
  return has_wrapped ? convert<Element>(x.rough) : convert<Element>(low);
}

CROSSWARP_DEVICE Unbounded integer_div(i64 a, i64 b) {
  return b == -1 ? -unbounded(a) : unbounded(b == 0 ? 0 : a / b);
}

template <class Element>
CROSSWARP_DEVICE Element integer_mod(i64 a, i64 b) {
  return b == 0 ? convert<Element>(not_a_number()) : convert<Element>(b == -1 ? 0 : a % b);
}

CROSSWARP_DEVICE float magnitude(float x) { return fabs(x); }
CROSSWARP_DEVICE double magnitude(double x) { return fabs(x); }
CROSSWARP_DEVICE i32 magnitude(i32 x) { return x < 0 ? -x : x; }
CROSSWARP_DEVICE i64 magnitude(i64 x) { return x < 0 ? -x : x; }
CROSSWARP_DEVICE Unbounded magnitude(Unbounded x) { return x.rough < 0 ? -x : x; }

/// Where the two differ in type, each is rounded to the result's Element on its own.
template <class Element, class A, class B>
CROSSWARP_DEVICE auto select(bool takes_first, A first, B second) {
  if constexpr (is_same<A, B>) {
    return takes_first ? first : second;
  } else {
    return takes_first ? convert<Element>(first) : convert<Element>(second);
  }
}

/// Box and Muller's transform.
template <class T>
CROSSWARP_DEVICE T random_normal(u64 key, u64 index) {
  const T radius = sqrt(-2 * log(1 - T(random_uniform(key, 2 * index))));
  return radius * cospi(2 * T(random_uniform(key, 2 * index + 1)));
}

/// A node's attributes. They are constants, so what a mode does not use costs nothing.
template <class T>
struct Settings {
  T lower_clip, upper_clip, slope, alpha, beta;
};

namespace gelu {

constexpr double cubic = 0.044715;
constexpr double root_two_over_pi = 0.7978845608028654;

template <class T>
CROSSWARP_DEVICE T cdf(T x) {
  return erfc(x * T(-0.7071067811865476)) / 2;
}

/// (1 + tanh u) / 2 is sigmoid(2u), which keeps its precision in the left tail.
template <class T>
CROSSWARP_DEVICE T approximate_cdf(T x) {
  return sigmoid(T(2 * root_two_over_pi) * (x + T(cubic) * x * x * x));
}

}  // namespace gelu

template <class T>
CROSSWARP_DEVICE T relu_fwd(T x, Settings<T> s) {
  if (x < s.lower_clip)
    return s.slope == 0 ? s.lower_clip : s.lower_clip + s.slope * (x - s.lower_clip);
  return s.upper_clip < x ? s.upper_clip : x;
}
template <class T>
CROSSWARP_DEVICE T relu_bwd(T loss, T x, Settings<T> s) {
  if (x <= s.lower_clip) return s.slope == 0 ? 0 : loss * s.slope;
  return x >= s.upper_clip && fabs(s.upper_clip) < infinity() ? 0 : loss;
}

template <class T>
CROSSWARP_DEVICE T sigmoid_fwd(T x, Settings<T>) {
  return sigmoid(x);
}
template <class T>
CROSSWARP_DEVICE T sigmoid_bwd(T loss, T x, Settings<T>) {
  const T small = exp(-fabs(x));
  return loss * small * fast_reciprocal((1 + small) * (1 + small));
}

template <class T>
CROSSWARP_DEVICE T tanh_fwd(T x, Settings<T>) {
  return tanh(x);
}
template <class T>
CROSSWARP_DEVICE T tanh_bwd(T loss, T x, Settings<T> s) {
  return 4 * sigmoid_bwd(loss, 2 * x, s);
}

template <class T>
CROSSWARP_DEVICE T elu_fwd(T x, Settings<T> s) {
  return x > 0 ? x : s.alpha * expm1(x);
}
template <class T>
CROSSWARP_DEVICE T elu_bwd(T loss, T x, Settings<T> s) {
  return x > 0 ? loss : loss * s.alpha * exp(x);
}

template <class T>
CROSSWARP_DEVICE T gelu_fwd(T x, Settings<T>) {
  return x * gelu::cdf(x);
}
template <class T>
CROSSWARP_DEVICE T gelu_bwd(T loss, T x, Settings<T>) {
  return loss * (gelu::cdf(x) + x * T(gelu::root_two_over_pi / 2) * exp(-x * x / 2));
}

template <class T>
CROSSWARP_DEVICE T gelu_approx_tanh_fwd(T x, Settings<T>) {
  return x * gelu::approximate_cdf(x);
}
template <class T>
CROSSWARP_DEVICE T gelu_approx_tanh_bwd(T loss, T x, Settings<T>) {
  const T below = gelu::approximate_cdf(x);
  const T both = below * gelu::approximate_cdf(-x);
  // Far out, the square overflows where the density is 0.
  const T slope = T(2 * gelu::root_two_over_pi) * (1 + T(3 * gelu::cubic) * fmin(x * x, T(1e30)));
  return loss * (below + x * (both * slope));
}

template <class T>
CROSSWARP_DEVICE T softplus_fwd(T x, Settings<T> s) {
  return (fmax(s.beta * x, T(0)) + log1p(exp(-fabs(s.beta * x)))) / s.beta;
}
template <class T>
CROSSWARP_DEVICE T softplus_bwd(T loss, T x, Settings<T> s) {
  return loss * sigmoid(s.beta * x);
}

template <class T>
CROSSWARP_DEVICE T swish_fwd(T x, Settings<T> s) {
  return x * sigmoid(s.beta * x);
}
template <class T>
CROSSWARP_DEVICE T swish_bwd(T loss, T x, Settings<T> s) {
  return loss * sigmoid(s.beta * x) * (1 + s.beta * x * sigmoid(-s.beta * x));
}

}  // namespace cw
