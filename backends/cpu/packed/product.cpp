// Rows times packed weights. A row is one of a matrix, or the window of one pixel of a convolution.
//
// A task is a block of rows, which stays in the second-level cache, times a panel of columns. The
// weights lie in the order of their use, so each piece is fetched while the last is multiplied.
#include "cpu/attention/tiles.h"
#include "cpu/onednn/convolution.h"
#include "cpu/onednn/kernels.h"
#include "cpu/onednn/tiles.h"
#include "cpu/packed/products.h"
#include "cpu/packed/shares.h"
#include "cpu/packed/weights.h"
#include "cpu/runs.h"
#include "cpu/threads.h"

namespace crosswarp::graph::cpu::packed {
namespace rows {
namespace {

using onednn::blocks_of;
using onednn::round_up;

constexpr int64_t panel_columns = 64;
/// So many words of a strip are multiplied by all of a block's rows before the next ones.
constexpr int64_t most_chunk_words = 256;

/// Either kind of node, as a convolution over two axes.
struct Problem {
  const Tensor* first;
  const Tensor* weights;
  size_t column_axis;
  int64_t rows, columns;
  Windows windows;
  /// Of the weights: a column, a channel, a line of the window and a tap in that line.
  Dims strides;
  int64_t first_weight = 0;
  /// Set if the first factor must be copied, to this layout, before the rows can be found in it.
  std::optional<onednn::Layout> staged;

  /// Whether each row is one pixel, and the next row is the next pixel.
  bool is_plain() const {
    return std::ranges::all_of(std::array{windows.down, windows.across}, [](const auto& axis) {
      return axis.taps == 1 && axis.stride == 1 && axis.padding == 0 && axis.inputs == axis.outputs;
    });
  }
};

Problem matmul_problem(const Node& node) {
  const Tensor &a = *node.input("A"), &b = *node.input("B");
  const size_t last = a.dims.size() - 1;
  const int64_t depth = a.dims[last], rows = volume(a.dims) / depth;
  const std::optional<int64_t> stride = row_stride_of(a, a.dims, last);
  Problem problem{&a, &b, last, rows, b.dims[last]};
  problem.windows = {{}, {rows, rows}, depth, stride.value_or(depth)};
  problem.strides = {b.strides[last], b.strides[last - 1], 0, 0};
  if (!stride) problem.staged = {DataType::FLOAT, a.dims, row_major_strides(a.dims)};
  return problem;
}

Problem convolution_problem(const Node& node) {
  const onednn::Convolution convolution(node);
  const Tensor &x = convolution.first, &y = convolution.result;
  const Dims& strides = convolution.taps.strides;
  const auto axis = [&](size_t i) {
    const onednn::Window& window = convolution.window;
    return Windows::Axis{x.dims[i + 2],    y.dims[i + 2],      convolution.filter.dims[i + 2],
                         window.stride[i], window.dilation[i], window.pre_padding[i]};
  };
  const bool has_lines = x.dims.size() == 4;
  Problem problem{&x, &convolution.filter, 1, volume(y.dims) / y.dims[1], y.dims[1]};
  problem.windows = {has_lines ? axis(0) : Windows::Axis{}, axis(has_lines ? 1 : 0), x.dims[1],
                     x.dims[1]};
  problem.strides = {strides[0], strides[1], has_lines ? strides[2] : 0, strides.back()};
  problem.first_weight = convolution.first_tap;
  const onednn::Layout wanted = onednn::channels_last(DataType::FLOAT, x.dims);
  if (x.type != wanted.type || !has_strides(onednn::layout_of(x), wanted.strides)) {
    problem.staged = wanted;
  }
  return problem;
}

class ProductKernel final : public Kernel {
 public:
  ProductKernel(const Program& program, const Nodes& nodes, Problem problem, Unit unit)
      : problem_(std::move(problem)),
        unit_(unit),
        multiplier_(unit == Unit::FLOATS ? kernels_for(isa_).floats : kernels_for(isa_).pairs),
        outlet_(program, nodes, problem_.column_axis) {
    const Windows& windows = problem_.windows;
    const int64_t depth = windows.depth();
    words_ = unit == Unit::FLOATS ? depth : blocks_of(depth, 2);
    if (unit == Unit::TILES) words_ = round_up(words_, attention::panel_width);
    strip_columns_ = unit == Unit::TILES ? attention::panel_width : multiplier_.strip_columns;
    gathers_ = unit != Unit::FLOATS || !problem_.is_plain();
    // An odd number of cache lines spreads the rows over all the sets of the cache.
    row_stride_ = gathers_ ? (blocks_of(words_, max_lanes) | 1) * max_lanes : windows.pixel_stride;
    // One row takes as long as a few, since the weights come from memory.
    threads_ = onednn::team_for(static_cast<double>(std::max(problem_.rows, group_rows)) * depth *
                                problem_.columns);
    cut_rows();
    if (problem_.staged)
      stage_.emplace(onednn::layout_of(*problem_.first), *problem_.staged, threads_);
    const Dims form{static_cast<int64_t>(unit), strip_columns_,    problem_.columns,
                    windows.channels,           windows.down.taps, windows.across.taps,
                    problem_.first_weight};
    // Two more panels are never touched, and keep the addresses that are fetched ahead inside.
    weights_ = Weights::of(*problem_.weights, "strips" + to_text(form) + to_text(problem_.strides),
                           4 * (panels() + 2) * panel_columns * words_);
  }

