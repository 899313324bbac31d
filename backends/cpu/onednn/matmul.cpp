// MATMUL. One with packed operands and nothing fused is a single call of oneDNN. Any other is cut
// into tiles, which the threads take in turn.
#include <algorithm>
#include <array>
#include <atomic>
#include <utility>

#include "cpu/onednn/matmul_streamed.h"
#include "cpu/threads.h"

namespace crosswarp::graph::cpu::onednn {
namespace multiplying {
namespace {

constexpr std::array<std::string_view, 3> override_ports{"M_override", "N_override", "K_override"};

/// Floats hold any sum of this many products of bytes.
constexpr int64_t exact_depth = 256;

int64_t matrices_in(const Dims& dims) { return volume({dims.begin(), dims.end() - 2}); }

/// Where the tensor's matrix for one of the result's batches starts.
int64_t batch_offset(const Tensor& tensor, const Dims& result_dims, int64_t batch) {
  int64_t offset = 0;
  for (size_t back = 3; back <= tensor.dims.size(); ++back) {
    const size_t axis = tensor.dims.size() - back;
    const int64_t size = result_dims[result_dims.size() - back];
    if (tensor.dims[axis] > 1) offset += batch % size * tensor.strides[axis];
    batch /= size;
  }
  return offset;
}

/// The tensor as [batch, rows, columns], if its matrices are packed and follow one another.
std::optional<Layout> as_packed_stack(const Tensor& tensor) {
  const size_t rank = tensor.dims.size();
  const int64_t rows = tensor.dims[rank - 2], columns = tensor.dims[rank - 1];
  Dims strides = row_major_strides(tensor.dims);
  if (!has_strides(layout_of(tensor), strides)) {
    strides[rank - 2] = 1;
    strides[rank - 1] = rows;
  }
  // oneDNN counts some offsets in 32 bits.
  if (!has_strides(layout_of(tensor), strides) || span_bytes(tensor) > INT32_MAX) return {};
  return Layout{tensor.type,
                {matrices_in(tensor.dims), rows, columns},
                {rows * columns, strides[rank - 2], strides[rank - 1]}};
}

/// The node as oneDNN takes it whole, if it does.
std::optional<Product> as_whole_product(const Nodes& nodes) {
  const Node& node = *nodes[0];
  if (nodes.size() > 1 || has_overrides(node)) return {};
  const DataType type = working_type(factors_of_matmul(node));
  std::optional<Layout> a = as_packed_stack(*node.input("A"));
  std::optional<Layout> b = as_packed_stack(*node.input("B"));
  std::optional<Layout> c = as_packed_stack(*node.output("C"));
  if (!a || !b || !c || (a->type != type && type != DataType::INT8) || b->type != type ||
      !is_written_directly(c->type, type) || c->strides[2] != 1 || a->dims[0] != c->dims[0]) {
    return {};
  }
  if (b->dims[0] == 1 && (a->strides[2] == 1 || a->dims[0] == 1)) {
    for (Layout* layout : {&*a, &*b, &*c}) {
      layout->dims = {layout->dims[0] * layout->dims[1], layout->dims[2]};
      layout->strides.erase(layout->strides.begin());
    }
  } else if (b->dims[0] != c->dims[0]) {
    return {};
  }
  return Product{.first = *a, .second = *b, .result = *c};
}

class WholeKernel final : public Kernel {
 public:
  WholeKernel(const Node& node, Primitive primitive, int threads)
      : a_(*node.input("A")),
        b_(*node.input("B")),
        c_(*node.output("C")),
        primitive_(std::move(primitive)),
        threads_(threads) {}

  size_t scratch_bytes() const override { return primitive_.scratch_bytes(); }
  std::string describe() const override {
    return primitive_.routine() + " in " + std::string(name_of(b_.type)) + ", one call, " +
           describe_workers(threads_);
  }
  Outcome<> run(const Call& call) const override {
    if (!primitive_.run({call[a_], call[b_], call[c_]}, call.scratch)) return run_failure();
    return {};
  }

