// Attention through cudnn_frontend.h, against plain loops.
#include <bit>
#include <random>

#include "frontend_support.h"

namespace frontend_tests::attention {
namespace {

using fe::graph::SDPA_attributes;
using fe::graph::SDPA_backward_attributes;
namespace modifiers = fe::graph::attn::score_modifiers;
using Doubles = std::vector<double>;

constexpr int64_t batches = 2, heads = 3, length = 7, width = 8;
constexpr int64_t channels = heads * width;
constexpr float scale = 0.375F;

/// The new score of batch b, head h, query i and key j.
using Rewrite = std::function<double(double score, int64_t b, int64_t h, int64_t i, int64_t j)>;

/// `qkv` is (B,T,3,H,D), as a GPT's projection leaves it, and the result is (B,T,H,D).
Doubles plain_attention(const Doubles& qkv, const Rewrite& rewrite) {
  Doubles out(batches * length * channels);
  for (int64_t row = 0; row < batches * length * heads; ++row) {
    const int64_t b = row / heads / length, i = row / heads % length, h = row % heads;
    const auto at = [&](int64_t token, int64_t part) {
      return &qkv[((b * length + token) * 3 + part) * channels + h * width];
    };
    double weights[length];
    for (int64_t j = 0; j < length; ++j) {
      const double score = std::inner_product(at(i, 0), at(i, 0) + width, at(j, 1), 0.0);
      weights[j] = std::exp(rewrite(scale * score, b, h, i, j));
    }
    const double total = std::accumulate(weights, weights + length, 0.0);
    for (int64_t j = 0; j < length && total > 0; ++j) {
      for (int64_t d = 0; d < width; ++d) out[row * width + d] += weights[j] / total * at(j, 2)[d];
    }
  }
  return out;
}

/// Multiples of 1/64 in [-1, 1], which a bfloat16 holds.
Doubles random_values(size_t count, unsigned seed) {
  std::minstd_rand generator(seed);
  Doubles values(count);
  for (double& value : values) value = static_cast<double>(generator() % 129) / 64 - 1;
  return values;
}

/// Elements of FLOAT or BFLOAT16.
class Array {
 public:
  Array(DataType_t type, const Doubles& values)
      : halves_per_element_(type == DataType_t::FLOAT ? 2 : 1) {
    for (const double value : values) {
      const auto bits = std::bit_cast<uint32_t>(static_cast<float>(value));
      if (halves_per_element_ == 2) halves_.push_back(bits & 0xffff);
      halves_.push_back(bits >> 16);
    }
  }
  void* at(int64_t index) { return &halves_[index * halves_per_element_]; }
  float operator[](size_t index) const {
    const uint32_t high = halves_[(index + 1) * halves_per_element_ - 1];
    return std::bit_cast<float>(high << 16 | (halves_per_element_ == 2 ? halves_[2 * index] : 0));
  }

 private:
  size_t halves_per_element_;
  std::vector<uint16_t> halves_;
};

// llm.c numbers its tensors from 0.
enum Uid : uint8_t {
  q_uid,
  k_uid,
  v_uid,
  scale_uid,
  o_uid,
  stats_uid,
  do_uid,
  dq_uid,
  dk_uid,
  dv_uid
};

const Dims dims{batches, heads, length, width};
const Dims interleaved{3 * channels * length, width, 3 * channels, 1};
const Dims merged{channels * length, width, channels, 1};

/// The graphs and buffers of one forward and one backward pass.
struct Passes {
  DataType_t type;
  Doubles qkv_values = random_values(batches * length * 3 * channels, 1);
  Doubles loss_values = random_values(batches * length * channels, 2);
  Array qkv{type, qkv_values};
  Array loss{type, loss_values};
  Array out{type, Doubles(loss_values.size(), NAN)};
  Array gradient{type, Doubles(qkv_values.size(), NAN)};
  Floats stats = Floats(batches * heads * length, NAN);
  float scale_value = scale;
  Graph forward = graph_of(type);
  Graph backward = graph_of(type);
  UidPack pack{{q_uid, qkv.at(0)},
               {k_uid, qkv.at(channels)},
               {v_uid, qkv.at(2 * channels)},
               {scale_uid, &scale_value},
               {o_uid, out.at(0)},
               {stats_uid, stats.data()},
               {do_uid, loss.at(0)},
               {dq_uid, gradient.at(0)},
               {dk_uid, gradient.at(channels)},
               {dv_uid, gradient.at(2 * channels)}};

