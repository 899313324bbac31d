#include "cpu/onednn/matmul_streamed.h"

#include <algorithm>
#include <atomic>

#include "cpu/threads.h"

namespace crosswarp::graph::cpu::onednn {
namespace streaming {
namespace {

/// The columns of the result that a thread takes at a time.
constexpr int64_t task_columns = 64;
/// With more, turning the result round costs more than packing the weights.
constexpr int64_t most_rows = 256;

class StreamedKernel final : public Kernel {
 public:
  StreamedKernel(const Program& program, const Nodes& nodes, const MatmulPattern& pattern,
                 TileRequest request, TiledProduct product)
      : a_(*pattern.matmul->input("A")),
        sources_(pattern.sources),
        request_(std::move(request)),
        product_(std::move(product)),
        results_(program, nodes, pattern) {}

  size_t scratch_bytes() const override {
    return product_.panel_bytes() + request_.threads * own_bytes();
  }
  std::string describe() const override {
    return product_.describe() + " with B streamed" + results_.describe() + ", " +
           describe_workers(request_.threads);
  }

  Outcome<> run(const Call& call) const override {
    const Matrix rows{a_.type, call[a_], 0, a_.strides.back(), a_.strides[a_.dims.size() - 2]};
    product_.pack({.b = {&rows, 1}, .columns = request_.m, .depth = request_.k}, 0, call.scratch);
    std::atomic<bool> has_failed = false;
    parallel_tasks(request_.threads, blocks_of(request_.n, task_columns),
                   [&](int64_t task, int worker) {
                     std::byte* own = call.scratch + product_.panel_bytes() + worker * own_bytes();
                     if (!run_columns(call, task * task_columns, own)) has_failed = true;
                   });
    if (has_failed) return run_failure();
    return {};
  }

 private:
  int64_t row_floats() const { return request_.sources * task_columns; }
  size_t own_bytes() const { return product_.scratch_bytes() + 4 * request_.m * row_floats(); }

  bool run_columns(const Call& call, int64_t column, std::byte* scratch) const {
    const int64_t columns = std::min(task_columns, request_.n - column);
    auto* sums = reinterpret_cast<float*>(scratch + product_.scratch_bytes());
    for (int64_t i = 0; i < request_.sources; ++i) {
      const Tensor& b = *sources_[i].b;
      const Matrix weights{b.type, call[b], 0, request_.k, 1};
      const Tile tile{.a = weights.from(sources_[i].first_column + column, 0),
                      .rows = columns,
                      .columns = request_.m,
                      .depth = request_.k,
                      .panel = call.scratch};
      const auto turn = [&](const Strip& strip) {
        kernels_.transpose(strip.values, 4 * strip.row_stride, strip.rows, request_.m,
                           sums + i * task_columns + strip.first_row, 4 * row_floats());
      };
      if (!product_.multiply(tile, columns, scratch, turn)) return false;
    }
    results_.store(call, {0, request_.m, sums, row_floats(), task_columns}, 0, column, columns);
    return true;
  }

  const Tensor& a_;
  std::vector<Source> sources_;
  TileRequest request_;
  TiledProduct product_;
  MatmulResults results_;
  const Kernels& kernels_ = kernels_for(chosen_isa());
};

}  // namespace
}  // namespace streaming

bool suits_streaming(const MatmulPattern& pattern, const TileRequest& request) {
  const auto lies_well = [&](const Source& source) {
    const Dims& strides = source.b->strides;
    return source.b->type == request.type && strides.back() == request.k &&
           strides[strides.size() - 2] == 1;
  };
  // A panel is at least 32 wide, which only a matrix unit multiplies as fast as memory feeds it.
  const bool is_fast_enough =
      request.m > 16 || (request.type != DataType::FLOAT && has_matrix_unit());
  return chosen_isa() >= Isa::AVX512 && request.batch == 1 && !request.has_varying_rows &&
         request.k % 32 == 0 && streaming::task_columns % request.column_multiple == 0 &&
         is_fast_enough && request.m <= std::min(request.k, streaming::most_rows) &&
         2 * request.m <= request.n &&
         packed_bytes(request.type, round_up(request.m, 32) * request.k) <= panel_budget_bytes() &&
         std::ranges::all_of(pattern.sources, lies_well);
}

BuiltKernel build_streamed(const Program& program, const Nodes& nodes, const MatmulPattern& pattern,
                           const TileRequest& request) {
  constexpr int64_t unlimited = 30;
  Outcome<TiledProduct> product = TiledProduct::make(
      {.type = request.type,
       .batch = 1,
       .m = streaming::task_columns,
       .n = request.m,
       .k = request.k,
       .choices = {{KnobType::TILE_N, unlimited}, {KnobType::TILEK, unlimited}}});
  if (!product) return product.error();
  return {std::make_unique<streaming::StreamedKernel>(program, nodes, pattern, request,
                                                      std::move(*product))};
}

}  // namespace crosswarp::graph::cpu::onednn
