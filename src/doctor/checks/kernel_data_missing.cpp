#include <fmt/core.h>

#include "base/process.h"
#include "doctor/checks.h"
#include "doctor/code_gaps.h"
#include "doctor/wording.h"
#include "packages/folders.h"
#include "packages/libraries.h"

namespace crosswarp::doctor {
namespace {

const FindingKind kernel_data_missing({
    "kernel-data-missing",
    Severity::error,
    "rocBLAS has no kernels for this GPU",
    "install a build for this GPU, or set HSA_OVERRIDE_GFX_VERSION to a present target of its "
    "family",
    "rocBLAS keeps its matrix kernels in rocblas/library beside it, in files named after each "
    "target. Users see \"Cannot read TensileLibrary.dat\" at the first product. It is a note for "
    "hipBLASLt, which frameworks can do without.",
});

/// The targets in the names of a folder's files: gfx90a of TensileLibrary_lazy_gfx90a.dat.
std::vector<std::string> targets_named_in(const fs::path& folder) {
  std::vector<std::string> targets;
  for (const packages::FolderEntry& entry : packages::list_folder(folder)) {
    const size_t start = entry.name.find("gfx");
    if (start == std::string::npos) continue;
    const size_t end = entry.name.find_first_not_of("0123456789abcdef", start + 3);
    std::string target = entry.name.substr(start, end - start);
    if (const size_t generic = entry.name.find("-generic", start); generic != std::string::npos) {
      target = entry.name.substr(start, generic - start) + "-generic";
    }
    add_once(targets, target);
  }
  std::ranges::sort(targets);
  return targets;
}

void check_kernel_folder(Exam& exam, const Root& root, const loader::LoadedFile& file) {
  const bool is_rocblas = packages::library_stem(file.name()) == "librocblas";
  fs::path folder =
      environment_variable(is_rocblas ? "ROCBLAS_TENSILE_LIBPATH" : "HIPBLASLT_TENSILE_LIBPATH");
  const char* inner = is_rocblas ? "rocblas/library" : "hipblaslt/library";
  if (folder.empty()) folder = fs::path(file.path).parent_path() / inner;
  if (!packages::is_folder(folder)) folder = real_path(file.path).parent_path() / inner;
  const std::vector<std::string> present = targets_named_in(folder);
  for (const binary::GpuTarget& gpu : exam.host.gpus) {
    const auto suits_gpu = [&gpu](const std::string& name) {
      const Result<binary::GpuTarget> target = binary::parse_gpu_target(name);
      return target && binary::suits({binary::CodeKind::code_object, *target}, gpu);
    };
    if (gpu.vendor != GpuVendor::amd || present.empty()) continue;
    if (std::ranges::any_of(present, suits_gpu)) continue;
    const std::string stand_in = override_command(gpu, present);
    exam.report(
        kernel_data_missing, Failure{&root, nullptr, is_rocblas ? Severity::error : Severity::note},
        fmt::format("{} has no kernels for {}: {} holds those for {}.", exam.named(file.path),
                    gpu.processor, shown(folder), listed(present, present.size())),
        stand_in.empty() ? "install a build for " + gpu.processor : stand_in);
  }
}

}  // namespace

void check_kernel_data_missing(Exam& exam) {
  std::set<const binary::ElfFile*> seen;
  for (const Root* root : exam.roots) {
    for (const loader::LoadedFile* file : root->process.files()) {
      const std::string_view stem = packages::library_stem(file->name());
      if ((stem == "librocblas" || stem == "libhipblaslt") && !exam.is_blamed(file->path) &&
          seen.insert(file->elf).second) {
        check_kernel_folder(exam, *root, *file);
      }
    }
  }
}

}  // namespace crosswarp::doctor
