// Each argument and setter of cudnn_frontend.h reaches its own port or attribute of a valid node.
// Tensors are named after the port where they belong.
#include "crosswarp/graph/graph.h"
#include "frontend_support.h"

namespace frontend_tests::ports {
namespace {

using namespace fe::graph;
namespace ir = crosswarp::graph;
using Results = std::vector<Tensor>;

const Dims image{2, 4, 6, 6};
const Dims channels{1, 4, 1, 1};
const Dims sequence{2, 2, 4, 8};
const Dims scalar{1, 1, 1, 1};

std::string text_of(const ir::Attribute& attribute) {
  std::ostringstream out;
  std::visit(
      [&](const auto& value) {
        if constexpr (std::is_same_v<decltype(value), const Dims&>) {
          for (const int64_t entry : value) out << entry << ';';
        } else {
          out << value;
        }
      },
      attribute);
  return out.str();
}

class FrontendPorts : public testing::Test {
 protected:
  Tensor in(const char* port, const Dims& dims = scalar, DataType_t type = DataType_t::NOT_SET) {
    ++given_;
    return input(graph, port, dims, type);
  }
  Tensor integers(const char* port, const Dims& dims) { return in(port, dims, DataType_t::INT32); }
  Tensor seed(const char* port) { return in(port, scalar, DataType_t::INT64); }

  /// Checks the one node, and starts another graph. `outputs` lists the results' ports, with "-"
  /// for null; `attributes` lists the node's, in alphabetical order.
  void expect(const Results& results, const std::string& outputs,
              const std::string& attributes = "") {
    std::string names;
    for (const Tensor& result : results) {
      names += (names.empty() ? "" : " ") + (result ? result->get_name().substr(3) : "-");
      if (result) result->set_output(true);
    }
    SCOPED_TRACE(graph.print());
    EXPECT_EQ(names, outputs);
    ir::Graph stored;
    ASSERT_TRUE(stored.deserialize(graph.print()));
    EXPECT_TRUE(succeeded(graph.validate()));

    const ir::Node& node = stored.ir().nodes.at(0);
    int placed = 0;
    for (const ir::Ports* ports : {&node.inputs, &node.outputs}) {
      for (const auto& [port, tensor] : *ports) placed += tensor->name == port ? 1 : 0;
    }
    EXPECT_EQ(placed, given_);
    std::string found;
    for (const auto& [name, value] : node.attributes) {
      found += (found.empty() ? "" : " ") + name + "=" + text_of(value);
    }
    EXPECT_EQ(found, attributes);
    graph = graph_of();
    given_ = 0;
  }
  template <size_t Count>
  void expect(const std::array<Tensor, Count>& results, const std::string& outputs,
              const std::string& attributes = "") {
    expect(Results(results.begin(), results.end()), outputs, attributes);
  }
  void expect(const Tensor& result, const std::string& output, const std::string& attributes = "") {
    expect(Results{result}, output, attributes);
  }

  static Tensor shaped(const Tensor& result, const Dims& dims) {
    result->set_dim(dims).set_stride(row_major(dims));
    return result;
  }

  Graph graph = graph_of();

