// A plain copy of an ONNX graph, or of a part of one. It holds nothing of ONNX Runtime's.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "model/array.h"

namespace crosswarp::onnx {

/// In place of an index: an optional input or output that is left out, or no producer.
inline constexpr int absent = -1;
inline constexpr int64_t unknown_dim = -1;

struct Value {
  std::string name;
  ElementType type = ElementType::undefined;
  /// What ONNX's inference found: nothing if even the rank is unknown. Some may be `unknown_dim`.
  std::optional<Dims> dims;
  std::vector<std::string> dim_names;  ///< One for each of those, such as "batch", or "".
  /// An initializer that no run can override. A Constant node arrives as one too. The bytes of one
  /// of more than `small_constant_bytes` are there only for `lower`.
  ArrayPtr constant;
  int producer = absent;
  std::vector<int> consumers;  ///< Each node once, in order.
  bool is_output = false;
};
inline constexpr size_t small_constant_bytes = 4096;

/// The first stands for a kind that is not copied, such as a graph.
using Attribute = std::variant<std::monostate, int64_t, float, std::string, Dims,
                               std::vector<float>, std::vector<std::string>, ArrayPtr>;

struct Node {
  std::string name;    ///< Never empty.
  std::string domain;  ///< Empty for ONNX's own.
  std::string op;
  int version = 0;          ///< The opset in which this form of the operator first appeared.
  std::vector<int> inputs;  ///< Indices into `Model::values`.
  std::vector<int> outputs;
  /// ONNX Runtime has filled in the defaults that the operator's schema gives.
  std::map<std::string, Attribute, std::less<>> attributes;

  /// `absent` past the end too.
  int input(size_t place) const { return place < inputs.size() ? inputs[place] : absent; }
  int output(size_t place) const { return place < outputs.size() ? outputs[place] : absent; }

  /// Null if it is missing or of another kind.
  template <class T>
  const T* find(std::string_view attribute) const {
    const auto found = attributes.find(attribute);
    return found == attributes.end() ? nullptr : std::get_if<T>(&found->second);
  }
  int64_t integer(std::string_view attribute, int64_t otherwise) const;
  float real(std::string_view attribute, float otherwise) const;
  std::string text(std::string_view attribute, std::string_view otherwise) const;
  Dims list(std::string_view attribute, const Dims& otherwise = {}) const;
};

struct Model {
  std::string name;
  std::vector<Value> values;
  std::vector<Node> nodes;  ///< Each comes after those whose results it reads.
  std::vector<int> inputs;  ///< Those that are given at run time, so no constants.
  std::vector<int> outputs;
};

/// "node 'fc1' (Gemm)"
std::string describe(const Node& node);

}  // namespace crosswarp::onnx