 private:
  const Tensor &a_, &b_, &c_;
  Primitive primitive_;
  int threads_;
};

class TiledKernel final : public Kernel {
 public:
  TiledKernel(const Program& program, const Nodes& nodes, MatmulPattern pattern,
              const TileRequest& request, TiledProduct product)
      : pattern_(std::move(pattern)),
        dims_(pattern_.sources[0].product->dims),
        request_(request),
        product_(std::move(product)),
        results_(program, nodes, pattern_),
        a_(*pattern_.matmul->input("A")) {
    workers_ = static_cast<int>(std::min<int64_t>(request.threads, tiles()));
    // Each panel reads all of A, which is best converted just once.
    if (panels() > 1 && (a_.type != product_.type() || a_.strides.back() != 1)) {
      converted_a_ = {
          .type = product_.type(), .dims = a_.dims, .strides = row_major_strides(a_.dims)};
      convert_a_.emplace(layout_of(a_), layout_of(converted_a_), request.threads);
    }
  }

  size_t scratch_bytes() const override {
    return workers_ * product_.scratch_bytes() +
           (convert_a_ ? packed_bytes(converted_a_.type, volume(a_.dims)) : 0);
  }

  std::string describe() const override {
    return product_.describe() + results_.describe() + ", " + describe_workers(workers_);
  }

  Outcome<> run(const Call& call) const override {
    if (Outcome<> checked = check_overrides(call); !checked) return checked;
    void* a = call[a_];
    if (convert_a_) {
      a = call.scratch + workers_ * product_.scratch_bytes();
      convert_a_->run(call[a_], 0, a);
    }
    std::atomic<bool> has_failed = false;
    parallel_tasks(workers_, tiles(), [&](int64_t tile, int worker) {
      if (!run_tile(call, a, tile, call.scratch + worker * product_.scratch_bytes())) {
        has_failed = true;
      }
    });
    if (has_failed) return run_failure();
    return {};
  }

 private:
  int64_t panels() const { return blocks_of(request_.n, product_.columns()); }
  int64_t row_blocks() const { return blocks_of(request_.m, product_.rows()); }
  int64_t tiles() const { return request_.batch * panels() * row_blocks(); }

  /// M, N and K of one batch.
  std::array<int64_t, 3> sizes_of(const Call& call, int64_t batch) const {
    std::array sizes{request_.m, request_.n, request_.k};
    for (size_t i = 0; i < sizes.size() && request_.has_varying_rows; ++i) {
      const Tensor* given = pattern_.matmul->input(override_ports[i]);
      if (!given) continue;
      sizes[i] = load_integer(given->type, call[*given], batch_offset(*given, dims_, batch));
    }
    return sizes;
  }

  Outcome<> check_overrides(const Call& call) const {
    const std::array declared{request_.m, request_.n, request_.k};
    for (int64_t batch = 0; batch < request_.batch && request_.has_varying_rows; ++batch) {
      const std::array sizes = sizes_of(call, batch);
      for (size_t i = 0; i < sizes.size(); ++i) {
        if (sizes[i] >= 0 && sizes[i] <= declared[i]) continue;
        return bad_entry(*pattern_.matmul, override_ports[i], sizes[i], batch,
                         "give a size from 0 to " + std::to_string(declared[i]));
      }
    }
    return {};
  }

  Matrix matrix_of(const Tensor& tensor, void* data, int64_t batch) const {
    return {tensor.type, data, batch_offset(tensor, dims_, batch), tensor.strides[dims_.size() - 2],
            tensor.strides.back()};
  }

