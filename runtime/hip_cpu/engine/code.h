// The contract between crosswarp-lower and the engine. A kernel is cut at its stops, the places
// where lanes must meet. Each stop has a function that takes a range of lanes to their next stops.
// The records that the lowering emits have only 8-byte fields, so that they have no padding.
#pragma once

#include <cstddef>
#include <cstdint>

namespace crosswarp::engine {

/// A lane is a thread's linear index in its block.
constexpr uint32_t max_lanes = 1024;

/// Stops are numbered in program order, each loop contiguous. Signed, for SSE2's sake.
using StopIndex = int16_t;
constexpr StopIndex exited = INT16_MAX;
constexpr StopIndex varies = -1;

enum class StopKind : uint64_t {  // NOLINT(performance-enum-size)
  start,
  join,       ///< Only there to keep code from being copied into several stops' functions.
  iteration,  ///< Only there so that lanes take a loop together, in vector instructions.
  back_edge,
  memory_order,  ///< A fence, a volatile access, or an atomic in a loop.
  barrier,
  grid_barrier,
  // The rest exchange values through BlockState::operands and BlockState::results.
  ballot,           ///< (vote)
  read_lane,        ///< (value, lane)
  read_first_lane,  ///< (value)
  pull,             ///< (value, byte address of the source), Stop::control times: ds_bpermute
  push,             ///< (value, byte address of the target): ds_permute
  swizzle,          ///< (value), with the pattern in Stop::control
  dpp,              ///< (value, old), with a DppControl
  permute_row,      ///< (value, old, low selectors, high selectors), with a RowControl
  swap_halves,      ///< (value)
  matrix,           ///< Through the frame instead, with a MatrixList's address in Stop::control
};

/// Of the factors. The sums are 32-bit integers for `i8`, doubles for `f64`, and otherwise floats.
enum class MatrixFormat : uint64_t { f16, bf16, f32, f64, i8 };  // NOLINT(performance-enum-size)

/// D = A B + C for each of `blocks` blocks, where A is `size` x `depth` and D is square.
struct MatrixInstruction {
  MatrixFormat format;
  uint64_t size, depth, blocks;
  uint64_t cbsz, abid, blgp;
  uint64_t a, b, c, d;  ///< Where the operand's first register is in the workspace.
};

/// Its instructions follow it. A register is a row with a 32-bit word for each lane of the block.
struct MatrixList {
  uint64_t count;
  uint64_t row_bytes;
};

struct DppControl {
  uint16_t pattern;
  uint8_t row_mask;
  uint8_t bank_mask;
  uint32_t zero_if_invalid;
};

struct RowControl {
  uint32_t from_other_row;
  uint32_t zero_if_invalid;
};

struct Site {
  const char* file;  ///< Empty if unknown.
  uint64_t line;
  const char* what;
};

/// What a polling loop can be seen to do.
enum Activity : uint8_t {
  made_progress = 1,  ///< It changed memory, or read the clock.
  changed_course = 2,
  retried = 4,  ///< It took the result of an atomic that changed nothing, as at a held lock.
};

/// How many independent shuffles can share one stop.
constexpr size_t max_pulls = 12;
/// The spare entries keep the rows from all falling into the same cache sets.
constexpr size_t exchange_row_words = max_lanes + 80;

/// The start of a block's workspace, which goes on with the shared arena at `shared_offset` and
/// with the packed arguments and the lanes' saved values at `frame_offset`.
struct BlockState {
  uint32_t index[3];
  uint32_t size[3];
  uint32_t static_shared_bytes;
  uint32_t dynamic_shared_offset;
  uint32_t lane;        ///< Set before each call out of a stop's function.
  uint32_t progressed;  ///< The Activity bits of what has happened since they were last read.
  uint32_t float_mode;  ///< AMD's MODE register.
  alignas(64) std::byte implicit_arguments[256];
  alignas(64) std::byte dispatch_packet[64];
  alignas(64) uint16_t thread_index[3][max_lanes];
  alignas(64) StopIndex next[max_lanes];
  alignas(64) uint32_t operands[2 * max_pulls][exchange_row_words];
  alignas(64) uint32_t results[max_pulls][exchange_row_words];
};

/// The arena has slack on both sides, since a GPU forgives a stray access to shared memory.
constexpr size_t shared_offset = size_t{256} << 10;
constexpr size_t shared_capacity_bytes = size_t{256} << 10;
constexpr size_t frame_offset = size_t{640} << 10;
static_assert(sizeof(BlockState) + (size_t{64} << 10) <= shared_offset);

struct Stop {
  void (*resume)(BlockState* block, uint32_t first_lane, uint32_t end_lane);
  const Site* site;
  StopKind kind;
  uint64_t control;
  int64_t only_next;    ///< Where every lane goes; if that `varies`, `resume` fills in `next`.
  uint64_t is_polling;  ///< In a loop that may be waiting for another thread's store.
};

struct Code {
  const Stop* stops;
  uint64_t stop_count;
  uint64_t wave_size;
  uint64_t dynamic_shared_offset;
  uint64_t frame_bytes;  ///< What a block needs from `frame_offset` on.
  uint64_t is_checked;   ///< Lowered with --memcheck.
};

/// The operations of crosswarp_round_float and crosswarp_round_double.
enum class RoundedOperation : uint8_t { add, subtract, multiply, divide, square_root, fma };

}  // namespace crosswarp::engine
