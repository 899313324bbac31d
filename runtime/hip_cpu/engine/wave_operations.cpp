#include "wave_operations.h"

#ifdef __x86_64__
#include <immintrin.h>
#endif

#include <algorithm>
#include <bit>

#include "faults.h"
#include "matrix_operations.h"

namespace crosswarp::engine {
namespace {

constexpr int no_lane = -1;
constexpr int row_size = 16;

/// The lane that `lane` reads under a DPP pattern; nothing if there is no such pattern.
std::optional<int> dpp_source(int pattern, int lane, int wave_size) {
  const int row = lane & -row_size;
  const int column = lane % row_size;
  const int n = pattern % 16;
  const auto within = [](int index, int size, int base) {
    return index >= 0 && index < size ? base + index : no_lane;
  };
  if (pattern < 0x100) return (lane & ~3) + (pattern >> 2 * (lane & 3) & 3);  // quad_perm
  switch (pattern - n) {
    case 0x100:  // row_shl
      return within(column + n, row_size, row);
    case 0x110:  // row_shr
      return within(column - n, row_size, row);
    case 0x120:  // row_ror
      return row + ((column - n) & 15);
    case 0x150:  // row_share, row_newbcast
      return row + n;
    case 0x160:  // row_xmask
      return lane ^ n;
    default:
      break;
  }
  switch (pattern) {
    case 0x130:  // wave_shl
      return within(lane + 1, wave_size, 0);
    case 0x134:  // wave_rol
      return (lane + 1) % wave_size;
    case 0x138:  // wave_shr
      return within(lane - 1, wave_size, 0);
    case 0x13c:  // wave_ror
      return (lane + wave_size - 1) % wave_size;
    case 0x140:  // row_mirror
      return lane ^ 15;
    case 0x141:  // row_half_mirror
      return lane ^ 7;
    case 0x142:  // row_bcast15
      return row == 0 ? no_lane : row - 1;
    case 0x143:  // row_bcast31
      return lane < 32 ? no_lane : 31;
    default:
      return std::nullopt;
  }
}

/// Nothing for the FFT and rotate modes.
std::optional<int> swizzle_source(int pattern, int lane) {
  if (pattern >= 0xc000) return std::nullopt;
  if (pattern & 0x8000) return (lane & ~3) + (pattern >> 2 * (lane & 3) & 3);
  const int picked = ((lane & pattern) | pattern >> 5) ^ pattern >> 10;
  return (lane & 32) | (picked & 31);
}

#ifdef __x86_64__
/// A blend reads the top bit of each element, and bit `bit` of the byte address is moved there.
[[gnu::target("avx2")]] inline __m256 address_bit(__m256i addresses, int bit) {
  return _mm256_castsi256_ps(_mm256_slli_epi32(addresses, 31 - bit));
}

[[gnu::target("avx2")]] inline __m256 pick_among_32(const uint32_t* values, __m256i addresses) {
  const __m256i sources = _mm256_srli_epi32(addresses, 2);
  __m256 parts[4];
  for (size_t part = 0; part < 4; ++part) {
    const __m256 eight = _mm256_loadu_ps(reinterpret_cast<const float*>(values + 8 * part));
    parts[part] = _mm256_permutevar8x32_ps(eight, sources);
  }
  const __m256 is_odd_part = address_bit(addresses, 5);
  return _mm256_blendv_ps(_mm256_blendv_ps(parts[0], parts[1], is_odd_part),
                          _mm256_blendv_ps(parts[2], parts[3], is_odd_part),
                          address_bit(addresses, 6));
}

[[gnu::target("avx2")]] void pull_in_vectors(const uint32_t* values, const uint32_t* addresses,
                                             uint32_t wave_size, uint32_t* out) {
  for (uint32_t first = 0; first < wave_size; first += 8) {
    const __m256i eight = _mm256_loadu_si256(reinterpret_cast<const __m256i*>(addresses + first));
    const __m256 is_upper = address_bit(eight, 7);
    // Ported code keeps within its own half of the wave.
    const int upper_lanes = wave_size == 64 ? _mm256_movemask_ps(is_upper) : 0;
    __m256 picked = pick_among_32(values + (upper_lanes == 0xff ? 32 : 0), eight);
    if (upper_lanes != 0 && upper_lanes != 0xff) {
      picked = _mm256_blendv_ps(picked, pick_among_32(values + 32, eight), is_upper);
    }
    _mm256_storeu_ps(reinterpret_cast<float*>(out + first), picked);
  }
}
#endif

void pull_row(const uint32_t* values, const uint32_t* addresses, WaveLanes wave, uint32_t* out) {
  const uint32_t last = wave.size - 1;
#ifdef __x86_64__
  if (wave.active == ~uint64_t{0} >> (63 - last) && __builtin_cpu_supports("avx2")) {
    return pull_in_vectors(values, addresses, wave.size, out);
  }
#endif
  for (uint32_t lane = 0; lane <= last; ++lane) {
    const uint32_t source = addresses[lane] / 4 & last;
    out[lane] = (wave.active >> source & 1) != 0 ? values[source] : 0;
  }
}

class Exchange {
 public:
  Exchange(const Stop& stop, BlockState& block, WaveLanes wave)
      : stop_(stop), block_(block), wave_(wave) {}

