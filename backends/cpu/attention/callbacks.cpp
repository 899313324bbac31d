#include "cpu/attention/callbacks.h"

namespace crosswarp::graph::cpu::attention {
namespace {

/// A tensor of lower rank lines up with the scores' last axes.
void load_broadcast(const Tensor& tensor, const void* data, const ScoreRun& run, int64_t count,
                    double* to) {
  const int64_t index[] = {run.batch, run.head, run.query, run.keys.begin};
  const size_t rank = tensor.dims.size();
  int64_t offset = 0;
  for (size_t axis = 0; axis < rank; ++axis) {
    if (tensor.dims[axis] > 1) offset += index[axis + 4 - rank] * tensor.strides[axis];
  }
  for (int64_t n = 0; n < count; ++n) {
    to[n] = load_element(tensor.type, data, offset + n * tensor.strides.back());
  }
}

void round_all(DataType type, double* values, int64_t count) {
  for (int64_t n = 0; n < count; ++n) {
    values[n] = type == DataType::FLOAT ? static_cast<float>(values[n]) : round_to(type, values[n]);
  }
}

}  // namespace

Callbacks::Callbacks(const Problem& problem)
    : tile_keys_(problem.tile_keys),
      forward_(add(problem.node.score_mod.get())),
      backward_(add(problem.node.score_mod_bprop.get())) {}

size_t Callbacks::value_of(const Tensor& tensor) {
  const auto [found, is_new] = indices_.emplace(&tensor, values_.size());
  if (is_new) values_.push_back({&tensor, Value::Source::BUFFER, tensor.dims.back() > 1});
  return found->second;
}

Callbacks::Steps Callbacks::add(const Region* region) {
  if (!region) return {};
  const size_t begin = values_.size();
  values_[value_of(*region->argument)].source = Value::Source::ARGUMENT;
  for (const Node& node : region->nodes) {
    Value value{node.output("OUT_0"), Value::Source::FUNCTION, false, 0, PointwiseFunction(node)};
    if (value.function->mode == PointwiseMode::GEN_INDEX) {
      value.source = Value::Source::INDEX;
      value.axis = node.integer("axis") + 4 - node.input("IN_0")->dims.size();
      value.varies = value.axis == 3 && value.tensor->dims.back() > 1;
    } else {
      size_t at = 0;
      for (const char* port : {"IN_0", "IN_1", "IN_2"}) {
        const Tensor* input = node.input(port);
        value.inputs[at] = input ? value_of(*input) : value.inputs[0];
        value.varies = values_[value.inputs[at++]].varies || value.varies;
      }
    }
    indices_.emplace(value.tensor, values_.size());
    values_.push_back(value);
  }
  const size_t result = value_of(*region->result);
  return {begin, values_.size(), result};
}

void Callbacks::apply(const Value& value, const double* registers, int64_t count,
                      double* to) const {
  if (!value.function) return;
  const PointwiseFunction& function = *value.function;
  const double* const a = registers + value.inputs[0] * tile_keys_;
  const double* const b = registers + value.inputs[1] * tile_keys_;
  const double* const c = registers + value.inputs[2] * tile_keys_;
  for (int64_t n = 0; n < count; ++n) to[n] = function(a[n], b[n], c[n]);
}

void Callbacks::evaluate(Steps steps, const Call& call, const ScoreRun& run, double* registers,
                         float* row) const {
  const int64_t index[] = {run.batch, run.head, run.query, run.keys.begin};
  for (size_t at = steps.begin; at < steps.end; ++at) {
    const Value& value = values_[at];
    const Tensor& tensor = *value.tensor;
    double* const to = registers + at * tile_keys_;
    const int64_t count = value.varies ? run.keys.size() : 1;
    switch (value.source) {
      case Value::Source::ARGUMENT:
        std::copy_n(row, count, to);
        break;
      case Value::Source::BUFFER:
        load_broadcast(tensor, call[tensor], run, count, to);
        break;
      case Value::Source::INDEX: {
        const bool is_broadcast = tensor.dims[value.axis + tensor.dims.size() - 4] == 1;
        for (int64_t n = 0; n < count; ++n) {
          to[n] = is_broadcast ? 0 : static_cast<double>(index[value.axis] + n);
        }
        break;
      }
      case Value::Source::FUNCTION:
        apply(value, registers, count, to);
    }
    if (value.source != Value::Source::BUFFER) round_all(tensor.type, to, count);
    std::fill(to + count, to + run.keys.size(), to[0]);
  }
  const double* const result = registers + steps.result * tile_keys_;
  for (int64_t n = 0; n < run.keys.size(); ++n) row[n] = static_cast<float>(result[n]);
}

}  // namespace crosswarp::graph::cpu::attention
