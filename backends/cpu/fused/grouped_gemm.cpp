// Grouped GEMM with SwiGLU. The rows of A in use are scaled and packed once. A task then packs some
// columns of one expert, which stay in the second-level cache while that expert's rows pass by, and
// finishes each block of the product while it is at hand.
#include <algorithm>
#include <cmath>
#include <optional>
#include <vector>

#include "cpu/fused/builders.h"
#include "cpu/fused/products.h"
#include "cpu/fused/scales.h"
#include "cpu/threads.h"
#include "graph/fused/rules.h"

namespace crosswarp::graph::cpu::fused_api {
namespace grouped {
namespace {

constexpr int64_t block_rows = 64;
constexpr int64_t most_columns = 256;
/// So much of a block's rows stays in the first-level cache while the panels pass by.
constexpr int64_t depth_step = 128;

bool product_fits_bfloat16(const Node& node, const char* values, const char* scales) {
  // Two significands of up to 4 bits multiply to 8.
  return size_in_bits(node.input(values)->type) <= 8 && size_in_bits(node.input(scales)->type) <= 8;
}

/// Joins neighbouring tiles of one expert, up to `most_rows`.
std::vector<fused::RowTile> join_tiles(const std::vector<fused::RowTile>& tiles,
                                       int64_t most_rows) {
  std::vector<fused::RowTile> joined;
  for (const fused::RowTile& tile : tiles) {
    if (joined.empty() || joined.back().expert != tile.expert || joined.back().rows >= most_rows) {
      joined.push_back(tile);
    } else {
      joined.back().rows += tile.rows;
    }
  }
  return joined;
}

/// Columns of C, for rows of one expert.
struct Task {
  const Call& call;
  const fused::RowTile& tile;
  int64_t first_column;
  int64_t columns;
  float* scratch;
};

class GroupedKernel final : public Kernel {
 public:
  explicit GroupedKernel(const Node& node)
      : node_(node),
        block_size_(node.integer("block_size")),
        experts_(node.input("B")->dims[0]),
        n_(node.input("B")->dims[1]),
        k_(node.input("B")->dims[2]),
        multiplier_(isa_, product_fits_bfloat16(node, "A", "Scale_A") &&
                              product_fits_bfloat16(node, "B", "Scale_B")),
        a_(isa_, *node.input("A"), *node.input("Scale_A"), {1, 1, block_size_}),
        b_(isa_, *node.input("B"), *node.input("Scale_B"), {1, 1, block_size_}),
        words_(multiplier_.words_for(k_)),
        stride_(multiplier_.stride_for(k_)),
        columns_(words_ <= 512 ? most_columns : most_columns / 2) {
    if (const Tensor* scales = node.output("Scale_row")) {
      const Tensor& d = *node.output("D");
      row_scales_.emplace(*scales, d.dims, Dims{1, 1, block_size_});
      by_rows_.emplace(isa_, Quantizer::Rule::FUSED, d.type, scales->type);
      by_columns_.emplace(isa_, Quantizer::Rule::FUSED, node.output("D_col")->type,
                          node.output("Scale_col")->type);
    }
    const int64_t m = node.input("A")->dims[1];
    workers_ = workers_for(fused::blocks_in(m, granule) * fused::blocks_in(n_, columns_),
                           0.01 * static_cast<double>(m * n_) * static_cast<double>(k_));
    panels_at_ = own_.add(columns_, stride_);
    staged_at_ = own_.add(panel_width, stride_);
    c_at_ = own_.add(block_rows, columns_);
    d_at_ = own_.add(block_rows, columns_ / 2);
    maxima_at_ = own_.add(1, experts_);
    all_.add(round_up(m, granule), stride_);
    own_at_ = all_.add(workers_, own_.floats());
  }

  bool is_too_large() const { return all_.is_too_large(); }
  size_t scratch_bytes() const override { return all_.bytes(); }
  std::string describe() const override {
    return multiplier_.describe() + ", blocks of " + std::to_string(block_rows) + " x " +
           std::to_string(columns_) + ", " + describe_workers(workers_);
  }

