// The norms' gradients. With u the normalized x, and g = dy * scale,
//
//   dx = inv_variance * (g - mean(g) - u * mean(g * u)),  dscale = sum(dy * u),  dbias = sum(dy).
//
// Unless `N::scales_members`, a group has one scale, which is left out of g until the end: the
// group's two sums then also make up dbias and dscale. All sums are added in a fixed order.
#pragma once

#include "norm.h"

namespace cw {

template <class N, class S>
CROSSWARP_DEVICE typename S::Members scaled_gradient(const Arguments& a, const At<S>& place,
                                                     const typename S::Members& dy) {
  if constexpr (N::scales_members) {
    const auto scale = S::template get<typename N::Scale>(a, place);
    return vector_of<S::width>([&](int k) { return dy[k] * scale[k]; });
  } else {
    return dy;
  }
}

/// Adds g to the first sums, and g * u to the second.
template <class Real, int Count, int Width>
CROSSWARP_DEVICE void add_gradient(TwoSums<Real, Count>& sums, const Vector<Real, Width>& g,
                                   const Vector<Real, Width>& u) {
  CROSSWARP_UNROLL
  for (int k = 0; k < Width; ++k) {
    sums.first[k % Count] += g[k];
    sums.second[k % Count] += g[k] * u[k];
  }
}

template <class S, class First, class Second, int Rank, class Sums>
CROSSWARP_DEVICE void put_sums(const Arguments& a, const Place<Rank>& place, const Sums& sums) {
  S::template put<First>(a, place, sums.first);
  S::template put<Second>(a, place, sums.second);
}

/// What a group's members share in dx.
template <class N, class S>
struct GroupGradient {
  using Real = typename S::Real;
  typename S::Groups factor, mean_g, mean_gu;

  CROSSWARP_DEVICE GroupGradient(const Arguments& a, const At<S>& home,
                                 const Statistics<Real, S::held>& statistics,
                                 const TwoSums<Real, S::held>& sums) {
    const auto scale = N::scales_members ? repeat<S::held>(Real{1})
                                         : S::template get<typename N::Scale, S::held>(a, home);
    CROSSWARP_UNROLL
    for (int k = 0; k < S::held; ++k) {
      factor[k] = statistics.inv_variance[k] * scale[k];
      mean_g[k] = N::has_mean ? sums.first[k] * (Real{1} / N::count) : 0;
      mean_gu[k] = sums.second[k] * (Real{1} / N::count);
    }
  }

