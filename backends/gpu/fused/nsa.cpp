// The three NSA operations, on kernels/nsa.h and kernels/nsa_top_k.h.
#include <fmt/format.h>

#include "gpu/fused/builders.h"
#include "gpu/products/tiling.h"
#include "graph/fused/rules.h"

namespace crosswarp::graph::gpu::fused_apis {
namespace {

constexpr int64_t wave_rows = 16;
constexpr int64_t most_block_rows = 64;

/// The rows of a block, and the keys that it stages at a time.
struct QueryTiling {
  DataType type;
  int64_t heads;
  int64_t positions;
  int64_t keys;
  int64_t kept = 0;  ///< The length of top-k's lists.

  int64_t waves() const { return divide_up(heads * positions, wave_rows); }
};

/// HALF and BFLOAT16 hold every number of one byte, except those of E8M0.
DataType operand_type(const Node& node) {
  if (real_type(node) == DataType::DOUBLE) return DataType::DOUBLE;
  for (const DataType narrow : {DataType::HALF, DataType::BFLOAT16}) {
    const auto fits = [&](const char* port) {
      const Tensor* tensor = node.input(port);
      return !tensor || tensor->type == narrow ||
             (size_in_bits(tensor->type) <= 8 && tensor->type != DataType::FP8_E8M0);
    };
    if (fits("Q") && fits("K") && fits("V")) return narrow;
  }
  return DataType::FLOAT;
}

/// An upper bound, as the kernel pads a row by at most 16 bytes.
int64_t shared_bytes_of(const Target& target, const Node& node, const QueryTiling& tiling) {
  const int64_t element_bytes = size_in_bits(tiling.type) / 8;
  const auto row_bytes = [&](const Tensor* staged) {
    return staged ? divide_up(staged->dims[3], 16) * 16 * element_bytes + 16 : 0;
  };
  const int64_t query_rows =
      uses_matrix_cores(target, tiling.type) ? 0 : tiling.waves() * wave_rows;
  const int64_t bytes = (query_rows + tiling.keys) * row_bytes(node.input("K")) +
                        tiling.keys * row_bytes(node.input("V"));
  if (node.op != Op::NSA_TOP_K) return bytes;
  const int64_t real_bytes = std::max<int64_t>(element_bytes, 4);
  return bytes + (tiling.waves() * wave_rows + tiling.positions) * (tiling.keys + 1) * real_bytes +
         tiling.kept * tiling.positions * (real_bytes + 4);
}

QueryTiling choose_query_tiling(const Target& target, const Node& node) {
  const Dims& q = node.input("Q")->dims;
  QueryTiling tiling{operand_type(node), std::min(q[1] / node.input("K")->dims[1], most_block_rows),
                     1, 16};
  if (node.op != Op::NSA_SELECTION)
    tiling.positions = std::min(most_block_rows / tiling.heads, q[2]);
  // Shared memory for more keys would leave room for too few blocks of one wave.
  if (tiling.waves() > 1) tiling.keys = 32;
  if (node.op == Op::NSA_TOP_K) {
    const int64_t candidates =
        fused::candidate_blocks_end(q[2] - 1, node.integer("block_size")) - 1;
    tiling.kept = std::clamp<int64_t>(candidates, 1, node.integer("k"));
  }
  const auto is_too_large = [&] {
    return shared_bytes_of(target, node, tiling) > target.shared_bytes;
  };
  if (is_too_large()) tiling.keys = 16;
  while (is_too_large() && tiling.positions > 1) tiling.positions /= 2;
  if (is_too_large()) tiling.heads = std::min(tiling.heads, wave_rows);
  return tiling;
}

void add_nsa_tensors(Source& source, const Node& node, DataType type, Fields& fields) {
  using Member = std::pair<const char*, const char*>;
  for (const auto& [name, port] : {Member{"Q", "Q"},
                                   {"K", "K"},
                                   {"V", "V"},
                                   {"Lse", "LSE"},
                                   {"Scale", "Attn_scale"},
                                   {"ScaleO", "Scale_O"},
                                   {"Blocks", "Block_indices"},
                                   {"Counts", "Block_counts"}}) {
    fields.type(name, source.tensor(node.input(port)));
  }
  for (const char* port : {"O", "Max", "Stats", "Scores", "Indices"}) {
    fields.type(port, source.tensor(node.output(port)));
  }
  fields.type("SumExp", source.tensor(node.output("Sum_exp")));
  for (const auto& [name, port] :
       {Member{"QueryOffsets", "Offsets_Q"}, {"KeyOffsets", "Offsets_KV"}}) {
    const Tensor* list = node.input(port);
    fields.type(name, list ? source.view(*list, {list->dims[0], 1, 1}, {list->strides[0], 0, 0})
                           : "Absent");
  }
  for (const auto& [name, port] : {Member{"key_run", "K"}, {"value_run", "V"}}) {
    if (const Tensor* staged = node.input(port)) {
      fields.integer(name, std::min(access_width(*staged, 3), 128 / size_in_bits(type)));
    }
  }
}

}  // namespace

Built build_nsa(const Gpu& gpu, const Program& /*program*/, const Nodes& claim) {
  const Node& node = *claim[0];
  const Dims& q = node.input("Q")->dims;
  const Dims& k = node.input("K")->dims;
  const QueryTiling tiling = choose_query_tiling(gpu.target(), node);
  const int64_t shared_bytes = shared_bytes_of(gpu.target(), node, tiling);
  if (shared_bytes > gpu.target().shared_bytes) {
    return declined(
        fmt::format("its head size or k needs {} bytes of shared memory, and a block has {}",
                    shared_bytes, gpu.target().shared_bytes));
  }
  const bool is_top_k = node.op == Op::NSA_TOP_K;
  const int64_t group = q[1] / k[1];
  const int64_t head_blocks = is_top_k ? 1 : divide_up(group, tiling.heads);
  const Tensor* offsets = node.input("Offsets_Q");
  const int64_t tiles =
      offsets ? q[2] / tiling.positions + offsets->dims[0] + 1 : divide_up(q[2], tiling.positions);

  Source source(gpu);
  source.include(is_top_k ? "nsa_top_k.h" : "nsa.h");
  Fields fields;
  add_nsa_tensors(source, node, tiling.type, fields);
  fields.type("Element", element_type(tiling.type)).integer("depth", q[3]);
  fields.integer("batches", q[0]).integer("key_heads", k[1]).integer("group", group);
  fields.integer("query_rows", q[2]).integer("key_rows", k[2]);
  fields.integer("heads", tiling.heads).integer("head_blocks", head_blocks);
  fields.integer("positions", tiling.positions).integer("tiles", tiles);
  fields.integer("waves", tiling.waves()).integer("keys", tiling.keys);
  if (node.has("block_size")) fields.integer("block_size", node.integer("block_size"));
  if (is_top_k) {
    fields.integer("block_keys", node.integer("block_size") / node.integer("compress_stride"));
    fields.integer("kept", tiling.kept);
  }
  const char* kernel = is_top_k                       ? "top_k"
                       : node.op == Op::NSA_SELECTION ? "selection"
                                                      : "compression";
  source.launch({.blocks = {tiles * q[0] * k[1] * head_blocks, 1, 1},
                 .threads = tiling.waves() * gpu.target().lanes,
                 .dynamic_shared_bytes = shared_bytes},
                fmt::format("nsa_{}<{}>(a);", kernel, source.define(fields)));
  source.check_on_host([&node](const Call& call) -> Outcome<> {
    const auto sequences = fused::sequences_of(node, call.data);
    return sequences ? Outcome<>() : sequences.error();
  });
  return source.finish(fmt::format("{} heads at {} queries by {} keys, in {}", tiling.heads,
                                   tiling.positions, tiling.keys, name_of(tiling.type)));
}

}  // namespace crosswarp::graph::gpu::fused_apis
