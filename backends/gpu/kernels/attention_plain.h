// Attention in any type and at any head size, slowly. A block has one row of a result, and up to
// 256 of its columns. Its threads first find one weight each, and then sum their columns.
#pragma once

#include "attention_problem.h"

namespace cw::attention::plain {

inline constexpr int threads = 64;
inline constexpr int columns_per_thread = 4;

template <class Real, class X, class Y>
CROSSWARP_DEVICE Real dot(const X& x, int x_row, const Y& y, int y_row, int head) {
  Real sum = 0;
  _Pragma("unroll 1") for (int column = 0; column < X::width; ++column) {
    sum += convert<Real>(x.get(head, x_row, column)) * convert<Real>(y.get(head, y_row, column));
  }
  return sum;
}

/// One score, of a query and a key within the lengths.
template <class P>
struct Score {
  using Real = typename P::Real;

  CROSSWARP_DEVICE Score(const Batch<P>& batch, int head, int query, int key)
      : scaled(batch.scaled(dot<Real>(typename P::Q(batch.a, batch.index, batch.queries), query,
                                      typename P::K(batch.a, batch.index, batch.keys), key, head))),
        value(batch.template modified<3>(head, query, key, repeat<1>(scaled))[0]) {
    const Range seen = batch.keys_of(query, query);
    if (key < seen.begin || key >= seen.end || !batch.keeps_block(head, query, key)) {
      value = -infinity();
    }
  }

  Real scaled;
  Real value;
};

/// What one score gives to the gradients.
template <class P>
struct Gradients {
  using Real = typename P::Real;

  CROSSWARP_DEVICE Gradients(const Batch<P>& batch, int head, int query, int key, Real& amax) {
    const Score<P> score(batch, head, query, key);
    if (score.value != -infinity()) {
      const Vector<Real, 2> prepared = batch.prepared(head, query);
      const Real p = batch.power(score.value - prepared[0]);
      const Real dropout = batch.dropout(head, query, key, p);
      const Real product = dot<Real>(typename P::DO(batch.a, batch.index, batch.queries), query,
                                     typename P::V(batch.a, batch.index, batch.keys), key, head);
      weight = batch.weight_operand(p * dropout);
      ds = batch.score_gradient(p, dropout, product, prepared[1]);
    }
    operand = batch.gradient_operand(head, query, key, ds, score.scaled, amax);
  }

  Real weight = 0;
  Real ds = 0;
  Real operand;
};

/// The block's part of the Output `Out`.
template <class P, class Out>
struct Row {
  using Real = typename P::Real;
  static constexpr int slice_width = threads * columns_per_thread;
  static constexpr int slices = (Out::width + slice_width - 1) / slice_width;

  CROSSWARP_DEVICE explicit Row(const Arguments& a)
      : batch(a, block_x() / slices / Out::length_limit / Out::heads),
        head(block_x() / slices / Out::length_limit % Out::heads * Out::group),
        index(block_x() / slices % Out::length_limit),
        first_column(block_x() % slices * slice_width + thread_id()) {}

  /// Adds `weight(line)` times each of those lines of `rows`.
  template <class R, class Weight>
  CROSSWARP_DEVICE void add(const R& rows, int of_head, Range lines, Weight weight) {
    CROSSWARP_SHARED Real weights[threads];
    for (int first = lines.begin; first < lines.end; first += threads) {
      if (first + thread_id() < lines.end) weights[thread_id()] = weight(first + thread_id());
      barrier();
      _Pragma("unroll 1") for (int n = 0; n < smaller(threads, lines.end - first); ++n) {
        CROSSWARP_UNROLL
        for (int k = 0; k < columns_per_thread; ++k) {
          const int column = first_column + k * threads;
          if (k * threads >= Out::width || column >= Out::width || weights[n] == 0) continue;
          sums[k] += weights[n] * convert<Real>(rows.get(of_head, first + n, column));
        }
      }
      barrier();
    }
  }

