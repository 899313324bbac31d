// Which products have their weights packed once.
#include "cpu/engines.h"

#include "cpu/onednn/patches.h"
#include "cpu/packed/products.h"

namespace crosswarp::graph::cpu {
namespace packed {
namespace {

const Tensor& first_factor(const Node& node) {
  return *node.input(node.op == Op::MATMUL ? "A" : "X");
}
const Tensor& weights_of(const Node& node) {
  return *node.input(node.op == Op::MATMUL ? "B" : "W");
}

bool are_bfloat16(const Node& node) {
  return first_factor(node).type == DataType::BFLOAT16 &&
         weights_of(node).type == DataType::BFLOAT16;
}

Unit unit_for(const Program& program, const Node& node) {
  const Isa isa = chosen_isa();
  const bool narrows = program.ir().context.allows_bf16_products || are_bfloat16(node);
  if (!narrows || isa < Isa::AVX512_BF16) return Unit::FLOATS;
  return isa == Isa::AMX ? Unit::TILES : Unit::PAIRS;
}

Outcome<> check_packable(const Program& program, const Node& node) {
  const Tensor &first = first_factor(node), &weights = weights_of(node);
  if (program.producer(weights)) return declined("its weights are the result of another node");
  if (lanes_of(chosen_isa()) == 1) return declined("it has no vector instructions to use");
  if (node.inputs.size() > 2) return declined("it has size overrides");
  if (Outcome<> real = vector::check_real_node(node); !real) return real;
  if (!vector::is_real(first.type) || !vector::is_real(weights.type)) {
    return declined("its factors are not FLOAT, HALF or BFLOAT16");
  }
  if (node.op == Op::MATMUL) {
    const bool is_shared = volume(weights.dims) == first.dims.back() * weights.dims.back();
    return is_shared ? Outcome<>() : declined("its batches have weights of their own");
  }
  if (first.dims[1] != weights.dims[1]) return declined("it has several groups");
  if (first.dims.size() > 4) return declined("it has more than two spatial axes");
  return {};
}

class PackedEngine final : public Engine {
 public:
  enum class Method : uint8_t { DIRECT, WINOGRAD };

  explicit PackedEngine(Method method) : method_(method) {}

  std::string name() const override {
    return method_ == Method::DIRECT ? "packed_product" : "packed_winograd";
  }
  bool handles(Op op) const override {
    return op == Op::CONV_FPROP || (op == Op::MATMUL && method_ == Method::DIRECT);
  }

  Outcome<Claim> claim(const Partition& partition, const Node& node) const override {
    // With no reason, as most graphs have no weights and `explain()` has nothing to say of them.
    if (weights_of(node).weights_id == 0) return declined("");
    if (const Outcome<> fit = check_packable(partition.program(), node); !fit) return fit.error();
    const Unit unit = unit_for(partition.program(), node);
    Claim claim{.nodes = {&node}, .numerical_notes = {NumericalNote::STRICT_NAN_PROP}};
    if (unit == Unit::TILES) claim.numerical_notes.push_back(NumericalNote::TENSOR_CORE);
    if (unit != Unit::FLOATS && !are_bfloat16(node)) {
      claim.numerical_notes.push_back(NumericalNote::DOWN_CONVERT_INPUTS);
    }
    if (method_ == Method::WINOGRAD) {
      if (unit != Unit::FLOATS) return declined("it multiplies in BFLOAT16");
      const Outcome<> suits = onednn::check_patches(onednn::Convolution(node));
      if (!suits) return suits.error();
      if (weights_of(node).dims[0] % kernels_for(chosen_isa()).floats.strip_columns != 0) {
        return declined("its filters do not make whole strips");
      }
      claim.numerical_notes = {NumericalNote::WINOGRAD, NumericalNote::WINOGRAD_TILE_6x6};
    }
    vector::add_followers(partition, {&vector::result_of(node)}, claim.nodes);
    return claim;
  }

  onednn::BuiltKernel build(const Program& program, const Claim& claim,
                            const KnobChoices&) const override {
    if (method_ == Method::WINOGRAD) return build_winograd(program, claim.nodes);
    return build_product(program, claim.nodes, unit_for(program, *claim.nodes[0]));
  }

 private:
  Method method_;
};

}  // namespace
}  // namespace packed

std::vector<const Engine*> packed_engines() {
  static const packed::PackedEngine winograd(packed::PackedEngine::Method::WINOGRAD);
  static const packed::PackedEngine direct(packed::PackedEngine::Method::DIRECT);
  return {&winograd, &direct};
}

}  // namespace crosswarp::graph::cpu
