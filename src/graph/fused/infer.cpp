// Once a node has passed these checks, only its indices and offsets can lead a kernel astray, and
// rules.cpp checks those.
#include <initializer_list>
#include <optional>
#include <string>

#include "crosswarp/graph/elements.h"
#include "graph/fused/fused.h"
#include "graph/fused/rules.h"

namespace crosswarp::graph::fused {
namespace {

/// Of block sizes, tile heights and k: far above real use, and small enough to multiply.
constexpr int64_t largest_attribute = int64_t{1} << 20;

/// Keeps a node's first fault. A check of an absent port passes.
class Checks {
 public:
  explicit Checks(Node& node) : node_(node) {}

  bool passed() const { return !failure_; }
  Outcome<> outcome() const { return failure_ ? Outcome<>(*failure_) : Outcome<>(); }

  void require(bool holds, const std::string& message) {
    if (holds || failure_) return;
    failure_ = {ErrorCode::SHAPE_DEDUCTION_FAILED, "node '" + node_.name + "': " + message};
  }

  void require_of(const char* port, bool holds, const std::string& rule) {
    if (holds) return;
    const Tensor& tensor = *find(port);
    require(false, std::string(port) + " (tensor '" + tensor.name + "') is " +
                       std::string(name_of(tensor.type)) + " " + to_text(tensor.dims) + ", but " +
                       rule);
  }

  int64_t size(const char* attribute) {
    const int64_t value = node_.integer(attribute);
    const bool fits = value >= 1 && value <= largest_attribute;
    require(fits, attribute + (" is " + std::to_string(value)) + ": give a value from 1 to " +
                      std::to_string(largest_attribute));
    return fits ? value : 1;
  }

  void together(std::initializer_list<const char*> ports) {
    for (const char* port : ports) {
      require(!find(port) == !find(*ports.begin()),
              std::string(*ports.begin()) + " and " + port + " go together: give both or neither");
    }
  }

  /// Only scales may be tiled, and only the named ports hold integers.
  void types(std::initializer_list<std::string_view> integers,
             std::initializer_list<std::string_view> scales = {}) {
    const auto is_among = [](std::string_view port, const auto& ports) {
      for (const std::string_view other : ports) {
        if (port == other) return true;
      }
      return false;
    };
    for (const Ports* ports : {&node_.inputs, &node_.outputs}) {
      for (const auto& [port, tensor] : *ports) {
        if (is_among(port, integers)) {
          require_of(port.c_str(),
                     tensor->type == DataType::INT32 || tensor->type == DataType::INT64,
                     "it must be INT32 or INT64");
        } else {
          require_of(port.c_str(), is_floating(tensor->type), "it must have a floating-point type");
        }
        require_of(port.c_str(), !tensor->ragged_offset && vector_lanes(*tensor) == 1,
                   "it is ragged or vectorized: give a plain tensor");
        require_of(port.c_str(),
                   tensor->reordering != Reordering::F8_128x4 || is_among(port, scales),
                   "only block scales may have the F8_128x4 layout");
      }
    }
  }

  void rank(const char* port, size_t rank) {
    if (!find(port)) return;
    require_of(port, find(port)->dims.size() == rank,
               "it must have " + std::to_string(rank) + " axes");
  }

  void dims(const char* port, const Dims& expected) {
    if (!find(port)) return;
    require_of(port, find(port)->dims == expected, "its dims must be " + to_text(expected));
  }

  /// Of any rank. Without `length`, of any length.
  void list(const char* port, std::optional<int64_t> length = std::nullopt) {
    const Tensor* tensor = find(port);
    if (!tensor) return;
    require_of(port,
               !tensor->dims.empty() && volume(tensor->dims) == tensor->dims[0] &&
                   tensor->dims[0] == length.value_or(tensor->dims[0]),
               "its dims must be [" + (length ? std::to_string(*length) : "n") + ",1,...]");
  }

  /// Gives the output these dims, and row-major strides, where it has none.
  void result(const char* port, const Dims& expected) {
    Tensor* tensor = node_.output(port);
    if (!tensor || failure_) return;
    if (tensor->dims.empty()) {
      tensor->dims = expected;
      tensor->has_inferred_dims = true;
    }
    dims(port, expected);
    if (tensor->strides.empty() && !failure_) {
      tensor->strides = row_major_strides(expected);
      tensor->has_inferred_strides = true;
    }
    require_of(port, tensor->strides.size() == expected.size(), "it needs a stride for each axis");
  }

 private:
  const Tensor* find(const char* port) const {
    return node_.input(port) ? node_.input(port) : node_.output(port);
  }

