// What every generated kernel stands on. It is C++17 for hipRTC, clang, NVRTC, and CUDA source that
// is ported, and needs no vendor's header. All is in the namespace `cw`, as generated code is.
//
// `Source` defines CROSSWARP_AMD (0 for CUDA source, even once it is ported) and CROSSWARP_LANES.
#pragma once

#include "prelude_math.h"     // exp, fast_exp2, larger, random_uniform…
#include "prelude_memory.h"   // load, store, atomics, dynamic_shared
#include "prelude_threads.h"  // thread_id, barrier, shuffles, reductions
#include "prelude_types.h"    // macros, Vector, Half and the other types, convert
