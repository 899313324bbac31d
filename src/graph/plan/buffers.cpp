#include "graph/plan/buffers.h"

#include <fmt/format.h>
#include <sys/uio.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>

#include "crosswarp/graph/elements.h"

namespace crosswarp::graph::plan {
namespace {

/// Array libraries lack most types of a byte or less, so plain bytes may hold those.
bool may_hold(DataType buffer, DataType tensor) {
  if (buffer == tensor || buffer == DataType::NOT_SET) return true;
  if (tensor == DataType::FAST_FLOAT_FOR_FP8) return buffer == DataType::FLOAT;
  return (buffer == DataType::UINT8 || buffer == DataType::INT8) && size_in_bits(tensor) <= 8 &&
         tensor != DataType::UINT8 && tensor != DataType::INT8;
}

/// The kernel reads the byte, so an address that is a GPU's gives an error and not a signal.
bool host_can_read(void* address) {
  char byte = 0;
  const iovec to{&byte, 1};
  const iovec from{address, 1};
  return process_vm_readv(getpid(), &to, 1, &from, 1, 0) == 1 || errno != EFAULT;
}

/// Empty if it can.
std::string reason_to_refuse_place(const Buffer& buffer, const Tensor& tensor,
                                   const ChosenBackend& backend) {
  const Device* device = backend.device();
  if (device && device->memory_kind() != MemoryKind::host && !tensor.is_pass_by_value) {
    if (buffer.place != Place::gpu || buffer.gpu == device->ordinal()) return "";
    return fmt::format(
        "is on GPU {}, and the graph was built for GPU {}: build it while the buffer's GPU is the "
        "current one",
        buffer.gpu, device->ordinal());
  }
  const bool is_in_doubt = buffer.place == Place::unknown && backend.is_beside_gpu && !device;
  if (buffer.place != Place::gpu && (!is_in_doubt || host_can_read(buffer.data))) return "";
  if (tensor.is_pass_by_value) {
    return "is not in host memory, and the tensor is passed by value: give a host array";
  }
  return fmt::format("is not in host memory, and the graph runs on the CPU{}: copy it there",
                     backend.fallback_reason.empty() ? "" : ", as " + backend.fallback_reason);
}

}  // namespace

Failure bad_buffer(const Tensor& tensor, std::string_view fault) {
  return {ErrorCode::INVALID_VARIANT_PACK,
          fmt::format("the buffer of {} {}", label_of(tensor), fault)};
}

int64_t extent_of(const Parameters::Entry& entry, std::span<const Buffer> buffers) {
  if (!entry.tensor->ragged_offset) return entry.least_bytes;
  const auto buffer = std::ranges::find(buffers, entry.uid, &Buffer::uid);
  return buffer->size_bytes.value_or(0);
}

std::string label_of(const Tensor& tensor) {
  const std::string uid = tensor.uid ? fmt::format("uid {}", *tensor.uid) : "no uid";
  if (tensor.name.empty()) return fmt::format("the tensor with {}", uid);
  return fmt::format("tensor '{}' ({})", tensor.name, uid);
}

Parameters::Parameters(const Program& program) {
  for (const TensorPtr& tensor : program.tensors()) {
    if (tensor->is_virtual || tensor->constant) continue;
    entries_.push_back({tensor->uid.value_or(0), tensor.get(),
                        tensor->ragged_offset ? 0 : span_bytes(*tensor),
                        static_cast<uintptr_t>(std::max(size_in_bits(tensor->type) / 8, 1) - 1),
                        program.producer(*tensor) != nullptr});
  }
  std::ranges::sort(entries_, {}, &Entry::uid);
}

const Parameters::Entry* Parameters::find(int64_t uid) const {
  const auto entry = std::ranges::lower_bound(entries_, uid, {}, &Entry::uid);
  return entry != entries_.end() && entry->uid == uid ? &*entry : nullptr;
}

Outcome<> Parameters::bind(std::span<const Buffer> buffers, void** data) const {
  for (const Buffer& buffer : buffers) {
    const Entry* entry = find(buffer.uid);
    if (!entry) continue;
    const Tensor& tensor = *entry->tensor;
    if (!may_hold(buffer.type, tensor.type)) {
      return bad_buffer(tensor, fmt::format("is {}, and the tensor is {}: convert the array, or "
                                            "declare the tensor with its type",
                                            name_of(buffer.type), name_of(tensor.type)));
    }
    if (buffer.size_bytes && *buffer.size_bytes < entry->least_bytes) {
      return bad_buffer(
          tensor, fmt::format("has {} bytes, and dims {} with strides {} in {} need {}: give a "
                              "larger buffer",
                              *buffer.size_bytes, to_text(tensor.dims), to_text(tensor.strides),
                              name_of(tensor.type), entry->least_bytes));
    }
    if (reinterpret_cast<uintptr_t>(buffer.data) & entry->alignment_mask) {
      return bad_buffer(tensor, fmt::format("does not start at a multiple of {} bytes: copy it to "
                                            "an array that does",
                                            entry->alignment_mask + 1));
    }
    // A ragged tensor may have no rows at all, and an empty array no address.
    alignas(8) static char nothing;
    data[tensor.slot] = buffer.size_bytes == 0 ? &nothing : buffer.data;
  }
  for (const Entry& entry : entries_) {
    if (data[entry.tensor->slot]) continue;
    return bad_buffer(*entry.tensor, "is missing or null: add it to the variant pack");
  }
  return {};
}

Outcome<> Parameters::check_places(std::span<const Buffer> buffers,
                                   const ChosenBackend& backend) const {
  for (const Buffer& buffer : buffers) {
    const bool is_plain =
        buffer.place == Place::unknown ? !backend.is_beside_gpu : buffer.place == Place::host;
    const Entry* entry = is_plain || !buffer.data ? nullptr : find(buffer.uid);
    if (!entry) continue;
    const std::string reason = reason_to_refuse_place(buffer, *entry->tensor, backend);
    if (!reason.empty()) return bad_buffer(*entry->tensor, reason);
  }
  return {};
}

std::vector<Parameters::Overwritten> Parameters::overwritten_inputs(std::span<const Buffer> buffers,
                                                                    void* const* data) const {
  std::vector<Overwritten> found;
  for (const Entry& output : entries_) {
    if (!output.is_written) continue;
    const auto begin = reinterpret_cast<uintptr_t>(data[output.tensor->slot]);
    const uintptr_t end = begin + extent_of(output, buffers);
    for (const Entry& input : entries_) {
      const auto at = reinterpret_cast<uintptr_t>(data[input.tensor->slot]);
      if (input.is_written || at >= end) continue;
      const int64_t bytes = extent_of(input, buffers);
      if (at + bytes <= begin || bytes == 0) continue;
      if (std::ranges::count(found, input.tensor, &Overwritten::tensor) == 0) {
        found.push_back({input.tensor, bytes});
      }
    }
  }
  return found;
}

bool has_ragged_port(const Node& node) {
  const auto is_ragged = [](const auto& port) { return port.second->ragged_offset != nullptr; };
  return std::ranges::any_of(node.inputs, is_ragged) ||
         std::ranges::any_of(node.outputs, is_ragged);
}

Outcome<> check_ragged_buffers(const Node& node, std::span<const Buffer> buffers,
                               void* const* data) {
  if (!has_ragged_port(node)) return {};
  if (Outcome<> in_range = check_attention_indices(node, data); !in_range) return in_range;
  for (const Ports* ports : {&node.inputs, &node.outputs}) {
    for (const auto& [port, tensor] : *ports) {
      if (!tensor->ragged_offset) continue;
      const int64_t needed = ragged_span_bytes(node, port, data);
      for (const Buffer& buffer : buffers) {
        if (buffer.uid != tensor->uid || buffer.size_bytes.value_or(needed) >= needed) continue;
        return bad_buffer(
            *tensor,
            fmt::format("has {} bytes, and its offsets and lengths reach {}: give a larger "
                        "buffer, or correct {}, which counts elements",
                        buffer.size_bytes.value_or(0), needed, label_of(*tensor->ragged_offset)));
      }
    }
  }
  return {};
}

}  // namespace crosswarp::graph::plan
