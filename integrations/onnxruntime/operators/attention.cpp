#include "operators/attention.h"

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
  return build.concatenate({past, now}, 2, row_major(4));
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
}

}  // namespace crosswarp::onnx
