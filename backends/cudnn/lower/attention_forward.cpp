#include <algorithm>

#include "cudnn/lower/attention.h"

namespace crosswarp::graph::cudnn {
namespace {

/// An operand of its own, since Q, K and V may be one tensor.
Id own_input(const AttentionSteps& steps, std::string_view port) {
  const Id shared = steps.input(port);
  return steps.lowering.add(steps.lowering[shared]);
}

/// K or V as [B,H,Skv,D], read through its page table if it has one.
Id keys_of(const AttentionSteps& steps, const std::string& port) {
  Lowering& lowering = steps.lowering;
  const bool is_transposed = port == "K";
  const Id stored = own_input(steps, port);
  const Id table = steps.input("Page_table_" + port);
  if (table == no_operand) return is_transposed ? lowering.transposed(stored) : stored;
  const Tensor& pool = *steps.node.input(port);
  const int64_t pages = (steps.dims[3] + pool.dims[2] - 1) / pool.dims[2];
  if (lowering[table].ragged_offset == no_operand && lowering[table].dims[2] != pages) {
    decline("its page table is longer than its sequences need");
  }
  Id loaded = lowering.temporary({steps.dims[0], pool.dims[1], steps.dims[3], pool.dims[3]});
  lowering[loaded].type = pool.type;
  if (is_transposed) loaded = lowering.transposed(loaded);
  lowering.add_operation(BACKEND_OPERATION_PAGED_CACHE_LOAD_DESCRIPTOR,
                         {{ATTR_OPERATION_PAGED_CACHE_LOAD_CONTAINER_DESC, stored},
                          {ATTR_OPERATION_PAGED_CACHE_LOAD_PAGE_TABLE_DESC, table},
                          {ATTR_OPERATION_PAGED_CACHE_LOAD_SEQUENCE_DESC, steps.key_lengths},
                          {ATTR_OPERATION_PAGED_CACHE_LOAD_YDESC, loaded}});
  return loaded;
}

Id softmax(const AttentionSteps& steps, Id scores) {
  using enum PointwiseMode;
  Lowering& lowering = steps.lowering;
  const Id sink = steps.input("SINK_TOKEN");
  const Id wanted_maximum = steps.wanted_output("Max");
  const Id wanted_sum = steps.wanted_output("Sum_exp");
  const Id maximum = wanted_maximum == no_operand ? steps.row_temporary() : wanted_maximum;
  const Id sum = wanted_sum == no_operand ? steps.row_temporary() : wanted_sum;
  if (sink == no_operand) {
    add_reduction(lowering, ReductionMode::MAX, scores, maximum);
  } else {
    // The frontend leaves this temporary with the dims of the scores.
    const Id of_keys = lowering.temporary(steps.dims, channels_last_strides(steps.dims));
    add_reduction(lowering, ReductionMode::MAX, scores, of_keys);
    add_pointwise(lowering, MAX, {of_keys, sink}, {.into = maximum});
  }
  const auto exponential = [&](Id value) {
    return add_pointwise(lowering, EXP, {add_pointwise(lowering, SUB, {value, maximum})});
  };
  const Id weights = exponential(scores);
  if (sink == no_operand) {
    add_reduction(lowering, ReductionMode::ADD, weights, sum);
  } else {
    const Id of_sink = exponential(sink);
    const Id of_keys = add_reduction(lowering, ReductionMode::ADD, weights, steps.row_temporary());
    add_pointwise(lowering, ADD, {of_keys, of_sink}, {.into = sum});
  }
  // The engines look for one of the three statistics, even if none is stored.
  const Id stats = steps.wanted_output("Stats");
  if (stats != no_operand || (wanted_maximum == no_operand && wanted_sum == no_operand)) {
    const Id logarithm = add_pointwise(lowering, LOG, {sum}, {.into = steps.row_temporary()});
    add_pointwise(lowering, ADD, {maximum, logarithm}, {.into = stats});
  }
  return add_pointwise(lowering, DIV, {weights, sum});
}

Id dropout(const AttentionSteps& steps, Id weights) {
  if (!draws_dropout(steps.node)) {
    weights = steps.times(weights, steps.input("Dropout_scale"));
    return steps.times(weights, steps.input("Dropout_mask"));
  }
  const auto dropped = static_cast<float>(steps.node.real("dropout_probability"));
  weights = steps.times(weights, steps.draw_mask());
  return steps.times(weights, steps.lowering.constant(1 / (1 - dropped)));
}

}  // namespace

bool can_be_unified(const Node& node, const Context& context, const Versions& versions) {
  const auto first_version_with = [](std::string_view port) -> int64_t {
    if (port.size() == 1 || port == "Attn_scale" || port == "Stats") return 91301;
    if (port == "Block_mask") return 91400;
    return port.starts_with("Page_table_") || port.starts_with("SEQ_LEN_") ? 91500 : INT64_MAX;
  };
  const auto is_known = [&](const auto& port) {
    return versions.cudnn >= first_version_with(port.first);
  };
  const bool prefers_composite =
      context.has_dynamic_shapes ||
      node.choice<AttentionImplementation>("implementation") ==
          AttentionImplementation::COMPOSITE ||
      node.choice<DiagonalAlignment>("diagonal_alignment") != DiagonalAlignment::TOP_LEFT;
  return std::ranges::all_of(node.inputs, is_known) &&
         std::ranges::all_of(node.outputs, is_known) && !node.score_mod &&
         !node.has("left_bound") && !node.has("right_bound") &&
         (!prefers_composite || node.input("Block_mask"));
}

void lower_unified_attention(Lowering& lowering, const Node& node) {
  const AttentionSteps steps(lowering, node);
  if (steps.attn_scale != no_operand && !node.input("Attn_scale")) {
    // Only here does the frontend leave a constant with one axis.
    lowering[steps.attn_scale].dims = lowering[steps.attn_scale].strides = {1};
  }
  lowering.add_operation(BACKEND_OPERATION_SDPA_FWD_DESCRIPTOR,
                         {{ATTR_OPERATION_SDPA_FWD_QDESC, steps.input("Q")},
                          {ATTR_OPERATION_SDPA_FWD_KDESC, own_input(steps, "K")},
                          {ATTR_OPERATION_SDPA_FWD_VDESC, own_input(steps, "V")},
                          {ATTR_OPERATION_SDPA_FWD_ODESC, lowering.of(node.output("O"))},
                          {ATTR_OPERATION_SDPA_FWD_STATSDESC, steps.wanted_output("Stats")},
                          {ATTR_OPERATION_SDPA_FWD_SCALEDESC, steps.attn_scale},
                          {ATTR_OPERATION_SDPA_FWD_BLOCK_MASK_DESC, steps.input("Block_mask")},
                          {ATTR_OPERATION_SDPA_FWD_PAGE_TABLE_KDESC, steps.input("Page_table_K")},
                          {ATTR_OPERATION_SDPA_FWD_PAGE_TABLE_VDESC, steps.input("Page_table_V")},
                          {ATTR_OPERATION_SDPA_FWD_SEQ_LEN_QDESC, steps.query_lengths},
                          {ATTR_OPERATION_SDPA_FWD_SEQ_LEN_KVDESC, steps.key_lengths}});
}

void lower_attention(Lowering& lowering, const Node& node) {
  const AttentionSteps steps(lowering, node);
  Id weights = dropout(steps, softmax(steps, steps.band(steps.scores(keys_of(steps, "K")))));
  if (node.output("Amax_S")) {
    add_reduction(lowering, ReductionMode::AMAX, weights, lowering.of(node.output("Amax_S")));
  }
  weights = steps.times(weights, steps.input("Scale_S"));
  lowering[weights].type = node.input("Q")->type;
  const Id values = keys_of(steps, "V");
  const Overrides lengths{.m = steps.query_lengths, .k = steps.key_lengths};
  if (is_fp8(node)) {
    steps.scaled_product(weights, values, lengths, "Descale_S", "Descale_V", "O");
  } else {
    add_matmul(lowering, weights, values, lengths, lowering.of(node.output("O")));
  }
}

}  // namespace crosswarp::graph::cudnn
