// Runs the pointwise nodes of score callbacks on part of one row of scores, with the reference's
// arithmetic.
#pragma once

#include <vector>

#include "cpu/attention/problem.h"

namespace crosswarp::graph::cpu::attention {

struct ScoreRun {
  int64_t batch;
  int64_t head;
  int64_t query;
  Span keys;
};

class Callbacks {
 public:
  explicit Callbacks(const Problem& problem);

  /// The doubles that a thread must lend.
  int64_t register_count() const { return std::ssize(values_) * tile_keys_; }

  void modify_scores(const Call& call, const ScoreRun& run, double* registers, float* row) const {
    evaluate(forward_, call, run, registers, row);
  }
  /// It may read what `modify_scores` left in `registers` for the same run.
  void modify_gradient(const Call& call, const ScoreRun& run, double* registers, float* row) const {
    evaluate(backward_, call, run, registers, row);
  }

 private:
  struct Value {
    enum class Source : uint8_t { ARGUMENT, BUFFER, INDEX, FUNCTION };

    const Tensor* tensor;
    Source source;
    bool varies;  ///< Along the keys. If not, it is computed once for a run.
    size_t axis = 0;
    std::optional<PointwiseFunction> function;
    size_t inputs[3] = {};
  };

  struct Steps {
    size_t begin = 0;
    size_t end = 0;
    size_t result = 0;
  };

  Steps add(const Region* region);
  size_t value_of(const Tensor& tensor);
  void evaluate(Steps steps, const Call& call, const ScoreRun& run, double* registers,
                float* row) const;
  void apply(const Value& value, const double* registers, int64_t count, double* to) const;

  int64_t tile_keys_;
  std::vector<Value> values_;
  std::map<const Tensor*, size_t> indices_;
  Steps forward_, backward_;
};

}  // namespace crosswarp::graph::cpu::attention
