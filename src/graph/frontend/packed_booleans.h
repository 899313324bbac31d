// cuDNN keeps eight BOOLEAN elements in a byte, lowest bit first, and C++ clients size their
// buffers so. The library keeps one in a byte. For each execution such buffers are unpacked into
// copies.
#pragma once

#include <vector>

#include "crosswarp/graph/graph.h"

namespace crosswarp::frontend {

/// A BOOLEAN tensor that has a buffer.
struct BooleanPort {
  graph::Tensor tensor;
  bool is_output = false;
};

/// Of those that have a uid.
std::vector<BooleanPort> boolean_ports(const graph::Ir& ir);

class UnpackedBooleans {
 public:
  UnpackedBooleans(const graph::Graph& graph, void* stream) : graph_(graph), stream_(stream) {}

  /// Points the ports' buffers at copies, which live as long as this object.
  graph::Outcome<> unpack(const std::vector<BooleanPort>& ports,
                          const std::vector<graph::ShapeOverride>& overrides,
                          std::vector<graph::Buffer>& buffers);
  graph::Outcome<> pack_outputs();

 private:
  struct Copy {
    void* buffer;
    std::vector<uint8_t> bits;
    std::vector<uint8_t> bytes;
    bool is_output;
  };
  const graph::Graph& graph_;
  void* stream_;
  std::vector<Copy> copies_;
};

}  // namespace crosswarp::frontend