  static Tensor declare(Graph& graph, Uid uid, const Dims& strides) {
    return graph.tensor(Tensor_attributes().set_dim(dims).set_stride(strides).set_uid(uid));
  }
  static Tensor declare_scale(Graph& graph) {
    Tensor tensor = input(graph, "scale", {1, 1, 1, 1}, DataType_t::FLOAT);
    tensor->set_is_pass_by_value(true).set_uid(scale_uid);
    return tensor;
  }
  void run(Graph& graph) const {
    ASSERT_TRUE(succeeded(graph.build({fe::HeurMode_t::A})));
    ASSERT_TRUE(succeeded(graph.execute(nullptr, pack, nullptr)));
  }

  void check_forward(SDPA_attributes attributes, const Rewrite& rewrite, double tolerance) {
    attributes.set_is_inference(false).set_attn_scale(declare_scale(forward));
    const auto [o, log_sums] =
        forward.sdpa(declare(forward, q_uid, interleaved), declare(forward, k_uid, interleaved),
                     declare(forward, v_uid, interleaved), attributes);
    o->set_output(true).set_dim(dims).set_stride(merged).set_uid(o_uid);
    log_sums->set_output(true).set_data_type(DataType_t::FLOAT).set_uid(stats_uid);
    ASSERT_NO_FATAL_FAILURE(run(forward));
    const Doubles expected = plain_attention(qkv_values, rewrite);
    for (size_t i = 0; i < expected.size(); ++i) ASSERT_NEAR(out[i], expected[i], tolerance) << i;
  }

