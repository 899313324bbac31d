#pragma once

#include <array>
#include <initializer_list>
#include <unordered_map>

#include "attention_attributes.h"
#include "attributes.h"
#include "handles.h"
#include "norm_attributes.h"
#include "planning.h"

namespace crosswarp::cudnn::graph {

/// A copy is another name for the same graph. Once it is built, several threads may execute it.
class Graph {
  using Tensor_t = detail::TensorPtr;
  /// A result that was not asked for is null.
  template <size_t Count>
  using Tensors = std::array<Tensor_t, Count>;
  using UidPack = std::unordered_map<int64_t, void*>;
  using TensorPack = std::unordered_map<Tensor_t, void*>;
  using Lists = std::vector<std::vector<int64_t>>;

 public:
  using uid_t = Tensor_attributes::uid_t;

  Graph();
  Graph(const Graph& other);
  Graph& operator=(const Graph& other);
  ~Graph();

  Graph& set_name(const std::string& name);
  Graph& set_io_data_type(DataType_t type);
  Graph& set_intermediate_data_type(DataType_t type);
  Graph& set_compute_data_type(DataType_t type);
  Graph& set_dynamic_shape_enabled(bool is_enabled);
  Graph& set_sm_count(int32_t count);
  Graph& set_sm_version(int32_t version);
  Graph& set_kernel_cache(const std::shared_ptr<KernelCache>& cache);
  Graph& set_device_properties(const std::shared_ptr<const DeviceProperties>& properties);

  Tensor_t tensor(const Tensor_attributes& attributes);
  /// A copy without the uid.
  Tensor_t tensor_like(const Tensor_t& model, const std::string& name = {});
  error_t query_tensor_attributes_of_uid(int64_t uid, Tensor_attributes& attributes) const;

  // Operations. `validate` reports what is wrong with them.

  Tensor_t pointwise(const Tensor_t& a, const Pointwise_attributes& attributes);
  Tensor_t pointwise(const Tensor_t& a, const Tensor_t& b, const Pointwise_attributes& attributes);
  Tensor_t pointwise(const Tensor_t& a, const Tensor_t& b, const Tensor_t& c,
                     const Pointwise_attributes& attributes);
  Tensor_t reduction(const Tensor_t& x, const Reduction_attributes& attributes);
  Tensor_t matmul(const Tensor_t& a, const Tensor_t& b, const Matmul_attributes& attributes);
  Tensor_t moe_grouped_matmul(const Tensor_t& token, const Tensor_t& weight,
                              const Tensor_t& first_token_offset, const Tensor_t& token_index,
                              const Tensor_t& token_ks,
                              const Moe_grouped_matmul_attributes& attributes);

  Tensor_t conv_fprop(const Tensor_t& x, const Tensor_t& w,
                      const Conv_fprop_attributes& attributes);
  Tensor_t conv_dgrad(const Tensor_t& dy, const Tensor_t& w,
                      const Conv_dgrad_attributes& attributes);
  Tensor_t conv_wgrad(const Tensor_t& dy, const Tensor_t& x,
                      const Conv_wgrad_attributes& attributes);
  /// Returns the sum and the sum of squares.
  Tensors<2> genstats(const Tensor_t& x, const Genstats_attributes& attributes);

  /// These return y, the mean and the inverse variance.
  Tensors<3> layernorm(const Tensor_t& x, const Tensor_t& scale, const Tensor_t& bias,
                       const Layernorm_attributes& attributes);
  Tensors<3> adalayernorm(const Tensor_t& x, const Tensor_t& scale, const Tensor_t& bias,
                          const AdaLayernorm_attributes& attributes);
  Tensors<3> instancenorm(const Tensor_t& x, const Tensor_t& scale, const Tensor_t& bias,
                          const Instancenorm_attributes& attributes);
  /// Returns y and the inverse variance.
  Tensors<2> rmsnorm(const Tensor_t& x, const Tensor_t& scale,
                     const Rmsnorm_attributes& attributes);
  /// Returns y, the mean, the inverse variance, and the next running mean and variance.
  Tensors<5> batchnorm(const Tensor_t& x, const Tensor_t& scale, const Tensor_t& bias,
                       const Batchnorm_attributes& attributes);
  Tensor_t batchnorm_inference(const Tensor_t& x, const Tensor_t& mean,
                               const Tensor_t& inv_variance, const Tensor_t& scale,
                               const Tensor_t& bias,
                               const Batchnorm_inference_attributes& attributes);
  /// Returns the equivalent scale and bias, then what `batchnorm` returns after y.
  Tensors<6> bn_finalize(const Tensor_t& sum, const Tensor_t& sq_sum, const Tensor_t& scale,
                         const Tensor_t& bias, const Tensor_t& epsilon, const Tensor_t& accum_count,
                         const BN_finalize_attributes& attributes);