 private:
  int given_ = 0;
};

TEST_F(FrontendPorts, of_arithmetic) {
  using Mode = fe::PointwiseMode_t;
  expect(graph.pointwise(in("IN_0"), pointwise(Mode::RELU_FWD)
                                         .set_relu_lower_clip(1)
                                         .set_relu_upper_clip(2)
                                         .set_relu_lower_clip_slope(3)),
         "OUT_0", "mode=RELU_FWD relu_lower_clip=1 relu_lower_clip_slope=3 relu_upper_clip=2");
  expect(graph.pointwise(
             in("IN_0"), in("IN_1"),
             pointwise(Mode::ELU_BWD).set_elu_alpha(1).set_swish_beta(2).set_softplus_beta(3)),
         "OUT_0", "elu_alpha=1 mode=ELU_BWD softplus_beta=3 swish_beta=2");
  expect(shaped(graph.reduction(in("X", image), Reduction_attributes()
                                                    .set_mode(fe::ReductionMode_t::AMAX)
                                                    .set_is_deterministic(true)),
                channels),
         "Y", "is_deterministic=1 mode=AMAX");
  expect(graph.matmul(in("A", {2, 3, 4}), in("B", {2, 4, 5}),
                      Matmul_attributes()
                          .set_m_override(integers("M_override", {2, 1, 1}))
                          .set_n_override(integers("N_override", {2, 1, 1}))
                          .set_k_override(integers("K_override", {2, 1, 1}))
                          .set_padding(7)),
         "C", "padding=7");
  expect(graph.moe_grouped_matmul(in("Token", {1, 6, 4}), in("Weight", {2, 4, 5}),
                                  integers("FirstTokenOffset", {2, 1, 1}),
                                  integers("TokenIndex", {1, 6, 1}), integers("TokenKs", {1, 6, 1}),
                                  Moe_grouped_matmul_attributes()
                                      .set_mode(fe::MoeGroupedMatmulMode_t::SCATTER)
                                      .set_top_k(2)),
         "Output", "mode=SCATTER top_k=2");
}

TEST_F(FrontendPorts, of_convolutions) {
  const Dims filter{4, 4, 3, 3};
  const auto same = [](auto attributes) {
    return attributes.set_padding({1, 1}).set_stride({1, 1}).set_dilation({1, 1});
  };
  const std::string ones = "dilation=1;1; post_padding=1;1; pre_padding=1;1; stride=1;1;";
  expect(graph.conv_fprop(in("X", image), in("W", filter),
                          Conv_fprop_attributes()
                              .set_pre_padding({0, 1})
                              .set_post_padding({2, 3})
                              .set_stride({1, 2})
                              .set_dilation({2, 1})
                              .set_convolution_mode(fe::ConvolutionMode_t::CONVOLUTION)),
         "Y", "dilation=2;1; mode=CONVOLUTION post_padding=2;3; pre_padding=0;1; stride=1;2;");
  expect(shaped(graph.conv_dgrad(in("DY", image), in("W", filter), same(Conv_dgrad_attributes())),
                image),
         "DX", ones);
  expect(shaped(graph.conv_wgrad(in("DY", image), in("X", image), same(Conv_wgrad_attributes())),
                filter),
         "DW", ones);
  expect(graph.genstats(in("X", image), {}), "SUM SQ_SUM");
}

TEST_F(FrontendPorts, of_norms) {
  using Phase = fe::NormFwdPhase_t;
  const auto in_phase = [&](auto attributes, Phase phase) {
    return attributes.set_forward_phase(phase).set_epsilon(in("EPSILON"));
  };
  const auto running = [&](auto attributes) {
    return attributes.set_previous_running_stats(in("PREV_RUNNING_MEAN", channels),
                                                 in("PREV_RUNNING_VAR", channels), in("MOMENTUM"));
  };
  const auto x = [&] { return in("X", image); };
  const auto scale = [&] { return in("SCALE", channels); };
  const auto bias = [&] { return in("BIAS", channels); };
  expect(graph.layernorm(x(), scale(), bias(), in_phase(Layernorm_attributes(), Phase::TRAINING)),
         "Y MEAN INV_VARIANCE", "phase=TRAINING");
  expect(graph.adalayernorm(x(), scale(), bias(),
                            in_phase(AdaLayernorm_attributes(), Phase::INFERENCE)),
         "Y - -", "phase=INFERENCE");
  expect(graph.instancenorm(x(), scale(), bias(),
                            in_phase(Instancenorm_attributes(), Phase::TRAINING)),
         "Y MEAN INV_VARIANCE", "phase=TRAINING");
  expect(
      graph.rmsnorm(x(), scale(), in_phase(Rmsnorm_attributes(), Phase::TRAINING).set_bias(bias())),
      "Y INV_VARIANCE", "phase=TRAINING");
  expect(graph.batchnorm(x(), scale(), bias(),
                         running(Batchnorm_attributes()).set_epsilon(in("EPSILON"))),
         "Y MEAN INV_VARIANCE NEXT_RUNNING_MEAN NEXT_RUNNING_VAR");
  expect(graph.batchnorm_inference(x(), in("MEAN", channels), in("INV_VARIANCE", channels), scale(),
                                   bias(), {}),
         "Y");
  expect(graph.bn_finalize(in("SUM", channels), in("SQ_SUM", channels), scale(), bias(),
                           in("EPSILON"), seed("ACCUM_COUNT"), running(BN_finalize_attributes())),
         "EQ_SCALE EQ_BIAS MEAN INV_VARIANCE NEXT_RUNNING_MEAN NEXT_RUNNING_VAR");

  const auto dy = [&] { return in("DY", image); };
  const auto saved = [&](auto attributes, const Dims& dims) {
    return attributes.set_saved_mean_and_inv_variance(in("MEAN", dims), in("INV_VARIANCE", dims));
  };
  const Dims pixels{2, 1, 6, 6};
  const std::string gradients = "DX DSCALE DBIAS";
  expect(
      graph.layernorm_backward(dy(), x(), scale(), saved(Layernorm_backward_attributes(), pixels)),
      gradients);
  expect(graph.adalayernorm_backward(dy(), x(), scale(),
                                     saved(AdaLayernorm_backward_attributes(), pixels)),
         gradients);
  expect(graph.instancenorm_backward(dy(), x(), scale(),
                                     saved(Instancenorm_backward_attributes(), {2, 4, 1, 1})),
         gradients);
  expect(graph.batchnorm_backward(dy(), x(), scale(),
                                  saved(Batchnorm_backward_attributes(), channels)),
         gradients);
  expect(graph.rmsnorm_backward(dy(), x(), scale(), in("INV_VARIANCE", pixels),
                                Rmsnorm_backward_attributes().has_dbias(false)),
         "DX DSCALE -");
  expect(
      graph.dbn_weight(dy(), x(), in("MEAN", channels), in("INV_VARIANCE", channels), scale(), {}),
      "DSCALE DBIAS EQ_SCALE_DY EQ_SCALE_X EQ_BIAS");
}

TEST_F(FrontendPorts, of_shapes_and_scales) {
  const Tensor flat =
      graph.reshape(in("X", {2, 3}), Reshape_attributes().set_dim({3, 2}).set_stride({1, 3}));
  EXPECT_EQ(flat->get_stride(), (Dims{1, 3}));
  expect(flat, "Y");
  expect(graph.slice(in("X", {4, 6}), Slice_attributes().set_slices({{0, 2}, {1, 5}})), "Y",
         "starts=0;1; stops=2;5;");
  expect(graph.concatenate({in("IN_0"), in("IN_1")},
                           Concatenate_attributes().set_axis(1).set_in_place_index(0)),
         "Y", "axis=1 in_place_index=0");
  auto pool = Resample_attributes()
                  .set_resampling_mode(fe::ResampleMode_t::MAXPOOL)
                  .set_padding_mode(fe::PaddingMode_t::NEG_INF_PAD)
                  .set_window({2, 2})
                  .set_stride({2, 1})
                  .set_pre_padding({0, 1})
                  .set_post_padding({1, 0})
                  .set_generate_index(true);
  expect(graph.resample(in("X", image), pool), "Y Index",
         "denominator=1 mode=MAXPOOL padding_mode=NEG_INF_PAD post_padding=1;0; pre_padding=0;1; "
         "stride=2;1; window=2;2;");
  pool.set_resampling_mode(fe::ResampleMode_t::BILINEAR)
      .set_padding_mode(fe::PaddingMode_t::EDGE_VAL_PAD)
      .set_stride({{1, 2}, {1, 3}});
  expect(graph.resample(in("X", image), pool), "Y -",
         "denominator=6 mode=BILINEAR padding_mode=EDGE_VAL_PAD post_padding=6;0; pre_padding=0;6; "
         "stride=3;2; window=12;12;");
  expect(graph.rng(seed("Seed"), seed("Offset"),
                   Rng_attributes()
                       .set_dim(image)
                       .set_distribution(fe::RngDistribution_t::BERNOULLI)
                       .set_bernoulli_probability(0.25)
                       .set_seed(3)
                       .set_seed(std::nullopt)),
         "Y", "bernoulli_probability=0.25 distribution=BERNOULLI");
  const auto quantized = graph.block_scale_quantize(
      in("X", {1, 32, 32}),
      Block_scale_quantize_attributes().set_block_size(16).set_axis(1).set_transpose(true));
  for (const Tensor& result : quantized) result->set_data_type(DataType_t::FP8_E4M3);
  expect(quantized, "Y scale", "axis=1 block_size=16 transpose=1");
  expect(graph.block_scale_dequantize(
             in("X", {1, 4, 32}), in("scale", {1, 4, 2}),
             Block_scale_dequantize_attributes().set_block_size(16, 1).set_is_negative_scale(true)),
         "Y", "block_size=1;16; is_negative_scale=1");
}

TEST_F(FrontendPorts, of_attention) {
  const Dims rows{2, 2, 4, 1};
  const Dims scores{2, 2, 4, 4};
  const Dims batches{2, 1, 1, 1};
  const auto like_q = [&](const char* port) { return in(port, sequence); };
  const auto padded = [&](auto attributes) {
    return attributes.set_padding_mask(true)
        .set_seq_len_q(integers("SEQ_LEN_Q", batches))
        .set_seq_len_kv(integers("SEQ_LEN_KV", batches));
  };
  const auto laid_out = [](auto results, size_t count) {
    for (size_t i = 0; i < count; ++i) shaped(results[i], sequence);
    return results;
  };
  expect(laid_out(graph.sdpa(like_q("Q"), like_q("K"), like_q("V"),
                             SDPA_attributes()
                                 .set_generate_stats(true)
                                 .set_attn_scale(0.5F)
                                 .set_bias(in("Bias", scores))
                                 .set_alibi_mask(true)
                                 .set_causal_mask(true)
                                 .set_sliding_window_length(3)
                                 .set_dropout(0.25F, seed("Seed"), seed("Offset"))
                                 .set_rng_dump(in("RNG_DUMP", scores))
                                 .set_logit_max(in("Max", rows))
                                 .set_score_sum_exp(in("Sum_exp", rows))
                                 .set_sink_token(in("SINK_TOKEN", {1, 2, 1, 1}))),
                  1),
         "O Stats",
         "alibi_mask=1 attn_scale=0.5 diagonal_alignment=TOP_LEFT dropout_probability=0.25 "
         "left_bound=3 right_bound=0");
  expect(laid_out(graph.sdpa(like_q("Q"), like_q("K"), like_q("V"),
                             padded(SDPA_attributes())
                                 .set_is_inference(true)
                                 .set_diagonal_band_right_bound(2)
                                 .set_causal_mask_bottom_right(true)
                                 .set_causal_mask(false)
                                 .set_paged_attention_k_table(integers("Page_table_K", batches))
                                 .set_paged_attention_v_table(integers("Page_table_V", batches))
                                 .set_paged_attention_max_seq_len_kv(4)
                                 .set_block_mask(in("Block_mask", {2, 2, 1, 1}, DataType_t::UINT8))
                                 .set_implementation(fe::AttentionImplementation_t::UNIFIED)),
                  1),
         "O -",
         "diagonal_alignment=BOTTOM_RIGHT implementation=UNIFIED max_seq_len_kv=4 padding_mask=1 "
         "right_bound=2");
  expect(laid_out(graph.sdpa_backward(like_q("Q"), like_q("K"), like_q("V"), like_q("O"),
                                      like_q("dO"), in("Stats", rows),
                                      SDPA_backward_attributes()
                                          .set_attn_scale(in("Attn_scale"))
                                          .set_bias(in("Bias", scores))
                                          .set_dbias(in("dBias", scores))
                                          .set_dropout(in("Dropout_mask", scores),
                                                       in("Dropout_scale"), in("Dropout_scale_inv"))
                                          .set_sink_token(in("SINK_TOKEN", {1, 2, 1, 1}))
                                          .set_dsink_token(in("DSINK_TOKEN", {1, 2, 1, 1}))
                                          .set_deterministic_algorithm(true)),
                  3),
         "dQ dK dV", "is_deterministic=1");

  expect(laid_out(graph.sdpa(like_q("Q"), like_q("K"), like_q("V"),
                             SDPA_attributes().set_dropout(in("Dropout_scale"),
                                                           in("Dropout_mask", scores))),
                  1),
         "O -");

  const auto fp8 = [&](const char* port) { return in(port, sequence, DataType_t::FP8_E4M3); };
  expect(
      laid_out(graph.sdpa_fp8(fp8("Q"), fp8("K"), fp8("V"), in("Descale_Q"), in("Descale_K"),
                              in("Descale_V"), in("Descale_S"), in("Scale_S"), in("Scale_O"), {}),
               1),
      "O - Amax_S Amax_O");
  expect(laid_out(graph.sdpa_fp8_backward(
                      fp8("Q"), fp8("K"), fp8("V"), fp8("O"), fp8("dO"), in("Stats", rows),
                      in("Descale_Q"), in("Descale_K"), in("Descale_V"), in("Descale_O"),
                      in("Descale_dO"), in("Descale_S"), in("Descale_dP"), in("Scale_S"),
                      in("Scale_dQ"), in("Scale_dK"), in("Scale_dV"), in("Scale_dP"),
                      SDPA_fp8_backward_attributes()
                          .set_causal_mask_bottom_right(true)
                          .set_causal_mask(true)
                          .set_causal_mask(false)),
                  3),
         "dQ dK dV Amax_dQ Amax_dK Amax_dV Amax_dP",
         "diagonal_alignment=BOTTOM_RIGHT right_bound=0");
}

}  // namespace
}  // namespace frontend_tests::ports
