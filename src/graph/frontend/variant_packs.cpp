// Turns a handle, a variant pack and a workspace into the library's Execution.
#include "graph/frontend/bridge.h"

namespace crosswarp::cudnn::graph {
namespace {

std::optional<int64_t> uid_of_key(int64_t uid) { return uid; }
std::optional<int64_t> uid_of_key(const detail::TensorPtr& tensor) {
  return tensor ? TensorBridge::view(*tensor).uid : std::nullopt;
}

error_t find_stream(cudnnHandle_t handle, void*& stream) {
  if (handle == nullptr || crosswarp::frontend::get_stream(handle, stream)) return {};
  return {error_code_t::HANDLE_ERROR,
          "the handle is destroyed, or is NVIDIA's: call "
          "cudnnCreate in a file that includes crosswarp's cudnn_frontend.h"};
}

/// Completes `execution`, and gives it to `step`: the library's `execute`, `autotune` or `record`.
template <class State, class Step, class Pack>
error_t run_pack(State& state, Step step, cudnnHandle_t handle, const Pack& pack, void* workspace,
                 core::Execution execution = {}) {
  CHECK_CUDNN_FRONTEND_ERROR(find_stream(handle, execution.stream));
  std::vector<core::Buffer> buffers;
  buffers.reserve(pack.size());
  for (const auto& [key, address] : pack) {
    // A tensor without a uid is one that no node uses.
    if (const auto uid = uid_of_key(key)) buffers.push_back({.uid = *uid, .data = address});
  }
  crosswarp::frontend::UnpackedBooleans booleans(state.graph, execution.stream);
  CHECK_CUDNN_FRONTEND_ERROR(
      status_of(booleans.unpack(state.booleans, execution.overrides, buffers)));
  execution.buffers = buffers.data();
  execution.buffer_count = buffers.size();
  execution.workspace.data = workspace;
  CHECK_CUDNN_FRONTEND_ERROR(status_of(std::invoke(step, state.graph, execution)));
  return status_of(booleans.pack_outputs());
}

template <class State, class Pack>
error_t record_pack(State& state, cudnnHandle_t handle, const Pack& pack, void* workspace,
                    void* cuda_graph) {
  if (!state.booleans.empty()) {
    return {error_code_t::GRAPH_NOT_SUPPORTED,
            "the host must convert the BOOLEAN tensor '" + state.booleans[0].tensor.name +
                "', so the graph cannot be recorded in a CUDA graph: use another type for it"};
  }
  const auto record = [&](const core::Graph& graph, const core::Execution& execution) {
    return graph.record(execution, cuda_graph);
  };
  return run_pack(state, record, handle, pack, workspace);
}

error_t add_overrides(const std::vector<int64_t>& uids, const std::vector<core::Dims>& shapes,
                      const std::vector<core::Dims>& strides, core::Execution& execution) {
  if (shapes.size() != uids.size() || strides.size() != uids.size()) {
    return {error_code_t::INVALID_VALUE, "the overrides have " + std::to_string(uids.size()) +
                                             " uids, " + std::to_string(shapes.size()) +
                                             " shapes and " + std::to_string(strides.size()) +
                                             " lists of strides: give as many of each"};
  }
  for (size_t i = 0; i < uids.size(); ++i) {
    execution.overrides.push_back({uids[i], shapes[i], strides[i]});
  }
  return {};
}

}  // namespace

error_t Graph::execute(cudnnHandle_t handle, const UidPack& pack, void* workspace) const {
  return run_pack(*state_, &core::Graph::execute, handle, pack, workspace);
}

error_t Graph::execute(cudnnHandle_t handle, const TensorPack& pack, void* workspace) const {
  return run_pack(*state_, &core::Graph::execute, handle, pack, workspace);
}

error_t Graph::execute(cudnnHandle_t handle, const UidPack& pack, void* workspace,
                       const std::vector<int64_t>& override_uids, const Lists& override_shapes,
                       const Lists& override_strides) const {
  core::Execution execution;
  CHECK_CUDNN_FRONTEND_ERROR(
      add_overrides(override_uids, override_shapes, override_strides, execution));
  return run_pack(*state_, &core::Graph::execute, handle, pack, workspace, std::move(execution));
}

error_t Graph::execute_plan_at_index(cudnnHandle_t handle, const UidPack& pack, void* workspace,
                                     int64_t index) const {
  return run_pack(*state_, &core::Graph::execute, handle, pack, workspace, {.plan_index = index});
}

error_t Graph::execute_plan_at_index(cudnnHandle_t handle, const TensorPack& pack, void* workspace,
                                     int64_t index) const {
  return run_pack(*state_, &core::Graph::execute, handle, pack, workspace, {.plan_index = index});
}

error_t Graph::execute_plan_at_index(cudnnHandle_t handle, const UidPack& pack, void* workspace,
                                     int64_t index, const std::vector<int64_t>& override_uids,
                                     const Lists& override_shapes,
                                     const Lists& override_strides) const {
  core::Execution execution{.plan_index = index};
  CHECK_CUDNN_FRONTEND_ERROR(
      add_overrides(override_uids, override_shapes, override_strides, execution));
  return run_pack(*state_, &core::Graph::execute, handle, pack, workspace, std::move(execution));
}

error_t Graph::autotune(cudnnHandle_t handle, const UidPack& pack, void* workspace,
                        void* /*unused*/) {
  return run_pack(*state_, &core::Graph::autotune, handle, pack, workspace);
}

error_t Graph::autotune(cudnnHandle_t handle, const TensorPack& pack, void* workspace,
                        void* /*unused*/) {
  return run_pack(*state_, &core::Graph::autotune, handle, pack, workspace);
}

error_t Graph::warmup(cudnnHandle_t handle) {
  void* stream = nullptr;
  CHECK_CUDNN_FRONTEND_ERROR(find_stream(handle, stream));
  return status_of(state_->graph.warm_up());
}

error_t Graph::populate_cuda_graph(cudnnHandle_t handle, const UidPack& pack, void* workspace,
                                   void* cuda_graph) const {
  return record_pack(*state_, handle, pack, workspace, cuda_graph);
}

error_t Graph::populate_cuda_graph(cudnnHandle_t handle, const TensorPack& pack, void* workspace,
                                   void* cuda_graph) const {
  return record_pack(*state_, handle, pack, workspace, cuda_graph);
}

}  // namespace crosswarp::cudnn::graph
