#include "gpu/source/source.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

namespace crosswarp::graph::gpu {
namespace sources {
namespace {

/// Half of an i32's range, so that a tile may overhang its tensor.
constexpr int64_t narrow_index_limit = int64_t{1} << 30;
constexpr int64_t widest_access_bits = 128;

std::string strided_axes(const Dims& dims, const Dims& strides) {
  std::string axes;
  for (size_t axis = 0; axis < dims.size(); ++axis) {
    axes += fmt::format(", Strided<{}, {}>", dims[axis], dims[axis] == 1 ? 0 : strides[axis]);
  }
  return axes;
}

/// The kind of each axis is read off `axis_offset`, which defines the layouts.
std::string axes_of(const Tensor& tensor) {
  const Dims dims = logical_dims(tensor);
  const int64_t lanes = vector_lanes(tensor);
  std::string axes;
  for (size_t axis = 0; axis < dims.size(); ++axis) {
    const auto offset = [&](int64_t index) { return axis_offset(tensor, axis, index); };
    const bool is_tiled = tensor.reordering == Reordering::F8_128x4 && axis + 2 >= dims.size();
    if (dims[axis] == 1) {
      axes += strided_axes({1}, {0});
    } else if (is_tiled && offset(1) != 1) {
      axes += fmt::format(", Tiled<{}, {}>", dims[axis], offset(128));
    } else if (is_tiled) {
      axes += fmt::format(", Grouped<{}, {}, 4>", dims[axis], offset(4));
    } else if (lanes > 1 && axis == vector_axis(tensor) && dims[axis] > lanes) {
      axes += offset(lanes) == lanes
                  ? strided_axes({dims[axis]}, {1})
                  : fmt::format(", Grouped<{}, {}, {}>", dims[axis], offset(lanes), lanes);
    } else {
      axes += strided_axes({dims[axis]}, {offset(1)});
    }
  }
  return axes;
}

int64_t span_elements(const Tensor& tensor) {
  return span_bytes(tensor) * 8 / size_in_bits(tensor.type);
}

/// Lengths and indices often lie at any offset in a larger array, and are read one at a time.
bool is_likely_aligned(const Tensor& tensor) {
  return tensor.alignment_bytes >= 16 && volume(logical_dims(tensor)) > 1 &&
         tensor.type != DataType::INT32 && tensor.type != DataType::INT64;
}

}  // namespace
}  // namespace sources

std::string element_type(DataType type) {
  using enum DataType;
  switch (type) {
    case DOUBLE:
      return "double";
    case HALF:
      return "Half";
    case BFLOAT16:
      return "BFloat16";
    case INT8:
    case INT8x4:
    case INT8x32:
      return "i8";
    case UINT8:
    case UINT8x4:
      return "u8";
    case INT32:
      return "i32";
    case INT64:
      return "i64";
    case INT4:
      return "Int4";
    case BOOLEAN:
      return "Boolean";
    case FP8_E4M3:
      return "E4M3";
    case FP8_E5M2:
      return "E5M2";
    case FP8_E8M0:
      return "E8M0";
    case FP4_E2M1:
      return "E2M1";
    default:
      return "float";
  }
}

std::string value_type(DataType type) {
  if (size_in_bits(type) == 64) return element_type(type);
  return is_floating(type) ? "float" : "i32";
}

std::string literal(double value) {
  if (std::isnan(value)) return "double(not_a_number())";
  if (std::isinf(value)) return value > 0 ? "double(infinity())" : "double(-infinity())";
  return fmt::format("{:.17e}", value);
}

size_t fastest_axis(const Tensor& tensor) {
  const Dims dims = logical_dims(tensor);
  size_t fastest = dims.size() - 1;
  int64_t least = INT64_MAX;
  for (size_t axis = 0; axis < dims.size(); ++axis) {
    const int64_t step = dims[axis] > 1 ? axis_offset(tensor, axis, 1) : 0;
    if (step == 0 || step > least) continue;
    fastest = axis;
    least = step;
  }
  return fastest;
}

int access_width(const Tensor& tensor, size_t axis) {
  const Dims dims = logical_dims(tensor);
  if (dims[axis] == 1 || axis_offset(tensor, axis, 1) != 1) return 1;
  int64_t bits = dims[axis] | sources::widest_access_bits / size_in_bits(tensor.type);
  if (tensor.reordering == Reordering::F8_128x4) bits |= 4;
  if (const int64_t lanes = vector_lanes(tensor); lanes > 1 && tensor.strides[axis] != 1) {
    bits |= lanes;
  }
  for (size_t other = 0; other < dims.size(); ++other) {
    if (other != axis && dims[other] > 1) bits |= axis_offset(tensor, other, 1);
  }
  return static_cast<int>(bits & -bits);
}

Fields& Fields::type(std::string_view name, std::string_view type) {
  return code(fmt::format("using {} = {};", name, type));
}

Fields& Fields::integer(std::string_view name, int64_t value) {
  const bool fits = value >= INT32_MIN && value <= INT32_MAX;
  return code(fmt::format("static constexpr {} {} = {};", fits ? "int" : "i64", name, value));
}

Fields& Fields::flag(std::string_view name, bool value) {
  return code(fmt::format("static constexpr bool {} = {};", name, value));
}

Fields& Fields::real(std::string_view name, double value) {
  return code(
      fmt::format("static CROSSWARP_DEVICE double {}() {{ return {}; }}", name, literal(value)));
}

Fields& Fields::list(std::string_view name, const Dims& values) {
  std::string items;
  for (const int64_t value : values) items += fmt::format("{}, ", value);
  return code(
      fmt::format("static CROSSWARP_DEVICE constexpr Index {}(int at) {{ const i64 all[] = "
                  "{{{}0}}; return static_cast<Index>(all[at]); }}",
                  name, items));
}

Fields& Fields::code(std::string_view members) {
  text_.append("  ").append(members).append("\n");
  return *this;
}

void Source::include(std::string_view header) {
  if (std::ranges::find(headers_, header) == headers_.end()) headers_.emplace_back(header);
}

size_t Source::reserve_scratch(int64_t bytes) {
  const size_t offset = plan_.scratch_bytes;
  plan_.scratch_bytes += divide_up(bytes, 64) * 64;
  return offset;
}

std::string Source::place_of(const Tensor& tensor) {
  need_index(tensor.ragged_offset ? INT64_MAX : sources::span_elements(tensor));
  need_index(volume(logical_dims(tensor)));
  if (tensor.is_pass_by_value && volume(logical_dims(tensor)) == 1) {
    const size_t slot = std::ranges::find(plan_.values, &tensor) - plan_.values.begin();
    if (slot == plan_.values.size()) plan_.values.push_back(&tensor);
    return fmt::format("ByValue<{}>", slot);
  }
  std::vector<LaunchPlan::Pointer>& pointers = plan_.pointers;
  const size_t slot =
      std::ranges::find(pointers, &tensor, &LaunchPlan::Pointer::tensor) - pointers.begin();
  if (slot == pointers.size()) {
    pointers.push_back({&tensor, tensor.is_pass_by_value ? reserve_scratch(span_bytes(tensor)) : 0,
                        !target().is_amd && sources::is_likely_aligned(tensor)});
  }
  return fmt::format("Pointer<{}, {}>", slot,
                     pointers[slot].is_taken_as_aligned ? "CROSSWARP_ALIGNMENT" : "1");
}

std::string Source::accessor(DataType type, const std::string& place, int64_t start,
                             const std::string& axes) {
  std::string text = fmt::format("Tensor<{}, {}, {}{}>", element_type(type), place, start, axes);
  const size_t index = std::ranges::find(accessors_, text) - accessors_.begin();
  if (index == accessors_.size()) accessors_.push_back(std::move(text));
  return fmt::format("Tensor{}", index);
}

std::string Source::tensor(const Tensor& tensor) {
  return accessor(tensor.type, place_of(tensor), 0, sources::axes_of(tensor));
}

std::string Source::tensor(const Tensor* tensor) {
  return tensor ? this->tensor(*tensor) : "Absent";
}

std::string Source::view(const Tensor& tensor, const Dims& dims, const Dims& strides,
                         int64_t start) {
  need_index(volume(dims));
  return accessor(tensor.type, place_of(tensor), start, sources::strided_axes(dims, strides));
}

std::string Source::scratch(DataType type, const Dims& dims, Fill fill, const Dims& strides) {
  Tensor array;
  array.type = type;
  array.dims = dims;
  array.strides = strides.empty() ? row_major_strides(dims) : strides;
  const auto bytes = static_cast<size_t>(span_bytes(array));
  const size_t offset = reserve_scratch(span_bytes(array));
  need_index(sources::span_elements(array));
  if (fill == Fill::zeros && bytes > 0) {
    std::vector<LaunchPlan::Range>& zeroed = plan_.zeroed;
    if (zeroed.empty() || zeroed.back().offset + zeroed.back().bytes != offset) {
      zeroed.push_back({offset, 0});
    }
    zeroed.back().bytes = plan_.scratch_bytes - zeroed.back().offset;
  }
  plan_.pointers.push_back({.scratch_offset = offset});
  return accessor(type, fmt::format("Pointer<{}, 16>", plan_.pointers.size() - 1), 0,
                  sources::axes_of(array));
}

void Source::need_index(int64_t count) { largest_index_ = std::max(largest_index_, count); }

std::string Source::define(const Fields& fields) {
  std::string name = fmt::format("Generated{}", structs_++);
  add(fmt::format("struct {} {{\n{}}};", name, fields.text()));
  return name;
}

void Source::add(std::string_view code) { code_.append(code).append("\n"); }

void Source::launch(const Grid& grid, std::string_view body) {
  Launch launch{.name = fmt::format("crosswarp_kernel_{}", plan_.launches.size()),
                .threads = static_cast<uint32_t>(grid.threads),
                .dynamic_shared_bytes = static_cast<uint32_t>(grid.dynamic_shared_bytes)};
  // AMD counts a grid's threads in 32 bits.
  const int64_t most_along_x = target().is_amd ? UINT32_MAX / grid.threads : INT32_MAX;
  for (size_t axis = 0; axis < 3; ++axis) {
    const int64_t blocks = std::max<int64_t>(grid.blocks[axis], 1);
    if (const int64_t most = axis == 0 ? most_along_x : UINT16_MAX; blocks > most) {
      fault_ = fmt::format("it needs {} blocks along one axis of a grid, which may have {}", blocks,
                           most);
    }
    launch.blocks[axis] = static_cast<uint32_t>(std::min<int64_t>(blocks, INT32_MAX));
  }
  add(fmt::format("CROSSWARP_KERNEL({}, {}) {}(const Arguments a) {{\n  {}\n}}", grid.threads,
                  grid.resident_blocks, launch.name, body));
  plan_.launches.push_back(std::move(launch));
}

void Source::check_on_host(std::function<Outcome<>(const Call&)> check) {
  if (gpu_.memory_kind() == MemoryKind::host) plan_.host_checks.push_back(std::move(check));
}

Outcome<std::unique_ptr<Kernel>> Source::finish(std::string description) {
  const size_t pointers = std::max<size_t>(plan_.pointers.size(), 1);
  const size_t values = std::max<size_t>(plan_.values.size(), 1);
  if (pointers + values > LaunchPlan::max_words) {
    return declined(fmt::format("it has {} tensors, too many for a kernel", pointers + values));
  }
  if (!fault_.empty()) return declined(fault_);
  std::string text = fmt::format(
      "#define CROSSWARP_AMD {:d}\n#define CROSSWARP_LANES {}\n"
      "#define CROSSWARP_MATRIX_CORES {:d}\n#define CROSSWARP_INDEX {}\n"
      "#define CROSSWARP_POINTERS {}\n#define CROSSWARP_VALUES {}\n#include \"tensor.h\"\n",
      target().is_amd, target().lanes, target().matrix_cores != MatrixCores::none,
      largest_index_ <= sources::narrow_index_limit ? "i32" : "i64", pointers, values);
  for (const std::string& header : headers_) text += fmt::format("#include \"{}\"\n", header);
  text += "namespace cw {\n";
  for (size_t index = 0; index < accessors_.size(); ++index) {
    text += fmt::format("using Tensor{} = {};\n", index, accessors_[index]);
  }
  text.append(code_).append("}\n");
  return make_launcher(gpu_, std::move(text), std::move(plan_), std::move(description));
}

}  // namespace crosswarp::graph::gpu
