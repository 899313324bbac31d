// What an attention node means, one score at a time: its masks, scales, bias and dropout. The tiled
// and the plain kernels share it. P is the struct that attention/problem.cpp generates.
#pragma once

#include "attention_rows.h"

namespace cw::attention {

/// From `begin` up to, but without, `end`. It is empty unless `begin` is the less.
struct Range {
  int begin;
  int end;
};

template <class X, class Real>
CROSSWARP_DEVICE Real scalar_or(const Arguments& a, Real otherwise) {
  if constexpr (X::is_present) return convert<Real>(X::get(a));
  return otherwise;
}

/// The places in `P::Amaxes`, named as the ports are.
enum class Amax { S, O, dP, dQ, dK, dV };

/// All lanes of the wave must call it.
template <class P, class Real>
CROSSWARP_DEVICE void raise_amax(const Arguments& a, Amax place, Real magnitude) {
  if constexpr (P::Amaxes::is_present) {
    const float largest = wave_reduce(static_cast<float>(magnitude), Largest{});
    if (lane_id() == 0) atomic_amax(P::Amaxes::data(a) + static_cast<int>(place), largest);
  }
}

/// O or a gradient: its Rows, and in the FP8 form its scale and its amax.
template <class R, class Factor, Amax Place>
struct Output : R {
  using Scale = Factor;
  static constexpr Amax amax = Place;
  CROSSWARP_DEVICE Output(const Arguments& a, int batch, int length) : R(a, batch, length) {}
};

/// Writes one element of an Output, or its padding. All lanes of the wave must call it.
template <class P, class Out, class Real>
CROSSWARP_DEVICE void put_result(const Arguments& a, const Out& out, int head, int row, int column,
                                 Real value) {
  if (row >= out.length() || column >= Out::width) value = 0;
  raise_amax<P>(a, Out::amax, fabs(value));
  if (column < Out::width && out.has_row(row)) {
    out.put(head, row, column, value * scalar_or<typename Out::Scale>(a, Real{1}));
  }
}

/// A row's maximum score, in the units of `Batch`, and the sum of the powers below it.
template <class Real>
struct Softmax {
  Real maximum;
  Real sum;

  /// What to subtract from the scores, even if all are masked.
  CROSSWARP_DEVICE Real origin() const { return maximum == -infinity() ? 0 : maximum; }
  CROSSWARP_DEVICE Real reciprocal() const { return sum == 0 ? 0 : fast_reciprocal(sum); }
};

template <class P>
class Batch {
 public:
  using Real = typename P::Real;
  static constexpr bool is_fp8 = P::DescaleQ::is_present;
  static constexpr bool has_dropout = P::draws_dropout || P::DropoutMask::is_present;
  /// Scores that are only scaled are kept in units of ln 2, ready for exp2. The others cannot be:
  /// the lowest float is a common bias, and would overflow.
  static constexpr bool is_modified = P::Bias::is_present || P::has_alibi || P::has_score_mod ||
                                      P::has_bprop || P::Sink::is_present;

  CROSSWARP_DEVICE Batch(const Arguments& given, int batch)
      : a(given),
        index(batch),
        queries(length<typename P::QueryLengths>(given, batch, P::queries)),
        keys(length<typename P::KeyLengths>(given, batch, P::keys)),
        scale(scalar_or<typename P::Scale>(given, static_cast<Real>(P::scale()))),
        product_scale(scale * factor<typename P::DescaleQ>() * factor<typename P::DescaleK>() *
                      static_cast<Real>(is_modified ? 1 : log2_e)),
        loss_scale(factor<typename P::DescaleDO>() * factor<typename P::DescaleV>()),
        weight_scale(factor<typename P::ScaleS>()),
        gradient_scale(factor<typename P::ScaleDP>()),
        dropout_scale(
            scalar_or<typename P::DropoutScale>(given, static_cast<Real>(P::dropout_scale()))) {
    if constexpr (P::Seed::is_present) {
      random_key_ = random_key(i64{P::Seed::get(a)}, i64{P::Offset::get(a)});
    }
  }

  template <class X>
  CROSSWARP_DEVICE Real factor() const {
    return scalar_or<X>(a, Real{1});
  }