  /// These return dx, dscale and dbias.
  Tensors<3> layernorm_backward(const Tensor_t& dy, const Tensor_t& x, const Tensor_t& scale,
                                const Layernorm_backward_attributes& attributes);
  Tensors<3> adalayernorm_backward(const Tensor_t& dy, const Tensor_t& x, const Tensor_t& scale,
                                   const AdaLayernorm_backward_attributes& attributes);
  Tensors<3> instancenorm_backward(const Tensor_t& dy, const Tensor_t& x, const Tensor_t& scale,
                                   const Instancenorm_backward_attributes& attributes);
  Tensors<3> batchnorm_backward(const Tensor_t& dy, const Tensor_t& x, const Tensor_t& scale,
                                const Batchnorm_backward_attributes& attributes);
  Tensors<3> rmsnorm_backward(const Tensor_t& dy, const Tensor_t& x, const Tensor_t& scale,
                              const Tensor_t& inv_variance,
                              const Rmsnorm_backward_attributes& attributes);
  /// Returns dscale, dbias, and a, b and c of dx = a·dy + b·x + c.
  Tensors<5> dbn_weight(const Tensor_t& dy, const Tensor_t& x, const Tensor_t& mean,
                        const Tensor_t& inv_variance, const Tensor_t& scale,
                        const DBN_weight_attributes& attributes);

  Tensor_t reshape(const Tensor_t& x, const Reshape_attributes& attributes);
  Tensor_t slice(const Tensor_t& x, const Slice_attributes& attributes);
  Tensor_t concatenate(const std::vector<Tensor_t>& inputs, Concatenate_attributes attributes);
  /// Returns y and the indices of max pooling.
  Tensors<2> resample(const Tensor_t& x, Resample_attributes attributes);
  Tensor_t rng(const Tensor_t& seed, const Tensor_t& offset, const Rng_attributes& attributes);
  /// Returns y and its scales.
  Tensors<2> block_scale_quantize(const Tensor_t& x,
                                  const Block_scale_quantize_attributes& attributes);
  Tensor_t block_scale_dequantize(const Tensor_t& x, const Tensor_t& scale,
                                  const Block_scale_dequantize_attributes& attributes);

  /// Returns O and Stats.
  Tensors<2> sdpa(const Tensor_t& q, const Tensor_t& k, const Tensor_t& v,
                  const SDPA_attributes& attributes);
  /// Returns dQ, dK and dV.
  Tensors<3> sdpa_backward(const Tensor_t& q, const Tensor_t& k, const Tensor_t& v,
                           const Tensor_t& o, const Tensor_t& d_o, const Tensor_t& stats,
                           const SDPA_backward_attributes& attributes);
  /// Returns O, Stats, and the largest magnitudes of S and O.
  Tensors<4> sdpa_fp8(const Tensor_t& q, const Tensor_t& k, const Tensor_t& v,
                      const Tensor_t& descale_q, const Tensor_t& descale_k,
                      const Tensor_t& descale_v, const Tensor_t& descale_s, const Tensor_t& scale_s,
                      const Tensor_t& scale_o, const SDPA_fp8_attributes& attributes);
  /// Returns dQ, dK and dV, then the largest magnitudes of those and of dP.
  Tensors<7> sdpa_fp8_backward(const Tensor_t& q, const Tensor_t& k, const Tensor_t& v,
                               const Tensor_t& o, const Tensor_t& d_o, const Tensor_t& stats,
                               const Tensor_t& descale_q, const Tensor_t& descale_k,
                               const Tensor_t& descale_v, const Tensor_t& descale_o,
                               const Tensor_t& descale_do, const Tensor_t& descale_s,
                               const Tensor_t& descale_dp, const Tensor_t& scale_s,
                               const Tensor_t& scale_dq, const Tensor_t& scale_dk,
                               const Tensor_t& scale_dv, const Tensor_t& scale_dp,
                               SDPA_fp8_backward_attributes attributes);
  Tensors<2> scaled_dot_product_flash_attention(const Tensor_t& q, const Tensor_t& k,
                                                const Tensor_t& v,
                                                const SDPA_attributes& attributes) {
    return sdpa(q, k, v, attributes);
  }
  Tensors<3> scaled_dot_product_flash_attention_backward(
      const Tensor_t& q, const Tensor_t& k, const Tensor_t& v, const Tensor_t& o,
      const Tensor_t& d_o, const Tensor_t& stats, const SDPA_backward_attributes& attributes) {
    return sdpa_backward(q, k, v, o, d_o, stats, attributes);
  }

