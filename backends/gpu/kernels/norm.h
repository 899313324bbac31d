// The norms' statistics and forward pass. N has the accessors of a node, from gpu/norms/, and S is
// a Sweep. A group that fits its block's registers takes one kernel. Others take three: the moments
// of each part, their sum, and the result.
//
// Squares are always summed about a centre that is near the mean. The mean is that centre and a
// small shift, which are kept apart so that their sum is never rounded.
#pragma once

#include "sweep.h"

namespace cw {

template <class Real, int Count>
struct Statistics {
  Vector<Real, Count> centre;
  Vector<Real, Count> shift;
  Vector<Real, Count> inv_variance;
  Vector<Real, Count> variance;

  template <int Width>
  CROSSWARP_DEVICE Vector<Real, Width> normalize(const Vector<Real, Width>& x) const {
    return vector_of<Width>([&](int k) {
      return (x[k] - centre[k % Count] - shift[k % Count]) * inv_variance[k % Count];
    });
  }
};

template <class Scalar, class Real>
CROSSWARP_DEVICE Real scalar_or_zero(const Arguments& a) {
  if constexpr (Scalar::is_present) {
    return static_cast<Real>(Scalar::get(a));
  } else {
    return 0;
  }
}

/// `sums` are those of the group's distances from `centre`, and of their squares.
template <class N, class Real, int Count>
CROSSWARP_DEVICE Statistics<Real, Count> statistics_of(const Arguments& a,
                                                       const Vector<Real, Count>& centre,
                                                       const TwoSums<Real, Count>& sums) {
  const Real epsilon = scalar_or_zero<typename N::Epsilon, Real>(a);
  constexpr Real share = Real{1} / N::count;
  Statistics<Real, Count> all{centre};
  CROSSWARP_UNROLL
  for (int k = 0; k < Count; ++k) {
    all.shift[k] = N::has_mean ? sums.first[k] * share : 0;
    all.variance[k] = larger<Real>(sums.second[k] * share - all.shift[k] * all.shift[k], 0);
    all.inv_variance[k] = 1 / sqrt(all.variance[k] + epsilon);
  }
  return all;
}

/// Those that the node was given, or that `add_moments` left.
template <class N, class S, int Count = S::held, int Rank>
CROSSWARP_DEVICE Statistics<typename S::Real, Count> stored_statistics(const Arguments& a,
                                                                       const Place<Rank>& place) {
  return {S::template get<typename N::Centre, Count>(a, place),
          S::template get<typename N::Shift, Count>(a, place),
          S::template get<typename N::Inverse, Count>(a, place)};
}

/// Of the group whose members the block's threads hold in `x`, with zeros in spare turns.
template <class N, class S>
CROSSWARP_DEVICE auto resident_statistics(const Arguments& a,
                                          const typename S::Members (&x)[S::turns]) {
  using Real = typename S::Real;
  typename S::Groups centre{};
  if constexpr (N::has_mean) {
    CROSSWARP_UNROLL
    for (int turn = 0; turn < S::turns; ++turn) {
      CROSSWARP_UNROLL
      for (int k = 0; k < S::width; ++k) centre[k % S::held] += x[turn][k];
    }
    const auto sum = S::total(centre);
    centre = vector_of<S::held>([&](int k) { return sum[k] * (Real{1} / N::count); });
  }
  TwoSums<Real, S::held> sums{};
  S::for_each_turn(0, true, [&](int turn, const At<S>&) {
    CROSSWARP_UNROLL
    for (int k = 0; k < S::width; ++k) {
      const Real distance = x[turn][k] - centre[k % S::held];
      sums.first[k % S::held] += distance;
      sums.second[k % S::held] += distance * distance;
    }
  });
  if constexpr (N::has_mean) {
    return statistics_of<N>(a, centre, S::total(sums));
  } else {
    return statistics_of<N>(a, centre, TwoSums<Real, S::held>{{}, S::total(sums.second)});
  }
}

/// `count` is how many values each statistic is of.
template <class N, class S, class Real, int Count>
CROSSWARP_DEVICE void write_statistics(const Arguments& a, const At<S>& place,
                                       const Statistics<Real, Count>& of, Real count) {
  const auto mean = Each<Sum>{}(of.centre, of.shift);
  S::template put<typename N::Mean>(a, place, mean);
  S::template put<typename N::InvVariance>(a, place, of.inv_variance);
  const Real momentum = scalar_or_zero<typename N::Momentum, Real>(a);
  const auto blend = [&](const Vector<Real, Count>& old, const Vector<Real, Count>& latest,
                         Real factor) {
    return vector_of<Count>(
        [&](int k) { return (1 - momentum) * old[k] + momentum * factor * latest[k]; });
  };
  S::template put<typename N::NextMean>(
      a, place, blend(S::template get<typename N::PrevMean, Count>(a, place), mean, 1));
  S::template put<typename N::NextVariance>(
      a, place,
      blend(S::template get<typename N::PrevVariance, Count>(a, place), of.variance,
            count > 1 ? count / (count - 1) : 1));
}

template <class N, class S>
CROSSWARP_DEVICE void write_scaled(const Arguments& a, const At<S>& place,
                                   const typename S::Members& u) {
  const auto scale = S::template get<typename N::Scale>(a, place);
  const auto bias = S::template get<typename N::Bias>(a, place);
  S::template put<typename N::Y>(
      a, place, vector_of<S::width>([&](int k) { return u[k] * scale[k] + bias[k]; }));
}

template <class N, class S>
CROSSWARP_DEVICE void resident_norm(const Arguments& a) {
  typename S::Members x[S::turns] = {};
  S::for_each_turn(S::group(), S::has_group(), [&](int turn, const At<S>& place) {
    x[turn] = S::template take<typename N::X>(a, place);
  });
  const auto statistics = resident_statistics<N, S>(a, x);
  S::for_each_turn(S::group(), S::has_group(), [&](int turn, const At<S>& place) {
    write_scaled<N, S>(a, place, statistics.normalize(x[turn]));
  });
  if (S::leads())
    write_statistics<N, S>(a, S::home(), statistics, static_cast<typename S::Real>(N::count));
}

/// Of `count` values: the sums of their distances from `centre`, and of the squares of those.
template <class Real, int Count>
struct Moments {
  Real count;
  Vector<Real, Count> centre;
  TwoSums<Real, Count> sums;