  void ballot() {
    uint64_t votes = 0;
    for (uint32_t lane = 0; lane < wave_.size; ++lane) {
      votes |= uint64_t{operand(0, lane) & 1} << lane;
    }
    votes &= wave_.active;
    std::fill_n(results(0), wave_.size, static_cast<uint32_t>(votes));
    std::fill_n(results(1), wave_.size, static_cast<uint32_t>(votes >> 32));
  }

  void broadcast(uint32_t source) { std::fill_n(results(0), wave_.size, value_or_zero(source)); }
  void read_first_lane() { broadcast(first_active()); }
  void read_lane() { broadcast(operand(1, first_active()) & (wave_.size - 1)); }

  void pull() {
    for (size_t row = 0; row < stop_.control; ++row) {
      pull_row(&block_.operands[2 * row][wave_.first], &block_.operands[2 * row + 1][wave_.first],
               wave_, results(row));
    }
  }

  /// Where several lanes send to one, the highest wins.
  void push() {
    std::fill_n(results(0), wave_.size, 0);
    for (uint32_t lane = 0; lane < wave_.size; ++lane) {
      if (is_active(lane)) results(0)[operand(1, lane) / 4 & (wave_.size - 1)] = operand(0, lane);
    }
  }

  void swizzle() {
    gather([&](int lane) {
      return value_or_zero(known(swizzle_source(static_cast<uint16_t>(stop_.control), lane)));
    });
  }

  void dpp() {
    const auto control = std::bit_cast<DppControl>(stop_.control);
    gather([&](int lane) {
      const bool is_written =
          (control.row_mask >> lane / row_size & control.bank_mask >> lane / 4 % 4 & 1) != 0;
      const int source = known(dpp_source(control.pattern, lane, static_cast<int>(wave_.size)));
      return is_written ? value_or_old(source, lane, control.zero_if_invalid) : operand(1, lane);
    });
  }

  void permute_row() {
    const auto control = std::bit_cast<RowControl>(stop_.control);
    gather([&](int lane) {
      const uint32_t selectors = operand(lane % row_size < 8 ? 2 : 3, first_active());
      const int row = (lane & -row_size) ^ (control.from_other_row ? row_size : 0);
      return value_or_old(row + static_cast<int>(selectors >> 4 * (lane % 8) & 15), lane,
                          control.zero_if_invalid);
    });
  }

  void swap_halves() {
    gather([&](uint32_t lane) { return value_or_zero((lane ^ 32) & (wave_.size - 1)); });
  }

 private:
  uint32_t operand(int row, uint32_t lane) const {
    return block_.operands[row][wave_.first + lane];
  }
  uint32_t* results(int row) const { return &block_.results[row][wave_.first]; }
  bool is_active(uint32_t lane) const { return (wave_.active >> lane & 1) != 0; }
  uint32_t first_active() const { return std::countr_zero(wave_.active); }
  uint32_t value_or_zero(uint32_t lane) const { return is_active(lane) ? operand(0, lane) : 0; }

  uint32_t value_or_old(int source, int lane, bool zero_if_invalid) const {
    if (source != no_lane && is_active(source)) return operand(0, source);
    return zero_if_invalid ? 0 : operand(1, lane);
  }

  int known(std::optional<int> source) const {
    if (source) return *source;
    raise_fault(FaultKind::unsupported, stop_.site, wave_.first + first_active(),
                "the emulator cannot run the lane pattern %#x",
                static_cast<uint16_t>(stop_.control));
  }

  /// An inactive lane's result is never read, so it does no harm to write one.
  template <typename Result>
  void gather(Result result_of) {
    uint32_t* out = results(0);
    for (uint32_t lane = 0, size = wave_.size; lane < size; ++lane) out[lane] = result_of(lane);
  }

  const Stop& stop_;
  BlockState& block_;
  const WaveLanes wave_;
};

}  // namespace

void exchange(const Stop& stop, BlockState& block, WaveLanes wave) {
  Exchange lanes(stop, block, wave);
  switch (stop.kind) {
    case StopKind::ballot:
      return lanes.ballot();
    case StopKind::read_lane:
      return lanes.read_lane();
    case StopKind::read_first_lane:
      return lanes.read_first_lane();
    case StopKind::pull:
      return lanes.pull();
    case StopKind::push:
      return lanes.push();
    case StopKind::swizzle:
      return lanes.swizzle();
    case StopKind::dpp:
      return lanes.dpp();
    case StopKind::permute_row:
      return lanes.permute_row();
    case StopKind::swap_halves:
      return lanes.swap_halves();
    case StopKind::matrix:
      return multiply_matrices(stop, block, wave);
    default:
      return;
  }
}

}  // namespace crosswarp::engine
