// The stored form of a graph. Tensors stand in a list, and nodes name them by their positions in
// it. Fields that the cuDNN frontend's JSON also has keep its names.
#include "graph/formats/ir_json.h"

#include <cmath>
#include <limits>
#include <nlohmann/json.hpp>
#include <unordered_map>

namespace crosswarp::graph {
namespace stored {
namespace {

using Json = nlohmann::json;

/// Goes up whenever an older reader would misread a newer text.
constexpr int64_t format_version = 1;
constexpr size_t max_text_bytes = size_t{64} << 20;
constexpr int max_nesting = 32;

using Positions = std::unordered_map<const Tensor*, int64_t>;

/// JSON has no NaN or infinity, and a plain string would read as an enumerator.
Json write_value(double real) {
  if (std::isfinite(real)) return real;
  Json boxed;
  boxed["real"] = std::isnan(real) ? "nan" : real > 0 ? "inf" : "-inf";
  return boxed;
}

template <class Value>
Json write_value(const Value& value) {
  return value;
}

template <class... Kinds>
Json write_variant(const std::variant<Kinds...>& value) {
  return std::visit([](const auto& held) { return write_value(held); }, value);
}

Json write_reference(const TensorPtr& tensor, const Positions& positions) {
  return tensor ? Json(positions.at(tensor.get())) : Json();
}

Json write_tensor(const Tensor& tensor, const Positions& positions) {
  Json json;
  json["name"] = tensor.name;
  json["data_type"] = name_of(tensor.type);
  json["dim"] = tensor.dims;
  json["stride"] = tensor.strides;
  json["is_virtual"] = tensor.is_virtual;
  json["is_pass_by_value"] = tensor.is_pass_by_value;
  json["reordering_type"] = name_of(tensor.reordering);
  json["alignment"] = tensor.alignment_bytes;
  json["vector_count"] = tensor.vector_count;
  json["vector_dimension"] = tensor.vector_dimension;
  json["has_inferred_dim"] = tensor.has_inferred_dims;
  json["has_inferred_stride"] = tensor.has_inferred_strides;
  if (tensor.uid) json["uid"] = *tensor.uid;
  if (tensor.constant) json["constant"] = write_variant(*tensor.constant);
  if (tensor.ragged_offset) json["ragged_offset"] = positions.at(tensor.ragged_offset.get());
  return json;
}

Json write_ports(const Ports& ports, const Positions& positions) {
  Json json = Json::object();
  for (const auto& [port, tensor] : ports) {
    if (tensor) json[port] = positions.at(tensor.get());
  }
  return json;
}

Json write_nodes(const std::vector<Node>& nodes, const Positions& positions);

Json write_region(const Region& region, const Positions& positions) {
  Json json;
  json["argument"] = write_reference(region.argument, positions);
  json["result"] = write_reference(region.result, positions);
  json["nodes"] = write_nodes(region.nodes, positions);
  return json;
}

Json write_nodes(const std::vector<Node>& nodes, const Positions& positions) {
  Json list = Json::array();
  for (const Node& node : nodes) {
    Json json;
    json["tag"] = name_of(node.op);
    json["name"] = node.name;
    json["compute_data_type"] = name_of(node.compute_type);
    json["inputs"] = write_ports(node.inputs, positions);
    json["outputs"] = write_ports(node.outputs, positions);
    Json& attributes = json["attributes"] = Json::object();
    for (const auto& [name, value] : node.attributes) attributes[name] = write_variant(value);
    if (node.score_mod) json["score_mod"] = write_region(*node.score_mod, positions);
    if (node.score_mod_bprop) {
      json["score_mod_bprop"] = write_region(*node.score_mod_bprop, positions);
    }
    list.push_back(std::move(json));
  }
  return list;
}

Json write_context(const Context& context) {
  Json json;
  json["name"] = context.name;
  json["io_data_type"] = name_of(context.io_type);
  json["intermediate_data_type"] = name_of(context.intermediate_type);
  json["compute_data_type"] = name_of(context.compute_type);
  json["is_dynamic_shape_enabled"] = context.has_dynamic_shapes;
  if (context.sm_count) json["sm_count"] = *context.sm_count;
  if (context.sm_version) json["sm_version"] = *context.sm_version;
  return json;
}

/// Thrown by Field, and caught in `from_json`.
struct Damage {
  std::string what;
};

/// A value in the text, and the path to it for errors.
class Field {
 public:
  Field(const Json& json, std::string path) : json_(&json), path_(std::move(path)) {}

  [[noreturn]] void must_be(std::string_view kind) const {
    throw Damage{(path_.empty() ? "the text" : path_.substr(1)) + " must be " + std::string(kind)};
  }

