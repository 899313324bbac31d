#include "operators/builder.h"

#include <algorithm>
#include <set>

namespace crosswarp::onnx {
namespace {

/// A graph has no tensors without axes, and no strides below 1.
graph::TensorPtr new_tensor(const std::string& name, const Term& term) {
  auto tensor = std::make_shared<graph::Tensor>();
  tensor->name = name;
  tensor->type = data_type_of(term.type);
  tensor->dims = padded_to(1, term.dims);
  tensor->strides = padded_to(1, term.strides);
  for (int64_t& stride : tensor->strides) stride = std::max<int64_t>(stride, 1);
  return tensor;
}

bool shows(const graph::Tensor& tensor, const Term& term) {
  return tensor.dims == padded_to(1, term.dims) && has_strides(term, tensor.strides);
}

}  // namespace

Term Builder::stored(ElementType type, const Dims& dims, const Dims& strides) {
  check_dims(dims);
  Term term{type, dims, strides, std::make_shared<Storage>()};
  term.storage->serial = ++last_serial_;
  term.storage->tensor = new_tensor(name_ + ":" + std::to_string(last_serial_), term);
  term.storage->tensor->is_virtual = true;
  return term;
}

Term Builder::result(ElementType type, const Dims& dims, const Order& order) {
  check_dims(dims);
  return stored(type, dims, strides_in(order, dims));
}

Term Builder::input(size_t index, const std::string& name, ElementType type, const Dims& dims) {
  if (volume(dims) == 0) return known_term(make_array(type, dims));
  Term term = result(type, dims, row_major(dims.size()));
  term.storage->serial = 0;
  graph::Tensor& tensor = *term.storage->tensor;
  tensor.name = name;
  tensor.is_virtual = false;
  tensor.uid = ++last_uid_;
  inputs_.push_back({last_uid_, index});
  return term;
}

graph::TensorPtr Builder::tensor_of(const Term& term) {
  if (term.is_known() && !covers_array(term)) return tensor_of(known_term(contents_of(term)));
  Storage& storage = *term.storage;
  if (storage.tensor && shows(*storage.tensor, term)) return storage.tensor;
  for (const graph::TensorPtr& view : storage.views) {
    if (shows(*view, term)) return view;
  }
  graph::TensorPtr view = new_tensor(name_ + ":" + std::to_string(++last_serial_), term);
  storage.views.push_back(view);
  if (storage.array) {
    view->uid = ++last_uid_;
    view->weights_id = storage.array->id;
    constants_.push_back({last_uid_, storage.array});
  } else {
    view->is_virtual = true;
    graph::Node& reshape = nodes_.emplace_back(node(graph::Op::RESHAPE, {}));
    reshape.inputs["X"] = storage.tensor;
    reshape.outputs["Y"] = view;
  }
  return view;
}

graph::TensorPtr Builder::operand_of(const Term& term) {
  const std::optional<double> value = scalar_of(term);
  if (!value) return tensor_of(term);
  graph::TensorPtr tensor =
      new_tensor(name_ + ":" + std::to_string(++last_serial_), filled(term.dims, *value));
  tensor->is_pass_by_value = true;
  tensor->constant = *value;
  return tensor;
}

graph::Node Builder::node(graph::Op op, Settings settings) {
  graph::Node made;
  made.op = op;
  made.name = name_;
  made.compute_type = graph::DataType::FLOAT;
  made.attributes = std::move(settings);
  return made;
}

graph::Node& Builder::add(graph::Op op, const std::vector<Port>& inputs, const Port& output,
                          Settings settings) {
  graph::Node made = node(op, std::move(settings));
  for (const auto& [name, term] : inputs) {
    const bool takes_numbers =
        (op == graph::Op::POINTWISE && inputs.size() > 1) || name == "EPSILON";
    if (term) made.inputs[name] = takes_numbers ? operand_of(term) : tensor_of(term);
  }
  made.outputs[output.name] = output.term.storage->tensor;
  return nodes_.emplace_back(std::move(made));
}

Output Builder::output_of(const Term& term, size_t index, Lowered& lowered) {
  using Source = Output::Source;
  if (term.is_known()) return {term.dims, Source::contents, 0, contents_of(term)};
  if (term.storage->is_slice || !is_row_major(term)) {
    return output_of(copy(term, row_major(term.rank())), index, lowered);
  }
  graph::Tensor& tensor = *term.storage->tensor;
  for (const Binding& input : inputs_) {
    if (tensor.uid == input.uid) return {term.dims, Source::input, input.index};
  }
  for (const Binding& output : lowered.output_bindings) {
    if (tensor.uid == output.uid) return {term.dims, Source::output, output.index};
  }
  tensor.is_virtual = false;
  tensor.uid = ++last_uid_;
  lowered.output_bindings.push_back({last_uid_, index});
  return {term.dims};
}

Lowered Builder::finish(const Terms& outputs) {
  Lowered lowered;
  name_ = "output";
  for (size_t index = 0; index < outputs.size(); ++index) {
    lowered.outputs.push_back(output_of(outputs[index], index, lowered));
  }

  std::set<const graph::Tensor*> read;
  std::set<int64_t> uids;
  std::vector<graph::Node*> needed;
  for (size_t place = nodes_.size(); place-- > 0;) {
    bool is_needed = false;
    for (const auto& [port, tensor] : nodes_[place].outputs) {
      is_needed |= !tensor->is_virtual || read.contains(tensor.get());
    }
    if (!is_needed) continue;
    needed.push_back(&nodes_[place]);
    for (const graph::TensorPtr& tensor : graph::tensors_read_by(nodes_[place])) {
      read.insert(tensor.get());
      uids.insert(tensor->uid.value_or(0));
    }
  }
  for (size_t place = needed.size(); place-- > 0;) lowered.graph.add(std::move(*needed[place]));
  for (const Binding& input : inputs_) {
    if (uids.contains(input.uid)) lowered.input_bindings.push_back(input);
  }
  for (const Constant& constant : constants_) {
    if (uids.contains(constant.uid)) lowered.constants.push_back(constant);
  }
  return lowered;
}

}  // namespace crosswarp::onnx