  /// For an INT32 result that floats cannot hold: adds up products of `exact_depth` at a time.
  bool sum_integers(const Tile& tile, const Matrix& c, std::byte* scratch) const {
    for (int64_t k = 0; k < a_.dims.back(); k += exact_depth) {
      const Matrix b = tile.b[0].from(k, 0);
      const Tile part{tile.a.from(0, k), nullptr,      {&b, 1},
                      tile.rows,         tile.columns, std::min(exact_depth, a_.dims.back() - k)};
      const auto add = [&](const Strip& strip) {
        for (int64_t r = 0; r < strip.rows; ++r) {
          int32_t* sums = static_cast<int32_t*>(c.data) + c.from(strip.first_row + r, 0).offset;
          for (int64_t i = 0; i < tile.columns; ++i) {
            int32_t& sum = sums[i * c.column_stride];
            sum = (k == 0 ? 0 : sum) + static_cast<int32_t>(strip.values[r * strip.row_stride + i]);
          }
        }
      };
      if (!product_.multiply(part, tile.rows, scratch, add)) return false;
    }
    return true;
  }

  bool run_tile(const Call& call, void* a, int64_t index, std::byte* scratch) const {
    const int64_t batch = index / panels() / row_blocks();
    const int64_t row = index / panels() % row_blocks() * product_.rows();
    const int64_t column = index % panels() * product_.columns();
    const int64_t rows = std::min(product_.rows(), request_.m - row);
    const int64_t columns = std::min(product_.columns(), request_.n - column);
    const std::array<int64_t, 3> sizes = sizes_of(call, batch);

    std::array<Matrix, Results::max_sources> b{};
    for (size_t i = 0; i < pattern_.sources.size(); ++i) {
      const Source& source = pattern_.sources[i];
      b[i] = matrix_of(*source.b, call[*source.b], batch).from(0, source.first_column + column);
    }
    const Tile tile{matrix_of(convert_a_ ? converted_a_ : a_, a, batch).from(row, 0),
                    nullptr,
                    b,
                    rows,
                    std::clamp<int64_t>(sizes[1] - column, 0, columns),
                    sizes[2]};
    if (request_.k < a_.dims.back())
      return sum_integers(tile, matrix_of(c_, call[c_], batch).from(row, column), scratch);
    return product_.multiply(tile, sizes[0] - row, scratch, [&](const Strip& strip) {
      for (int64_t r = 0; r < strip.rows && request_.has_varying_rows; ++r) {
        float* line = strip.values + r * strip.row_stride;
        const int64_t filled = row + strip.first_row + r < sizes[0] ? tile.columns : 0;
        std::fill(line + filled, line + columns, padding_);
      }
      results_.store(call, strip, batch * request_.m + row + strip.first_row, column, columns);
    });
  }

  MatmulPattern pattern_;
  Dims dims_;
  TileRequest request_;
  TiledProduct product_;
  MatmulResults results_;
  const Tensor& a_;
  const Tensor& c_ = *pattern_.matmul->output("C");
  Tensor converted_a_;
  std::optional<Copy> convert_a_;
  float padding_ = static_cast<float>(pattern_.matmul->real("padding"));
  int workers_ = 1;
};

/// Whether all the batches share one B, and A's rows run on from each to the next.
bool is_one_tall_product(const Node& matmul) {
  const Tensor& a = *matmul.input("A");
  Dims strides = a.strides;
  for (size_t axis = strides.size() - 2; axis-- > 0;) {
    strides[axis] = strides[axis + 1] * a.dims[axis + 1];
  }
  return matrices_in(matmul.input("B")->dims) == 1 && has_strides(layout_of(a), strides) &&
         !has_overrides(matmul);
}

TileRequest request_for(const MatmulPattern& pattern) {
  const Node& matmul = *pattern.matmul;
  const Dims& dims = pattern.sources[0].product->dims;
  const Factors factors = factors_of_matmul(matmul);
  TileRequest request{real_working_type(factors), matrices_in(dims), dims[dims.size() - 2],
                      dims.back(), factors.depth};
  if (is_one_tall_product(matmul)) request.m *= std::exchange(request.batch, 1);
  request.sources = std::ssize(pattern.sources);
  if (pattern.swiglu) request.column_multiple = 2 * pattern.swiglu->integer("block_columns");
  request.has_varying_rows = has_overrides(matmul);
  request.threads = team_for(static_cast<double>(volume(dims)) * request.k * request.sources);
  constexpr double tiny_vector_steps = 1024;
  request.is_tiny = static_cast<double>(request.batch * request.m) * request.k * request.sources *
                        round_up(request.n, 32) <=
                    tiny_vector_steps * lanes_of(chosen_isa());
  return request;
}

BuiltKernel build_whole(const Node& node, const Product& product, int threads) {
  Outcome<Primitive> primitive = Primitive::of(product, threads);
  if (!primitive) return primitive.error();
  if (primitive->is_slow()) return declined("oneDNN has only its plain loops for it");
  return {std::make_unique<WholeKernel>(node, std::move(*primitive), threads)};
}

class MatmulEngine final : public Engine {
 public:
  std::string name() const override { return "onednn_matmul"; }
  bool handles(Op op) const override { return op == Op::MATMUL; }

