#include "cpu/vector/chain_builder.h"

#include <algorithm>

namespace crosswarp::graph::cpu::vector {
namespace {

Formula formula_of(const PointwiseFunction& function) {
  Formula formula{function.mode,
                  static_cast<float>(function.lower_clip),
                  static_cast<float>(function.upper_clip),
                  static_cast<float>(function.slope),
                  static_cast<float>(function.alpha),
                  static_cast<float>(function.beta)};
  if (function.mode == PointwiseMode::RELU_BWD) {
    // The gradient jumps at the clips, so each float must stay on its own side of them.
    float& low = formula.lower_clip;
    float& high = formula.upper_clip;
    if (low > function.lower_clip) low = std::nextafter(low, -INFINITY);
    if (high < function.upper_clip) high = std::nextafter(high, INFINITY);
  }
  return formula;
}

/// A load keeps its tile, so that a broadcast operand can stay in it. The others share theirs.
void assign_tiles(Chain& chain) {
  const auto steps = static_cast<Value>(chain.steps.size());
  std::vector<Value> last_use(steps, 0);
  for (Value at = 0; at < steps; ++at) {
    if (chain.steps[at].kind == Step::Kind::LOAD) {
      last_use[at] = steps;
      continue;
    }
    for (const Value used : chain.steps[at].operands) last_use[used] = std::max(last_use[used], at);
  }
  std::vector<Value> busy_until;
  for (Value at = 0; at < steps; ++at) {
    Step& step = chain.steps[at];
    if (step.kind == Step::Kind::FOLD || step.kind == Step::Kind::STORE) continue;
    const auto is_free = [&](Value until) { return until < at && step.kind != Step::Kind::LOAD; };
    step.tile = std::find_if(busy_until.begin(), busy_until.end(), is_free) - busy_until.begin();
    chain.tiles = std::max(chain.tiles, step.tile + 1);
    busy_until.resize(chain.tiles);
    busy_until[step.tile] = last_use[at];
  }
}

}  // namespace

Value ChainBuilder::add(const Step& step) {
  chain_.steps.push_back(step);
  return static_cast<Value>(chain_.steps.size() - 1);
}

int ChainBuilder::add(const Access& access) {
  chain_.accesses.push_back(access);
  return static_cast<int>(chain_.accesses.size() - 1);
}

Value ChainBuilder::load(const Access& access) { return add(Step{.access = add(access)}); }

Value ChainBuilder::apply(PointwiseMode mode, Value a, Value b) {
  return add(Step{.kind = Step::Kind::APPLY, .operands = {a, b, a}, .formula = {mode}});
}

Value ChainBuilder::multiply_add(Value a, Value b, Value c) {
  return add(Step{.kind = Step::Kind::MULTIPLY_ADD, .operands = {a, b, c}});
}

void ChainBuilder::fold(const Access& totals, Fold kind, Value value) {
  add(Step{Step::Kind::FOLD, {value, value, value}, add(totals), {}, kind});
}

void ChainBuilder::store(const Access& access, Value value) {
  stores_.push_back({Step::Kind::STORE, {value, value, value}, add(access)});
}

void ChainBuilder::define(const Tensor& tensor, Value value) {
  known_[tensor.slot] = {&tensor, value, false};
}

ChainBuilder::Known ChainBuilder::compute(const Node& node) {
  const Tensor& result = result_of(node);
  const auto input = [&](std::string_view port) { return value_of(*node.input(port)); };
  if (node.op == Op::BATCHNORM_INFERENCE) {
    const Value x = input("X");
    const Value centered = apply(PointwiseMode::SUB, x, input("MEAN"));
    const Value unit = apply(PointwiseMode::MUL, centered, input("INV_VARIANCE"));
    const Value scale = input("SCALE");
    return {&result, multiply_add(unit, scale, input("BIAS")), false};
  }
  const PointwiseFunction function(node);
  if (function.mode == PointwiseMode::GEN_INDEX) {
    Access index{.home = Access::Home::INDEX, .type = DataType::NOT_SET, .strides = Dims(rank_, 0)};
    index.strides[index_axis(node)] = 1;
    return {&result, load(index), result.type == DataType::INT32 || result.type == DataType::INT64};
  }
  const Value a = input("IN_0");
  const Value b = node.input("IN_1") ? input("IN_1") : a;
  const Value c = node.input("IN_2") ? input("IN_2") : a;
  const Value value =
      add(Step{.kind = Step::Kind::APPLY, .operands = {a, b, c}, .formula = formula_of(function)});
  if (size_in_bits(result.type) > 8 || is_exact(function)) {
    return {&result, value, gives_truth(function.mode)};
  }
  const Step rounding{.kind = Step::Kind::ROUND_EXACTLY,
                      .operands = {value, a, b},
                      .type = result.type,
                      .function = function};
  return {&result, add(rounding), true};
}

ChainBuilder::Known& ChainBuilder::know(const Tensor& tensor) {
  if (const auto found = known_.find(tensor.slot); found != known_.end()) return found->second;
  const Node* producer = program_.producer(tensor);
  const bool is_ours = producer && is_pointwise(producer->op) && holds(nodes_, producer);
  const Known known =
      is_ours ? compute(*producer) : Known{&tensor, load(access_of(tensor, rank_)), true};
  return known_[tensor.slot] = known;
}

Value ChainBuilder::value_of(const Tensor& tensor) {
  Known& known = know(tensor);
  if (!known.is_rounded && tensor.type != DataType::FLOAT) {
    const Value raw = known.value;
    known.value =
        add(Step{.kind = Step::Kind::ROUND, .operands = {raw, raw, raw}, .type = tensor.type});
  }
  known.is_rounded = true;
  return known.value;
}

void ChainBuilder::store_results() {
  for (const Node* node : nodes_) {
    if (is_pointwise(node->op) && escapes(program_, nodes_, result_of(*node))) {
      know(result_of(*node));
    }
  }
  for (const auto& [slot, known] : known_) {
    const Tensor& tensor = *known.tensor;
    if (holds(nodes_, program_.producer(tensor)) && escapes(program_, nodes_, tensor)) {
      store(access_of(tensor, rank_), known.value);
    }
  }
}

Chain ChainBuilder::finish() {
  chain_.steps.insert(chain_.steps.end(), stores_.begin(), stores_.end());
  assign_tiles(chain_);
  return std::move(chain_);
}

}  // namespace crosswarp::graph::cpu::vector
