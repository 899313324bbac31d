#include "provider/read_graph.h"

#include "base/text.h"
#include "crosswarp/graph/elements.h"

namespace crosswarp::onnx::provider {
namespace reading {
namespace {

/// What a pair of the API's functions count and list.
template <class Object, class Item>
std::vector<Item> list_of(OrtStatus* (*count)(const Object*, size_t*) noexcept,
                          OrtStatus* (*list)(const Object*, Item*, size_t) noexcept,
                          const Object* object) {
  std::vector<Item> items(ask(count, object));
  if (!items.empty()) check(list(object, items.data(), items.size()));
  return items;
}

std::string text_of(const char* text) { return text ? text : ""; }

/// Null for a type that an Array cannot have.
ArrayPtr copy_tensor(const OrtValue* value) {
  const TensorView view(value);
  if (size_in_bytes(view.type) == 0) return nullptr;
  return make_array(view.type, Dims(view.dims, view.dims + view.rank), view.data);
}

template <class Container>
Container read_elements(const OrtOpAttr* attribute, OrtOpAttrType type) {
  // Given no room, it fails and says how much it needs.
  size_t size_bytes = 0;
  succeeded(ort->ReadOpAttr(attribute, type, nullptr, 0, &size_bytes));
  Container elements(size_bytes / sizeof(typename Container::value_type), 0);
  if (size_bytes > 0) {
    check(ort->ReadOpAttr(attribute, type, elements.data(), size_bytes, &size_bytes));
  }
  return elements;
}

template <class Number>
Number read_number(const OrtOpAttr* attribute, OrtOpAttrType type) {
  Number number = 0;
  size_t size_bytes = 0;
  check(ort->ReadOpAttr(attribute, type, &number, sizeof number, &size_bytes));
  return number;
}

Attribute read_attribute(const OrtOpAttr* attribute) {
  OrtOpAttrType type = ORT_OP_ATTR_UNDEFINED;
  if (!succeeded(ort->OpAttr_GetType(attribute, &type))) return {};
  switch (type) {
    case ORT_OP_ATTR_INT:
      return read_number<int64_t>(attribute, type);
    case ORT_OP_ATTR_FLOAT:
      return read_number<float>(attribute, type);
    case ORT_OP_ATTR_INTS:
      return read_elements<Dims>(attribute, type);
    case ORT_OP_ATTR_FLOATS:
      return read_elements<std::vector<float>>(attribute, type);
    case ORT_OP_ATTR_STRING:
      return read_elements<std::string>(attribute, type);
    case ORT_OP_ATTR_STRINGS: {
      const auto joined = read_elements<std::string>(attribute, type);
      std::vector<std::string> texts;
      for (std::string_view rest = joined; !rest.empty();) {
        texts.emplace_back(take_until(rest, '\0'));
      }
      return texts;
    }
    case ORT_OP_ATTR_TENSOR: {
      OrtValue* value = nullptr;
      if (!succeeded(ort->OpAttr_GetTensorAttributeAsOrtValue(attribute, &value))) return {};
      const std::unique_ptr<OrtValue, void (*)(OrtValue*)> owned(value, ort->ReleaseValue);
      ArrayPtr array = copy_tensor(value);
      return array ? Attribute(std::move(array)) : Attribute();
    }
    default:
      return {};
  }
}

void read_type(const OrtValueInfo* info, Value& value) {
  const OrtTypeInfo* type = nullptr;
  if (!succeeded(ort->GetValueInfoTypeInfo(info, &type)) || !type) return;
  if (ask(ort->GetOnnxTypeFromTypeInfo, type) != ONNX_TYPE_TENSOR) return;
  const OrtTensorTypeAndShapeInfo* tensor = ask(ort->CastTypeInfoToTensorInfo, type);
  value.type = static_cast<ElementType>(ask(ort->GetTensorElementType, tensor));
  if (!ort->TensorTypeAndShape_HasShape(tensor)) return;
  Dims dims = list_of(ort->GetDimensionsCount, ort->GetDimensions, tensor);
  for (int64_t& dim : dims) dim = std::max(dim, unknown_dim);
  value.dims = std::move(dims);
  for (const char* name : list_of(ort->GetDimensionsCount, ort->GetSymbolicDimensions, tensor)) {
    value.dim_names.push_back(text_of(name));
  }
}

class Reader {
 public:
  /// Without `constants`, the large ones are left unread.
  Reader(const OrtGraph* graph, SharedConstants* constants) : constants_(constants) {
    read_.model.name = text_of(ask(ort->Graph_GetName, graph));
    for (const OrtNode* node : list_of(ort->Graph_GetNumNodes, ort->Graph_GetNodes, graph)) {
      add_node(node);
    }
  }

  OfferedGraph finish(const std::vector<const OrtValueInfo*>& inputs,
                      const std::vector<const OrtValueInfo*>& outputs) {
    Model& model = read_.model;
    model.inputs = indices_of(inputs);
    model.outputs = indices_of(outputs);
    for (const int output : model.outputs) model.values[output].is_output = true;
    return std::move(read_);
  }

