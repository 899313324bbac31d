// Reductions, global pooling, and softmax.
#include "operators/reductions.h"

#include <algorithm>
#include <cfloat>

namespace crosswarp::onnx {
namespace reductions {
namespace {

using graph::ReductionMode;

/// Shape arithmetic, such as the product of some dims.
Term fold_integers(Builder& build, ReductionMode mode, Term x, const Order& axes) {
  const Mode step = graph::parse_enum<Mode>(graph::name_of(mode)).value_or(Mode::ADD);
  for (const size_t axis : axes) {
    Term total = build.slice(x, axis, 0, 1);
    for (int64_t at = 1; at < x.dims[axis]; ++at) {
      total = build.apply(step, {total, build.slice(x, axis, at, 1)});
    }
    x = total;
  }
  return x;
}

Term reduce_kept(const Call& call, ReductionMode mode, const Term& x) {
  const Order axes = reduced_axes(call);
  if (is_wide_integer(x.type) && x.size() > 0) return fold_integers(call.build, mode, x, axes);
  return call.build.reduce(mode, x, axes);
}

Term drop_axes(const Call& call, const Term& kept) {
  if (call.node.integer("keepdims", 1) != 0) return kept;
  Dims dims = kept.dims;
  for (const size_t axis : reduced_axes(call)) dims[axis] = unknown_dim;
  std::erase(dims, unknown_dim);
  return call.build.reshape(kept, dims);
}

template <ReductionMode mode>
Term plain(const Call& call) {
  return drop_axes(call, reduce_kept(call, mode, call[0]));
}

Term sum_of_squares(const Call& call) {
  return drop_axes(call, reduce_kept(call, ReductionMode::ADD, call.build.times(call[0], call[0])));
}

Term log_of_sum(const Call& call) {
  return call.build.apply(Mode::LOG, {plain<ReductionMode::ADD>(call)});
}

Term log_of_sum_of_exp(const Call& call) {
  Builder& build = call.build;
  // An infinite peak would be taken from itself.
  const Term peak =
      build.apply(Mode::RELU_FWD, {reduce_kept(call, ReductionMode::MAX, call[0])},
                  {{"relu_lower_clip", double{-FLT_MAX}}, {"relu_upper_clip", double{FLT_MAX}}});
  const Term powers = build.apply(Mode::EXP, {build.apply(Mode::SUB, {call[0], peak})});
  const Term sum = reduce_kept(call, ReductionMode::ADD, powers);
  return drop_axes(call, build.plus(build.apply(Mode::LOG, {sum}), peak));
}

Term global_pool(const Call& call) {
  require(call[0].rank() >= 2, "its input has no axis of channels");
  const bool is_max = call.node.op == "GlobalMaxPool";
  return call.build.reduce(is_max ? ReductionMode::MAX : ReductionMode::AVG, call[0],
                           axes_from(2, call[0].rank()));
}

/// Kahan's way, which undoes the rounding of the sum.
Term log_of_one_plus(Builder& build, const Term& x) {
  const Term sum = build.plus(x, number(1));
  const Term added = build.plus(sum, number(-1));
  const Term corrected =
      build.times(build.apply(Mode::LOG, {sum}), build.apply(Mode::DIV, {x, added}));
  return build.where(build.apply(Mode::CMP_EQ, {added, number(0)}), x, corrected);
}

Term softmax(const Call& call) {
  Builder& build = call.build;
  const Order axes = softmax_axes(call);
  const Term shifted =
      build.apply(Mode::SUB, {call[0], build.reduce(ReductionMode::MAX, call[0], axes)});
  const Term powers = build.apply(Mode::EXP, {shifted});
  const auto sum = [&](const Term& term) { return build.reduce(ReductionMode::ADD, term, axes); };
  if (call.node.op == "Softmax") {
    return build.times(powers, build.apply(Mode::RECIPROCAL, {sum(powers)}));
  }
  // The peak's own 1 is kept out of the sum, where it would swallow the others.
  const Term is_peak = build.apply(Mode::CMP_EQ, {shifted, number(0)});
  const Term others = build.plus(sum(build.where(is_peak, number(0), powers)),
                                 build.plus(sum(is_peak), number(-1)));
  return build.apply(Mode::SUB, {shifted, log_of_one_plus(build, others)});
}

}  // namespace
}  // namespace reductions

Order axes_from(size_t first, size_t rank) {
  const Order all = row_major(rank);
  return {all.begin() + first, all.end()};
}

Order reduced_axes(const Call& call) {
  const Dims given = call.integers(1, "axes");
  const size_t rank = call[0].rank();
  if (given.empty() && call.node.integer("noop_with_empty_axes", 0) == 0) return row_major(rank);
  Order axes;
  for (const int64_t axis : given) axes.push_back(axis_in(axis, rank));
  Order sorted = row_major(rank);
  std::erase_if(sorted, [&](size_t axis) { return std::ranges::count(axes, axis) == 0; });
  return sorted;
}

Order softmax_axes(const Call& call) {
  const size_t rank = call[0].rank();
  if (call.node.version >= 13) return {axis_in(call.node.integer("axis", -1), rank)};
  return axes_from(axis_in(call.node.integer("axis", 1), rank), rank);
}

void add_reductions(Families& families) {
  using namespace reductions;
  using enum graph::ReductionMode;
  using enum Types;
  families.push_back({Work::elementwise,
                      Folds::integers,
                      {{"ReduceSum", plain<ADD>, reals, 1, nullptr, {1}},
                       {"ReduceProd", plain<MUL>, reals, 1, nullptr, {1}},
                       {"ReduceMin", plain<MIN>, small, 1, nullptr, {1}},
                       {"ReduceMax", plain<MAX>, small, 1, nullptr, {1}}}});
  families.push_back({Work::elementwise,
                      Folds::never,
                      {{"ReduceMean", plain<AVG>, reals, 1, nullptr, {1}},
                       {"ReduceL1", plain<NORM1>, reals, 1, nullptr, {1}},
                       {"ReduceL2", plain<NORM2>, reals, 1, nullptr, {1}},
                       {"ReduceSumSquare", sum_of_squares, reals, 1, nullptr, {1}},
                       {"ReduceLogSum", log_of_sum, reals, 1, nullptr, {1}},
                       {"ReduceLogSumExp", log_of_sum_of_exp, reals, 1, nullptr, {1}},
                       {"GlobalAveragePool", global_pool},
                       {"GlobalMaxPool", global_pool},
                       {"Softmax", softmax},
                       {"LogSoftmax", softmax}}});
}

}  // namespace crosswarp::onnx
