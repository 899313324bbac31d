// Times a lone matmul or convolution through a graph, beside the same through oneDNN's own API.
// Both start from the same plain buffers, so both lay a convolution's filter out anew on each run.
//
//   cmake --build build --target beside_onednn && build/bin/beside_onednn [ROUNDS]
#include <algorithm>
#include <chrono>
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <functional>
#include <oneapi/dnnl/dnnl.hpp>
#include <random>
#include <stdexcept>

#include "crosswarp/graph/elements.h"
#include "crosswarp/graph/graph.h"

namespace {

using namespace crosswarp::graph;
using Run = std::function<void()>;

const dnnl::engine& host() {
  static const dnnl::engine engine(dnnl::engine::kind::cpu, 0);
  return engine;
}

struct Array {
  Array(DataType type, const Dims& dims, const Dims& strides)
      : tensor(std::make_shared<Tensor>(Tensor{.type = type, .dims = dims, .strides = strides})),
        memory(
            {dims,
             type == DataType::FLOAT ? dnnl::memory::data_type::f32 : dnnl::memory::data_type::bf16,
             strides},
            host()) {
    std::minstd_rand bits;
    std::uniform_real_distribution<float> uniform(-1, 1);
    for (int64_t i = 0; i < volume(dims); ++i) store_element(type, data(), i, uniform(bits));
  }
  void* data() const { return memory.get_data_handle(); }