  // Planning. No step needs a handle, and `use_threads` changes nothing.

  error_t validate();
  error_t build_operation_graph(cudnnHandle_t handle = nullptr);
  error_t create_execution_plans(const std::vector<HeurMode_t>& modes);
  error_t get_engine_count(int64_t& count);
  error_t get_knobs_for_engine(int64_t engine, std::vector<Knob>& knobs);
  error_t create_execution_plan(int64_t engine,
                                const std::unordered_map<KnobType_t, int64_t>& knobs);

  Graph& select_numeric_notes(const std::vector<NumericalNote_t>& notes);
  Graph& deselect_numeric_notes(const std::vector<NumericalNote_t>& notes);
  Graph& select_behavior_notes(const std::vector<BehaviorNote_t>& notes);
  Graph& deselect_behavior_notes(const std::vector<BehaviorNote_t>& notes);
  Graph& deselect_engines(const std::vector<std::string>& name_parts);
  Graph& deselect_workspace_greater_than(int64_t bytes);
  /// It bars only cuDNN's own plans.
  Graph& deselect_shared_mem_greater_than(int64_t bytes);

  error_t check_support(cudnnHandle_t handle = nullptr);
  error_t build_plans(BuildPlanPolicy_t policy = BuildPlanPolicy_t::HEURISTICS_CHOICE,
                      bool use_threads = false);
  error_t build_plans(cudnnHandle_t /*handle*/,
                      BuildPlanPolicy_t policy = BuildPlanPolicy_t::HEURISTICS_CHOICE,
                      bool use_threads = false) {
    return build_plans(policy, use_threads);
  }
  /// Several threads may call it at once.
  error_t build_plan_at_index(int64_t index);
  error_t build_plan_at_index(cudnnHandle_t /*handle*/, int64_t index) {
    return build_plan_at_index(index);
  }
  /// Every step from `validate` to `build_plans`.
  error_t build(const std::vector<HeurMode_t>& modes,
                BuildPlanPolicy_t policy = BuildPlanPolicy_t::HEURISTICS_CHOICE,
                bool use_threads = false);
  error_t build(cudnnHandle_t /*handle*/, const std::vector<HeurMode_t>& modes,
                BuildPlanPolicy_t policy = BuildPlanPolicy_t::HEURISTICS_CHOICE,
                bool use_threads = false) {
    return build(modes, policy, use_threads);
  }

  int64_t get_execution_plan_count() const;
  error_t get_plan_name(std::string& name) const;
  error_t get_plan_name_at_index(int64_t index, std::string& name) const;
  error_t get_behavior_notes(std::vector<BehaviorNote_t>& notes) const;
  error_t get_behavior_notes_for_plan_at_index(int64_t index,
                                               std::vector<BehaviorNote_t>& notes) const;
  error_t get_workspace_size(int64_t& bytes) const;
  error_t get_workspace_size_plan_at_index(int64_t index, int64_t& bytes) const;
  /// These are 0 if the plan is not built.
  int64_t get_workspace_size() const;
  int64_t get_workspace_size_plan_at_index(int64_t index) const;
  int64_t get_autotune_workspace_size() const;