  CROSSWARP_DEVICE void write_dx(const Arguments& a, const At<S>& place,
                                 const typename S::Members& g, const typename S::Members& u) const {
    S::template put<typename N::DX>(
        a, place, vector_of<S::width>([&](int k) {
          return factor[k % S::held] * (g[k] - mean_g[k % S::held] - u[k] * mean_gu[k % S::held]);
        }));
  }
};

/// Stores a group's two sums. For DBN_WEIGHT it also sorts dx into a * dy + b * x + c.
template <class N, class S, class Real, int Count>
CROSSWARP_DEVICE void write_group(const Arguments& a, const At<S>& home,
                                  const Statistics<Real, Count>& statistics,
                                  const TwoSums<Real, Count>& sums) {
  put_sums<S, typename N::GroupFirsts, typename N::GroupSeconds>(a, home, sums);
  if constexpr (N::has_group_parameters) {
    put_sums<S, typename N::DBias, typename N::DScale>(a, home, sums);
  }
  const GroupGradient<N, S> of(a, home, statistics, sums);
  const auto of_x = vector_of<Count>(
      [&](int k) { return -of.factor[k] * statistics.inv_variance[k] * of.mean_gu[k]; });
  S::template put<typename N::EqScaleDy>(a, home, of.factor);
  S::template put<typename N::EqScaleX>(a, home, of_x);
  S::template put<typename N::EqBias>(a, home, vector_of<Count>([&](int k) {
                                        return -of.factor[k] * of.mean_g[k] -
                                               of_x[k] *
                                                   (statistics.centre[k] + statistics.shift[k]);
                                      }));
}

/// Reads x and dy once. A *family* is `Rows` neighbouring groups, which `Blocks` blocks take in
/// turns. With `N::scales_members` they share their scale, and each block leaves its own sums for
/// it.
template <class N, class S, Index Rows, Index Blocks>
CROSSWARP_DEVICE void resident_norm_backward(const Arguments& a) {
  using Real = typename S::Real;
  constexpr Index stride = Blocks * S::keepers;
  const Index family_start = static_cast<u32>(block_x()) / Blocks * Rows;
  const Index block = static_cast<u32>(block_x()) % Blocks;
  TwoSums<Real, S::width> parameters[S::turns] = {};
#pragma unroll 1
  for (Index round = 0; round < (Rows + stride - 1) / stride; ++round) {
    const Index row = round * stride + block * S::keepers + S::keeper();
    const bool is_inside = Rows % stride == 0 || row < Rows;
    const Index group = family_start + (is_inside ? row : 0);
    const auto home = S::place(group);
    typename S::Members u[S::turns] = {};
    typename S::Members g[S::turns] = {};
    S::for_each_turn(group, is_inside, [&](int turn, const At<S>& place) {
      u[turn] = S::template take<typename N::X>(a, place);
      g[turn] = S::template take<typename N::DY>(a, place);
    });
    Statistics<Real, S::held> statistics;
    if constexpr (N::Inverse::is_present) {
      statistics = stored_statistics<N, S>(a, home);
    } else {
      statistics = resident_statistics<N, S>(a, u);
    }
    TwoSums<Real, S::held> sums{};
    S::for_each_turn(group, is_inside, [&](int turn, const At<S>& place) {
      u[turn] = statistics.normalize(u[turn]);
      add_gradient(parameters[turn], g[turn], u[turn]);
      g[turn] = scaled_gradient<N, S>(a, place, g[turn]);
      add_gradient(sums, g[turn], u[turn]);
    });
    sums = S::total(sums);
    const GroupGradient<N, S> gradient(a, home, statistics, sums);
    S::for_each_turn(group, is_inside, [&](int turn, const At<S>& place) {
      gradient.write_dx(a, place, g[turn], u[turn]);
    });
    if (is_inside && S::sharer() == 0) write_group<N, S>(a, home, statistics, sums);
  }
  if constexpr (N::ScaleParts::is_present) {
    CROSSWARP_UNROLL
    for (int turn = 0; turn < S::turns; ++turn) {
      auto& sums = parameters[turn];
      if (N::DBias::is_present) sums.first = reduce_across<S::threads, S::sharers>(sums.first);
      sums.second = reduce_across<S::threads, S::sharers>(sums.second);
    }
    S::for_each_turn(family_start, S::keeper() == 0, [&](int turn, const At<S>& place) {
      put_sums<S, typename N::BiasParts, typename N::ScaleParts>(a, in_part(block, place),
                                                                 parameters[turn]);
    });
  }
}

template <class N, class S>
CROSSWARP_DEVICE void gradient_sums_of_parts(const Arguments& a) {
  const auto statistics = stored_statistics<N, S>(a, S::home());
  TwoSums<typename S::Real, S::held> sums{};
  S::template for_each<2>([&](const At<S>& place) {
    // The last kernel to read an input stores what escapes from its chain.
    using X = typename N::X;
    using DY = typename N::DY;
    constexpr bool is_last = !N::DX::is_present;
    const auto x = is_last ? S::template take<X>(a, place) : S::template get<X>(a, place);
    const auto dy = is_last ? S::template take<DY>(a, place) : S::template get<DY>(a, place);
    add_gradient(sums, scaled_gradient<N, S>(a, place, dy), statistics.normalize(x));
  });
  sums = S::total(sums);
  if (!S::leads()) return;
  put_sums<S, typename N::PartFirsts, typename N::PartSeconds>(a, in_part(S::part(), S::home()),
                                                               sums);
}

/// Here S keeps the scale's axes.
template <class N, class S>
CROSSWARP_DEVICE void parameter_sums_of_parts(const Arguments& a) {
  TwoSums<typename S::Real, S::held> sums{};
  S::template for_each<2>([&](const At<S>& place) {
    const auto x = S::template get<typename N::X>(a, place);
    add_gradient(sums, S::template get<typename N::DY>(a, place),
                 stored_statistics<N, S, S::width>(a, place).normalize(x));
  });
  sums = S::total(sums);
  if (!S::leads()) return;
  put_sums<S, typename N::BiasParts, typename N::ScaleParts>(a, in_part(S::part(), S::home()),
                                                             sums);
}

template <class S, class First, class Second>
CROSSWARP_DEVICE TwoSums<typename S::Real, 1> sum_of_parts(const Arguments& a) {
  TwoSums<typename S::Real, 1> sums{};
  S::template for_each<4>([&](const At<S>& place) {
    sums.first[0] += S::template get<First>(a, place)[0];
    sums.second[0] += S::template get<Second>(a, place)[0];
  });
  return S::total(sums);
}

template <class N, class S>
CROSSWARP_DEVICE void add_gradient_sums(const Arguments& a) {
  const auto sums = sum_of_parts<S, typename N::PartFirsts, typename N::PartSeconds>(a);
  if (S::leads()) write_group<N, S>(a, S::home(), stored_statistics<N, S>(a, S::home()), sums);
}

template <class N, class S, class First, class Second>
CROSSWARP_DEVICE void add_parameter_sums(const Arguments& a) {
  const auto sums = sum_of_parts<S, First, Second>(a);
  if (S::leads()) put_sums<S, typename N::DBias, typename N::DScale>(a, S::home(), sums);
}

template <class N, class S>
CROSSWARP_DEVICE void apply_norm_backward(const Arguments& a) {
  const auto statistics = stored_statistics<N, S>(a, S::home());
  const GroupGradient<N, S> gradient(
      a, S::home(), statistics,
      {S::template get<typename N::GroupFirsts, S::held>(a, S::home()),
       S::template get<typename N::GroupSeconds, S::held>(a, S::home())});
  S::template for_each<1>([&](const At<S>& place) {
    const auto u = statistics.normalize(S::template take<typename N::X>(a, place));
    const auto dy = S::template take<typename N::DY>(a, place);
    gradient.write_dx(a, place, scaled_gradient<N, S>(a, place, dy), u);
  });
}

}  // namespace cw
