// Builds the source of one step, and makes a Kernel of it:
//
//   Source source(gpu);
//   source.include("softmax.h");
//   const std::string problem = source.define(
//       Fields().type("X", source.tensor(x)).type("Y", source.tensor(y)).integer("rows", rows));
//   source.launch({.blocks = {rows}, .threads = 256}, "softmax<" + problem + ">(a);");
//   return source.finish("a block for each row");
//
// All code is in the namespace `cw`, after kernels/prelude.h and kernels/tensor.h. So a kernel's
// header may name `Arguments` and `Index` as it does any type.
#pragma once

#include <array>
#include <bit>
#include <functional>
#include <string>
#include <vector>

#include "gpu/gpu.h"
#include "gpu/source/launcher.h"

namespace crosswarp::graph::gpu {

constexpr int64_t divide_up(int64_t count, int64_t size) { return (count + size - 1) / size; }
/// The nearest powers of two, which may be `count` itself.
constexpr int64_t power_above(int64_t count) {
  return static_cast<int64_t>(std::bit_ceil(static_cast<uint64_t>(count)));
}
constexpr int64_t power_below(int64_t count) {
  return static_cast<int64_t>(std::bit_floor(static_cast<uint64_t>(count)));
}

/// The device's name for how a type is stored, such as "Half", and for its `ValueOf`.
std::string element_type(DataType type);
std::string value_type(DataType type);
/// An exact expression of type double, for infinities and NaN too.
std::string literal(double value);

/// The axis of more than one element along which memory advances least; else the last.
size_t fastest_axis(const Tensor& tensor);
/// The most neighbours along `axis`, a power of two within 16 bytes, that are contiguous in memory,
/// divide the axis, and always start at a multiple of their count. It is 1 if there is no such run.
int access_width(const Tensor& tensor, size_t axis);

/// The members of a generated struct.
class Fields {
 public:
  Fields& type(std::string_view name, std::string_view type);
  /// An int, or an i64 if it is too large for one.
  Fields& integer(std::string_view name, int64_t value);
  Fields& flag(std::string_view name, bool value);
  /// A function: `name()` gives the double.
  Fields& real(std::string_view name, double value);
  /// A constexpr function: `name(i)` gives the Index at place i.
  Fields& list(std::string_view name, const Dims& values);
  Fields& code(std::string_view members);

  const std::string& text() const { return text_; }

 private:
  std::string text_;
};

struct Grid {
  std::array<int64_t, 3> blocks{1, 1, 1};  ///< One that is left out, or 0, counts as 1.
  int64_t threads = 256;
  int64_t dynamic_shared_bytes = 0;
  /// How many blocks the compiler must leave registers for on one processor.
  int64_t resident_blocks = 1;
};

enum class Fill : uint8_t { none, zeros };

class Source {
 public:
  explicit Source(const Gpu& gpu) : gpu_(gpu) {}
  const Target& target() const { return gpu_.target(); }

  /// A file of gpu/kernels/.
  void include(std::string_view header);

  // Each of these gives the name of an accessor, which kernels/tensor.h describes.

  /// The tensor must have memory in this step, or be pass-by-value. A ragged one's accessor knows
  /// nothing of its offsets: ask for those too, and index it with batch 0.
  std::string tensor(const Tensor& tensor);
  /// "Absent" for null.
  std::string tensor(const Tensor* tensor);
  /// Its memory under plain dims and strides of your own, from the element at offset `start`.
  std::string view(const Tensor& tensor, const Dims& dims, const Dims& strides, int64_t start = 0);
  /// A new array in the step's scratch, aligned to 64 bytes, and row-major unless strides are
  /// given. Zeros are filled in before the first launch of each run.
  std::string scratch(DataType type, const Dims& dims, Fill fill = Fill::none,
                      const Dims& strides = {});

  /// Makes `Index` wide enough to count this far. Tensors and scratch are counted already.
  void need_index(int64_t count);

  /// Appends a struct, and gives its name.
  std::string define(const Fields& fields);
  /// Appends declarations.
  void add(std::string_view code);

  /// Appends a kernel, in whose `body` the Arguments are `a`. Kernels run in this order.
  void launch(const Grid& grid, std::string_view body);
  /// Runs before the launches where the host can read the buffers, as in the emulator.
  void check_on_host(std::function<Outcome<>(const Call&)> check);

  /// Compiles it. It fails if a grid or the argument is too large for a GPU.
  Outcome<std::unique_ptr<Kernel>> finish(std::string description);

 private:
  std::string place_of(const Tensor& tensor);
  std::string accessor(DataType type, const std::string& place, int64_t start,
                       const std::string& axes);
  size_t reserve_scratch(int64_t bytes);

  const Gpu& gpu_;
  std::vector<std::string> headers_;
  std::vector<std::string> accessors_;
  std::string code_;
  int structs_ = 0;
  int64_t largest_index_ = 0;
  std::string fault_;
  LaunchPlan plan_;
};

}  // namespace crosswarp::graph::gpu
