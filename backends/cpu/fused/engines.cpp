#include "cpu/engines.h"

#include <algorithm>
#include <utility>

#include "cpu/fused/builders.h"

namespace crosswarp::graph::cpu {
namespace fused_api {
namespace {

/// Tables and scratch grow with the dims. This keeps their sizes far from overflow.
constexpr int64_t largest_dim = int64_t{1} << 24;

Outcome<> check_ports(const Node& node) {
  if (node.compute_type == DataType::DOUBLE) return declined("it computes in DOUBLE");
  for (const Ports* ports : {&node.inputs, &node.outputs}) {
    for (const auto& [port, tensor] : *ports) {
      const bool is_scale = port == "scale" || port.starts_with("Scale_");
      const bool is_value = port == "X" || port == "Y" || is_scale;
      const int bits = size_in_bits(tensor->type);
      if (tensor->type == DataType::DOUBLE ||
          (is_value && bits > 8 && !is_floating(tensor->type))) {
        return declined("its " + port + " is " + std::string(name_of(tensor->type)));
      }
      if (tensor->ragged_offset || vector_lanes(*tensor) > 1 ||
          (tensor->reordering == Reordering::F8_128x4 && !is_scale)) {
        return declined("its " + port + " is ragged, vectorized or tiled");
      }
      if (std::ranges::max(tensor->dims) > largest_dim) {
        return declined("its " + port + " has a dim above " + std::to_string(largest_dim));
      }
    }
  }
  return {};
}

class NodeEngine final : public Engine {
 public:
  NodeEngine(const char* name, std::vector<Op> ops, Built (*builder)(const Node&))
      : name_(name), ops_(std::move(ops)), builder_(builder) {}

  std::string name() const override { return name_; }
  bool handles(Op op) const override { return std::ranges::find(ops_, op) != ops_.end(); }

  Outcome<Claim> claim(const Partition& /*partition*/, const Node& node) const override {
    if (const Outcome<> checked = check_ports(node); !checked) return checked.error();
    if (const Built built = builder_(node); !built) return built.error();
    return Claim{.nodes = {&node}};
  }

  Built build(const Program& /*program*/, const Claim& claim,
              const KnobChoices& /*choices*/) const override {
    return builder_(*claim.nodes.front());
  }

 private:
  const char* name_;
  std::vector<Op> ops_;
  Built (*builder_)(const Node&);
};

}  // namespace

Outcome<> check_whole_bytes(const std::string& port, const Tensor& result) {
  for (size_t axis = 0; axis < result.dims.size() && size_in_bits(result.type) < 8; ++axis) {
    const int64_t stride = result.strides[axis];
    const bool is_last = axis + 1 == result.dims.size();
    if (result.dims[axis] > 1 && (is_last ? stride != 1 : stride % 2 != 0)) {
      return declined("the rows of its " + port + " share bytes");
    }
  }
  return {};
}

}  // namespace fused_api

std::vector<const Engine*> fused_api_engines() {
  using namespace fused_api;
  static const NodeEngine engines[] = {
      {"swiglu", {Op::SWIGLU}, build_swiglu},
      {"block_dequantize", {Op::BLOCK_SCALE_DEQUANTIZE}, build_dequantize},
      {"block_quantize", {Op::BLOCK_SCALE_QUANTIZE, Op::FUSED_QUANTIZE}, build_quantize},
      {"grouped_gemm", {Op::GROUPED_GEMM_SWIGLU}, build_grouped_gemm},
      {"sparse_attention", {Op::NSA_SELECTION, Op::NSA_COMPRESSION}, build_sparse_attention},
      {"top_k_blocks", {Op::NSA_TOP_K}, build_top_k},
  };
  std::vector<const Engine*> list;
  for (const NodeEngine& engine : engines) list.push_back(&engine);
  return list;
}

}  // namespace crosswarp::graph::cpu