  bool is_null() const { return json_->is_null(); }
  const Json& json() const { return *json_; }

  /// A member that is absent reads as null.
  Field operator[](const std::string& key) const {
    static const Json null;
    if (!json_->is_object()) must_be("an object");
    const auto found = json_->find(key);
    return {found == json_->end() ? null : *found, path_ + "." + key};
  }

  std::vector<std::string> keys() const {
    if (!json_->is_object()) must_be("an object");
    std::vector<std::string> keys;
    for (auto member = json_->begin(); member != json_->end(); ++member) {
      keys.push_back(member.key());
    }
    return keys;
  }

  size_t length() const {
    if (!json_->is_array()) must_be("a list");
    return json_->size();
  }
  Field item(size_t index) const {
    return {(*json_)[index], path_ + "[" + std::to_string(index) + "]"};
  }

  bool flag() const {
    if (!json_->is_boolean()) must_be("true or false");
    return json_->get<bool>();
  }

  int64_t integer() const {
    if (!json_->is_number_integer() ||
        (json_->is_number_unsigned() && json_->get<uint64_t>() > INT64_MAX)) {
      must_be("a 64-bit integer");
    }
    return json_->get<int64_t>();
  }

  std::optional<int64_t> optional_integer() const {
    return is_null() ? std::nullopt : std::optional(integer());
  }

  double real() const {
    using Limits = std::numeric_limits<double>;
    if (json_->is_number()) return json_->get<double>();
    const std::string name = json_->is_object() ? (*this)["real"].text() : "";
    if (name == "nan") return Limits::quiet_NaN();
    if (name != "inf" && name != "-inf") must_be("a number");
    return name == "inf" ? Limits::infinity() : -Limits::infinity();
  }

  std::string text() const {
    if (!json_->is_string()) must_be("a string");
    return json_->get<std::string>();
  }

  Dims list() const {
    Dims dims(length());
    for (size_t index = 0; index < dims.size(); ++index) dims[index] = item(index).integer();
    return dims;
  }

  template <class Enum>
  Enum choice() const {
    const std::optional<Enum> value = parse_enum<Enum>(text());
    if (!value) must_be("one of " + std::string(enumerators_of(Enum{})));
    return *value;
  }