  /// The keys that the queries from `first` to `last` see between them. Swap the two to get those
  /// that all see.
  CROSSWARP_DEVICE Range keys_of(int first, int last) const {
    if (first >= queries) return {0, 0};
    return {P::has_left ? larger(first + shift() - P::left + 1, 0) : 0,
            P::has_right ? smaller(last + shift() + P::right + 1, keys) : keys};
  }
  /// The same from the keys' side.
  CROSSWARP_DEVICE Range queries_of(int first, int last) const {
    if (first >= keys) return {0, 0};
    return {P::has_right ? larger(first - shift() - P::right, 0) : 0,
            P::has_left ? smaller(last - shift() + P::left, queries) : queries};
  }
  // A backward callback may give a gradient to a score outside the band.
  CROSSWARP_DEVICE Range keys_to_visit(int first, int last) const {
    return P::has_bprop ? Range{0, first < queries ? keys : 0} : keys_of(first, last);
  }
  CROSSWARP_DEVICE Range queries_to_visit(int first, int last) const {
    return P::has_bprop ? Range{0, first < keys ? queries : 0} : queries_of(first, last);
  }

  CROSSWARP_DEVICE bool keeps_block(int head, int query, int key) const {
    if constexpr (P::BlockMask::is_present) {
      return (P::BlockMask::get(a, {index, head, query >> 7, key >> 10}) >> (key >> 7 & 7) & 1) !=
             0;
    }
    return true;
  }

  /// From the product of a query and a key. The fused form keeps the compiler from merging it with
  /// the subtraction of the maximum, which for huge scores would then not give 0.
  CROSSWARP_DEVICE Real scaled(Real product) const { return fma(product, product_scale, Real{0}); }

  /// Applies the callback, the bias and ALiBi to N neighbours along `Axis`, whose dim N divides.
  /// Indices may lie past the dims, and the results then mean nothing.
  template <int Axis, int N>
  CROSSWARP_DEVICE Vector<Real, N> modified(int head, int query, int key,
                                            Vector<Real, N> scores) const {
    const Index at[] = {index, head, smaller(query, P::queries - (Axis == 2 ? N : 1)),
                        smaller(key, P::keys - (Axis == 3 ? N : 1))};
    if constexpr (P::has_score_mod) {
      scores = convert<Real>(
          P::ScoreMod::template apply<N, Axis>(a, at, convert<typename P::Score>(scores)));
    }
    if constexpr (P::Bias::is_present) {
      const auto bias = P::Bias::template get<N, Axis>(a, at);
      CROSSWARP_UNROLL
      for (int k = 0; k < N; ++k) scores[k] += convert<Real>(bias[k]);
    }
    if constexpr (P::has_alibi) {
      constexpr int n = P::alibi_heads;
      const Real slope = fast_exp2((head < n ? head + Real{1} : head - n + Real{0.5}) * -8 / n);
      CROSSWARP_UNROLL
      for (int k = 0; k < N; ++k) scores[k] += slope * (key - query + (Axis == 3 ? k : -k));
    }
    return scores;
  }

  /// e to the power of a difference of scores.
  static CROSSWARP_DEVICE Real power(Real difference) {
    return fast_exp2(is_modified ? difference * static_cast<Real>(log2_e) : difference);
  }
  static CROSSWARP_DEVICE constexpr Real to_units(Real score) {
    return is_modified ? score : score * static_cast<Real>(log2_e);
  }

  /// A softmax before its first key. One of its parts counts the sink.
  CROSSWARP_DEVICE Softmax<Real> first_softmax(int head, bool counts_sink) const {
    if constexpr (P::Sink::is_present) {
      const Real sink = convert<Real>(P::Sink::get(a, {0, head, 0, 0}));
      return {sink, counts_sink && sink != -infinity() ? Real{1} : Real{0}};
    }
    return {-infinity(), 0};
  }

  CROSSWARP_DEVICE void put_statistics(int head, int query, Softmax<Real> row) const {
    if (query >= queries) row = {-infinity(), 0};
    Real maximum = is_modified ? row.maximum : row.maximum * static_cast<Real>(ln_2);
    // The kernels' maxima pass over a NaN, but their sums do not.
    if (row.sum != row.sum && maximum != infinity()) maximum = row.sum;
    put_statistic<typename P::Stats>(head, query, maximum + log(row.sum));
    put_statistic<typename P::Max>(head, query, maximum);
    put_statistic<typename P::SumExp>(head, query, row.sum);
  }

