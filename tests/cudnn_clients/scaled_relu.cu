// A kernel fills x on a stream, and a graph on that stream computes y = max(x * 0.5 + 2, 0): at
// once, and then from a CUDA graph where the back end can record one.
#include <cudnn_frontend.h>

namespace fe = cudnn_frontend;

constexpr int count = 96;

__global__ void fill(__half* x, int first) {
  x[threadIdx.x] = __int2half_rn(first + static_cast<int>(threadIdx.x));
}

void check(const fe::error_t& status) {
  if (status.is_good()) return;
  std::cout << status << '\n';
  std::exit(1);
}

bool is_right(const __nv_bfloat16* y, int first, cudaStream_t stream) {
  __nv_bfloat16 got[count];
  cudaMemcpyAsync(got, y, sizeof got, cudaMemcpyDeviceToHost, stream);
  cudaStreamSynchronize(stream);
  for (int i = 0; i < count; ++i) {
    if (__bfloat162float(got[i]) != std::max((first + i) * 0.5F + 2, 0.0F)) return false;
  }
  return true;
}

int main() {
  cudaStream_t stream;
  cudnnHandle_t handle;
  cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking);
  cudnnCreate(&handle);
  cudnnSetStream(handle, stream);

  fe::graph::Graph graph;
  graph.set_io_data_type(fe::DataType_t::HALF)
      .set_intermediate_data_type(fe::DataType_t::FLOAT)
      .set_compute_data_type(fe::DataType_t::FLOAT);
  const auto mode = [](auto each) { return fe::graph::Pointwise_attributes().set_mode(each); };
  auto x = graph.tensor(fe::graph::Tensor_attributes().set_dim({1, count}).set_stride({count, 1}));
  auto scale = graph.tensor(__float2half(0.5F));
  auto bias = graph.tensor(__float2bfloat16(2.0F));
  auto y = graph.pointwise(x, scale, mode(fe::PointwiseMode_t::MUL));
  y = graph.pointwise(y, bias, mode(fe::PointwiseMode_t::ADD));
  y = graph.pointwise(y, mode(fe::PointwiseMode_t::RELU_FWD));
  y->set_output(true).set_data_type(fe::DataType_t::BFLOAT16);
  check(graph.build(handle, {fe::HeurMode_t::A}));

  __half* x_data;
  __nv_bfloat16* y_data;
  void* workspace;
  cudaMalloc(&x_data, count * sizeof *x_data);
  cudaMalloc(&y_data, count * sizeof *y_data);
  cudaMalloc(&workspace, graph.get_workspace_size());
  std::unordered_map<decltype(x), void*> pack{{x, x_data}, {y, y_data}};
  fill<<<1, count, 0, stream>>>(x_data, -40);
  check(graph.execute(handle, pack, workspace));
  bool passes = is_right(y_data, -40, stream) && scale->get_data_type() == fe::DataType_t::HALF &&
                bias->get_data_type() == fe::DataType_t::BFLOAT16;

  cudaGraph_t recorded;
  cudaGraphCreate(&recorded, 0);
  const bool is_recorded = graph.populate_cuda_graph(handle, pack, workspace, recorded).is_good();
  if (is_recorded) {
    cudaGraphExec_t ready;
    cudaGraphInstantiate(&ready, recorded, 0);
    fill<<<1, count, 0, stream>>>(x_data, -7);
    cudaGraphLaunch(ready, stream);
    passes &= is_right(y_data, -7, stream);
  }
  std::cout << (passes ? "PASS " : "FAIL ") << graph.backend_name()
            << (is_recorded ? ", recorded\n" : "\n");
  return passes ? 0 : 1;
}
