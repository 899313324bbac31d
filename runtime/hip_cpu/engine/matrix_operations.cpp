// An instruction's registers are unpacked into items, each with a number for every lane. A row of
// B or of the sum is then a run of neighbouring lanes in one item, which suits the host's vectors.
#include "matrix_operations.h"

#include <algorithm>
#include <bit>
#include <cinttypes>
#include <cstring>
#include <span>
#include <type_traits>

#include "faults.h"

namespace crosswarp::engine {
namespace {

constexpr size_t matrix_lanes = 64;
constexpr size_t max_factor_items = 8;
constexpr size_t max_sum_items = 32;

template <typename Number>
using MatrixItem = Number[matrix_lanes];

struct WaveRegisters {
  std::byte* first_lane;
  uint64_t row_bytes;

  uint32_t* row(uint64_t offset, size_t index) const {
    return reinterpret_cast<uint32_t*>(first_lane + offset + index * row_bytes);
  }
};

/// Without branches, so that a loop of these takes vector instructions.
inline float half_value(uint32_t half) {
  const uint32_t magnitude = half & 0x7fff;
  const auto subnormal =
      std::bit_cast<uint32_t>(static_cast<float>(static_cast<int32_t>(magnitude)) * 0x1p-24F);
  const uint32_t normal = (magnitude << 13) + ((magnitude >= 0x7c00 ? 224U : 112U) << 23);
  const uint32_t is_subnormal = -static_cast<uint32_t>(magnitude < 0x400);
  return std::bit_cast<float>((subnormal & is_subnormal) | (normal & ~is_subnormal) |
                              (half & 0x8000) << 16);
}

template <typename Number>
void unpack_whole(WaveRegisters registers, uint64_t offset, size_t item, Number* out) {
  if constexpr (std::is_same_v<Number, double>) {
    const uint32_t* low = registers.row(offset, 2 * item);
    const uint32_t* high = registers.row(offset, 2 * item + 1);
    for (size_t lane = 0; lane < matrix_lanes; ++lane) {
      out[lane] = std::bit_cast<double>(uint64_t{high[lane]} << 32 | low[lane]);
    }
  } else {
    const uint32_t* words = registers.row(offset, item);
    for (size_t lane = 0; lane < matrix_lanes; ++lane)
      out[lane] = std::bit_cast<Number>(words[lane]);
  }
}

template <typename Number>
void pack_whole(WaveRegisters registers, uint64_t offset, size_t item, const Number* in) {
  constexpr size_t words = sizeof(Number) / 4;
  using Bits = std::conditional_t<words == 2, uint64_t, uint32_t>;
  for (size_t part = 0; part < words; ++part) {
    uint32_t* out = registers.row(offset, words * item + part);
    for (size_t lane = 0; lane < matrix_lanes; ++lane) {
      out[lane] = static_cast<uint32_t>(std::bit_cast<Bits>(in[lane]) >> 32 * part);
    }
  }
}

template <typename Number>
void unpack_factor(WaveRegisters registers, uint64_t offset, MatrixFormat format, uint32_t item,
                   Number* out) {
  const auto convert = [&](uint32_t per_word, auto value_of) {
    const uint32_t* words = registers.row(offset, item / per_word);
    const uint32_t shift = item % per_word * (32 / per_word);
    for (size_t lane = 0; lane < matrix_lanes; ++lane) out[lane] = value_of(words[lane] >> shift);
  };
  if constexpr (std::is_integral_v<Number>) {
    convert(4, [](uint32_t bits) { return ((bits & 0xff) ^ 0x80) - 0x80; });
  } else if (std::is_same_v<Number, double> || format == MatrixFormat::f32) {
    unpack_whole(registers, offset, item, out);
  } else if (format == MatrixFormat::f16) {
    convert(2, [](uint32_t bits) { return half_value(bits); });
  } else {
    convert(2, [](uint32_t bits) { return std::bit_cast<float>(bits << 16); });
  }
}

/// The lane whose part of B `lane` uses.
size_t permuted_lane(uint64_t blgp, size_t lane) {
  if (blgp == 0) return lane;
  if (blgp <= 2) return lane % 32 + 32 * (blgp - 1);
  return blgp == 3 ? (lane + 16) % matrix_lanes : lane % 16 + 16 * (blgp - 4);
}

template <typename Number>
struct MatrixOperands {
  alignas(64) MatrixItem<Number> a[max_factor_items];
  alignas(64) MatrixItem<Number> b[max_factor_items];
  alignas(64) MatrixItem<Number> sum[max_sum_items];
  size_t factor_items;
  size_t sum_items;
};

/// For doubles blgp negates A, B and C. Otherwise the modifiers choose the lanes to read.
template <typename Number>
[[gnu::noinline]] void apply_modifiers(const MatrixInstruction& instruction,
                                       MatrixOperands<Number>& operands) {
  const auto change = [](MatrixItem<Number>* items, size_t count, auto value_of) {
    for (MatrixItem<Number>& item : std::span(items, count)) {
      MatrixItem<Number> before;
      std::memcpy(before, item, sizeof before);
      for (size_t lane = 0; lane < matrix_lanes; ++lane) item[lane] = value_of(before, lane);
    }
  };
  if constexpr (std::is_same_v<Number, double>) {
    const auto negated = [](const double* item, size_t lane) { return -item[lane]; };
    if ((instruction.blgp & 1) != 0) change(operands.a, operands.factor_items, negated);
    if ((instruction.blgp & 2) != 0) change(operands.b, operands.factor_items, negated);
    if ((instruction.blgp & 4) != 0) change(operands.sum, operands.sum_items, negated);
  } else {
    // Each run of 2^cbsz blocks shares one. AMD's calculator has it so; the manual's formula for
    // the lane differs from it unless the run is all the blocks.
    const size_t run_bits = ((size_t{1} << instruction.cbsz) - 1) * instruction.size;
    change(operands.a, operands.factor_items, [&](const Number* item, size_t lane) {
      return item[(lane & ~run_bits) | instruction.abid * instruction.size];
    });
    change(operands.b, operands.factor_items, [&](const Number* item, size_t lane) {
      return item[permuted_lane(instruction.blgp, lane)];
    });
  }
}

/// Row `i` of a block of the sum.
template <typename Number, size_t size>
Number* sum_row(MatrixItem<Number>* sum, size_t block, size_t i) {
  constexpr size_t height = std::is_same_v<Number, double> ? 1 : 4;
  constexpr size_t item_blocks = std::max<size_t>(matrix_lanes * height / (size * size), 1);
  constexpr size_t item_rows = matrix_lanes / item_blocks / size;
  constexpr size_t groups = size / (height * item_rows);
  // The manual's general formula does not hold for the blocks of 4 x 4 doubles.
  if (height == 1 && size == 4) return &sum[0][size * (block + item_blocks * i)];
  return &sum[i % height + height * (i / (height * item_rows) + groups * (block / item_blocks))]
             [size * (i / height % item_rows + item_rows * (block % item_blocks))];
}

/// Adds A B to the sum, in tiles of four rows that stay in the host's registers.
template <typename Number, size_t size>
void add_products(size_t blocks, MatrixOperands<Number>& operands) {
  constexpr size_t width = std::min(size, 32 / sizeof(Number));
  constexpr size_t vectors = std::min<size_t>(size / width, 2);
  using Vector [[gnu::vector_size(width * sizeof(Number)), gnu::may_alias]] = Number;
  for (size_t top = 0; top < blocks * size; top += 4) {
    const size_t block = top / size;
    for (size_t left = 0; left < size; left += vectors * width) {
      const auto place = [&](size_t i) {
        return reinterpret_cast<Vector*>(
            sum_row<Number, size>(operands.sum, block, top % size + i) + left);
      };
      Vector tile[4][vectors];
      for (size_t i = 0; i < 4; ++i) {
        for (size_t v = 0; v < vectors; ++v) tile[i][v] = place(i)[v];
      }
      for (size_t lane = 0; lane < matrix_lanes; lane += blocks * size) {
        for (size_t item = 0; item < operands.factor_items; ++item) {
          const Number* a = &operands.a[item][lane + top];
          const auto* b = reinterpret_cast<Vector*>(&operands.b[item][lane + block * size + left]);
          for (size_t i = 0; i < 4; ++i) {
            for (size_t v = 0; v < vectors; ++v) tile[i][v] += a[i] * b[v];
          }
        }
      }
      for (size_t i = 0; i < 4; ++i) {
        for (size_t v = 0; v < vectors; ++v) place(i)[v] = tile[i][v];
      }
    }
  }
}

template <typename Number>
void run_instruction(const MatrixInstruction& instruction, WaveRegisters registers) {
  MatrixOperands<Number> operands;
  const size_t rows = instruction.blocks * instruction.size;
  operands.factor_items = rows * instruction.depth / matrix_lanes;
  operands.sum_items = rows * instruction.size / matrix_lanes;
  for (uint32_t item = 0; item < operands.factor_items; ++item) {
    unpack_factor(registers, instruction.a, instruction.format, item, operands.a[item]);
    unpack_factor(registers, instruction.b, instruction.format, item, operands.b[item]);
  }
  for (size_t item = 0; item < operands.sum_items; ++item) {
    unpack_whole(registers, instruction.c, item, operands.sum[item]);
  }
  if (instruction.cbsz != 0 || instruction.blgp != 0) apply_modifiers(instruction, operands);
  if (instruction.size == 16) {
    add_products<Number, 16>(instruction.blocks, operands);
  } else if (instruction.size == 4) {
    add_products<Number, 4>(instruction.blocks, operands);
  } else if constexpr (!std::is_same_v<Number, double>) {
    add_products<Number, 32>(instruction.blocks, operands);
  }
  for (size_t item = 0; item < operands.sum_items; ++item) {
    pack_whole(registers, instruction.d, item, operands.sum[item]);
  }
}

#ifdef __x86_64__
[[gnu::target("avx2,fma"), gnu::flatten]] void run_floats_in_vectors(
    const MatrixInstruction& instruction, WaveRegisters registers) {
  run_instruction<float>(instruction, registers);
}
#endif

void run_floats(const MatrixInstruction& instruction, WaveRegisters registers) {
#ifdef __x86_64__
  if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma")) {
    return run_floats_in_vectors(instruction, registers);
  }
#endif
  run_instruction<float>(instruction, registers);
}

}  // namespace

void multiply_matrices(const Stop& stop, BlockState& block, WaveLanes wave) {
  // A GPU ignores the execution mask here, and reads whatever the other lanes' registers hold.
  if (wave.active != ~uint64_t{0}) {
    raise_fault(FaultKind::unsupported, stop.site, wave.first + std::countr_zero(wave.active),
                "a matrix instruction needs all 64 lanes of its wave, and only lanes %#" PRIx64
                " reach this one",
                wave.active);
  }
  const auto* list = std::bit_cast<const MatrixList*>(stop.control);
  const WaveRegisters registers{
      reinterpret_cast<std::byte*>(&block) + wave.first * sizeof(uint32_t), list->row_bytes};
  for (const MatrixInstruction& instruction :
       std::span(reinterpret_cast<const MatrixInstruction*>(list + 1), list->count)) {
    if (instruction.format == MatrixFormat::i8) {
      run_instruction<uint32_t>(instruction, registers);
    } else if (instruction.format == MatrixFormat::f64) {
      run_instruction<double>(instruction, registers);
    } else {
      run_floats(instruction, registers);
    }
  }
}

}  // namespace crosswarp::engine