 private:
  ArrayPtr read_constant(const OrtValueInfo* info, const Value& value) {
    if (!constants_ && value.dims) {
      const int64_t count = graph::volume(*value.dims);
      if (count * static_cast<int64_t>(size_in_bytes(value.type)) > int64_t{small_constant_bytes}) {
        return std::make_shared<Array>(Array{value.type, *value.dims});
      }
    }
    if (constants_ && constants_->contains(value.name)) return constants_->at(value.name);
    ArrayPtr array = copy_tensor(ask(ort->ValueInfo_GetInitializerValue, info));
    if (constants_) constants_->emplace(value.name, array);
    return array;
  }

  int index_of(const OrtValueInfo* info) {
    if (!info) return absent;
    std::vector<Value>& values = read_.model.values;
    Value value{text_of(ask(ort->GetValueInfoName, info))};
    if (value.name.empty()) return absent;
    const auto [entry, is_new] = indices_.emplace(value.name, static_cast<int>(values.size()));
    if (!is_new) return entry->second;
    read_type(info, value);
    if (size_in_bytes(value.type) != 0 && ask(ort->ValueInfo_IsConstantInitializer, info)) {
      value.constant = read_constant(info, value);
      value.dims = value.constant->dims;
      value.dim_names.assign(value.constant->dims.size(), "");
    }
    values.push_back(std::move(value));
    return entry->second;
  }

  std::vector<int> indices_of(const std::vector<const OrtValueInfo*>& infos) {
    std::vector<int> indices(infos.size());
    for (size_t i = 0; i < infos.size(); ++i) indices[i] = index_of(infos[i]);
    return indices;
  }

  void add_node(const OrtNode* handle) {
    Node node{text_of(ask(ort->Node_GetName, handle)), text_of(ask(ort->Node_GetDomain, handle)),
              text_of(ask(ort->Node_GetOperatorType, handle)),
              ask(ort->Node_GetSinceVersion, handle)};
    if (node.domain == "ai.onnx") node.domain.clear();
    if (node.name.empty()) node.name = node.op + '_' + std::to_string(ask(ort->Node_GetId, handle));
    node.inputs = indices_of(list_of(ort->Node_GetNumInputs, ort->Node_GetInputs, handle));
    for (const auto* info :
         list_of(ort->Node_GetNumImplicitInputs, ort->Node_GetImplicitInputs, handle)) {
      node.inputs.push_back(index_of(info));
    }
    node.outputs = indices_of(list_of(ort->Node_GetNumOutputs, ort->Node_GetOutputs, handle));
    for (const auto* each : list_of(ort->Node_GetNumAttributes, ort->Node_GetAttributes, handle)) {
      node.attributes.emplace(ask(ort->OpAttr_GetName, each), read_attribute(each));
    }

    Model& model = read_.model;
    const int index = static_cast<int>(model.nodes.size());
    for (const int input : node.inputs) {
      if (input == absent) continue;
      std::vector<int>& consumers = model.values[input].consumers;
      if (consumers.empty() || consumers.back() != index) consumers.push_back(index);
    }
    for (const int output : node.outputs) {
      if (output != absent) model.values[output].producer = index;
    }
    model.nodes.push_back(std::move(node));
    read_.nodes.push_back({handle, ask(ort->Node_GetNumSubgraphs, handle) > 0,
                           text_of(ask(ort->Node_GetEpName, handle))});
  }

  SharedConstants* constants_;
  OfferedGraph read_;
  std::map<std::string, int> indices_;
};

}  // namespace
}  // namespace reading

OfferedGraph read_offered_graph(const OrtGraph* graph) {
  using reading::list_of;
  OfferedGraph offered =
      reading::Reader(graph, nullptr)
          .finish(list_of(ort->Graph_GetNumInputs, ort->Graph_GetInputs, graph),
                  list_of(ort->Graph_GetNumOutputs, ort->Graph_GetOutputs, graph));
  Model& model = offered.model;
  // Before IR version 4, constants are listed as inputs too.
  std::erase_if(model.inputs, [&](int input) { return model.values[input].constant != nullptr; });
  if (const OrtNode* parent = ask(ort->Graph_GetParentNode, graph)) {
    offered.scope = reading::text_of(ask(ort->Node_GetName, parent)) + '/' + model.name;
  }
  return offered;
}

Model read_subgraph(const OrtGraph* graph, const OrtNode* fused, SharedConstants& constants) {
  using reading::list_of;
  return reading::Reader(graph, &constants)
      .finish(list_of(ort->Node_GetNumInputs, ort->Node_GetInputs, fused),
              list_of(ort->Node_GetNumOutputs, ort->Node_GetOutputs, fused))
      .model;
}

}  // namespace crosswarp::onnx::provider
