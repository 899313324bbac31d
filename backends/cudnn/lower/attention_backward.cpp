// With P the weights and D each query's dO·O: dV = PᵀdO, dS = P(dO·Vᵀ − D), dK = dSᵀQ, dQ = dS·K.
#include "cudnn/lower/attention.h"

namespace crosswarp::graph::cudnn {
namespace {

class AttentionGradients : AttentionSteps {
 public:
  AttentionGradients(Lowering& into, const Node& attention)
      : AttentionSteps(into, attention),
        keys_(lowering.transposed(input("K"))),
        values_(lowering.transposed(input("V"))),
        loss_(input("dO")),
        type_(node.input("Q")->type) {
    // Up to 9.15.0, the last tile of keys is masked only if there are lengths.
    if (!is_fp8(node) && lowering.versions().cudnn <= 91500 && dims[3] % 128 != 0 &&
        query_lengths == no_operand) {
      query_lengths = full_lengths(dims[2]);
      key_lengths = full_lengths(dims[3]);
    }
    if (node.flag("is_deterministic") && lowering.versions().sm / 10 == 10) {
      lowering.description().required_configuration = "eng5_k14=2_k24=31";
    }
  }

  void lower() {
    Id mask = input("Dropout_mask");
    Id keep_scale = input("Dropout_scale");
    Id keep_rate = input("Dropout_scale_inv");
    if (draws_dropout(node)) {
      const float kept = 1 - static_cast<float>(node.real("dropout_probability"));
      keep_scale = lowering.constant(1 / kept);
      keep_rate = lowering.constant(kept);
      mask = draw_mask();
    } else if (mask == no_operand) {
      keep_rate = lowering.constant(1.0F);
    }
    const Dims& o = node.input("O")->dims;
    const Id products = times(loss_, input("O"));
    // The frontend's strides for it, which are not packed.
    lowering[products].strides = {o[1] * o[2] * o[3], o[2] * o[3], o[1] * o[3], 1};
    const Id expected = times(row_sums(products), keep_rate);
    keep_in_scratch(expected, *node.input("Stats"), "max_total_seq_len_q");

    const Id weights = exponential(band(minus(scores(keys_), input("Stats"))));
    shared_gradient(transpose(times(times(weights, mask), keep_scale), type_), loss_, "dV");

    Id ds = times(add_matmul(lowering, loss_, values_, of_scores()), mask);
    ds = times(times(minus(ds, expected), weights), keep_scale);
    const Id bias_gradient = wanted_output("dBias");
    if (bias_gradient != no_operand) add_reduction(lowering, ReductionMode::ADD, ds, bias_gradient);
    ds = times(apply(node.score_mod_bprop.get(), ds), attn_scale);
    shared_gradient(transpose(ds, type_), input("Q"), "dK");

    const Id keys = transpose(keys_, DataType::FLOAT);
    const Id dq = lowering.of(node.output("dQ"));
    // cuDNN sums dQ by atomics into floats that it is given, and otherwise in a fixed order.
    if (bias_gradient != no_operand || node.flag("is_deterministic")) {
      add_matmul(lowering, ds, keys, of_queries(), dq);
      return;
    }
    const Id sums = add_matmul(lowering, ds, keys, of_queries());
    keep_in_scratch(sums, *node.output("dQ"), "max_total_seq_len_q");
    add_pointwise(lowering, PointwiseMode::IDENTITY, {sums}, {.into = dq});
  }

  void lower_fp8() {
    Id expected = row_sums(times(loss_, input("O")));
    expected = times(expected, input("Descale_dO"));
    expected = times(expected, input("Descale_O"));
    const Id weights = exponential(minus(band(scores(keys_)), input("Stats")));
    const Id rounded = times(weights, input("Scale_S"));
    lowering[rounded].type = type_;
    scaled_product(transpose(rounded, type_), loss_, of_keys(), "Descale_S", "Descale_dO", "dV");

    Id ds = add_matmul(lowering, loss_, values_, of_scores());
    ds = times(ds, input("Descale_dO"));
    ds = times(ds, input("Descale_V"));
    ds = times(times(minus(ds, expected), weights), attn_scale);
    add_reduction(lowering, ReductionMode::AMAX, ds, lowering.of(node.output("Amax_dP")));
    ds = times(ds, input("Scale_dP"));
    const DataType loss_type = node.input("dO")->type;
    lowering[ds].type = loss_type;
    scaled_product(ds, transpose(keys_, DataType::FLOAT), of_queries(), "Descale_dP", "Descale_K",
                   "dQ");
    scaled_product(transpose(ds, loss_type), input("Q"), of_keys(), "Descale_dP", "Descale_Q",
                   "dK");
  }

