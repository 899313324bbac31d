// A depth-first topological sort, on a stack of its own so that a long chain cannot overflow.
#include <unordered_map>
#include <utility>

#include "graph/infer/rules.h"

namespace crosswarp::graph::rules {

void sort_nodes(std::vector<Node>& nodes) {
  std::unordered_map<const Tensor*, size_t> producers;
  for (size_t index = 0; index < nodes.size(); ++index) {
    for (const auto& [port, tensor] : nodes[index].outputs) producers[tensor.get()] = index;
  }

  enum class Visit : uint8_t { not_begun, open, done };
  struct Frame {
    size_t node;
    std::vector<TensorPtr> reads;
    size_t next = 0;
  };
  std::vector<Visit> visits(nodes.size(), Visit::not_begun);
  std::vector<Frame> stack;
  std::vector<size_t> order;
  const auto begin = [&](size_t node) {
    if (visits[node] != Visit::not_begun) return;
    visits[node] = Visit::open;
    stack.push_back({node, tensors_read_by(nodes[node])});
  };
  for (size_t root = 0; root < nodes.size(); ++root) {
    for (begin(root); !stack.empty();) {
      Frame& frame = stack.back();
      if (frame.next == frame.reads.size()) {
        visits[frame.node] = Visit::done;
        order.push_back(frame.node);
        stack.pop_back();
        continue;
      }
      const Tensor& read = *frame.reads[frame.next++];
      const auto producer = producers.find(&read);
      if (producer == producers.end()) continue;
      if (visits[producer->second] == Visit::open) {
        reject(nodes[frame.node], invalid,
               {"it reads ", read, ", which depends on its own result; break the cycle"});
      }
      begin(producer->second);
    }
  }

  std::vector<Node> sorted;
  sorted.reserve(nodes.size());
  for (const size_t index : order) sorted.push_back(std::move(nodes[index]));
  nodes = std::move(sorted);
}

}  // namespace crosswarp::graph::rules
