// The forward pass. A task is a block of queries. It packs one tile of keys and values at a time,
// and takes each strip through scores, weights and the sum of values, with a running softmax.
#include <cmath>

#include "cpu/attention/block.h"
#include "cpu/threads.h"

namespace crosswarp::graph::cpu::attention {
namespace forward {
namespace {

struct Results {
  explicit Results(const Operands& operands)
      : o(operands.problem, operands.call, "O"),
        stats(operands.problem, operands.call, "Stats"),
        maximum(operands.problem, operands.call, "Max"),
        sum(operands.problem, operands.call, "Sum_exp"),
        weight_scale(operands.scalar("Scale_S")),
        product_descale(operands.scalar("Descale_S") * operands.scalar("Descale_V")),
        o_scale(operands.scalar("Scale_O")) {}

  View o, stats, maximum, sum;
  float weight_scale, product_descale, o_scale;
};

struct Amax {
  float weights = 0;
  float o = 0;
};

/// FP8 rounds the final probabilities, so it goes over the keys twice.
enum class Sweep : uint8_t { SOFTMAX_AND_VALUES, SOFTMAX, ROUNDED_VALUES };

/// The sum of a query's exp(score - shift), with the sink's.
struct Denominator {
  float shift;
  float sum;
  float running_factor;  ///< Turns the running weights into probabilities.
};

class Worker {
 public:
  Worker(const Problem& problem, const Callbacks& callbacks, Arena& arena)
      : problem_(problem),
        block_(problem, callbacks, arena),
        k_(arena.panels(problem.words(problem.qk_columns), problem.tile_keys)),
        v_(arena.panels(problem.words(problem.tile_keys), problem.v_columns)),
        scores_(arena.matrix(granule, problem.tile_keys)),
        weights_(arena.matrix(granule, problem.words(problem.tile_keys))),
        float_weights_(arena.matrix(granule, problem.tile_keys)),
        running_{arena.take<float>(problem.block_rows), arena.matrix(problem.block_rows, max_lanes),
                 arena.matrix(problem.block_rows, problem.v_columns), problem.v_columns},
        maxima_(arena.take<float>(problem.block_rows)),
        key_starts_(arena.take<const void*>(problem.tile_keys + prefetch_rows)) {}

  Amax run(const Operands& operands, const Results& results, int64_t batch, int64_t first_head,
           Span queries) {
    operands_ = &operands;
    results_ = &results;
    const int64_t length = operands.lengths(batch).queries;
    pad(batch, first_head, queries.within({length, problem_.queries}));
    queries = queries.within({0, length});
    if (queries.empty()) return {};

    block_.begin(operands, batch, first_head, queries);
    adjusts_ = operands.adjusts_scores || operands.is_fp8;
    scale_ = adjusts_ ? 1 : operands.score_scale;
    const int64_t rows = round_up(block_.rows(), problem_.decodes ? decoding_rows : granule);
    std::fill_n(running_.peaks, rows, -HUGE_VALF);
    std::fill_n(maxima_, rows, -HUGE_VALF);
    std::fill(running_.sums.data, running_.sums.row(rows), 0.0F);
    std::fill(running_.outputs.data, running_.outputs.row(rows), 0.0F);
    // Products run over the rows that fill up a strip, and those must hold ordinary numbers.
    if (rows > block_.rows()) std::fill(weights_.data, weights_.row(std::min(rows, granule)), 0.0F);

    if (operands.is_fp8) {
      sweep(Sweep::SOFTMAX);
      sweep(Sweep::ROUNDED_VALUES);
    } else {
      sweep(Sweep::SOFTMAX_AND_VALUES);
    }
    for (int64_t row = 0; row < block_.rows(); ++row) finish(row);
    return amax_;
  }

 private:
  void pad(int64_t batch, int64_t first_head, Span queries) const {
    for (int64_t head = first_head; head < first_head + problem_.group; ++head) {
      results_->o.pad(batch, head, queries, 0);
      results_->stats.pad(batch, head, queries, -HUGE_VALF);
      results_->maximum.pad(batch, head, queries, -HUGE_VALF);
      results_->sum.pad(batch, head, queries, 0);
    }
  }

  void sweep(Sweep kind) {
    const Span keys = block_.keys();
    if (keys.empty()) return;
    const int64_t step = problem_.tile_keys;
    for (int64_t tile = keys.begin / step * step; tile < keys.end; tile += step) {
      if (!block_.sees(tile)) continue;
      if (!problem_.decodes) {
        block_.pack_keys(operands_->k, tile, k_, {});
        if (kind != Sweep::SOFTMAX) block_.pack_keys(operands_->v, tile, {}, v_);
      }
      for (int64_t row = 0; row < block_.rows(); row += granule) {
        const Strip strip = block_.strip(row, tile);
        if (!strip.keys.empty()) attend(kind, strip, tile);
      }
    }
  }

