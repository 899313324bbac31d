// What the kernel generator needs of a GPU: its facts, a compiler, and launches. The CUDA driver
// with NVRTC, HIP with hipRTC, and the emulator each stand behind it.
#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>

#include "crosswarp/graph/backend.h"

namespace crosswarp::graph::gpu {

enum class MatrixCores : uint8_t { none, mfma, mma_sync };

struct Target {
  std::string arch;  ///< "gfx942" or "sm_90".
  bool is_amd = true;
  int lanes = 64;
  MatrixCores matrix_cores = MatrixCores::none;
  int64_t shared_bytes = 65536;  ///< The most that a block may have, static and dynamic together.
  int processors = 1;            ///< Compute units or SMs.
};

/// One kernel of a module. Each takes one struct by value.
struct Launch {
  std::string name;  ///< It is extern "C".
  std::array<uint32_t, 3> blocks{1, 1, 1};
  uint32_t threads = 256;
  uint32_t dynamic_shared_bytes = 0;
};

/// Compiled source. Any number of threads may launch from it.
class Module {
 public:
  virtual ~Module() = default;
  /// `index` is in the list that it was compiled with.
  virtual Outcome<> launch(size_t index, std::span<const std::byte> argument,
                           void* stream) const = 0;
  /// For `Kernel::describe()`: each kernel's registers, spills and shared memory, as the compiler
  /// reports them.
  virtual std::string describe() const = 0;
};

class Gpu : public Device {
 public:
  virtual const Target& target() const = 0;
  /// For `explain()`: the device and its compiler.
  virtual std::string describe() const = 0;
  /// `source` may include the files of gpu/kernels/ by their bare names, and nothing else. Code is
  /// kept in a cache on disk. A failure holds the compiler's log.
  virtual Outcome<std::shared_ptr<const Module>> compile(
      std::string_view source, std::span<const Launch> launches) const = 0;
};

}  // namespace crosswarp::graph::gpu
