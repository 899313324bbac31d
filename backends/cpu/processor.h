// The choice of instruction set, made at run time.
#pragma once

#include <cstdint>
#include <string_view>

namespace crosswarp::graph::cpu {

/// BASELINE is NEON on AArch64, and elsewhere plain C++. The levels above AVX512 run its code,
/// which may then call the `native_` functions of simd.h. At AMX, the system has granted the
/// process the use of tiles, and these multiply bfloat16s.
enum class Isa : uint8_t { BASELINE, AVX2, AVX512, AVX512_BF16, AMX };

/// The best that the processor has, and that CROSSWARP_CPU_ISA allows: baseline, avx2, avx512,
/// avx512_bf16 or amx. It reads the environment, so ask when a kernel is built and keep the answer.
Isa chosen_isa();

/// Such as "AVX-512 with bf16".
std::string_view isa_name(Isa isa);

/// How many floats a vector holds. It divides `max_lanes`.
int lanes_of(Isa isa);
inline constexpr int max_lanes = 16;

/// Asks for a line of memory in the second-level cache. It may lie outside any buffer.
[[gnu::always_inline]] inline void prefetch(const void* base, int64_t bytes) {
  // NOLINTNEXTLINE(performance-no-int-to-ptr)
  __builtin_prefetch(reinterpret_cast<void*>(reinterpret_cast<uintptr_t>(base) + bytes), 0, 2);
}

struct Bf16 {
  uint16_t bits;
};
struct F16 {
  uint16_t bits;
};

}  // namespace crosswarp::graph::cpu

/// Declares the table `name` that a *_simd.h defines for each instruction set, and `name_for(isa)`.
#if defined(__x86_64__)
#define CROSSWARP_PER_ISA(Table, name)                     \
  namespace avx512 {                                       \
  extern const Table name;                                 \
  }                                                        \
  namespace avx2 {                                         \
  extern const Table name;                                 \
  }                                                        \
  namespace baseline {                                     \
  extern const Table name;                                 \
  }                                                        \
  inline const Table& name##_for(Isa isa) {                \
    if (isa >= Isa::AVX512) return avx512::name;           \
    return isa == Isa::AVX2 ? avx2::name : baseline::name; \
  }
#else
#define CROSSWARP_PER_ISA(Table, name) \
  namespace baseline {                 \
  extern const Table name;             \
  }                                    \
  inline const Table& name##_for(Isa) { return baseline::name; }
#endif
