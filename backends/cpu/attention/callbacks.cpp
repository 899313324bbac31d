#include "cpu/attention/callbacks.h"

#include "cpu/vector/fusion.h"

namespace crosswarp::graph::cpu::attention {
namespace {

constexpr float first_inexact_integer = 1 << 24;

/// Of the run's first element. A tensor of lower rank lines up with the scores' last axes.
int64_t broadcast_offset(const Tensor& tensor, const ScoreRun& run) {
  const int64_t index[] = {run.batch, run.head, run.query, run.keys.begin};
  const size_t rank = tensor.dims.size();
  int64_t offset = 0;
  for (size_t axis = 0; axis < rank; ++axis) {
    if (tensor.dims[axis] > 1) offset += index[axis + 4 - rank] * tensor.strides[axis];
  }
  return offset;
}

bool is_fine(DataType type) { return is_floating(type) && size_in_bits(type) >= 16; }

/// A result of a coarse type must be exact, since a small error could change it by a whole step.
bool suits_vectors(const Node& node, const PointwiseFunction& function) {
  using enum PointwiseMode;
  const PointwiseMode mode = function.mode;
  const DataType type = node.output("OUT_0")->type;
  if (mode == RELU_BWD || (mode == DIV && function.divides_integers)) return false;
  if (is_fine(type)) return true;
  if (vector::gives_truth(mode)) return !is_floating(type);
  const auto is_integer = [](const auto& port) { return !is_floating(port.second->type); };
  return type == DataType::INT32 && std::ranges::all_of(node.inputs, is_integer) &&
         (mode == ADD || mode == SUB || mode == MUL || mode == MIN || mode == MAX || mode == ABS);
}

vector::Formula formula_for(const PointwiseFunction& function) {
  return {function.mode,
          static_cast<float>(function.lower_clip),
          static_cast<float>(function.upper_clip),
          static_cast<float>(function.slope),
          static_cast<float>(function.alpha),
          static_cast<float>(function.beta)};
}

}  // namespace

Callbacks::Callbacks(const Problem& problem)
    : problem_(problem),
      forward_(add(problem.node.score_mod.get())),
      backward_(add(problem.node.score_mod_bprop.get())) {
  for (const Value& value : values_) has_doubles_ |= value.tensor->type == DataType::DOUBLE;
}

Registers Callbacks::registers(Arena& arena) const {
  const int64_t count = std::ssize(values_) * problem_.tile_keys;
  return {arena.take<float>(count), arena.take<double>(count)};
}

size_t Callbacks::value_of(const Tensor& tensor) {
  const auto [found, is_new] = indices_.emplace(&tensor, values_.size());
  if (is_new) values_.push_back({&tensor, Value::Source::BUFFER, tensor.dims.back() > 1});
  return found->second;
}

Callbacks::Steps Callbacks::add(const Region* region) {
  if (!region) return {};
  const size_t begin = value_of(*region->argument);
  values_[begin].source = Value::Source::ARGUMENT;
  for (const Node& node : region->nodes) {
    const PointwiseFunction function(node);
    Value value{node.output("OUT_0"), Value::Source::FUNCTION, false, 0, function};
    has_doubles_ |= node.compute_type == DataType::DOUBLE;
    if (function.mode == PointwiseMode::GEN_INDEX) {
      value.source = Value::Source::INDEX;
      value.axis = node.integer("axis") + 4 - node.input("IN_0")->dims.size();
      value.varies = value.axis == 3 && value.tensor->dims.back() > 1;
    } else {
      size_t at = 0;
      for (const char* port : {"IN_0", "IN_1", "IN_2"}) {
        const Tensor* input = node.input(port);
        value.inputs[at] = input ? value_of(*input) : value.inputs[0];
        value.varies |= values_[value.inputs[at++]].varies;
      }
      if (suits_vectors(node, function)) value.formula = formula_for(function);
    }
    indices_.emplace(value.tensor, values_.size());
    values_.push_back(value);
  }
  const size_t result = value_of(*region->result);
  return {begin, values_.size(), result};
}

/// With the reference's arithmetic. An argument is in its place already, and is only rounded.
template <class Number>
void Callbacks::compute_each(size_t at, const Call& call, const ScoreRun& run,
                             Number* numbers) const {
  const Value& value = values_[at];
  const Tensor& tensor = *value.tensor;
  const auto row = [&](size_t index) { return numbers + index * problem_.tile_keys; };
  const auto unrounded = [&](int64_t n) -> double {
    if (value.source == Value::Source::BUFFER) {
      return load_element(tensor.type, call[tensor],
                          broadcast_offset(tensor, run) + n * tensor.strides.back());
    }
    if (value.source == Value::Source::INDEX) {
      const int64_t index[] = {run.batch, run.head, run.query, run.keys.begin + n};
      const bool is_broadcast = tensor.dims[value.axis + tensor.dims.size() - 4] == 1;
      return is_broadcast ? 0 : static_cast<double>(index[value.axis]);
    }
    if (!value.function) return row(at)[n];
    return (*value.function)(row(value.inputs[0])[n], row(value.inputs[1])[n],
                             row(value.inputs[2])[n]);
  };
  const int64_t count = value.varies ? run.keys.size() : 1;
  for (int64_t n = 0; n < count; ++n) {
    row(at)[n] = static_cast<Number>(round_to(tensor.type, unrounded(n)));
  }
}

bool Callbacks::compute_in_floats(size_t at, const Call& call, const ScoreRun& run,
                                  float* floats) const {
  const Value& value = values_[at];
  const Tensor& tensor = *value.tensor;
  const RowKernels& kernels = problem_.rows;
  const auto row = [&](size_t index) { return floats + index * problem_.tile_keys; };
  float* const to = row(at);
  const int64_t count = run.keys.size();
  const int64_t width = round_up(count, max_lanes);
  const bool needs_rounding = is_fine(tensor.type) && tensor.type != DataType::FLOAT;
  if (value.varies && value.formula) {
    vector::formulas_for(problem_.isa)
        .apply(*value.formula, row(value.inputs[0]), row(value.inputs[1]), row(value.inputs[2]),
               count, to);
    if (needs_rounding) problem_.runs.round(tensor.type, to, count, to);
  } else if (value.varies && value.source == Value::Source::BUFFER) {
    problem_.runs.read(tensor.type, call[tensor], broadcast_offset(tensor, run),
                       tensor.strides.back(), count, to);
  } else if (value.varies && value.source == Value::Source::INDEX &&
             size_in_bits(tensor.type) == 32 && run.keys.end < int64_t{1} << 24) {
    kernels.fill_outside(to, width, 0, 0, 0);
    kernels.add_ramp(to, width, 1, static_cast<float>(run.keys.begin));
  } else if (value.source != Value::Source::ARGUMENT || tensor.type != DataType::FLOAT) {
    compute_each(at, call, run, floats);
  }
  kernels.fill_outside(to, width, 0, value.varies ? count : 1, to[0]);
  return tensor.type != DataType::INT32 ||
         kernels.largest_magnitude(to, width) < first_inexact_integer;
}

void Callbacks::evaluate(Steps steps, const Call& call, const ScoreRun& run, Registers& registers,
                         float* row) const {
  const int64_t count = run.keys.size();
  const int64_t stride = problem_.tile_keys;
  std::copy_n(row, count, registers.floats + steps.begin * stride);
  for (size_t at = steps.begin; at < steps.end && !registers.needs_doubles; ++at) {
    registers.needs_doubles = !compute_in_floats(at, call, run, registers.floats);
  }
  if (!registers.needs_doubles) {
    std::copy_n(registers.floats + steps.result * stride, count, row);
    return;
  }
  for (size_t at = 0; at < steps.end; ++at) {
    double* const to = registers.doubles + at * stride;
    if (values_[at].source == Value::Source::ARGUMENT) {
      std::copy_n(registers.floats + at * stride, count, to);
    }
    compute_each(at, call, run, registers.doubles);
    if (!values_[at].varies) std::fill(to + 1, to + count, to[0]);
  }
  const double* const result = registers.doubles + steps.result * stride;
  for (int64_t n = 0; n < count; ++n) row[n] = static_cast<float>(result[n]);
}

void Callbacks::modify_scores(const Call& call, const ScoreRun& run, Registers& registers,
                              float* row) const {
  registers.needs_doubles = has_doubles_;
  evaluate(forward_, call, run, registers, row);
}

void Callbacks::modify_gradient(const Call& call, const ScoreRun& run, Registers& registers,
                                float* row) const {
  if (!problem_.node.score_mod) registers.needs_doubles = has_doubles_;
  evaluate(backward_, call, run, registers, row);
}

}  // namespace crosswarp::graph::cpu::attention
