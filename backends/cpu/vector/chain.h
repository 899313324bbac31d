// A chain is a straight-line program over tiles of floats. Each step is one loop over a tile, and
// the tiles of all its values fit in the first-level cache, so nothing in between reaches memory.
#pragma once

#include <optional>
#include <vector>

#include "cpu/runs.h"
#include "cpu/vector/formulas.h"
#include "crosswarp/graph/backend.h"

namespace crosswarp::graph::cpu::vector {

/// These leave room for a norm, and for the nodes that `max_fused_nodes` allows around it.
inline constexpr size_t max_steps = 384;
inline constexpr size_t max_accesses = 256;

inline constexpr int64_t default_tile_size = 1024;
inline constexpr int64_t max_tile_size = 2048;

/// Where a chain finds or puts the elements of an array.
struct Access {
  enum class Home : uint8_t {
    BUFFER,    ///< `at` is a tensor's slot.
    SCRATCH,   ///< `at` is an offset in bytes.
    SUPPLIED,  ///< Floats of the caller's, which change from run to run. `at` tells them apart.
    INDEX,     ///< No memory: an element's value is its offset.
  };

  Home home = Home::BUFFER;
  int64_t at = 0;
  DataType type = DataType::FLOAT;
  Dims strides;          ///< One for each axis of the loop; 0 where it is broadcast.
  int64_t size = 0;      ///< The elements of an array in the scratch.
  int64_t origin = 0;    ///< The offset of the first element.
  bool streams = false;  ///< It is written past the caches.

  /// Null unless it is in a buffer or the scratch.
  void* data(const Call& call) const {
    if (home == Home::BUFFER) return call.data[at];
    return home == Home::SCRATCH ? call.scratch + at : nullptr;
  }
  template <class T>
  T* elements(const Call& call) const {
    return static_cast<T*>(data(call));
  }
};

/// The tensor, broadcast to `rank` axes.
Access access_of(const Tensor& tensor, size_t rank);

/// A step's result, by the step's position.
using Value = int;

struct Step {
  enum class Kind : uint8_t { LOAD, APPLY, MULTIPLY_ADD, ROUND, ROUND_EXACTLY, FOLD, STORE };

  Kind kind = Kind::LOAD;
  Value operands[3] = {};  ///< Those that it does not use repeat the first.
  int access = -1;
  Formula formula;
  Fold fold = Fold::SUM;
  DataType type = DataType::FLOAT;  ///< To round to.
  /// ROUND_EXACTLY takes a result and its two operands, and asks this about the close calls.
  std::optional<PointwiseFunction> function;
  int tile = 0;  ///< Which one holds the result.
};

struct Chain {
  std::vector<Step> steps;
  std::vector<Access> accesses;
  int tiles = 1;

  /// A rough guess at the time for one element.
  double nanoseconds() const;
};

/// Where a block of one access lies. All but `data` count elements.
struct Place {
  void* data;
  int64_t offset;
  int64_t row_stride;
  int64_t column_stride;
};

/// Runs a chain on one thread. It holds the tiles, so it belongs on the stack.
class Runner {
 public:
  Runner(const Chain& chain, const Call& call, Isa isa, int64_t tile_size = default_tile_size);

  Runner(const Runner&) = delete;
  Runner& operator=(const Runner&) = delete;
  ~Runner();

  /// For the caller to fill in. Its `data` is set already, unless it is supplied.
  Place& place(size_t access) { return places_[access]; }
  /// Runs a block of any size.
  void run(int64_t rows, int64_t columns);

 private:
  struct Tile {
    int64_t row, column, rows, columns;
  };
  /// What a load's tile holds. A broadcast operand is thus read only when it changes.
  struct Held {
    int64_t offset, rows, columns;
  };

  void run_tile(const Tile& tile, const Tile& upcoming);
  void fetch_if_transposed(int access, const Tile& tile) const;
  Place place_of(int access, const Tile& tile) const;
  const float* load(int access, const Tile& tile, float* to);
  void store(int access, const Tile& tile, const float* from) const;
  void round_exactly(const Step& step, int64_t count, float* to) const;
  /// The tile's own memory, if a step can work on it in place.
  float* in_place(int access, const Tile& tile) const;

  static constexpr int64_t capacity = 8192;

  alignas(64) float tiles_[capacity];
  const Chain& chain_;
  const Runs& runs_;
  const Formulas& formulas_;
  int64_t tile_size_;
  Place places_[max_accesses];
  Held held_[max_accesses];
  const float* values_[max_steps];
};

}  // namespace crosswarp::graph::cpu::vector
