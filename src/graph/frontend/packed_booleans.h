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
  /// Points the ports' buffers at copies, which live as long as this object.
  graph::Outcome<> unpack(const std::vector<BooleanPort>& ports,
                          const std::vector<graph::ShapeOverride>& overrides,
                          std::vector<graph::Buffer>& buffers);
  void pack_outputs() const;

 private:
  struct Copy {
    uint8_t* bits;
    std::vector<uint8_t> bytes;
    bool is_output;
  };
  std::vector<Copy> copies_;
};

}  // namespace crosswarp::frontend
