// The part of oneDNN that the engines use. Only primitive.cpp sees its headers; in a build without
// them, every request is declined with the way to get it.
#pragma once

#include <cstddef>
#include <initializer_list>
#include <memory>
#include <span>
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
};

/// oneDNN's form of a layout, which may be blocked.
using Format = std::shared_ptr<const dnnl_memory_desc>;

/// Null if oneDNN has no such type, or takes no such strides.
Format format_of(const Layout& layout);
bool is_same(const Format& a, const Format& b);
size_t size_bytes(const Format& format);

/// A step that a product takes on each element x of its result, while that is still a float.
struct PostOp {
  enum class Kind : uint8_t {
    ADD,  ///< These four have an operand.
    SUB,
    MUL,
    DIV,
    LINEAR,  ///< alpha * x + beta
    RELU,    ///< With the slope alpha.
    CLIP,    ///< To [alpha, beta].
    ELU,
    SWISH,
    SIGMOID,
    TANH,
    GELU,
    GELU_TANH,
    ABS,
    HARDSWISH
  };
  Kind kind;
  float alpha = 0;
  float beta = 0;
  Layout operand;
};

struct Window {
  Dims stride, dilation, pre_padding, post_padding;
};

/// A MATMUL or a convolution. The operands are in the order of the operation's ports; the filter of
/// a grouped convolution is [G,K/G,C/G,...].
struct Product {
  Op op = Op::MATMUL;
  Layout first, second, result;
  Layout bias;  ///< None, if it has no dims.
  Window window;
  std::vector<PostOp> post_ops;
};

/// Compiled code for fixed layouts and a fixed number of threads. One of a single thread may run
/// inside a parallel loop. Any number of callers may run it at once, each with own scratch.
class Primitive {
 public:
  static Outcome<Primitive> of(const Product& product, int threads);
  /// Copies and converts.
  static Outcome<Primitive> reorder(const Format& from, const Format& to, int threads);

  /// A product's arguments are the two operands, the result, the bias if any, and the operands of
  /// the post-ops. A reorder's are the source and the destination.
  const Format& format(size_t argument) const { return arguments_[argument].format; }
  [[nodiscard]] bool run(std::span<const void* const> addresses, std::byte* scratch) const;
  [[nodiscard]] bool run(std::initializer_list<const void*> addresses, std::byte* scratch) const {
    return run({addresses.begin(), addresses.size()}, scratch);
  }

  /// A multiple of 64.
  size_t scratch_bytes() const { return scratch_bytes_; }
  /// Such as "brg:avx512_core_amx".
  const std::string& routine() const { return routine_; }
  /// Whether the routine is one of oneDNN's plain loops.
  bool is_slow() const { return routine_.find("ref") != std::string::npos; }

  static constexpr size_t max_post_ops = 8;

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
