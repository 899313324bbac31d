// The code of matmuls and convolutions at the benchmarks' sizes, as each GPU's compiler reports it.
#include "fast_code.h"
#include "product_cases.h"

namespace crosswarp::graph::test::product_code {
namespace {

using namespace products;

struct Benchmark {
  std::string name;
  std::function<void(GraphBuilder&)> add;
};

Benchmark gemm(int64_t m, int64_t n, int64_t k, Order a, Order b) {
  const auto letter = [](Order order) { return order == Order::rows ? "N" : "T"; };
  return {
      "gemm_" + std::to_string(m) + "x" + std::to_string(n) + "x" + std::to_string(k) + "_" +
          letter(a) + letter(b),
      [=](GraphBuilder& g) { g.output(matmul(g, matrix(g, {m, k}, a), matrix(g, {k, n}, b))); }};
}

/// A layer of ResNet-50.
Benchmark layer(Op op, int64_t images, int64_t channels, int64_t side, int64_t filters,
                int64_t taps, int64_t stride, Layout layout = Layout::nhwc) {
  const Dims padding(2, taps / 2);
  const Convolution convolution{.op = op,
                                .x = {images, channels, side, side},
                                .w = {filters, channels, taps, taps},
                                .pre = padding,
                                .post = padding,
                                .stride = {stride, stride},
                                .dilation = {1, 1},
                                .layout = layout,
                                .has_epilogue = op == Op::CONV_FPROP};
  std::string name(name_of(op));
  for (const int64_t size : {images, channels, side, filters, taps}) {
    name += "_" + std::to_string(size);
  }
  return {name, [=](GraphBuilder& g) { convolution.add_to(g); }};
}

const std::vector<Benchmark>& benchmarks() {
  using enum Order;
  static const std::vector<Benchmark> all{
      gemm(4096, 4096, 4096, rows, columns),
      layer(Op::CONV_FPROP, 8, 64, 56, 64, 3, 1),
      gemm(8192, 8192, 8192, rows, rows),
      gemm(8192, 3072, 8192, columns, rows),
      gemm(4096, 8192, 2048, columns, columns),
      gemm(512, 4096, 1024, rows, rows),
      gemm(128, 8192, 2048, rows, columns),
      layer(Op::CONV_FPROP, 8, 3, 224, 64, 7, 2),
      layer(Op::CONV_FPROP, 8, 64, 56, 256, 1, 1),
      layer(Op::CONV_FPROP, 8, 128, 56, 128, 3, 2),
      layer(Op::CONV_FPROP, 8, 128, 28, 128, 3, 1, Layout::nchw),
      layer(Op::CONV_FPROP, 8, 256, 14, 256, 3, 1),
      layer(Op::CONV_FPROP, 8, 1024, 14, 256, 1, 1),
      layer(Op::CONV_FPROP, 8, 512, 7, 512, 3, 1),
      layer(Op::CONV_FPROP, 256, 256, 14, 256, 3, 1),
      layer(Op::CONV_DGRAD, 256, 128, 56, 128, 3, 2),
      layer(Op::CONV_WGRAD, 256, 256, 14, 256, 3, 1),
      layer(Op::CONV_WGRAD, 64, 128, 28, 128, 3, 1, Layout::nchw)};
  return all;
}

using Case = std::tuple<size_t, std::string, DataType>;

std::string name_of_case(const Case& each) {
  const auto& [index, arch, type] = each;
  return benchmarks()[index].name + "_" + arch + "_" + std::string(name_of(type));
}

class ProductCode : public ::testing::TestWithParam<Case> {};

TEST_P(ProductCode, has_matrix_instructions_and_no_spills) {
  const auto& [index, arch, type] = GetParam();
  const bool is_sample = type == DataType::BFLOAT16
                             ? index == 0 && (arch == "gfx942" || arch == "sm_90")
                             : index == 1 && arch != "gfx942" && arch != "sm_90";
  if (!is_sample) {
    CROSSWARP_SKIP_UNLESS_THOROUGH();
  }
  GraphBuilder g(type);
  benchmarks()[index].add(g);
  expect_fast_code(g, arch, name_of_case(GetParam()));
}

INSTANTIATE_TEST_SUITE_P(Benchmarks, ProductCode,
                         ::testing::Combine(::testing::Range<size_t>(0, benchmarks().size()),
                                            ::testing::Values("gfx90a", "gfx942", "gfx1100",
                                                              "sm_80", "sm_90"),
                                            ::testing::Values(DataType::BFLOAT16, DataType::HALF)),
                         [](const auto& each) { return name_of_case(each.param); });

}  // namespace
}  // namespace crosswarp::graph::test::product_code
