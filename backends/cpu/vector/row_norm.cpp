// Layer and RMS norms over packed rows. A row stays in the cache from its sums to its result, so
// memory is read once and written once.
#include "cpu/threads.h"
#include "cpu/vector/engines.h"
#include "cpu/vector/norm.h"
#include "cpu/vector/row_plan.h"
#include "cpu/vector/rows.h"
#include "cpu/vector/settings.h"

namespace crosswarp::graph::cpu::vector {
namespace {

constexpr int64_t longest_row = int64_t{1} << 17;

class RowNorm final : public Kernel {
 public:
  RowNorm(const Program& program, const Nodes& nodes, const KnobChoices& choices)
      : plan_(program, nodes),
        settings_(choices),
        runs_(runs_for(settings_.isa)),
        rows_(rows_for(settings_.isa)),
        reading_(passes_for(plan_.x)),
        writing_(passes_for(plan_.result)),
        epsilon_(plan_.node.input("EPSILON")),
        is_backward_(is_backward(plan_.node)),
        has_mean_(has_mean(plan_.node)),
        buffer_bytes_(padded_bytes(plan_.length * 4)) {
    const Tensor& x = *plan_.node.input("X");
    // Rows that share cache lines would have these streamed in part, which is very slow.
    const bool fills_lines = plan_.length * size_in_bits(x.type) % 512 == 0;
    streams_ = settings_.streams(plan_.result ? *plan_.result.tensor : x) &&
               (fills_lines || settings_.stores == 1);
    const double nanoseconds =
        0.3 + plan_.before.chain.nanoseconds() + plan_.after.chain.nanoseconds();
    nest_ = Nest(statistics_dims(plan_.node), x.strides, plan_.accesses);
    nest_.share(settings_.workers(nanoseconds * volume(x.dims)), plan_.length);
  }

  size_t scratch_bytes() const override { return nest_.parts() * buffers() * buffer_bytes_; }

  std::string describe() const override {
    return "1 pass in rows of " + std::to_string(plan_.length) +
           (streams_ && plan_.result ? ", stored past the caches, " : ", ") +
           settings_.describe(nest_.parts());
  }

  Outcome<> run(const Call& call) const override {
    parallel_for(nest_.parts(), nest_.parts(), [&](int64_t begin, int64_t end, int) {
      for (int64_t part = begin; part < end; ++part) {
        is_backward_ ? run_backward(call, part) : run_forward(call, part);
      }
      if (streams_) runs_.end_streams();
    });
    if (plan_.dscale) write_total(call, dscale_totals, plan_.dscale);
    if (plan_.dbias) write_total(call, dbias_totals, plan_.dbias);
    return {};
  }

 private:
  /// Each part's buffers, of a row of floats each. Totals are doubles, and take two.
  enum Buffer : uint8_t {
    input,
    output,
    scale,
    bias,
    forward_buffers,
    dscale = bias,
    dbias,
    dscale_totals,
    dbias_totals = dscale_totals + 2,
    backward_buffers = dbias_totals + 2,
  };

  int64_t buffers() const { return is_backward_ ? backward_buffers : forward_buffers; }

  template <class T = float>
  T* buffer(const Call& call, int64_t part, Buffer which) const {
    return reinterpret_cast<T*>(call.scratch + (part * buffers() + which) * buffer_bytes_);
  }

  const RowPasses& passes_for(const RowOperand& operand) const {
    if (!operand || operand.tensor->type == DataType::FLOAT) return rows_.f32;
    if (operand.tensor->type == DataType::HALF) return rows_.f16;
    return settings_.isa >= Isa::AVX512_BF16 ? rows_.native_bf16 : rows_.bf16;
  }

  void read(const RowOperand& from, const Call& call, int64_t offset, int64_t count,
            float* to) const {
    runs_.read(from.tensor->type, call[*from.tensor], offset, from.stride, count, to);
  }

