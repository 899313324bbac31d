// The operands of gemm.h, and how their tiles travel to shared memory.
//
// An operand is `lines` lines, the rows of A or the columns of B, each with a value for every k. It
// is read in runs of `Run` neighbours, along k or along the lines. `Run` is a power of two that
// fills at most 16 bytes of the product's type, and divides the extent along which it runs.
#pragma once

#include "async_copy.h"
#include "matrix.h"
#include "tensor.h"

namespace cw {

enum class Along { k, lines };

/// Where a run starts in a tensor. One that is not inside reads as zeros.
struct Spot {
  Index offset;
  bool is_inside;
};

/// A run on its way from memory. To touch it is to wait for it, so it stays in whole registers.
template <class T, int Run>
struct InFlight {
  static constexpr int bytes = sizeof(T) * Run;
  using Piece = pieces::Piece<smaller(bytes, CROSSWARP_AMD ? 16 : 4)>;
  using Register = Either<(bytes < 4), u32, Piece>;
  static constexpr int count = bytes / sizeof(Piece);
  Register registers[count];

  static CROSSWARP_DEVICE InFlight of(const Vector<T, Run>& run) {
    const auto parts = bit_cast<Vector<Piece, count>>(run);
    InFlight flight;
    CROSSWARP_UNROLL
    for (int at = 0; at < count; ++at) flight.registers[at] = parts[at];
    return flight;
  }

  /// With `Unpacks`, the compiler may not move the unpacking up to the load.
  template <bool Unpacks>
  CROSSWARP_DEVICE Vector<T, Run> land() {
    Vector<Piece, count> parts;
    CROSSWARP_UNROLL
    for (int at = 0; at < count; ++at) {
#if CROSSWARP_AMD
      if constexpr (Unpacks) asm volatile("" : "+v"(registers[at]));
#elif !defined(__clang__)
      if constexpr (Unpacks) asm volatile("" : "+r"(registers[at]));
#endif
      parts[at] = static_cast<Piece>(registers[at]);
    }
    return bit_cast<Vector<T, Run>>(parts);
  }
};

struct SameLine {
  CROSSWARP_DEVICE Index operator()(Index line) const { return line; }
};

template <class X, Along Direction, int Run, int Multiple, class Locate, class Route>
struct StoredOperand {
  static constexpr Along direction = Direction;
  static constexpr int run = Run;
  template <class T>
  static constexpr bool holds_chunks_of = is_same<typename X::Element, T> && X::alignment >= 16 &&
                                          sizeof(T) * Run == 16 && Multiple % Run == 0;
  using Element = typename X::Element;
  using Fetched = InFlight<Element, Run>;

  const Arguments& a;
  Index lines;
  Locate locate;
  Route route;

  CROSSWARP_DEVICE Fetched fetch(Index line, Index k, bool is_inside) const {
    const Spot spot = locate(line, k);
    Fetched fetched{};
    if (is_inside && spot.is_inside) fetched = Fetched::of(read(spot.offset));
    return fetched;
  }

  CROSSWARP_DEVICE Vector<Element, Run> read(Index offset) const {
    if constexpr (CROSSWARP_AMD && sizeof(Index) == 4 && sizeof(Element) <= 4 &&
                  !is_nibble<Element>) {
      // AMD adds 32 bits of bytes to a scalar base, which saves a register for each address.
      const u32 bytes = static_cast<u32>(offset) * u32{sizeof(Element)};
      return load<Run, sizeof(Element)>(
          reinterpret_cast<const Element*>(reinterpret_cast<const u8*>(X::data(a)) + bytes));
    } else {
      return X::template load_at<Run, Multiple>(a, offset);
    }
  }

  CROSSWARP_DEVICE void copy(void* to, Index line, Index k, bool is_inside) const {
    const Spot spot = locate(line, k);
    is_inside = is_inside && spot.is_inside;
    copy_16_async(to, X::data(a) + (is_inside ? spot.offset : 0), is_inside);
  }
};

/// The memory of the accessor X. `locate(route(line), k)` gives a Spot, whose offset is a multiple
/// of `Multiple`. `route` is called before the loop over k, so it may read an index from memory.
template <class X, Along Direction, int Run, int Multiple = Run, class Locate,
          class Route = SameLine>
CROSSWARP_DEVICE auto stored_operand(const Arguments& a, Index lines, Locate locate,
                                     Route route = {}) {
  return StoredOperand<X, Direction, Run, Multiple, Locate, Route>{a, lines, locate, route};
}

template <class T, Along Direction, int Run, class Compute, class Route>
struct ComputedOperand {
  static constexpr Along direction = Direction;
  static constexpr int run = Run;
  template <class>
  static constexpr bool holds_chunks_of = false;
  using Element = T;
  using Fetched = InFlight<T, Run>;

