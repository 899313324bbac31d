// The lengths, ragged offsets and page tables of attention, which every engine checks alike.
#include <algorithm>
#include <bit>
#include <cmath>

#include "crosswarp/graph/elements.h"

namespace crosswarp::graph {
namespace reference::indices {
namespace {

int64_t entry(const Tensor& list, int64_t index, void* const* data) {
  return load_integer(list.type, data[list.slot], index * list.strides[0]);
}

int64_t length(const Node& node, std::string_view port, int64_t batch, void* const* data) {
  if (const Tensor* lengths = node.input(port)) return entry(*lengths, batch, data);
  return port == "SEQ_LEN_Q" ? node.input("Q")->dims[2] : key_count(node);
}

/// How many positions of its axis 2 the batch uses in the tensor at this port.
int64_t rows_in_use(const Node& node, std::string_view port, int64_t batch, void* const* data) {
  const int64_t keys = length(node, "SEQ_LEN_KV", batch, data);
  if (port == "K" || port == "V" || port == "dK" || port == "dV") return keys;
  if (!port.starts_with("Page_table_")) return length(node, "SEQ_LEN_Q", batch, data);
  const int64_t page_size = node.input(port.substr(port.size() - 1))->dims[2];
  return (keys + page_size - 1) / page_size;
}

/// In elements, from the batch's start.
int64_t extent(const Tensor& tensor, int64_t rows) {
  return 1 + (tensor.dims[1] - 1) * tensor.strides[1] + (rows - 1) * tensor.strides[2] +
         (tensor.dims[3] - 1) * tensor.strides[3];
}

Failure out_of_range(const Node& node, const Tensor& list, int64_t batch, int64_t value,
                     const std::string& rule) {
  return {ErrorCode::INVALID_VARIANT_PACK, "node '" + node.name + "': tensor '" + list.name +
                                               "' holds " + std::to_string(value) + " for batch " +
                                               std::to_string(batch) + "; " + rule};
}

Outcome<> check_length(const Node& node, std::string_view port, int64_t limit, int64_t batch,
                       void* const* data) {
  const int64_t value = length(node, port, batch, data);
  if (value >= 0 && value <= limit) return {};
  return out_of_range(
      node, *node.input(port), batch, value,
      "give a length from 0 to " + std::to_string(limit) + ", or declare longer sequences");
}

Outcome<> check_ragged(const Node& node, std::string_view port, const Tensor& tensor, int64_t batch,
                       void* const* data) {
  const int64_t rows = rows_in_use(node, port, batch, data);
  if (rows == 0) return {};
  const int64_t start = entry(*tensor.ragged_offset, batch, data);
  const int64_t last = span_bytes(tensor) * 8 / size_in_bits(tensor.type) - extent(tensor, rows);
  if (start >= 0 && start <= last) return {};
  return out_of_range(node, *tensor.ragged_offset, batch, start,
                      "give an offset from 0 to " + std::to_string(last) + " elements, so that " +
                          std::to_string(rows) + " rows fit in '" + tensor.name + "', of dims " +
                          to_text(tensor.dims) + " and strides " + to_text(tensor.strides));
}

Outcome<> check_pages(const Node& node, const std::string& pool_port, int64_t batch,
                      void* const* data) {
  const std::string port = "Page_table_" + pool_port;
  const Tensor* table = node.input(port);
  if (!table) return {};
  const Tensor& pool = *node.input(pool_port);
  const int64_t pages = rows_in_use(node, port, batch, data);
  if (pages > table->dims[2]) {
    return Failure{ErrorCode::INVALID_VARIANT_PACK,
                   "node '" + node.name + "': batch " + std::to_string(batch) + " needs " +
                       std::to_string(pages) + " pages, but table '" + table->name + "' has dims " +
                       to_text(table->dims) + "; shorten the sequence or widen the table"};
  }
  const int64_t start =
      table->ragged_offset ? entry(*table->ragged_offset, batch, data) : batch * table->strides[0];
  for (int64_t at = 0; at < pages; ++at) {
    const int64_t page =
        load_integer(table->type, data[table->slot], start + at * table->strides[2]);
    if (page >= 0 && page < pool.dims[0]) continue;
    return out_of_range(
        node, *table, batch, page,
        "give a page of '" + pool.name + "', from 0 to " + std::to_string(pool.dims[0] - 1));
  }
  return {};
}

Outcome<> check_batch(const Node& node, int64_t batch, void* const* data) {
  if (auto ok = check_length(node, "SEQ_LEN_Q", node.input("Q")->dims[2], batch, data); !ok)
    return ok;
  if (auto ok = check_length(node, "SEQ_LEN_KV", key_count(node), batch, data); !ok) return ok;
  for (const Ports* ports : {&node.inputs, &node.outputs}) {
    for (const auto& [port, tensor] : *ports) {
      if (!tensor->ragged_offset) continue;
      if (auto ok = check_ragged(node, port, *tensor, batch, data); !ok) return ok;
    }
  }
  if (auto ok = check_pages(node, "K", batch, data); !ok) return ok;
  return check_pages(node, "V", batch, data);
}

}  // namespace
}  // namespace reference::indices

double alibi_slope(int64_t head, int64_t heads) {
  const auto n = static_cast<double>(std::bit_floor(static_cast<uint64_t>(heads)));
  const auto h = static_cast<double>(head);
  return std::exp2(-8 * (h < n ? h + 1 : h - n + 0.5) / n);
}

int64_t key_count(const Node& attention) {
  const Tensor& k = *attention.input("K");
  const Tensor& v = *attention.input("V");
  const Tensor* k_table = attention.input("Page_table_K");
  const Tensor* v_table = attention.input("Page_table_V");
  if (!k_table) return k.dims[2];
  if (!v_table) return v.dims[2];
  if (attention.has("max_seq_len_kv")) return attention.integer("max_seq_len_kv");
  if (const Tensor* bias = attention.input("Bias"); bias && bias->dims[3] > 1) return bias->dims[3];
  if (const Tensor* dump = attention.output("RNG_DUMP"); dump && dump->dims.size() == 4) {
    return dump->dims[3];
  }
  return std::min(k_table->dims[2] * k.dims[2], v_table->dims[2] * v.dims[2]);
}

Outcome<> check_attention_indices(const Node& attention, void* const* data) {
  for (int64_t batch = 0; batch < attention.input("Q")->dims[0]; ++batch) {
    if (auto ok = reference::indices::check_batch(attention, batch, data); !ok) return ok;
  }
  return {};
}

int64_t ragged_span_bytes(const Node& attention, std::string_view port, void* const* data) {
  namespace indices = reference::indices;
  const Tensor& tensor = attention.input(port) ? *attention.input(port) : *attention.output(port);
  int64_t span = 0;
  for (int64_t batch = 0; batch < attention.input("Q")->dims[0]; ++batch) {
    const int64_t rows = indices::rows_in_use(attention, port, batch, data);
    if (rows == 0) continue;
    span = std::max(
        span, indices::entry(*tensor.ragged_offset, batch, data) + indices::extent(tensor, rows));
  }
  return (span * size_in_bits(tensor.type) + 7) / 8;
}

}  // namespace crosswarp::graph
