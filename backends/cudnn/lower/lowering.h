// Collects the operands and operations of one group of nodes.
#pragma once

#include <initializer_list>
#include <map>
#include <vector>

#include "cudnn/lower/lower.h"

namespace crosswarp::graph::cudnn {

/// Packed, with axis 1 fastest.
Dims channels_last_strides(const Dims& dims);

class Lowering {
 public:
  Lowering(const Program& program, const std::vector<const Node*>& nodes, const Versions& versions);

  const Versions& versions() const { return versions_; }
  Description& description() { return description_; }
  /// The reference lasts until the next operand is made.
  Operand& operator[](Id id) { return description_.operands[id]; }
  /// Tensors of a lower rank get leading dims of 1, as cuDNN wants one rank throughout.
  int64_t rank() const { return rank_; }

  /// Null gives `no_operand`.
  Id of(const Tensor* tensor);
  /// Likewise, for lengths and offsets: they run along axis 0, whatever their rank.
  Id column(const Tensor* tensor);
  /// Whether it is there, and someone reads it.
  bool is_wanted(const Tensor* result) const;
  /// Makes a tensor of a score callback stand for `id`, or else for a new virtual operand.
  void bind_inner(const Tensor& tensor, Id id = no_operand);
  bool is_inner(const Tensor& tensor) const;

  Id add(Operand operand);
  /// A virtual FLOAT; row-major by default.
  Id temporary(const Dims& dims, const Dims& strides = {});
  Id constant(float value);
  Id constant(int32_t value);
  /// The same memory with its last two axes swapped.
  Id transposed(Id id);

  /// Ports are paired with their attributes. Those that are not in use stay unset.
  using PortAttributes = std::initializer_list<std::pair<const char*, int>>;
  Operation& add_operation(int kind, const Node& node, PortAttributes ports);
  Operation& add_operation(int kind, std::vector<std::pair<int, Id>> operands);

 private:
  Operand operand_like(const Tensor& tensor) const;
  Id add_constant(DataType type, std::string bytes);

  const Program& program_;
  const std::vector<const Node*>& nodes_;
  Versions versions_;
  int64_t rank_ = 3;
  std::map<const Tensor*, Id> ids_;
  Description description_;
};

// Each of these adds one operation, and returns its result: `into`, or else a new temporary.

struct PointwiseOptions {
  DataType compute_type = DataType::FLOAT;
  DataType type = DataType::FLOAT;
  int64_t axis = -1;
  Id into = no_operand;
};
Id add_pointwise(Lowering& lowering, PointwiseMode mode, const std::vector<Id>& inputs,
                 const PointwiseOptions& options = {});
Id add_reduction(Lowering& lowering, ReductionMode mode, Id x, Id into,
                 DataType compute_type = DataType::FLOAT, bool is_deterministic = false);

/// Each batch's own M, N and K.
struct Overrides {
  Id m = no_operand;
  Id n = no_operand;
  Id k = no_operand;
};
Id add_matmul(Lowering& lowering, Id a, Id b, const Overrides& overrides = {}, Id into = no_operand,
              DataType compute_type = DataType::FLOAT);

void lower_pointwise(Lowering& lowering, const Node& node);
void lower_reduction(Lowering& lowering, const Node& node);
void lower_matmul(Lowering& lowering, const Node& node);
void lower_grouped_matmul(Lowering& lowering, const Node& node);
void lower_block_scales(Lowering& lowering, const Node& node);
void lower_convolution(Lowering& lowering, const Node& node);
void lower_pooling(Lowering& lowering, const Node& node);
void lower_norm(Lowering& lowering, const Node& node);
void lower_norm_backward(Lowering& lowering, const Node& node);
void lower_statistics(Lowering& lowering, const Node& node);

/// Declines unless cuDNN has at least this version.
void require_version(const Versions& versions, int64_t least, std::string_view feature);

}  // namespace crosswarp::graph::cudnn