  Node& node_;
  std::optional<Failure> failure_;
};

void require_whole_pairs(Checks& check, const char* port, int64_t columns) {
  const int64_t pair = 2 * check.size("block_columns");
  check.require_of(port, columns % pair == 0,
                   "blocks of values and of gates alternate, so the " + std::to_string(columns) +
                       " columns must be a multiple of " + std::to_string(pair));
}

void infer_swiglu(const Node& node, Checks& check) {
  check.types({});
  Dims dims = node.input("X")->dims;
  require_whole_pairs(check, "X", dims.back());
  dims.back() /= 2;
  check.result("Y", dims);
}

void infer_quantize(const Node& node, Checks& check) {
  check.types({}, {"scale"});
  check.list("Norm_const", 1);
  Dims dims = node.input("X")->dims;
  check.result("Y", dims);
  dims.back() = blocks_in(dims.back(), check.size("block_size"));
  check.result("scale", dims);
}

void infer_grouped_gemm(const Node& node, Checks& check) {
  check.types({"Tile_experts", "Tile_count", "Group_offsets"},
              {"Scale_A", "Scale_B", "Scale_row", "Scale_col"});
  check.rank("A", 3);
  check.rank("B", 3);
  if (!check.passed()) return;
  const int64_t m = node.input("A")->dims[1];
  const int64_t k = node.input("A")->dims[2];
  const int64_t experts = node.input("B")->dims[0];
  const int64_t n = node.input("B")->dims[1];
  const int64_t block_size = check.size("block_size");
  const int64_t tile_rows = check.size("tile_rows");
  check.dims("A", {1, m, k});
  check.dims("B", {experts, n, k});
  require_whole_pairs(check, "B", n);
  check.dims("Scale_A", {1, m, blocks_in(k, block_size)});
  check.dims("Scale_B", {experts, n, blocks_in(k, block_size)});
  check.list("Tile_experts");
  check.list("Tile_count", 1);
  check.list("Alpha", experts);
  check.list("Prob", m);
  check.list("Norm_const", 1);
  check.list("Group_offsets", experts + 1);

  check.together({"Norm_const", "Scale_row", "D_col", "Scale_col"});
  const Tensor* column_scales = node.output("Scale_col");
  check.require(!column_scales || tile_rows % block_size == 0,
                "a block of D_col would lie in two tiles: make tile_rows a multiple of block_size");
  check.require(!node.input("Group_offsets") ||
                    (column_scales && column_scales->reordering == Reordering::F8_128x4),
                "Group_offsets lays out Scale_col: give that output, in the F8_128x4 layout");

  check.result("C", {1, m, n});
  check.result("D", {1, m, n / 2});
  check.result("D_col", {1, m, n / 2});
  check.result("Amax", {experts, 1, 1});
  check.result("Scale_row", {1, m, blocks_in(n / 2, block_size)});
  check.result("Scale_col", {1, n / 2, blocks_in(m, block_size)});
  if (check.passed() && node.input("Group_offsets")) {
    const Dims& strides = column_scales->strides;
    check.require_of("Scale_col", strides[2] < strides[1],
                     "with Group_offsets its last axis must have the smallest stride");
  }
}

/// What the NSA operations share. Once it has passed, Q, K and V have four axes.
void check_queries_and_keys(const Node& node, Checks& check) {
  check.types({"Offsets_Q", "Offsets_KV", "Block_indices", "Block_counts", "Indices"});
  for (const char* port : {"Q", "K", "V", "Block_indices"}) check.rank(port, 4);
  check.together({"Offsets_Q", "Offsets_KV"});
  check.list("Attn_scale", 1);
  check.list("Scale_O", 1);
  check.list("Offsets_Q");
  if (!check.passed()) return;
  const Dims& q = node.input("Q")->dims;
  const Dims& k = node.input("K")->dims;
  check.dims("K", {q[0], k[1], k[2], q[3]});
  check.require_of("K", q[1] % k[1] == 0, "its heads must divide Q's " + std::to_string(q[1]));
  if (const Tensor* v = node.input("V")) check.dims("V", {q[0], k[1], k[2], v->dims[3]});
  if (const Tensor* offsets = node.input("Offsets_Q")) {
    check.require_of("Q", q[0] == 1, "offsets cut one packed batch, so its first dim must be 1");
    check.require_of("Offsets_Q", offsets->dims[0] > 1,
                     "it must hold each sequence's start, and then the last one's end");
    check.list("Offsets_KV", offsets->dims[0]);
  }
}

void infer_sparse_attention(const Node& node, Checks& check) {
  check_queries_and_keys(node, check);
  if (!check.passed()) return;
  const Dims& q = node.input("Q")->dims;
  const Dims& v = node.input("V")->dims;
  if (node.op == Op::NSA_SELECTION) {
    check.size("block_size");
    check.dims("Block_indices", {q[0], v[1], q[2], node.input("Block_indices")->dims[3]});
    check.dims("Block_counts", {q[0], v[1], q[2], 1});
  }
  check.result("O", {q[0], q[1], q[2], v[3]});
  for (const char* port : {"Sum_exp", "Max", "Stats"}) check.result(port, {q[0], q[1], q[2], 1});
}

void infer_top_k(const Node& node, Checks& check) {
  check_queries_and_keys(node, check);
  if (!check.passed()) return;
  const Dims& q = node.input("Q")->dims;
  check.dims("LSE", {q[0], q[1], q[2], 1});
  const int64_t block_size = check.size("block_size");
  check.require(block_size % check.size("compress_stride") == 0,
                "a block must hold whole keys: make its size a multiple of compress_stride");
  const Dims best{q[0], node.input("K")->dims[1], q[2], check.size("k")};
  check.result("Scores", best);
  check.result("Indices", best);
}

}  // namespace

Outcome<> infer(Node& node) {
  Checks check(node);
  switch (node.op) {
    case Op::SWIGLU:
      infer_swiglu(node, check);
      break;
    case Op::FUSED_QUANTIZE:
      infer_quantize(node, check);
      break;
    case Op::GROUPED_GEMM_SWIGLU:
      infer_grouped_gemm(node, check);
      break;
    case Op::NSA_TOP_K:
      infer_top_k(node, check);
      break;
    default:
      infer_sparse_attention(node, check);
  }
  return check.outcome();
}

}  // namespace crosswarp::graph::fused
