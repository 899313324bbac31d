// The steps that get a user code for their GPU.
#include <fmt/core.h>

#include "base/resources.h"
#include "base/text.h"
#include "doctor/code_gaps.h"
#include "doctor/fixes.h"
#include "doctor/wording.h"
#include "packages/libraries.h"

namespace crosswarp::doctor {
namespace {

struct CudaReleases {
  std::string_view range;  ///< "CUDA 12.8 or later"; empty if any will do.
  std::string_view torch_tag;
};

CudaReleases cuda_releases_for(const binary::GpuTarget& gpu) {
  CudaReleases releases;
  for_each_row(resource("data/doctor/cuda_for_gpus.tsv"), [&](Row row) {
    if (parse_unsigned(row[0]) <= gpu.sm && gpu.sm <= parse_unsigned(row[1])) {
      releases = {row[2], row[3]};
    }
  });
  return releases;
}

std::string rebuild_setting(const Root& root, const binary::GpuTarget& gpu) {
  const bool is_of_torch = std::ranges::any_of(root.needed, [](const std::string& name) {
    return name.starts_with("libtorch") || name.starts_with("libc10");
  });
  if (gpu.vendor == GpuVendor::amd) {
    return (is_of_torch ? "PYTORCH_ROCM_ARCH=" : "--offload-arch=") + gpu.processor;
  }
  if (is_of_torch) return fmt::format("TORCH_CUDA_ARCH_LIST={}.{}", gpu.sm / 10, gpu.sm % 10);
  return fmt::format("-gencode arch=compute_{0},code=sm_{0}", gpu.sm);
}

}  // namespace

std::string build_step(const Exam& exam, const CodeGaps& gaps) {
  const CodeGap& gap = gaps[0];
  if (!gap.gpu) return "install a build with cubins for the GPU, or for an older CUDA";
  const packages::Package* package = exam.package_of(gap.file->path);
  const CudaReleases releases = cuda_releases_for(*gap.gpu);
  const std::string name = package ? package->name : std::string(gap.file->name());
  if (!gap.ptx && !releases.torch_tag.empty() && package &&
      package->installer != packages::Installer::conda &&
      packages::normalized_name(name) == "torch" &&
      packages::build_tag(*package) != releases.torch_tag) {
    return install_command(exam, {name}, "--force-reinstall", index_for_build(releases.torch_tag));
  }
  std::string install =
      fmt::format("install a build of {} with code for {}{}", name, gap.gpu->name(),
                  releases.range.empty() ? "" : fmt::format(" (it takes {})", releases.range));
  if (packages::find_wheel_library(gap.file->name())) return install;
  return fmt::format("{}, or rebuild it with {}", install, rebuild_setting(*gap.root, *gap.gpu));
}

std::string override_command(const binary::GpuTarget& gpu,
                             const std::vector<std::string>& present) {
  // Only RDNA's processors of one generation share their instructions.
  if (!gpu.processor.starts_with("gfx1")) return "";
  const std::string generation = gpu.processor.substr(0, gpu.processor.size() - 1);
  for (const std::string& other : present) {
    const auto version = binary::gfx_version_of_processor(other);
    if (version && other != gpu.processor && other.starts_with(generation)) {
      return variable_command("HSA_OVERRIDE_GFX_VERSION", *version);
    }
  }
  return "";
}

}  // namespace crosswarp::doctor