  size_t scratch_bytes() const override { return staged_bytes() + 4 * own_floats() * threads_; }

  std::string describe() const override {
    constexpr std::array units{"FLOAT", "BFLOAT16", "BFLOAT16 on AMX"};
    return std::string("weights packed once, in ") + units.at(static_cast<size_t>(unit_)) +
           ", blocks of " + std::to_string(block_rows_) + " rows" + outlet_.describe() + ", " +
           describe_workers(threads_);
  }

  Outcome<> run(const Call& call) const override {
    const float* weights = weights_->get([&](float* to) { pack(call[*problem_.weights], to); });
    if (stage_) stage_->run(call[*problem_.first], 0, call.scratch);
    const auto* images = static_cast<const float*>(stage_ ? call.scratch : call[*problem_.first]);
    parallel_shares(threads_, blocks_ * panels(), [&](Shares::Taker tasks, int worker) {
      float* sums = reinterpret_cast<float*>(call.scratch + staged_bytes()) + worker * own_floats();
      float* gathered = sums + block_rows_ * panel_columns;
      use_tiles(true);
      for (int64_t task = 0, held = -1; (task = tasks.next()) >= 0;) {
        const int64_t block = task / panels(), column = task % panels() * panel_columns;
        const int64_t row = first_row(block), count = first_row(block + 1) - row;
        if (gathers_ && std::exchange(held, block) != block) {
          multiplier_.gather(problem_.windows, images, row, count, words_, gathered, row_stride_);
        }
        const Outlet::Area area{row, count, column,
                                std::min(panel_columns, problem_.columns - column)};
        const float* panel = weights + column * words_;
        if (unit_ == Unit::TILES) {
          multiply_in_tiles(call, area, gathered, panel, sums);
        } else {
          multiply(call, area, gathers_ ? gathered : images + row * row_stride_, panel, sums);
        }
      }
      use_tiles(false);
    });
    return {};
  }

 private:
  int64_t panels() const { return blocks_of(problem_.columns, panel_columns); }
  int64_t row_unit() const { return unit_ == Unit::TILES ? attention::granule : group_rows; }
  int64_t first_row(int64_t block) const {
    const int64_t units = start_of_part(block, blocks_, blocks_of(problem_.rows, row_unit()));
    return std::min(units * row_unit(), problem_.rows);
  }
  int64_t own_floats() const {
    return block_rows_ * (panel_columns + (gathers_ ? row_stride_ : 0));
  }
  size_t staged_bytes() const {
    return stage_ ? onednn::packed_bytes(DataType::FLOAT, volume(problem_.first->dims)) : 0;
  }

  /// Weights that stay in the cache want short blocks, whose results then lie close together.
  /// Others are read again for each block, which is therefore as tall as the cache allows.
  void cut_rows() {
    constexpr int64_t short_block = 48, middle_block = 72, tall_block = 512;
    const int64_t budget = onednn::panel_budget_bytes() / 4;
    weights_stay_ = words_ * panels() * panel_columns <= budget / 2;
    // Vectors are slow enough for memory to keep up, and can leave more of the cache to a sibling.
    const int64_t fitting = budget / words_ / (unit_ == Unit::TILES ? 1 : 2);
    const int64_t most =
        weights_stay_ ? short_block : std::clamp(fitting, middle_block, tall_block);
    const int64_t units = blocks_of(problem_.rows, row_unit());
    blocks_ = count_blocks(units, most / row_unit(), panels(), threads_);
    block_rows_ = blocks_of(units, blocks_) * row_unit();
  }

  /// One strip as floats. What lies beyond the last column stays, as its sums are never stored.
  void copy_strip(void* weights, int64_t column, float* to) const {
    const Windows& windows = problem_.windows;
    const Dims& strides = problem_.strides;
    const int64_t columns = std::min(strip_columns_, problem_.columns - column);
    for (int64_t tap = 0; tap < windows.down.taps * windows.across.taps; ++tap) {
      const int64_t offset = problem_.first_weight + column * strides[0] +
                             tap / windows.across.taps * strides[2] +
                             tap % windows.across.taps * strides[3];
      copy_matrix(isa_, {problem_.weights->type, weights, offset, strides[1], strides[0]},
                  onednn::Matrix{DataType::FLOAT, to, tap * windows.channels * strip_columns_,
                                 strip_columns_, 1},
                  windows.channels, columns);
    }
  }