  // Execution. Buffers are host memory. With a null workspace, the library allocates its own.

  error_t execute(cudnnHandle_t handle, const UidPack& pack, void* workspace) const;
  error_t execute(cudnnHandle_t handle, const TensorPack& pack, void* workspace) const;
  error_t execute(cudnnHandle_t handle, const UidPack& pack, void* workspace,
                  const std::vector<int64_t>& override_uids, const Lists& override_shapes,
                  const Lists& override_strides) const;
  error_t execute_plan_at_index(cudnnHandle_t handle, const UidPack& pack, void* workspace,
                                int64_t index) const;
  error_t execute_plan_at_index(cudnnHandle_t handle, const TensorPack& pack, void* workspace,
                                int64_t index) const;
  error_t execute_plan_at_index(cudnnHandle_t handle, const UidPack& pack, void* workspace,
                                int64_t index, const std::vector<int64_t>& override_uids,
                                const Lists& override_shapes, const Lists& override_strides) const;
  error_t autotune(cudnnHandle_t handle, const UidPack& pack, void* workspace,
                   void* unused = nullptr);
  error_t autotune(cudnnHandle_t handle, const TensorPack& pack, void* workspace,
                   void* unused = nullptr);
  error_t warmup(cudnnHandle_t handle);

  /// Makes an execution the only contents of a cudaGraph_t or hipGraph_t. For a plan on the host
  /// these return GRAPH_NOT_SUPPORTED.
  error_t populate_cuda_graph(cudnnHandle_t handle, const UidPack& pack, void* workspace,
                              void* cuda_graph) const;
  error_t populate_cuda_graph(cudnnHandle_t handle, const TensorPack& pack, void* workspace,
                              void* cuda_graph) const;
  template <class Pack = UidPack>
  error_t update_cuda_graph(cudnnHandle_t handle, const Pack& pack, void* workspace,
                            void* cuda_graph) const {
    return populate_cuda_graph(handle, pack, workspace, cuda_graph);
  }

  // Stored forms.

  /// The graph and its plan, which `deserialize` makes ready to execute.
  error_t serialize(std::vector<uint8_t>& bytes) const;
  error_t deserialize(cudnnHandle_t handle, const std::vector<uint8_t>& bytes);
  /// The graph as JSON, which `deserialize` makes ready to build.
  std::string print() const;
  error_t deserialize(std::string_view json);
  /// For clients that bring nlohmann::json.
  template <class Json, class = decltype(std::declval<const Json&>().dump())>
  void serialize(Json& json) const {
    json = Json::parse(print());
  }
  template <class Json, class = decltype(std::declval<const Json&>().dump())>
  error_t deserialize(const Json& json) {
    return deserialize(json.dump());
  }
  size_t key() const;

  // crosswarp's additions.

  /// What was fused, which engine runs each step, and why others declined.
  std::string explain() const;
  /// "cpu" or "reference"; empty until plans are listed.
  std::string backend_name() const;
  std::string to_dot() const;
  std::string to_svg() const;

 private:
  struct State;
  struct Input {
    const char* port;
    const Tensor_t& tensor;
  };

  /// Adds a node, and makes its results. A null port leaves its result null.
  template <size_t Count>
  Tensors<Count> add(core::Op op, const Settings& settings, std::initializer_list<Input> inputs,
                     const char* const (&ports)[Count]);
  void add_node(core::Op op, const Settings& settings, std::initializer_list<Input> inputs,
                const char* const* ports, Tensor_t* results, size_t count);
  /// The settings, with the nodes that the callbacks add.
  Settings with_score_modifiers(Settings settings, const Tensor_t& q, const Tensor_t& k,
                                const AttentionScoreModifier_t& forward,
                                const AttentionScoreModifier_t& backward);

  std::shared_ptr<State> state_;
};

std::ostream& operator<<(std::ostream& out, const Graph& graph);

template <class Json>
void to_json(Json& json, const Graph& graph) {
  graph.serialize(json);
}

}  // namespace crosswarp::cudnn::graph
