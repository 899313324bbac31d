// y = relu(x·w + bias), through the cuDNN frontend's API, on host memory.
#include <cudnn_frontend.h>

#include <cstdlib>
#include <iostream>
#include <vector>

namespace fe = cudnn_frontend;
using fe::graph::Pointwise_attributes;
using fe::graph::Tensor_attributes;

static void check(const fe::error_t& status) {
  if (status.is_good()) return;
  std::cerr << status << '\n';
  std::exit(1);
}

int main() {
  cudnnHandle_t handle = nullptr;
  if (cudnnCreate(&handle) != CUDNN_STATUS_SUCCESS) return 1;

  fe::graph::Graph graph;
  graph.set_io_data_type(fe::DataType_t::FLOAT)
      .set_intermediate_data_type(fe::DataType_t::FLOAT)
      .set_compute_data_type(fe::DataType_t::FLOAT);
  auto x = graph.tensor(Tensor_attributes().set_name("x").set_dim({1, 2, 3}).set_stride({6, 3, 1}));
  auto w = graph.tensor(Tensor_attributes().set_name("w").set_dim({1, 3, 2}).set_stride({6, 2, 1}));
  auto b = graph.tensor(Tensor_attributes().set_name("b").set_dim({1, 1, 2}).set_stride({2, 2, 1}));
  auto product = graph.matmul(x, w, fe::graph::Matmul_attributes().set_name("linear"));
  auto sum = graph.pointwise(
      product, b, Pointwise_attributes().set_name("bias").set_mode(fe::PointwiseMode_t::ADD));
  auto y = graph.pointwise(
      sum, Pointwise_attributes().set_name("relu").set_mode(fe::PointwiseMode_t::RELU_FWD));
  y->set_output(true);
  check(graph.build(handle, {fe::HeurMode_t::A}));

  std::vector<float> x_data{1, 2, 3, 4, 5, 6};
  std::vector<float> w_data{1, 0, 0, 1, 1, -1};
  std::vector<float> b_data{1, -1};
  std::vector<float> y_data(4);
  std::vector<char> workspace(graph.get_workspace_size());
  std::unordered_map<std::shared_ptr<Tensor_attributes>, void*> pack{
      {x, x_data.data()}, {w, w_data.data()}, {b, b_data.data()}, {y, y_data.data()}};
  check(graph.execute(handle, pack, workspace.data()));

  std::cout << graph.explain() << "y =";
  for (const float value : y_data) std::cout << ' ' << value;
  std::cout << ", from the " << graph.backend_name() << " back end\n";
  cudnnDestroy(handle);
}
