// The norms, forward and backward. They differ only in the dims of their statistics, and in that
// RMS norm has no mean.
#include <algorithm>

#include "graph/reference/families.h"

namespace crosswarp::graph::reference {
namespace norms {
namespace {

Dims per_channel(const Dims& dims) {
  Dims channels(dims.size(), 1);
  channels[1] = dims[1];
  return channels;
}

/// X's dims, with 1 on the normalized axes.
Dims statistics_dims(const Operands& operands) {
  using enum Op;
  const Op op = operands.node.op;
  Dims dims = operands.dims("X");
  if (op == BATCHNORM || op == BATCHNORM_BACKWARD || op == DBN_WEIGHT) return per_channel(dims);
  if (op == INSTANCENORM || op == INSTANCENORM_BACKWARD) {
    std::fill(dims.begin() + 2, dims.end(), 1);
    return dims;
  }
  const Dims scale = operands.dims("SCALE");
  const size_t first = op == ADALAYERNORM || op == ADALAYERNORM_BACKWARD ? 1 : 0;
  for (size_t axis = first; axis < dims.size(); ++axis) {
    const size_t from_end = dims.size() - axis;
    if (from_end <= scale.size() && scale[scale.size() - from_end] != 1) dims[axis] = 1;
  }
  return dims;
}

bool is_rms(const Node& node) { return node.op == Op::RMSNORM || node.op == Op::RMSNORM_BACKWARD; }

Values product(Values a, const Values& b) {
  for (size_t at = 0; at < a.size(); ++at) a[at] *= b[at];
  return a;
}

/// X with its mean taken off and its variance divided out, by given statistics or by its own.
struct Normalized {
  explicit Normalized(const Operands& operands)
      : dims(operands.dims("X")),
        reduced(statistics_dims(operands)),
        count(static_cast<double>(volume(dims)) / static_cast<double>(volume(reduced))),
        values(operands.read("X")) {
    const Node& node = operands.node;
    Walk walk = Walk::of_array(reduced, dims);
    mean = node.input("MEAN") || is_rms(node) ? operands.read("MEAN", reduced) : average(values);
    for (double& value : values) value -= mean[walk.next()];
    if (node.input("INV_VARIANCE")) {
      inv_variance = operands.read("INV_VARIANCE", reduced);
    } else {
      const double epsilon = operands.scalar("EPSILON", 0);
      variance = average(product(values, values));
      for (const double value : variance) inv_variance.push_back(1 / std::sqrt(value + epsilon));
    }
    for (double& value : values) value *= inv_variance[walk.next()];
  }

  /// Over the normalized axes, of an array of X's dims.
  Values average(const Values& array) const {
    Values sums = sum_to(reduced, array, dims);
    for (double& sum : sums) sum /= count;
    return sums;
  }

