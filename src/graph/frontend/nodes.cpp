// Each operation puts its arguments on the ports that src/graph/operations.cpp lists.
#include <algorithm>

#include "graph/frontend/bridge.h"

namespace crosswarp::cudnn::graph {
namespace {

using core::Op;
using detail::TensorPtr;

const char* port_if(bool is_wanted, const char* port) { return is_wanted ? port : nullptr; }

bool is_training(const core::Node& norm) {
  return norm.has("phase") && norm.choice<NormFwdPhase_t>("phase") == NormFwdPhase_t::TRAINING;
}

bool has_running_stats(const core::Node& norm) {
  return norm.input("PREV_RUNNING_MEAN") && norm.input("PREV_RUNNING_VAR") &&
         norm.input("MOMENTUM");
}

template <class Attributes>
TensorPtr shaped(TensorPtr result, const Attributes& attributes) {
  result->set_dim(attributes.get_dim()).set_stride(attributes.get_stride());
  return result;
}

}  // namespace

void Graph::add_node(Op op, const Settings& settings, std::initializer_list<Input> inputs,
                     const char* const* ports, Tensor_t* results, size_t count) {
  core::Node node = settings.node_;
  node.op = op;
  node.name = settings.name;
  node.compute_type = to_core(settings.compute_data_type);
  for (const Input& input : inputs) {
    if (input.tensor) node.inputs[input.port] = TensorBridge::share(input.tensor);
  }
  for (size_t i = 0; i < count; ++i) {
    if (ports[i] == nullptr) continue;
    results[i] = std::make_shared<Tensor_attributes>();
    results[i]->set_is_virtual(true);
    node.outputs[ports[i]] = TensorBridge::share(results[i]);
  }
  state_->graph.add(std::move(node));
}

template <size_t Count>
Graph::Tensors<Count> Graph::add(Op op, const Settings& settings,
                                 std::initializer_list<Input> inputs,
                                 const char* const (&ports)[Count]) {
  Tensors<Count> results;
  add_node(op, settings, inputs, ports, results.data(), Count);
  return results;
}

TensorPtr Graph::pointwise(const Tensor_t& a, const Pointwise_attributes& attributes) {
  return pointwise(a, nullptr, nullptr, attributes);
}

TensorPtr Graph::pointwise(const Tensor_t& a, const Tensor_t& b,
                           const Pointwise_attributes& attributes) {
  return pointwise(a, b, nullptr, attributes);
}

TensorPtr Graph::pointwise(const Tensor_t& a, const Tensor_t& b, const Tensor_t& c,
                           const Pointwise_attributes& attributes) {
  return add(Op::POINTWISE, attributes, {{"IN_0", a}, {"IN_1", b}, {"IN_2", c}}, {"OUT_0"})[0];
}

TensorPtr Graph::reduction(const Tensor_t& x, const Reduction_attributes& attributes) {
  return add(Op::REDUCTION, attributes, {{"X", x}}, {"Y"})[0];
}

TensorPtr Graph::matmul(const Tensor_t& a, const Tensor_t& b, const Matmul_attributes& attributes) {
  return add(Op::MATMUL, attributes, {{"A", a}, {"B", b}}, {"C"})[0];
}

TensorPtr Graph::moe_grouped_matmul(const Tensor_t& token, const Tensor_t& weight,
                                    const Tensor_t& first_token_offset, const Tensor_t& token_index,
                                    const Tensor_t& token_ks,
                                    const Moe_grouped_matmul_attributes& attributes) {
  return add(Op::MOE_GROUPED_MATMUL, attributes,
             {{"Token", token},
              {"Weight", weight},
              {"FirstTokenOffset", first_token_offset},
              {"TokenIndex", token_index},
              {"TokenKs", token_ks}},
             {"Output"})[0];
}

TensorPtr Graph::conv_fprop(const Tensor_t& x, const Tensor_t& w,
                            const Conv_fprop_attributes& attributes) {
  return add(Op::CONV_FPROP, attributes, {{"X", x}, {"W", w}}, {"Y"})[0];
}

TensorPtr Graph::conv_dgrad(const Tensor_t& dy, const Tensor_t& w,
                            const Conv_dgrad_attributes& attributes) {
  return add(Op::CONV_DGRAD, attributes, {{"DY", dy}, {"W", w}}, {"DX"})[0];
}

TensorPtr Graph::conv_wgrad(const Tensor_t& dy, const Tensor_t& x,
                            const Conv_wgrad_attributes& attributes) {
  return add(Op::CONV_WGRAD, attributes, {{"DY", dy}, {"X", x}}, {"DW"})[0];
}

Graph::Tensors<2> Graph::genstats(const Tensor_t& x, const Genstats_attributes& attributes) {
  return add(Op::GENSTATS, attributes, {{"X", x}}, {"SUM", "SQ_SUM"});
}

Graph::Tensors<3> Graph::layernorm(const Tensor_t& x, const Tensor_t& scale, const Tensor_t& bias,
                                   const Layernorm_attributes& attributes) {
  const bool trains = is_training(attributes.node_);
  return add(Op::LAYERNORM, attributes, {{"X", x}, {"SCALE", scale}, {"BIAS", bias}},
             {"Y", port_if(trains, "MEAN"), port_if(trains, "INV_VARIANCE")});
}

Graph::Tensors<3> Graph::adalayernorm(const Tensor_t& x, const Tensor_t& scale,
                                      const Tensor_t& bias,
                                      const AdaLayernorm_attributes& attributes) {
  const bool trains = is_training(attributes.node_);
  return add(Op::ADALAYERNORM, attributes, {{"X", x}, {"SCALE", scale}, {"BIAS", bias}},
             {"Y", port_if(trains, "MEAN"), port_if(trains, "INV_VARIANCE")});
}

Graph::Tensors<3> Graph::instancenorm(const Tensor_t& x, const Tensor_t& scale,
                                      const Tensor_t& bias,
                                      const Instancenorm_attributes& attributes) {
  const bool trains = is_training(attributes.node_);
  return add(Op::INSTANCENORM, attributes, {{"X", x}, {"SCALE", scale}, {"BIAS", bias}},
             {"Y", port_if(trains, "MEAN"), port_if(trains, "INV_VARIANCE")});
}

Graph::Tensors<2> Graph::rmsnorm(const Tensor_t& x, const Tensor_t& scale,
                                 const Rmsnorm_attributes& attributes) {
  return add(Op::RMSNORM, attributes, {{"X", x}, {"SCALE", scale}},
             {"Y", port_if(is_training(attributes.node_), "INV_VARIANCE")});
}

Graph::Tensors<5> Graph::batchnorm(const Tensor_t& x, const Tensor_t& scale, const Tensor_t& bias,
                                   const Batchnorm_attributes& attributes) {
  const bool runs = has_running_stats(attributes.node_);
  return add(Op::BATCHNORM, attributes, {{"X", x}, {"SCALE", scale}, {"BIAS", bias}},
             {"Y", "MEAN", "INV_VARIANCE", port_if(runs, "NEXT_RUNNING_MEAN"),
              port_if(runs, "NEXT_RUNNING_VAR")});
}

TensorPtr Graph::batchnorm_inference(const Tensor_t& x, const Tensor_t& mean,
                                     const Tensor_t& inv_variance, const Tensor_t& scale,
                                     const Tensor_t& bias,
                                     const Batchnorm_inference_attributes& attributes) {
  return add(
      Op::BATCHNORM_INFERENCE, attributes,
      {{"X", x}, {"MEAN", mean}, {"INV_VARIANCE", inv_variance}, {"SCALE", scale}, {"BIAS", bias}},
      {"Y"})[0];
}

Graph::Tensors<6> Graph::bn_finalize(const Tensor_t& sum, const Tensor_t& sq_sum,
                                     const Tensor_t& scale, const Tensor_t& bias,
                                     const Tensor_t& epsilon, const Tensor_t& accum_count,
                                     const BN_finalize_attributes& attributes) {
  const bool runs = has_running_stats(attributes.node_);
  return add(Op::BN_FINALIZE, attributes,
             {{"SUM", sum},
              {"SQ_SUM", sq_sum},
              {"SCALE", scale},
              {"BIAS", bias},
              {"EPSILON", epsilon},
              {"ACCUM_COUNT", accum_count}},
             {"EQ_SCALE", "EQ_BIAS", "MEAN", "INV_VARIANCE", port_if(runs, "NEXT_RUNNING_MEAN"),
              port_if(runs, "NEXT_RUNNING_VAR")});
}

Graph::Tensors<3> Graph::layernorm_backward(const Tensor_t& dy, const Tensor_t& x,
                                            const Tensor_t& scale,
                                            const Layernorm_backward_attributes& attributes) {
  return add(Op::LAYERNORM_BACKWARD, attributes, {{"DY", dy}, {"X", x}, {"SCALE", scale}},
             {"DX", "DSCALE", "DBIAS"});
}

Graph::Tensors<3> Graph::adalayernorm_backward(const Tensor_t& dy, const Tensor_t& x,
                                               const Tensor_t& scale,
                                               const AdaLayernorm_backward_attributes& attributes) {
  return add(Op::ADALAYERNORM_BACKWARD, attributes, {{"DY", dy}, {"X", x}, {"SCALE", scale}},
             {"DX", "DSCALE", "DBIAS"});
}

Graph::Tensors<3> Graph::instancenorm_backward(const Tensor_t& dy, const Tensor_t& x,
                                               const Tensor_t& scale,
                                               const Instancenorm_backward_attributes& attributes) {
  return add(Op::INSTANCENORM_BACKWARD, attributes, {{"DY", dy}, {"X", x}, {"SCALE", scale}},
             {"DX", "DSCALE", "DBIAS"});
}

Graph::Tensors<3> Graph::batchnorm_backward(const Tensor_t& dy, const Tensor_t& x,
                                            const Tensor_t& scale,
                                            const Batchnorm_backward_attributes& attributes) {
  return add(Op::BATCHNORM_BACKWARD, attributes, {{"DY", dy}, {"X", x}, {"SCALE", scale}},
             {"DX", "DSCALE", "DBIAS"});
}

Graph::Tensors<3> Graph::rmsnorm_backward(const Tensor_t& dy, const Tensor_t& x,
                                          const Tensor_t& scale, const Tensor_t& inv_variance,
                                          const Rmsnorm_backward_attributes& attributes) {
  return add(Op::RMSNORM_BACKWARD, attributes,
             {{"DY", dy}, {"X", x}, {"SCALE", scale}, {"INV_VARIANCE", inv_variance}},
             {"DX", "DSCALE", port_if(attributes.has_dbias_, "DBIAS")});
}

Graph::Tensors<5> Graph::dbn_weight(const Tensor_t& dy, const Tensor_t& x, const Tensor_t& mean,
                                    const Tensor_t& inv_variance, const Tensor_t& scale,
                                    const DBN_weight_attributes& attributes) {
  return add(
      Op::DBN_WEIGHT, attributes,
      {{"DY", dy}, {"X", x}, {"MEAN", mean}, {"INV_VARIANCE", inv_variance}, {"SCALE", scale}},
      {"DSCALE", "DBIAS", "EQ_SCALE_DY", "EQ_SCALE_X", "EQ_BIAS"});
}

TensorPtr Graph::reshape(const Tensor_t& x, const Reshape_attributes& attributes) {
  return shaped(add(Op::RESHAPE, attributes, {{"X", x}}, {"Y"})[0], attributes);
}

TensorPtr Graph::slice(const Tensor_t& x, const Slice_attributes& attributes) {
  return add(Op::SLICE, attributes, {{"X", x}}, {"Y"})[0];
}

TensorPtr Graph::concatenate(const std::vector<Tensor_t>& inputs,
                             Concatenate_attributes attributes) {
  if (std::ranges::find(inputs, nullptr) != inputs.end()) {
    state_->note_misuse(
        error_code_t::ATTRIBUTE_NOT_SET,
        "concatenate '" + attributes.name + "' has a null input: leave it out of the list");
  }
  attributes.put_inputs("IN_", inputs);
  return add(Op::CONCATENATE, attributes, {}, {"Y"})[0];
}

Graph::Tensors<2> Graph::resample(const Tensor_t& x, Resample_attributes attributes) {
  if (!attributes.put_fractions()) {
    state_->note_misuse(error_code_t::INVALID_VALUE,
                        "resample '" + attributes.name +
                            "' has fractions with no common denominator in 64 bits: "
                            "give small, positive denominators");
  }
  const bool has_index = attributes.generates_index_ &&
                         attributes.get<ResampleMode_t>("mode") == ResampleMode_t::MAXPOOL;
  return add(Op::RESAMPLE, attributes, {{"X", x}}, {"Y", port_if(has_index, "Index")});
}

TensorPtr Graph::rng(const Tensor_t& seed, const Tensor_t& offset,
                     const Rng_attributes& attributes) {
  return shaped(add(Op::RNG, attributes, {{"Seed", seed}, {"Offset", offset}}, {"Y"})[0],
                attributes);
}

Graph::Tensors<2> Graph::block_scale_quantize(const Tensor_t& x,
                                              const Block_scale_quantize_attributes& attributes) {
  return add(Op::BLOCK_SCALE_QUANTIZE, attributes, {{"X", x}}, {"Y", "scale"});
}

TensorPtr Graph::block_scale_dequantize(const Tensor_t& x, const Tensor_t& scale,
                                        const Block_scale_dequantize_attributes& attributes) {
  return add(Op::BLOCK_SCALE_DEQUANTIZE, attributes, {{"X", x}, {"scale", scale}}, {"Y"})[0];
}

Settings Graph::with_score_modifiers(Settings settings, const Tensor_t& q, const Tensor_t& k,
                                     const AttentionScoreModifier_t& forward,
                                     const AttentionScoreModifier_t& backward) {
  const auto capture = [&](const AttentionScoreModifier_t& modifier) {
    const auto scores = std::make_shared<Tensor_attributes>();
    const core::TensorPtr argument = TensorBridge::share(scores);
    argument->is_virtual = true;
    // A callback may ask for the dims. Validation infers them again.
    if (q && k && q->get_dim().size() == 4 && k->get_dim().size() == 4 &&
        !settings.node_.input("Page_table_K")) {
      argument->dims = q->get_dim();
      argument->dims[3] = k->get_dim()[2];
      argument->has_inferred_dims = true;
    }
    const auto callback = [&](const core::TensorPtr& /*argument*/) {
      return TensorBridge::share(modifier(std::make_shared<Graph>(*this), scores));
    };
    return state_->graph.capture(callback, argument);
  };
  if (forward) settings.node_.score_mod = capture(forward);
  if (backward) settings.node_.score_mod_bprop = capture(backward);
  return settings;
}

Graph::Tensors<2> Graph::sdpa(const Tensor_t& q, const Tensor_t& k, const Tensor_t& v,
                              const SDPA_attributes& attributes) {
  return add(Op::SDPA, with_score_modifiers(attributes, q, k, attributes.score_mod_, nullptr),
             {{"Q", q}, {"K", k}, {"V", v}}, {"O", port_if(attributes.generates_stats_, "Stats")});
}

Graph::Tensors<4> Graph::sdpa_fp8(const Tensor_t& q, const Tensor_t& k, const Tensor_t& v,
                                  const Tensor_t& descale_q, const Tensor_t& descale_k,
                                  const Tensor_t& descale_v, const Tensor_t& descale_s,
                                  const Tensor_t& scale_s, const Tensor_t& scale_o,
                                  const SDPA_fp8_attributes& attributes) {
  return add(Op::SDPA, with_score_modifiers(attributes, q, k, attributes.score_mod_, nullptr),
             {{"Q", q},
              {"K", k},
              {"V", v},
              {"Descale_Q", descale_q},
              {"Descale_K", descale_k},
              {"Descale_V", descale_v},
              {"Descale_S", descale_s},
              {"Scale_S", scale_s},
              {"Scale_O", scale_o}},
             {"O", port_if(attributes.generates_stats_, "Stats"),
              port_if(descale_s != nullptr, "Amax_S"), port_if(scale_o != nullptr, "Amax_O")});
}

Graph::Tensors<3> Graph::sdpa_backward(const Tensor_t& q, const Tensor_t& k, const Tensor_t& v,
                                       const Tensor_t& o, const Tensor_t& d_o,
                                       const Tensor_t& stats,
                                       const SDPA_backward_attributes& attributes) {
  return add(
      Op::SDPA_BACKWARD,
      with_score_modifiers(attributes, q, k, attributes.score_mod_, attributes.score_mod_bprop_),
      {{"Q", q}, {"K", k}, {"V", v}, {"O", o}, {"dO", d_o}, {"Stats", stats}}, {"dQ", "dK", "dV"});
}

Graph::Tensors<7> Graph::sdpa_fp8_backward(
    const Tensor_t& q, const Tensor_t& k, const Tensor_t& v, const Tensor_t& o, const Tensor_t& d_o,
    const Tensor_t& stats, const Tensor_t& descale_q, const Tensor_t& descale_k,
    const Tensor_t& descale_v, const Tensor_t& descale_o, const Tensor_t& descale_do,
    const Tensor_t& descale_s, const Tensor_t& descale_dp, const Tensor_t& scale_s,
    const Tensor_t& scale_dq, const Tensor_t& scale_dk, const Tensor_t& scale_dv,
    const Tensor_t& scale_dp, SDPA_fp8_backward_attributes attributes) {
  if (attributes.is_causal_ && attributes.is_causal_bottom_right_) {
    state_->note_misuse(error_code_t::ATTRIBUTE_NOT_SET, "sdpa_fp8_backward '" + attributes.name +
                                                             "' has both causal masks: choose one");
  }
  attributes.with_diagonal(attributes.is_causal_, DiagonalAlignment_t::TOP_LEFT);
  attributes.with_diagonal(attributes.is_causal_bottom_right_, DiagonalAlignment_t::BOTTOM_RIGHT);
  return add(
      Op::SDPA_BACKWARD,
      with_score_modifiers(attributes, q, k, attributes.score_mod_, attributes.score_mod_bprop_),
      {{"Q", q},
       {"K", k},
       {"V", v},
       {"O", o},
       {"dO", d_o},
       {"Stats", stats},
       {"Descale_Q", descale_q},
       {"Descale_K", descale_k},
       {"Descale_V", descale_v},
       {"Descale_O", descale_o},
       {"Descale_dO", descale_do},
       {"Descale_S", descale_s},
       {"Descale_dP", descale_dp},
       {"Scale_S", scale_s},
       {"Scale_dQ", scale_dq},
       {"Scale_dK", scale_dk},
       {"Scale_dV", scale_dv},
       {"Scale_dP", scale_dp}},
      {"dQ", "dK", "dV", "Amax_dQ", "Amax_dK", "Amax_dV", "Amax_dP"});
}

}  // namespace crosswarp::cudnn::graph
