// Running a plan on a Device. Host arrays are copied there and back; a call without any only queues
// work.
#include <fmt/format.h>

#include <algorithm>

#include "graph/plan/executable.h"
#include "graph/plan/mirror.h"
#include "graph/reference/reference.h"

namespace crosswarp::graph::plan {
namespace {

Failure uncapturable(std::string_view cause) {
  return {ErrorCode::GRAPH_EXECUTION_FAILED,
          fmt::format("the call cannot be captured in a CUDA or HIP graph, as {}", cause)};
}

bool is_reachable(const Device& device, const Buffer& buffer) {
  const bool asks = buffer.place == Place::unknown || device.memory_kind() == MemoryKind::host;
  return asks ? device.can_reach(buffer.data) : buffer.place == Place::gpu;
}

Outcome<> find_host_arrays(const Device& device, const Parameters& parameters,
                           std::span<const Buffer> buffers, void** data, Mirror& mirror) {
  for (const Buffer& buffer : buffers) {
    const Parameters::Entry* entry = parameters.find(buffer.uid);
    if (!entry || entry->tensor->is_pass_by_value) continue;
    if (buffer.size_bytes != 0 && is_reachable(device, buffer)) continue;
    if (entry->tensor->ragged_offset && !buffer.size_bytes) {
      return bad_buffer(*entry->tensor,
                        "is ragged and in host memory, so its size is unknown: put it on the GPU");
    }
    mirror.add(data[entry->tensor->slot], extent_of(*entry, buffers), entry->is_written);
  }
  return {};
}

/// Copies the node's tensors to the host, and points `addresses` there. A ragged tensor's size
/// follows from `sizes_from`, and without that it is left out.
Outcome<HostMemory> download(const Device& device, const Node& node, void* const* sizes_from,
                             std::vector<void*>& addresses, Mirror& mirror, void* stream) {
  for (const TensorPtr& tensor : tensors_read_by(node)) {
    if (tensor->is_pass_by_value || tensor->ragged_offset) continue;
    mirror.add(addresses[tensor->slot], span_bytes(*tensor), false);
  }
  for (const Ports* ports : {&node.inputs, &node.outputs}) {
    const bool is_written = ports == &node.outputs;
    for (const auto& [port, tensor] : *ports) {
      if (tensor->ragged_offset ? !sizes_from : !is_written) continue;
      mirror.add(
          addresses[tensor->slot],
          tensor->ragged_offset ? ragged_span_bytes(node, port, sizes_from) : span_bytes(*tensor),
          is_written);
    }
  }
  HostMemory memory = allocate_host_memory(mirror.lay_out());
  if (!memory) {
    return Failure{ErrorCode::GRAPH_EXECUTION_FAILED,
                   fmt::format("node '{}' runs on the host, which has no memory for its tensors: "
                               "use smaller ones",
                               node.name)};
  }
  if (Outcome<> queued = mirror.copy_in(device, memory.get(), stream); !queued) {
    return queued.error();
  }
  if (Outcome<> arrived = device.wait(stream); !arrived) return arrived.error();
  return memory;
}

}  // namespace

Outcome<> Executable::run_on_device(std::span<const Buffer> buffers, void** data,
                                    const Buffer& workspace, void* stream) const {
  const Device& device = *backend_.device();
  Mirror host_arrays;
  if (Outcome<> found = find_host_arrays(device, parameters_, buffers, data, host_arrays); !found) {
    return found;
  }
  const std::vector<Parameters::Overwritten> inputs = parameters_.overwritten_inputs(buffers, data);
  const bool has_workspace =
      layout_.size_bytes == 0 || (workspace.data && is_reachable(device, workspace));

  // The call's own memory: the workspace, the host arrays, and the inputs that it overwrites.
  const int64_t host_arrays_at = has_workspace ? 0 : layout_.size_bytes;
  const int64_t inputs_at = host_arrays_at + (host_arrays.empty() ? 0 : host_arrays.lay_out());
  const auto padded = [](int64_t bytes) { return bytes + (-bytes & (Mirror::alignment - 1)); };
  int64_t own_bytes = inputs_at;
  for (const Parameters::Overwritten& input : inputs) own_bytes += padded(input.bytes);

  const bool is_emulated = device.memory_kind() == MemoryKind::host;
  const bool is_captured =
      (own_bytes > 0 || is_emulated || has_reference_steps_) && device.is_capturing(stream);
  if (is_captured && !host_arrays.empty()) {
    return uncapturable("some of its buffers are in host memory: put them on the GPU");
  }
  if (is_captured && has_reference_steps_) {
    return uncapturable("a node runs on the host: explain() says why");
  }
  const Outcome<DeviceMemory::Block> own =
      own_bytes == 0 ? DeviceMemory::Block()
                     : device_memory_.for_call(device, own_bytes, stream, is_captured);
  if (!own) return own.error();

  if (Outcome<> in = host_arrays.copy_in(device, own->get() + host_arrays_at, stream); !in) {
    return in;
  }
  std::byte* copy = own->get() + inputs_at;
  for (const auto& [tensor, bytes] : inputs) {
    if (Outcome<> kept = device.copy(copy, data[tensor->slot], bytes, stream); !kept) return kept;
    data[tensor->slot] = copy;
    copy += padded(bytes);
  }
  const bool waits = is_emulated && !is_captured;
  Outcome<> ran = run_steps(buffers, data, has_workspace ? workspace.data : own->get(), stream,
                            /*checks_indices=*/waits);
  if (ran && !host_arrays.empty()) return host_arrays.copy_back(device, stream);
  if (!waits && host_arrays.empty()) return ran;
  // The caller may free its host arrays on return, even after a failure.
  const Outcome<> finished = device.wait(stream);
  return ran ? finished : ran;
}

Outcome<> Executable::run_reference_beside_device(const Node& node, void* const* data,
                                                  void* stream) const {
  const Device& device = *backend_.device();
  const size_t slots = program_->tensors().size();
  std::vector<void*> indices(data, data + slots);
  Mirror first;
  Outcome<HostMemory> kept = HostMemory(nullptr, &std::free);
  if (has_ragged_port(node)) {
    kept = download(device, node, nullptr, indices, first, stream);
    if (!kept) return kept.error();
    if (Outcome<> sound = check_attention_indices(node, indices.data()); !sound) return sound;
  }
  std::vector<void*> addresses(data, data + slots);
  Mirror mirror;
  const Outcome<HostMemory> memory =
      download(device, node, indices.data(), addresses, mirror, stream);
  if (!memory) return memory.error();
  if (Outcome<> ran = reference::run(node, addresses); !ran) return ran;
  return mirror.copy_back(device, stream);
}

}  // namespace crosswarp::graph::plan
