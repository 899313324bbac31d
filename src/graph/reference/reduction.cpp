#include "graph/reference/families.h"

namespace crosswarp::graph::reference {
namespace reduction {
namespace {

using enum ReductionMode;

double neutral_value(ReductionMode mode) {
  if (mode == MIN) return HUGE_VAL;
  if (mode == MAX) return -HUGE_VAL;
  return mode == MUL || mode == MUL_NO_ZEROS ? 1 : 0;
}

template <class T>
T combine(ReductionMode mode, T result, T value) {
  switch (mode) {
    case MUL:
      return result * value;
    case MUL_NO_ZEROS:
      return value == 0 ? result : result * value;
    case MIN:
      return -larger(-result, -value);
    case MAX:
      return larger(result, value);
    case AMAX:
      return larger(result, std::abs(value));
    case NORM1:
      return result + std::abs(value);
    case NORM2:
      return result + value * value;
    default:
      return result + value;
  }
}

template <class T>
std::vector<T> reduce(const Operands& operands, const std::vector<T>& values) {
  const auto mode = operands.node.choice<ReductionMode>("mode");
  std::vector<T> results(volume(operands.dims("Y")), neutral_value(mode));
  Walk walk = Walk::of_array(operands.dims("Y"), operands.dims("X"));
  for (const T value : values) {
    T& result = results[walk.next()];
    result = combine(mode, result, value);
  }
  for (T& result : results) {
    if (mode == AVG) result /= static_cast<T>(values.size()) / static_cast<T>(results.size());
    if (mode == NORM2) result = std::sqrt(result);
  }
  return results;
}

}  // namespace
}  // namespace reduction

void run_reduction(const Operands& operands) {
  if (operands["X"].type == DataType::INT64) {
    const std::vector<Exact> x = operands.read_exact("X", operands.dims("X"));
    return operands.write_exact("Y", reduction::reduce(operands, x));
  }
  operands.write("Y", reduction::reduce(operands, operands.read("X")));
}

}  // namespace crosswarp::graph::reference