  CROSSWARP_DEVICE Vector<Real, Count> plain_sum() const {
    return vector_of<Count>([&](int k) { return count * centre[k] + sums.first[k]; });
  }
  CROSSWARP_DEVICE TwoSums<Real, Count> about(const Vector<Real, Count>& other) const {
    TwoSums<Real, Count> moved;
    CROSSWARP_UNROLL
    for (int k = 0; k < Count; ++k) {
      const Real distance = centre[k] - other[k];
      moved.first[k] = sums.first[k] + count * distance;
      moved.second[k] = sums.second[k] + distance * (sums.first[k] + moved.first[k]);
    }
    return moved;
  }
};

/// How many values of a group the blocks of `part` take.
template <class S>
CROSSWARP_DEVICE typename S::Real count_in_part(Index part) {
  constexpr Index share = Index{S::turns} * S::sharers;
  return smaller<Index>(share, S::members - part * share) * (S::width / S::held);
}

template <class N, class S>
CROSSWARP_DEVICE void moments_of_parts(const Arguments& a) {
  using Real = typename S::Real;
  Moments<Real, S::held> own{};
  S::template for_each<4>([&](const At<S>& place) {
    const auto x = S::template get<typename N::X>(a, place);
    CROSSWARP_UNROLL
    for (int k = 0; k < S::width; ++k) {
      if (N::has_mean && k < S::held && own.count == 0) own.centre[k] = x[k];
      const Real distance = x[k] - own.centre[k % S::held];
      own.sums.first[k % S::held] += distance;
      own.sums.second[k % S::held] += distance * distance;
    }
    own.count += S::width / S::held;
  });
  typename S::Groups centre{};
  if constexpr (N::has_mean) {
    const auto sum = S::total(own.plain_sum());
    centre = vector_of<S::held>([&](int k) { return sum[k] / count_in_part<S>(S::part()); });
    own.sums = own.about(centre);
  }
  const auto sums = S::total(own.sums);
  if (!S::leads()) return;
  const auto place = in_part(S::part(), S::home());
  S::template put<typename N::PartCentres>(a, place, centre);
  S::template put<typename N::PartFirsts>(a, place, sums.first);
  S::template put<typename N::PartSeconds>(a, place, sums.second);
}

/// S sweeps over the parts that `Parted` made.
template <class N, class S, class Parted>
CROSSWARP_DEVICE void add_moments(const Arguments& a) {
  using Real = typename S::Real;
  const auto moments_at = [&](const At<S>& place) {
    return Moments<Real, 1>{count_in_part<Parted>(place.at[0]),
                            S::template get<typename N::PartCentres>(a, place),
                            {S::template get<typename N::PartFirsts>(a, place),
                             S::template get<typename N::PartSeconds>(a, place)}};
  };
  Vector<Real, 1> centre{};
  if constexpr (N::has_mean) {
    S::template for_each<2>(
        [&](const At<S>& place) { centre[0] += moments_at(place).plain_sum()[0]; });
    centre[0] = S::total(centre)[0] / N::count;
  }
  TwoSums<Real, 1> sums{};
  S::template for_each<2>([&](const At<S>& place) {
    const auto more = N::has_mean ? moments_at(place).about(centre) : moments_at(place).sums;
    sums.first[0] += more.first[0];
    sums.second[0] += more.second[0];
  });
  const auto statistics = statistics_of<N>(a, centre, S::total(sums));
  if (!S::leads()) return;
  S::template put<typename N::Centre>(a, S::home(), statistics.centre);
  S::template put<typename N::Shift>(a, S::home(), statistics.shift);
  S::template put<typename N::Inverse>(a, S::home(), statistics.inv_variance);
  write_statistics<N, S>(a, S::home(), statistics, static_cast<Real>(N::count));
}

template <class N, class S>
CROSSWARP_DEVICE void apply_norm(const Arguments& a) {
  const auto statistics = stored_statistics<N, S>(a, S::home());
  S::template for_each<1>([&](const At<S>& place) {
    write_scaled<N, S>(a, place, statistics.normalize(S::template take<typename N::X>(a, place)));
  });
}

/// BN_FINALIZE. S has a thread for each channel.
template <class N, class S>
CROSSWARP_DEVICE void finalize_batch_norm(const Arguments& a) {
  using Real = typename S::Real;
  if (!S::leads()) return;
  const auto place = S::home();
  const Real count = scalar_or_zero<typename N::Count, Real>(a);
  const Real mean = S::template get<typename N::Sum>(a, place)[0] / count;
  const Real square = S::template get<typename N::SquareSum>(a, place)[0] / count;
  // The sums were rounded, so this difference can fall below zero.
  const Real variance = larger<Real>(square - mean * mean, 0);
  const Real inverse = 1 / sqrt(variance + scalar_or_zero<typename N::Epsilon, Real>(a));
  const Real scale = S::template get<typename N::Scale>(a, place)[0] * inverse;
  const Real bias = S::template get<typename N::Bias>(a, place)[0] - mean * scale;
  S::template put<typename N::EqScale>(a, place, repeat<1>(scale));
  S::template put<typename N::EqBias>(a, place, repeat<1>(bias));
  write_statistics<N, S>(a, place, Statistics<Real, 1>{{{mean}}, {}, {{inverse}}, {{variance}}},
                         count);
}

}  // namespace cw