  Outcome<> run(const Call& call) const override {
    const Outcome<std::vector<fused::RowTile>> tiles = fused::tiles_of(node_, call.data);
    if (!tiles) return tiles.error();
    const int64_t rows = tiles->empty() ? 0 : tiles->back().first_row + tiles->back().rows;
    parallel_for(workers_, round_up(rows, granule), [&](int64_t begin, int64_t end, int) {
      for (int64_t row = begin; row < end; ++row) {
        if (row < rows) pack_row(call, a_, 0, row, packed_a(call).row(row));
        if (row >= rows) std::fill_n(packed_a(call).row(row), words_, 0.0F);
      }
    });

    for (int worker = 0; worker < workers_; ++worker) {
      std::fill_n(scratch_of(call, worker) + maxima_at_, experts_, 0.0F);
    }
    // Each task packs its columns anew, so an expert's rows are cut only to keep workers busy.
    const int64_t across = fused::blocks_in(n_, columns_);
    const std::vector<fused::RowTile> joined = join_tiles(*tiles, rows * across / workers_ / 2);
    parallel_tasks(workers_, std::ssize(joined) * across, [&](int64_t task, int worker) {
      const int64_t first = task % across * columns_;
      run_task({call, joined[task / across], first, std::min(columns_, n_ - first),
                scratch_of(call, worker)});
    });
    store_maxima(call, joined);
    return {};
  }

 private:
  Matrix packed_a(const Call& call) const {
    return {reinterpret_cast<float*>(call.scratch), stride_};
  }
  float* scratch_of(const Call& call, int worker) const {
    return reinterpret_cast<float*>(call.scratch) + own_at_ + worker * own_.floats();
  }

  void pack_row(const Call& call, const Dequantizer& from, int64_t batch, int64_t row,
                float* to) const {
    alignas(64) float run[longest_run];
    for (int64_t first = 0; first < k_; first += longest_run) {
      const int64_t index[] = {batch, row, first};
      const int64_t count = std::min(longest_run, k_ - first);
      from.read(call, index, 2, count, run);
      multiplier_.pack_row(run, count, to + multiplier_.words_for(first));
    }
  }

  void run_task(const Task& task) const {
    const Panels panels{task.scratch + panels_at_, stride_ * panel_width};
    const Matrix staged{task.scratch + staged_at_, stride_};
    for (int64_t column = 0; column < task.columns; column += panel_width) {
      for (int64_t i = 0; i < panel_width; ++i) {
        pack_row(task.call, b_, task.tile.expert, task.first_column + column + i, staged.row(i));
      }
      multiplier_.rows_to_columns(staged, words_, panels.at(0, column));
    }

    int64_t scale_offsets[most_columns / 2] = {};
    for (int64_t j = 0; by_columns_ && j < task.columns / 2; ++j) {
      scale_offsets[j] = column_scale(task, 0, j) - column_scale(task, 0, 0);
    }
    const Multiplier::Turn turn(multiplier_);
    const Matrix c{task.scratch + c_at_, columns_};
    for (int64_t row = 0; row < task.tile.rows; row += block_rows) {
      const int64_t rows = std::min(block_rows, task.tile.rows - row);
      for (int64_t word = 0; word < words_; word += depth_step) {
        multiplier_.multiply({packed_a(task.call).at(task.tile.first_row + row, word),
                              panels.at(word, 0), c, rows, task.columns,
                              std::min(depth_step, words_ - word),
                              word == 0 ? Into::REPLACE : Into::ADD});
      }
      finish_rows(task, row, rows);
      if (by_columns_) finish_columns(task, row, rows, scale_offsets);
    }
  }

  int64_t column_scale(const Task& task, int64_t row, int64_t column) const {
    return fused::column_scale_offset(*node_.output("Scale_col"), block_size_, task.tile, row,
                                      task.first_column / 2 + column);
  }

  void write(const Call& call, const Tensor& to, int64_t row, int64_t column, int64_t count,
             const float* from) const {
    runs_.write(to.type, call[to], row * to.strides[1] + column * to.strides[2], to.strides[2],
                count, from);
  }

