// Two small kernels for the tests of the runtime.
#pragma once

#include <span>
#include <string>

#include "gpu/gpu.h"

namespace crosswarp::graph::test::runtime {

struct Mirror {
  void* values;
  int64_t addend;

  std::span<const std::byte> bytes() const { return std::as_bytes(std::span(this, 1)); }
};

/// `mirror` reverses 64 integers through 256 bytes of static shared memory, and adds to them. In
/// `race`, each wave stores its number in the same place.
inline std::string mirror_source(const gpu::Target& target) {
  return "#define CROSSWARP_AMD " + std::to_string(target.is_amd) + "\n#define CROSSWARP_LANES " +
         std::to_string(target.lanes) + R"(
#include "prelude_threads.h"
struct Mirror { int* values; long long addend; };
CROSSWARP_KERNEL(256, 1) mirror(Mirror m) {
  CROSSWARP_SHARED int tile[64];
  tile[cw::thread_id()] = m.values[cw::thread_id()];
  cw::barrier();
  m.values[cw::thread_id()] = tile[63 - cw::thread_id()] + m.addend;
}
CROSSWARP_KERNEL(256, 1) race(Mirror m) {
  cw::barrier();
  *static_cast<volatile int*>(m.values) = cw::wave_id();
}
)";
}

inline auto compile_mirror(const gpu::Gpu& gpu, int64_t dynamic_shared_bytes = 0,
                           const std::string& suffix = "") {
  const gpu::Launch launches[] = {
      {"mirror", {1, 1, 1}, 64, static_cast<uint32_t>(dynamic_shared_bytes)}, {"race"}};
  return gpu.compile(mirror_source(gpu.target()) + suffix, launches);
}

}  // namespace crosswarp::graph::test::runtime
