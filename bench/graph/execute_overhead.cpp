// The time of one `execute` of a tiny built graph, through cudnn_frontend.h.
//
//   c++ -O2 bench/graph/execute_overhead.cpp $(scripts/python -m crosswarp.cudnn --cflags --libs)
//
// The exit status is 1 if a result is wrong, or a median is 5 microseconds or more.
#include <cudnn_frontend.h>

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <vector>

namespace {

namespace fe = cudnn_frontend;
using fe::graph::Graph;
using Mode = fe::PointwiseMode_t;
using Tensor = std::shared_ptr<fe::graph::Tensor_attributes>;

constexpr int64_t side = 4;
constexpr int rounds = 21;
constexpr int calls = 2000;
constexpr double limit_microseconds = 5;

Tensor step(Graph& graph, Mode mode, const Tensor& a, const Tensor& b = nullptr) {
  return graph.pointwise(a, b, fe::graph::Pointwise_attributes().set_mode(mode));
}

/// Of two matrices, one filled with 2 and one with 3.
struct Case {
  const char* name;
  Tensor (*make)(Graph& graph, const Tensor& a, const Tensor& b);
  float expected;
};

constexpr Case cases[] = {
    {"add", [](Graph& g, const Tensor& a, const Tensor& b) { return step(g, Mode::ADD, a, b); }, 5},
    {"mul + add + ReLU",
     [](Graph& g, const Tensor& a, const Tensor& b) {
       return step(g, Mode::RELU_FWD, step(g, Mode::ADD, step(g, Mode::MUL, a, b), b));
     },
     9},
    {"matmul", [](Graph& g, const Tensor& a, const Tensor& b) { return g.matmul(a, b, {}); }, 24},
    {"matmul + add + ReLU",
     [](Graph& g, const Tensor& a, const Tensor& b) {
       return step(g, Mode::RELU_FWD, step(g, Mode::ADD, g.matmul(a, b, {}), b));
     },
     27},
};

bool measure(const Case& subject, cudnnHandle_t handle) {
  Graph graph;
  graph.set_io_data_type(fe::DataType_t::FLOAT)
      .set_intermediate_data_type(fe::DataType_t::FLOAT)
      .set_compute_data_type(fe::DataType_t::FLOAT);
  const Tensor a = graph.tensor(
      fe::graph::Tensor_attributes().set_dim({1, side, side}).set_stride({side * side, side, 1}));
  const Tensor b = graph.tensor_like(a);
  const Tensor y = subject.make(graph, a, b);
  y->set_output(true);
  fe::error_t status = graph.build(handle, {fe::HeurMode_t::A});

  std::vector<float> a_data(side * side, 2), b_data(side * side, 3), y_data(side * side);
  std::vector<char> workspace(graph.get_workspace_size());
  std::unordered_map<int64_t, void*> pack{
      {a->get_uid(), a_data.data()}, {b->get_uid(), b_data.data()}, {y->get_uid(), y_data.data()}};
  std::vector<double> microseconds;
  for (int round = 0; round < rounds; ++round) {
    const auto start = std::chrono::steady_clock::now();
    for (int call = 0; call < calls && status.is_good(); ++call) {
      status = graph.execute(handle, pack, workspace.data());
    }
    const std::chrono::duration<double, std::micro> time = std::chrono::steady_clock::now() - start;
    microseconds.push_back(time.count() / calls);
  }
  if (status.is_bad() || y_data != std::vector<float>(y_data.size(), subject.expected)) {
    std::printf("%-20s is wrong. %s\n", subject.name, status.err_msg.c_str());
    return false;
  }
  std::sort(microseconds.begin(), microseconds.end());
  std::printf("%-20s %.2f µs (%.2f to %.2f), %s back end\n", subject.name, microseconds[rounds / 2],
              microseconds.front(), microseconds.back(), graph.backend_name().c_str());
  return microseconds[rounds / 2] < limit_microseconds;
}

}  // namespace

int main() {
  cudnnHandle_t handle = nullptr;
  if (cudnnCreate(&handle) != CUDNN_STATUS_SUCCESS) return 1;
  std::printf("4x4 floats; the median of %d rounds of %d calls\n", rounds, calls);
  bool is_met = true;
  for (const Case& subject : cases) is_met = measure(subject, handle) && is_met;
  cudnnDestroy(handle);
  return is_met ? 0 : 1;
}
