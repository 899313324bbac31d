// A chain in its general form, from which chain.h and the elementwise engines make theirs.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "gpu/source/fusion.h"
#include "gpu/source/source.h"

namespace crosswarp::graph::gpu {

using Tensors = std::vector<const Tensor*>;

struct Chain {
  Nodes nodes;  ///< In the order in which they run, and only those that are needed.
  size_t rank = 0;
  Tensors given;  ///< At most two. A null one is taken and not used.
  Tensors stored;
  const Tensor* returned = nullptr;
};

/// Whether an elementwise node reads this port at other indices than its own, so from memory.
inline bool needs_memory(std::string_view port) {
  return port == "scale" || port == "Seed" || port == "Offset";
}

/// A whole claim of elementwise nodes.
Chain whole_chain(const Program& program, const Nodes& claim);
Chain prologue_chain(const Program& program, const Nodes& claim, const Tensor& input);
Chain epilogue_chain(const Program& program, const Nodes& claim, const Tensor& result);

/// What it reads from memory at its own indices.
Tensors loads_of(const Chain& chain);

/// Names the accessor through which a chain reaches a tensor that it loads or stores.
using Accessors = std::function<std::string(const Tensor&)>;

/// Appends a struct with `run`, and gives its name inside `wrapper`, a template of kernels/chain.h.
std::string add_chain(Source& source, const Chain& chain, std::string_view wrapper,
                      const Accessors& accessors);

}  // namespace crosswarp::graph::gpu
