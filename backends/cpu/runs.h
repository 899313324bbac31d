// Converts runs of a tensor's elements, of any type, to and from floats.
#pragma once

#include <cstdint>

#include "cpu/processor.h"
#include "crosswarp/graph/enums.h"

namespace crosswarp::graph::cpu {

/// The run is the `count` elements at `offset`, `offset + stride` and so on, all in elements.
/// Nothing beyond `count` floats is touched. Values round as `store_element` rounds them.
struct Runs {
  void (*read)(DataType type, const void* data, int64_t offset, int64_t stride, int64_t count,
               float* to);
  /// Two threads must not write the two 4-bit halves of one byte.
  void (*write)(DataType type, void* data, int64_t offset, int64_t stride, int64_t count,
                const float* from);
  /// `write` at stride 1, but past the caches where the type and the address allow. The thread must
  /// call `end_streams` before another reads what it wrote.
  void (*stream)(DataType type, void* data, int64_t offset, int64_t count, const float* from);
  void (*end_streams)();
  /// Gives each float the nearest value that the type holds. `to` may be `from`.
  void (*round)(DataType type, const float* from, int64_t count, float* to);
};

CROSSWARP_PER_ISA(Runs, runs)

/// Copies elements of 1, 2, 4 or 8 bytes, bit for bit.
void copy_run(int size_bytes, const void* from, int64_t from_stride, void* to, int64_t to_stride,
              int64_t count);

/// Between a run of 4-bit elements, and as many bytes that each hold one in their low half.
void unpack_nibbles(const uint8_t* data, int64_t offset, int64_t stride, int64_t count,
                    uint8_t* to);
void pack_nibbles(uint8_t* data, int64_t offset, int64_t stride, int64_t count,
                  const uint8_t* from);

}  // namespace crosswarp::graph::cpu
