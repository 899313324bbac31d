// What any GPU can do, answered on any machine.
#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "crosswarp/result.h"

namespace crosswarp {

enum class Vendor : uint8_t { nvidia, amd };

/// "nvidia" or "amd".
std::string_view vendor_name(Vendor vendor);

/// `fnuz` has no infinity and no negative zero, and its bytes do not mean what `ocp`'s mean.
enum class Fp8Encoding : uint8_t { none, ocp, fnuz };

/// One instruction set, and its limits. The views last as long as the program.
struct Architecture {
  std::string_view name;  ///< "sm_90", "gfx942".
  Vendor vendor = Vendor::amd;
  std::string_view family;         ///< "Hopper", "CDNA 3".
  std::string_view first_toolkit;  ///< The CUDA or ROCm release that introduced it; may be empty.
  /// What the HIP runtime appends to the name by default, as in ":sramecc+:xnack-".
  std::string_view default_features;
  unsigned major = 0;  ///< With `minor`, the capability that the runtime reports.
  unsigned minor = 0;

  unsigned lanes = 0;
  size_t shared_bytes = 0;         ///< The most that one block can have.
  size_t static_shared_bytes = 0;  ///< The most without opting in.
  size_t unit_shared_bytes = 0;    ///< For all the blocks on one multiprocessor or compute unit.
  unsigned block_threads = 0;
  unsigned unit_threads = 0;  ///< Resident on one multiprocessor or compute unit.
  std::array<unsigned, 3> block_size = {};
  std::array<unsigned, 3> grid_size = {};

  /// Of "wmma", "mma", "wgmma", "tcgen05" and "mfma".
  std::vector<std::string_view> matrix_instructions;
  /// Those of `gpu_features()` that it has, in that order.
  std::vector<std::string_view> features;
  Fp8Encoding fp8 = Fp8Encoding::none;
  bool has_textures = false;

  /// Whether it has one of `gpu_features()`, such as "bf16", "tf32", "fp8", "mx" or "fp4".
  bool has(std::string_view feature) const;
};

struct GpuFeature {
  std::string_view name;
  std::string_view meaning;
};

/// A card or module as it is sold. Several may share one PCI id.
struct GpuProduct {
  std::string_view name;  ///< "Instinct MI300X", "GeForce RTX 4090".
  const Architecture* architecture = nullptr;
  std::vector<uint16_t> pci_ids;
};

/// Where a group of an architecture's facts was read.
struct FactSource {
  std::string_view facts;
  std::string_view source;
};

/// NVIDIA's, then AMD's, oldest first.
std::span<const Architecture> gpu_architectures();
std::span<const GpuProduct> gpu_products();
std::span<const GpuFeature> gpu_features();
std::vector<FactSource> sources_of(const Architecture& architecture);

/// What a name stands for.
struct GpuModel {
  const Architecture* architecture = nullptr;
  const GpuProduct* product = nullptr;  ///< Null unless a product was named.
  /// For a compiler: the architecture with the suffix that was given ("sm_90a", "gfx90a:xnack+").
  std::string target;

  /// As the runtime spells it: "sm_90", or a gcnArchName. A product gets its default features.
  std::string runtime_name() const;
};

/// Takes an architecture ("gfx942", "gfx90a:xnack-", "sm_90a", "9.0"), a product ("MI300X",
/// "NVIDIA H100 80GB HBM3", "rtx4090") or a PCI id ("1002:74a1"). The Error suggests near names.
Result<GpuModel> find_gpu(std::string_view name);

/// The compiler's target for an AMD GPU named as for `find_gpu`: "MI300X" gives "gfx942".
Result<std::string> amd_target(std::string_view name);

/// Null for an id that is not in the database.
const Architecture* architecture_of_pci_id(Vendor vendor, uint16_t device_id);

/// Tables for people: one column for each model; and one row for each architecture.
std::string describe(std::span<const GpuModel> models);
std::string describe_architectures();

}  // namespace crosswarp