  void write(const RowOperand& to, const Call& call, const int64_t* offsets, float value) const {
    if (to) runs_.write(to.tensor->type, call[*to.tensor], offsets[to.at], 1, 1, &value);
  }

  /// Reads a row of scales or biases, unless it is the one that is `held` already.
  void refresh(const RowOperand& from, const Call& call, const int64_t* offsets, int64_t& held,
               float* to) const {
    if (!from || held == offsets[from.at]) return;
    held = offsets[from.at];
    read(from, call, held, plan_.length, to);
  }

  RowResult result_at(const Call& call, const int64_t* offsets, float* otherwise,
                      const RowOperand& second) const {
    const auto next = [&](const RowOperand& operand) -> const void* {
      if (!operand) return otherwise;
      return operand.row(call, offsets) + plan_.length * operand.size_bytes;
    };
    void* to = plan_.result ? static_cast<void*>(plan_.result.row(call, offsets)) : otherwise;
    return {to, {next(plan_.x), next(second)}};
  }

  /// Sums in floats will do, unless the mean dwarfs the spread or the squares leave their range.
  Moments moments_of(const float* row, RowSums sums, double epsilon) const {
    const auto count = static_cast<double>(plan_.length);
    const Moments rough(0, has_mean_ ? sums.first : 0, sums.second, count, epsilon);
    if (rough.mean * rough.mean <= 4 * rough.variance && std::isfinite(sums.second) &&
        rough.variance + epsilon > 1e-30) {
      return rough;
    }
    const double origin = has_mean_ && std::isfinite(*row) ? *row : 0;
    sums = rows_.sums_about(row, plan_.length, origin);
    return {origin, has_mean_ ? sums.first : 0, sums.second, count, epsilon};
  }

  void run_forward(const Call& call, int64_t part) const {
    const int64_t length = plan_.length;
    float* const row[] = {buffer(call, part, input), buffer(call, part, output)};
    float* scales = buffer(call, part, scale);
    float* biases = buffer(call, part, bias);
    if (!plan_.bias) std::fill_n(biases, length, 0.0F);
    const double epsilon = scalar_of(*epsilon_, call);
    int64_t held_scale = -1, held_bias = -1;
    Runner before(plan_.before.chain, call, settings_.isa);
    Runner after(plan_.after.chain, call, settings_.isa);
    nest_.for_each_point(part, [&](const int64_t* offsets) {
      refresh(plan_.scale, call, offsets, held_scale, scales);
      refresh(plan_.bias, call, offsets, held_bias, biases);
      RowSource source{plan_.x.row(call, offsets), plan_.residual.row(call, offsets),
                       plan_.sum.row(call, offsets), plan_.rounds_sum};
      if (!plan_.x) {
        plan_.before.run(before, offsets, length, row);
        source.x = row[input];
      }
      const Moments moments =
          moments_of(row[input], reading_.gather(source, length, streams_, row[input]), epsilon);
      const RowScaling scaling{moments.center(), static_cast<float>(moments.inv_variance),
                               moments.remainder()};
      writing_.normalize(row[input], length, scaling, scales, biases, streams_ && plan_.result,
                         result_at(call, offsets, row[output], plan_.residual));
      if (!plan_.result) plan_.after.run(after, offsets, length, row);
      write(plan_.mean, call, offsets, scaling.center);
      write(plan_.inv_variance, call, offsets, scaling.factor);
    });
  }

  /// Moves the sums of the latest rows, which are floats, to the totals.
  void carry(const Call& call, int64_t part) const {
    for (const auto& [from, to] :
         {std::pair(dscale, dscale_totals), std::pair(dbias, dbias_totals)}) {
      float* sums = buffer(call, part, from);
      formulas_for(settings_.isa)
          .fold(Fold::SUM, sums, 1, plan_.length, buffer<double>(call, part, to), 0, 1);
      std::fill_n(sums, plan_.length, 0.0F);
    }
  }