  void pack(void* weights, float* to) const {
    const int64_t depth = problem_.windows.depth();
    const int64_t elements = unit_ == Unit::FLOATS ? 0 : depth * strip_columns_;
    std::vector<float> floats(threads_ * elements);
    std::vector<uint16_t> halves(threads_ * elements);
    const int64_t strips = blocks_of(problem_.columns, strip_columns_);
    parallel_for(threads_, strips, [&](int64_t begin, int64_t end, int worker) {
      for (int64_t strip = begin; strip < end; ++strip) {
        float* words = to + strip * strip_columns_ * words_;
        float* wide = unit_ == Unit::FLOATS ? words : floats.data() + worker * elements;
        copy_strip(weights, strip * strip_columns_, wide);
        if (unit_ == Unit::FLOATS) continue;
        uint16_t* narrow = halves.data() + worker * elements;
        runs_for(isa_).write(DataType::BFLOAT16, narrow, 0, 1, elements, wide);
        onednn::kernels_for(isa_).pair_rows(narrow, 2 * strip_columns_, depth, strip_columns_,
                                            words, 4 * strip_columns_);
      }
    });
  }

  void multiply(const Call& call, const Outlet::Area& area, const float* rows, const float* panel,
                float* sums) const {
    const int64_t chunk = blocks_of(words_, blocks_of(words_, most_chunk_words));
    for (int64_t column = 0; column < area.columns; column += strip_columns_) {
      for (int64_t word = 0; word < words_; word += chunk) {
        const int64_t words = std::min(chunk, words_ - word);
        const float* strip = panel + column * words_ + word * strip_columns_;
        // Where the weights are in the cache already, the next block's rows are what is missing.
        const bool wants_rows = weights_stay_ && !gathers_ && row_stride_ == words_ &&
                                area.row + area.rows + 2 * panel_columns <= problem_.rows;
        const float* ahead = wants_rows ? rows + area.rows * words_ + word * strip_columns_
                                        : strip + words * strip_columns_;
        const bool is_last = word + words == words_ && column + strip_columns_ >= area.columns;
        const auto part = [&](int64_t first, int64_t count) {
          return Outlet::Area{area.row + first, count, area.column, area.columns};
        };
        multiply_groups(
            multiplier_,
            {rows + word, row_stride_, strip, words, sums + column, panel_columns, word > 0, ahead},
            area.rows,
            [&](int64_t first, int64_t count) {
              if (is_last) outlet_.fetch(call, part(first, count));
            },
            [&](int64_t first, int64_t count) {
              if (!is_last) return;
              outlet_.store(call, part(first, count),
                            {sums + first * panel_columns, panel_columns});
            });
      }
    }
  }

#if defined(__x86_64__)
  void use_tiles(bool starts) const {
    if (unit_ == Unit::TILES) starts ? attention::configure_amx() : attention::release_amx();
  }

  void multiply_in_tiles(const Call& call, const Outlet::Area& area, const float* rows,
                         const float* panel, float* sums) const {
    constexpr int64_t granule = attention::granule;
    // Each call fetches its share of the next panel.
    const int64_t share = blocks_of(granule, blocks_of(area.rows, granule));
    int64_t fetched = 0;
    for (int64_t first = 0; first < area.rows; first += granule) {
      const Outlet::Area part{area.row + first, std::min(granule, area.rows - first), area.column,
                              area.columns};
      outlet_.fetch(call, part);
      for (int64_t column = 0; column < area.columns; column += granule) {
        multiply_tiles({rows + first * row_stride_, row_stride_, panel + column * words_, words_,
                        sums + column, panel_columns, false,
                        panel + (panel_columns + fetched) * words_, weights_stay_ ? 0 : 4 * share},
                       part.rows);
        fetched = std::min(fetched + share, panel_columns);
      }
      outlet_.store(call, part, {sums, panel_columns});
    }
  }
#else
  void use_tiles(bool) const {}
  void multiply_in_tiles(const Call&, const Outlet::Area&, const float*, const float*,
                         float*) const {}
#endif

  Isa isa_ = chosen_isa();
  Problem problem_;
  Unit unit_;
  const Multiplier& multiplier_;
  Outlet outlet_;
  std::optional<onednn::Copy> stage_;
  std::shared_ptr<Weights> weights_;
  bool gathers_ = false, weights_stay_ = false;
  int64_t words_ = 0, strip_columns_ = 0, row_stride_ = 0, blocks_ = 1, block_rows_ = 0;
  int threads_ = 1;
};

}  // namespace
}  // namespace rows

int64_t count_blocks(int64_t rows, int64_t most_rows, int64_t panels, int threads) {
  constexpr int64_t tasks_to_even_out = 8;
  int64_t blocks = onednn::blocks_of(rows, most_rows);
  while (blocks < rows && blocks * panels % threads != 0 &&
         blocks * panels < tasks_to_even_out * threads) {
    ++blocks;
  }
  return blocks;
}

std::unique_ptr<Kernel> build_product(const Program& program, const Nodes& nodes, Unit unit) {
  const Node& node = *nodes[0];
  return std::make_unique<rows::ProductKernel>(
      program, nodes,
      node.op == Op::MATMUL ? rows::matmul_problem(node) : rows::convolution_problem(node), unit);
}

}  // namespace crosswarp::graph::cpu::packed