  Outcome<Claim> claim(const Partition& partition, const Node& node) const override {
    const Factors factors = factors_of_matmul(node);
    if (const Outcome<> checked = check_product(node, factors); !checked) return checked.error();
    Claim claim = claim_of(grow_matmul(partition, node), real_working_type(factors));
    const bool sums_integers = needs_integer_sums(partition.program(), claim.nodes, factors);
    if (sums_integers) {
      if (has_overrides(node) || largest_sum(factors) >= 0x1p31) return lacks_integer_sums();
      claim.nodes = {&node};
    }
    std::ranges::sort(claim.nodes);
    const MatmulPattern pattern = pattern_of(partition.program(), claim.nodes);
    const TileRequest request = request_for(pattern);
    if (request.is_tiny)
      return Claim{.nodes = claim.nodes, .numerical_notes = {NumericalNote::STRICT_NAN_PROP}};
    if (sums_integers) return claim;

    const Dims& dims = node.output("C")->dims;
    claim.knobs = tile_knobs();
    claim.alternatives = tile_alternatives(volume(dims) / dims.back(), dims.back(), factors.depth);
    if (as_whole_product(claim.nodes) || suits_streaming(pattern, request)) {
      claim.knobs.push_back({KnobType::KERNEL_CFG, 0, 1, 1});
      claim.alternatives.insert(claim.alternatives.begin(), {{KnobType::KERNEL_CFG, 1}});
    }
    return claim;
  }

  BuiltKernel build(const Program& program, const Claim& claim,
                    const KnobChoices& choices) const override {
    const Node& node = *claim.nodes[0];
    MatmulPattern pattern = pattern_of(program, claim.nodes);
    TileRequest request = request_for(pattern);
    request.choices = choices;

    // KERNEL_CFG 1 asks for tiles even where another way suits; so does any choice of tile.
    const bool sums_integers = needs_integer_sums(program, claim.nodes, factors_of_matmul(node));
    if (sums_integers) request.k = exact_depth;
    const bool wants_tiles = sums_integers || request.is_tiny ||
                             knob_value(choices, KnobType::KERNEL_CFG, !choices.empty()) == 1;
    if (const auto whole = as_whole_product(claim.nodes); whole && !wants_tiles) {
      BuiltKernel kernel = fitted_to_team(request.threads, [&node, product = *whole](int threads) {
        return build_whole(node, product, threads);
      });
      if (kernel) return kernel;
    }
    if (!wants_tiles && suits_streaming(pattern, request)) {
      return build_streamed(program, claim.nodes, pattern, request);
    }
    Outcome<TiledProduct> product = TiledProduct::make(request);
    if (!product) return product.error();
    return {std::make_unique<TiledKernel>(program, claim.nodes, std::move(pattern), request,
                                          std::move(*product))};
  }
};

}  // namespace
}  // namespace multiplying

const Engine& matmul_engine() {
  static const multiplying::MatmulEngine engine;
  return engine;
}

}  // namespace crosswarp::graph::cpu::onednn
