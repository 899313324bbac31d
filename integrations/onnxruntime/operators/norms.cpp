#include "operators/norms.h"

#include "operators/reductions.h"

namespace crosswarp::onnx {
namespace norms {
namespace {

using graph::Op;

Term add_norm(Builder& build, Op op, const Term& x, const Term& scale, const Term& bias,
              double epsilon) {
  Term y = build.result(ElementType::float32, x.dims, order_of(x));
  build.add(
      op,
      {{"X", x}, {"SCALE", scale}, {"BIAS", bias}, {"EPSILON", filled(Dims(x.rank(), 1), epsilon)}},
      {"Y", y}, {{"phase", setting(graph::NormPhase::INFERENCE)}});
  return y;
}

double epsilon_of(const Call& call) { return call.node.real("epsilon", 1e-5F); }

/// Models that infer hardly read these outputs, so they are found apart from the norm.
void give_statistics(const Call& call, const RowNorm& norm) {
  if (!call.gives(1) && !call.gives(2)) return;
  Builder& build = call.build;
  const bool has_mean = norm.op == Op::LAYERNORM;
  const Term mean = build.reduce(graph::ReductionMode::AVG, norm.x, norm.axes);
  const Term spread = has_mean ? build.apply(Mode::SUB, {norm.x, mean}) : norm.x;
  const Term variance =
      build.reduce(graph::ReductionMode::AVG, build.times(spread, spread), norm.axes);
  if (has_mean) call.give(1, mean);
  call.give(has_mean ? 2 : 1,
            build.apply(Mode::RSQRT, {build.plus(variance, number(norm.epsilon))}));
}

Term row_norm(const Call& call) {
  const Term& x = call[0];
  const RowNorm norm{call.node.op == "LayerNormalization" ? Op::LAYERNORM : Op::RMSNORM,
                     x,
                     axes_from(axis_in(call.node.integer("axis", -1), x.rank()), x.rank()),
                     epsilon_of(call),
                     call[1],
                     call[2]};
  give_statistics(call, norm);
  return normalize(call.build, norm);
}

Term skip_norm(const Call& call) {
  Builder& build = call.build;
  const bool is_layer_norm = call.node.op == "SkipLayerNormalization";
  const Term sum = build.plus(build.plus(call[0], call[is_layer_norm ? 4 : 3]), call[1]);
  call.give(3, sum);
  return normalize(build, {is_layer_norm ? Op::LAYERNORM : Op::RMSNORM,
                           sum,
                           {axis_in(-1, sum.rank())},
                           call.node.real("epsilon", 1e-12F),
                           call[2],
                           is_layer_norm ? call[3] : Term{}});
}

std::string check_skip_norm(const Candidate& node) {
  return node.gives(1) || node.gives(2) ? "its statistics are read" : "";
}

/// As [1,C,1,…].
Term per_channel(const Call& call, size_t place, const Term& x) {
  require(x.rank() >= 2, "its input has no axis of channels");
  Dims dims(x.rank(), 1);
  dims[1] = x.dims[1];
  return call.build.reshape(call[place], dims);
}

Term batch_norm(const Call& call) {
  Builder& build = call.build;
  const Term x = call[0].rank() == 1 ? build.reshape(call[0], {call[0].size(), 1}) : call[0];
  const Term variance = build.plus(per_channel(call, 4, x), number(epsilon_of(call)));
  const Term scale = build.times(per_channel(call, 1, x), build.apply(Mode::RSQRT, {variance}));
  const Term centered = build.apply(Mode::SUB, {x, per_channel(call, 3, x)});
  return build.reshape(build.plus(build.times(centered, scale), per_channel(call, 2, x)),
                       call[0].dims);
}

std::string check_batch_norm(const Candidate& node) {
  bool trains = node.node.integer("training_mode", 0) != 0;
  for (size_t place = 1; place < node.node.outputs.size(); ++place) {
    trains |= node.node.output(place) != absent;
  }
  if (trains) return "it is in training mode";
  return node.node.integer("spatial", 1) != 0 ? "" : "it has statistics for each pixel";
}

Term instance_norm(const Call& call) {
  const Term& x = call[0];
  const Term scale = per_channel(call, 1, x);
  const Term bias = per_channel(call, 2, x);
  if (x.size() == 0) return x;
  return add_norm(call.build, Op::INSTANCENORM, x, scale, bias, epsilon_of(call));
}

Term group_norm(const Call& call) {
  Builder& build = call.build;
  const Term& x = call[0];
  const int64_t groups = call.node.integer("num_groups", 1);
  require_fit(x.rank() >= 2 && groups > 0 && x.dims[1] % groups == 0, "the dims and num_groups",
              x.dims, {groups});
  if (x.size() == 0) return x;
  const Term grouped = build.reshape(
      x, {x.dims[0], groups, x.dims[1] / groups, volume(part_of(x.dims, 2, x.rank()))});
  const Term unit = add_norm(build, Op::INSTANCENORM, grouped, filled({1, groups, 1, 1}, 1), {},
                             epsilon_of(call));
  // Before opset 21, each group had one scale and one bias.
  const Dims dims{1, groups, call.node.version < 21 ? 1 : grouped.dims[2], 1};
  return build.reshape(
      build.plus(build.times(unit, build.reshape(call[1], dims)), build.reshape(call[2], dims)),
      x.dims);
}

}  // namespace
}  // namespace norms

Term normalize(Builder& build, const RowNorm& norm) {
  const Term& x = norm.x;
  // The graph's norms find their axes from the scale, so one that is repeated comes afterwards.
  Dims row(x.rank(), 1);
  for (const size_t axis : norm.axes) row[axis] = x.dims[axis];
  const auto is_row = [&](const Term& term) {
    require_fit(!term || broadcasts_to(term.dims, x.dims), "the input and its scale or bias",
                x.dims, term.dims);
    return term && padded_to(x.rank(), term.dims) == row;
  };
  const bool takes_scale = is_row(norm.scale);
  const bool takes_bias = is_row(norm.bias) && (takes_scale || !norm.scale);
  if (x.size() == 0) return x;

  const bool is_as_produced = !x.is_known() && !x.storage->is_slice &&
                              volume(row) == x.dims.back() && row.back() == x.dims.back() &&
                              share_rows(x, as_produced(x));
  const Term source = is_as_produced ? as_produced(x) : x;
  if (is_as_produced) row = padded_to(source.rank(), {row.back()});
  Term y = norms::add_norm(build, norm.op, source,
                           takes_scale ? build.reshape(norm.scale, row) : filled(row, 1),
                           takes_bias ? build.reshape(norm.bias, row) : Term{}, norm.epsilon);
  if (is_as_produced) y = viewed_like(y, x);
  if (!takes_scale) y = build.times(y, norm.scale);
  return takes_bias ? y : build.plus(y, norm.bias);
}

void add_norms(Families& families) {
  using namespace norms;
  families.push_back({Work::elementwise,
                      Folds::never,
                      {{"LayerNormalization", row_norm},
                       {"RMSNormalization", row_norm},
                       {"SimplifiedLayerNormalization", row_norm},
                       {"BatchNormalization", batch_norm, Types::reals, 7, check_batch_norm},
                       {"InstanceNormalization", instance_norm},
                       {"GroupNormalization", group_norm}}});
  families.push_back(
      {Work::elementwise,
       Folds::never,
       {{"SkipLayerNormalization", skip_norm, Types::reals, 1, check_skip_norm},
        {"SkipSimplifiedLayerNormalization", skip_norm, Types::reals, 1, check_skip_norm}},
       "com.microsoft"});
}

}  // namespace crosswarp::onnx
