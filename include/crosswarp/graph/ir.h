// The graph IR: tensors, and nodes that join them through named ports. The public headers of the
// graph library also compile as C++17, as the cuDNN frontend's do.
#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "crosswarp/graph/enums.h"
#include "crosswarp/result.h"

namespace crosswarp::graph {

/// The message names the node, the tensor, the values at fault and the fix.
struct Failure {
  ErrorCode code;
  std::string message;
};

template <class T = std::monostate>
using Outcome = Result<T, Failure>;

using Dims = std::vector<int64_t>;

struct Tensor;
using TensorPtr = std::shared_ptr<Tensor>;

struct Tensor {
  std::string name;
  DataType type = DataType::NOT_SET;
  Dims dims;
  Dims strides;             ///< In elements.
  bool is_virtual = false;  ///< The user gives it no buffer.
  bool is_pass_by_value = false;
  /// Makes a pass-by-value tensor part of the graph. The library supplies its buffer.
  std::optional<std::variant<int64_t, double>> constant;
  Reordering reordering = Reordering::NONE;
  std::optional<int64_t> uid;
  TensorPtr ragged_offset;
  int64_t alignment_bytes = 16;  ///< Only a hint: host kernels need no more than an element's.
  int64_t vector_count = 1;
  int64_t vector_dimension = -1;
  /// If not 0, a promise about an input: every buffer given under this id, to any graph of the
  /// process, holds the same bytes. A back end may then pack them once, and keep the copy until the
  /// last graph that uses it is destroyed. It is not stored.
  uint64_t weights_id = 0;

  /// Set by validation, so that new input shapes can be carried through again.
  bool has_inferred_dims = false;
  bool has_inferred_strides = false;
  /// In a Program, its index in `Program::tensors` and in a kernel's table of addresses.
  int slot = -1;
};

/// An enumerator is held as its name.
using Attribute = std::variant<bool, int64_t, double, std::string, Dims>;
using Ports = std::map<std::string, TensorPtr, std::less<>>;

struct Region;

struct Node {
  Op op = Op::POINTWISE;
  std::string name;
  DataType compute_type = DataType::NOT_SET;
  Ports inputs;  ///< A port that is not in use is absent, never null. So is such an output.
  Ports outputs;
  std::map<std::string, Attribute, std::less<>> attributes;
  std::shared_ptr<Region> score_mod;        ///< Of attention: rewrites the scaled scores.
  std::shared_ptr<Region> score_mod_bprop;  ///< Of its backward pass: rewrites dS.

  /// Null if the port is not in use.
  Tensor* input(std::string_view port) const;
  Tensor* output(std::string_view port) const;

  /// Validation checks each attribute's type, and fills in those that have a default.
  bool has(std::string_view attribute) const;
  bool flag(std::string_view attribute) const;
  int64_t integer(std::string_view attribute) const;
  double real(std::string_view attribute) const;
  const Dims& list(std::string_view attribute) const;
  const std::string& text(std::string_view attribute) const;
  template <class Enum>
  Enum choice(std::string_view attribute) const {
    return parse_enum<Enum>(text(attribute)).value_or(Enum{});
  }
};

/// The nodes that a score callback added. `argument` and `result` are virtual, [B,Hq,Sq,Skv]. The
/// nodes may also read tensors from outside, and those of `score_mod_bprop` may read `score_mod`'s.
struct Region {
  TensorPtr argument;
  TensorPtr result;
  std::vector<Node> nodes;
};

/// What a graph's tensors and nodes take when they set nothing themselves.
struct Context {
  std::string name;
  DataType io_type = DataType::NOT_SET;
  DataType intermediate_type = DataType::NOT_SET;
  DataType compute_type = DataType::NOT_SET;
  bool has_dynamic_shapes = false;
  std::optional<int64_t> sm_count;
  std::optional<int64_t> sm_version;
  /// If not empty, it forces that back end as CROSSWARP_BACKEND does, and wins. It is not stored.
  std::string backend;
  /// Lets a product with weights (see `Tensor::weights_id`) round both its factors to BFLOAT16,
  /// where the processor is then faster. Sums stay floats. It is not stored.
  bool allows_bf16_products = false;
};

struct Ir {
  Context context;
  std::vector<Node> nodes;
};

/// What must be there before the node runs, each once: its inputs, the ragged offsets of its ports,
/// and what its regions read from outside.
std::vector<TensorPtr> tensors_read_by(const Node& node);

/// Every tensor, each once and in order of first use, with ragged offsets and those of regions.
std::vector<TensorPtr> tensors_of(const std::vector<Node>& nodes);

/// A copy that shares no tensor with the original.
Ir deep_copy(const Ir& ir);

/// A validated graph that no longer changes. Each node comes after those whose results it reads.
class Program {
 public:
  explicit Program(const Ir& validated);
  Program(const Program&) = delete;
  Program& operator=(const Program&) = delete;

  const Ir& ir() const { return ir_; }
  const std::vector<Node>& nodes() const { return ir_.nodes; }
  const std::vector<TensorPtr>& tensors() const { return tensors_; }

  /// Null for an input of the graph, or a tensor inside a region.
  const Node* producer(const Tensor& tensor) const { return producers_[tensor.slot]; }
  const std::vector<const Node*>& consumers(const Tensor& tensor) const {
    return consumers_[tensor.slot];
  }

 private:
  Ir ir_;
  std::vector<TensorPtr> tensors_;
  std::vector<const Node*> producers_;
  std::vector<std::vector<const Node*>> consumers_;
};

}  // namespace crosswarp::graph
