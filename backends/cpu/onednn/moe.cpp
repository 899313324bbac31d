// MOE_GROUPED_MATMUL. The groups are known only when it runs, so their tiles are listed then.
#include <algorithm>
#include <atomic>

#include "cpu/onednn/products.h"
#include "cpu/onednn/tiles.h"
#include "cpu/runs.h"
#include "cpu/threads.h"

namespace crosswarp::graph::cpu::onednn {
namespace grouping {
namespace {

constexpr int64_t nowhere = -1;

Factors factors_of_moe(const Node& node) {
  return {*node.input("Token"), *node.input("Weight"), node.input("Weight")->dims[1]};
}

/// Rows that share an expert, and fit in one tile.
struct RowBlock {
  int64_t expert, first_row, rows;
};

/// These lie in the scratch. A row of the product reads a token and fills a row of the output.
struct Routes {
  int64_t* tokens;
  int64_t* destinations;
  /// For each row of the output, the last row of the product that fills it, or `nowhere`.
  int64_t* writers;
  RowBlock* blocks;
  int64_t block_count;
};

class MoeKernel final : public Kernel {
 public:
  MoeKernel(const Node& node, TiledProduct product, int threads)
      : node_(node), product_(std::move(product)), workers_(threads) {}

  size_t scratch_bytes() const override {
    const int64_t most_blocks = groups_ + rows_ / product_.rows();
    return workers_ * product_.scratch_bytes() + 3 * rows_ * sizeof(int64_t) +
           most_blocks * sizeof(RowBlock);
  }
  std::string describe() const override {
    return product_.describe() + ", " + describe_workers(workers_);
  }

  Outcome<> run(const Call& call) const override {
    auto* lists = reinterpret_cast<int64_t*>(call.scratch + workers_ * product_.scratch_bytes());
    Routes routes{lists, lists + rows_, lists + 2 * rows_,
                  reinterpret_cast<RowBlock*>(lists + 3 * rows_), 0};
    if (Outcome<> listed = list_blocks(call, routes); !listed) return listed;
    if (Outcome<> listed = list_rows(call, routes); !listed) return listed;
    clear_unfilled_rows(call, routes);

    const int64_t panels = blocks_of(columns_, product_.columns());
    std::atomic<bool> has_failed = false;
    parallel_tasks(workers_, routes.block_count * panels, [&](int64_t task, int worker) {
      if (!run_tile(call, routes, routes.blocks[task / panels], task % panels * product_.columns(),
                    call.scratch + worker * product_.scratch_bytes())) {
        has_failed = true;
      }
    });
    if (has_failed) return run_failure();
    return {};
  }

 private:
  /// An entry of a list along `axis`, which must be from 0 to `last`.
  Outcome<int64_t> entry(const Call& call, std::string_view port, size_t axis, int64_t position,
                         std::string_view what, int64_t last) const {
    const Tensor& list = *node_.input(port);
    const int64_t value = load_integer(list.type, call[list], position * list.strides[axis]);
    if (value >= 0 && value <= last) return value;
    return bad_entry(node_, port, value, position,
                     "give " + std::string(what) + " from 0 to " + std::to_string(last));
  }

  Outcome<> list_blocks(const Call& call, Routes& routes) const {
    constexpr std::string_view port = "FirstTokenOffset";
    Outcome<int64_t> begin = entry(call, port, 0, 0, "a row", rows_);
    if (!begin) return begin.error();
    for (int64_t group = 0; group < groups_; ++group) {
      const Outcome<int64_t> end =
          group + 1 < groups_ ? entry(call, port, 0, group + 1, "a row", rows_) : rows_;
      if (!end) return end.error();
      if (*end < *begin) {
        return bad_entry(
            node_, port, *end, group + 1,
            "give offsets that never fall: the one before is " + std::to_string(*begin));
      }
      for (int64_t row = *begin; row < *end; row += product_.rows()) {
        routes.blocks[routes.block_count++] = {group % weight_.dims[0], row,
                                               std::min(product_.rows(), *end - row)};
      }
      begin = end;
    }
    return {};
  }

  Outcome<int64_t> scattered_row(const Call& call, int64_t row) const {
    const int64_t top_k = node_.integer("top_k");
    Outcome<int64_t> token = entry(call, "TokenIndex", 1, row, "a token", (rows_ - 1) / top_k);
    if (!token) return token;
    Outcome<int64_t> choice = entry(call, "TokenKs", 1, row, "a choice", top_k - 1);
    if (!choice) return choice;
    if (*token * top_k + *choice < rows_) return *token * top_k + *choice;
    return bad_entry(node_, "TokenKs", *choice, row,
                     "keep token * top_k + choice below " + std::to_string(rows_));
  }