  void run_backward(const Call& call, int64_t part) const {
    constexpr int64_t rows_per_carry = 64;
    const int64_t length = plan_.length;
    float* const row[] = {buffer(call, part, input), buffer(call, part, output)};
    float* scales = buffer(call, part, scale);
    const RowGradients gradients{row[input], row[output], buffer(call, part, dscale),
                                 buffer(call, part, dbias)};
    std::fill_n(buffer<std::byte>(call, part, dscale), (backward_buffers - dscale) * buffer_bytes_,
                std::byte{0});
    read(plan_.scale, call, 0, length, scales);
    Runner after(plan_.after.chain, call, settings_.isa);
    int64_t rows_done = 0;
    nest_.for_each_point(part, [&](const int64_t* offsets) {
      RowScaling scaling{};
      if (plan_.mean) read(plan_.mean, call, offsets[plan_.mean.at], 1, &scaling.center);
      read(plan_.inv_variance, call, offsets[plan_.inv_variance.at], 1, &scaling.factor);
      const RowSums sums =
          reading_.gather_gradient(plan_.x.row(call, offsets), plan_.dy.row(call, offsets), length,
                                   scaling, scales, gradients);
      writing_.finish_gradient(gradients, length,
                               {has_mean_ ? sums.first / length : 0, sums.second / length},
                               scaling.factor, streams_ && plan_.result,
                               result_at(call, offsets, row[output], plan_.dy));
      if (!plan_.result) plan_.after.run(after, offsets, length, row);
      if (++rows_done % rows_per_carry == 0) carry(call, part);
    });
    carry(call, part);
  }

  void write_total(const Call& call, Buffer totals, const RowOperand& to) const {
    float* all = buffer(call, 0, input);
    for (int64_t i = 0; i < plan_.length; ++i) {
      double total = 0;
      for (int part = 0; part < nest_.parts(); ++part)
        total += buffer<double>(call, part, totals)[i];
      all[i] = total;
    }
    runs_.write(to.tensor->type, call[*to.tensor], 0, to.stride, plan_.length, all);
  }

  RowPlan plan_;
  Settings settings_;
  const Runs& runs_;
  const Rows& rows_;
  const RowPasses& reading_;
  const RowPasses& writing_;
  const Tensor* epsilon_;
  bool is_backward_;
  bool has_mean_;
  bool streams_ = false;
  int64_t buffer_bytes_;
  Nest nest_;
};

Outcome<> check_rows(const RowPlan& plan, const Nodes& nodes, const Program& program) {
  const Node& node = plan.node;
  const Tensor& x = *node.input("X");
  if (flat_stride(x.dims, plan.axes, x.strides) != 1) {
    return declined("its normalized axes are not one packed row of X");
  }
  if (!plan.is_flat) return declined("its tensors do not all lay the normalized axes out alike");
  if (plan.length > longest_row) return declined("its rows are too long for the cache");
  if (!is_backward(node)) return {};
  if (!plan.inv_variance) return declined("it has no saved statistics");
  if (holds(nodes, program.producer(*plan.dy.tensor))) {
    return declined("the engine 'norm' also fuses the nodes before DY");
  }
  if (!plan.x || plan.dy.stride != 1 || plan.dy.tensor->type != x.type) {
    return declined("X and DY are not packed rows of one type");
  }
  return {};
}

}  // namespace

Outcome<Claim> claim_row_norm(const Partition& partition, const Node& node) {
  Outcome<Nodes> nodes = fuse_norm(partition, node);
  if (!nodes) return nodes.error();
  const RowPlan plan(partition.program(), *nodes);
  if (auto checked = check_rows(plan, *nodes, partition.program()); !checked)
    return checked.error();
  return streaming_claim(std::move(*nodes), plan.result ? *plan.result.tensor : *node.input("X"));
}

std::unique_ptr<Kernel> build_row_norm(const Program& program, const Nodes& nodes,
                                       const KnobChoices& choices) {
  return std::make_unique<RowNorm>(program, nodes, choices);
}

}  // namespace crosswarp::graph::cpu::vector
