// Writes a chain's `run`: first every load, then the nodes for each of N neighbours, then every
// store. The compiler cannot move a load above a store itself, as buffers may overlap.
#include "gpu/source/chain_body.h"

#include <fmt/format.h>

#include <map>

#include "gpu/source/formulas.h"

namespace crosswarp::graph::gpu {
namespace chain_body {
namespace {

bool reads_values(const Node& node) {
  return node.op != Op::POINTWISE || node.choice<PointwiseMode>("mode") != PointwiseMode::GEN_INDEX;
}

class Writer {
 public:
  Writer(Source& source, const Chain& chain, const Accessors& accessors)
      : source_(source), chain_(chain), accessors_(accessors) {}

  std::string body() {
    for (const Tensor* tensor : loads_of(chain_)) {
      values_[tensor] = before(accessors_(*tensor) + "::get<N, Axis>(a, at)") + "[k]";
    }
    for (size_t index = 0; index < chain_.given.size(); ++index) {
      if (chain_.given[index]) bind(*chain_.given[index], fmt::format("given{}[k]", index));
    }
    for (const Node* node : chain_.nodes) {
      bind(result_of(*node), formula_of(*node, operands_of(*node), chain_.rank, chain_.nodes));
    }
    if (chain_.returned) loop_ += fmt::format("      result[k] = {};\n", values_[chain_.returned]);
    return fmt::format(
        "{}    Vector<Value, N> result{{}};\n    CROSSWARP_UNROLL\n"
        "    for (int k = 0; k < N; ++k) {{\n{}    }}\n{}    return result;\n",
        before_, loop_, after_);
  }

 private:
  std::string new_name() { return fmt::format("v{}", names_++); }

  std::string before(const std::string& expression) {
    std::string name = new_name();
    before_ += fmt::format("    const auto {} = {};\n", name, expression);
    return name;
  }

  void bind(const Tensor& tensor, const std::string& expression) {
    const std::string name = values_[&tensor] = new_name();
    const std::string element = element_type(tensor.type);
    std::string value = fmt::format("round_to<{}>({})", element, expression);
    if (std::ranges::find(chain_.stored, &tensor) != chain_.stored.end()) {
      before_ += fmt::format("    Vector<{}, N> stored_{};\n", element, name);
      value = fmt::format("value_of(stored_{}[k] = convert<{}>({}))", name, element, expression);
      after_ += fmt::format("    if constexpr (Stores) {}::put<N, Axis>(a, at, stored_{});\n",
                            accessors_(tensor), name);
    } else if (size_in_bits(tensor.type) == 16) {
      value = fmt::format("convert<float>({})", expression);
    }
    loop_ += fmt::format("      [[maybe_unused]] const auto {} = {};\n", name, value);
  }

  std::vector<std::string> operands_of(const Node& node) {
    if (node.op == Op::RNG) return {before(random_key_of(node))};
    std::vector<std::string> operands;
    for (const auto& [port, input] : node.inputs) {
      operands.push_back(needs_memory(port) ? before(scales_of(node)) + "[k]"
                                            : values_[input.get()]);
    }
    return operands;
  }

  std::string random_key_of(const Node& node) {
    if (!node.input("Seed")) {
      return fmt::format("u64({}ULL)", random_key(static_cast<uint64_t>(node.integer("seed")), 0));
    }
    const std::string seed = source_.tensor(node.input("Seed"));
    return fmt::format("random_key(i64({}::get(a)), i64({}::get(a)))", seed,
                       source_.tensor(node.input("Offset")));
  }

  std::string scales_of(const Node& node) {
    Dims dims = node.input("X")->dims;
    Dims block = node.list("block_size");
    dims.insert(dims.begin(), chain_.rank - dims.size(), 1);
    block.insert(block.begin(), chain_.rank - block.size(), 1);
    std::string sizes;
    for (size_t axis = 0; axis < chain_.rank; ++axis) {
      sizes += fmt::format(", {}", block[axis] < dims[axis] ? block[axis] : 0);
    }
    return fmt::format("block_scales<{}, N, Axis{}>(a, at)", source_.tensor(node.input("scale")),
                       sizes);
  }

  Source& source_;
  const Chain& chain_;
  const Accessors& accessors_;
  std::map<const Tensor*, std::string> values_;
  int names_ = 0;
  std::string before_;
  std::string loop_;
  std::string after_;
};

}  // namespace
}  // namespace chain_body

Tensors loads_of(const Chain& chain) {
  Tensors known = chain.given;
  Tensors loads;
  const auto need = [&](const Tensor* tensor) {
    if (!tensor || std::ranges::find(known, tensor) != known.end()) return;
    known.push_back(tensor);
    loads.push_back(tensor);
  };
  for (const Node* node : chain.nodes) {
    for (const auto& [port, input] : node->inputs) {
      if (!needs_memory(port) && chain_body::reads_values(*node)) need(input.get());
    }
    known.push_back(&result_of(*node));
  }
  need(chain.returned);
  return loads;
}

std::string add_chain(Source& source, const Chain& chain, std::string_view wrapper,
                      const Accessors& accessors) {
  source.include("chain.h");
  const Tensor* typical = chain.returned;
  if (!typical && !chain.given.empty()) typical = chain.given[0];
  const std::string run = fmt::format(
      "template <int N, int Axis, bool Stores, class Given0, class Given1>\n"
      "  static CROSSWARP_DEVICE Vector<Value, N> run(const Arguments& a, const Index (&at)[{}],\n"
      "      const Given0& given0, const Given1& given1) {{\n{}  }}",
      chain.rank, chain_body::Writer(source, chain, accessors).body());
  const std::string name =
      source.define(Fields()
                        .integer("rank", static_cast<int64_t>(chain.rank))
                        .type("Element", element_type(typical ? typical->type : DataType::FLOAT))
                        .type("Value", "ValueOf<Element>")
                        .code(run));
  return fmt::format("{}<{}>", wrapper, name);
}

}  // namespace crosswarp::graph::gpu
