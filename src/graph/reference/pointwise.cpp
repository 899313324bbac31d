// Pointwise nodes. Those that read INT64 stay exact wherever the result can be.
#include "graph/reference/families.h"

namespace crosswarp::graph::reference {
namespace pointwise {
namespace {

Exact exact_result(const PointwiseFunction& function, Exact a, Exact b, Exact c) {
  using enum PointwiseMode;
  switch (function.mode) {
    case IDENTITY:
      return a;
    case BINARY_SELECT:
      return c != 0 ? a : b;
    case ADD:
      return a + b;
    case SUB:
      return a - b;
    case MUL:
      return a * b;
    case ADD_SQUARE:
      return a + b * b;
    case DIV:
      if (function.divides_integers) return b == 0 ? 0 : (a - std::fmod(a, b)) / b;
      return a / b;
    case MOD:
      return std::fmod(a, b);
    case MIN:
      return -larger(-a, -b);
    case MAX:
      return larger(a, b);
    case NEG:
      return -a;
    case ABS:
      return std::abs(a);
    case CEIL:
      return std::ceil(a);
    case FLOOR:
      return std::floor(a);
    case CMP_EQ:
      return a == b;
    case CMP_NEQ:
      return a != b;
    case CMP_GT:
      return a > b;
    case CMP_GE:
      return a >= b;
    case CMP_LT:
      return a < b;
    case CMP_LE:
      return a <= b;
    default:
      return function(static_cast<double>(a), static_cast<double>(b));
  }
}

void run_exactly(const Operands& operands, const PointwiseFunction& function, const Dims& dims) {
  std::vector<Exact> a = operands.read_exact("IN_0", dims);
  const std::vector<Exact> b = operands.read_exact("IN_1", dims);
  const std::vector<Exact> c = operands.read_exact("IN_2", dims);
  for (size_t at = 0; at < a.size(); ++at) a[at] = exact_result(function, a[at], b[at], c[at]);
  operands.write_exact("OUT_0", a);
}

Values indices(const Operands& operands, const Dims& dims) {
  const size_t axis = operands.node.integer("axis") + dims.size() - operands["IN_0"].dims.size();
  Dims own(dims.size(), 1);
  own[axis] = dims[axis];
  Walk walk = Walk::of_array(own, dims);
  Values values(walk.size());
  for (double& value : values) value = static_cast<double>(walk.next());
  return values;
}

/// An input, unpacked in its own dims and broadcast as it is read. One that is absent is 0.
class Input {
 public:
  Input(const Operands& operands, std::string_view port, const Dims& dims)
      : own_(operands.find(port) ? operands.dims(port) : Dims{}),
        values_(operands.read(port, own_)),
        walk_(Walk::of_array(own_, own_.empty() ? own_ : dims)) {}

  double next() { return values_[walk_.next()]; }

 private:
  Dims own_;
  Values values_;
  Walk walk_;
};

}  // namespace
}  // namespace pointwise

void run_pointwise(const Operands& operands) {
  const PointwiseFunction function(operands.node);
  const Dims dims = operands.dims("OUT_0");
  if (function.mode == PointwiseMode::GEN_INDEX) {
    return operands.write("OUT_0", pointwise::indices(operands, dims));
  }
  for (const auto& [port, input] : operands.node.inputs) {
    if (input->type == DataType::INT64) return pointwise::run_exactly(operands, function, dims);
  }
  Values values = operands.read("IN_0", dims);
  pointwise::Input b(operands, "IN_1", dims);
  pointwise::Input c(operands, "IN_2", dims);
  for (double& value : values) value = function(value, b.next(), c.next());
  operands.write("OUT_0", values);
}

}  // namespace crosswarp::graph::reference
