// The two products of the tiled attention kernels. A block's `Resident` rows times a tile give
// `Sums`, which stay in registers. Those times a tile add to the `Totals`.
#pragma once

#include "attention_tiles.h"
#include "matrix.h"

namespace cw::attention {

/// Calls `use(n, read(n))` for each n. AMD's compiler would put each read of shared memory just
/// before its use, and wait for it, so for MFMA they are held `Distance` steps ahead.
template <int Count, int Distance, bool IsUnrolled = true, class Read, class Use>
CROSSWARP_DEVICE void read_ahead(Read read, Use use) {
#if CROSSWARP_MFMA
  constexpr int all_but_matrices_and_memory = 0x406;
  decltype(read(0)) ahead[Distance + 1];
  CROSSWARP_UNROLL
  for (int n = 0; n < Count + Distance; ++n) {
    if (n < Count) ahead[n % (Distance + 1)] = read(n);
    __builtin_amdgcn_sched_barrier(all_but_matrices_and_memory);
    if (n >= Distance) use(n - Distance, ahead[(n - Distance) % (Distance + 1)]);
  }
#else
  if constexpr (IsUnrolled) {
    CROSSWARP_UNROLL
    for (int n = 0; n < Count; ++n) {
      use(n, read(n));
#if CROSSWARP_AMD
      // Here a step reads so much that starting the next one early would spill.
      __builtin_amdgcn_sched_barrier(0);
#endif
    }
  } else {
    _Pragma("unroll 1") for (int n = 0; n < Count; ++n) use(n, read(n));
  }
#endif
}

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
  static CROSSWARP_DEVICE int column(int n) { return M::column(lane_id(), 0) + step(n); }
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
  /// Plain arithmetic reads a whole step of eight lines at once, so a deeper one may spill.
  static constexpr int depth = !Mma<T>::uses_matrix_cores                            ? 8
                               : CROSSWARP_MFMA && sizeof(T) == 2 && Width % 32 == 0 ? 32
                                                                                     : 16;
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
#if CROSSWARP_MFMA
    // Left to itself, the compiler waits inside the loop, and so for the tiles on their way as
    // well.
    __builtin_amdgcn_s_waitcnt(0);
#else
    commit_copies();
    wait_for_copies<0>();
    barrier();
    if constexpr (S::holds_in_registers) {
      CROSSWARP_UNROLL
      for (int n = 0; n < S::row_tiles * steps; ++n) {
        held_[n] = bit_cast<Words>(read(n / steps, n % steps));
      }
    }
#endif
  }

  /// The product of each row with each line of a tile of the same width.
  CROSSWARP_DEVICE Sums<S, S::lines> times(const T* tile) const {
    Sums<S, S::lines> sums{};
    constexpr int columns = S::lines / 16;
    A own[S::row_tiles];
    const auto read_other = [&](int n) {
      return M::load_b(tile + (n % columns * 16 * Home::pitch + n / columns * depth), Home::pitch,
                       lane_id());
    };
    read_ahead<steps * columns, 2, M::uses_matrix_cores || (columns > 1)>(
        read_other, [&](int n, const typename M::B& other) {
          CROSSWARP_UNROLL
          for (int r = 0; r < S::row_tiles; ++r) {
            if (n % columns == 0) own[r] = operand(r, n / columns);
            M::multiply(sums.at[r][n % columns], own[r], other);
          }
        });
    return sums;
  }

 private:
  using A = typename M::A;
  using Words = WordsOf<sizeof(A)>;

  static CROSSWARP_DEVICE A read(int row_tile, int step) {
    const T* own = Home::in(dynamic_shared<u8>()) + wave_id() * (S::row_tiles * 16 * Home::pitch);
    return M::load_a(own + (row_tile * 16 * Home::pitch + step * depth), Home::pitch, lane_id());
  }

  CROSSWARP_DEVICE A operand(int row_tile, int step) const {
    if constexpr (S::holds_in_registers) return bit_cast<A>(held_[row_tile * steps + step]);
    return read(row_tile, step);
  }

  Words held_[S::holds_in_registers ? S::row_tiles * steps : 1];
};

/// The weighted sums of a tile's lines: one of `Slices` parts of O or a gradient.
///
/// MFMA has no load that transposes. So there `mix` neighbouring tiles take the columns in turn: a
/// lane reads that many at once from each of four lines, and transposes them in its registers.
template <class S, int Width, int Slices>
class Totals {
  using Base = Sums<S, Width>;
  using T = typename S::Operand;
  using M = Mma<T>;
  static constexpr int mix = CROSSWARP_MFMA ? alignment_of < Base::tiles | 4 > : 1;
#if CROSSWARP_MFMA
  /// As single floats, they would be copied wherever two paths meet.
  using Fragment = Registers<float, 4>;
  using Bits = Either<sizeof(T) == 2, u16, u32>;
  using Group = Registers<Bits, 4 * mix>;
#else
  using Group = typename M::B;
  using Fragment = Vector<float, M::count>;
#endif

