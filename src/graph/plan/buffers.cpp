#include "graph/plan/buffers.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/text.h"
#include "crosswarp/graph/elements.h"

namespace crosswarp::graph::plan {
namespace {

Failure bad_buffer(const Tensor& tensor, std::string_view fault) {
  return {ErrorCode::INVALID_VARIANT_PACK,
          fmt::format("the buffer of {} {}", label_of(tensor), fault)};
}

/// Array libraries lack most types of a byte or less, so plain bytes may hold those.
bool may_hold(DataType buffer, DataType tensor) {
  if (buffer == tensor || buffer == DataType::NOT_SET) return true;
  if (tensor == DataType::FAST_FLOAT_FOR_FP8) return buffer == DataType::FLOAT;
  return (buffer == DataType::UINT8 || buffer == DataType::INT8) && size_in_bits(tensor) <= 8 &&
         tensor != DataType::UINT8 && tensor != DataType::INT8;
}

int64_t value_for_batch(const Tensor& tensor, void* const* data, int64_t batch) {
  return load_integer(tensor.type, data[tensor.slot], batch * tensor.strides[0]);
}

/// The rows, along axis 2, that attention touches in one batch of a ragged tensor.
int64_t rows_in_use(const Node& node, std::string_view port, const Tensor& tensor,
                    void* const* data, int64_t batch) {
  const bool is_table = is_one_of(port, {"Page_table_K", "Page_table_V"});
  const bool is_of_keys = is_table || is_one_of(port, {"K", "V", "dK", "dV"});
  const Tensor* lengths = node.input(is_of_keys ? "SEQ_LEN_KV" : "SEQ_LEN_Q");
  if (!lengths || batch >= lengths->dims[0]) return tensor.dims[2];
  int64_t rows = value_for_batch(*lengths, data, batch);
  if (is_table && rows > 0)
    rows = (rows - 1) / node.input(port.substr(port.size() - 1))->dims[2] + 1;
  return std::min(rows, tensor.dims[2]);
}

Outcome<> check_ragged_buffer(const Node& node, std::string_view port, const Tensor& tensor,
                              int64_t size_bytes, void* const* data) {
  const int64_t elements = size_bytes * 8 / size_in_bits(tensor.type);
  for (int64_t batch = 0; batch < tensor.dims[0]; ++batch) {
    Dims dims = tensor.dims;
    if (dims.size() == 4) dims[2] = rows_in_use(node, port, tensor, data, batch);
    if (dims.size() == 4 && dims[2] <= 0) continue;
    int64_t reach = 1;
    for (size_t axis = 1; axis < dims.size(); ++axis) {
      reach += (dims[axis] - 1) * tensor.strides[axis];
    }
    const int64_t start = value_for_batch(*tensor.ragged_offset, data, batch);
    if (start < 0 || start > elements - reach) {
      return bad_buffer(
          tensor, fmt::format("has {} elements, but batch {} starts at {} and spans {}: give a "
                              "larger buffer, or correct the lengths or {}, which counts elements",
                              elements, batch, start, reach, label_of(*tensor.ragged_offset)));
    }
  }
  return {};
}

}  // namespace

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
                        static_cast<uintptr_t>(std::max(size_in_bits(tensor->type) / 8, 1) - 1)});
  }
  std::ranges::sort(entries_, {}, &Entry::uid);
}

Outcome<> Parameters::bind(std::span<const Buffer> buffers, void** data) const {
  for (const Buffer& buffer : buffers) {
    const auto entry = std::ranges::lower_bound(entries_, buffer.uid, {}, &Entry::uid);
    if (entry == entries_.end() || entry->uid != buffer.uid) continue;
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

bool has_ragged_port(const Node& node) {
  const auto is_ragged = [](const auto& port) { return port.second->ragged_offset != nullptr; };
  return std::ranges::any_of(node.inputs, is_ragged) ||
         std::ranges::any_of(node.outputs, is_ragged);
}

Outcome<> check_ragged_buffers(const Node& node, std::span<const Buffer> buffers,
                               void* const* data) {
  for (const Ports* ports : {&node.inputs, &node.outputs}) {
    for (const auto& [port, tensor] : *ports) {
      if (!tensor->ragged_offset) continue;
      for (const Buffer& buffer : buffers) {
        if (buffer.uid != tensor->uid || !buffer.size_bytes) continue;
        Outcome<> checked = check_ragged_buffer(node, port, *tensor, *buffer.size_bytes, data);
        if (!checked) return checked;
      }
    }
  }
  return {};
}

}  // namespace crosswarp::graph::plan