  CROSSWARP_DEVICE bool is_drawn(int head, int query, int key) const {
    const u64 row = (static_cast<u64>(index) * P::heads + head) * P::queries + query;
    return random_uniform(random_key_, row * P::keys + key) >= static_cast<float>(P::least_kept());
  }
  /// What dropout multiplies the probability `p` by.
  CROSSWARP_DEVICE Real dropout(int head, int query, int key, Real p) const {
    if constexpr (P::DropoutMask::is_present) {
      const Real kept = convert<Real>(P::DropoutMask::get(
          a, {index, head, smaller(query, P::queries - 1), smaller(key, P::keys - 1)}));
      return p == 0 ? 0 : kept * dropout_scale;
    } else if constexpr (P::draws_dropout) {
      return is_drawn(head, query, key) ? dropout_scale : 0;
    }
    return 1;
  }

  /// What multiplies a row of V or dO, from a probability after dropout.
  CROSSWARP_DEVICE Real weight_operand(Real weight) const {
    if constexpr (is_fp8)
      return convert<Real>(round_to<typename P::Q::Element>(weight * weight_scale));
    return weight;
  }
  /// dS, from the product of dO and a value, and that of dO and O.
  CROSSWARP_DEVICE Real score_gradient(Real p, Real dropout, Real product, Real expected) const {
    return p * (product * (loss_scale * dropout) - expected);
  }
  /// What multiplies a row of K or Q, from dS and the scaled score. It raises `amax`.
  CROSSWARP_DEVICE Real gradient_operand(int head, int query, int key, Real ds, Real score,
                                         Real& amax) const {
    if constexpr (P::has_bprop) {
      using Score = typename P::Score;
      const Index at[] = {index, head, smaller(query, P::queries - 1), smaller(key, P::keys - 1)};
      ds = P::Bprop::apply(a, at, static_cast<Score>(ds), static_cast<Score>(score));
      if (query >= queries || key >= keys) ds = 0;
    }
    if constexpr (is_fp8) {
      amax = larger(amax, fabs(ds * scale));
      return convert<Real>(round_to<typename P::DO::Element>(ds * scale * gradient_scale));
    }
    return ds;
  }

  // What the sums of those operands' products are multiplied by, to give real values.
  CROSSWARP_DEVICE Real o_factor() const {
    return factor<typename P::DescaleS>() * factor<typename P::DescaleV>();
  }
  CROSSWARP_DEVICE Real dv_factor() const {
    return factor<typename P::DescaleS>() * factor<typename P::DescaleDO>();
  }
  CROSSWARP_DEVICE Real dq_factor() const {
    return is_fp8 ? factor<typename P::DescaleDP>() * factor<typename P::DescaleK>() : scale;
  }
  CROSSWARP_DEVICE Real dk_factor() const {
    return is_fp8 ? factor<typename P::DescaleDP>() * factor<typename P::DescaleQ>() : scale;
  }

  /// The row's log-sum-exp in the scores' units, and dO·O, from `prepare_rows`.
  CROSSWARP_DEVICE Vector<Real, 2> prepared(int head, int query) const {
    return load<2>(prepared_address(head, smaller(query, P::queries - 1)));
  }
  CROSSWARP_DEVICE Real* prepared_address(int head, int query) const {
    using X = typename P::Prepared;
    return X::data(a) + index * X::stride(0) + head * X::stride(1) + 2 * query;
  }

  const Arguments& a;
  const int index, queries, keys;
  const Real scale, product_scale, loss_scale, weight_scale, gradient_scale, dropout_scale;

 private:
  template <class X>
  static CROSSWARP_DEVICE int length(const Arguments& a, int batch, int limit) {
    if constexpr (X::is_present) {
      return static_cast<int>(clamp<i64>(X::load_at(a, batch * X::stride(0))[0], 0, limit));
    }
    return limit;
  }

  CROSSWARP_DEVICE int shift() const { return P::is_bottom_right ? keys - queries : 0; }

  template <class R>
  CROSSWARP_DEVICE void put_statistic(int head, int query, Real value) const {
    if constexpr (R::is_present) {
      const R rows(a, index, queries);
      if (rows.has_row(query)) rows.put(head, query, 0, value);
    }
  }

  u64 random_key_ = 0;
};

}  // namespace cw::attention
