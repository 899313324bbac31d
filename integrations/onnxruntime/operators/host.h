// Terms whose contents are known while lowering, and arithmetic on them.
#pragma once

#include <optional>

#include "operators/term.h"

namespace crosswarp::onnx {

Term known_term(ArrayPtr array);
/// Has no dims.
Term number(double value, ElementType type = ElementType::float32);
Term filled(const Dims& dims, double value, ElementType type = ElementType::float32);
/// Has one axis.
Term integer_list(const Dims& values);
/// 0, 1, …, as int64.
Term counting(int64_t count);

/// A known term, repeated along new axes and those of length 1.
Term repeated_to(const Term& term, const Dims& dims);
/// It is known, and reaches each element of its array once.
bool covers_array(const Term& term);

/// These three give the elements of a known term in row-major order.
ArrayPtr contents_of(const Term& term);
Dims integers_of(const Term& term);
/// Nothing unless it is known and has one element.
std::optional<double> scalar_of(const Term& term);

/// What a POINTWISE node gives for known operands. Integers are exact, and wrap around.
Term fold(const graph::Node& pointwise, const Terms& operands, const Dims& dims, ElementType type);
Term join_known(const Terms& pieces, size_t axis, const Dims& dims);

}  // namespace crosswarp::onnx