  /// Against central differences, at every 13th element: some of each of Q, K and V.
  void check_backward(SDPA_backward_attributes attributes, const Rewrite& rewrite,
                      double tolerance) {
    const Tensor log_sums =
        input(backward, "stats", {batches, heads, length, 1}, DataType_t::FLOAT);
    log_sums->set_uid(stats_uid);
    const auto gradients = backward.sdpa_backward(
        declare(backward, q_uid, interleaved), declare(backward, k_uid, interleaved),
        declare(backward, v_uid, interleaved), declare(backward, o_uid, merged),
        declare(backward, do_uid, merged), log_sums,
        attributes.set_attn_scale(declare_scale(backward)));
    for (int i = 0; i < 3; ++i) {
      gradients[i]->set_output(true).set_dim(dims).set_stride(interleaved).set_uid(dq_uid + i);
    }
    ASSERT_NO_FATAL_FAILURE(run(backward));
    constexpr double step = 1e-5;
    const auto loss_at = [&](size_t index, double change) {
      Doubles moved = qkv_values;
      moved[index] += change;
      const Doubles result = plain_attention(moved, rewrite);
      return std::inner_product(result.begin(), result.end(), loss_values.begin(), 0.0);
    };
    for (size_t i = 0; i < qkv_values.size(); i += 13) {
      ASSERT_NEAR(gradient[i], (loss_at(i, step) - loss_at(i, -step)) / (2 * step), tolerance) << i;
    }
  }
};

// Results are near 1 in size: a few roundings to 24 bits, or to a bfloat16's 8.
constexpr double float_tolerance = 2e-5;
constexpr double bfloat16_tolerance = 2e-2;
constexpr double hidden = -std::numeric_limits<double>::infinity();

TEST(FrontendAttention, trains_as_llm_c_does_with_interleaved_qkv_and_no_workspace) {
  const Rewrite causal = [](double score, int64_t, int64_t, int64_t i, int64_t j) {
    return j <= i ? score : hidden;
  };
  Passes passes{DataType_t::BFLOAT16};
  passes.check_forward(SDPA_attributes().set_causal_mask(true), causal, bfloat16_tolerance);
  passes.check_backward(
      SDPA_backward_attributes().set_deterministic_algorithm(true).set_causal_mask(true), causal,
      bfloat16_tolerance);
}

TEST(FrontendAttention, a_soft_cap_has_its_gradient) {
  using namespace std::placeholders;
  const Rewrite capped = [](double score, auto...) { return 0.5 * std::tanh(score / 0.5); };
  const auto cap = std::make_shared<Tensor_attributes>(0.5F);
  cap->set_uid(100);
  modifiers::Softcap softcap;
  const auto forward = std::bind(&modifiers::Softcap::forward, &softcap, _1, _2, cap);
  const auto backward = std::bind(&modifiers::Softcap::backward, &softcap, _1, _2, cap);
  Passes passes{DataType_t::FLOAT};
  passes.check_forward(SDPA_attributes().set_score_mod(forward), capped, float_tolerance);
  passes.check_backward(
      SDPA_backward_attributes().set_score_mod(forward).set_score_mod_bprop(backward), capped,
      float_tolerance);
}

TEST(FrontendAttention, score_modifiers_mask_and_add_what_they_say) {
  int32_t query_lengths[] = {5, 7};
  int32_t key_lengths[] = {7, 6};
  Floats slopes = fe::detail::get_alibi_slope(heads);
  ASSERT_EQ(slopes, (Floats{0x1p-4F, 0x1p-8F, 0x1p-2F}));
  Passes passes{DataType_t::FLOAT};
  passes.pack.insert({{100, query_lengths}, {101, key_lengths}, {102, slopes.data()}});

  const auto modify = [&](const std::shared_ptr<Graph>& graph, Tensor scores) {
    EXPECT_EQ(scores->get_dim(), (Dims{batches, heads, length, length}));
    const Tensor queries = input(*graph, "queries", {batches, 1, 1, 1}, DataType_t::INT32);
    const Tensor keys = input(*graph, "keys", {batches, 1, 1, 1}, DataType_t::INT32);
    Tensor slope_tensor;
    int64_t slope_bytes = 0;
    scores = modifiers::alibi_mask(graph, scores, slope_tensor, heads, slope_bytes);
    EXPECT_EQ(slope_bytes, 12);
    queries->set_uid(100);
    keys->set_uid(101);
    slope_tensor->set_uid(102);
    scores = modifiers::padding_mask(graph, scores, keys, queries);
    return modifiers::sliding_window_mask(graph, scores, fe::DiagonalAlignment_t::BOTTOM_RIGHT, 3,
                                          1, 0, 0, queries, keys);
  };
  const Rewrite expected = [&](double score, int64_t b, int64_t h, int64_t i, int64_t j) {
    const int64_t diagonal = i + key_lengths[b] - query_lengths[b];
    const bool is_kept =
        i < query_lengths[b] && j < key_lengths[b] && diagonal - 3 < j && j <= diagonal + 1;
    return is_kept ? score + slopes[h] * (j - i) : hidden;
  };
  passes.check_forward(SDPA_attributes().set_score_mod(modify), expected, float_tolerance);
}

TEST(FrontendAttention, the_causal_modifiers_follow_their_diagonals) {
  for (const int64_t shift : {0, 2}) {
    const auto modify = [&](const std::shared_ptr<Graph>& graph, const Tensor& scores) {
      return shift == 0
                 ? modifiers::causal_mask(graph, scores)
                 : modifiers::causal_mask_bottom_right(graph, scores, 5, 7, nullptr, nullptr);
    };
    const Rewrite expected = [&](double score, int64_t, int64_t, int64_t i, int64_t j) {
      return j <= i + shift ? score : hidden;
    };
    Passes{DataType_t::FLOAT}.check_forward(SDPA_attributes().set_score_mod(modify), expected,
                                            float_tolerance);
  }
}

}  // namespace
}  // namespace frontend_tests::attention