  void attend(Sweep kind, const Strip& strip, int64_t tile) {
    multiply_keys(strip, tile);
    complete_scores(strip);
    if (kind == Sweep::ROUNDED_VALUES) {
      round_probabilities(strip);
    } else {
      weigh(strip);
    }
    if (kind != Sweep::SOFTMAX) add_values(strip, tile);
  }

  void multiply_keys(const Strip& strip, int64_t tile) {
    const Matrix queries = block_.packed_queries().at(strip.first_row, 0);
    if (problem_.decodes) {
      const Span keys = strip.keys.within(block_.keys());
      return decoding_kernels_for(problem_.isa)
          .score(block_.locate_keys(operands_->k, keys, key_starts_), strip.rows, queries,
                 scores_.at(0, keys.begin - strip.keys.begin));
    }
    problem_.tiles.multiply({queries, k_.at(0, strip.keys.begin - tile), scores_, strip.rows,
                             strip.keys.size(), problem_.depth(problem_.qk_size), Into::REPLACE});
  }

  void add_values(const Strip& strip, int64_t tile) {
    const Matrix sums = running_.outputs.at(strip.first_row, 0);
    if (problem_.decodes) {
      const Span keys = strip.keys.within(block_.keys());
      return decoding_kernels_for(problem_.isa)
          .add_values(block_.locate_keys(operands_->v, keys, key_starts_), strip.rows,
                      weights_.at(0, keys.begin - strip.keys.begin), sums);
    }
    problem_.tiles.multiply({weights_, v_.at(problem_.words(strip.keys.begin - tile), 0), sums,
                             strip.rows, problem_.v_columns, problem_.words(strip.keys.size()),
                             Into::ADD});
  }

  void complete_scores(const Strip& strip) {
    if (!adjusts_) block_.mask(strip, scores_);
    for (int64_t r = 0; adjusts_ && r < strip.rows; ++r) {
      block_.adjust(strip.first_row + r, strip.keys, scores_.row(r));
    }
    if (!results_->maximum && !results_->sum) return;
    for (int64_t r = 0; r < strip.rows; ++r) {
      float& maximum = maxima_[strip.first_row + r];
      maximum = std::max(maximum, problem_.rows.largest(scores_.row(r), strip.keys.size()));
    }
  }

  void weigh(const Strip& strip) {
    const int64_t columns = strip.keys.size();
    const RunningSoftmax running = running_.at(strip.first_row);
    if (!operands_->has_dropout || operands_->is_fp8) {
      return problem_.strips.weigh(scores_, strip.rows, columns, scale_, running, weights_);
    }
    float_strips_for(problem_.isa)
        .weigh(scores_, strip.rows, columns, scale_, running, float_weights_);
    for (int64_t r = 0; r < strip.rows; ++r) {
      problem_.rows.multiply(float_weights_.row(r), columns,
                             block_.dropout_factors(strip.first_row + r, strip.keys));
    }
    problem_.strips.narrow(float_weights_, strip.rows, columns, weights_);
  }

  void round_probabilities(const Strip& strip) {
    const RowKernels& kernels = problem_.rows;
    const int64_t columns = strip.keys.size();
    for (int64_t r = 0; r < strip.rows; ++r) {
      const int64_t row = strip.first_row + r;
      const Denominator total = denominator(row);
      float* const p = scores_.row(r);
      kernels.exponentiate(p, columns, total.shift);
      kernels.scale_and_shift(p, columns, total.sum == 0 ? 0 : 1 / total.sum, 0);
      if (operands_->has_dropout) {
        kernels.multiply(p, columns, block_.dropout_factors(row, strip.keys));
      }
      amax_.weights = larger_or_nan(amax_.weights, kernels.largest_magnitude(p, columns));
      kernels.scale_and_shift(p, columns, results_->weight_scale, 0);
      problem_.runs.round(operands_->q.type(), p, columns, p);
    }
    problem_.strips.narrow(scores_, strip.rows, columns, weights_);
  }

  float sink_of(int64_t row) const {
    return operands_->sink ? operands_->sink.at(0, block_.query(row).head, 0) : -HUGE_VALF;
  }

