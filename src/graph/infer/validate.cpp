// Validation has three passes. The first checks how nodes and tensors are joined; the second sorts
// the nodes; the third takes them in order, and applies each one's rule to inputs already checked.
#include "graph/infer/validate.h"

#include <unordered_map>
#include <unordered_set>

#include "crosswarp/graph/elements.h"
#include "graph/fused/fused.h"
#include "graph/infer/rules.h"

namespace crosswarp::graph {
namespace rules {
namespace {

constexpr size_t max_nodes = 100'000;

using TensorSet = std::unordered_set<const Tensor*>;

/// What is known about the whole graph while its nodes are checked.
struct Survey {
  const Context& context;
  /// Also of the tensors in regions; the node that owns a region makes its argument.
  std::unordered_map<const Tensor*, std::string> producer_names;
  TensorSet read;
  /// The results that the node at hand may read.
  TensorSet available;
  size_t node_count = 0;
};

bool is_attention(const Node& node) { return node.op == Op::SDPA || node.op == Op::SDPA_BACKWARD; }
bool is_view(const Node& node) { return node.op == Op::RESHAPE || node.op == Op::SLICE; }
bool is_fused(const Node& node) { return node.op >= Op::SWIGLU; }

void record_result(Survey& survey, const Node& node, const Tensor& result) {
  const auto [earlier, is_new] = survey.producer_names.emplace(&result, node.name);
  if (!is_new) {
    reject(node, invalid,
           {result, " is also a result of node '", earlier->second, "'; use a tensor of its own"});
  }
  if (result.constant) {
    reject(node, invalid, {"its result ", result, " holds a constant; use a tensor of its own"});
  }
}

void survey_node(Survey& survey, Node& node);

void survey_region(Survey& survey, const Node& owner, Region& region) {
  if (!region.argument || !region.result) {
    reject(owner, unset, {"its score callback gave no tensor; return the new scores"});
  }
  record_result(survey, owner, *region.argument);
  survey.read.insert(region.result.get());
  for (Node& node : region.nodes) {
    if (node.op != Op::POINTWISE) {
      reject(node, unsupported,
             {"it is in a score callback of '", owner.name,
              "', which may add only pointwise nodes; add it before the callback"});
    }
    survey_node(survey, node);
  }
}

void survey_node(Survey& survey, Node& node) {
  if (++survey.node_count > max_nodes) {
    reject(invalid, {"the graph has more than ", max_nodes, " nodes; split it"});
  }
  for (Ports* ports : {&node.inputs, &node.outputs}) {
    std::erase_if(*ports, [](const auto& port) { return !port.second; });
  }
  check_signature(node);
  for (const auto& [port, tensor] : node.inputs) survey.read.insert(tensor.get());
  for (const auto& [port, tensor] : node.outputs) record_result(survey, node, *tensor);
  if ((node.score_mod && !is_attention(node)) ||
      (node.score_mod_bprop && node.op != Op::SDPA_BACKWARD)) {
    reject(node, invalid, {"this operation takes no such score callback; remove it"});
  }
  for (Region* region : {node.score_mod.get(), node.score_mod_bprop.get()}) {
    if (region) survey_region(survey, node, *region);
  }
}

void check_uids(const Ir& ir) {
  std::unordered_map<int64_t, const Tensor*> owners;
  for (const TensorPtr& tensor : tensors_of(ir.nodes)) {
    const std::optional<int64_t> uid = tensor->uid;
    if (!uid) continue;
    const auto [owner, is_new] = owners.emplace(*uid, tensor.get());
    if (!is_new) {
      reject(invalid, {"the tensors ", *owner->second, " and ", *tensor, " both have the uid ",
                       *uid, "; give each its own"});
    }
  }
}

void settle_compute_type(const Context& context, Node& node) {
  if (node.compute_type == DataType::NOT_SET) node.compute_type = context.compute_type;
  if (node.compute_type != DataType::NOT_SET) return;
  // The operations from POINTWISE to CONV_WGRAD are those for which cuDNN asks for one.
  if (node.op <= Op::CONV_WGRAD) {
    reject(node, unset, {"it has no compute type; set compute_data_type on it or on the graph"});
  }
  node.compute_type = DataType::FLOAT;
}

void settle_type(const Survey& survey, const Node& node, std::string_view port, Tensor& tensor) {
  if (tensor.type != DataType::NOT_SET) return;
  tensor.type = tensor.is_virtual ? survey.context.intermediate_type : survey.context.io_type;
  if (tensor.type != DataType::NOT_SET) return;
  if (!tensor.is_virtual || survey.read.contains(&tensor)) {
    reject(node, unset,
           {port, " ", tensor, " has no data type; set one on it, or set the graph's ",
            tensor.is_virtual ? "intermediate_data_type" : "io_data_type"});
  }
  tensor.type = DataType::FLOAT;
}

void check_available(const Survey& survey, const Node& node, std::string_view port,
                     const Tensor& tensor) {
  if (survey.available.contains(&tensor)) return;
  if (survey.producer_names.contains(&tensor)) {
    reject(node, invalid,
           {port, " ", tensor, " exists only inside a score callback; use it only there"});
  }
  if (tensor.is_virtual) {
    reject(node, unset,
           {port, " ", tensor,
            " is virtual, but no node of this graph makes it; clear is_virtual "
            "and give it a buffer"});
  }
}

/// Ragged offsets and tiled scales, which only some ports can follow.
void check_special_layout(const Survey& survey, const Node& node, std::string_view port,
                          const Tensor& tensor) {
  if (tensor.reordering != Reordering::NONE && port != "scale" && !is_fused(node)) {
    reject(node, unsupported,
           {port, " ", tensor, " has the reordering ", name_of(tensor.reordering),
            "; set it to NONE, as only block scales can have another"});
  }
  if (!tensor.ragged_offset) return;
  if (!is_attention(node) && !is_fused(node)) {
    reject(node, unsupported,
           {port, " ", tensor, " is ragged, which only attention can follow; pad it instead"});
  }
  const Tensor& offset = *tensor.ragged_offset;
  const bool is_integer = offset.type == DataType::INT32 || offset.type == DataType::INT64;
  if (!is_integer || offset.ragged_offset || offset.reordering != Reordering::NONE ||
      offset.vector_count != 1) {
    reject(node, invalid,
           {"the ragged offset ", offset, " of ", tensor,
            " must be a plain tensor with the data type INT32 or INT64"});
  }
  check_available(survey, node, "the ragged offset", offset);
  check_tensor(node, "the ragged offset", offset);
}

bool is_norm(const Node& node) {
  return node.op >= Op::LAYERNORM && node.op <= Op::DBN_WEIGHT && node.op != Op::BN_FINALIZE;
}

void check_before_rule(const Survey& survey, const Node& node) {
  for (const auto& [port, tensor] : node.inputs) {
    check_available(survey, node, port, *tensor);
    if (tensor->constant && tensor->dims.empty()) tensor->dims = tensor->strides = {1};
  }
  if (is_norm(node)) complete_norm_inputs(node);
  for (const auto& [port, tensor] : node.inputs) {
    check_tensor(node, port, *tensor);
    settle_type(survey, node, port, *tensor);
    check_special_layout(survey, node, port, *tensor);
  }
  for (const auto& [port, tensor] : node.outputs) {
    if (!tensor->dims.empty()) check_dims(node, port, *tensor);
    if (is_view(node) && tensor->type == DataType::NOT_SET &&
        (tensor->is_virtual || node.op == Op::SLICE)) {
      tensor->type = node.input("X")->type;
    }
    settle_type(survey, node, port, *tensor);
    check_special_layout(survey, node, port, *tensor);
  }
}

void check_after_rule(const Node& node) {
  for (const auto& [port, tensor] : node.outputs) {
    check_tensor(node, port, *tensor);
    const Tensor* x = node.input("X");
    const bool shares_memory = is_view(node) && tensor->is_virtual && tensor->type == x->type &&
                               size_in_bits(x->type) >= 8 &&
                               (node.op == Op::RESHAPE || tensor->strides == x->strides);
    if (!shares_memory && tensor->reordering == Reordering::NONE && may_overlap(*tensor)) {
      reject(node, invalid,
             {port, " ", *tensor, " has dims ", tensor->dims, " and strides ", tensor->strides,
              ", so its elements may overlap; make each stride step over the faster axes"});
    }
  }
}

void check_node(Survey& survey, Node& node);

void check_region(Survey& survey, const Node& owner, Region& region, const Dims& scores) {
  Tensor& argument = *region.argument;
  argument.dims = scores;
  argument.strides = row_major_strides(scores);
  argument.has_inferred_dims = argument.has_inferred_strides = argument.is_virtual = true;
  argument.type = owner.compute_type == DataType::DOUBLE ? DataType::DOUBLE : DataType::FLOAT;
  argument.vector_count = 1;
  argument.reordering = Reordering::NONE;
  check_tensor(owner, "the score callback's argument", argument);
  survey.available.insert(&argument);

  sort_nodes(region.nodes);
  bool makes_result = region.result == region.argument;
  for (Node& node : region.nodes) {
    const Tensor& result = *node.output("OUT_0");
    if (!result.is_virtual) {
      reject(node, unsupported,
             {"its result ", result, " is inside a score callback; leave it virtual"});
    }
    check_node(survey, node);
    if (has_vectors(node)) {
      reject(node, unsupported, {"it is in a score callback, so give it tensors without vectors"});
    }
    if (!broadcasts_to(result.dims, scores)) {
      reject(node, misfit,
             {"its result ", result, " has dims ", result.dims,
              "; in a score callback they must broadcast to the scores' ", scores});
    }
    makes_result = makes_result || &result == region.result.get();
  }
  if (!makes_result || region.result->dims != scores) {
    reject(owner, misfit,
           {"its score callback returned ", *region.result, " with dims ", region.result->dims,
            "; return a tensor that the callback computes, with the scores' dims ", scores});
  }
}

void check_attention(Survey& survey, Node& node) {
  const Dims scores = attention(node);
  const std::initializer_list<Region*> regions{node.score_mod.get(), node.score_mod_bprop.get()};
  for (Region* region : regions) {
    if (region) check_region(survey, node, *region, scores);
  }
  for (const Region* region : regions) {
    if (!region) continue;
    survey.available.erase(region->argument.get());
    for (const Node& inner : region->nodes) survey.available.erase(inner.output("OUT_0"));
  }
}

void apply_rule(Survey& survey, Node& node) {
  switch (node.op) {
    case Op::POINTWISE:
      return pointwise(node);
    case Op::REDUCTION:
      return reduction(node);
    case Op::MATMUL:
      return matmul(node);
    case Op::MOE_GROUPED_MATMUL:
      return moe_grouped_matmul(node);
    case Op::CONV_FPROP:
    case Op::CONV_DGRAD:
    case Op::CONV_WGRAD:
      return convolution(node);
    case Op::GENSTATS:
      return genstats(node);
    case Op::LAYERNORM:
    case Op::RMSNORM:
    case Op::ADALAYERNORM:
    case Op::INSTANCENORM:
    case Op::BATCHNORM:
    case Op::BATCHNORM_INFERENCE:
      return norm_forward(node);
    case Op::LAYERNORM_BACKWARD:
    case Op::RMSNORM_BACKWARD:
    case Op::ADALAYERNORM_BACKWARD:
    case Op::INSTANCENORM_BACKWARD:
    case Op::BATCHNORM_BACKWARD:
    case Op::DBN_WEIGHT:
      return norm_backward(node);
    case Op::BN_FINALIZE:
      return bn_finalize(node);
    case Op::RESHAPE:
      return reshape(node);
    case Op::SLICE:
      return slice(node);
    case Op::CONCATENATE:
      return concatenate(node);
    case Op::RESAMPLE:
      return resample(node);
    case Op::RNG:
      return rng(node);
    case Op::BLOCK_SCALE_QUANTIZE:
      return block_scale_quantize(node);
    case Op::BLOCK_SCALE_DEQUANTIZE:
      return block_scale_dequantize(node);
    case Op::SDPA:
    case Op::SDPA_BACKWARD:
      return check_attention(survey, node);
    default:
      if (const Outcome<> inferred = fused::infer(node); !inferred) {
        throw Rejection{inferred.error()};
      }
  }
}

void check_node(Survey& survey, Node& node) {
  settle_compute_type(survey.context, node);
  check_before_rule(survey, node);
  if (has_vectors(node)) {
    Node stand_in = without_vectors(node);
    apply_rule(survey, stand_in);
    adopt_layouts(node, stand_in);
  } else {
    apply_rule(survey, node);
  }
  check_after_rule(node);
  for (const auto& [port, tensor] : node.outputs) survey.available.insert(tensor.get());
}

/// Keeps what the user had set on each tensor. A validation that fails leaves no trace in them, so
/// the user can mend an input and try again.
class Snapshot {
 public:
  explicit Snapshot(const Ir& ir) : tensors_(tensors_of(ir.nodes)) {
    for (const TensorPtr& tensor : tensors_) before_.push_back(*tensor);
  }

  void restore() const {
    for (size_t i = 0; i < tensors_.size(); ++i) *tensors_[i] = before_[i];
  }

  void mark_inferred() const {
    for (size_t i = 0; i < tensors_.size(); ++i) {
      if (before_[i].dims.empty()) tensors_[i]->has_inferred_dims = true;
      if (before_[i].strides.empty()) tensors_[i]->has_inferred_strides = true;
    }
  }

 private:
  std::vector<TensorPtr> tensors_;
  std::vector<Tensor> before_;
};

}  // namespace
}  // namespace rules

Outcome<> validate(Ir& ir) {
  std::optional<rules::Snapshot> snapshot;
  try {
    rules::Survey survey{ir.context};
    for (Node& node : ir.nodes) rules::survey_node(survey, node);
    rules::check_uids(ir);
    rules::sort_nodes(ir.nodes);
    snapshot.emplace(ir);
    for (Node& node : ir.nodes) rules::check_node(survey, node);
    snapshot->mark_inferred();
    return {};
  } catch (const rules::Rejection& rejection) {
    if (snapshot) snapshot->restore();
    return rejection.failure;
  }
}

}  // namespace crosswarp::graph
