#include <algorithm>
#include <cmath>

#include "cudnn/lower/attention.h"

namespace crosswarp::graph::cudnn {
namespace {

Id add_condition(Lowering& lowering, PointwiseMode mode, Id a, Id b) {
  return add_pointwise(lowering, mode, {a, b}, {DataType::BOOLEAN, DataType::BOOLEAN});
}

}  // namespace

AttentionSteps::AttentionSteps(Lowering& into, const Node& attention)
    : lowering(into),
      node(attention),
      dims(node.input("Q")->dims),
      attn_scale(input("Attn_scale")),
      query_lengths(lowering.column(node.input("SEQ_LEN_Q"))),
      key_lengths(lowering.column(node.input("SEQ_LEN_KV"))) {
  dims[3] = key_count(node);
  if (node.real("attn_scale") != 1) {
    attn_scale = lowering.constant(static_cast<float>(node.real("attn_scale")));
  }
}

Id AttentionSteps::wanted_output(std::string_view port) const {
  return lowering.is_wanted(node.output(port)) ? lowering.of(node.output(port)) : no_operand;
}

Id AttentionSteps::row_temporary() const {
  return lowering.temporary({dims[0], dims[1], dims[2], 1});
}

Id AttentionSteps::times(Id value, Id factor) const {
  return factor == no_operand ? value
                              : add_pointwise(lowering, PointwiseMode::MUL, {value, factor});
}

Id AttentionSteps::plus(Id value, Id term) const {
  return term == no_operand ? value : add_pointwise(lowering, PointwiseMode::ADD, {value, term});
}

Id AttentionSteps::apply(const Region* callback, Id value) const {
  if (!callback) return value;
  lowering.bind_inner(*callback->argument, value);
  for (const Node& inner : callback->nodes) {
    if (inner.op != Op::POINTWISE) decline("its score callback is not all pointwise");
    lowering.bind_inner(*inner.output("OUT_0"));
    lower_pointwise(lowering, inner);
  }
  if (!lowering.is_inner(*callback->result) || callback->result->dims != dims) {
    decline("its score callback does not return the scores");
  }
  return lowering.of(callback->result.get());
}

Id AttentionSteps::scores(Id keys_transposed) const {
  Id value =
      add_matmul(lowering, input("Q"), keys_transposed, {.m = query_lengths, .n = key_lengths});
  for (const Id factor : {attn_scale, input("Descale_Q"), input("Descale_K")}) {
    value = times(value, factor);
  }
  value = apply(node.score_mod.get(), value);
  value = plus(value, input("Bias"));
  if (node.flag("alibi_mask")) value = alibi(value);
  return query_lengths == no_operand ? value : padding(value);
}

Id AttentionSteps::band(Id value) const {
  if (node.has("right_bound")) value = right_bound(value);
  return node.has("left_bound") ? left_bound(value) : value;
}

Id AttentionSteps::draw_mask() const {
  Id mask = wanted_output("RNG_DUMP");
  if (mask == no_operand) mask = lowering.temporary(dims);
  // Each pass rounds it as the frontend does, so that a seed gives the same mask there and here.
  const auto dropped = static_cast<float>(node.real("dropout_probability"));
  const double kept = node.op == Op::SDPA ? 1.0 - dropped : 1.0F - dropped;
  Settings details{BACKEND_RNG_DESCRIPTOR};
  details.set(ATTR_RNG_DISTRIBUTION, TYPE_RNG_DISTRIBUTION, RNG_DISTRIBUTION_BERNOULLI)
      .set(ATTR_RNG_BERNOULLI_DIST_PROBABILITY, TYPE_DOUBLE, kept);
  lowering
      .add_operation(BACKEND_OPERATION_RNG_DESCRIPTOR,
                     {{ATTR_OPERATION_RNG_SEED, input("Seed")},
                      {ATTR_OPERATION_RNG_OFFSET_DESC, input("Offset")},
                      {ATTR_OPERATION_RNG_YDESC, mask}})
      .details = {ATTR_OPERATION_RNG_DESC, std::move(details)};
  return mask;
}

void AttentionSteps::scaled_product(Id a, Id b, const Overrides& overrides, const char* descale_a,
                                    const char* descale_b, const std::string& result) const {
  const Tensor& stored = *node.output(result);
  Id value = add_matmul(lowering, a, b, overrides);
  if (stored.dims[1] != dims[1]) {
    value = add_reduction(lowering, ReductionMode::ADD, value,
                          lowering.temporary(stored.dims, channels_last_strides(stored.dims)));
  }
  value = times(value, input(descale_a));
  value = times(value, input(descale_b));
  const Id scale = input("Scale_" + result);
  add_pointwise(lowering, PointwiseMode::MUL, {value, scale}, {.into = lowering.of(&stored)});
  add_reduction(lowering, ReductionMode::AMAX, value, lowering.of(node.output("Amax_" + result)));
}

Id AttentionSteps::index_on(int64_t axis, Id value, DataType compute_type, DataType type) const {
  return add_pointwise(lowering, PointwiseMode::GEN_INDEX, {value}, {compute_type, type, axis});
}

Id AttentionSteps::integer(PointwiseMode mode, Id a, Id b) const {
  return add_pointwise(lowering, mode, {a, b}, {DataType::INT32, DataType::INT32});
}

Id AttentionSteps::keep_where(Id value, Id condition) const {
  return add_pointwise(lowering, PointwiseMode::BINARY_SELECT,
                       {value, lowering.constant(-HUGE_VALF), condition});
}

Id AttentionSteps::alibi(Id value) const {
  std::vector<float> slopes;
  slopes.reserve(dims[1]);
  for (int64_t head = 0; head < dims[1]; ++head) {
    slopes.push_back(static_cast<float>(alibi_slope(head, dims[1])));
  }
  const Id stored = lowering.temporary({1, dims[1], 1, 1});
  lowering[stored].storage = Storage::device_constant;
  lowering[stored].bytes = bytes_of<float>(slopes);
  const Id row = index_on(2, value, DataType::INT32, DataType::INT32);
  const Id column = index_on(3, value, DataType::INT32, DataType::INT32);
  return plus(value, times(integer(PointwiseMode::SUB, column, row), stored));
}

Id AttentionSteps::padding(Id value) const {
  const Id row = index_on(2, value, DataType::INT32, DataType::INT32);
  const Id column = index_on(3, value, DataType::INT32, DataType::INT32);
  const Id has_row = add_condition(lowering, PointwiseMode::CMP_LT, row, query_lengths);
  const Id has_column = add_condition(lowering, PointwiseMode::CMP_LT, column, key_lengths);
  return keep_where(value,
                    add_condition(lowering, PointwiseMode::LOGICAL_AND, has_row, has_column));
}

bool AttentionSteps::is_bottom_right() const {
  return node.choice<DiagonalAlignment>("diagonal_alignment") == DiagonalAlignment::BOTTOM_RIGHT;
}

/// No sequence that cuDNN is given reaches a greater one.
int32_t AttentionSteps::bound(std::string_view name) const {
  return static_cast<int32_t>(std::min<int64_t>(node.integer(name), 1 << 30));
}

Id AttentionSteps::right_bound(Id value) const {
  const auto length = [&](Id given, int64_t axis) {
    return given == no_operand ? lowering.constant(static_cast<int32_t>(dims[axis])) : given;
  };
  Id last = index_on(2, value, DataType::FLOAT, DataType::INT32);
  const Id column = index_on(3, value, DataType::FLOAT, DataType::INT32);
  if (is_bottom_right()) {
    last = integer(PointwiseMode::ADD, last, length(key_lengths, 3));
    last = integer(PointwiseMode::SUB, last, length(query_lengths, 2));
  }
  if (bound("right_bound") != 0) {
    last = integer(PointwiseMode::ADD, last, lowering.constant(bound("right_bound")));
  }
  return keep_where(value, add_condition(lowering, PointwiseMode::CMP_GE, last, column));
}

Id AttentionSteps::left_bound(Id value) const {
  const bool reads_lengths = is_bottom_right() && query_lengths != no_operand;
  const DataType type = reads_lengths ? DataType::INT32 : DataType::FLOAT;
  const Id row = index_on(2, value, DataType::FLOAT, type);
  Id reach = index_on(3, value, DataType::FLOAT, type);
  if (reads_lengths) {
    reach = integer(PointwiseMode::ADD, reach, lowering.constant(bound("left_bound")));
    reach = integer(PointwiseMode::SUB, reach, key_lengths);
    reach = integer(PointwiseMode::ADD, reach, query_lengths);
  } else {
    const int64_t shift = is_bottom_right() ? dims[2] - dims[3] : 0;
    reach = plus(reach, lowering.constant(static_cast<float>(bound("left_bound") + shift)));
  }
  return keep_where(value, add_condition(lowering, PointwiseMode::CMP_GT, reach, row));
}

}  // namespace crosswarp::graph::cudnn
