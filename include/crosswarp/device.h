// What GPUs one machine has. Discovery never starts a GPU runtime.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "crosswarp/gpu_database.h"
#include "crosswarp/result.h"

namespace crosswarp {

/// A GPU, or an AMD partition. Zero and the empty string mean "not known".
struct Gpu {
  Vendor vendor = Vendor::amd;
  std::string name;
  std::string arch;           ///< "sm_90" or "gfx942", after HSA_OVERRIDE_GFX_VERSION.
  std::string features;       ///< What follows `arch` in gcnArchName: ":sramecc+:xnack-".
  std::string hardware_arch;  ///< `arch` before any override.
  std::string uuid;
  std::string pci_address;  ///< "0000:c1:00.0".
  uint16_t pci_id = 0;      ///< The device id: 0x74a1.
  uint64_t memory_bytes = 0;
  unsigned compute_units = 0;
  unsigned lanes = 0;
  unsigned waves_per_simd = 0;
  uint64_t shared_bytes = 0;
  unsigned dies = 0;
  unsigned clock_mhz = 0;
  uint64_t hive = 0;                 ///< Shared by the GPUs of one XGMI hive.
  std::optional<unsigned> kfd_node;  ///< Its node as the runtime counts them, CPUs included.
  std::optional<bool> sram_ecc;
  std::vector<std::string> mig_uuids;  ///< Its MIG instances.
  std::string device_node;             ///< "/dev/dri/renderD128", "/dev/nvidia0".

  /// Why the runtime will skip it whatever the visibility variables say; empty if it will not.
  std::string unusable;
  /// Its number among its vendor's GPUs with no visibility variable set; none if it is unusable.
  std::optional<unsigned> physical_index;
  /// The number that a program uses for it; none if it is unusable or hidden.
  std::optional<unsigned> index;

  /// Null if `arch` is unknown, or newer than the database.
  const Architecture* architecture() const;
  /// As the runtime spells it: "sm_90", "gfx942:sramecc+:xnack-".
  std::string runtime_name() const { return arch + features; }
};

enum class LinkKind : uint8_t { pcie, xgmi, nvlink };

/// A route between two GPUs, listed once.
struct GpuLink {
  size_t from = 0;  ///< A position in `Machine::gpus`, below `to`.
  size_t to = 0;
  LinkKind kind = LinkKind::pcie;
  bool direct = true;
  uint64_t megabytes_per_second = 0;
};

/// An NVIDIA or AMD GPU on the PCI bus, whether or not a driver runs it.
struct PciGpu {
  Vendor vendor = Vendor::amd;
  std::string address;
  uint16_t id = 0;
  std::string driver;  ///< The kernel driver bound to it: "nvidia", "amdgpu", "nouveau", or none.
};

enum class NodeAccess : uint8_t { granted, missing, denied };

/// A file of /dev that a runtime must open.
struct DeviceNode {
  std::string path;
  NodeAccess access = NodeAccess::granted;
  std::string group;  ///< The group that owns it.
};

/// Something that the user should know: a damaged file, a conflict of variables.
struct MachineNote {
  std::string id;  ///< Stable; docs/device.md lists them.
  std::string message;
};

/// Environment variables by name. One that is set to nothing differs from one that is absent.
using GpuVariables = std::map<std::string, std::string, std::less<>>;

enum class MachineOrigin : uint8_t { discovered, saved, named };

struct Machine {
  MachineOrigin origin = MachineOrigin::discovered;
  std::vector<Gpu> gpus;  ///< Hidden and unusable ones too.
  std::vector<GpuLink> links;
  std::vector<PciGpu> pci_gpus;
  std::vector<DeviceNode> device_nodes;
  std::string nvidia_driver;  ///< The loaded kernel module's version, "580.65.06"; empty if none.
  std::string cuda_version;   ///< The newest CUDA that the driver runs, if NVML was asked.
  bool has_kfd = false;       ///< Whether AMD's compute driver is loaded.
  std::string amd_driver;     ///< Its version; the one that comes with Linux has none.
  bool is_wsl = false;
  GpuVariables variables;  ///< Those that decided each GPU's `index` and `arch`.
  std::vector<MachineNote> notes;

  /// What a program would see, in its order. With no vendor given, NVIDIA's come first.
  std::vector<const Gpu*> visible(std::optional<Vendor> vendor = {}) const;

  /// The route between two positions in `gpus`; null if none is known.
  const GpuLink* link(size_t first, size_t second) const;

  /// Whether a direct XGMI or NVLink link joins every pair of these positions in `gpus`.
  bool fully_connected(std::span<const size_t> positions) const;
};

/// When to open NVML and amd-smi, which take far longer than the kernel's files.
enum class VendorLibraries : uint8_t {
  never,
  if_needed,  ///< When the files leave a GPU's identity unknown.
  always,     ///< Also for NVIDIA's memory sizes and links, which no file gives.
};

struct DiscoveryOptions {
  /// A folder with sys/, proc/ and dev/ to read instead of this machine's; $CROSSWARP_SYSROOT if
  /// empty. The vendors' libraries are then taken from its usr/lib/ alone.
  std::string root;
  VendorLibraries libraries = VendorLibraries::if_needed;
  std::optional<GpuVariables> variables;  ///< `gpu_variables()` if none.
};

/// The variables of this process that choose and rename GPUs.
GpuVariables gpu_variables();

/// It cannot fail: no GPU is an ordinary answer, and what could not be read becomes a note.
Machine discover_machine(const DiscoveryOptions& options = {});

/// Decides each GPU's `index` and `arch` again, as the runtimes would under `variables`.
void apply_variables(Machine& machine, const GpuVariables& variables);

/// A machine with one GPU for each of `models`, all visible.
Machine machine_with(std::span<const GpuModel> models);

/// Whether `load_machine` would take this for a path.
bool names_a_file(const std::string& description);

/// `description` is a file that `crosswarp device --json` wrote, or GPUs by name: "MI300X",
/// "8xH100", "H100,gfx1100", "none". This process's variables do not apply to it.
Result<Machine> load_machine(const std::string& description);

/// The machine that commands answer for: the one in $CROSSWARP_MACHINE, or else this one.
Result<Machine> current_machine(const DiscoveryOptions& options = {});

/// The distinct architectures of the AMD GPUs that a program would see, to compile for.
Result<std::vector<std::string>> amd_targets(const Machine& machine);

/// Why a program that uses the first `count` visible GPUs of a vendor would not get what it
/// `needs`; empty if it would. A need is a feature ("fp8"), a vendor ("amd"), a GPU ("gfx942",
/// "H100"), a capability of NVIDIA's and those above ("sm_80+"), or several of these with "|"
/// between. A need that means nothing is an Error, whatever the machine.
Result<std::string> unmet_needs(const Machine& machine, std::span<const std::string> needs,
                                size_t count = 1);

std::string describe(const Machine& machine);
/// The format that `load_machine` reads. Each GPU carries the facts of its architecture.
std::string to_json(const Machine& machine);
Result<Machine> machine_from_json(std::string_view text);

}  // namespace crosswarp
