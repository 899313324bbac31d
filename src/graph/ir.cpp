#include "crosswarp/graph/ir.h"

#include <unordered_map>
#include <unordered_set>

namespace crosswarp::graph {
namespace {

Tensor* find_port(const Ports& ports, std::string_view port) {
  const auto found = ports.find(port);
  return found == ports.end() ? nullptr : found->second.get();
}

/// An attribute that is absent, or of another type, reads as an empty value.
template <class T>
const T& attribute_of(const Node& node, std::string_view name) {
  static const T empty{};
  const auto found = node.attributes.find(name);
  const T* value = found == node.attributes.end() ? nullptr : std::get_if<T>(&found->second);
  return value ? *value : empty;
}

/// Tensors in the order in which they were first seen.
struct TensorList {
  void add(const TensorPtr& tensor) {
    for (const TensorPtr* at = &tensor; *at && seen.insert(at->get()).second;) {
      tensors.push_back(*at);
      at = &(*at)->ragged_offset;
    }
  }

  void add_all_of(const Node& node) {
    for (const auto& [port, tensor] : node.inputs) add(tensor);
    for (const Region* region : {node.score_mod.get(), node.score_mod_bprop.get()}) {
      if (!region) continue;
      add(region->argument);
      for (const Node& inner : region->nodes) add_all_of(inner);
      add(region->result);
    }
    for (const auto& [port, tensor] : node.outputs) add(tensor);
  }

  std::vector<TensorPtr> tensors;
  std::unordered_set<const Tensor*> seen;
};

using TensorCopies = std::unordered_map<const Tensor*, TensorPtr>;

void redirect(Node& node, TensorCopies& copies) {
  for (auto& [port, tensor] : node.inputs) tensor = copies[tensor.get()];
  for (auto& [port, tensor] : node.outputs) tensor = copies[tensor.get()];
  for (std::shared_ptr<Region>* region : {&node.score_mod, &node.score_mod_bprop}) {
    if (!*region) continue;
    const Region& copy = *(*region = std::make_shared<Region>(**region));
    (*region)->argument = copies[copy.argument.get()];
    (*region)->result = copies[copy.result.get()];
    for (Node& inner : (*region)->nodes) redirect(inner, copies);
  }
}

}  // namespace

std::string_view detail::enumerator_at(std::string_view list, int index) {
  for (; index != 0; --index) {
    const size_t comma = list.find(", ");
    if (comma == std::string_view::npos) return {};
    list.remove_prefix(comma + 2);
  }
  return list.substr(0, list.find(','));
}

std::optional<int> detail::enumerator_index(std::string_view list, std::string_view name) {
  for (int index = 0;; ++index) {
    const size_t comma = list.find(", ");
    if (list.substr(0, comma) == name) return index;
    if (comma == std::string_view::npos) return std::nullopt;
    list.remove_prefix(comma + 2);
  }
}

Tensor* Node::input(std::string_view port) const { return find_port(inputs, port); }
Tensor* Node::output(std::string_view port) const { return find_port(outputs, port); }

bool Node::has(std::string_view attribute) const { return attributes.contains(attribute); }
bool Node::flag(std::string_view attribute) const { return attribute_of<bool>(*this, attribute); }
int64_t Node::integer(std::string_view attribute) const {
  return attribute_of<int64_t>(*this, attribute);
}
double Node::real(std::string_view attribute) const {
  return attribute_of<double>(*this, attribute);
}
const Dims& Node::list(std::string_view attribute) const {
  return attribute_of<Dims>(*this, attribute);
}
const std::string& Node::text(std::string_view attribute) const {
  return attribute_of<std::string>(*this, attribute);
}

std::vector<TensorPtr> tensors_read_by(const Node& node) {
  TensorList read;
  for (const auto& [port, tensor] : node.inputs) read.add(tensor);
  for (const auto& [port, tensor] : node.outputs) read.add(tensor->ragged_offset);
  for (const Region* region : {node.score_mod.get(), node.score_mod_bprop.get()}) {
    if (!region) continue;
    read.seen.insert(region->argument.get());
    for (const Node& inner : region->nodes) {
      for (const auto& [port, tensor] : inner.outputs) read.seen.insert(tensor.get());
    }
    for (const Node& inner : region->nodes) {
      for (const auto& [port, tensor] : inner.inputs) read.add(tensor);
    }
    read.add(region->result);
  }
  return read.tensors;
}

std::vector<TensorPtr> tensors_of(const std::vector<Node>& nodes) {
  TensorList all;
  for (const Node& node : nodes) all.add_all_of(node);
  return all.tensors;
}

Ir deep_copy(const Ir& ir) {
  TensorCopies copies{{nullptr, nullptr}};
  const std::vector<TensorPtr> tensors = tensors_of(ir.nodes);
  for (const TensorPtr& tensor : tensors) copies[tensor.get()] = std::make_shared<Tensor>(*tensor);
  for (const TensorPtr& tensor : tensors) {
    copies[tensor.get()]->ragged_offset = copies[tensor->ragged_offset.get()];
  }
  Ir copy = ir;
  for (Node& node : copy.nodes) redirect(node, copies);
  return copy;
}

Program::Program(const Ir& validated)
    : ir_(deep_copy(validated)),
      tensors_(tensors_of(ir_.nodes)),
      producers_(tensors_.size()),
      consumers_(tensors_.size()) {
  for (size_t slot = 0; slot < tensors_.size(); ++slot) {
    tensors_[slot]->slot = static_cast<int>(slot);
  }
  for (const Node& node : ir_.nodes) {
    for (const TensorPtr& read : tensors_read_by(node)) consumers_[read->slot].push_back(&node);
    for (const auto& [port, tensor] : node.outputs) producers_[tensor->slot] = &node;
  }
}

}  // namespace crosswarp::graph