  Denominator denominator(int64_t row) const {
    const float peak = running_.peaks[row] * scale_;
    const float sum = problem_.rows.sum(running_.sums.row(row), max_lanes);
    const float sink = sink_of(row);
    if (sink == -HUGE_VALF) {
      return sum == 0 ? Denominator{0, 0, 0} : Denominator{peak, sum, 1 / sum};
    }
    const float shift = std::max(peak, sink);
    const float factor = std::exp(peak - shift);
    const float total = sum * factor + std::exp(sink - shift);
    return {shift, total, factor / total};
  }

  void finish(int64_t row) {
    const Results& results = *results_;
    const RowKernels& kernels = problem_.rows;
    const int64_t batch = block_.batch();
    const Query& query = block_.query(row);
    block_.prefetch_after(results.o, row);
    const Denominator total = denominator(row);
    float* const o = running_.outputs.row(row);
    if (operands_->is_fp8) {
      kernels.scale_and_shift(o, problem_.v_columns, results.product_descale, 0);
      amax_.o = larger_or_nan(amax_.o, kernels.largest_magnitude(o, problem_.v_columns));
      kernels.scale_and_shift(o, problem_.v_columns, results.o_scale, 0);
    } else {
      kernels.scale_and_shift(o, problem_.v_columns, total.running_factor, 0);
    }
    results.o.write(batch, query.head, query.index, {0, problem_.v_size}, o);
    if (results.stats) {
      results.stats.put(batch, query.head, query.index, total.shift + std::log(total.sum));
    }
    if (!results.maximum && !results.sum) return;
    const float maximum = std::max(maxima_[row] * scale_, sink_of(row));
    results.maximum.put(batch, query.head, query.index, maximum);
    results.sum.put(batch, query.head, query.index,
                    total.sum == 0 ? 0 : total.sum * std::exp(total.shift - maximum));
  }

  const Problem& problem_;
  Block block_;
  Panels k_, v_;
  Matrix scores_, weights_, float_weights_;
  RunningSoftmax running_;
  float* maxima_;
  const void** key_starts_;
  const Operands* operands_ = nullptr;
  const Results* results_ = nullptr;
  bool adjusts_ = false;
  float scale_ = 1;  ///< What the scores still lack.
  Amax amax_;
};

class Pass final : public Kernel {
 public:
  Pass(const Node& node, Isa isa, const Settings& settings)
      : problem_(node, isa, settings),
        callbacks_(problem_),
        groups_(problem_.heads / problem_.group),
        blocks_(pieces_of(problem_.queries, problem_.block_queries)),
        workers_(workers_for(problem_.batches * groups_ * blocks_, problem_.nanoseconds())) {
    Arena measure;
    const Worker worker(problem_, callbacks_, measure);
    worker_bytes_ = measure.used_bytes();
  }

  size_t scratch_bytes() const override { return workers_ * (worker_bytes_ + sizeof(Amax)); }
  std::string describe() const override { return problem_.describe(workers_); }

  Outcome<> run(const Call& call) const override {
    if (auto ok = check_attention_indices(problem_.node, call.data); !ok) return ok;
    const Operands operands(problem_, call);
    const Results results(operands);
    operands.dump_dropout_mask(workers_);
    Amax* const amax = reinterpret_cast<Amax*>(call.scratch + workers_ * worker_bytes_);
    std::fill_n(amax, workers_, Amax{});

    parallel_tasks(workers_, problem_.batches * groups_ * blocks_, [&](int64_t task, int thread) {
      // Under a causal mask, the last queries take longest.
      const int64_t first = (blocks_ - 1 - task % blocks_) * problem_.block_queries;
      const Span queries{first, std::min(first + problem_.block_queries, problem_.queries)};
      const int64_t group = task / blocks_;
      const ArithmeticScope scope(problem_.form);
      Arena arena(call.scratch + thread * worker_bytes_);
      merge(amax[thread], Worker(problem_, callbacks_, arena)
                              .run(operands, results, group / groups_,
                                   group % groups_ * problem_.group, queries));
    });

    for (int thread = 1; thread < workers_; ++thread) merge(amax[0], amax[thread]);
    operands.write_scalar("Amax_S", amax->weights);
    operands.write_scalar("Amax_O", amax->o);
    return {};
  }

 private:
  static void merge(Amax& into, Amax other) {
    into = {larger_or_nan(into.weights, other.weights), larger_or_nan(into.o, other.o)};
  }

  Problem problem_;
  Callbacks callbacks_;
  int64_t groups_;
  int64_t blocks_;
  int workers_;
  size_t worker_bytes_ = 0;
};

}  // namespace
}  // namespace forward

std::unique_ptr<Kernel> forward_kernel(const Node& node, Isa isa, const Settings& settings) {
  return std::make_unique<forward::Pass>(node, isa, settings);
}

}  // namespace crosswarp::graph::cpu::attention
