// Which ONNX nodes we take, and how a subgraph of them becomes a Graph.
//
// `judge` sees the whole model, once, with the shapes that ONNX could infer. `lower` sees one
// subgraph, once for each set of input shapes. It must succeed for all that `judge` took, however
// the nodes were divided, unless the shapes or values are ones that ONNX forbids.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "crosswarp/graph/graph.h"
#include "model/model.h"

namespace crosswarp::onnx {

/// With `bf16`, the factors of float32 products may be rounded to bfloat16.
enum class Precision : uint8_t { f32, bf16 };

struct Target {
  std::string backend;  ///< As CROSSWARP_BACKEND spells it; never empty.
  Precision precision = Precision::f32;
};

/// When the contents of a value are known.
enum class Known : uint8_t {
  always,         ///< It is a constant.
  when_lowering,  ///< Its node's verdict is `Work::on_host`.
  when_running,
};

enum class Work : uint8_t {
  on_host,      ///< `lower` works out its results, as for Shape.
  moves_data,   ///< Such as Reshape or Cast.
  elementwise,  ///< A few operations for each element: also pooling, norms and reductions.
  products,     ///< Matmul, convolution or attention.
};

struct Verdict {
  /// Empty if the node is taken. It reads as "its type is double".
  std::string why_not;
  Work work = Work::elementwise;
  /// The places of the inputs whose contents `lower` needs, such as 1 for Reshape. The provider
  /// sees to it that each is a constant, or comes from an `on_host` node of the same subgraph, or
  /// comes from outside it with `Input::contents`. Each new value then costs a new lowering.
  std::vector<size_t> needs_contents;
};

/// `known` has an entry for each of `model.values`; those of the node's inputs are final. A node
/// that holds a graph, or has a port whose `size_in_bytes` is 0, is declined without this call.
Verdict judge(const Model& model, const Node& node, std::span<const Known> known,
              const Target& target);

struct Input {
  Dims dims;
  ArrayPtr contents;  ///< Only if a verdict asked for them.
};

/// A tensor of the graph, and the input or output that is its buffer. ONNX's are row-major.
struct Binding {
  int64_t uid = 0;
  size_t index = 0;  ///< Into `Model::inputs` or `Model::outputs`. Several may share one.
  int64_t offset_bytes = 0;
};

/// A tensor of the graph, not pass-by-value, that always holds this. A GPU gets it once.
struct Constant {
  int64_t uid = 0;
  ArrayPtr contents;
};

struct Output {
  /// One with no elements is only allocated, whatever its source.
  enum class Source : uint8_t {
    graph,     ///< Through `Lowered::output_bindings`.
    contents,  ///< A copy of `contents`.
    input,     ///< A copy of the bytes of the input `index`.
    output,    ///< A copy of the bytes of the output `index`, whose source is the graph.
  };
  Dims dims;
  Source source = Source::graph;
  size_t index = 0;
  ArrayPtr contents;
};

struct Lowered {
  /// Not yet built. It may have no nodes. The provider sets its name and back end.
  graph::Graph graph;
  std::vector<Binding> input_bindings;
  std::vector<Binding> output_bindings;
  std::vector<Constant> constants;
  std::vector<Output> outputs;  ///< One for each of `Model::outputs`.
};

/// `inputs` has one for each of `subgraph.inputs`.
Outcome<Lowered> lower(const Model& subgraph, std::span<const Input> inputs, const Target& target);

}  // namespace crosswarp::onnx