  Index lines;
  Compute compute;
  Route route;

  CROSSWARP_DEVICE Fetched fetch(Index line, Index k, bool is_inside) const {
    return is_inside ? Fetched::of(compute(line, k)) : Fetched{};
  }
};

/// `compute(route(line), k)` gives a Vector<T, Run>. It is asked only for lines and k in range.
template <class T, Along Direction, int Run, class Compute, class Route = SameLine>
CROSSWARP_DEVICE auto computed_operand(Index lines, Compute compute, Route route = {}) {
  return ComputedOperand<T, Direction, Run, Compute, Route>{lines, compute, route};
}

/// One thread's share of moving an operand's tiles of `Lines` by `P::tile_k`.
///
/// A tile moves in chunks of 16 bytes, and has no padding: the chunks of each row are permuted so
/// that eight rows meet all banks. It is stored as [line][k]. An operand that runs along its lines
/// is transposed in registers, a stack of chunks at a time, unless the matrix cores can read it so.
template <class P, int Lines, class Operand>
class TileMover {
  using T = typename P::Element;
  using M = Mma<T, widest_depth<T>>;
  static constexpr int threads = P::waves_m * P::waves_n * lanes;
  static constexpr int chunk = 16 / sizeof(T);
  static constexpr int runs = chunk / Operand::run;

  // Single elements coalesce only if neighbouring threads take them, so then a chunk lies
  // crosswise.
  static constexpr bool is_crosswise = Operand::run == 1;
  static constexpr bool is_along_k = (Operand::direction == Along::k) != is_crosswise;
  static constexpr bool is_stored_by_k = !is_along_k && M::has_transposing_load;
  static constexpr bool transposes = !is_along_k && !is_stored_by_k;
  static constexpr bool is_async =
      has_async_copy && P::stages > 1 && !transposes && Operand::template holds_chunks_of<T>;

  // The tile as it is read, with rows along which the chunks lie.
  static constexpr int rows = is_along_k ? Lines : P::tile_k;
  static constexpr int row_chunks = (is_along_k ? P::tile_k : Lines) / chunk;
  static constexpr int stack = transposes ? clamp(rows * row_chunks / threads, 1, chunk) : 1;
  static constexpr int stacks = rows / stack;
  /// Neighbouring threads on one row. Eight of them fill a cache line.
  static constexpr int across = is_crosswise ? 1 : smaller(row_chunks, transposes ? 8 : threads);
  static constexpr int turns = larger(stacks * row_chunks / threads, 1);

 public:
  static constexpr int elements = Lines * P::tile_k;
  /// How many tiles are on their way while one is multiplied.
  static constexpr int ahead = is_async ? P::stages - 1 : 1;

  /// Lines past the end repeat the last ones; their sums are never stored.
  CROSSWARP_DEVICE TileMover(const Operand& operand, Index first_line) : operand_(operand) {
    const u32 thread = static_cast<u32>(thread_id()) % threads;
    row_ = thread / across % stacks * stack;
    column_ = (thread / (across * stacks) * across + thread % across) * chunk;
    // The scalar unit can then take this index apart.
    if constexpr (is_crosswise && stacks >= lanes) column_ = uniform(column_);

    const bool is_whole = operand.lines % Lines == 0 && first_line % Lines == 0;
    const Index last = operand.lines - (is_along_k ? 1 : Operand::run);
    CROSSWARP_UNROLL
    for (int turn = 0; turn < turns; ++turn) {
      CROSSWARP_UNROLL
      for (int run = 0; run < (is_along_k ? 1 : runs); ++run) {
        const Index line =
            first_line +
            (is_along_k ? row_ + row_of(turn) : column_ + column_of(turn) + run * Operand::run);
        lines_[turn][run] = operand.route(is_whole ? line : smaller(line, last));
      }
    }
  }

  /// Starts to move the tile at `first_k`, if there is one: by copies to `tile`, or to registers.
  CROSSWARP_DEVICE void start(T* tile, Index first_k, Index end_k) {
    if (first_k >= end_k || is_idle()) return;
    CROSSWARP_UNROLL
    for (int turn = 0; turn < turns; ++turn) {
      CROSSWARP_UNROLL
      for (int level = 0; level < stack; ++level) {
        CROSSWARP_UNROLL
        for (int run = 0; run < runs; ++run) {
          const Index line = lines_[turn][is_along_k ? 0 : run];
          const Index k = first_k + (is_along_k ? column_ + column_of(turn) + run * Operand::run
                                                : row_ + row_of(turn) + level);
          const bool is_inside = P::has_whole_depth || k < end_k;
          if constexpr (is_async) {
            operand_.copy(address(tile, row_, column_, row_of(turn), column_of(turn)), line, k,
                          is_inside);
          } else {
            fetched_[turn][level][run] = operand_.fetch(line, k, is_inside);
          }
        }
      }
    }
  }

