// The engines for matmul, grouped matmul and convolution, with the elementwise nodes around them.
#include "gpu/engines.h"

#include "gpu/products/writer.h"
#include "gpu/source/chain.h"
#include "gpu/source/engine.h"

namespace crosswarp::graph::gpu {
namespace products {
namespace {

Product describe(const Node& node) {
  if (node.op == Op::MATMUL) return describe_matmul(node);
  if (node.op == Op::MOE_GROUPED_MATMUL) return describe_grouped_matmul(node);
  return describe_convolution(node);
}

/// A prologue runs again each time that an element is read, and holds up the loads. That beats a
/// kernel of its own only if one tile spans the other operand, and no window reads elements twice.
bool is_read_once(const Product& product, const Access& operand, Role other_lines) {
  constexpr int64_t tile_lines = 128;
  return product.extent(other_lines) <= tile_lines * std::max<int64_t>(product.row_groups, 1) &&
         std::ranges::none_of(operand.at, [&](const Coordinate& at) {
           return std::ranges::count_if(at.terms, [&](const Term& term) {
                    return product.digits[term.digit].role != Role::batch;
                  }) > 1;
         });
}

class ProductEngine final : public GeneratedEngine {
 public:
  using GeneratedEngine::GeneratedEngine;

  Outcome<Claim> claim(const Partition& partition, const Node& node) const override {
    const Product product = describe(node);
    Claim claim = generated_claim(node);
    if (is_read_once(product, product.left, Role::n)) {
      add_leaders(partition, product.left.port, claim.nodes);
    }
    if (is_read_once(product, product.right, Role::m)) {
      add_leaders(partition, product.right.port, claim.nodes);
    }
    add_followers(partition, *product.result.tensor, claim.nodes);
    offer_knobs({target(), partition.program(), claim.nodes, product}, claim);
    return claim;
  }

  Outcome<std::unique_ptr<Kernel>> build(const Program& program, const Claim& claim,
                                         const KnobChoices& choices) const override {
    const Node& node = anchor_of(claim.nodes);
    Product product = describe(node);
    Source source(gpu());
    source.include("gemm_direct.h");
    source.include("gemm_indices.h");
    const std::string epilogue = add_epilogue(source, program, claim.nodes, product.result.tensor);
    if (node.op == Op::MATMUL) add_size_overrides(source, node, product);
    if (node.op == Op::MOE_GROUPED_MATMUL) add_routes(source, node, epilogue, product);
    return source.finish(
        write_kernels(source, {target(), program, claim.nodes, product}, epilogue, choices));
  }
};

}  // namespace
}  // namespace products

void add_product_engines(const Gpu& gpu, Engines& engines) {
  const auto add = [&](const char* name, std::vector<Op> ops) {
    engines.push_back(std::make_unique<products::ProductEngine>(gpu, name, std::move(ops)));
  };
  add("matmul", {Op::MATMUL});
  add("grouped_matmul", {Op::MOE_GROUPED_MATMUL});
  add("convolution", {Op::CONV_FPROP, Op::CONV_DGRAD, Op::CONV_WGRAD});
}

}  // namespace crosswarp::graph::gpu
