// Shares the backward pass among threads. A unit is the least set of batches and heads that adds to
// no gradient of another. It is one task, or, if units are too few, tasks that each find dK and dV
// for a range of keys, and tasks that each find dQ for a block of queries.
#include <cmath>
#include <numeric>

#include "cpu/attention/gradients.h"
#include "cpu/threads.h"

namespace crosswarp::graph::cpu::attention {
namespace backward {
namespace {

struct Unit {
  Unit(const Node& node, const Shape& shape)
      : heads(std::lcm(shape.heads_per_k, shape.heads_per_v)) {
    if (const Tensor* dbias = node.output("dBias")) {
      if (dbias->dims[0] == 1) batches = shape.batches;
      if (dbias->dims[1] == 1) heads = shape.heads;
    }
    count = shape.batches / batches * (shape.heads / heads);
  }

  int64_t batches = 1;
  int64_t heads;
  int64_t count = 1;
};

class Pass final : public Kernel {
 public:
  Pass(const Node& node, Isa isa, const Settings& settings)
      : problem_(node, isa, settings),
        callbacks_(problem_),
        unit_(node, problem_),
        splits_(settings.splits_heads) {
    const int64_t ranges = splits_ ? pieces_of(int64_t{2} * thread_count(), unit_.count) : 1;
    task_keys_ = round_up(pieces_of(problem_.keys, ranges), problem_.tile_keys);
    key_ranges_ = pieces_of(problem_.keys, task_keys_);
    blocks_ = pieces_of(problem_.queries, problem_.block_queries);
    tasks_ = unit_.count * key_ranges_;
    if (splits_) tasks_ += problem_.batches * (problem_.heads / problem_.group) * blocks_;
    workers_ = workers_for(tasks_, 2.5 * problem_.nanoseconds());
    Arena measure;
    const GradientWorker worker(problem_, callbacks_, task_keys_, measure);
    worker_bytes_ = measure.used_bytes();
    if (const Tensor* dbias = node.output("dBias")) dbias_count_ = volume(dbias->dims);
  }

  size_t scratch_bytes() const override {
    return workers_ * (worker_bytes_ + sizeof(GradientAmax)) + dbias_count_ * sizeof(float);
  }

  std::string describe() const override {
    return problem_.describe(workers_) + (splits_ ? ", dQ in a pass of its own" : "");
  }

  Outcome<> run(const Call& call) const override {
    if (auto ok = check_attention_indices(problem_.node, call.data); !ok) return ok;
    auto* const amax = reinterpret_cast<GradientAmax*>(call.scratch + workers_ * worker_bytes_);
    auto* const dbias_sums = reinterpret_cast<float*>(amax + workers_);
    std::fill_n(amax, workers_, GradientAmax{});
    std::fill_n(dbias_sums, dbias_count_, 0.0F);
    const BackwardOperands operands(problem_, call, dbias_sums);
    operands.dump_dropout_mask(workers_);

    parallel_tasks(workers_, tasks_, [&](int64_t index, int thread) {
      const ArithmeticScope scope(problem_.form);
      Arena arena(call.scratch + thread * worker_bytes_);
      merge(amax[thread],
            GradientWorker(problem_, callbacks_, task_keys_, arena).run(operands, task(index)));
    });

    write_dbias(operands);
    write_dsink(operands);
    for (int thread = 1; thread < workers_; ++thread) merge(amax[0], amax[thread]);
    operands.write_scalar("Amax_dQ", amax->dq);
    operands.write_scalar("Amax_dK", amax->dk);
    operands.write_scalar("Amax_dV", amax->dv);
    operands.write_scalar("Amax_dP", amax->ds);
    return {};
  }

 private:
  static void merge(GradientAmax& into, GradientAmax other) {
    into = {larger_or_nan(into.dq, other.dq), larger_or_nan(into.dk, other.dk),
            larger_or_nan(into.dv, other.dv), larger_or_nan(into.ds, other.ds)};
  }

  /// Under a causal mask, the first keys and the last queries take longest, so those come first.
  GradientTask task(int64_t index) const {
    const Span all_queries{0, problem_.queries};
    const Span all_keys{0, problem_.keys};
    if (index < unit_.count * key_ranges_) {
      const int64_t unit = index % unit_.count;
      const int64_t per_batch = problem_.heads / unit_.heads;
      const int64_t batch = unit / per_batch * unit_.batches;
      const int64_t head = unit % per_batch * unit_.heads;
      const int64_t key = index / unit_.count * task_keys_;
      return {{batch, batch + unit_.batches},
              {head, head + unit_.heads},
              all_queries,
              all_keys.within({key, key + task_keys_}),
              !splits_,
              true};
    }
    index -= unit_.count * key_ranges_;
    const int64_t groups = problem_.heads / problem_.group;
    const int64_t batch = index / blocks_ / groups;
    const int64_t head = index / blocks_ % groups * problem_.group;
    const int64_t query = (blocks_ - 1 - index % blocks_) * problem_.block_queries;
    return {{batch, batch + 1},
            {head, head + problem_.group},
            all_queries.within({query, query + problem_.block_queries}),
            all_keys,
            true,
            false};
  }

  void write_dbias(const BackwardOperands& operands) const {
    if (!operands.dbias) return;
    const Dims& dims = problem_.node.output("dBias")->dims;
    parallel_for(workers_, dbias_count_ / dims[3], [&](int64_t begin, int64_t end, int) {
      for (int64_t row = begin; row < end; ++row) {
        operands.dbias.write(row / dims[2] / dims[1], row / dims[2] % dims[1], row % dims[2],
                             {0, dims[3]}, operands.dbias_sums + row * dims[3]);
      }
    });
  }

  /// The sink is a key whose value is zero.
  void write_dsink(const BackwardOperands& operands) const {
    const View dsink(problem_, operands.call, "DSINK_TOKEN");
    if (!dsink) return;
    parallel_tasks(workers_, problem_.heads, [&](int64_t head, int thread) {
      const Matrix spare =
          Arena(operands.call.scratch + thread * worker_bytes_).matrix(2, problem_.v_columns);
      const float sink = operands.sink.at(0, head, 0);
      double sum = 0;
      for (int64_t batch = 0; batch < problem_.batches; ++batch) {
        const int64_t length = operands.lengths(batch).queries;
        for (int64_t query = 0; query < length; ++query) {
          const float statistic = operands.stats.at(batch, head, query);
          if (statistic == -HUGE_VALF) continue;
          sum -= std::exp(sink - statistic) *
                 operands.delta(batch, head, query, spare.row(0), spare.row(1));
        }
      }
      dsink.put(0, head, 0, static_cast<float>(sum));
    });
  }

  Problem problem_;
  Callbacks callbacks_;
  Unit unit_;
  bool splits_;
  int64_t task_keys_ = 0;
  int64_t key_ranges_ = 0;
  int64_t blocks_ = 0;
  int64_t tasks_ = 0;
  int64_t dbias_count_ = 0;
  int workers_ = 1;
  size_t worker_bytes_ = 0;
};

}  // namespace
}  // namespace backward

int64_t backward_units(const Node& node) { return backward::Unit(node, Shape(node)).count; }

std::unique_ptr<Kernel> backward_kernel(const Node& node, Isa isa, const Settings& settings) {
  return std::make_unique<backward::Pass>(node, isa, settings);
}

}  // namespace crosswarp::graph::cpu::attention
