#include "graph/frontend/packed_booleans.h"

#include <algorithm>

namespace crosswarp::frontend {
namespace {

/// One more than the last element's offset, if the shape is sound and under 2^40 elements.
std::optional<int64_t> span_of(const graph::Dims& dims, const graph::Dims& strides) {
  constexpr int64_t limit = int64_t{1} << 40;
  if (dims.size() != strides.size()) return std::nullopt;
  int64_t span = 1;
  for (size_t axis = 0; axis < dims.size(); ++axis) {
    if (dims[axis] < 1 || strides[axis] < 0) return std::nullopt;
    if (dims[axis] > 1 && strides[axis] > (limit - span) / (dims[axis] - 1)) return std::nullopt;
    span += (dims[axis] - 1) * strides[axis];
  }
  return span;
}

graph::Outcome<int64_t> span_in_call(const graph::Tensor& tensor,
                                     const std::vector<graph::ShapeOverride>& overrides) {
  const auto shape = std::ranges::find(overrides, tensor.uid, &graph::ShapeOverride::uid);
  const auto fault = [&](const char* cause) {
    return graph::Failure{graph::ErrorCode::INVALID_VALUE,
                          "the BOOLEAN tensor '" + tensor.name + "' " + cause};
  };
  const bool is_inferred = tensor.has_inferred_dims || tensor.has_inferred_strides;
  if (shape == overrides.end() && !overrides.empty() && is_inferred) {
    return fault("has bits for elements, so its shape must be known: add it to the overrides");
  }
  const std::optional<int64_t> span = shape == overrides.end()
                                          ? span_of(tensor.dims, tensor.strides)
                                          : span_of(shape->dims, shape->strides);
  if (!span) return fault("needs positive dims, a stride for each, and under 2^40 elements");
  return *span;
}

}  // namespace

std::vector<BooleanPort> boolean_ports(const graph::Ir& ir) {
  std::vector<BooleanPort> ports;
  for (const graph::TensorPtr& tensor : graph::tensors_of(ir.nodes)) {
    if (tensor->type != graph::DataType::BOOLEAN || tensor->is_virtual || !tensor->uid) continue;
    BooleanPort& port = ports.emplace_back(BooleanPort{*tensor});
    for (const graph::Node& node : ir.nodes) {
      for (const auto& output : node.outputs) port.is_output |= output.second == tensor;
    }
  }
  return ports;
}

graph::Outcome<> UnpackedBooleans::unpack(const std::vector<BooleanPort>& ports,
                                          const std::vector<graph::ShapeOverride>& overrides,
                                          std::vector<graph::Buffer>& buffers) {
  for (const BooleanPort& port : ports) {
    const auto buffer = std::ranges::find(buffers, port.tensor.uid, &graph::Buffer::uid);
    if (buffer == buffers.end() || buffer->data == nullptr) continue;  // The library reports it.
    const graph::Outcome<int64_t> span = span_in_call(port.tensor, overrides);
    if (!span) return span.error();
    // An output is unpacked too, so that the bits between its elements keep their values.
    Copy& copy = copies_.emplace_back(Copy{buffer->data, std::vector<uint8_t>((*span + 7) / 8),
                                           std::vector<uint8_t>(*span), port.is_output});
    graph::Outcome<> read =
        graph_.copy_now(copy.bits.data(), copy.buffer, copy.bits.size(), stream_);
    if (!read) return read;
    for (int64_t i = 0; i < *span; ++i) copy.bytes[i] = (copy.bits[i / 8] >> (i % 8)) & 1;
    buffer->data = copy.bytes.data();
    buffer->size_bytes = *span;
    buffer->place = graph::Place::host;
  }
  return {};
}

graph::Outcome<> UnpackedBooleans::pack_outputs() {
  for (Copy& copy : copies_) {
    if (!copy.is_output) continue;
    for (size_t i = 0; i < copy.bytes.size(); ++i) {
      const unsigned bit = 1U << (i % 8);
      copy.bits[i / 8] = (copy.bits[i / 8] & ~bit) | (copy.bytes[i] != 0 ? bit : 0);
    }
    graph::Outcome<> written =
        graph_.copy_now(copy.buffer, copy.bits.data(), copy.bits.size(), stream_);
    if (!written) return written;
  }
  return {};
}

}  // namespace crosswarp::frontend
