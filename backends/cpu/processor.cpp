#include "cpu/processor.h"

#if defined(__x86_64__)
#include <cpuid.h>
#include <sys/syscall.h>
#include <unistd.h>
#endif

#include <algorithm>
#include <cstdlib>
#include <optional>
#include <string>

#include "cpu/engines.h"
#include "cpu/threads.h"

namespace crosswarp::graph::cpu {
namespace {

#if defined(__aarch64__)
constexpr bool baseline_is_neon = true;
#else
constexpr bool baseline_is_neon = false;
#endif

Isa best_isa() {
#if defined(__x86_64__)
  // Every processor that has these also has F16C, which not every compiler can ask about.
  if (!__builtin_cpu_supports("avx2") || !__builtin_cpu_supports("fma") ||
      !__builtin_cpu_supports("bmi2")) {
    return Isa::BASELINE;
  }
  if (!__builtin_cpu_supports("avx512vl") || !__builtin_cpu_supports("avx512dq") ||
      !__builtin_cpu_supports("avx512bw")) {
    return Isa::AVX2;
  }
  return __builtin_cpu_supports("avx512bf16") ? Isa::AVX512_BF16 : Isa::AVX512;
#else
  return Isa::BASELINE;
#endif
}

/// Linux lets a process use tiles only once it has asked.
bool request_amx() {
#if defined(__x86_64__) && defined(__linux__)
  constexpr unsigned amx_bf16_and_tiles = 1U << 22 | 1U << 24;
  constexpr int request_permission = 0x1023;
  constexpr int tile_data = 18;
  unsigned eax = 0, ebx = 0, ecx = 0, edx = 0;
  return __get_cpuid_count(7, 0, &eax, &ebx, &ecx, &edx) &&
         (edx & amx_bf16_and_tiles) == amx_bf16_and_tiles &&
         syscall(SYS_arch_prctl, request_permission, tile_data) == 0;
#else
  return false;
#endif
}

/// Nothing if the setting names no level.
std::optional<Isa> allowed_isa() {
  const char* setting = std::getenv("CROSSWARP_CPU_ISA");
  const std::string_view name = setting ? setting : "";
  if (name == "baseline") return Isa::BASELINE;
  if (name == "avx2") return Isa::AVX2;
  if (name == "avx512") return Isa::AVX512;
  if (name == "avx512_bf16") return Isa::AVX512_BF16;
  if (name == "amx" || name.empty()) return Isa::AMX;
  return std::nullopt;
}

}  // namespace

Isa chosen_isa() {
  const Isa allowed = allowed_isa().value_or(Isa::AMX);
  const Isa isa = std::min(best_isa(), allowed);
  if (isa < Isa::AVX512_BF16 || allowed < Isa::AMX) return isa;
  static const bool has_amx = request_amx();
  return has_amx ? Isa::AMX : isa;
}

std::string_view isa_name(Isa isa) {
  switch (isa) {
    case Isa::AMX:
      return "AVX-512 with bf16 and AMX";
    case Isa::AVX512_BF16:
      return "AVX-512 with bf16";
    case Isa::AVX512:
      return "AVX-512";
    case Isa::AVX2:
      return "AVX2";
    default:
      return baseline_is_neon ? "NEON" : "portable C++";
  }
}

int lanes_of(Isa isa) {
  if (isa >= Isa::AVX512) return 16;
  if (isa == Isa::AVX2) return 8;
  return baseline_is_neon ? 4 : 1;
}

std::string describe_processor() {
  std::string text = std::string(isa_name(chosen_isa())) + ", " + describe_workers(thread_count());
  if (allowed_isa()) return text;
  return text +
         "; ignoring CROSSWARP_CPU_ISA, which takes baseline, avx2, avx512, avx512_bf16 or amx";
}

}  // namespace crosswarp::graph::cpu