  CROSSWARP_DEVICE void write(int length, Real factor) const {
    const Out out(batch.a, batch.index, length);
    CROSSWARP_UNROLL
    for (int k = 0; k < columns_per_thread; ++k) {
      if (k * threads >= Out::width) continue;
      put_result<P>(batch.a, out, head, index, first_column + k * threads, sums[k] * factor);
    }
  }

  const Batch<P> batch;
  const int head, index, first_column;
  Real sums[columns_per_thread] = {};
};

template <class P>
CROSSWARP_DEVICE void forward(const Arguments& a) {
  using Real = typename P::Real;
  Row<P, typename P::O> row(a);
  const Batch<P>& batch = row.batch;
  const Range keys = batch.keys_of(row.index, row.index);

  Softmax<Real> own = batch.first_softmax(row.head, thread_id() == 0);
  for (int key = keys.begin + thread_id(); key < keys.end; key += threads) {
    const Real score = Score<P>(batch, row.head, row.index, key).value;
    const Real before = own.maximum;
    own.maximum = larger(before, score);
    own.sum = own.sum * batch.power(before - own.origin()) + batch.power(score - own.origin());
  }
  Softmax<Real> all{block_reduce<threads>(own.maximum, Largest{}), 0};
  all.sum = block_reduce<threads>(own.sum * batch.power(own.maximum - all.origin()), Sum{});
  if (row.first_column == 0) batch.put_statistics(row.head, row.index, all);

  Real amax = 0;
  row.add(typename P::V(a, batch.index, batch.keys), row.head, keys, [&](int key) {
    const Real score = Score<P>(batch, row.head, row.index, key).value;
    Real p = score == -infinity() ? 0 : batch.power(score - all.origin()) / all.sum;
    p *= batch.dropout(row.head, row.index, key, p);
    amax = larger(amax, fabs(p));
    return batch.weight_operand(p);
  });
  raise_amax<P>(a, Amax::S, amax);
  row.write(batch.queries, batch.o_factor());
}

template <class P>
CROSSWARP_DEVICE void query_gradients(const Arguments& a) {
  Row<P, typename P::DQ> row(a);
  const Batch<P>& batch = row.batch;
  typename P::Real amax = 0;
  row.add(typename P::K(a, batch.index, batch.keys), row.head,
          batch.keys_to_visit(row.index, row.index),
          [&](int key) { return Gradients<P>(batch, row.head, row.index, key, amax).operand; });
  raise_amax<P>(a, Amax::dP, amax);
  row.write(batch.queries, batch.dq_factor());
}

/// dK, or else dV.
template <class P, bool IsDk>
CROSSWARP_DEVICE void key_gradients(const Arguments& a) {
  using Out = Either<IsDk, typename P::DK, typename P::DV>;
  Row<P, Out> row(a);
  const Batch<P>& batch = row.batch;
  const Either<IsDk, typename P::Q, typename P::DO> rows(a, batch.index, batch.queries);
  _Pragma("unroll 1") for (int head = row.head; head < row.head + Out::group; ++head) {
    row.add(rows, head, batch.queries_to_visit(row.index, row.index), [&](int query) {
      typename P::Real unused = 0;
      const Gradients<P> gradients(batch, head, query, row.index, unused);
      return IsDk ? gradients.operand : gradients.weight;
    });
  }
  row.write(batch.keys, IsDk ? batch.dk_factor() : batch.dv_factor());
}

/// dS as an array, for `sum_down`.
template <class P>
struct ScoreGradients {
  using Value = typename P::Real;

  static CROSSWARP_DEVICE constexpr Index dim(int axis) {
    return axis == 0 ? P::batches : axis == 1 ? P::heads : axis == 2 ? P::queries : P::keys;
  }
  static CROSSWARP_DEVICE Value get(const Arguments& a, const Index (&at)[4]) {
    const Batch<P> batch(a, at[0]);
    if (at[2] >= batch.queries || at[3] >= batch.keys) return 0;
    Value unused = 0;
    return Gradients<P>(batch, at[1], at[2], at[3], unused).ds;
  }
};

}  // namespace cw::attention::plain