  Dims dims;
  Dims reduced;
  double count;
  Values values;
  Values mean;
  Values variance;
  Values inv_variance;
};

void write_scaled_and_shifted(const Operands& operands, Values values) {
  const Dims dims = operands.dims("X");
  values = product(std::move(values), operands.read("SCALE", dims));
  add_scaled(values.data(), 1, operands.read("BIAS", dims).data(), std::ssize(values));
  operands.write("Y", values);
}

void write_running_statistics(const Operands& operands, const Values& mean, const Values& variance,
                              double count) {
  const double momentum = operands.scalar("MOMENTUM", 0);
  const auto update = [&](const std::string& statistic, const Values& latest, double factor) {
    if (!operands.find("NEXT_RUNNING_" + statistic)) return;
    Values running = operands.read("PREV_RUNNING_" + statistic);
    for (size_t at = 0; at < running.size(); ++at) {
      running[at] = (1 - momentum) * running[at] + momentum * factor * latest[at];
    }
    operands.write("NEXT_RUNNING_" + statistic, running);
  };
  update("MEAN", mean, 1);
  update("VAR", variance, count > 1 ? count / (count - 1) : 1);
}

}  // namespace
}  // namespace norms

void run_genstats(const Operands& operands) {
  const Dims dims = operands.dims("X");
  const Values x = operands.read("X");
  operands.write("SUM", sum_to(norms::per_channel(dims), x, dims));
  operands.write("SQ_SUM", sum_to(norms::per_channel(dims), norms::product(x, x), dims));
}

void run_norm(const Operands& operands) {
  norms::Normalized x(operands);
  norms::write_scaled_and_shifted(operands, std::move(x.values));
  norms::write_running_statistics(operands, x.mean, x.variance, x.count);
  operands.write("MEAN", x.mean);
  operands.write("INV_VARIANCE", x.inv_variance);
}

void run_batchnorm_inference(const Operands& operands) {
  const Dims dims = operands.dims("X");
  Values x = operands.read("X");
  add_scaled(x.data(), -1, operands.read("MEAN", dims).data(), std::ssize(x));
  norms::write_scaled_and_shifted(
      operands, norms::product(std::move(x), operands.read("INV_VARIANCE", dims)));
}

void run_norm_backward(const Operands& operands) {
  using norms::product;
  const norms::Normalized x(operands);
  const Values& u = x.values;
  const Values dy = operands.read("DY", x.dims);
  Values g = product(operands.read("SCALE", x.dims), dy);
  const Values mean_g = norms::is_rms(operands.node) ? Values(x.mean.size()) : x.average(g);
  const Values mean_gu = x.average(product(g, u));
  Walk walk = Walk::of_array(x.reduced, x.dims);
  for (size_t at = 0; at < g.size(); ++at) {
    const int64_t group = walk.next();
    g[at] = x.inv_variance[group] * (g[at] - mean_g[group] - u[at] * mean_gu[group]);
  }
  operands.write("DX", g);
  operands.write("DSCALE", sum_to(operands.dims("DSCALE"), product(dy, u), x.dims));
  if (operands.find("DBIAS")) operands.write("DBIAS", sum_to(operands.dims("DBIAS"), dy, x.dims));
}

Outcome<> run_bn_finalize(const Operands& operands) {
  const double count = operands.scalar("ACCUM_COUNT", 0);
  if (!(count >= 1)) {
    return operands.bad_value("ACCUM_COUNT", count, 0,
                              "give the number of elements in each sum, at least 1");
  }
  const double epsilon = operands.scalar("EPSILON", 0);
  Values mean = operands.read("SUM");
  Values variance = operands.read("SQ_SUM");
  Values scale = operands.read("SCALE");
  Values bias = operands.read("BIAS");
  Values inv_variance(mean.size());
  for (size_t c = 0; c < mean.size(); ++c) {
    mean[c] /= count;
    // The sums were rounded, so this difference can fall below zero.
    variance[c] = larger(variance[c] / count - mean[c] * mean[c], 0.0);
    inv_variance[c] = 1 / std::sqrt(variance[c] + epsilon);
    scale[c] *= inv_variance[c];
    bias[c] -= mean[c] * scale[c];
  }
  norms::write_running_statistics(operands, mean, variance, count);
  operands.write("EQ_SCALE", scale);
  operands.write("EQ_BIAS", bias);
  operands.write("MEAN", mean);
  operands.write("INV_VARIANCE", inv_variance);
  return {};
}

void run_dbn_weight(const Operands& operands) {
  const norms::Normalized x(operands);
  const Values dy = operands.read("DY", x.dims);
  const Values dscale = sum_to(x.reduced, norms::product(dy, x.values), x.dims);
  const Values dbias = sum_to(x.reduced, dy, x.dims);
  // dx = a * (dy - dbias / count - u * dscale / count), sorted into a * dy + b * x + c.
  const Values a = norms::product(operands.read("SCALE", x.reduced), x.inv_variance);
  Values b(a.size());
  Values c(a.size());
  for (size_t at = 0; at < a.size(); ++at) {
    b[at] = -a[at] * x.inv_variance[at] * dscale[at] / x.count;
    c[at] = -a[at] * dbias[at] / x.count - b[at] * x.mean[at];
  }
  operands.write("DSCALE", dscale);
  operands.write("DBIAS", dbias);
  operands.write("EQ_SCALE_DY", a);
  operands.write("EQ_SCALE_X", b);
  operands.write("EQ_BIAS", c);
}

}  // namespace crosswarp::graph::reference
