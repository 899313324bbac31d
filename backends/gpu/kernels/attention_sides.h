// The small kernels that run before and after attention's main ones, tiled or plain.
#pragma once

#include "attention_problem.h"

namespace cw::attention {

/// Fills `P::Prepared`, padding included, and each row's share of the sink's gradient. `Across`
/// neighbouring threads take a row.
template <class P, int Threads, int Across>
CROSSWARP_DEVICE void prepare_rows(const Arguments& a) {
  using Real = typename P::Real;
  constexpr int rows = P::Prepared::dim(2) * P::Prepared::dim(3) / 2;
  constexpr int per_head = (rows + Threads / Across - 1) / (Threads / Across);
  const int query = block_x() % per_head * (Threads / Across) + thread_id() / Across;
  const int head = block_x() / per_head % P::heads;
  const Batch<P> batch(a, block_x() / per_head / P::heads);

  Real expected = 0;
  Real log_sum = -infinity();
  if (query < batch.queries) {
    const typename P::O o(a, batch.index, batch.queries);
    const typename P::DO loss(a, batch.index, batch.queries);
    constexpr int width = P::O::width;
    constexpr int piece = alignment_of < width | 8 > ;
    _Pragma("unroll 4") for (int first = 0; first < width; first += Across * piece) {
      const int column = first + (thread_id() & (Across - 1)) * piece;
      if (width % (Across * piece) != 0 && column >= width) break;
      const auto x = convert<Real>(o.template load<piece, width>(head, query, column));
      const auto y = convert<Real>(loss.template load<piece, width>(head, query, column));
      CROSSWARP_UNROLL
      for (int k = 0; k < piece; ++k) expected += x[k] * y[k];
    }
    log_sum = convert<Real>(typename P::Stats(a, batch.index, batch.queries).get(head, query, 0));
  }
  expected = wave_reduce<Across>(expected, Sum{}) * batch.template factor<typename P::DescaleO>() *
             batch.template factor<typename P::DescaleDO>();
  if (thread_id() % Across != 0 || query >= rows) return;

  // A row that saw no key gets probabilities of 0. A NaN gets bits that survive a cheap rounding.
  Vector<Real, 2> pair{{batch.to_units(log_sum), expected}};
  if (log_sum == -infinity()) pair = {{infinity(), 0}};
  if (pair[0] != pair[0]) pair[0] = not_a_number();
  if (pair[1] != pair[1]) pair[1] = not_a_number();
  store(batch.prepared_address(head, query), pair);
  if constexpr (P::SinkShares::is_present) {
    // The sink is a key whose value is zero.
    const Real p = batch.power(batch.first_softmax(head, true).maximum - pair[0]);
    if (query < P::queries) P::SinkShares::put(a, {batch.index, head, query, 0}, -p * pair[1]);
  }
}

/// The indices of element `number`, in row-major order, among the dims of X; with `Reduced`, among
/// those that it has and `Reduced` has not.
template <class X, class Reduced = Absent>
CROSSWARP_DEVICE void add_indices(Index number, Index (&at)[4]) {
  CROSSWARP_UNROLL
  for (int axis = 3; axis >= 0; --axis) {
    Index dim = X::dim(axis);
    if constexpr (Reduced::is_present) dim /= Reduced::dim(axis);
    at[axis] += number % dim;
    number /= dim;
  }
}

template <class X>
CROSSWARP_DEVICE constexpr Index volume_of() {
  return X::dim(0) * X::dim(1) * X::dim(2) * X::dim(3);
}

/// Sums `Terms` over the axes on which `Out` has a dim of 1, `Across` threads to an element.
template <class Terms, class Out, int Threads, int Across>
CROSSWARP_DEVICE void sum_down(const Arguments& a) {
  const Index element = Index{block_x()} * (Threads / Across) + thread_id() / Across;
  const bool is_inside = element < volume_of<Out>();
  Index own[4] = {};
  add_indices<Out>(element, own);
  typename Terms::Value total = 0;
  constexpr Index count = volume_of<Terms>() / volume_of<Out>();
  for (Index term = thread_id() % Across; is_inside && term < count; term += Across) {
    Index at[] = {own[0], own[1], own[2], own[3]};
    add_indices<Terms, Out>(term, at);
    total += Terms::get(a, at);
  }
  total = block_reduce<Threads, Across>(total, Sum{});
  if (is_inside && thread_id() % Across == 0) Out::put(a, own, total);
}

template <class P, class Dump, int Threads, int Blocks>
CROSSWARP_DEVICE void dump_dropout(const Arguments& a) {
  for (i64 element = block_x() * Threads + thread_id(); element < volume_of<Dump>();
       element += Blocks * Threads) {
    Index at[4] = {};
    add_indices<Dump>(element, at);
    Dump::put(a, at, Batch<P>(a, at[0]).is_drawn(at[1], at[2], at[3]) ? 1.0F : 0.0F);
  }
}

template <class P, class Out>
CROSSWARP_DEVICE void put_amax(const Arguments& a, Amax place) {
  if (thread_id() != 0) return;
  const float amax = P::Amaxes::data(a)[static_cast<int>(place)];
  Out::store_at(a, 0, repeat<1>(convert<typename Out::Element>(amax)));
}

}  // namespace cw::attention
