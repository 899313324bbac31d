// An operation graph of cuDNN as plain data: what lowering makes, before cuDNN is asked.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "cudnn/api.h"

namespace crosswarp::graph::cudnn {

/// An operand's index. Its uid for cuDNN is one more.
using Id = int;
inline constexpr Id no_operand = -1;

enum class Storage : uint8_t {
  none,             ///< It is virtual.
  buffer,           ///< The call's memory for `slot`.
  host_buffer,      ///< Likewise, passed by value.
  host_constant,    ///< `bytes`, passed by value.
  device_constant,  ///< `bytes`, in the GPU's memory.
  scratch,          ///< `size_bytes` of the kernel's scratch.
};

struct Operand {
  DataType type = DataType::FLOAT;
  Dims dims;
  Dims strides;
  Storage storage = Storage::none;
  int slot = -1;
  std::string bytes;
  int64_t size_bytes = 0;
  int64_t alignment_bytes = 16;
  Reordering reordering = Reordering::NONE;
  Id ragged_offset = no_operand;
  bool is_written = false;
  bool starts_at_zero = false;  ///< cuDNN may add to what it holds.
};

template <class Value>
std::string bytes_of(std::span<const Value> values) {
  return {reinterpret_cast<const char*>(values.data()), values.size_bytes()};
}

/// The attributes of one descriptor, other than descriptors.
struct Settings {
  struct Entry {
    int attribute;
    int type;
    int64_t count;
    std::string bytes;
  };

  template <class Value>
  Settings& set(int attribute, int type, const Value& value) {
    entries.push_back({attribute, type, 1, bytes_of<Value>({&value, 1})});
    return *this;
  }
  template <class Value>
  Settings& set(int attribute, int type, const std::vector<Value>& values) {
    entries.push_back({attribute, type, std::ssize(values), bytes_of<Value>(values)});
    return *this;
  }

  int kind = 0;
  std::vector<Entry> entries;
};

struct Operation {
  Settings settings;
  std::vector<std::pair<int, Id>> operands;  ///< By attribute. `no_operand` leaves one unset.
  /// The descriptor that says what is computed, and its attribute, where there is such a thing.
  std::optional<std::pair<int, Settings>> details;
};

struct Description {
  /// Those that an operation reaches, each after its ragged offset.
  std::vector<Id> used_operands() const;
  /// Equal for equal descriptions.
  std::string key() const;
  /// Equal for those that differ only in shapes, which may share cuDNN's compiled kernels.
  std::string shapeless_key() const;

  std::vector<Operand> operands;
  std::vector<Operation> operations;
  bool has_dynamic_shapes = false;
  int32_t sm_count = 0;  ///< 0 for all.
  /// The only configuration that does what is asked, where the heuristics would pick another.
  std::string required_configuration;
};

/// Throws for a type that cuDNN lacks.
int data_type_code(DataType type);

/// The finalized operation graph. `handle` may be null.
Descriptor make_operation_graph(const Description& description, void* handle);

}  // namespace crosswarp::graph::cudnn