 private:
  Overrides of_scores() const { return {.m = query_lengths, .n = key_lengths}; }
  Overrides of_queries() const { return {.m = query_lengths, .k = key_lengths}; }
  Overrides of_keys() const { return {.m = key_lengths, .k = query_lengths}; }

  Id minus(Id a, Id b) const { return add_pointwise(lowering, PointwiseMode::SUB, {a, b}); }
  Id exponential(Id value) const { return add_pointwise(lowering, PointwiseMode::EXP, {value}); }
  Id row_sums(Id value) const {
    return add_reduction(lowering, ReductionMode::ADD, value, row_temporary());
  }

  Id full_lengths(int64_t length) const {
    const std::vector<int32_t> lengths(dims[0], static_cast<int32_t>(length));
    return lowering.add({DataType::INT32,
                         {dims[0], 1, 1, 1},
                         {1, 1, 1, 1},
                         Storage::device_constant,
                         -1,
                         bytes_of<int32_t>(lengths)});
  }

  Id transpose(Id value, DataType type) const {
    const Id result = lowering.transposed(value);
    const Operand swapped = lowering[result];
    lowering[result] = {type, swapped.dims, swapped.strides};
    lowering[result].ragged_offset = swapped.ragged_offset;
    lowering.add_operation(
        BACKEND_OPERATION_RESHAPE_DESCRIPTOR,
        {{ATTR_OPERATION_RESHAPE_XDESC, value}, {ATTR_OPERATION_RESHAPE_YDESC, result}});
    return result;
  }

  /// The tokens of all batches, if scratch can be ragged like `model`; else 0.
  int64_t packed_tokens(const Tensor& model, std::string_view total) const {
    const Versions& versions = lowering.versions();
    const int64_t major = versions.sm / 10;
    const bool is_token_major =
        model.strides[2] >= (model.dims[1] - 1) * model.strides[1] + model.dims[3];
    const bool can_pack = model.ragged_offset && is_token_major &&
                          node.input("Q")->dims[3] % 16 == 0 &&
                          node.input("V")->dims[3] % 16 == 0 &&
                          !(versions.cudnn >= 91801 && (major == 8 || major == 12));
    return can_pack ? node.integer(total) : 0;
  }

  /// Gives a temporary room for floats. It has `group` times as many heads as `model`.
  void keep_in_scratch(Id id, const Tensor& model, std::string_view total,
                       int64_t group = 1) const {
    const int64_t tokens = packed_tokens(model, total);
    const Id offsets = tokens > 0 ? lowering.column(model.ragged_offset.get()) : no_operand;
    Operand& operand = lowering[id];
    operand.storage = Storage::scratch;
    operand.ragged_offset = offsets;
    if (tokens > 0) {
      operand.strides = model.strides;
      operand.strides[0] *= group;
      operand.strides[2] *= group;
    }
    operand.size_bytes = 4 * (tokens > 0 ? tokens * operand.strides[2] : volume(operand.dims));
  }

  /// dK or dV, summed over the query heads that share one of its own.
  void shared_gradient(Id a, Id b, std::string_view port) const {
    const Tensor& gradient = *node.output(port);
    const int64_t group = dims[1] / gradient.dims[1];
    const Id result = lowering.of(&gradient);
    const Id product = add_matmul(lowering, a, b, of_keys(), group == 1 ? result : no_operand);
    if (group == 1) return;
    lowering[product].type = type_;
    if (packed_tokens(gradient, "max_total_seq_len_kv") > 0) {
      keep_in_scratch(product, gradient, "max_total_seq_len_kv", group);
    }
    add_reduction(lowering, ReductionMode::ADD, product, result);
  }

  Id keys_;  ///< Transposed, like `values_`.
  Id values_;
  Id loss_;
  DataType type_;
};

}  // namespace

void lower_attention_backward(Lowering& lowering, const Node& node) {
  AttentionGradients gradients(lowering, node);
  is_fp8(node) ? gradients.lower_fp8() : gradients.lower();
}

}  // namespace crosswarp::graph::cudnn
