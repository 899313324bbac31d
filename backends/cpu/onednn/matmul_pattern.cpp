#include "cpu/onednn/matmul_pattern.h"

#include <algorithm>

namespace crosswarp::graph::cpu::onednn {
namespace {

/// A tile holds at least two of a SWIGLU's blocks.
constexpr int64_t widest_swiglu_block = 256;

/// Whether a float may stand for the tensor's elements, unrounded.
bool may_stay_float(const Tensor& tensor) {
  return tensor.type == DataType::FLOAT || (tensor.is_virtual && vector::is_real(tensor.type));
}

/// The tensors of `nodes` that depend on `source`.
std::vector<const Tensor*> reached_from(const Program& program, const Nodes& nodes,
                                        const Tensor& source) {
  std::vector<const Tensor*> reached{&source};
  for (size_t next = 0; next < reached.size(); ++next) {
    for (const Node* reader : program.consumers(*reached[next])) {
      if (!vector::holds(nodes, reader)) continue;
      const Tensor* result = &vector::result_of(*reader);
      if (std::ranges::count(reached, result) == 0) reached.push_back(result);
    }
  }
  return reached;
}

/// `nodes`, whose last two give the products, and their followers; or none unless those join them.
Nodes grown_if_joined(const Partition& partition, Nodes nodes) {
  if (!partition.can_fuse(nodes)) return {};
  const Program& program = partition.program();
  const Tensor& first = vector::result_of(*nodes[nodes.size() - 2]);
  const Tensor& second = vector::result_of(*nodes.back());
  vector::add_followers(partition, {&first, &second}, nodes);
  const auto reads_claim = [&](const Node* node) {
    return node->op == Op::MATMUL && vector::holds(nodes, program.producer(*node->input("B")));
  };
  const auto after_first = reached_from(program, nodes, first);
  const auto after_second = reached_from(program, nodes, second);
  const bool are_joined =
      std::ranges::find_first_of(after_first, after_second) != after_first.end();
  return are_joined && std::ranges::none_of(nodes, reads_claim) ? nodes : Nodes{};
}

Nodes with_sibling(const Partition& partition, const Node& matmul) {
  const Tensor& a = *matmul.input("A");
  // A graph may have any number of products of one A, and each is asked in turn.
  int tries = 8;
  for (const Node* other : partition.program().consumers(a)) {
    if (other <= &matmul || other->op != Op::MATMUL || other->input("A") != &a ||
        other->input("B")->dims != matmul.input("B")->dims ||
        other->input("B")->type != matmul.input("B")->type || has_overrides(*other) ||
        !vector::is_real(other->output("C")->type) ||
        !check_product(*other, factors_of_matmul(*other))) {
      continue;
    }
    Nodes nodes = grown_if_joined(partition, {&matmul, other});
    if (!nodes.empty() || --tries == 0) return nodes;
  }
  return {};
}

Nodes with_slices(const Partition& partition, const Node& matmul) {
  const Tensor& c = *matmul.output("C");
  const Nodes& readers = partition.program().consumers(c);
  if (!c.is_virtual || readers.size() != 2) return {};
  for (const Node* reader : readers) {
    if (reader->op != Op::SLICE || !vector::check_layouts(*reader)) return {};
    const Tensor& part = *reader->output("Y");
    if (part.type != c.type || part.dims != vector::result_of(*readers[0]).dims ||
        !std::equal(c.dims.begin(), c.dims.end() - 1, part.dims.begin())) {
      return {};
    }
  }
  return grown_if_joined(partition, {&matmul, readers[0], readers[1]});
}

/// If `scaled` is `product` times a scalar, that scalar.
const Tensor* scalar_factor(const Program& program, const Tensor& scaled, const Tensor& product) {
  const Node* node = program.producer(scaled);
  if (node->op != Op::POINTWISE || node->choice<PointwiseMode>("mode") != PointwiseMode::MUL) {
    return nullptr;
  }
  const Tensor* other = node->input(node->input("IN_0") == &product ? "IN_1" : "IN_0");
  const bool reads_product = node->input("IN_0") == &product || node->input("IN_1") == &product;
  return reads_product && volume(other->dims) == 1 ? other : nullptr;
}

void add_swiglu(const Partition& partition, Nodes& nodes) {
  const Program& program = partition.program();
  const Tensor& product = *nodes[0]->output("C");
  for (const Tensor* x : reached_from(program, nodes, product)) {
    if (!may_stay_float(product) || !may_stay_float(*x)) continue;
    if (x != &product && !scalar_factor(program, *x, product)) continue;
    for (const Node* reader : program.consumers(*x)) {
      if (reader->op != Op::SWIGLU || !vector::check_real_node(*reader) ||
          reader->integer("block_columns") > widest_swiglu_block) {
        continue;
      }
      const Tensor& y = *reader->output("Y");
      const auto reads_y = [&](const Node* node) {
        return vector::holds(program.consumers(y), node);
      };
      nodes.push_back(reader);
      if (partition.can_fuse(nodes) && std::ranges::none_of(nodes, reads_y)) return;
      nodes.pop_back();
    }
  }
}

}  // namespace

std::vector<const Tensor*> MatmulPattern::products() const {
  std::vector<const Tensor*> tensors;
  tensors.reserve(sources.size());
  for (const Source& source : sources) tensors.push_back(source.product);
  return tensors;
}

Factors factors_of_matmul(const Node& matmul) {
  return {*matmul.input("A"), *matmul.input("B"), matmul.input("A")->dims.back()};
}

bool has_overrides(const Node& matmul) { return matmul.inputs.size() > 2; }

Nodes grow_matmul(const Partition& partition, const Node& matmul) {
  if (!has_overrides(matmul) && vector::is_real(matmul.output("C")->type)) {
    for (const auto grow : {with_slices, with_sibling}) {
      if (Nodes nodes = grow(partition, matmul); !nodes.empty()) return nodes;
    }
  }
  Nodes nodes{&matmul};
  vector::add_followers(partition, {matmul.output("C")}, nodes);
  add_swiglu(partition, nodes);
  return nodes;
}

MatmulPattern pattern_of(const Program& program, const Nodes& nodes) {
  MatmulPattern pattern{nodes[0]};
  const bool is_sliced =
      std::ranges::any_of(nodes, [](const Node* node) { return node->op == Op::SLICE; });
  for (const Node* node : nodes) {
    if (node->op == Op::MATMUL && !is_sliced) {
      pattern.sources.push_back({node->input("B"), 0, node->output("C")});
    } else if (node->op == Op::SLICE) {
      pattern.sources.push_back(
          {nodes[0]->input("B"), node->list("starts").back(), node->output("Y")});
    } else if (node->op == Op::SWIGLU) {
      pattern.swiglu = node;
      pattern.swiglu_scale = scalar_factor(program, *node->input("X"), *nodes[0]->output("C"));
    }
  }
  return pattern;
}

}  // namespace crosswarp::graph::cpu::onednn
