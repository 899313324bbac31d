// Runs the pointwise nodes of score callbacks on part of one row of scores. It works in floats,
// and goes over the run again in doubles if it meets an integer that a float might not hold.
#pragma once

#include <optional>
#include <vector>

#include "cpu/attention/problem.h"
#include "cpu/vector/formulas.h"

namespace crosswarp::graph::cpu::attention {

struct ScoreRun {
  int64_t batch;
  int64_t head;
  int64_t query;
  Span keys;
};

/// One thread's memory for the values of a run.
struct Registers {
  float* floats;
  double* doubles;
  bool needs_doubles = false;
};

class Callbacks {
 public:
  explicit Callbacks(const Problem& problem);

  Registers registers(Arena& arena) const;

  void modify_scores(const Call& call, const ScoreRun& run, Registers& registers, float* row) const;
  /// It may read what `modify_scores` left in `registers` for the same run.
  void modify_gradient(const Call& call, const ScoreRun& run, Registers& registers,
                       float* row) const;

 private:
  struct Value {
    enum class Source : uint8_t { ARGUMENT, BUFFER, INDEX, FUNCTION };

    const Tensor* tensor;
    Source source;
    bool varies;  ///< Along the keys. If not, it is computed once for a run.
    size_t axis = 0;
    std::optional<PointwiseFunction> function;
    std::optional<vector::Formula> formula;  ///< If vectors of floats can compute it.
    size_t inputs[3] = {};
  };

  /// A region's values. The first is its argument.
  struct Steps {
    size_t begin = 0;
    size_t end = 0;
    size_t result = 0;
  };

  Steps add(const Region* region);
  size_t value_of(const Tensor& tensor);
  void evaluate(Steps steps, const Call& call, const ScoreRun& run, Registers& registers,
                float* row) const;
  /// Whether floats hold the value.
  bool compute_in_floats(size_t at, const Call& call, const ScoreRun& run, float* floats) const;
  template <class Number>
  void compute_each(size_t at, const Call& call, const ScoreRun& run, Number* numbers) const;

  const Problem& problem_;
  std::vector<Value> values_;
  std::map<const Tensor*, size_t> indices_;
  bool has_doubles_ = false;
  Steps forward_, backward_;
};

}  // namespace crosswarp::graph::cpu::attention
