#include "cudnn/description.h"

#include <algorithm>

namespace crosswarp::graph::cudnn {
namespace {

template <class... Numbers>
void append_numbers(std::string& key, Numbers... numbers) {
  const Dims values{static_cast<int64_t>(numbers)...};
  key += bytes_of<int64_t>(values);
}

void append_settings(std::string& key, const Settings& settings) {
  append_numbers(key, settings.kind, settings.entries.size());
  for (const Settings::Entry& entry : settings.entries) {
    append_numbers(key, entry.attribute, entry.bytes.size());
    key += entry.bytes;
  }
}

Descriptor make_descriptor(const Settings& settings) {
  Descriptor made(settings.kind);
  for (const Settings::Entry& entry : settings.entries) {
    made.set(entry.attribute, entry.type, entry.count, entry.bytes.data());
  }
  return made;
}

Descriptor make_tensor(const Operand& operand, Id id, const std::vector<Descriptor>& tensors) {
  const int64_t rank = std::ssize(operand.dims);
  Descriptor made(BACKEND_TENSOR_DESCRIPTOR);
  made.set(ATTR_TENSOR_DATA_TYPE, TYPE_DATA_TYPE, data_type_code(operand.type))
      .set(ATTR_TENSOR_DIMENSIONS, TYPE_INT64, rank, operand.dims.data())
      .set(ATTR_TENSOR_STRIDES, TYPE_INT64, rank, operand.strides.data())
      .set(ATTR_TENSOR_UNIQUE_ID, TYPE_INT64, int64_t{id} + 1)
      .set(ATTR_TENSOR_BYTE_ALIGNMENT, TYPE_INT64, operand.alignment_bytes);
  if (operand.storage == Storage::none) made.set(ATTR_TENSOR_IS_VIRTUAL, TYPE_BOOLEAN, true);
  if (operand.storage == Storage::host_buffer || operand.storage == Storage::host_constant) {
    made.set(ATTR_TENSOR_IS_BY_VALUE, TYPE_BOOLEAN, true);
  }
  if (operand.ragged_offset != no_operand) {
    made.set(ATTR_TENSOR_RAGGED_OFFSET_DESC, tensors[operand.ragged_offset]);
  }
  if (operand.reordering == Reordering::F8_128x4) {
    made.set(ATTR_TENSOR_REORDERING_MODE, TYPE_TENSOR_REORDERING_MODE, TENSOR_REORDERING_F8_128x4);
  }
  return made.finalize();
}

}  // namespace

std::vector<Id> Description::used_operands() const {
  std::vector<Id> used;
  for (const Operation& operation : operations) {
    for (const auto& [attribute, id] : operation.operands) {
      if (id == no_operand) continue;
      for (const Id each : {operands[id].ragged_offset, id}) {
        if (each != no_operand && std::ranges::count(used, each) == 0) used.push_back(each);
      }
    }
  }
  return used;
}

std::string Description::shapeless_key() const {
  std::string key = required_configuration;
  append_numbers(key, has_dynamic_shapes, sm_count, operations.size(), operands.size());
  for (const Operation& operation : operations) {
    append_settings(key, operation.settings);
    if (operation.details) append_settings(key, operation.details->second);
    for (const auto& [attribute, id] : operation.operands) append_numbers(key, attribute, id);
  }
  for (const Operand& operand : operands) {
    append_numbers(key, operand.type, operand.dims.size(), operand.storage, operand.alignment_bytes,
                   operand.reordering, operand.ragged_offset);
  }
  return key;
}

std::string Description::key() const {
  std::string key = shapeless_key();
  for (const Operand& operand : operands) {
    append_numbers(key, operand.slot, operand.size_bytes, operand.is_written,
                   operand.starts_at_zero, operand.bytes.size());
    key += operand.bytes + bytes_of<int64_t>(operand.dims) + bytes_of<int64_t>(operand.strides);
  }
  return key;
}

int data_type_code(DataType type) {
  switch (type) {
#define CROSSWARP_DATA_TYPE(NAME) \
  case DataType::NAME:            \
    return DATA_##NAME;
    CROSSWARP_DATA_TYPE(FLOAT)
    CROSSWARP_DATA_TYPE(DOUBLE)
    CROSSWARP_DATA_TYPE(HALF)
    CROSSWARP_DATA_TYPE(INT8)
    CROSSWARP_DATA_TYPE(INT32)
    CROSSWARP_DATA_TYPE(UINT8)
    CROSSWARP_DATA_TYPE(BFLOAT16)
    CROSSWARP_DATA_TYPE(INT64)
    CROSSWARP_DATA_TYPE(BOOLEAN)
    CROSSWARP_DATA_TYPE(FP8_E4M3)
    CROSSWARP_DATA_TYPE(FP8_E5M2)
    CROSSWARP_DATA_TYPE(FAST_FLOAT_FOR_FP8)
    CROSSWARP_DATA_TYPE(FP8_E8M0)
    CROSSWARP_DATA_TYPE(FP4_E2M1)
    CROSSWARP_DATA_TYPE(INT4)
#undef CROSSWARP_DATA_TYPE
    default:
      decline("it has the type " + std::string(name_of(type)));
  }
}

Descriptor make_operation_graph(const Description& description, void* handle) {
  std::vector<Descriptor> tensors(description.operands.size());
  for (const Id id : description.used_operands()) {
    tensors[id] = make_tensor(description.operands[id], id, tensors);
  }
  std::vector<Descriptor> operations;
  operations.reserve(description.operations.size());
  for (const Operation& operation : description.operations) {
    const Descriptor made(operation.settings.kind);
    // The type that a scaling factor must have follows from the details, so those come first.
    if (const auto& details = operation.details) {
      made.set(details->first, make_descriptor(details->second).finalize());
    }
    for (const Settings::Entry& entry : operation.settings.entries) {
      made.set(entry.attribute, entry.type, entry.count, entry.bytes.data());
    }
    for (const auto& [attribute, id] : operation.operands) {
      if (id != no_operand) made.set(attribute, tensors[id]);
    }
    operations.push_back(made.finalize());
  }
  Descriptor graph(BACKEND_OPERATIONGRAPH_DESCRIPTOR);
  graph.set(ATTR_OPERATIONGRAPH_OPS, operations);
  if (handle) graph.set(ATTR_OPERATIONGRAPH_HANDLE, TYPE_HANDLE, handle);
  if (description.has_dynamic_shapes) {
    graph.set(ATTR_OPERATIONGRAPH_IS_DYNAMIC_SHAPE_ENABLED, TYPE_BOOLEAN, true);
  }
  return graph.finalize();
}

}  // namespace crosswarp::graph::cudnn
