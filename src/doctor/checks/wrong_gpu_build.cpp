#include <fmt/core.h>

#include <map>

#include "base/resources.h"
#include "doctor/checks.h"
#include "doctor/fixes.h"
#include "doctor/wording.h"

namespace crosswarp::doctor {
namespace {

const FindingKind wrong_gpu_build({
    "wrong-gpu-build",
    Severity::error,
    "a package or program was built for the other vendor's GPUs, or for none",
    "install the build for this vendor; port source code with `crosswarp port`",
    "Users see \"Found no NVIDIA driver\" on an AMD machine, or \"not compiled with CUDA "
    "enabled\". It is a warning where torch or ONNX Runtime is a build for the CPU and the machine "
    "has a GPU. A machine with GPUs of both vendors is never flagged.",
});

std::string_view stack_name(GpuVendor vendor) { return vendor == GpuVendor::amd ? "ROCm" : "CUDA"; }

std::string these_gpus(const Host& host, GpuVendor vendor) {
  std::vector<std::string> names;
  for (const binary::GpuTarget& gpu : host.gpus) {
    if (gpu.vendor == vendor) names.push_back(gpu.name());
  }
  return fmt::format("the GPU is {}'s{}", vendor == GpuVendor::amd ? "AMD" : "NVIDIA",
                     names.empty() ? "" : " (" + listed(names) + ")");
}

/// Replaces those of `owners` whose builds for `vendor` data/doctor/builds.tsv knows.
std::string command_for_builds(const Exam& exam,
                               const std::vector<const packages::Package*>& owners,
                               GpuVendor vendor) {
  std::vector<std::string> old_names;
  std::map<std::string, std::vector<std::string>> by_tag;
  for (const packages::Package* owner : owners) {
    for_each_row(resource("data/doctor/builds.tsv"), [&](Row row) {
      if (row[0] != stack_name(vendor)) return;
      if (!packages::matches_import_path(row[1], packages::normalized_name(owner->name))) return;
      add_once(old_names, owner->name);
      add_once(by_tag[std::string(row[3])], std::string(row[2]));
    });
  }
  if (old_names.empty()) return "";
  std::string command = uninstall_command(exam, old_names);
  for (const auto& [tag, names] : by_tag) {
    command += " && " + install_command(exam, names, "", index_for_build(tag));
  }
  return command;
}

void report_other_vendor(Exam& exam, GpuVendor have, GpuVendor other) {
  const auto is_foreign = [&](const Root* root) { return root->uses(other) && !root->uses(have); };
  const auto has_twin = [&](const Root* root) {
    return root->owner && std::ranges::any_of(exam.roots, [&](const Root* each) {
             return each->owner == root->owner && each->uses(have);
           });
  };
  std::vector<const Root*> foreign;
  std::vector<const packages::Package*> owners;
  std::vector<std::string> names;
  for (const Root* root : exam.roots) {
    if (!is_foreign(root)) continue;
    foreign.push_back(root);
    if (has_twin(root) || !root->why_optional.empty()) continue;
    if (root->owner && std::ranges::count(owners, root->owner) > 0) continue;
    if (root->owner) owners.push_back(root->owner);
    exam.blame_build(root->owner);
    names.push_back(exam.named(root->file.path));
  }
  exam.dismiss(foreign);
  if (names.empty()) return;
  std::string fix = command_for_builds(exam, owners, have);
  if (fix.empty()) {
    fix = fmt::format("install a build for {}{}", stack_name(have),
                      have == GpuVendor::amd ? ", or port the source with `crosswarp port`" : "");
  }
  exam.report(
      wrong_gpu_build, Severity::error,
      fmt::format("{} {} built for {} alone, but {}.", listed(names),
                  names.size() == 1 ? "is" : "are", stack_name(other), these_gpus(exam.host, have)),
      fix);
}

/// `cores` are files that every build has, and one of `signs` a file of each build for GPUs.
void report_cpu_build(Exam& exam, GpuVendor have, std::initializer_list<std::string_view> cores,
                      std::initializer_list<std::string_view> signs) {
  std::vector<const packages::LibraryFile*> found;
  for (const std::string_view core : cores) {
    if (found.empty()) found = exam.environment.matching(core);
  }
  if (found.empty()) return;
  const packages::Package* owner = exam.package_of(found[0]->path);
  if (exam.is_of_one_file && std::ranges::count(exam.gpu_packages, owner) == 0) return;
  for (const std::string_view sign : signs) {
    if (!exam.environment.matching(sign).empty()) return;
    // A file that a record lists and that is gone is another fault.
    for (const packages::Package& package : exam.environment.packages) {
      for (const packages::RecordedFile& file : package.files) {
        const fs::path inner = fs::path(file.path).lexically_relative(package.folder);
        if (packages::matches_import_path(sign, inner.native())) return;
      }
    }
  }
  const std::string fix = owner ? command_for_builds(exam, {owner}, have) : "";
  exam.report(wrong_gpu_build, Severity::warning,
              fmt::format("{} is a build for the CPU, and {}.", exam.named(found[0]->path),
                          these_gpus(exam.host, have)),
              fix.empty() ? fmt::format("install a build for {}", stack_name(have)) : fix);
}

}  // namespace

void check_wrong_gpu_build(Exam& exam) {
  using enum GpuVendor;
  if (!exam.host.has(nvidia) && !exam.host.has(amd)) return;
  const GpuVendor have = exam.host.has(nvidia) ? nvidia : amd;
  const GpuVendor other = have == nvidia ? amd : nvidia;
  if (!exam.host.has(other)) report_other_vendor(exam, have, other);
  const auto is_gpu_torch = [](const Root& root) {
    return root.file.import_path.starts_with("torch/") && (root.uses_amd || root.uses_nvidia);
  };
  if (std::ranges::none_of(exam.all_roots(), is_gpu_torch)) {
    report_cpu_build(exam, have, {"torch/_C.*so", "torch/lib/libc10.so"},
                     {"torch/lib/libc10_cuda*", "torch/lib/libc10_hip*"});
  }
  report_cpu_build(
      exam, have,
      {"onnxruntime/capi/onnxruntime_pybind11_state*.so", "onnxruntime/capi/libonnxruntime*"},
      {"onnxruntime/capi/*_providers_cuda.so", "onnxruntime/capi/*_providers_rocm.so",
       "onnxruntime/capi/*_providers_migraphx.so", "onnxruntime/capi/*_providers_*tensorrt*.so"});
}

}  // namespace crosswarp::doctor