  /// Writes what is in registers.
  CROSSWARP_DEVICE void finish(T* tile) {
    if (is_async || is_idle()) return;
    constexpr bool unpacks =
        transposes || sizeof(T) * Operand::run < 4 || !is_same<typename Operand::Element, T>;
    CROSSWARP_UNROLL
    for (int turn = 0; turn < turns; ++turn) {
      Vector<T, chunk> chunks[stack];
      CROSSWARP_UNROLL
      for (int level = 0; level < stack; ++level) {
        Vector<Vector<T, Operand::run>, runs> parts;
        CROSSWARP_UNROLL
        for (int run = 0; run < runs; ++run) {
          parts[run] = convert<T>(fetched_[turn][level][run].template land<unpacks>());
        }
        chunks[level] = bit_cast<Vector<T, chunk>>(parts);
      }
      if constexpr (transposes) {
        CROSSWARP_UNROLL
        for (int line = 0; line < chunk; ++line) {
          Vector<T, stack> piece;
          CROSSWARP_UNROLL
          for (int level = 0; level < stack; ++level) piece[level] = chunks[level][line];
          store(address(tile, column_, row_, column_of(turn) + line, row_of(turn)), piece);
        }
      } else {
        store(address(tile, row_, column_, row_of(turn), column_of(turn)), chunks[0]);
      }
    }
  }

  /// The fragments of the 16 lines from `own_line + line`, where only the first varies by wave.
  static CROSSWARP_DEVICE typename M::A read_a(T* tile, int own_line, int line, int k) {
    if constexpr (is_stored_by_k) {
      return M::read_a_transposed(Window{tile, 0, own_line, k, line}, lane_id());
    } else {
      return M::read_a(Window{tile, own_line, 0, line, k}, lane_id());
    }
  }
  static CROSSWARP_DEVICE typename M::B read_b(T* tile, int own_line, int line, int k) {
    if constexpr (is_stored_by_k) {
      return M::read_b_transposed(Window{tile, 0, own_line, k, line}, lane_id());
    } else {
      return M::read_b(Window{tile, own_line, 0, line, k}, lane_id());
    }
  }

 private:
  static constexpr u32 row_bytes = sizeof(T) * (is_stored_by_k ? Lines : P::tile_k);

  static CROSSWARP_DEVICE u32 byte_in_row(u32 row, u32 column) {
    constexpr u32 keys = smaller<u32>(row_bytes / 16, 8);
    // Neighbouring threads that transpose write rows that are a chunk apart.
    const u32 key = row / (8 / keys) ^ (transposes ? row / 8 : 0);
    return column * u32{sizeof(T)} ^ key % keys * 16;
  }

  /// Of the element at a thread's own place plus a constant one, with which it shares no bits. The
  /// permutation is linear in those bits, so one register serves all of a thread's addresses.
  static CROSSWARP_DEVICE T* address(T* tile, u32 own_row, u32 own_column, u32 row, u32 column) {
    const u32 own = own_row * row_bytes | byte_in_row(own_row, own_column);
    return reinterpret_cast<T*>(reinterpret_cast<u8*>(tile) + (own ^ byte_in_row(row, column)) +
                                row * row_bytes);
  }

  struct Window {
    T* tile;
    int own_row;
    int own_column;
    int first_row;
    int first_column;
    CROSSWARP_DEVICE const T* operator()(int row, int column) const {
      return address(tile, own_row + row, own_column + column, first_row, first_column);
    }
  };

  static CROSSWARP_DEVICE bool is_idle() {
    return stacks * row_chunks < threads && thread_id() >= stacks * row_chunks;
  }
  /// These add to the thread's own row and column.
  static CROSSWARP_DEVICE constexpr int row_of(int turn) {
    return turn * (threads / across) % stacks * stack;
  }
  static CROSSWARP_DEVICE constexpr int column_of(int turn) {
    return turn * threads / (across * stacks) * across * chunk;
  }

  const Operand& operand_;
  int row_;
  int column_;
  Index lines_[turns][is_along_k ? 1 : runs];
  typename Operand::Fetched fetched_[turns][stack][runs];
};

}  // namespace cw
