// Copies from global to shared memory that pass by the registers, where the GPU has them. A copy
// is seen by other threads after its own thread has waited for it, and a barrier.
#pragma once

#include "matrix_portable.h"

namespace cw {

constexpr bool has_async_copy = CROSSWARP_MMA_SYNC;

/// Both addresses are aligned to 16 bytes. Unless `is_inside`, it reads nothing and writes zeros.
CROSSWARP_DEVICE void copy_16_async(void* to, const void* from, bool is_inside) {
#if CROSSWARP_MMA_SYNC
  const auto address = static_cast<u32>(__cvta_generic_to_shared(to));
  const u32 bytes = is_inside ? 16 : 0;
  asm volatile("cp.async.cg.shared.global [%0], [%1], 16, %2;"
               :
               : "r"(address), "l"(from), "r"(bytes)
               : "memory");
#else
  Vector<u32, 4> words{};
  if (is_inside) words = load<4>(static_cast<const u32*>(from));
  store(static_cast<u32*>(to), words);
#endif
}

/// Closes a group of copies, which may be empty.
CROSSWARP_DEVICE void commit_copies() {
#if CROSSWARP_MMA_SYNC
  asm volatile("cp.async.commit_group;" ::: "memory");
#endif
}

/// Waits for all of the thread's groups but the last `Pending`.
template <int Pending>
CROSSWARP_DEVICE void wait_for_copies() {
#if CROSSWARP_MMA_SYNC
  asm volatile("cp.async.wait_group %0;" : : "n"(Pending) : "memory");
#endif
}

}  // namespace cw
