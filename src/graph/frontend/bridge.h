// Between the cuDNN frontend's classes and the library's own.
#pragma once

#include <mutex>

#include "crosswarp/graph/graph.h"
#include "cudnn_frontend/graph.h"
#include "graph/frontend/packed_booleans.h"

namespace crosswarp::cudnn {

inline core::DataType to_core(DataType_t type) { return static_cast<core::DataType>(type); }

template <class T>
error_t status_of(const core::Outcome<T>& outcome) {
  if (outcome) return {};
  return {outcome.error().code, outcome.error().message};
}

namespace graph {

struct TensorBridge {
  static const core::Tensor& view(const Tensor_attributes& attributes) {
    return attributes.tensor_;
  }
  /// The IR's tensor inside, which shares its owner's lifetime. Null gives null.
  static core::TensorPtr share(const detail::TensorPtr& owner);
  /// Describes a tensor that the library made.
  static Tensor_attributes describe(const core::Tensor& tensor);
};

struct Graph::State {
  core::Graph graph;
  /// What `tensor` made, which no node need use.
  std::vector<detail::TensorPtr> declared;
  /// The first misuse that the IR cannot express, for `validate` to report.
  error_t misuse;
  /// Clients may fill it in after they hand it over.
  std::shared_ptr<const DeviceProperties> device_properties;
  std::vector<crosswarp::frontend::BooleanPort> booleans;
  std::mutex building;

  void note_misuse(error_code_t code, const std::string& message) {
    if (misuse.is_good()) misuse = {code, message};
  }
  /// What the library's validation cannot see.
  error_t check() const;
};

}  // namespace graph
}  // namespace crosswarp::cudnn
