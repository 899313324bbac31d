// Builds a small graph, runs it on seeded values, and compares the CPU back end with the reference.
//
//   GraphBuilder g(DataType::BFLOAT16);
//   const TensorPtr product = g.add(Op::MATMUL, {{"A", g.input({1, 5, 7})},
//                                               {"B", g.input({1, 7, 3})}}, "C");
//   g.output(g.pointwise(PointwiseMode::RELU_FWD, {product}));
//   EXPECT_TRUE(g.agrees({.explained = {"fuses"}}));
#pragma once

#include <gtest/gtest.h>

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "crosswarp/graph/elements.h"
#include "crosswarp/graph/graph.h"

namespace crosswarp::graph::test {

using Attributes = decltype(Node::attributes);

/// An enumerator as an attribute.
template <class Enum>
Attribute named(Enum value) {
  return std::string(name_of(value));
}

/// Sets an environment variable for as long as it lives.
class ScopedVariable {
 public:
  ScopedVariable(const char* name, const std::string& value);
  ~ScopedVariable();
  ScopedVariable(const ScopedVariable&) = delete;
  ScopedVariable& operator=(const ScopedVariable&) = delete;

 private:
  const char* name_;
  std::optional<std::string> before_;
};

/// The offset of each element, in row-major order of the indices.
std::vector<int64_t> offsets_of(const Tensor& tensor);

/// The buffers after one execution.
struct Results {
  /// The elements in row-major order of their indices. Not for ragged tensors.
  std::vector<double> values(const TensorPtr& tensor) const;

  std::string explanation;
  std::map<const Tensor*, std::vector<uint8_t>> buffers;
};

struct Comparison {
  /// Each of these must be in the CPU back end's `explain()`, as in "step 1: matmul".
  std::vector<std::string> explained;
  /// Of the larger of 1 and the output's largest magnitude. By default it follows the narrowest
  /// floating type in the graph. A narrow output may also lie one step of its type away.
  std::optional<double> tolerance;
  /// Every plan of heuristic B, which covers knobs and unfused steps, or only the first.
  bool every_plan = true;
  std::string backend = "cpu";
};

/// Sends what tests ask of the emulator elsewhere. `Comparison::explained` is then not checked.
struct Redirection {
  std::string backend;
  /// If set, plans are only built, for this GPU. `run` then gives the reference's results.
  std::string arch;
};

class GraphBuilder {
 public:
  static inline std::optional<Redirection> redirection;

  /// Nodes compute in FLOAT.
  explicit GraphBuilder(DataType io = DataType::FLOAT, DataType intermediate = DataType::FLOAT,
                        uint64_t seed = 1);

  /// Row-major and of the I/O type by default. It holds seeded values in [-1, 1], or in [-4, 4]
  /// for an integer type. Gaps between elements hold NaN.
  TensorPtr input(Dims dims, Dims strides = {}, DataType type = DataType::NOT_SET);
  TensorPtr constant(double value);
  /// These change what an input holds. Values are in row-major order, and repeat if too few.
  TensorPtr fill_between(const TensorPtr& input, double low, double high);
  TensorPtr fill_with(const TensorPtr& input, std::vector<double> values);

  /// The results are virtual. The node is `ir.nodes.back()`.
  Ports add_all(Op op, Ports inputs, const std::vector<std::string>& outputs,
                Attributes attributes = {});
  TensorPtr add(Op op, Ports inputs, const std::string& output, Attributes attributes = {});
  TensorPtr pointwise(PointwiseMode mode, const std::vector<TensorPtr>& inputs,
                      Attributes attributes = {});
  /// What the callback adds goes into the region, to be set on an attention node.
  std::shared_ptr<Region> capture(const std::function<TensorPtr(TensorPtr)>& callback);

  /// Gives a result a buffer. A ragged one needs a batch stride that makes room for all batches.
  TensorPtr output(const TensorPtr& result, DataType type = DataType::NOT_SET, Dims strides = {});

  /// Fills in the tensors' dims, strides and types.
  Outcome<> validate();
  /// Outputs and the workspace start out with every bit set.
  Outcome<Results> run(const std::string& backend);
  /// The CPU back end's outputs are the reference's, and it writes nothing else.
  ::testing::AssertionResult agrees(const Comparison& comparison = {});

  Ir ir;
  /// If any are set, the back end under test has one plan: its first, with these knobs.
  KnobChoices knobs;
  /// The CPU back end's `explain()` of its first plan, once `agrees` has built it.
  std::string explanation;

 private:
  struct Contents {
    std::optional<std::pair<double, double>> range;
    std::vector<double> values;
    uint64_t seed = 0;
  };

  Outcome<Graph> build(const std::string& backend, Heuristic heuristic);
  Results fresh_buffers() const;
  Outcome<Results> execute(const Graph& graph, Results run) const;

  uint64_t seed_;
  int names_given_ = 0;
  std::map<TensorPtr, Contents> contents_;
};

}  // namespace crosswarp::graph::test
