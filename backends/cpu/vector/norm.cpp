// Every norm, forward and backward, in any layout. One pass takes sums, and a second writes the
// result; the pointwise nodes before the norm run in both.
#include "cpu/vector/norm.h"

#include <span>

#include "cpu/vector/engines.h"
#include "cpu/vector/stages.h"

namespace crosswarp::graph::cpu::vector {
namespace {

struct Statistics {
  Access center, inv_variance, remainder;  ///< Floats, as in `Moments`.
  Access mean, variance;                   ///< Doubles.
};

/// Sums are taken about each group's first element, so a large mean cancels nothing.
void add_origins(Stages& stages, const Tensor& x, const Dims& dims, const Access& origins) {
  ChainBuilder chain = stages.new_chain();
  chain.store(origins, chain.value_of(x));
  stages.add_sweep(chain, dims);
  stages.add_step([=](const Call& call) {
    for (float& origin : std::span(origins.elements<float>(call), origins.size)) {
      if (!std::isfinite(origin)) origin = 0;
    }
  });
}

Statistics add_statistics(Stages& stages, const Node& node) {
  const Tensor& x = *node.input("X");
  const Dims dims = statistics_dims(node);
  const auto array = [&](DataType type) { return stages.new_array(type, dims); };
  const Statistics arrays{array(DataType::FLOAT), array(DataType::FLOAT), array(DataType::FLOAT),
                          array(DataType::DOUBLE), array(DataType::DOUBLE)};
  const bool centers = has_mean(node);
  ChainBuilder chain = stages.new_chain();
  Value term = chain.value_of(x);
  if (centers) {
    add_origins(stages, x, dims, arrays.center);
    term = chain.apply(PointwiseMode::SUB, term, chain.load(arrays.center));
    chain.fold(arrays.mean, Fold::SUM, term);
  }
  chain.fold(arrays.variance, Fold::SQUARES, term);
  stages.add_sweep(chain, x.dims);

  const int64_t count = volume(x.dims) / arrays.mean.size;
  stages.add_step([=, setting = node.input("EPSILON")](const Call& call) {
    const double epsilon = scalar_of(*setting, call);
    for (int64_t i = 0; i < arrays.mean.size; ++i) {
      float& center = arrays.center.elements<float>(call)[i];
      double& mean = arrays.mean.elements<double>(call)[i];
      double& variance = arrays.variance.elements<double>(call)[i];
      const Moments moments(centers ? center : 0, centers ? mean : 0, variance, count, epsilon);
      center = moments.center();
      mean = moments.mean;
      variance = moments.variance;
      arrays.inv_variance.elements<float>(call)[i] = moments.inv_variance;
      arrays.remainder.elements<float>(call)[i] = moments.remainder();
    }
  });
  return arrays;
}

void add_running_statistic(Stages& stages, const Node& node, const Tensor* previous,
                           const Tensor* next, const Access& latest, double factor) {
  if (!next) return;
  stages.add_step([=, setting = node.input("MOMENTUM")](const Call& call) {
    const double momentum = scalar_of(*setting, call);
    for (int64_t c = 0; c < latest.size; ++c) {
      const double old = load_element(previous->type, call[*previous], c * previous->strides[1]);
      store_element(next->type, call[*next], c * next->strides[1],
                    (1 - momentum) * old + momentum * factor * latest.elements<double>(call)[c]);
    }
  });
}

struct Normalized {
  Value unit, inv_variance;
};

/// By `own` statistics, or without those by the saved ones.
Normalized normalize(ChainBuilder& chain, const Node& node, const std::optional<Statistics>& own) {
  const Value x = chain.value_of(*node.input("X"));
  const Value factor =
      own ? chain.load(own->inv_variance) : chain.value_of(*node.input("INV_VARIANCE"));
  if (!has_mean(node)) return {chain.apply(PointwiseMode::MUL, x, factor), factor};
  const Value center = own ? chain.load(own->center) : chain.value_of(*node.input("MEAN"));
  const Value centered = chain.apply(PointwiseMode::SUB, x, center);
  if (!own) return {chain.apply(PointwiseMode::MUL, centered, factor), factor};
  return {chain.multiply_add(centered, factor, chain.load(own->remainder)), factor};
}

void add_forward(Stages& stages, const Program& program, const Nodes& nodes) {
  const Node& node = anchor_of(nodes);
  const Dims& dims = node.input("X")->dims;
  const Statistics statistics = add_statistics(stages, node);
  ChainBuilder chain = stages.new_chain();
  const Value unit = normalize(chain, node, statistics).unit;
  const Value scale = chain.value_of(*node.input("SCALE"));
  const Tensor* bias = node.input("BIAS");
  chain.define(*node.output("Y"), bias ? chain.multiply_add(unit, scale, chain.value_of(*bias))
                                       : chain.apply(PointwiseMode::MUL, unit, scale));
  chain.store_results();
  stages.add_sweep(chain, dims);

  stages.add_output(statistics.center, "MEAN");
  stages.add_output(statistics.inv_variance, "INV_VARIANCE");
  const double count = static_cast<double>(volume(dims)) / statistics.mean.size;
  add_running_statistic(stages, node, node.input("PREV_RUNNING_MEAN"),
                        stored_output(program, nodes, "NEXT_RUNNING_MEAN"), statistics.mean, 1);
  add_running_statistic(stages, node, node.input("PREV_RUNNING_VAR"),
                        stored_output(program, nodes, "NEXT_RUNNING_VAR"), statistics.variance,
                        count > 1 ? count / (count - 1) : 1);
}

/// The averages, with their signs changed.
Access add_negated_average(Stages& stages, const Access& sums, const Dims& dims, int64_t count) {
  Access averages = stages.new_array(DataType::FLOAT, dims);
  stages.add_step([=](const Call& call) {
    for (int64_t i = 0; i < sums.size; ++i) {
      averages.elements<float>(call)[i] = -sums.elements<double>(call)[i] / count;
    }
  });
  return averages;
}

void add_backward(Stages& stages, const Node& node) {
  using enum PointwiseMode;
  const Dims& dims = node.input("X")->dims;
  const Tensor& scale = *node.input("SCALE");
  const Tensor& dy = *node.input("DY");
  const Dims groups = statistics_dims(node);
  const int64_t count = volume(dims) / volume(groups);
  std::optional<Statistics> own;
  if (!node.input("INV_VARIANCE")) own = add_statistics(stages, node);

  // With one scale to a group, as in batch norm, it can wait until the end. The sums that dx needs
  // are then dscale and dbias themselves.
  const bool scales_last = groups == scale.dims;
  const auto gradient = [&](ChainBuilder& chain) {
    const Value loss = chain.value_of(dy);
    return scales_last ? loss : chain.apply(MUL, loss, chain.value_of(scale));
  };
  const Access dscale = stages.new_array(DataType::DOUBLE, scale.dims);
  const Access dbias = stages.new_array(DataType::DOUBLE, scale.dims);
  const Access sum_gu = scales_last ? dscale : stages.new_array(DataType::DOUBLE, groups);
  const Access sum_g = scales_last ? dbias : stages.new_array(DataType::DOUBLE, groups);

  ChainBuilder first = stages.new_chain();
  const Value unit = normalize(first, node, own).unit;
  first.fold(dscale, Fold::SUM, first.apply(MUL, first.value_of(dy), unit));
  first.fold(dbias, Fold::SUM, first.value_of(dy));
  if (!scales_last) {
    const Value g = gradient(first);
    first.fold(sum_gu, Fold::SUM, first.apply(MUL, g, unit));
    if (has_mean(node)) first.fold(sum_g, Fold::SUM, g);
  }
  stages.add_sweep(first, dims);

  ChainBuilder second = stages.new_chain();
  const Normalized x = normalize(second, node, own);
  Value dx = gradient(second);
  if (has_mean(node)) {
    dx = second.apply(ADD, dx, second.load(add_negated_average(stages, sum_g, groups, count)));
  }
  dx = second.multiply_add(x.unit, second.load(add_negated_average(stages, sum_gu, groups, count)),
                           dx);
  if (scales_last) dx = second.apply(MUL, dx, second.value_of(scale));
  second.define(*node.output("DX"), second.apply(MUL, dx, x.inv_variance));
  second.store_results();
  stages.add_sweep(second, dims);
  stages.add_output(dscale, "DSCALE");
  stages.add_output(dbias, "DBIAS");
}

}  // namespace

Dims statistics_dims(const Node& norm) {
  using enum Op;
  const Op op = norm.op;
  const Dims& x = norm.input("X")->dims;
  const Dims& scale = norm.input("SCALE")->dims;
  if (op == BATCHNORM || op == BATCHNORM_BACKWARD) return scale;
  Dims dims = scale;
  if (op != INSTANCENORM && op != INSTANCENORM_BACKWARD) {
    for (size_t axis = 0; axis < x.size(); ++axis) dims[axis] = scale[axis] == 1 ? x[axis] : 1;
    if (op != ADALAYERNORM && op != ADALAYERNORM_BACKWARD) return dims;
  }
  dims[0] = x[0];
  return dims;
}

Outcome<Nodes> fuse_norm(const Partition& partition, const Node& norm) {
  if (norm.input("PEER_STATS_0")) return declined("it has peer_stats, which are for several GPUs");
  if (auto checked = check_real_node(norm); !checked) return checked.error();
  Nodes nodes{&norm};
  add_leaders(partition, is_backward(norm) ? "DY" : "X", nodes);
  add_followers(partition, {norm.output(is_backward(norm) ? "DX" : "Y")}, nodes);
  return nodes;
}

Outcome<Claim> claim_norm(const Partition& partition, const Node& node) {
  Outcome<Nodes> nodes = fuse_norm(partition, node);
  if (!nodes) return nodes.error();
  return tiled_claim(std::move(*nodes), *node.input("X"));
}

std::unique_ptr<Kernel> build_norm(const Program& program, const Nodes& nodes,
                                   const KnobChoices& choices) {
  const Node& node = anchor_of(nodes);
  auto stages = std::make_unique<Stages>(program, nodes, *node.input("X"), choices);
  is_backward(node) ? add_backward(*stages, node) : add_forward(*stages, program, nodes);
  return stages;
}

}  // namespace crosswarp::graph::cpu::vector
