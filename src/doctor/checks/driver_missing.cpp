#include <fmt/core.h>

#include "doctor/checks.h"
#include "doctor/fixes.h"
#include "doctor/wording.h"

namespace crosswarp::doctor {
namespace {

const FindingKind driver_missing({
    "driver-missing",
    Severity::error,
    "the machine has an NVIDIA GPU, but no driver to run it",
    "install NVIDIA's driver; start a container with access to the GPUs",
    "The driver has two halves, a kernel module and libcuda.so.1, and no wheel or toolkit brings "
    "either. Users see \"libcuda.so.1: cannot open shared object file\" or no device.",
});

bool finds_driver_library(const Exam& exam) {
  for (const Root* root : exam.roots) {
    const loader::Lookup* lookup = driver_lookup(*root);
    if (lookup && root->why_optional.empty()) {
      return lookup->outcome != loader::Lookup::Outcome::assumed;
    }
  }
  loader::Process process = loader::Process::start_host(exam.files, exam.host.system);
  return process.dlopen("libcuda.so.1").request->outcome != loader::Lookup::Outcome::assumed;
}

}  // namespace

void check_driver_missing(Exam& exam) {
  const Host& host = exam.host;
  if (host.is_stood_in || host.machine.is_wsl || !host.has(GpuVendor::nvidia)) return;
  if (!exam.concerns(GpuVendor::nvidia)) return;
  if (host.machine.nvidia_driver.empty()) {
    const auto gpu = std::ranges::find(host.machine.pci_gpus, Vendor::nvidia, &PciGpu::vendor);
    if (gpu == host.machine.pci_gpus.end()) return;
    exam.report(
        driver_missing, Severity::error,
        fmt::format("There is an NVIDIA GPU at {}, but NVIDIA's kernel module is not loaded: "
                    "/proc/driver/nvidia/version is absent{}.",
                    gpu->address,
                    gpu->driver.empty() ? "" : ", and " + gpu->driver + " holds the GPU"),
        "install NVIDIA's driver and reboot; if it is installed, `sudo modprobe nvidia` "
        "says why it does not load");
  } else if (!finds_driver_library(exam)) {
    const std::vector<Copy> copies = exam.usable_copies("libcuda.so.1");
    const auto is_twin = [&](const Copy& copy) {
      return loader::version_in_file_name(copy.path) == host.driver;
    };
    const auto copy = std::ranges::find_if(copies, is_twin);
    exam.report(
        driver_missing, Severity::error,
        fmt::format("NVIDIA's kernel module {} is loaded, but the loader finds no libcuda.so.1.{}",
                    host.driver,
                    copy == copies.end() ? "" : " There is one at " + exam.named(copy->path) + "."),
        copy == copies.end()
            ? fmt::format("start the container with `--gpus all`, or install the libraries of "
                          "driver {} and run sudo ldconfig",
                          host.driver)
            : variable_command("LD_LIBRARY_PATH",
                               with_entries(host.system.library_path, {copy->path.parent_path()})));
  }
}

}  // namespace crosswarp::doctor