  TensorPtr tensor;
  dnnl::memory memory;
};

Array channels_last(DataType type, int64_t count, int64_t channels, int64_t side) {
  return {
      type, {count, channels, side, side}, {side * side * channels, 1, side * channels, channels}};
}

template <class T>
void require(const Outcome<T>& outcome) {
  if (!outcome) throw std::runtime_error(outcome.error().message);
}

double milliseconds_of(const Run& run) {
  const auto start = std::chrono::steady_clock::now();
  run();
  return std::chrono::duration<double, std::milli>(std::chrono::steady_clock::now() - start)
      .count();
}

double quantile(std::vector<double> values, double share) {
  std::ranges::sort(values);
  return values[std::lround(share * static_cast<double>(values.size() - 1))];
}

std::vector<double> sample_of(const Array& array) {
  std::vector<double> values;
  for (int64_t i = 0; i < volume(array.tensor->dims); i += 97) {
    values.push_back(load_element(array.tensor->type, array.data(), i));
  }
  return values;
}

/// The arrays are the node's two inputs and its output.
void compare(const std::string& name, Node node, const std::vector<Array>& arrays,
             const Run& direct, int rounds) {
  std::vector<Buffer> buffers;
  for (const Array& array : arrays) {
    array.tensor->uid = std::ssize(buffers) + 1;
    buffers.push_back({*array.tensor->uid, array.data()});
  }
  Graph graph;
  graph.context().compute_type = DataType::FLOAT;
  graph.add(std::move(node));
  require(graph.build({Heuristic::A}));
  std::vector<std::byte> workspace(graph.plan_facts()->workspace_bytes.value_or(0));
  const Execution execution{buffers.data(), buffers.size(), {.data = workspace.data()}};
  const Run ours = [&] { require(graph.execute(execution)); };

  ours();
  const std::vector<double> results = sample_of(arrays[2]);
  direct();
  const auto are_close = [](double a, double b) {
    return std::abs(a - b) <= 0.01 * (1 + std::abs(b));
  };
  if (!std::ranges::equal(results, sample_of(arrays[2]), are_close)) {
    throw std::runtime_error(name + ": the results differ");
  }
  // Short runs are noisier, and cheap to repeat.
  if (milliseconds_of(direct) < 1) rounds *= 10;
  std::vector<double> our_times, direct_times, ratios;
  for (int round = 0; round < rounds; ++round) {
    if (round % 2 == 0) our_times.push_back(milliseconds_of(ours));
    direct_times.push_back(milliseconds_of(direct));
    if (round % 2 == 1) our_times.push_back(milliseconds_of(ours));
    ratios.push_back(our_times.back() / direct_times.back());
  }
  std::printf("%-40s%5s%10.3f%12.3f%7.2f%8.2f-%.2f\n", name.c_str(),
              arrays[0].tensor->type == DataType::FLOAT ? "f32" : "bf16", quantile(our_times, 0.5),
              quantile(direct_times, 0.5), quantile(ratios, 0.5), quantile(ratios, 0.25),
              quantile(ratios, 0.75));
}

void time_matmul(DataType type, int64_t m, int64_t n, int64_t k, int rounds) {
  const Array a(type, {m, k}, {k, 1}), b(type, {k, n}, {n, 1}), c(type, {m, n}, {n, 1});
  const dnnl::matmul matmul(
      {host(), a.memory.get_desc(), b.memory.get_desc(), c.memory.get_desc()});
  const dnnl::stream stream(host());
  const std::unordered_map<int, dnnl::memory> arguments{
      {DNNL_ARG_SRC, a.memory}, {DNNL_ARG_WEIGHTS, b.memory}, {DNNL_ARG_DST, c.memory}};
  compare(
      "matmul " + to_text({m, n, k}),
      {.op = Op::MATMUL,
       .inputs = {{"A", a.tensor}, {"B", b.tensor}},
       .outputs = {{"C", c.tensor}}},
      {a, b, c}, [&] { matmul.execute(stream, arguments); }, rounds);
}

void time_convolution(DataType type, int64_t channels, int64_t side, int64_t filters, int64_t taps,
                      int64_t stride, int rounds) {
  constexpr int64_t batch = 8;
  const Array x = channels_last(type, batch, channels, side);
  const Array w = channels_last(type, filters, channels, taps);
  const Array y = channels_last(type, batch, filters, side / stride);
  const Dims strides(2, stride), padding(2, taps / 2);
  const dnnl::convolution_forward::primitive_desc descriptor(
      host(), dnnl::prop_kind::forward_inference, dnnl::algorithm::convolution_direct,
      x.memory.get_desc(),
      {w.tensor->dims, w.memory.get_desc().get_data_type(), dnnl::memory::format_tag::any},
      y.memory.get_desc(), strides, padding, padding);
  const dnnl::convolution_forward convolution(descriptor);
  dnnl::memory plain = w.memory, packed(descriptor.weights_desc(), host());
  const dnnl::reorder reorder(plain, packed);
  const dnnl::stream stream(host());
  const std::unordered_map<int, dnnl::memory> arguments{
      {DNNL_ARG_SRC, x.memory}, {DNNL_ARG_WEIGHTS, packed}, {DNNL_ARG_DST, y.memory}};
  const Run direct = [&] {
    reorder.execute(stream, plain, packed);
    convolution.execute(stream, arguments);
  };
  compare("conv " + to_text(w.tensor->dims) + " at " + std::to_string(side) + ", stride " +
              std::to_string(stride),
          {.op = Op::CONV_FPROP,
           .inputs = {{"X", x.tensor}, {"W", w.tensor}},
           .outputs = {{"Y", y.tensor}},
           .attributes = {{"pre_padding", padding},
                          {"post_padding", padding},
                          {"stride", strides},
                          {"dilation", Dims{1, 1}}}},
          {x, w, y}, direct, rounds);
}

}  // namespace

int main(int argc, char** argv) {
  const int rounds = argc > 1 ? std::max(1, std::atoi(argv[1])) : 31;
  const dnnl_version_t& version = *dnnl::version();
  std::printf("oneDNN %d.%d, %d rounds. A ratio below 1 means that the graph takes less time.\n",
              version.major, version.minor, rounds);
  std::printf("%55s%12s%7s%13s\n", "graph, ms", "oneDNN, ms", "ratio", "quartiles");
  try {
    for (const DataType type : {DataType::FLOAT, DataType::BFLOAT16}) {
      time_matmul(type, 256, 256, 256, rounds);
      time_matmul(type, 16, 4096, 1024, rounds);
      time_matmul(type, 512, 3072, 768, rounds);
      time_convolution(type, 64, 56, 64, 3, 1, rounds);
      time_convolution(type, 128, 56, 128, 3, 2, rounds);
      time_convolution(type, 1024, 14, 256, 1, 1, rounds);
    }
  } catch (const std::exception& error) {
    std::fprintf(stderr, "%s\n", error.what());
    return 1;
  }
}