  /// Stores C and D, and leaves D's rows unrounded in the scratch.
  void finish_rows(const Task& task, int64_t first_row, int64_t rows) const {
    const Call& call = task.call;
    const Tensor& c_tensor = *node_.output("C");
    const Tensor& d_tensor = *node_.output("D");
    const Tensor* probs = node_.input("Prob");
    const float alpha = fused::real_at(node_.input("Alpha"), call.data, task.tile.expert);
    const float norm_const = fused::real_at(node_.input("Norm_const"), call.data);
    const int64_t count = task.columns / 2;
    for (int64_t i = 0; i < rows; ++i) {
      const int64_t index[] = {0, task.tile.first_row + first_row + i, task.first_column / 2};
      float* c = task.scratch + c_at_ + i * columns_;
      float* d = task.scratch + d_at_ + i * count;
      kernels_.multiply_blocks(c, task.columns, task.columns, &alpha);
      write(call, c_tensor, index[1], task.first_column, task.columns, c);
      kernels_.swiglu(c, count, granule, fused::real_at(probs, call.data, index[1]), d);
      if (by_rows_ && row_scales_) {
        d = std::copy_backward(d, d + count, c + count);
        by_rows_->along(d, count, block_size_, norm_const, row_scales_->run(call, index, 2));
      }
      write(call, d_tensor, index[1], index[2], count, d);
    }
    float largest = 0;
    kernels_.block_maxima(task.scratch + d_at_, rows * count, rows * count, &largest);
    kernels_.raise_maxima(&largest, 1, task.scratch + maxima_at_ + task.tile.expert);
  }

  void finish_columns(const Task& task, int64_t first_row, int64_t rows,
                      const int64_t* scale_offsets) const {
    const float norm_const = fused::real_at(node_.input("Norm_const"), task.call.data);
    const Tensor& d_col = *node_.output("D_col");
    const Matrix d{task.scratch + d_at_, task.columns / 2};
    for (int64_t i = 0; by_columns_ && i < rows; i += block_size_) {
      const ScaleRun scales{task.call[*node_.output("Scale_col")],
                            column_scale(task, first_row + i, 0), scale_offsets};
      by_columns_->across(d.row(i), std::min(block_size_, rows - i), d.stride, d.stride, norm_const,
                          scales);
    }
    for (int64_t i = 0; i < rows; ++i) {
      write(task.call, d_col, task.tile.first_row + first_row + i, task.first_column / 2, d.stride,
            d.row(i));
    }
  }

  void store_maxima(const Call& call, const std::vector<fused::RowTile>& tiles) const {
    const Tensor* amax = node_.output("Amax");
    if (!amax) return;
    float* maxima = scratch_of(call, 0) + maxima_at_;
    for (int worker = 1; worker < workers_; ++worker) {
      kernels_.raise_maxima(scratch_of(call, worker) + maxima_at_, experts_, maxima);
    }
    const auto store = [&](int64_t expert, double value) {
      store_element(amax->type, call[*amax], expert * amax->strides[0], value);
    };
    for (int64_t expert = 0; expert < experts_; ++expert) store(expert, -HUGE_VAL);
    for (const fused::RowTile& tile : tiles) store(tile.expert, maxima[tile.expert]);
  }

  const Node& node_;
  const Isa isa_ = chosen_isa();
  const Runs& runs_ = runs_for(isa_);
  const Kernels& kernels_ = kernels_for(isa_);
  const int64_t block_size_, experts_, n_, k_;
  const Multiplier multiplier_;
  const Dequantizer a_, b_;
  const int64_t words_, stride_, columns_;
  std::optional<ScaleTable> row_scales_;
  std::optional<Quantizer> by_rows_, by_columns_;
  int workers_;
  ScratchPlan all_, own_;
  int64_t own_at_, panels_at_, staged_at_, c_at_, d_at_, maxima_at_;
};

}  // namespace
}  // namespace grouped

Built build_grouped_gemm(const Node& node) {
  if (node.integer("block_columns") != granule || granule % node.integer("block_size") != 0 ||
      node.integer("tile_rows") % granule != 0) {
    return declined(
        "it takes gates in 32s, tiles of a multiple of 32 rows, and blocks that divide 32");
  }
  for (const auto& [port, tensor] : node.outputs) {
    if (port.starts_with("Scale_")) {
      if (const Outcome<> fits = Quantizer::check_scale_type(tensor->type); !fits) {
        return fits.error();
      }
    }
    if (const Outcome<> fits = check_whole_bytes(port, *tensor); !fits) return fits.error();
  }
  auto kernel = std::make_unique<grouped::GroupedKernel>(node);
  if (kernel->is_too_large()) return declined("its operands are too large to pack");
  return {std::move(kernel)};
}

}  // namespace crosswarp::graph::cpu::fused_api