 private:
  const Json* json_;
  std::string path_;
};

using Tensors = std::vector<TensorPtr>;

TensorPtr read_reference(const Field& field, const Tensors& tensors) {
  if (field.is_null()) return nullptr;
  const auto position = static_cast<uint64_t>(field.integer());
  if (position >= tensors.size()) field.must_be("the position of a tensor");
  return tensors[position];
}

Tensor read_tensor(const Field& field) {
  Tensor tensor;
  tensor.name = field["name"].text();
  tensor.type = field["data_type"].choice<DataType>();
  tensor.dims = field["dim"].list();
  tensor.strides = field["stride"].list();
  tensor.is_virtual = field["is_virtual"].flag();
  tensor.is_pass_by_value = field["is_pass_by_value"].flag();
  tensor.reordering = field["reordering_type"].choice<Reordering>();
  tensor.alignment_bytes = field["alignment"].integer();
  tensor.vector_count = field["vector_count"].integer();
  tensor.vector_dimension = field["vector_dimension"].integer();
  tensor.has_inferred_dims = field["has_inferred_dim"].flag();
  tensor.has_inferred_strides = field["has_inferred_stride"].flag();
  tensor.uid = field["uid"].optional_integer();
  if (const Field constant = field["constant"]; constant.json().is_number_integer()) {
    tensor.constant = constant.integer();
  } else if (!constant.is_null()) {
    tensor.constant = constant.real();
  }
  return tensor;
}

Tensors read_tensors(const Field& list) {
  Tensors tensors;
  for (size_t index = 0; index < list.length(); ++index) {
    tensors.push_back(std::make_shared<Tensor>(read_tensor(list.item(index))));
  }
  for (size_t index = 0; index < tensors.size(); ++index) {
    const Field field = list.item(index)["ragged_offset"];
    const TensorPtr offset = read_reference(field, tensors);
    // Tensors that were each other's offsets would never be freed.
    if (offset && !list.item(field.integer())["ragged_offset"].is_null()) {
      field.must_be("a tensor that is not ragged itself");
    }
    tensors[index]->ragged_offset = offset;
  }
  return tensors;
}

Attribute read_attribute(const Field& field) {
  if (field.json().is_boolean()) return field.flag();
  if (field.json().is_number_integer()) return field.integer();
  if (field.json().is_string()) return field.text();
  if (field.json().is_array()) return field.list();
  return field.real();
}

Ports read_ports(const Field& field, const Tensors& tensors) {
  Ports ports;
  for (const std::string& port : field.keys()) {
    if (TensorPtr tensor = read_reference(field[port], tensors)) ports[port] = std::move(tensor);
  }
  return ports;
}

std::vector<Node> read_nodes(const Field& list, const Tensors& tensors);

std::shared_ptr<Region> read_region(const Field& field, const Tensors& tensors) {
  if (field.is_null()) return nullptr;
  auto region = std::make_shared<Region>();
  region->argument = read_reference(field["argument"], tensors);
  region->result = read_reference(field["result"], tensors);
  region->nodes = read_nodes(field["nodes"], tensors);
  return region;
}

std::vector<Node> read_nodes(const Field& list, const Tensors& tensors) {
  std::vector<Node> nodes;
  for (size_t index = 0; index < list.length(); ++index) {
    const Field field = list.item(index);
    Node& node = nodes.emplace_back();
    node.op = field["tag"].choice<Op>();
    node.name = field["name"].text();
    node.compute_type = field["compute_data_type"].choice<DataType>();
    node.inputs = read_ports(field["inputs"], tensors);
    node.outputs = read_ports(field["outputs"], tensors);
    const Field attributes = field["attributes"];
    for (const std::string& name : attributes.keys()) {
      node.attributes[name] = read_attribute(attributes[name]);
    }
    node.score_mod = read_region(field["score_mod"], tensors);
    node.score_mod_bprop = read_region(field["score_mod_bprop"], tensors);
  }
  return nodes;
}

Context read_context(const Field& field) {
  Context context;
  context.name = field["name"].text();
  context.io_type = field["io_data_type"].choice<DataType>();
  context.intermediate_type = field["intermediate_data_type"].choice<DataType>();
  context.compute_type = field["compute_data_type"].choice<DataType>();
  context.has_dynamic_shapes = field["is_dynamic_shape_enabled"].flag();
  context.sm_count = field["sm_count"].optional_integer();
  context.sm_version = field["sm_version"].optional_integer();
  return context;
}

void check_nesting(std::string_view text) {
  int depth = 0;
  bool in_string = false;
  for (size_t at = 0; at < text.size(); ++at) {
    const char c = text[at];
    if (c == '\\') ++at;
    if (c == '"') in_string = !in_string;
    if (in_string) continue;
    if (c == ']' || c == '}') --depth;
    if ((c == '[' || c == '{') && ++depth > max_nesting) {
      throw Damage{"it is nested more than " + std::to_string(max_nesting) + " deep"};
    }
  }
}

Outcome<Ir> read_graph(std::string_view text) {
  if (text.size() > max_text_bytes) throw Damage{"it is larger than 64 MiB"};
  check_nesting(text);
  const Json json = Json::parse(text, nullptr, /*allow_exceptions=*/false);
  if (json.is_discarded()) throw Damage{"it is not JSON, or is cut short"};
  const Field root(json, "");
  if (root["json_version"].text() != "1.0" ||
      root["crosswarp_format"].optional_integer() != format_version) {
    return Failure{ErrorCode::UNSUPPORTED_GRAPH_FORMAT,
                   "the stored graph is not in crosswarp's format " +
                       std::to_string(format_version) +
                       "; build the graph again with this library, and store that"};
  }
  Ir ir;
  ir.context = read_context(root["context"]);
  ir.nodes = read_nodes(root["nodes"], read_tensors(root["tensors"]));
  return ir;
}

}  // namespace
}  // namespace stored

std::string to_json(const Ir& ir) {
  const std::vector<TensorPtr> tensors = tensors_of(ir.nodes);
  stored::Positions positions;
  for (const TensorPtr& tensor : tensors) positions.emplace(tensor.get(), positions.size());

  stored::Json json;
  json["json_version"] = "1.0";
  json["crosswarp_format"] = stored::format_version;
  json["context"] = stored::write_context(ir.context);
  json["nodes"] = stored::write_nodes(ir.nodes, positions);
  stored::Json& list = json["tensors"] = stored::Json::array();
  for (const TensorPtr& tensor : tensors) list.push_back(stored::write_tensor(*tensor, positions));
  return json.dump(1, ' ', false, stored::Json::error_handler_t::replace);
}

Outcome<Ir> from_json(std::string_view text) {
  try {
    return stored::read_graph(text);
  } catch (const stored::Damage& damage) {
    return Failure{ErrorCode::INVALID_VALUE, "the stored graph is damaged: " + damage.what +
                                                 "; build the graph again, and store it anew"};
  }
}

}  // namespace crosswarp::graph