  Outcome<> list_rows(const Call& call, const Routes& routes) const {
    const int64_t first_row = routes.block_count > 0 ? routes.blocks[0].first_row : rows_;
    std::fill_n(routes.writers, rows_, nowhere);
    for (int64_t row = 0; row < rows_; ++row) {
      const Outcome<int64_t> token = mode_ == MoeMode::GATHER ? entry(call, "TokenIndex", 1, row,
                                                                      "a token", token_.dims[1] - 1)
                                                              : row;
      if (!token) return token.error();
      const Outcome<int64_t> destination =
          mode_ == MoeMode::SCATTER ? scattered_row(call, row) : row;
      if (!destination) return destination.error();
      routes.tokens[row] = *token;
      routes.destinations[row] = *destination;
      if (row >= first_row) routes.writers[*destination] = row;
    }
    return {};
  }

  void write(const Call& call, int64_t row, int64_t column, int64_t count,
             const float* values) const {
    runs_.write(output_.type, call[output_], row * output_.strides[1] + column * output_.strides[2],
                output_.strides[2], count, values);
  }

  void clear_unfilled_rows(const Call& call, const Routes& routes) const {
    constexpr int64_t piece = 256;
    constexpr float zeros[piece] = {};
    for (int64_t row = 0; row < rows_; ++row) {
      for (int64_t column = 0; routes.writers[row] == nowhere && column < columns_;
           column += piece) {
        write(call, row, column, std::min(piece, columns_ - column), zeros);
      }
    }
  }

  bool run_tile(const Call& call, const Routes& routes, const RowBlock& block, int64_t column,
                std::byte* scratch) const {
    const Matrix weight = Matrix{weight_.type, call[weight_], block.expert * weight_.strides[0],
                                 weight_.strides[1], weight_.strides[2]}
                              .from(0, column);
    const Matrix tokens{token_.type, call[token_], 0, token_.strides[1], token_.strides[2]};
    const bool gathers = mode_ == MoeMode::GATHER;
    const Tile tile{gathers ? tokens : tokens.from(block.first_row, 0),
                    gathers ? routes.tokens + block.first_row : nullptr,
                    {&weight, 1},
                    block.rows,
                    std::min(product_.columns(), columns_ - column),
                    weight_.dims[1]};
    return product_.multiply(tile, block.rows, scratch, [&](const Strip& strip) {
      for (int64_t r = 0; r < strip.rows; ++r) {
        const int64_t row = block.first_row + strip.first_row + r;
        if (routes.writers[routes.destinations[row]] != row) continue;
        write(call, routes.destinations[row], column, tile.columns,
              strip.values + r * strip.row_stride);
      }
    });
  }

  const Node& node_;
  const Tensor& token_ = *node_.input("Token");
  const Tensor& weight_ = *node_.input("Weight");
  const Tensor& output_ = *node_.output("Output");
  MoeMode mode_ = node_.choice<MoeMode>("mode");
  int64_t groups_ = node_.input("FirstTokenOffset")->dims[0];
  int64_t rows_ = output_.dims[1];
  int64_t columns_ = output_.dims[2];
  const Runs& runs_ = runs_for(chosen_isa());
  TiledProduct product_;
  int workers_;
};

class MoeEngine final : public Engine {
 public:
  std::string name() const override { return "onednn_moe"; }
  bool handles(Op op) const override { return op == Op::MOE_GROUPED_MATMUL; }

  Outcome<Claim> claim(const Partition& partition, const Node& node) const override {
    const Factors factors = factors_of_moe(node);
    if (const Outcome<> checked = check_product(node, factors); !checked) return checked.error();
    if (needs_integer_sums(partition.program(), {&node}, factors)) return lacks_integer_sums();
    const Dims& dims = node.output("Output")->dims;
    Claim claim = claim_of({&node}, real_working_type(factors));
    claim.knobs = tile_knobs();
    claim.alternatives = tile_alternatives(dims[1], dims[2], factors.depth);
    return claim;
  }

  BuiltKernel build(const Program&, const Claim& claim, const KnobChoices& choices) const override {
    const Node& node = *claim.nodes[0];
    const Factors factors = factors_of_moe(node);
    const Dims& dims = node.output("Output")->dims;
    const int threads = team_for(static_cast<double>(volume(dims)) * factors.depth);
    Outcome<TiledProduct> product = TiledProduct::make({.type = real_working_type(factors),
                                                        .batch = 1,
                                                        .m = dims[1],
                                                        .n = dims[2],
                                                        .k = factors.depth,
                                                        .has_varying_rows = true,
                                                        .choices = choices,
                                                        .threads = threads});
    if (!product) return product.error();
    return {std::make_unique<MoeKernel>(node, std::move(*product), threads)};
  }
};

}  // namespace
}  // namespace grouping

const Engine& moe_engine() {
  static const grouping::MoeEngine engine;
  return engine;
}

}  // namespace crosswarp::graph::cpu::onednn
