// Pointwise nodes of one shape, in one pass.
#include "cpu/onednn/copy.h"
#include "cpu/threads.h"
#include "cpu/vector/engines.h"
#include "cpu/vector/stages.h"

namespace crosswarp::graph::cpu::vector {
namespace {

/// A chain would gather the elements one by one, and this turns whole squares of them.
class Transposition final : public Kernel {
 public:
  explicit Transposition(const Node& node)
      : x_(*node.input("IN_0")),
        y_(result_of(node)),
        copy_(onednn::layout_of(x_), onednn::layout_of(y_), thread_count()) {}

  std::string describe() const override { return "1 pass that transposes squares"; }
  Outcome<> run(const Call& call) const override {
    copy_.run(call[x_], 0, call[y_]);
    return {};
  }

 private:
  const Tensor &x_, &y_;
  onednn::Copy copy_;
};

bool is_transposition(const Program& program, const Nodes& nodes) {
  const Node& node = *nodes[0];
  if (nodes.size() > 1 || node.op != Op::POINTWISE ||
      node.choice<PointwiseMode>("mode") != PointwiseMode::IDENTITY) {
    return false;
  }
  const Tensor &x = *node.input("IN_0"), &y = result_of(node);
  if (!is_real(x.type) || !is_real(y.type) || x.dims != y.dims || volume(x.dims) == 1 ||
      !escapes(program, nodes, y)) {
    return false;
  }
  const size_t read = axes_by_stride(x.dims, x.strides)[0];
  const size_t written = axes_by_stride(y.dims, y.strides)[0];
  return read != written && x.strides[read] == 1 && y.strides[written] == 1 &&
         std::min(x.dims[read], x.dims[written]) >= max_lanes;
}

}  // namespace

Outcome<Claim> claim_pointwise(const Partition& partition, const Node& node) {
  if (auto checked = check_pointwise(partition.program(), node); !checked) return checked.error();
  Nodes nodes{&node};
  add_neighbours(partition, nodes);
  return tiled_claim(std::move(nodes), result_of(node));
}

std::unique_ptr<Kernel> build_pointwise(const Program& program, const Nodes& nodes,
                                        const KnobChoices& choices) {
  if (choices.empty() && is_transposition(program, nodes)) {
    return std::make_unique<Transposition>(*nodes[0]);
  }
  const Tensor& last = result_of(*nodes.back());
  auto stages = std::make_unique<Stages>(program, nodes, last, choices);
  ChainBuilder chain = stages->new_chain();
  chain.store_results();
  stages->add_sweep(chain, last.dims);
  return stages;
}

}  // namespace crosswarp::graph::cpu::vector
