#include "gpu/products/indexing.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numeric>

namespace crosswarp::graph::gpu::products {
namespace indexing {
namespace {

/// The innermost first.
std::vector<size_t> digits_of(const Product& product, Role role) {
  std::vector<size_t> found;
  for (size_t digit = product.digits.size(); digit-- > 0;) {
    if (product.digits[digit].role == role) found.push_back(digit);
  }
  return found;
}

bool is_fixed(const Digit& digit) { return digit.live_extent.empty(); }

std::string extent_code(const Digit& digit) {
  return is_fixed(digit) ? std::to_string(digit.extent) : digit.live_extent;
}

int64_t factor_of(const Coordinate& coordinate, size_t digit) {
  const auto term = std::ranges::find(coordinate.terms, digit, &Term::digit);
  return term == coordinate.terms.end() ? 0 : term->factor;
}

int64_t axis_step(const Tensor& tensor, size_t axis) {
  return logical_dims(tensor)[axis] == 1 ? 0 : axis_offset(tensor, axis, 1);
}

int64_t stride_of(const Access& access, size_t digit) {
  int64_t stride = 0;
  for (size_t axis = 0; axis < access.at.size(); ++axis) {
    stride += factor_of(access.at[axis], digit) * axis_step(*access.tensor, axis);
  }
  return stride;
}

bool is_bounded(const Access& access, size_t digit) {
  return std::ranges::any_of(access.at, [&](const Coordinate& coordinate) {
    return coordinate.may_leave && factor_of(coordinate, digit) != 0;
  });
}

/// The offset that no digit or shift contributes to.
int64_t constant_offset(const Access& access) {
  int64_t offset = 0;
  for (size_t axis = 0; axis < access.at.size(); ++axis) {
    offset += access.at[axis].constant * axis_step(*access.tensor, axis);
  }
  return offset;
}

/// The number that the role's digits from place `first` up to `end` form, the innermost being 0.
std::string digits_code(const Product& product, Role role, size_t first, size_t end) {
  constexpr const char* names[] = {"batch", "m", "n", "k"};
  const std::vector<size_t> digits = digits_of(product, role);
  std::string code = fmt::format("Index(UnsignedIndex({})", names[static_cast<int>(role)]);
  for (size_t place = 0; place < end; ++place) {
    const std::string extent = extent_code(product.digits[digits[place]]);
    if (place < first) {
      code += " / " + extent;
    } else if (end < digits.size()) {
      code += (place == first ? " % (" : " * ") + extent + (place + 1 == end ? ")" : "");
    }
  }
  return code + ")";
}

/// In this order, all that is the same for every k comes first, and leaves the loop over k.
constexpr Role roles[] = {Role::batch, Role::m, Role::n, Role::k};

}  // namespace
}  // namespace indexing

Coordinate operator+(Coordinate one, const Coordinate& other) {
  one.terms.insert(one.terms.end(), other.terms.begin(), other.terms.end());
  one.constant += other.constant;
  one.shift += (one.shift.empty() || other.shift.empty() ? "" : " + ") + other.shift;
  return one;
}

Coordinate operator+(Coordinate coordinate, int64_t constant) {
  coordinate.constant += constant;
  return coordinate;
}

Coordinate operator*(Coordinate coordinate, int64_t factor) {
  for (Term& term : coordinate.terms) term.factor *= factor;
  coordinate.constant *= factor;
  if (!coordinate.shift.empty()) {
    coordinate.shift = fmt::format("({}) * {}", coordinate.shift, factor);
  }
  return coordinate;
}

Coordinate shift_by(std::string code) {
  Coordinate coordinate;
  coordinate.shift = std::move(code);
  return coordinate;
}

Coordinate Product::add_digit(Role role, int64_t extent, std::string live_extent) {
  Coordinate coordinate;
  if (extent == 1 && live_extent.empty()) return coordinate;
  coordinate.terms.push_back({digits.size(), 1});
  digits.push_back({role, extent, std::move(live_extent)});
  return coordinate;
}

int64_t Product::extent(Role role) const {
  int64_t count = 1;
  for (const Digit& digit : digits) count *= digit.role == role ? digit.extent : 1;
  return count;
}

int64_t memory_step(const Product& product, const Access& access, Role role) {
  const std::vector<size_t> digits = indexing::digits_of(product, role);
  const int64_t stride = digits.empty() ? 0 : indexing::stride_of(access, digits[0]);
  return stride == 0 ? INT64_MAX : std::abs(stride);
}

AxisRun axis_run(const Product& product, const Access& access, Role role, int64_t most) {
  using namespace indexing;
  const std::vector<size_t> digits = digits_of(product, role);
  if (digits.empty() || !is_fixed(product.digits[digits[0]])) return {};
  for (size_t axis = 0; axis < access.at.size(); ++axis) {
    const Coordinate& at = access.at[axis];
    if (factor_of(at, digits[0]) != 1 || at.may_leave || !at.shift.empty()) continue;
    int64_t width = std::gcd(std::gcd(most, at.constant), product.digits[digits[0]].extent);
    for (const Term& term : at.terms) {
      if (term.digit != digits[0]) width = std::gcd(width, term.factor);
    }
    return {width, axis};
  }
  return {};
}

MemoryRun memory_run(const Product& product, const Access& access, Role role, int64_t most) {
  using namespace indexing;
  std::vector<size_t> within;
  int64_t length = 1;
  for (const size_t digit : digits_of(product, role)) {
    if (stride_of(access, digit) != length || is_bounded(access, digit) ||
        !is_fixed(product.digits[digit])) {
      break;
    }
    within.push_back(digit);
    length *= product.digits[digit].extent;
  }
  MemoryRun run{.width = std::gcd(length, most)};
  run.multiple = std::gcd(run.width, constant_offset(access));
  for (size_t digit = 0; digit < product.digits.size(); ++digit) {
    if (std::ranges::count(within, digit) == 0) {
      run.multiple = std::gcd(run.multiple, stride_of(access, digit));
    }
  }
  for (size_t axis = 0; axis < access.at.size(); ++axis) {
    if (access.at[axis].shift.empty()) continue;
    run.multiple = std::gcd(run.multiple, axis_step(*access.tensor, axis));
  }
  return run;
}

std::string offset_code(const Product& product, const Access& access) {
  using namespace indexing;
  std::string code = std::to_string(constant_offset(access));
  for (size_t axis = 0; axis < access.at.size(); ++axis) {
    if (access.at[axis].shift.empty()) continue;
    code += fmt::format(" + ({}) * {}", access.at[axis].shift, axis_step(*access.tensor, axis));
  }
  for (const Role role : roles) {
    const std::vector<size_t> digits = digits_of(product, role);
    std::string part = "0";
    // Digits that continue each other in memory need not be taken apart.
    for (size_t first = 0, end = 1; first < digits.size(); first = end++) {
      const auto continues = [&](size_t place) {
        const Digit& inner = product.digits[digits[place - 1]];
        return is_fixed(inner) && stride_of(access, digits[place]) ==
                                      stride_of(access, digits[place - 1]) * inner.extent;
      };
      while (end < digits.size() && continues(end)) ++end;
      if (const int64_t stride = stride_of(access, digits[first])) {
        part += fmt::format(" + {} * {}", digits_code(product, role, first, end), stride);
      }
    }
    if (part != "0") code += " + (" + part + ")";
  }
  return "Index(" + code + ")";
}

std::string coordinate_code(const Product& product, const Coordinate& coordinate) {
  using namespace indexing;
  std::string code = std::to_string(coordinate.constant);
  if (!coordinate.shift.empty()) code += " + " + coordinate.shift;
  for (const Role role : roles) {
    const std::vector<size_t> digits = digits_of(product, role);
    for (size_t place = 0; place < digits.size(); ++place) {
      if (const int64_t factor = factor_of(coordinate, digits[place])) {
        code += fmt::format(" + {} * {}", digits_code(product, role, place, place + 1), factor);
      }
    }
  }
  return "Index(" + code + ")";
}

std::string coordinates_code(const Product& product, const Access& access) {
  std::string code;
  for (const Coordinate& coordinate : access.at) {
    code += (code.empty() ? "{" : ", ") + coordinate_code(product, coordinate);
  }
  return code + "}";
}

std::string inside_code(const Product& product, const Access& access) {
  std::string code = "true";
  for (size_t axis = 0; axis < access.at.size(); ++axis) {
    if (!access.at[axis].may_leave) continue;
    code += fmt::format(" & (UnsignedIndex({}) < {})", coordinate_code(product, access.at[axis]),
                        logical_dims(*access.tensor)[axis]);
  }
  return "bool(" + code + ")";
}

std::string depth_code(const Product& product) {
  std::string code = "Index(1)";
  for (const Digit& digit : product.digits) {
    if (digit.role == Role::k) code += " * " + indexing::extent_code(digit);
  }
  return code;
}

int64_t depth_multiple(const Product& product) {
  int64_t multiple = 1;
  for (const Digit& digit : product.digits) {
    if (digit.role == Role::k && indexing::is_fixed(digit)) multiple *= digit.extent;
  }
  return product.has_ragged_depth ? 1 : multiple;
}

int64_t largest_index(const Product& product, const Access& access) {
  double sum = 0;
  for (size_t axis = 0; axis < access.at.size(); ++axis) {
    const Coordinate& at = access.at[axis];
    if (!at.may_leave) continue;
    double reach = std::abs(static_cast<double>(at.constant));
    for (const Term& term : at.terms) {
      reach += std::abs(static_cast<double>(term.factor)) *
               static_cast<double>(product.digits[term.digit].extent);
    }
    sum += reach *
           static_cast<double>(std::max<int64_t>(indexing::axis_step(*access.tensor, axis), 1));
  }
  return static_cast<int64_t>(std::min(sum, 0x1p62));
}

}  // namespace crosswarp::graph::gpu::products
