#pragma once

#include <compare>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "crosswarp/result.h"

namespace crosswarp::binary {

enum class GpuVendor : uint8_t { nvidia, amd };

enum class TargetFeature : uint8_t { unstated, off, on };

/// A GPU, or what a piece of code was built for.
struct GpuTarget {
  GpuVendor vendor = GpuVendor::nvidia;
  unsigned sm = 0;        ///< NVIDIA: 90 for compute capability 9.0.
  char suffix = '\0';     ///< NVIDIA: 'a', 'f' or none.
  std::string processor;  ///< AMD: "gfx90a", "gfx11-generic", "amdgcnspirv".
  TargetFeature sramecc = TargetFeature::unstated;
  TargetFeature xnack = TargetFeature::unstated;

  auto operator<=>(const GpuTarget&) const = default;

  /// "sm_90a", "gfx90a:sramecc+:xnack-".
  std::string name() const;
};

/// Reads "sm_90", "sm_100f" or "gfx90a:xnack+".
Result<GpuTarget> parse_gpu_target(std::string_view text);

/// What HSA_OVERRIDE_GFX_VERSION makes of a GPU: "gfx90a" for "9.0.10". Nothing if malformed.
std::optional<std::string> processor_of_gfx_version(std::string_view version);

/// The reverse: "10.3.0" for "gfx1030".
std::optional<std::string> gfx_version_of_processor(std::string_view processor);

enum class CodeKind : uint8_t { cubin, ptx, lto_ir, code_object, spirv };

std::string_view to_string(CodeKind kind);

/// One sort of GPU code.
struct CodeTarget {
  CodeKind kind = CodeKind::cubin;
  GpuTarget target;
  unsigned ptx_isa = 0;  ///< PTX only: 807 for ISA 8.7.

  auto operator<=>(const CodeTarget&) const = default;

  /// "sm_90a", "compute_90", "lto_90", "gfx942:xnack-".
  std::string name() const;

  /// "8.7".
  std::string ptx_isa_name() const;
};

/// Whether `gpu` can run `code`, given a driver that is new enough.
bool suits(const CodeTarget& code, const GpuTarget& gpu);

}  // namespace crosswarp::binary
