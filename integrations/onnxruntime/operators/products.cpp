// Matrix products.
#include "operators/table.h"

namespace crosswarp::onnx {
namespace products {
namespace {

/// MatMul has none of these attributes.
Term product(const Call& call) {
  const auto factor = [&](size_t place, std::string_view flag) {
    return call.node.integer(flag, 0) != 0 ? swap_last_axes(call[place]) : call[place];
  };
  return call.build.times(call.build.matmul(factor(0, "transA"), factor(1, "transB")),
                          call.node.real("alpha", 1));
}

Term gemm(const Call& call) {
  require(call[0].rank() == 2 && call[1].rank() == 2, "a factor is no matrix");
  Term y = product(call);
  const float beta = call.node.real("beta", 1);
  if (!call[2] || beta == 0) return y;
  require_fit(broadcasts_to(call[2].dims, y.dims), "the product and C", y.dims, call[2].dims);
  return call.build.plus(y, call.build.times(call[2], beta));
}

std::string check_fused_matmul(const Candidate& node) {
  const bool moves_batch =
      node.node.integer("transBatchA", 0) != 0 || node.node.integer("transBatchB", 0) != 0;
  return moves_batch ? "it transposes batch axes" : "";
}

}  // namespace
}  // namespace products

void add_products(Families& families) {
  using namespace products;
  families.push_back({Work::products, Folds::never, {{"MatMul", product}, {"Gemm", gemm}}});
  families.push_back({Work::products,
                      Folds::never,
                      {{"FusedMatMul", product, Types::reals, 1, check_fused_matmul}},
                      "com.microsoft"});
}

}  // namespace crosswarp::onnx
