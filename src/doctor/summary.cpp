#include "doctor/summary.h"

#include <fmt/core.h>
#include <sys/utsname.h>

#include <cstdlib>

#include "base/text.h"
#include "binary/driver_floors.h"
#include "doctor/wording.h"

namespace crosswarp::doctor {
namespace {

std::string gpu_summary(const Host& host) {
  std::vector<std::string> names;
  if (host.is_stood_in) {
    for (const binary::GpuTarget& gpu : host.gpus) names.push_back(gpu.name());
    return names.empty() ? "not given" : join(names, ", ") + " (as given)";
  }
  const auto title = [](const Gpu& gpu) {
    return fmt::format("{} ({})", gpu.name.empty() ? vendor_name(gpu.vendor) : gpu.name,
                       gpu.arch.empty() ? "architecture unknown" : gpu.runtime_name());
  };
  for (const std::vector<Gpu>& same : grouped(host.machine.gpus, title)) {
    names.push_back((same.size() > 1 ? fmt::format("{} x ", same.size()) : "") + title(same[0]));
  }
  if (!names.empty()) return join(names, ", ");
  return host.has(GpuVendor::nvidia) ? "NVIDIA, model unknown" : "none found";
}

std::string driver_summary(const Host& host) {
  std::vector<std::string> drivers;
  if (!host.driver.empty()) {
    const std::optional<unsigned> major = binary::newest_runtime_for_driver(host.driver);
    drivers.push_back(fmt::format("NVIDIA {}{}", host.driver,
                                  major ? fmt::format(", for CUDA up to {}.x", *major) : ""));
  }
  if (host.machine.has_kfd) drivers.emplace_back(trim("amdgpu " + host.machine.amd_driver));
  if (host.machine.is_wsl) drivers.emplace_back("that of Windows, through WSL");
  if (!drivers.empty()) return join(drivers, "; ");
  return host.is_stood_in ? "not given" : "none loaded";
}

}  // namespace

std::vector<SummaryLine> summarize(const Host& host) {
  utsname kernel{};
  uname(&kernel);
  std::vector<SummaryLine> lines = {
      {"GPU", gpu_summary(host)},
      {"Driver", driver_summary(host)},
      {"System", fmt::format("Linux {} on {}, glibc 2.{}", kernel.release,
                             host.system.machine.name(), host.system.glibc_minor)}};
  for (const char* name :
       {"LD_LIBRARY_PATH", "LD_PRELOAD", "CUDA_HOME", "ROCM_PATH", "CUDA_VISIBLE_DEVICES",
        "HIP_VISIBLE_DEVICES", "ROCR_VISIBLE_DEVICES", "HSA_OVERRIDE_GFX_VERSION"}) {
    if (const char* value = std::getenv(name)) {
      lines.push_back({"Variable", fmt::format("{}={}", name, value)});
    }
  }
  return lines;
}

std::vector<SummaryLine> summarize(const Exam& exam) {
  const packages::Environment& environment = exam.environment;
  std::vector<SummaryLine> lines;
  if (exam.is_of_one_file) lines.push_back({"File", shown(exam.all_roots()[0].file.path)});
  if (!environment.site_packages.empty() || !environment.prefix.empty()) {
    const fs::path& home =
        environment.prefix.empty() ? environment.site_packages[0] : environment.prefix;
    lines.push_back({"Environment", environment.python_version.empty()
                                        ? home.string()
                                        : fmt::format("{} (Python {})", home.string(),
                                                      environment.python_version)});
  }
  std::vector<std::string> users;
  std::vector<std::string> libraries;
  for (const packages::Package* package : exam.gpu_packages) {
    const bool has_root = std::ranges::count(exam.all_roots(), package, &Root::owner) > 0;
    std::string title = titled(*package);
    if (const std::string tag = packages::build_tag(*package); !contains(title, tag))
      title += "+" + tag;
    add_once(has_root ? users : libraries, title);
  }
  if (!users.empty()) lines.push_back({"Packages", join(users, ", ")});
  if (!libraries.empty()) lines.push_back({"Libraries", join(libraries, ", ")});
  return lines;
}

}  // namespace crosswarp::doctor
