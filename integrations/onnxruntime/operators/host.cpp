#include "operators/host.h"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <numeric>

namespace crosswarp::onnx {
namespace {

/// Where each element lies, in row-major order.
Dims offsets_of(const Term& term) {
  if (term.size() == 0) return {};
  Dims offsets(term.size());
  offsets[0] = term.offset;
  int64_t done = 1;
  for (size_t axis = term.rank(); axis-- > 0;) {
    const int64_t end = done * term.dims[axis];
    for (int64_t at = done; at < end; ++at) offsets[at] = offsets[at - done] + term.strides[axis];
    done = end;
  }
  return offsets;
}

double real_at(const Term& term, int64_t offset) {
  return graph::load_element(data_type_of(term.type), term.storage->array->bytes.data(), offset);
}

int64_t integer_at(const Term& term, int64_t offset) {
  return graph::load_integer(data_type_of(term.type), term.storage->array->bytes.data(), offset);
}

int64_t integer_power(uint64_t base, int64_t exponent) {
  if (exponent < 0 && base != 1 && base != UINT64_MAX) return 0;
  uint64_t power = 1;
  for (auto bits = static_cast<uint64_t>(exponent); bits != 0; bits >>= 1, base *= base) {
    if (bits & 1) power *= base;
  }
  return static_cast<int64_t>(power);
}

int64_t on_integers(const graph::PointwiseFunction& function, int64_t a, int64_t b, int64_t c) {
  using enum graph::PointwiseMode;
  const auto x = static_cast<uint64_t>(a);
  const auto y = static_cast<uint64_t>(b);
  if (function.mode == DIV || function.mode == MOD) require(b != 0, "it divides an integer by 0");
  switch (function.mode) {
    case IDENTITY:
      return a;
    case ADD:
      return static_cast<int64_t>(x + y);
    case SUB:
      return static_cast<int64_t>(x - y);
    case MUL:
      return static_cast<int64_t>(x * y);
    case DIV:
      return b == -1 ? static_cast<int64_t>(-x) : a / b;
    case MOD:
      return b == -1 ? 0 : a % b;
    case POW:
      return integer_power(x, b);
    case NEG:
      return static_cast<int64_t>(-x);
    case ABS:
      return static_cast<int64_t>(a < 0 ? -x : x);
    case MIN:
      return std::min(a, b);
    case MAX:
      return std::max(a, b);
    case RELU_FWD:
      return std::max<int64_t>(a, 0);
    case BINARY_SELECT:
      return c != 0 ? a : b;
    default:
      // Doubles cannot tell large integers apart, so a comparison sees only their order.
      const bool compares = function.mode >= CMP_EQ && function.mode <= CMP_LE;
      return static_cast<int64_t>(compares ? function(a > b, a < b) : function(a, b));
  }
}

}  // namespace

Term known_term(ArrayPtr array) {
  Term term{array->type, array->dims, strides_in(row_major(array->dims.size()), array->dims),
            std::make_shared<Storage>()};
  term.storage->array = std::move(array);
  return term;
}

Term number(double value, ElementType type) {
  const auto array = make_array(type, {});
  graph::store_element(data_type_of(type), array->bytes.data(), 0, value);
  return known_term(array);
}

Term filled(const Dims& dims, double value, ElementType type) {
  return repeated_to(number(value, type), dims);
}

Term integer_list(const Dims& values) {
  const Dims dims{static_cast<int64_t>(values.size())};
  return known_term(make_array(ElementType::int64, dims, values.data()));
}

Term counting(int64_t count) {
  check_dims({count});
  Dims values(count);
  std::iota(values.begin(), values.end(), 0);
  return integer_list(values);
}

Term repeated_to(const Term& term, const Dims& dims) {
  check_dims(dims);
  Term result = term;
  result.dims = dims;
  result.strides.assign(dims.size(), 0);
  for (size_t axis = 0; axis < term.rank(); ++axis) {
    if (term.dims[axis] != 1) result.strides[dims.size() - term.rank() + axis] = term.strides[axis];
  }
  return result;
}

bool covers_array(const Term& term) {
  return term.is_known() && term.offset == 0 && is_dense(term) &&
         term.size() == volume(term.storage->array->dims);
}

ArrayPtr contents_of(const Term& term) {
  const ArrayPtr& source = term.storage->array;
  if (term.dims == source->dims && term.offset == 0 && is_row_major(term)) return source;
  const auto array = make_array(term.type, term.dims);
  const size_t size = size_in_bytes(term.type);
  std::byte* to = array->bytes.data();
  for (const int64_t offset : offsets_of(term)) {
    std::memcpy(to, source->bytes.data() + offset * size, size);
    to += size;
  }
  return array;
}

Dims integers_of(const Term& term) {
  require(term.is_known(), "an input that sets its shape is known only at run time");
  Dims values = offsets_of(term);
  for (int64_t& value : values) value = integer_at(term, value);
  return values;
}

std::optional<double> scalar_of(const Term& term) {
  if (!term || !term.is_known() || term.size() != 1) return std::nullopt;
  return real_at(term, term.offset);
}

Term fold(const graph::Node& pointwise, const Terms& operands, const Dims& dims, ElementType type) {
  const graph::PointwiseFunction function(pointwise);
  const auto array = make_array(type, dims);
  std::vector<Dims> offsets;
  bool has_reals = is_real(type);
  for (const Term& operand : operands) {
    offsets.push_back(offsets_of(repeated_to(operand, dims)));
    has_reals |= is_real(operand.type);
  }
  const size_t size = size_in_bytes(type);
  const bool truncates = !is_real(type) && type != ElementType::boolean;
  for (size_t at = 0; at < offsets[0].size(); ++at) {
    if (has_reals) {
      double x[3] = {};
      for (size_t i = 0; i < operands.size(); ++i) x[i] = real_at(operands[i], offsets[i][at]);
      const double value = function(x[0], x[1], x[2]);
      graph::store_element(data_type_of(type), array->bytes.data(), at,
                           truncates ? std::trunc(value) : value);
    } else {
      int64_t x[3] = {};
      for (size_t i = 0; i < operands.size(); ++i) x[i] = integer_at(operands[i], offsets[i][at]);
      const int64_t value = on_integers(function, x[0], x[1], x[2]);
      std::memcpy(&array->bytes[at * size], &value, size);  // The low bytes come first.
    }
  }
  return known_term(array);
}

Term join_known(const Terms& pieces, size_t axis, const Dims& dims) {
  const auto array = make_array(pieces[0].type, dims);
  const int64_t rows = volume(part_of(dims, 0, axis));
  size_t column = 0;
  for (const Term& piece : pieces) {
    const ArrayPtr from = contents_of(piece);
    const size_t width = from->bytes.size() / rows;
    for (int64_t row = 0; row < rows; ++row) {
      std::memcpy(&array->bytes[array->bytes.size() / rows * row + column],
                  &from->bytes[width * row], width);
    }
    column += width;
  }
  return known_term(array);
}

}  // namespace crosswarp::onnx
