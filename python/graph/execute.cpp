// Turns a variant pack into buffers, checks what only Python's arrays can tell, and runs the graph.
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/vector.h>

#include <algorithm>
#include <optional>
#include <string>
#include <tuple>
#include <vector>

#include "arrays.h"
#include "bindings.h"
#include "crosswarp/graph/elements.h"
#include "graph/frontend/packed_booleans.h"

namespace crosswarp::graph::python {
namespace {

using Overrides = std::vector<std::tuple<int64_t, Dims, Dims>>;

constexpr const char* array_kinds =
    "give a torch tensor, an object with __dlpack__ or the buffer protocol (in this machine's byte "
    "order, with strides of whole elements), or an address";

[[noreturn]] void refuse_buffer(std::string message) {
  raise_failure({ErrorCode::INVALID_VARIANT_PACK, std::move(message)});
}

std::string class_of(nb::handle object) { return nb::inst_name(object).c_str(); }

/// Null if the graph has no such tensor: its buffer is then ignored.
TensorPtr find_tensor(GraphHandle& handle, int64_t uid) {
  const std::shared_lock shared(handle.lock);
  Outcome<TensorPtr> tensor = handle.graph.tensor_of_uid(uid);
  return tensor ? *tensor : nullptr;
}

bool is_written(GraphHandle& handle, int64_t uid) {
  const std::shared_lock shared(handle.lock);
  for (const Node& node : handle.graph.ir().nodes) {
    for (const auto& [port, tensor] : node.outputs) {
      if (tensor->uid == uid && !tensor->is_virtual) return true;
    }
  }
  return false;
}

void check_unusual_array(GraphHandle& handle, int64_t uid, const Array& array, nb::handle object) {
  const TensorPtr tensor = find_tensor(handle, uid);
  if (!tensor || tensor->is_virtual) return;
  const std::string subject =
      "the buffer of tensor '" + tensor->name + "' (uid " + std::to_string(uid) + ")";
  if (!array.place) {
    refuse_buffer(subject + " is not in host memory, nor an NVIDIA or AMD GPU's: copy it to one");
  }
  if (array.is_read_only && is_written(handle, uid)) {
    refuse_buffer(subject + " is read-only, and the graph writes it: give a writable array");
  }
  if (array.is_negated) refuse_buffer(subject + " is a negated view: give its resolve_neg()");
  // numpy has no bfloat16, so 16-bit integers may carry the bits of a 16-bit type.
  const bool carries_bits =
      array.is_integer && array.item_bits == 16 && size_in_bits(tensor->type) == 16;
  if (array.type == DataType::NOT_SET && !carries_bits) {
    const nb::str type(nb::getattr(object, "dtype", nb::str("of another type")));
    refuse_buffer(subject + " is " + type.c_str() + ", and the tensor is " +
                  std::string(name_of(tensor->type)) + ": convert the array");
  }
}

/// Nothing for None, and for a tensor that has no uid because no graph uses it.
std::optional<int64_t> uid_of(nb::handle key) {
  if (key.is_none()) return std::nullopt;
  if (TensorHandle* handle = nullptr; nb::try_cast(key, handle)) return handle->tensor->uid;
  if (int64_t uid = 0; nb::try_cast(key, uid)) return uid;
  throw nb::type_error(
      ("the keys of a variant pack are tensors or uids, not " + class_of(key)).c_str());
}

struct Pack {
  std::vector<Buffer> buffers;
  std::vector<Array> arrays;
};

void add_buffer(GraphHandle& handle, int64_t uid, nb::handle object, Pack& pack) {
  if (PyLong_CheckExact(object.ptr()) != 0) {
    pack.buffers.push_back({uid, address_of(object), std::nullopt, DataType::NOT_SET});
    return;
  }
  std::optional<Array> array = read_array(object);
  if (!array) {
    const TensorPtr tensor = find_tensor(handle, uid);
    if (!tensor) return;
    refuse_buffer("cannot read the " + class_of(object) + " given for tensor '" + tensor->name +
                  "' (uid " + std::to_string(uid) + "): " + array_kinds);
  }
  if (!array->place || array->is_negated || array->type == DataType::NOT_SET ||
      (array->is_read_only && is_written(handle, uid))) {
    check_unusual_array(handle, uid, *array, object);
  }
  pack.buffers.push_back({uid, array->data, array->size_bytes(), array->type,
                          array->place.value_or(Place::unknown), array->gpu});
  pack.arrays.push_back(std::move(*array));
}

Buffer read_workspace(nb::handle object, Pack& pack) {
  Buffer workspace;
  if (object.is_none()) return workspace;
  if (PyLong_CheckExact(object.ptr()) != 0) {
    workspace.data = address_of(object);
    return workspace;
  }
  std::optional<Array> array = read_array(object);
  if (!array) {
    refuse_buffer("cannot read the " + class_of(object) + " given as workspace: " + array_kinds);
  }
  workspace.data = array->data;
  workspace.size_bytes = array->size_bytes();
  workspace.place = array->place.value_or(Place::unknown);
  workspace.gpu = array->gpu;
  if (workspace.size_bytes > 0 && (!array->place || array->is_read_only)) {
    refuse_buffer(std::string("the workspace is ") +
                  (array->place ? "read-only" : "not in host memory, nor a GPU's") +
                  ": give a writable array, or None");
  }
  pack.arrays.push_back(std::move(*array));
  return workspace;
}

bool holds_plain_bytes(const Buffer& buffer) {
  return buffer.type == DataType::UINT8 || buffer.type == DataType::INT8;
}

/// cuDNN keeps eight BOOLEAN elements in a byte, and numpy and torch one. The size tells which.
std::vector<frontend::BooleanPort> bit_masks(const Graph& graph, const Pack& pack) {
  if (std::ranges::none_of(pack.buffers, holds_plain_bytes)) return {};
  std::vector<frontend::BooleanPort> ports = frontend::boolean_ports(graph.ir());
  std::erase_if(ports, [&](const frontend::BooleanPort& port) {
    const Tensor& tensor = port.tensor;
    const auto buffer = std::ranges::find(pack.buffers, tensor.uid, &Buffer::uid);
    return buffer == pack.buffers.end() || !holds_plain_bytes(*buffer) ||
           tensor.dims.size() != tensor.strides.size() || span_bytes(tensor) == 1 ||
           buffer->size_bytes != (span_bytes(tensor) + 7) / 8;
  });
  return ports;
}

template <class Step>
Outcome<> with_bit_masks(const Graph& graph, Pack& pack, void* stream, const Step& step) {
  frontend::UnpackedBooleans booleans(graph, stream);
  Outcome<> done = booleans.unpack(bit_masks(graph, pack), {}, pack.buffers);
  if (done) done = step();
  return done ? booleans.pack_outputs() : done;
}

Execution read_execution(GraphHandle& handle, const nb::dict& buffers, nb::handle workspace,
                         Pack& pack) {
  pack.buffers.reserve(buffers.size());
  pack.arrays.reserve(buffers.size() + 1);
  for (const auto [key, object] : buffers) {
    const std::optional<int64_t> uid = uid_of(key);
    if (uid && !object.is_none()) add_buffer(handle, *uid, object, pack);
  }
  Execution execution;
  execution.buffers = pack.buffers.data();
  execution.buffer_count = pack.buffers.size();
  execution.workspace = read_workspace(workspace, pack);
  return execution;
}

void execute_pack(GraphHandle& handle, const nb::dict& buffers, nb::handle workspace,
                  uintptr_t stream, std::optional<int64_t> plan_index, const Overrides& overrides) {
  Pack pack;
  Execution execution = read_execution(handle, buffers, workspace, pack);
  execution.stream = reinterpret_cast<void*>(stream);  // NOLINT(performance-no-int-to-ptr)
  execution.plan_index = plan_index;
  for (const auto& [uid, dims, strides] : overrides) {
    execution.overrides.push_back({uid, dims, strides});
  }
  value_of([&] {
    const nb::gil_scoped_release released;
    const std::shared_lock shared(handle.lock);
    const auto execute = [&] { return handle.graph.execute(execution); };
    if (!overrides.empty()) return execute();
    return with_bit_masks(handle.graph, pack, execution.stream, execute);
  }());
}

void autotune_pack(GraphHandle& handle, const nb::dict& buffers, nb::handle workspace,
                   uintptr_t stream) {
  Pack pack;
  Execution execution = read_execution(handle, buffers, workspace, pack);
  execution.stream = reinterpret_cast<void*>(stream);  // NOLINT(performance-no-int-to-ptr)
  value_of(without_gil(handle, [&](Graph& graph) {
    return with_bit_masks(graph, pack, execution.stream, [&] { return graph.autotune(execution); });
  }));
}

void record_pack(GraphHandle& handle, const nb::dict& buffers, nb::handle workspace,
                 nb::handle gpu_graph) {
  Pack pack;
  const Execution execution = read_execution(handle, buffers, workspace, pack);
  void* const address = address_of(gpu_graph);
  value_of(without_gil(handle, [&](Graph& graph) { return graph.record(execution, address); }));
}

nb::tuple describe_array(nb::handle object) {
  const std::optional<Array> array = read_array(object);
  if (!array) {
    refuse_buffer("cannot read the " + class_of(object) +
                  " as an array: give a torch tensor, or an object with __dlpack__ or the buffer "
                  "protocol");
  }
  return nb::make_tuple(array->dims, array->strides, name_of(array->type),
                        reinterpret_cast<uintptr_t>(array->data), array->is_on_host());
}

}  // namespace

void define_execution(nb::module_& module, nb::class_<GraphHandle>& graph) {
  graph.def("execute", execute_pack, nb::arg(), nb::arg().none(), nb::arg(), nb::arg().none(),
            nb::arg());
  graph.def("autotune", autotune_pack, nb::arg(), nb::arg().none(), nb::arg());
  graph.def("record", record_pack, nb::arg(), nb::arg().none(), nb::arg());
  module.def("describe", describe_array, nb::arg().none());
}

}  // namespace crosswarp::graph::python
