// Limits Highway to the instruction sets of processor.h. It comes before any of Highway's headers.
#pragma once

// One lane is the cheapest baseline to compile, and the same under every compiler.
#define HWY_BROKEN_EMU128 1

#if defined(__x86_64__)
#define HWY_BASELINE_TARGETS HWY_SCALAR
#define HWY_DISABLED_TARGETS (~(HWY_AVX3 | HWY_AVX2 | HWY_SCALAR))
#elif defined(__aarch64__)
#define HWY_COMPILE_ONLY_STATIC
#define HWY_DISABLED_TARGETS (HWY_SVE | HWY_SVE2 | HWY_SVE_256 | HWY_SVE2_128)
#else
#define HWY_COMPILE_ONLY_SCALAR
#endif