 public:
  CROSSWARP_DEVICE void scale(const float (&factors)[Base::slots]) {
    CROSSWARP_UNROLL
    for (int n = 0; n < S::row_tiles * Base::tiles; ++n) {
      auto& sums = at_[n / Base::tiles][n % Base::tiles];
      CROSSWARP_UNROLL
      for (int e = 0; e < M::count; ++e) sums[e] *= factors[Base::slot(n * M::count + e)];
    }
  }

  template <int Pitch>
  CROSSWARP_DEVICE void add(const Sums<S, S::lines>& weights, const T* tile) {
    constexpr int groups = Base::tiles / mix;
    typename M::A own[S::row_tiles];
    const auto read_group = [&](int n) {
      return read<Pitch>(tile + (n / groups * 16 * Pitch + n % groups * mix * 16));
    };
    read_ahead<S::lines / 16 * groups, 1>(read_group, [&](int n, const Group& group) {
      CROSSWARP_UNROLL
      for (int part = 0; part < mix * S::row_tiles; ++part) {
        const int r = part % S::row_tiles;
        if (n % groups == 0 && part < S::row_tiles) own[r] = operand(weights.at[r][n / groups]);
        Fragment& kept = at_[r][n % groups * mix + part / S::row_tiles];
        auto sums = bit_cast<typename M::C>(kept);
        M::multiply(sums, own[r], member(group, part / S::row_tiles));
        kept = bit_cast<Fragment>(sums);
      }
    });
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
      auto& sums = at_[n / M::count / Base::tiles][n / M::count % Base::tiles];
      const float value = is_inside ? sums[n % M::count] * factor : 0;
      amax = larger(amax, fabs(value));
      sums[n % M::count] = value * scale;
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
          out.template store<Slices * Width>(head + at % Pack, at / Pack, column + n * 8,
                                             pieces[n]);
        }
      }
    }
  }

 private:
  static CROSSWARP_DEVICE typename M::A operand(const typename M::C& weights) {
#if CROSSWARP_MFMA
    if constexpr (is_same<T, BFloat16>) {
      // With no instruction for it, ties to even would cost more than the softmax. They go up.
      const auto halves =
          bit_cast<Registers<u16, 8>>(bit_cast<Registers<u32, 4>>(weights) + 0x8000);
      return bit_cast<typename M::A>(__builtin_shufflevector(halves, halves, 1, 3, 5, 7));
    }
#endif
    return M::to_a(weights, lane_id());
  }

  /// The operands of `mix` tiles, for `member` to pick from.
  template <int Pitch>
  static CROSSWARP_DEVICE Group read(const T* tile) {
#if CROSSWARP_MFMA
    const T* own = tile + ((lane_id() >> 4) * 4 * Pitch + (lane_id() & 15) * mix);
    Group group;
    CROSSWARP_UNROLL
    for (int k = 0; k < 4; ++k) {
      const auto line = bit_cast<Registers<Bits, mix>>(load<mix>(own + k * Pitch));
      CROSSWARP_UNROLL
      for (int n = 0; n < mix; ++n) group[n * 4 + k] = line[n];
    }
    return group;
#else
    return M::load_b_transposed(tile, Pitch, lane_id());
#endif
  }

  static CROSSWARP_DEVICE typename M::B member(const Group& group, [[maybe_unused]] int n) {
#if CROSSWARP_MFMA
    return bit_cast<typename M::B>(
        Registers<Bits, 4>{group[4 * n], group[4 * n + 1], group[4 * n + 2], group[4 * n + 3]});
#else
    return group;
#endif
  }

  /// What the lane writes of one row in `mix` tiles: pieces 8 columns apart, the first at `column`.
  template <class Element>
  CROSSWARP_DEVICE auto pieces_of(int slot, int tile, int& column) const {
    const Fragment* sums = at_[slot / M::rows] + tile;
    column = M::column(lane_id(), 0) * mix;
    if constexpr (M::rows == 1) {
      constexpr int size = smaller(M::count * mix, 8);
      Vector<Vector<Element, size>, M::count * mix / size> pieces;
      CROSSWARP_UNROLL
      for (int n = 0; n < M::count * mix; ++n) {
        pieces[n / size][n % size] = convert<Element>(sums[n % mix][n / mix]);
      }
      return pieces;
    } else {
      Vector<Vector<Element, 2>, 2> pairs;
      CROSSWARP_UNROLL
      for (int n = 0; n < 4; ++n) {
        pairs[n / 2][n % 2] = convert<Element>(sums[0][n / 2 * 4 + slot % 2 * 2 + n % 2]);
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

  Fragment at_[S::row_tiles][Base::tiles] = {};
};

}  // namespace cw::attention
