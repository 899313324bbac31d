#include "cpu/onednn/products.h"

#include <omp.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <mutex>
#include <new>

#include "cpu/engines.h"
#include "cpu/threads.h"

namespace crosswarp::graph::cpu {

std::vector<const Engine*> onednn_engines() {
  return {&onednn::matmul_engine(), &onednn::moe_engine(), &onednn::winograd_engine(),
          &onednn::convolution_engine()};
}

namespace onednn {
namespace {

bool fits_bfloat16(DataType type) {
  // The least FP8_E8M0 is subnormal there, and the processor would take it for 0.
  return type == DataType::BFLOAT16 || (size_in_bits(type) <= 8 && type != DataType::FP8_E8M0);
}

Failure unsuitable_type(const Tensor& tensor, std::string_view why) {
  return declined("its tensor '" + tensor.name + "' is " + std::string(name_of(tensor.type)) +
                  std::string(why));
}

class FittedKernel final : public Kernel {
 public:
  FittedKernel(std::unique_ptr<Kernel> kernel, int threads, std::function<BuiltKernel(int)> build)
      : kernel_(std::move(kernel)), threads_(threads), build_(std::move(build)) {}

  size_t scratch_bytes() const override { return kernel_->scratch_bytes(); }
  std::string describe() const override { return kernel_->describe(); }

  Outcome<> run(const Call& call) const override {
    const int threads = team_for(HUGE_VAL);
    if (threads >= threads_) return kernel_->run(call);
    try {
      const Outcome<const Kernel*> smaller = kernel_for(threads);
      if (!smaller) return Failure{ErrorCode::GRAPH_EXECUTION_FAILED, smaller.error().message};
      struct alignas(64) Line {
        std::byte bytes[64];
      };
      const size_t needed = (*smaller)->scratch_bytes();
      std::vector<Line> own(needed > scratch_bytes() ? blocks_of(needed, 64) : 0);
      return (*smaller)->run({call.data, own.empty() ? call.scratch : own[0].bytes, call.stream});
    } catch (const std::bad_alloc&) {
      return run_failure();
    }
  }

 private:
  Outcome<const Kernel*> kernel_for(int threads) const {
    const std::lock_guard lock(mutex_);
    std::unique_ptr<Kernel>& kernel = smaller_[threads];
    if (!kernel) {
      BuiltKernel built = build_(threads);
      if (!built) return built.error();
      kernel = std::move(*built);
    }
    return kernel.get();
  }

  std::unique_ptr<Kernel> kernel_;
  int threads_;
  std::function<BuiltKernel(int)> build_;
  mutable std::mutex mutex_;
  mutable std::map<int, std::unique_ptr<Kernel>> smaller_;
};

}  // namespace

Outcome<> check_product(const Node& node, const Factors& factors) {
  using enum DataType;
  if (Outcome<> available = availability(); !available) return available;
  if (node.compute_type == DOUBLE) return declined("it computes in DOUBLE");
  for (const Tensor* factor : {&factors.first, &factors.second}) {
    if (!vector::fits_float(factor->type)) {
      return unsuitable_type(*factor, ", which floats cannot hold");
    }
  }
  const Tensor& result = vector::result_of(node);
  constexpr DataType written[] = {FLOAT, HALF, BFLOAT16, FP8_E4M3, FP8_E5M2, INT8, UINT8, INT32};
  if (std::ranges::find(written, result.type) == std::end(written)) {
    return unsuitable_type(result, ", which this engine does not write");
  }
  return vector::check_layouts(node);
}

DataType real_working_type(const Factors& factors) {
  const bool fits = fits_bfloat16(factors.first.type) && fits_bfloat16(factors.second.type);
  return fits && multiplies_natively(DataType::BFLOAT16) ? DataType::BFLOAT16 : DataType::FLOAT;
}

DataType working_type(const Factors& factors) {
  using enum DataType;
  const DataType first = factors.first.type, second = factors.second.type;
  const bool are_bytes =
      (first == INT8 || first == UINT8) && second == INT8 && largest_sum(factors) < 0x1p31;
  const bool is_native =
      (are_bytes || (first == HALF && second == HALF)) && multiplies_natively(second);
  return is_native ? second : real_working_type(factors);
}

double largest_sum(const Factors& factors) {
  return (largest_finite(factors.first.type) + 1) * (largest_finite(factors.second.type) + 1) *
         static_cast<double>(factors.depth);
}

bool needs_integer_sums(const Program& program, const Nodes& nodes, const Factors& factors) {
  const Tensor& result = vector::result_of(*nodes[0]);
  return result.type == DataType::INT32 && !is_floating(factors.first.type) &&
         !is_floating(factors.second.type) && largest_sum(factors) > 0x1p24 &&
         escapes(program, nodes, result);
}

Failure lacks_integer_sums() {
  return declined(
      "its INT32 sums can pass 2^24, beyond which floats skip integers; a FLOAT result would be "
      "fast");
}

bool is_written_directly(DataType result, DataType working) {
  return result == DataType::FLOAT ||
         result == (working == DataType::INT8 ? DataType::INT32 : working);
}

Claim claim_of(Nodes nodes, DataType working) {
  Claim claim{.nodes = std::move(nodes),
              .numerical_notes = {NumericalNote::STRICT_NAN_PROP},
              .behavior_notes = {BehaviorNote::RUNTIME_COMPILATION}};
  if ((working == DataType::BFLOAT16 || working == DataType::INT8) && has_matrix_unit()) {
    claim.numerical_notes.push_back(NumericalNote::TENSOR_CORE);
  }
  return claim;
}

Failure bad_entry(const Node& node, std::string_view port, int64_t value, int64_t position,
                  const std::string& rule) {
  return {ErrorCode::INVALID_VARIANT_PACK,
          "node '" + node.name + "': tensor '" + node.input(port)->name + "' holds " +
              std::to_string(value) + " at position " + std::to_string(position) + "; " + rule};
}

int64_t knob_value(const KnobChoices& choices, KnobType knob, int64_t usual) {
  const auto choice = choices.find(knob);
  return choice == choices.end() ? usual : choice->second;
}

int team_for(double multiply_adds) {
  constexpr double worth_sharing = 2e5;
  return multiply_adds < worth_sharing ? 1 : std::min(thread_count(), omp_get_thread_limit());
}

BuiltKernel fitted_to_team(int threads, std::function<BuiltKernel(int)> build) {
  BuiltKernel kernel = build(threads);
  if (!kernel || threads == 1) return kernel;
  return {std::make_unique<FittedKernel>(std::move(*kernel), threads, std::move(build))};
}

}  // namespace onednn
}  // namespace crosswarp::graph::cpu
