// The parts of the tiled attention kernels. Each block owns some rows, queries or keys, which are
// `Resident`, and streams the other side past them in `Tile`s through a `Ring` in shared memory.
// A wave keeps the `Sums` of its own rows in registers. S is the struct of attention/tiling.cpp.
#pragma once

#include "async_copy.h"
#include "attention_problem.h"
#include "matrix.h"

namespace cw::attention {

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
/// length or width is zero. Line n is row n / Pack of head n % Pack. `Slices` tiles lie side by side.
template <class S, class R, int Lines, int Width, int Start, int Slices = 1, int Pack = 1,
          class T = typename S::Operand>
class Tile {
  static constexpr int piece = 16 / sizeof(T);
  static constexpr int pieces = Width / piece;
  static constexpr int across = smaller(pieces & -pieces, S::threads);
  static constexpr int down = S::threads / across;
  static constexpr int steps_across = pieces / across;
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
    if constexpr (is_async) {
      if (!rows.is_start_aligned(piece)) {
        _Pragma("unroll 1") for (int step = 0; step < steps; ++step) {
          if (has(step)) store(target(stage, step), read(rows, head, first, slice, step));
        }
        return;
      }
    }
    CROSSWARP_UNROLL
    for (int step = 0; step < steps; ++step) {
      if constexpr (is_async) {
        if (!has(step)) continue;
        const int at = first + line(step);
        const int from = slice * Width + column(step);
        copy_16_async(target(stage, step), rows.address(head + at % Pack, at / Pack) + from,
                      is_inside(rows, at) && (Slices * Width <= R::width || from < R::width));
      } else {
        held_[step] = read(rows, head, first, slice, step);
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
  struct Words : Vector<u32, sizeof(Piece) / 4> {
    Words() = default;
    CROSSWARP_DEVICE Words(const Piece& given)
        : Vector<u32, sizeof(Piece) / 4>(bit_cast<Vector<u32, sizeof(Piece) / 4>>(given)) {}
  };

  static CROSSWARP_DEVICE int line(int step) {
    return static_cast<int>(static_cast<u32>(thread_id()) / across) + step / steps_across * down;
  }
  static CROSSWARP_DEVICE int column(int step) {
    return ((thread_id() & (across - 1)) + step % steps_across * across) * piece;
  }
  static CROSSWARP_DEVICE bool has(int step) { return Lines % down == 0 || line(step) < Lines; }
  static CROSSWARP_DEVICE bool is_inside(const R& rows, int at) {
    return R::is_divided_by(Lines, Pack) || at < rows.length() * Pack;
  }
  static CROSSWARP_DEVICE T* target(u8* stage, int step) {
    return in(stage) + line(step) * pitch + column(step);
  }
  static CROSSWARP_DEVICE Piece read(const R& rows, int head, int first, int slice, int step) {
    const int at = first + line(step);
    if (!has(step) || !is_inside(rows, at)) return {};
    return rows.template load<piece, Slices * Width>(head + at % Pack, at / Pack,
                                                     slice * Width + column(step));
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

/// A wave's rows by `Width` columns of floats. A lane's elements are numbered, and so are its rows,
/// as slots.
template <class S, int Width>
struct Sums {
  using M = Mma<typename S::Operand>;
  static constexpr int tiles = Width / 16;
  static constexpr int count = S::row_tiles * tiles * M::count;
  static constexpr int slots = S::row_tiles * M::rows;

  CROSSWARP_DEVICE float& operator[](int n) {
    return at[n / M::count / tiles][n / M::count % tiles].at[n % M::count];
  }
  static CROSSWARP_DEVICE constexpr int slot(int n) {
    return n / M::count / tiles * M::rows + M::row_slot(n % M::count);
  }
  /// In the block.
  static CROSSWARP_DEVICE int row(int slot) {
    return (wave_id() * S::row_tiles + slot / M::rows) * 16 +
           M::row_of_slot(lane_id(), slot % M::rows);
  }
  static CROSSWARP_DEVICE int column(int n) {
    return M::column(lane_id(), 0) + step(n);
  }
  /// From the lane's first column; the same in all lanes.
  static CROSSWARP_DEVICE int step(int n) {
    return n / M::count % tiles * 16 + M::column(0, n % M::count);
  }
  /// One of the lanes that share a row.
  static CROSSWARP_DEVICE bool leads() { return M::column(lane_id(), 0) == 0; }

  typename M::C at[S::row_tiles][tiles];
};

/// The block's own rows of R, as the first operand of products with tiles.
template <class S, class R, int Width, int Start, int Pack = 1>
class Resident {
  using T = typename S::Operand;
  using Home = Tile<S, R, S::rows, Width, Start, 1, Pack>;
  static constexpr int depth = CROSSWARP_MFMA && sizeof(T) == 2 && Width % 32 == 0 ? 32 : 16;
  static constexpr int steps = Width / depth;
  using M = Mma<T, depth>;

 public:
  static constexpr int end = CROSSWARP_MFMA ? Start : Home::end;
  static_assert(end <= S::shared_bytes);

  CROSSWARP_DEVICE void fetch(const R& rows, int head, int first) {
#if CROSSWARP_MFMA
    // A lane's part of an operand is one piece of a row, so it needs no shared memory.
    CROSSWARP_UNROLL
    for (int n = 0; n < S::row_tiles * steps; ++n) {
      const int at = first + (wave_id() * S::row_tiles + n / steps) * 16 + (lane_id() & 15);
      const int column = n % steps * depth + (lane_id() >> 4) * M::per_lane;
      Vector<typename R::Element, M::per_lane> piece{};
      if (R::is_divided_by(S::rows, Pack) || at < rows.length() * Pack) {
        piece = rows.template load<M::per_lane, Width>(head + at % Pack, at / Pack, column);
      }
      held_[n] = bit_cast<Words>(convert<T>(piece));
    }
#else
    Home home;
    home.fetch(dynamic_shared<u8>(), rows, head, first);
    home.place(dynamic_shared<u8>());
#endif
  }

  /// Completes the fetch. The ring must turn before it is given more tiles.
  CROSSWARP_DEVICE void settle() {
    if constexpr (!CROSSWARP_MFMA) {
      commit_copies();
      wait_for_copies<0>();
      barrier();
      if constexpr (S::holds_in_registers) {
        CROSSWARP_UNROLL
        for (int n = 0; n < S::row_tiles * steps; ++n) {
          held_[n] = bit_cast<Words>(read(n / steps, n % steps));
        }
      }
    }
  }

  /// The product of each row with each line of a tile of the same width.
  CROSSWARP_DEVICE Sums<S, S::lines> times(const T* tile) const {
    Sums<S, S::lines> sums{};
    if constexpr (M::uses_matrix_cores) {
      CROSSWARP_UNROLL
      for (int step = 0; step < steps; ++step) add_step(sums, tile, step);
    } else {
      _Pragma("unroll 1") for (int step = 0; step < steps; ++step) add_step(sums, tile, step);
    }
    return sums;
  }

 private:
  using A = typename M::A;
  using Words = Vector<u32, sizeof(A) / 4>;

  static CROSSWARP_DEVICE A read(int row_tile, int step) {
    const int row = (wave_id() * S::row_tiles + row_tile) * 16;
    return M::load_a(Home::in(dynamic_shared<u8>()) + row * Home::pitch + step * depth, Home::pitch,
                     lane_id());
  }

  CROSSWARP_DEVICE void add_step(Sums<S, S::lines>& sums, const T* tile, int step) const {
    A own[S::row_tiles];
    CROSSWARP_UNROLL
    for (int r = 0; r < S::row_tiles; ++r) {
      if constexpr (S::holds_in_registers) {
        own[r] = bit_cast<A>(held_[r * steps + step]);
      } else {
        own[r] = read(r, step);
      }
    }
    CROSSWARP_UNROLL
    for (int c = 0; c < S::lines / 16; ++c) {
      const auto other = M::load_b(tile + c * 16 * Home::pitch + step * depth, Home::pitch, lane_id());
      CROSSWARP_UNROLL
      for (int r = 0; r < S::row_tiles; ++r) M::multiply(sums.at[r][c], own[r], other);
    }
  }

  Words held_[S::holds_in_registers ? S::row_tiles * steps : 1];
};

/// The weighted sums of a tile's lines: one of `Slices` parts of O or a gradient.
///
/// MFMA has no load that transposes. So there `mix` neighbouring tiles take the columns in turn: a
/// lane reads that many at once from each of four lines, and transposes them in its registers.
template <class S, int Width, int Slices>
class Totals : public Sums<S, Width> {
  using Base = Sums<S, Width>;
  using T = typename S::Operand;
  using M = Mma<T>;
  static constexpr int mix = CROSSWARP_MFMA ? alignment_of<Base::tiles | 4> : 1;

 public:
  CROSSWARP_DEVICE Totals() : Base{} {}

  template <int Pitch>
  CROSSWARP_DEVICE void add(const Sums<S, S::lines>& weights, const T* tile) {
    CROSSWARP_UNROLL
    for (int k = 0; k < S::lines / 16; ++k) {
      typename M::A own[S::row_tiles];
      CROSSWARP_UNROLL
      for (int r = 0; r < S::row_tiles; ++r) own[r] = operand(weights.at[r][k]);
      CROSSWARP_UNROLL
      for (int first = 0; first < Base::tiles; first += mix) {
        typename M::B others[mix];
        read<Pitch>(tile + k * 16 * Pitch + first * 16, others);
        CROSSWARP_UNROLL
        for (int n = 0; n < mix * S::row_tiles; ++n) {
          const int r = n % S::row_tiles;
          M::multiply(this->at[r][first + n / S::row_tiles], own[r], others[n / S::row_tiles]);
        }
      }
    }
  }

  /// Multiplies by `factor`, and writes an Output with its padding and its amax.
  template <class P, int Pack = 1, class Out>
  CROSSWARP_DEVICE void finish(const Arguments& a, const Out& out, int head, int first, int slice,
                               float factor) {
    const float scale = scalar_or<typename Out::Scale>(a, 1.0F);
    float amax = 0;
    CROSSWARP_UNROLL
    for (int n = 0; n < Base::count; ++n) {
      const bool is_inside = Out::is_divided_by(S::rows, Pack) ||
                             first + Base::row(Base::slot(n)) < out.length() * Pack;
      const float value = is_inside ? (*this)[n] * factor : 0;
      amax = larger(amax, fabs(value));
      (*this)[n] = value * scale;
    }
    raise_amax<P>(a, Out::amax, amax);
    write<Pack>(out, head, first, slice);
  }

  template <int Pack = 1, class R>
  CROSSWARP_DEVICE void write(const R& out, int head, int first, int slice) const {
    CROSSWARP_UNROLL
    for (int slot = 0; slot < Base::slots; ++slot) {
      const int at = first + Base::row(slot);
      const bool is_inside = R::is_divided_by(S::rows, Pack) || out.has_row(at / Pack);
      CROSSWARP_UNROLL
      for (int tile = 0; tile < Base::tiles; tile += mix) {
        int column = 0;
        const auto pieces = pieces_of<typename R::Element>(slot, tile, column);
        if (!is_inside) continue;
        column += slice * Width + tile * 16;
        CROSSWARP_UNROLL
        for (int n = 0; n < static_cast<int>(sizeof pieces / sizeof pieces[0]); ++n) {
          out.template store<Slices * Width>(head + at % Pack, at / Pack, column + n * 8, pieces[n]);
        }
      }
    }
  }

 private:
  static CROSSWARP_DEVICE typename M::A operand(const typename M::C& weights) {
    if constexpr (CROSSWARP_MFMA && is_same<T, BFloat16>) {
      // With no instruction for it, ties to even would cost more than the softmax. They go up.
      Vector<u32, 2> words;
      CROSSWARP_UNROLL
      for (int n = 0; n < 2; ++n) {
        words[n] = (bit_cast<u32>(weights.at[2 * n]) + 0x8000) >> 16 |
                   ((bit_cast<u32>(weights.at[2 * n + 1]) + 0x8000) & 0xffff0000);
      }
      return bit_cast<typename M::A>(words);
    } else {
      return M::to_a(weights, lane_id());
    }
  }

  template <int Pitch>
  static CROSSWARP_DEVICE void read(const T* tile, typename M::B (&operands)[mix]) {
    if constexpr (mix == 1) {
      operands[0] = M::load_b_transposed(tile, Pitch, lane_id());
    } else {
      CROSSWARP_UNROLL
      for (int k = 0; k < 4; ++k) {
        const auto line = load<mix>(tile + ((lane_id() >> 4) * 4 + k) * Pitch + (lane_id() & 15) * mix);
        CROSSWARP_UNROLL
        for (int n = 0; n < mix; ++n) operands[n][k] = line[n];
      }
    }
  }

  /// What the lane writes of one row in `mix` tiles: pieces 8 columns apart, the first at `column`.
  template <class Element>
  CROSSWARP_DEVICE auto pieces_of(int slot, int tile, int& column) const {
    const typename M::C* sums = this->at[slot / M::rows] + tile;
    column = M::column(lane_id(), 0) * mix;
    if constexpr (M::rows == 1) {
      constexpr int size = smaller(M::count * mix, 8);
      Vector<Vector<Element, size>, M::count * mix / size> pieces;
      CROSSWARP_UNROLL
      for (int n = 0; n < M::count * mix; ++n) {
        pieces[n / size][n % size] = convert<Element>(sums[n % mix].at[n / mix]);
      }
      return pieces;
    } else {
      Vector<Vector<Element, 2>, 2> pairs;
      CROSSWARP_UNROLL
      for (int n = 0; n < 4; ++n) {
        pairs[n / 2][n % 2] = convert<Element>(sums->at[n / 2 * 4 + slot % 2 * 2 + n % 2]);
      }
      if constexpr (sizeof(Element) != 2) {
        return pairs;
      } else {
        // Neighbouring lanes trade a pair, so that each store fills whole sectors of 32 bytes.
        const bool is_odd = (lane_id() & 1) != 0;
        const auto words = bit_cast<Vector<u32, 2>>(pairs);
        const u32 traded = shuffle_xor<1>(is_odd ? words[0] : words[1]);
        column += is_odd ? 6 : 0;
        return bit_cast<Vector<Vector<Element, 4>, 1>>(
            Vector<u32, 2>{{is_odd ? traded : words[0], is_odd ? words[1] : traded}});
      }
    }
  }
};

}  // namespace cw::attention
