// How the tiled attention kernels move data. Each block owns some rows, queries or keys, and
// streams the other side past them in `Tile`s, through a `Ring` in shared memory. S is the struct
// that attention/launches.cpp generates.
#pragma once

#include "async_copy.h"
#include "attention_problem.h"

namespace cw::attention {

/// Registers that the compiler keeps together.
template <int Bytes>
using WordsOf = Either<Bytes <= 16, pieces::Piece<Bytes>, Vector<u32, Bytes / 4>>;

/// A block's rows are tile number `tile` of its `unit`, such as a head. Units are taken a section
/// at a time, whose streamed side fits in the cache. In a section the heaviest tiles start first.
struct Place {
  int unit;
  int tile;
};

template <class S>
CROSSWARP_DEVICE Place place_of_block() {
  const u32 block = block_x();
  const u32 first = block / (S::section * S::tiles) * S::section;
  const u32 rest = block % (S::section * S::tiles);
  constexpr u32 last_size = (S::units - 1) % S::section + 1;
  const bool is_last = first + S::section >= S::units;
  const int tile = is_last ? rest / last_size : rest / S::section;
  const int unit = first + (is_last ? rest % last_size : rest % S::section);
  return {unit, S::of_keys ? tile : S::tiles - 1 - tile};
}

/// `Lines` rows of R, as `Width` elements of T each, at byte `Start` of a stage. What lies past R's
/// length or width is zero. Line n is row n / Pack of head n % Pack. `Slices` tiles lie side by
/// side.
template <class S, class R, int Lines, int Width, int Start, int Slices = 1, int Pack = 1,
          class T = typename S::Operand>
class Tile {
  static constexpr int piece = 16 / sizeof(T);
  static constexpr int per_line = Width / piece;
  static constexpr int across = smaller(per_line & -per_line, S::threads);
  static constexpr int down = S::threads / across;
  static constexpr int steps_across = per_line / across;
  static constexpr int steps = (Lines + down - 1) / down * steps_across;
  static constexpr bool is_async = has_async_copy && S::stages == 2 &&
                                   is_same<T, typename R::Element> && R::has_aligned_pieces();

 public:
  /// An odd number of pieces, so that eight lines cover all banks.
  static constexpr int pitch = Width + piece;
  static constexpr int end = Start + Lines * pitch * sizeof(T);

  static CROSSWARP_DEVICE T* in(u8* stage) { return reinterpret_cast<T*>(stage + Start); }

  /// Starts the loads.
  CROSSWARP_DEVICE void fetch(u8* stage, const R& rows, int head, int first, int slice = 0) {
    if constexpr (!is_async) {
      CROSSWARP_UNROLL
      for (int step = 0; step < steps; ++step) {
        held_[step] = bit_cast<Words>(read(rows, head, first, slice, step));
      }
    } else if (rows.is_start_aligned(piece)) {
      copy(stage, rows, head, first, slice);
    } else {
      _Pragma("unroll 1") for (int step = 0; step < steps; ++step) {
        if (has(step)) store(target(stage, step), read(rows, head, first, slice, step));
      }
    }
  }

  /// Stores what came by way of the registers.
  CROSSWARP_DEVICE void place(u8* stage) const {
    if constexpr (!is_async) {
      CROSSWARP_UNROLL
      for (int step = 0; step < steps; ++step) {
        if (has(step)) store(target(stage, step), convert<T>(bit_cast<Piece>(held_[step])));
      }
    }
  }

 private:
  using Piece = Vector<typename R::Element, piece>;
  /// As words, it stays packed while it is on its way.
  using Words = WordsOf<sizeof(Piece)>;

  // Steps are kept apart from the thread's own place, so that they become constants in addresses.
  static CROSSWARP_DEVICE int lines_on(int step) { return step / steps_across * down; }
  static CROSSWARP_DEVICE int columns_on(int step) { return step % steps_across * across * piece; }
  static CROSSWARP_DEVICE int line(int step) {
    return static_cast<int>(static_cast<u32>(thread_id()) / across) + lines_on(step);
  }
  static CROSSWARP_DEVICE int column(int step) {
    return (thread_id() & (across - 1)) * piece + columns_on(step);
  }
  static CROSSWARP_DEVICE bool has(int step) { return Lines % down == 0 || line(step) < Lines; }
  static CROSSWARP_DEVICE bool is_inside(const R& rows, int at) {
    return R::is_divided_by(Lines, Pack) || at < rows.length() * Pack;
  }
  static CROSSWARP_DEVICE T* target(u8* stage, int step) {
    return in(stage) + (line(0) * pitch + column(0)) + (lines_on(step) * pitch + columns_on(step));
  }
  static CROSSWARP_DEVICE Piece read(const R& rows, int head, int first, int slice, int step) {
    const int at = first + line(step);
    if (!has(step) || !is_inside(rows, at)) return {};
    return rows.template load<piece, Slices * Width>(head + at % Pack, at / Pack,
                                                     slice * Width + column(step));
  }

  static CROSSWARP_DEVICE void copy(u8* stage, const R& rows, int head, int first, int slice) {
    constexpr bool is_regular = Pack == 1 && !R::is_paged;
    CROSSWARP_UNROLL
    for (int step = 0; step < steps; ++step) {
      if (!has(step)) continue;
      const int at = first + line(is_regular ? 0 : step);
      const T* own = rows.address(head + at % Pack, at / Pack, slice * Width + column(0));
      const bool is_read = is_inside(rows, first + line(step)) &&
                           (Slices * Width <= R::width || slice * Width + column(step) < R::width);
      copy_16_async(target(stage, step),
                    own + ((is_regular ? lines_on(step) * R::row_stride : 0) + columns_on(step)),
                    is_read);
    }
  }

  Words held_[is_async ? 1 : steps];
};

/// The stages of `Bytes` each at the start of shared memory. While one set of tiles is used, the
/// next is on its way: into a second stage, or into registers if there is only one.
template <class S, int Bytes>
class Ring {
 public:
  /// Where resident rows go. If they move on to registers, the last stage is free for long enough.
  static constexpr int resident_start = (S::stages - S::holds_in_registers) * Bytes;
  static_assert(S::stages * Bytes <= S::shared_bytes);

  CROSSWARP_DEVICE u8* next() const { return dynamic_shared<u8>() + next_; }

  /// Gives the stage that holds what was last fetched. The stage before it is then free.
  template <class... Tiles>
  CROSSWARP_DEVICE u8* turn(const Tiles&... tiles) {
    u8* const stage = next();
    if constexpr (S::stages == 1) barrier();
    (tiles.place(stage), ...);
    commit_copies();
    wait_for_copies<0>();
    barrier();
    if constexpr (S::stages == 2) next_ = Bytes - next_;
    return stage;
  }

 private:
  int next_ = 0;
};

}  // namespace cw::attention
