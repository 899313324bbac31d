#include "operators/attention.h"

#include <algorithm>
#include <cmath>

#include "operators/table.h"

namespace crosswarp::onnx {
namespace attention {
namespace {

const Order heads_inside{0, 2, 1, 3};

std::shared_ptr<graph::Region> region_of(Builder& build, const std::vector<ScoreStep>& steps,
                                         const Dims& scores) {
  if (steps.empty()) return nullptr;
  const auto new_scores = [&] {
    return build.tensor_of(build.result(ElementType::float32, scores, row_major(4)));
  };
  auto region = std::make_shared<graph::Region>();
  region->argument = region->result = new_scores();
  for (const ScoreStep& step : steps) {
    graph::Node node = build.node(graph::Op::POINTWISE, {{"mode", setting(step.mode)}});
    for (size_t place = 0; place < step.operands.size(); ++place) {
      const Term& operand = step.operands[place];
      node.inputs["IN_" + std::to_string(place)] =
          operand ? build.operand_of(build.with_rank(operand, 4)) : region->result;
    }
    region->result = node.outputs["OUT_0"] = new_scores();
    region->nodes.push_back(std::move(node));
  }
  return region;
}

/// [B,S,H·D] as [B,H,S,D]. One that has four axes is so already.
Term split_heads(Builder& build, const Term& x, int64_t heads) {
  if (x.rank() == 4) return x;
  require_fit(x.rank() == 3 && heads > 0 && x.dims[2] % heads == 0,
              "the dims and the number of heads", x.dims, {heads});
  return transpose(build.reshape(x, {x.dims[0], x.dims[1], heads, x.dims[2] / heads}),
                   heads_inside);
}

/// As [B,S,H·D].
Term attend_and_join(Builder& build, const Attention& attention) {
  const Term y = attend(build, attention, heads_inside, LogSum::unwanted).output;
  return build.reshape(transpose(y, heads_inside), {y.dims[0], y.dims[2], y.dims[1] * y.dims[3]});
}

Term after_past(Builder& build, const Term& past, const Term& now) {
  if (!past) return now;
  require(past.rank() == 4, "its past keys or values do not have 4 axes");
  return build.concatenate({past, build.cast(now, past.type)}, 2, row_major(4));
}

void add_bias(Builder& build, Attention& attention, const Term& bias) {
  if (bias) attention.bias = build.plus(bias, attention.bias);
}

void keep_only(Builder& build, Attention& attention, const Term& mask, double others = -HUGE_VAL) {
  add_bias(build, attention, build.where(mask, number(0), number(others)));
}

/// Each key's place less each query's.
Term distances(Builder& build, const Attention& attention) {
  const int64_t queries = attention.q.dims[2];
  return build.apply(
      Mode::SUB, {counting(attention.k.dims[2]), build.reshape(counting(queries), {queries, 1})});
}

/// The causal mask, the window and the lengths of ONNX's operator.
void mask_by_place(const Call& call, Attention& attention) {
  Builder& build = call.build;
  const int64_t past = call[4] ? call[4].dims[2] : 0;
  const int64_t left = call.node.integer("left_window_size", -1);
  const int64_t right =
      call.node.integer("is_causal", 0) != 0 ? 0 : call.node.integer("right_window_size", -1);
  Term diagonal = number(past);
  if (call[6]) {
    const Term lengths =
        build.cast(build.reshape(call[6], {attention.q.dims[0], 1, 1, 1}), ElementType::float32);
    keep_only(build, attention,
              build.apply(Mode::CMP_LT, {counting(attention.k.dims[2]), lengths}));
    diagonal = build.plus(lengths, number(-attention.q.dims[2]));
  }
  const auto bound = [&](Mode mode, int64_t distance) {
    const Term limit = build.plus(diagonal, number(distance));
    keep_only(build, attention, build.apply(mode, {distances(build, attention), limit}));
  };
  if (left >= 0) bound(Mode::CMP_GE, -left);
  if (right >= 0 && call[6]) bound(Mode::CMP_LE, right);
  if (right >= 0 && !call[6]) attention.right_bound = past + std::min(right, attention.k.dims[2]);
}

Term standard(const Call& call) {
  Builder& build = call.build;
  const Node& node = call.node;
  const int64_t key_heads = node.integer("kv_num_heads", 0);
  Attention attention{split_heads(build, call[0], node.integer("q_num_heads", 0)),
                      after_past(build, call[4], split_heads(build, call[1], key_heads)),
                      after_past(build, call[5], split_heads(build, call[2], key_heads))};
  call.give(1, attention.k);
  call.give(2, attention.v);
  attention.scale = node.real("scale", 1 / std::sqrt(attention.q.dims[3]));
  if (const float cap = node.real("softcap", 0); cap > 0) {
    attention.scale /= cap;
    attention.steps = {{Mode::TANH_FWD, {Term{}}}, {Mode::MUL, {Term{}, number(cap)}}};
  }
  if (Term mask = call[3]) {
    const bool is_boolean = mask.type == ElementType::boolean;
    const int64_t missing = mask.rank() > 0 ? attention.k.dims[2] - mask.dims.back() : 0;
    if (missing > 0 && (node.version >= 24 || mask.dims.back() != 1)) {
      mask = build.pad(mask, mask.rank() - 1, 0, missing, number(is_boolean ? 0 : -HUGE_VAL));
    }
    is_boolean ? keep_only(build, attention, mask) : add_bias(build, attention, mask);
  }
  mask_by_place(call, attention);
  if (call[0].rank() == 3) return attend_and_join(build, attention);
  return attend(build, attention, call.wanted_order(0, 4), LogSum::unwanted).output;
}

std::string check_standard(const Candidate& node) {
  if (node.gives(3)) return "its scores are read";
  if (node.node.real("softcap", 0) < 0) return "its softcap is negative";
  for (size_t place = 0; place < 4 && node.has(place); ++place) {
    if (std::string why = check_type(node.in(place).type, Types::reals); !why.empty()) return why;
  }
  return "";
}

/// com.microsoft's masks: a flag for each key or score, or each batch's end and perhaps its start.
Term keys_kept(Builder& build, const Term& given, const Attention& attention) {
  const int64_t batch = attention.q.dims[0];
  const Term mask = build.cast(given, ElementType::float32);
  require(mask.rank() >= 1 && mask.rank() <= 3, "its mask does not have 1 to 3 axes");
  if (mask.rank() > 1) {
    const Dims dims{mask.dims[0], 1, mask.rank() == 3 ? mask.dims[1] : 1, mask.dims.back()};
    return build.apply(Mode::CMP_GT, {build.reshape(mask, dims), number(0)});
  }
  require_fit(mask.size() >= batch, "the queries and the mask", attention.q.dims, mask.dims);
  const auto keys_are = [&](Mode mode, int64_t first) {
    const Term limits = build.reshape(build.slice(mask, 0, first, batch), {batch, 1, 1, 1});
    return build.apply(mode, {counting(attention.k.dims[2]), limits});
  };
  if (mask.size() != 2 * batch) return keys_are(Mode::CMP_LT, 0);
  return build.apply(Mode::LOGICAL_AND, {keys_are(Mode::CMP_LT, 0), keys_are(Mode::CMP_GE, batch)});
}

/// What com.microsoft's two operators share. Input 5 of each is the bias.
Term attend_with_options(const Call& call, Attention attention, const Term& mask, int64_t past) {
  const float scale = call.node.real("scale", 0);
  attention.scale = scale != 0 ? scale : 1 / std::sqrt(attention.q.dims[3]);
  add_bias(call.build, attention, call[5]);
  // A flag that is the same for all keys has no effect.
  if (mask && !(mask.rank() == 2 && mask.dims[1] == 1)) {
    keep_only(call.build, attention, keys_kept(call.build, mask, attention),
              call.node.real("mask_filter_value", -10000));
  }
  const int64_t queries = attention.q.dims[2];
  if (call.node.integer("unidirectional", 0) != 0 && queries > 1) {
    if (attention.k.dims[2] <= past + queries) {
      attention.right_bound = past;
    } else {
      // In ONNX Runtime 1.32, the last query sees every key.
      Dims bounds(queries, past);
      bounds.back() = attention.k.dims[2];
      const Term column = call.build.reshape(integer_list(bounds), {queries, 1});
      keep_only(call.build, attention,
                call.build.apply(Mode::CMP_LE, {distances(call.build, attention), column}));
    }
  }
  return attend_and_join(call.build, attention);
}

Term with_projections(const Call& call) {
  Builder& build = call.build;
  require(call[0].rank() == 3 && call[1].rank() == 2, "its input or weights have the wrong rank");
  const int64_t total = call[1].dims[1];
  const Term shift = call[2] ? build.reshape(call[2], {total}) : Term{};
  const Term all = build.cast(build.plus(build.matmul(call[0], call[1]), shift), call[0].type);
  const Dims widths = call.node.list("qkv_hidden_sizes", Dims(3, total / 3));
  const auto is_part = [&](int64_t width) { return width > 0 && width < total; };
  require_fit(widths.size() == 3 && std::ranges::all_of(widths, is_part) &&
                  widths[0] + widths[1] + widths[2] == total,
              "the weights and the widths of Q, K and V", call[1].dims, widths);
  const auto part = [&](int64_t start, int64_t width) {
    return split_heads(build, build.slice(all, 2, start, width), call.node.integer("num_heads", 0));
  };
  Attention attention{part(0, widths[0]), part(widths[0], widths[1]),
                      part(total - widths[2], widths[2])};
  const Term& past = call[4];
  if (past) {
    require(past.rank() == 5 && past.dims[0] == 2, "its past does not have the dims [2,B,H,S,D]");
    const auto half = [&](int64_t which) {
      return build.reshape(build.slice(past, 0, which, 1), part_of(past.dims, 1, 5));
    };
    attention.k = after_past(build, half(0), attention.k);
    attention.v = after_past(build, half(1), attention.v);
  }
  if (call.gives(1)) {
    call.give(
        1, build.concatenate({build.with_rank(attention.k, 5), build.with_rank(attention.v, 5)}, 0,
                             row_major(5)));
  }
  return attend_with_options(call, attention, call[3], past ? past.dims[3] : 0);
}

std::string check_with_projections(const Candidate& node) {
  if (node.node.integer("do_rotary", 0) != 0) return "it rotates its queries and keys";
  if (node.node.integer("past_present_share_buffer", 0) != 0) return "it updates its past in place";
  const std::optional<Dims> mask = node.has(3) ? node.in(3).dims : Dims{};
  if (!mask || mask->size() > 3) return "its mask may have 4 axes";
  return check_type(node.in(0).type, Types::reals);
}

Term multi_head(const Call& call) {
  Builder& build = call.build;
  require(call[0].rank() == 3, "its query does not have 3 axes");
  const Term& bias = call[3];
  Terms parts;
  int64_t start = 0;
  for (size_t place = 0; place < 3; ++place) {
    Term part = call[place];
    // Keys and values that are split into heads come from a cache, and have their bias already.
    if (bias && part.rank() == 3) {
      require_fit(bias.rank() == 1 && start + part.dims[2] <= bias.size(), "the input and the bias",
                  part.dims, bias.dims);
      part = build.cast(build.plus(part, build.slice(bias, 0, start, part.dims[2])), part.type);
      start += part.dims[2];
    }
    parts.push_back(split_heads(build, part, call.node.integer("num_heads", 0)));
  }
  const Attention attention{parts[0], after_past(build, call[6], parts[1]),
                            after_past(build, call[7], parts[2])};
  call.give(1, attention.k);
  call.give(2, attention.v);
  return attend_with_options(call, attention, call[4], call[6] ? call[6].dims[2] : 0);
}

std::string check_multi_head(const Candidate& node) {
  if (!node.has(1) || !node.has(2)) return "its keys and values are packed together";
  if (node.has(8) || node.has(9)) return "it updates its past in place";
  return node.gives(3) ? "its scores are read" : check_type(node.in(0).type, Types::reals);
}

}  // namespace
}  // namespace attention

Attended attend(Builder& build, const Attention& attention, const Order& order, LogSum log_sum) {
  const Dims& q = attention.q.dims;
  const Dims& k = attention.k.dims;
  const Dims& v = attention.v.dims;
  const auto serves_queries = [&](const Dims& dims) {
    return dims[0] == q[0] && (dims[1] == q[1] || (dims[1] > 0 && q[1] % dims[1] == 0));
  };
  require_fit(serves_queries(k) && k[3] == q[3], "the queries and keys", q, k);
  require_fit(serves_queries(v) && v[2] == k[2], "the keys and values", k, v);
  const Dims scores{q[0], q[1], q[2], k[2]};
  require_fit(broadcasts_to(attention.bias.dims, scores), "the scores and the mask", scores,
              attention.bias.dims);
  const Dims dims{q[0], q[1], q[2], v[3]};
  const Dims rows{q[0], q[1], q[2], 1};
  if (volume(dims) == 0 || k[2] == 0) return {filled(dims, 0), filled(rows, -HUGE_VAL)};
  require(q[3] > 0, "its heads have no elements");

  const std::vector<Port> inputs{
      {"Q", attention.q},
      {"K", attention.k},
      {"V", attention.v},
      {"Bias", attention.bias ? build.with_rank(attention.bias, 4) : Term{}}};
  const auto region = attention::region_of(build, attention.steps, scores);
  Settings settings{{"attn_scale", attention.scale}};
  if (attention.right_bound) settings["right_bound"] = *attention.right_bound;
  Attended attended{build.result(attention.q.type, dims, order.back() == 3 ? order : row_major(4))};
  if (log_sum == LogSum::wanted) {
    attended.log_sum = build.result(ElementType::float32, rows, row_major(4));
  }
  graph::Node& node =
      build.add(graph::Op::SDPA, inputs, {"O", attended.output}, std::move(settings));
  node.score_mod = region;
  if (attended.log_sum) node.outputs["Stats"] = attended.log_sum.storage->tensor;
  return attended;
}

void add_attention(Families& families) {
  using namespace attention;
  families.push_back(
      {Work::products, Folds::never, {{"Attention", standard, Types::any, 23, check_standard}}});
  families.push_back({Work::products,
                      Folds::never,
                      {{"Attention", with_projections, Types::any, 1, check_with_projections},
                       {"MultiHeadAttention", multi_head, Types::any, 1, check_multi_head}},
                      "com.microsoft"});
}

}  // namespace crosswarp::onnx
