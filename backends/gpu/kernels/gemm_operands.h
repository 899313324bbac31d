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
  using Fetched = Vector<typename X::Element, Run>;

  const Arguments& a;
  Index lines;
  Locate locate;
  Route route;

  CROSSWARP_DEVICE Fetched fetch(Index line, Index k, bool is_inside) const {
    const Spot spot = locate(line, k);
    // As words, the elements need no unpacking, which would wait for the load.
    using Words = Either<sizeof(Fetched) % 4 == 0, Vector<u32, (sizeof(Fetched) + 3) / 4>, Fetched>;
    Words words{};
    if (is_inside && spot.is_inside) {
      words = bit_cast<Words>(X::template load_at<Run, Multiple>(a, spot.offset));
    }
    return bit_cast<Fetched>(words);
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
  using Fetched = Vector<T, Run>;

  Index lines;
  Compute compute;
  Route route;

  CROSSWARP_DEVICE Fetched fetch(Index line, Index k, bool is_inside) const {
    return is_inside ? compute(line, k) : Fetched{};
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

  /// Lines past the end repeat the last ones; their sums are never stored.
  CROSSWARP_DEVICE TileMover(const Operand& operand, Index first_line) : operand_(operand) {
    const Index last = operand.lines - (is_along_k ? 1 : Operand::run);
    CROSSWARP_UNROLL
    for (int turn = 0; turn < turns; ++turn) {
      CROSSWARP_UNROLL
      for (int run = 0; run < (is_along_k ? 1 : runs); ++run) {
        const int line = is_along_k ? row(turn) : column(turn) + run * Operand::run;
        lines_[turn][run] = operand.route(smaller<Index>(first_line + line, last));
      }
    }
  }

  /// Starts to move the tile at `first_k`. Nothing may be reading `tile` if it has a second stage.
  CROSSWARP_DEVICE void start(T* tile, Index first_k, Index end_k) {
    if (is_idle()) return;
    CROSSWARP_UNROLL
    for (int turn = 0; turn < turns; ++turn) {
      CROSSWARP_UNROLL
      for (int level = 0; level < stack; ++level) {
        CROSSWARP_UNROLL
        for (int run = 0; run < runs; ++run) {
          const Index line = lines_[turn][is_along_k ? 0 : run];
          const Index k =
              first_k + (is_along_k ? column(turn) + run * Operand::run : row(turn) + level);
          const bool is_inside = P::has_whole_depth || k < end_k;
          if constexpr (is_async) {
            operand_.copy(tile + offset(row(turn), column(turn)), line, k, is_inside);
          } else {
            fetched_[turn][level][run] = operand_.fetch(line, k, is_inside);
          }
        }
      }
    }
  }

  CROSSWARP_DEVICE void finish(T* tile) const {
    if (is_async || is_idle()) return;
    CROSSWARP_UNROLL
    for (int turn = 0; turn < turns; ++turn) {
      if constexpr (transposes) {
        CROSSWARP_UNROLL
        for (int line = 0; line < chunk; ++line) {
          Vector<T, stack> piece;
          CROSSWARP_UNROLL
          for (int level = 0; level < stack; ++level) {
            piece[level] =
                convert<T>(fetched_[turn][level][line / Operand::run][line % Operand::run]);
          }
          store(tile + offset(column(turn) + line, row(turn)), piece);
        }
      } else {
        Vector<Vector<T, Operand::run>, runs> whole;
        CROSSWARP_UNROLL
        for (int run = 0; run < runs; ++run) whole[run] = convert<T>(fetched_[turn][0][run]);
        store(tile + offset(row(turn), column(turn)), bit_cast<Vector<T, chunk>>(whole));
      }
    }
  }

  /// The fragments of the 16 lines from `16 * group`.
  static CROSSWARP_DEVICE typename M::A read_a(const T* tile, int group, int k) {
    if constexpr (is_stored_by_k) {
      return M::read_a_transposed(Window{tile, k, 16 * group}, lane_id());
    } else {
      return M::read_a(Window{tile, 16 * group, k}, lane_id());
    }
  }
  static CROSSWARP_DEVICE typename M::B read_b(const T* tile, int group, int k) {
    if constexpr (is_stored_by_k) {
      return M::read_b_transposed(Window{tile, k, 16 * group}, lane_id());
    } else {
      return M::read_b(Window{tile, 16 * group, k}, lane_id());
    }
  }

 private:
  /// Of an element in shared memory. `base` is a multiple of 16 rows, kept apart so that the
  /// compiler sees it as a plain displacement.
  static CROSSWARP_DEVICE int offset(u32 row, u32 column, u32 base = 0) {
    constexpr u32 width = is_stored_by_k ? Lines : P::tile_k;
    constexpr u32 keys = smaller<u32>(width / chunk, 8);
    // Neighbouring threads that transpose write rows that are a chunk apart.
    const u32 key = row / (8 / keys) ^ (transposes ? (base + row) / 8 : 0);
    return static_cast<int>(base * width + row * width + (column ^ key % keys * chunk));
  }

  struct Window {
    const T* tile;
    int first_row;
    int first_column;
    CROSSWARP_DEVICE const T* operator()(int row, int column) const {
      return tile + offset(row, first_column + column, first_row);
    }
  };

  static CROSSWARP_DEVICE bool is_idle() {
    return stacks * row_chunks < threads && thread_id() >= stacks * row_chunks;
  }
  static CROSSWARP_DEVICE int row(int turn) {
    const u32 thread = static_cast<u32>(thread_id()) % threads;
    return (thread / across % stacks + turn * (threads / across) % stacks) * stack;
  }
  static CROSSWARP_DEVICE int column(int turn) {
    const u32 thread = static_cast<u32>(thread_id()) % threads;
    const int band = thread / (across * stacks) + turn * threads / (across * stacks);
    return (band * across + thread % across) * chunk;
  }

  const Operand& operand_;
  Index lines_[turns][is_along_k ? 1 : runs];
  typename Operand::Fetched fetched_[turns][stack][runs];
};

}  // namespace cw
