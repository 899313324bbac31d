// The part of oneDNN that the engines use. Only primitive.cpp sees its headers; in a build without
// them, every request is declined with the way to get it.
#pragma once

#include <cstddef>
#include <initializer_list>
#include <memory>
#include <string>
#include <vector>

#include "crosswarp/graph/backend.h"

struct dnnl_memory_desc;
struct dnnl_primitive;

namespace crosswarp::graph::cpu::onednn {

/// Fails if there is no oneDNN to call.
Outcome<> availability();

/// Whether oneDNN multiplies this type itself, exactly and no slower than floats, on this processor
/// and within CROSSWARP_CPU_ISA.
bool multiplies_natively(DataType type);
bool has_matrix_unit();

/// Without strides, a primitive chooses the layout that suits it.
struct Layout {
  DataType type = DataType::NOT_SET;
  Dims dims;
  Dims strides;
  /// If 32 or 64, the strides are ignored: it is a matrix that lies in blocks of so many columns,
  /// one after another. Within a block, the bfloat16s of each two rows alternate.
  int64_t column_block = 0;
};

/// oneDNN's form of a layout, which may be blocked.
using Format = std::shared_ptr<const dnnl_memory_desc>;

/// Null if oneDNN has no such type, or takes no such strides.
Format format_of(const Layout& layout);
bool is_same(const Format& a, const Format& b);
size_t size_bytes(const Format& format);

struct Window {
  Dims stride, dilation, pre_padding, post_padding;
};

/// A MATMUL or a convolution. The operands are in the order of the operation's ports; the filter of
/// a grouped convolution is [G,K/G,C/G,...].
struct Product {
  Op op = Op::MATMUL;
  Layout first, second, result;
  Window window;
  bool adds_to_result = false;
};

/// Compiled code for fixed layouts and a fixed number of threads. One of a single thread may run
/// inside a parallel loop. Any number of callers may run it at once, each with own scratch.
class Primitive {
 public:
  static Outcome<Primitive> of(const Product& product, int threads);
  /// Copies and converts.
  static Outcome<Primitive> reorder(const Format& from, const Format& to, int threads);

  /// A product's arguments are the two operands and the result. A reorder's are the source and the
  /// destination.
  const Format& format(size_t argument) const { return arguments_[argument].format; }
  [[nodiscard]] bool run(std::initializer_list<const void*> addresses, std::byte* scratch) const;

  /// A multiple of 64.
  size_t scratch_bytes() const { return scratch_bytes_; }
  /// Such as "brg:avx512_core_amx".
  const std::string& routine() const { return routine_; }
  /// Whether the routine is one of oneDNN's plain loops.
  bool is_slow() const { return routine_.find("ref") != std::string::npos; }

 private:
  friend struct PrimitiveMaker;
  struct Argument {
    int role;
    Format format;
  };
  std::shared_ptr<dnnl_primitive> primitive_;
  std::vector<Argument> arguments_;  ///< The scratch is last, if there is any.
  size_t scratch_bytes_ = 0;
  int threads_ = 1;
  std::string routine_;
};

/// What a kernel answers when `run` gives false.
Failure run_failure();

constexpr size_t padded_to_64(size_t size) { return (size + 63) / 64 * 64; }

}  // namespace crosswarp::graph::cpu::onednn
