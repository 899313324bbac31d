// The rule of attention, forward and backward.
#include <algorithm>
#include <array>

#include "crosswarp/graph/elements.h"
#include "graph/infer/rules.h"

namespace crosswarp::graph::rules {
namespace {

constexpr std::string_view of_scores = "[B,Hq,Sq,Skv]";
constexpr int64_t block_mask_tile = 128;

/// How many keys K or V can supply to one batch.
int64_t key_capacity(const Node& node, std::string_view port, std::string_view table_port) {
  const Tensor& q = *node.input("Q");
  const Tensor& keys = with_rank(node, port, 4, 4, "[B,H,Skv,D]");
  if (q.dims[1] % keys.dims[1] != 0) {
    reject(node, misfit,
           {port, " ", keys, " has ", keys.dims[1], " heads; their number must divide the ",
            q.dims[1], " of Q ", q});
  }
  if (!node.input(table_port)) {
    expect_dims(node, port, {q.dims[0], keys.dims[1], keys.dims[2], keys.dims[3]},
                "with the batch of Q");
    return keys.dims[2];
  }
  if (keys.ragged_offset) {
    reject(node, invalid, {port, " ", keys, " is a pool of pages; remove its ragged offset"});
  }
  const int64_t pages = with_rank(node, table_port, 4, 4, "[B,1,pages,1]").dims[2];
  expect_dims(node, table_port, {q.dims[0], 1, pages, 1}, "[B,1,pages,1]");
  expect_type(node, table_port, {DataType::INT32});
  if (pages > max_elements / keys.dims[2]) {
    reject(node, invalid,
           {table_port, " lists more than ", max_elements, " keys for a batch; shorten it"});
  }
  return pages * keys.dims[2];
}

int64_t key_count(Node& node) {
  const int64_t in_k = key_capacity(node, "K", "Page_table_K");
  const int64_t in_v = key_capacity(node, "V", "Page_table_V");
  const bool k_is_paged = node.input("Page_table_K") != nullptr;
  const bool v_is_paged = node.input("Page_table_V") != nullptr;
  for (const char* port : {"Bias", "RNG_DUMP", "Dropout_mask"}) {
    // Pages only bound the length. A tensor that has an entry for each key states it.
    const Tensor* tensor = tensor_at(node, port);
    if (k_is_paged && v_is_paged && tensor && tensor->dims.size() == 4 && tensor->dims[3] > 1) {
      node.attributes.try_emplace("max_seq_len_kv", tensor->dims[3]);
    }
  }
  int64_t keys = k_is_paged ? (v_is_paged ? std::min(in_k, in_v) : in_v) : in_k;
  if (node.has("max_seq_len_kv")) keys = integer_in(node, "max_seq_len_kv", 1, max_elements);
  if ((k_is_paged ? in_k < keys : in_k != keys) || (v_is_paged ? in_v < keys : in_v != keys)) {
    reject(node, misfit,
           {"a batch has ", keys, " keys, but K ", *node.input("K"), " holds ", in_k, " and V ",
            *node.input("V"), " holds ", in_v, "; give K and V the same sequence length"});
  }
  return keys;
}

/// One entry for each of `count` things, along axis 0.
void expect_column(const Node& node, std::string_view port, const Tensor& tensor, int64_t count) {
  if (tensor.dims[0] == count && volume(tensor.dims) == count) return;
  reject(node, misfit,
         {port, " ", tensor, " has dims ", tensor.dims, "; they must be ", Dims{count, 1, 1, 1}});
}

void check_ragged_offsets(const Node& node, const Ports& ports, int64_t batch) {
  constexpr std::array<std::string_view, 13> may_be_ragged{
      "Q",  "K",  "V",   "O",       "Stats",        "dO",          "dQ",
      "dK", "dV", "Max", "Sum_exp", "Page_table_K", "Page_table_V"};
  for (const auto& [port, tensor] : ports) {
    if (!tensor->ragged_offset) continue;
    if (std::find(may_be_ragged.begin(), may_be_ragged.end(), port) == may_be_ragged.end()) {
      reject(node, unsupported, {port, " ", *tensor, " cannot be ragged; pad it instead"});
    }
    const Tensor& offset = *tensor->ragged_offset;
    expect_column(node, "the ragged offset", offset, batch + 1);
    require_port(node, "SEQ_LEN_Q", "the ragged tensor " + Piece(*tensor).text);
    require_port(node, "SEQ_LEN_KV", "the ragged tensor " + Piece(*tensor).text);
  }
}

void check_lengths(const Node& node, int64_t batch) {
  for (const char* port : {"SEQ_LEN_Q", "SEQ_LEN_KV"}) {
    if (node.flag("padding_mask")) require_port(node, port, "the padding mask");
    if (node.input("Page_table_K") || node.input("Page_table_V")) {
      require_port(node, port, "a page table");
    }
    const Tensor* lengths = node.input(port);
    if (!lengths) continue;
    if (!node.flag("padding_mask") && !node.score_mod) {
      reject(node, unset,
             {port, " ", *lengths, " is given without the padding mask; turn that on"});
    }
    expect_column(node, port, *lengths, batch);
    expect_type(node, port, {DataType::INT32, DataType::INT64});
  }
  require_together(node, {"SEQ_LEN_Q", "SEQ_LEN_KV"});
  check_ragged_offsets(node, node.inputs, batch);
  check_ragged_offsets(node, node.outputs, batch);
  for (const char* name : {"max_total_seq_len_q", "max_total_seq_len_kv"}) {
    if (node.has(name)) integer_in(node, name, 0, max_elements);
  }
}

void check_masks(Node& node, const Dims& scores) {
  for (const auto& [name, least] : {std::pair{"left_bound", 1}, std::pair{"right_bound", 0}}) {
    if (!node.has(name)) continue;
    // No sequence is longer, so the band stays the same, and sums with an index cannot overflow.
    node.attributes[name] = std::min(node.integer(name), 2 * max_elements);
    integer_in(node, name, least, 2 * max_elements);
  }
  if (node.flag("alibi_mask") && (!node.has("right_bound") || node.integer("right_bound") != 0)) {
    reject(node, unsupported, {"ALiBi needs a causal mask; set the right bound to 0"});
  }
  expect_broadcast(node, "Bias", scores, of_scores);
  if (const Tensor* bias = node.input("Bias"); bias && bias->type == DataType::BOOLEAN) {
    reject(node, invalid,
           {"Bias ", *bias, " is BOOLEAN; it is added to the scores, so pass 0 and -infinity"});
  }
  expect_dims(node, "Block_mask",
              {scores[0], scores[1], blocks_of(scores[2], block_mask_tile),
               blocks_of(scores[3], 8 * block_mask_tile)},
              "a bit for each tile of 128 by 128 scores");
  expect_type(node, "Block_mask", {DataType::UINT8});
  expect_dims(node, "SINK_TOKEN", {1, scores[1], 1, 1}, "one logit for each head");
}

void check_dropout(Node& node, const Dims& scores) {
  const double probability = node.real("dropout_probability");
  if (probability == 0 && !node.input("Seed")) node.attributes.erase("dropout_probability");
  if (node.has("dropout_probability")) {
    if (!(probability >= 0 && probability < 1)) {
      reject(node, unset,
             {"the dropout probability is ", probability, "; it must be at least 0 and below 1"});
    }
    if (node.input("Dropout_mask")) {
      reject(node, unset, {"it has a dropout probability and a dropout mask; give only one"});
    }
    require_port(node, "Seed", "dropout");
  } else if (const Tensor* dump = node.output("RNG_DUMP")) {
    reject(node, unset, {"RNG_DUMP ", *dump, " needs a dropout probability; set one"});
  }
  require_together(node, {"Seed", "Offset"});
  require_together(node, {"Dropout_mask", "Dropout_scale"});
  for (const char* port : {"Seed", "Offset"}) {
    expect_type(node, port, {DataType::INT64, DataType::INT32});
  }
  expect_broadcast(node, "Dropout_mask", scores, of_scores);
  produce(node, "RNG_DUMP", scores, row_major_order(4), of_scores);
}

void check_scalars(const Node& node) {
  for (const auto& [port, tensor] : node.inputs) {
    if (port.starts_with("Descale_") || port.starts_with("Scale_") ||
        port.starts_with("Dropout_scale") || port == "Attn_scale" || port == "Seed" ||
        port == "Offset") {
      expect_scalar(node, port);
    }
  }
  if (node.input("Attn_scale") && node.real("attn_scale") != 1) {
    reject(node, unset, {"attn_scale is both a number and a tensor; give only one"});
  }
  if (node.op == Op::SDPA) {
    require_together(node,
                     {"Descale_Q", "Descale_K", "Descale_V", "Descale_S", "Scale_S", "Scale_O"});
  } else {
    require_together(node,
                     {"Descale_Q", "Descale_K", "Descale_V", "Descale_O", "Descale_dO", "Descale_S",
                      "Descale_dP", "Scale_S", "Scale_dQ", "Scale_dK", "Scale_dV", "Scale_dP"});
  }
  for (const auto& [port, tensor] : node.outputs) {
    if (!port.starts_with("Amax_")) continue;
    require_port(node, "Descale_Q", port);
    const size_t rank = tensor->dims.empty() ? 4 : tensor->dims.size();
    produce(node, port, Dims(rank, 1), row_major_order(rank), "a scalar");
  }
}

/// Packed in the axis order of `model`, but with each head's features side by side.
AxisOrder head_order_of(const Tensor& model) {
  AxisOrder order = may_overlap(model) ? row_major_order(4) : axis_order_of(model);
  std::erase(order, 3);
  order.insert(order.begin(), 3);
  return order;
}

}  // namespace

Dims attention(Node& node) {
  const Tensor& q = with_rank(node, "Q", 4, 4, "[B,Hq,Sq,D]");
  Dims scores{q.dims[0], q.dims[1], q.dims[2], key_count(node)};
  const Tensor& k = *node.input("K");
  const Tensor& v = *node.input("V");
  expect_dims(node, "K", {k.dims[0], k.dims[1], k.dims[2], q.dims[3]}, "with the head size of Q");
  // They are never stored, but dropout numbers them.
  if (scores[3] > INT64_MAX / (volume(q.dims) / q.dims[3])) {
    reject(node, invalid, {"its scores, ", scores, ", are too many to count; split the batch"});
  }
  check_lengths(node, scores[0]);
  check_masks(node, scores);
  check_dropout(node, scores);
  check_scalars(node);

  const Dims o{scores[0], scores[1], scores[2], v.dims[3]};
  const Dims rows{scores[0], scores[1], scores[2], 1};
  if (node.op == Op::SDPA) {
    produce(node, "O", o, head_order_of(q), "[B,Hq,Sq,Dv]");
    for (const char* port : {"Stats", "Max", "Sum_exp"}) {
      produce(node, port, rows, row_major_order(4), "[B,Hq,Sq,1]");
    }
    return scores;
  }
  for (const char* port : {"O", "dO"}) expect_dims(node, port, o, "[B,Hq,Sq,Dv]");
  expect_dims(node, "Stats", rows, "[B,Hq,Sq,1]");
  produce(node, "dQ", q.dims, head_order_of(q), "those of Q");
  produce(node, "dK", k.dims, head_order_of(k), "those of K");
  produce(node, "dV", v.dims, head_order_of(v), "those of V");
  if (Tensor* gradient = node.output("dBias")) {
    if (gradient->dims.empty()) {
      gradient->dims = node.input("Bias") ? node.input("Bias")->dims : scores;
    }
    expect_broadcast(node, "dBias", scores, of_scores);
    produce(node, "dBias", gradient->dims, row_major_order(4), {});
  }
  if (node.output("DSINK_TOKEN")) require_port(node, "SINK_TOKEN", "DSINK_TOKEN");
  produce(node, "DSINK_TOKEN", {1, scores[1], 1, 1}, row_major_order(4), "one for each head");
  return scores;
}

}  // namespace crosswarp::graph::rules
