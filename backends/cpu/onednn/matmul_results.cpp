#include "cpu/onednn/matmul_results.h"

#include <array>

namespace crosswarp::graph::cpu::onednn {

std::optional<MatmulResults::Gate> MatmulResults::gate_of(const Program& program,
                                                          const Nodes& nodes,
                                                          const MatmulPattern& pattern) {
  const auto only_reader = [&](const Tensor& tensor, PointwiseMode mode) -> const Node* {
    const Nodes& readers = program.consumers(tensor);
    const bool fits = tensor.is_virtual && vector::is_real(tensor.type) && readers.size() == 1 &&
                      vector::holds(nodes, readers[0]) && readers[0]->op == Op::POINTWISE &&
                      readers[0]->choice<PointwiseMode>("mode") == mode;
    return fits ? readers[0] : nullptr;
  };
  for (size_t source = 0; pattern.sources.size() == 2 && source < 2; ++source) {
    const Node* swish = only_reader(*pattern.sources[source].product, PointwiseMode::SWISH_FWD);
    const Node* product = only_reader(*pattern.sources[1 - source].product, PointwiseMode::MUL);
    if (swish && product && (!swish->has("swish_beta") || swish->real("swish_beta") == 1) &&
        only_reader(vector::result_of(*swish), PointwiseMode::MUL) == product) {
      return Gate{source, &vector::result_of(*product)};
    }
  }
  return {};
}

MatmulResults::MatmulResults(const Program& program, const Nodes& nodes,
                             const MatmulPattern& pattern)
    : gate_(gate_of(program, nodes, pattern)),
      sources_(pattern.sources.size()),
      results_(program, nodes, gate_ ? std::vector{gate_->result} : pattern.products(),
               pattern.sources[0].product->dims.size() - 1),
      swiglu_scale_(pattern.swiglu_scale),
      description_((sources_ > 1 ? " for two products" : "") + describe_followers(nodes)) {
  if (!pattern.swiglu) return;
  const Tensor* y = pattern.swiglu->output("Y");
  swiglu_results_.emplace(program, Nodes{pattern.swiglu}, std::vector{y}, y->dims.size() - 1);
  swiglu_block_ = pattern.swiglu->integer("block_columns");
  description_ += ", SwiGLU";
}

void MatmulResults::store(const Call& call, const Strip& strip, int64_t row, int64_t column,
                          int64_t columns) const {
  // Gated values are packed at the start of the strip, behind what is still to be read.
  if (gate_) {
    const int64_t gates = gate_->source == 0 ? 0 : strip.source_stride;
    for (int64_t r = 0; r < strip.rows; ++r) {
      const float* line = strip.values + r * strip.row_stride;
      kernels_.swiglu(line + strip.source_stride - gates, line + gates, columns, 1,
                      strip.values + r * columns);
    }
    const Block gated{strip.values, columns};
    return results_.store(call, row, strip.rows, column, columns, {&gated, 1});
  }
  const std::array<Block, 2> blocks{
      {{strip.values, strip.row_stride}, {strip.values + strip.source_stride, strip.row_stride}}};
  results_.store(call, row, strip.rows, column, columns, {blocks.data(), sources_});
  if (!swiglu_results_) return;

  const float scale =
      swiglu_scale_ ? load_element(swiglu_scale_->type, call[*swiglu_scale_], 0) : 1;
  for (int64_t r = 0; r < strip.rows; ++r) {
    const float* line = strip.values + r * strip.row_stride;
    for (int64_t c = 0; c < columns; c += 2 * swiglu_block_) {
      kernels_.swiglu(line + c, line + c + swiglu_block_, swiglu_block_, scale,
                      strip.values + (r * columns + c) / 2);
    }
  }
  const Block gated{strip.values, columns / 2};
  swiglu_results_->store(call, row, strip.rows, column / 2, columns / 2, {&gated, 1});
}

}  // namespace crosswarp::graph::cpu::onednn
