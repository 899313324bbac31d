#include "graph/reference/attention_parts.h"

#include <algorithm>

#include "graph/reference/reference.h"

namespace crosswarp::graph::reference::attention {

Rows::Rows(const Operands& operands, std::string_view port, std::string_view factor_port)
    : data_(operands.data),
      tensor_(operands.find(port)),
      page_table_(operands.find("Page_table_" + std::string(port))),
      factor_(operands.scalar(factor_port, 1)) {
  if (!tensor_) return;
  group_ = operands["Q"].dims[1] / tensor_->dims[1];
  columns_ = offset_tables(*tensor_, {tensor_->dims[3]})[0];
}

int64_t Rows::batch_start(const Tensor& tensor, int64_t batch) const {
  if (const Tensor* starts = tensor.ragged_offset.get()) {
    return load_integer(starts->type, data_[starts->slot], batch * starts->strides[0]);
  }
  return tensor.dims[0] == 1 ? 0 : batch * tensor.strides[0];
}

int64_t Rows::row_start(const Head& head, int64_t row) const {
  const Dims& strides = tensor_->strides;
  const int64_t rows = tensor_->dims[2];
  const int64_t in_batch = head.index / group_ * strides[1] + row % rows * strides[2];
  if (!page_table_) return batch_start(*tensor_, head.batch) + in_batch;
  const int64_t entry =
      batch_start(*page_table_, head.batch) + row / rows * page_table_->strides[2];
  return load_integer(page_table_->type, data_[page_table_->slot], entry) * strides[0] + in_batch;
}

double Rows::at(const Head& head, int64_t row, int64_t column) const {
  const int64_t offset = row_start(head, row) + columns_[width() == 1 ? 0 : column];
  return load_element(tensor_->type, data_[tensor_->slot], offset) * factor_;
}

Values Rows::read(const Head& head, int64_t count) const {
  Values values(count * width());
  for (int64_t row = 0, at = 0; row < count; ++row) {
    const int64_t start = row_start(head, row);
    for (const int64_t column : columns_) {
      values[at++] = load_element(tensor_->type, data_[tensor_->slot], start + column) * factor_;
    }
  }
  return values;
}

void Rows::write(const Head& head, const Values& values, double padding) const {
  if (!tensor_) return;
  const int64_t count = tensor_->ragged_offset ? std::ssize(values) / width() : tensor_->dims[2];
  for (int64_t row = 0, at = 0; row < count; ++row) {
    const int64_t start = row_start(head, row);
    for (const int64_t column : columns_) {
      const double value = at < std::ssize(values) ? values[at++] * factor_ : padding;
      store_element(tensor_->type, data_[tensor_->slot], start + column, value);
    }
  }
}

Callbacks::Callbacks(const Operands& operands)
    : node_(operands.node), data_(operands.data.begin(), operands.data.end()) {}

void Callbacks::allocate(const Tensor& tensor) {
  if (tensor.slot >= std::ssize(data_)) data_.resize(tensor.slot + 1);
  data_[tensor.slot] =
      buffers_.emplace_back(std::make_unique<std::byte[]>(span_bytes(tensor))).get();
}

Outcome<Values> Callbacks::run(const Region& region, const Values& argument, const Dims& dims) {
  allocate(*region.argument);
  Operands{node_, data_}.write(*region.argument, Walk::of_tensor(*region.argument, dims), argument);
  for (const Node& node : region.nodes) {
    for (const auto& [port, output] : node.outputs) allocate(*output);
    if (auto ok = reference::run(node, data_); !ok) return ok.error();
  }
  return Operands{node_, data_}.read(*region.result, Walk::of_tensor(*region.result, dims));
}

Problem::Problem(const Operands& given)
    : operands(given),
      dims{operands["Q"].dims[0], operands["Q"].dims[1], operands["Q"].dims[2],
           key_count(operands.node)},
      scale(operands.scalar("Attn_scale", operands.node.real("attn_scale"))),
      q(operands, "Q", "Descale_Q"),
      k(operands, "K", "Descale_K"),
      v(operands, "V", "Descale_V"),
      sink(operands, "SINK_TOKEN"),
      callbacks(operands),
      bias_(operands, "Bias"),
      block_mask_(operands, "Block_mask"),
      dropout_mask_(operands, "Dropout_mask"),
      dropout_probability_(operands.node.real("dropout_probability")),
      dropout_scale_(operands.scalar("Dropout_scale", 1 / (1 - dropout_probability_))),
      random_key_(operands.random_key()) {}

Outcome<std::unique_ptr<Problem>> Problem::prepare(const Operands& operands) {
  if (auto ok = check_attention_indices(operands.node, operands.data.data()); !ok) {
    return ok.error();
  }
  auto problem = std::make_unique<Problem>(operands);
  if (auto ok = problem->run_score_callback(); !ok) return ok.error();
  problem->dump_dropout_mask();
  return problem;
}

std::vector<Head> Problem::heads() const {
  const auto length = [&](std::string_view port, int64_t batch, int64_t otherwise) {
    const Tensor* list = operands.find(port);
    return list ? load_integer(list->type, operands.data[list->slot], batch * list->strides[0])
                : otherwise;
  };
  std::vector<Head> heads;
  for (int64_t batch = 0; batch < dims[0]; ++batch) {
    const int64_t queries = length("SEQ_LEN_Q", batch, dims[2]);
    const int64_t keys = length("SEQ_LEN_KV", batch, dims[3]);
    for (int64_t index = 0; index < dims[1]; ++index) {
      heads.push_back({batch, index, queries, keys});
    }
  }
  return heads;
}

/// Past a batch's lengths, the callback sees scores of 0, and its results go unused.
Outcome<> Problem::run_score_callback() {
  if (!operands.node.score_mod) return {};
  Values products(volume(dims));
  const int64_t width = q.width();
  for (const Head& head : heads()) {
    const Values queries = q.read(head, head.queries);
    const Values keys = k.read(head, head.keys);
    for (int64_t i = 0; i < head.queries; ++i) {
      double* row = &products[row_position(head, i)];
      for (int64_t j = 0; j < head.keys; ++j) {
        row[j] = scale * dot(&queries[i * width], &keys[j * width], width);
      }
    }
  }
  Outcome<Values> result = callbacks.run(*operands.node.score_mod, products, dims);
  if (!result) return result.error();
  callback_scores_ = std::move(*result);
  return {};
}

bool Problem::is_in_kept_block(const Head& head, int64_t query, int64_t key) const {
  const int64_t block = key / 128;
  return (static_cast<int>(block_mask_.at(head, query / 128, block / 8)) >> (block % 8) & 1) != 0;
}

Values Problem::scores(const Head& head, int64_t query, const Values& queries,
                       const Values& keys) const {
  const Node& node = operands.node;
  const bool is_bottom_right =
      node.choice<DiagonalAlignment>("diagonal_alignment") == DiagonalAlignment::BOTTOM_RIGHT;
  const int64_t diagonal = query + (is_bottom_right ? head.keys - head.queries : 0);
  // An absent bound is as good as one that no row reaches, and so is any larger one.
  const auto bound = [&](std::string_view name) {
    const int64_t unreached = dims[2] + dims[3];
    return node.has(name) ? std::min(node.integer(name), unreached) : unreached;
  };
  const int64_t first = std::max<int64_t>(diagonal - bound("left_bound") + 1, 0);
  const int64_t last = std::min(diagonal + bound("right_bound"), head.keys - 1);
  const double slope = node.flag("alibi_mask") ? alibi_slope(head.index, dims[1]) : 0;
  const int64_t width = q.width();

  Values row(head.keys, -HUGE_VAL);
  for (int64_t key = first; key <= last; ++key) {
    if (block_mask_ && !is_in_kept_block(head, query, key)) continue;
    row[key] = node.score_mod ? callback_scores_[row_position(head, query) + key]
                              : scale * dot(&queries[query * width], &keys[key * width], width);
    if (bias_) row[key] += bias_.at(head, query, key);
    row[key] += slope * static_cast<double>(key - query);
  }
  return row;
}

double Problem::is_kept(const Head& head, int64_t query, int64_t key) const {
  if (dropout_mask_) return dropout_mask_.at(head, query, key);
  if (dropout_probability_ == 0) return 1;
  return random_uniform(random_key_, row_position(head, query) + key) >= dropout_probability_;
}

void Problem::dump_dropout_mask() const {
  const Rows dump(operands, "RNG_DUMP");
  if (!dump) return;
  Values mask(dims[2] * dims[3]);
  for (const Head& head : heads()) {
    for (int64_t i = 0; i < dims[2]; ++i) {
      for (int64_t j = 0; j < dims[3]; ++j) mask[i * dims[3] + j] = is_kept(head, i, j);
    }
    dump.write(head, mask);
  }
}

Intermediate::Intermediate(const Operands& operands, const std::string& name,
                           std::string_view type_port)
    : is_rounded_(operands.find("Descale_Q") != nullptr),
      type_(operands[type_port].type),
      scale_(operands.scalar("Scale_" + name, 1)),
      descale_(operands.scalar("Descale_" + name, 1)) {}

double Intermediate::pass(double value) {
  amax_ = larger(amax_, std::abs(value));
  return is_rounded_ ? round_to(type_, value * scale_) * descale_ : value;
}

double amax_of(const Values& values, double so_far) {
  for (const double value : values) so_far = larger(so_far, std::abs(value));
  return so_far;
}

}  // namespace crosswarp::graph::reference::attention
