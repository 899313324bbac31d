// What the table of operators holds for each, and what its functions are given.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "operators/builder.h"

namespace crosswarp::onnx {

/// A node that is being judged.
struct Candidate {
  const Model& model;
  const Node& node;
  std::span<const Known> known;

  bool has(size_t place) const { return node.input(place) != absent; }
  const Value& in(size_t place) const { return model.values[node.input(place)]; }
  /// Whether `lower` can work it out. One that is left out counts as known.
  bool is_known(size_t place) const;
  /// Nothing unless it is a small constant.
  std::optional<Dims> integers(size_t place) const;
  /// Whether something reads that output.
  bool gives(size_t place) const;
};

/// A node that is being lowered. `terms` has one for each value that earlier nodes gave.
struct Call {
  Builder& build;
  const Model& model;
  Terms& terms;
  const Node& node;

  /// An input, which is false if it is left out.
  const Term& operator[](size_t place) const;
  /// From the input, or else from the attribute that it replaced in a later opset.
  Dims integers(size_t place, std::string_view attribute = {}) const;
  bool gives(size_t place) const;
  /// Converts it to the output's type.
  void give(size_t place, const Term& term) const;
  /// The layout in which the output's readers need no copy.
  Order wanted_order(size_t place, size_t rank) const;
};

/// The types that an operator takes at run time. Each includes those before it.
enum class Types : uint8_t {
  reals,  ///< float, float16 and bool.
  small,  ///< int8 and uint8, which floats hold exactly.
  any,    ///< int32, int64 and double.
};

struct Operator {
  std::string_view name;
  /// Returns the first output, and gives any others itself.
  Term (*lower)(const Call&) = nullptr;
  Types types = Types::reals;
  int oldest_opset = 1;
  /// Why a node that runs in the graph is declined, if it is.
  std::string (*check)(const Candidate&) = nullptr;
  /// The places of the inputs whose contents `lower` reads.
  std::vector<size_t> settings = {};
};

enum class Folds : uint8_t { never, integers, always };

struct Family {
  Work work = Work::elementwise;
  /// For which types its lowering gives known results, if all inputs are known.
  Folds folds = Folds::never;
  std::vector<Operator> operators;
  std::string_view domain = {};
};
using Families = std::vector<Family>;

void add_elementwise(Families& families);
void add_shapes(Families& families);
void add_reductions(Families& families);
void add_norms(Families& families);
void add_products(Families& families);
void add_windows(Families& families);
void add_attention(Families& families);

/// "its type is int64, …", unless the set has it.
std::string check_type(ElementType type, Types types);

}  // namespace crosswarp::onnx
