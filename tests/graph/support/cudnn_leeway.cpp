#include "cudnn_leeway.h"

#include <algorithm>

namespace crosswarp::graph::test {
namespace leeway {
namespace {

bool is_attention(const Node& node) { return node.op == Op::SDPA || node.op == Op::SDPA_BACKWARD; }

/// Those of an output whose axis 2 counts tokens, or null.
const Tensor* lengths_of(const Node& node, const std::string& port) {
  if (!is_attention(node) || !node.flag("padding_mask")) return nullptr;
  if (port == "dK" || port == "dV") return node.input("SEQ_LEN_KV");
  const bool has_queries =
      port == "O" || port == "Stats" || port == "Max" || port == "Sum_exp" || port == "dQ";
  return has_queries ? node.input("SEQ_LEN_Q") : nullptr;
}

bool is_read_outside_attention(const Ir& ir, const TensorPtr& tensor) {
  return std::any_of(ir.nodes.begin(), ir.nodes.end(), [&](const Node& node) {
    const std::vector<TensorPtr> read = tensors_read_by(node);
    return !is_attention(node) && std::find(read.begin(), read.end(), tensor) != read.end();
  });
}

void copy_padded_rows(const Tensor& rows, const Tensor& lengths, const Results& expected,
                      Results& actual) {
  const std::vector<int64_t> offsets = offsets_of(rows);
  const auto count = static_cast<int64_t>(offsets.size());
  for (int64_t at = 0; at < count; ++at) {
    const int64_t batch = at / (count / rows.dims[0]);
    const int64_t length = load_integer(lengths.type, expected.buffers.at(&lengths).data(),
                                        batch * lengths.strides[0]);
    if (at / rows.dims[3] % rows.dims[2] < length) continue;
    store_element(rows.type, actual.buffers.at(&rows).data(), offsets[at],
                  load_element(rows.type, expected.buffers.at(&rows).data(), offsets[at]));
  }
}

}  // namespace
}  // namespace leeway

std::string reason_not_to_compare_cudnn(const Ir& ir) {
  for (const Node& node : ir.nodes) {
    if (node.real("dropout_probability") > 0) return "cuDNN draws a dropout mask of its own";
    for (const auto& [port, result] : node.outputs) {
      if (leeway::lengths_of(node, port) && leeway::is_read_outside_attention(ir, result)) {
        return "another node reads rows of attention that cuDNN leaves open";
      }
    }
  }
  return "";
}

void overlook_padded_rows(const Ir& ir, const Results& expected, Results& actual) {
  for (const Node& node : ir.nodes) {
    for (const auto& [port, result] : node.outputs) {
      const Tensor* lengths = leeway::lengths_of(node, port);
      if (expected.buffers.contains(lengths) && !result->is_virtual && !result->ragged_offset) {
        leeway::copy_padded_rows(*result, *lengths, expected, actual);
      }
    }
  }
}

}  // namespace crosswarp::graph::test
