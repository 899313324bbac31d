// For the tests that go through cudnn_frontend.h.
#pragma once

#include <cudnn_frontend.h>
#include <gtest/gtest.h>

namespace frontend_tests {

namespace fe = cudnn_frontend;
using fe::DataType_t;
using fe::graph::Graph;
using fe::graph::Tensor_attributes;
using Dims = std::vector<int64_t>;
using Floats = std::vector<float>;
using Tensor = std::shared_ptr<Tensor_attributes>;
using TensorPack = std::unordered_map<Tensor, void*>;
using UidPack = std::unordered_map<int64_t, void*>;

inline testing::AssertionResult succeeded(const fe::error_t& status) {
  return status.is_good() ? testing::AssertionSuccess() : testing::AssertionFailure() << status;
}

inline testing::AssertionResult failed(const fe::error_t& status, fe::error_code_t code,
                                       const char* words) {
  if (status == code && status.err_msg.find(words) != std::string::npos) {
    return testing::AssertionSuccess();
  }
  return testing::AssertionFailure() << status;
}

inline Graph graph_of(DataType_t io_type = DataType_t::FLOAT) {
  Graph graph;
  graph.set_io_data_type(io_type)
      .set_intermediate_data_type(DataType_t::FLOAT)
      .set_compute_data_type(DataType_t::FLOAT);
  return graph;
}

inline Dims row_major(const Dims& dims) {
  return fe::detail::generate_stride(dims,
                                     fe::detail::generate_row_major_stride_order(dims.size()));
}

inline Tensor input(Graph& graph, const char* name, const Dims& dims,
                    DataType_t type = DataType_t::NOT_SET) {
  return graph.tensor(Tensor_attributes()
                          .set_name(name)
                          .set_dim(dims)
                          .set_stride(row_major(dims))
                          .set_data_type(type));
}

inline fe::graph::Pointwise_attributes pointwise(fe::PointwiseMode_t mode) {
  return fe::graph::Pointwise_attributes().set_mode(mode);
}

}  // namespace frontend_tests
