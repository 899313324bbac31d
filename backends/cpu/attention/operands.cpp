#include "cpu/attention/operands.h"

#include <cmath>

#include "cpu/threads.h"

namespace crosswarp::graph::cpu::attention {
namespace {

/// Long rows go through a buffer of so many floats.
constexpr int64_t chunk_floats = 256;

int64_t list_entry(const Call& call, const Tensor& list, int64_t index) {
  return load_integer(list.type, call[list], index * list.strides[0]);
}

/// An absent bound is as good as one that no query reaches.
int64_t bound_of(const Problem& problem, std::string_view name) {
  const int64_t unreached = problem.queries + problem.keys;
  return problem.node.has(name) ? std::min(problem.node.integer(name), unreached) : unreached;
}

/// A float is at least `value` exactly if it is at least this.
float float_at_least(double value) {
  const auto nearest = static_cast<float>(value);
  return nearest >= value ? nearest : std::nextafter(nearest, HUGE_VALF);
}

}  // namespace

View::View(const Problem& problem, const Call& call, std::string_view port)
    : runs_(problem.runs), call_(call), tensor_(problem.node.input(port)) {
  if (!tensor_) tensor_ = problem.node.output(port);
  if (!tensor_) return;
  data_ = call[*tensor_];
  if (port == "K") page_table_ = problem.node.input("Page_table_K");
  if (port == "V") page_table_ = problem.node.input("Page_table_V");
  for (size_t axis = 0; axis < 4; ++axis) {
    strides_[axis] = tensor_->dims[axis] == 1 ? 0 : tensor_->strides[axis];
  }
  heads_per_own_ = problem.heads / tensor_->dims[1];
  element_bytes_ = size_in_bits(type()) / 8;
  if (strides_[3] == 1) row_bytes_ = width() * element_bytes_;
}

int64_t View::ragged_start(const Tensor& tensor, int64_t batch) const {
  return list_entry(call_, *tensor.ragged_offset, batch);
}

int64_t View::paged_offset(int64_t batch, int64_t row) const {
  const Tensor& table = *page_table_;
  const int64_t page_size = tensor_->dims[2];
  const int64_t entry =
      row / page_size * table.strides[2] +
      (table.ragged_offset ? ragged_start(table, batch) : batch * table.strides[0]);
  return load_integer(table.type, call_[table], entry) * strides_[0] +
         row % page_size * strides_[2];
}

void View::locate(int64_t batch, int64_t head, Span rows, const void** starts) const {
  const int64_t step = strides_[2] * element_bytes_;
  for (int64_t first = rows.begin; first < rows.end;) {
    const int64_t page_end = page_table_ ? round_up(first + 1, tensor_->dims[2]) : rows.end;
    const int64_t count = std::min(page_end, rows.end) - first;
    const char* const start = address(batch, head, first);
    for (int64_t n = 0; n < count; ++n) *starts++ = start + n * step;
    first += count;
  }
}

float View::at(int64_t batch, int64_t head, int64_t row, int64_t column) const {
  float value = 0;
  read(batch, head, row, {column, column + 1}, &value);
  return value;
}

void View::read(int64_t batch, int64_t head, int64_t row, Span columns, float* to) const {
  runs_.read(type(), data_, offset(batch, head, row) + columns.begin * strides_[3], strides_[3],
             columns.size(), to);
}

void View::write(int64_t batch, int64_t head, int64_t row, Span columns, const float* from) const {
  if (!tensor_) return;
  runs_.write(type(), data_, offset(batch, head, row) + columns.begin * strides_[3], strides_[3],
              columns.size(), from);
}

void View::pad(int64_t batch, int64_t head, Span rows, float value) const {
  if (!tensor_ || tensor_->ragged_offset || rows.empty()) return;
  float values[chunk_floats];
  std::fill_n(values, std::min(chunk_floats, width()), value);
  for (int64_t row = rows.begin; row < rows.end; ++row) {
    for (int64_t column = 0; column < width(); column += chunk_floats) {
      write(batch, head, row, {column, std::min(column + chunk_floats, width())}, values);
    }
  }
}

Operands::Operands(const Problem& built, const Call& current)
    : problem(built),
      call(current),
      q(problem, call, "Q"),
      k(problem, call, "K"),
      v(problem, call, "V"),
      bias(problem, call, "Bias"),
      block_mask(problem, call, "Block_mask"),
      dropout_mask(problem, call, "Dropout_mask"),
      sink(problem, call, "SINK_TOKEN"),
      query_lengths(problem.node.input("SEQ_LEN_Q")),
      key_lengths(problem.node.input("SEQ_LEN_KV")),
      attention_scale(scalar("Attn_scale", problem.node.real("attn_scale"))),
      score_scale(attention_scale * scalar("Descale_Q") * scalar("Descale_K")),
      left_bound(bound_of(problem, "left_bound")),
      right_bound(bound_of(problem, "right_bound")),
      is_bottom_right(problem.node.text("diagonal_alignment") == "BOTTOM_RIGHT"),
      has_alibi(problem.node.flag("alibi_mask")),
      is_fp8(problem.node.input("Descale_Q") != nullptr),
      adjusts_scores(bias || block_mask || has_alibi || problem.node.score_mod ||
                     !(score_scale > 1e-30F && score_scale < 1e30F)),
      dropout_probability(float_at_least(problem.node.real("dropout_probability"))),
      dropout_scale(scalar("Dropout_scale", 1 / (1 - problem.node.real("dropout_probability")))),
      has_dropout(dropout_mask || dropout_probability > 0) {
  const Tensor* seed = problem.node.input("Seed");
  const Tensor* offset = problem.node.input("Offset");
  if (seed && offset) {
    dropout_key = random_key(list_entry(call, *seed, 0), list_entry(call, *offset, 0));
  }
}

float Operands::scalar(std::string_view port, double otherwise) const {
  const Tensor* tensor = problem.node.input(port);
  return static_cast<float>(tensor ? load_element(tensor->type, call[*tensor], 0) : otherwise);
}

void Operands::write_scalar(std::string_view port, float value) const {
  const Tensor* tensor = problem.node.output(port);
  if (tensor) store_element(tensor->type, call[*tensor], 0, value);
}

Lengths Operands::lengths(int64_t batch) const {
  return {query_lengths ? list_entry(call, *query_lengths, batch) : problem.queries,
          key_lengths ? list_entry(call, *key_lengths, batch) : problem.keys};
}

void Operands::dump_dropout_mask(int workers) const {
  const View dump(problem, call, "RNG_DUMP");
  if (!dump) return;
  const int64_t rows = problem.batches * problem.heads * problem.queries;
  parallel_for(workers, rows, [&](int64_t begin, int64_t end, int) {
    float kept[chunk_floats];
    for (int64_t row = begin; row < end; ++row) {
      const int64_t batch = row / problem.queries / problem.heads;
      const int64_t head = row / problem.queries % problem.heads;
      const int64_t query = row % problem.queries;
      for (int64_t key = 0; key < problem.keys; key += chunk_floats) {
        const Span keys{key, std::min(key + chunk_floats, problem.keys)};
        problem.rows.draw(kept, round_up(keys.size(), max_lanes), dropout_key,
                          position(batch, head, query, key), dropout_probability);
        dump.write(batch, head, query, keys, kept);
      }
    }
  });
}

}  // namespace crosswarp::graph::cpu::attention
