// Each loaded file is judged whole against each GPU, and is read only until something suits. The
// gaps are gathered by the build that brought the files, since one other build mends them all.
#include "doctor/code_gaps.h"

#include <fmt/core.h>

#include <tuple>

#include "base/resources.h"
#include "base/text.h"
#include "binary/driver_floors.h"
#include "binary/gpu_code.h"
#include "doctor/checks.h"
#include "doctor/wording.h"
#include "packages/libraries.h"

namespace crosswarp::doctor {
namespace {

using binary::CodeKind;
using binary::CodeTarget;
using binary::GpuTarget;
using loader::LoadedFile;

/// With no `gpu`, whether it suits some GPU of NVIDIA's.
bool code_suits(const CodeTarget& code, const GpuTarget* gpu) {
  if (gpu) return binary::suits(code, *gpu);
  return code.kind == CodeKind::cubin || code.kind == CodeKind::ptx;
}

bool driver_takes(const CodeTarget& code, const std::string& driver) {
  if (code.kind != CodeKind::ptx) return true;
  const std::optional<binary::PtxFloor> floor = binary::driver_floor_for_ptx(code.ptx_isa);
  return floor && binary::compare_dotted(driver, floor->driver) >= 0;
}

/// Whether the driver is known to be too old, and no finding has said so.
bool is_driver_at_fault(Exam& exam, const CodeGap& gap, const CodeTarget& ptx) {
  if (exam.roots_with_old_driver.contains(gap.root)) return false;
  if (exam.driver_for(*gap.root).empty()) {
    exam.not_checked(
        "Some code suits the GPU only as PTX, and whether the driver can compile that is unknown.",
        "give the driver's version with --driver, such as --driver 535.104.05");
    return false;
  }
  if (binary::driver_floor_for_ptx(ptx.ptx_isa)) return true;
  exam.not_checked(
      fmt::format("{} suits the GPU only as PTX {}. Which driver compiles that is unknown, but it "
                  "is one after {}.",
                  exam.named(gap.file->path), ptx.ptx_isa_name(),
                  binary::newest_known_ptx_floor().driver),
      "");
  return false;
}

std::optional<CodeGap> find_gap(Exam& exam, const Root& root, const LoadedFile& file,
                                const GpuTarget* gpu) {
  const std::string driver = exam.driver_for(root);
  const auto runs = [&](const CodeTarget& code) {
    return code_suits(code, gpu) && driver_takes(code, driver);
  };
  const binary::GpuCode code = binary::read_gpu_code(*file.elf, runs);
  CodeGap gap{&root, &file, gpu};
  for (const auto& [target, count] : code.targets) {
    if (runs(target)) return std::nullopt;
    if (target.target.vendor != (gpu ? gpu->vendor : GpuVendor::nvidia)) continue;
    gap.targets.push_back(target);
    if (code_suits(target, gpu) && (!gap.ptx || target.ptx_isa < gap.ptx->ptx_isa))
      gap.ptx = target;
  }
  if (!code.unread.empty()) {
    exam.not_checked(fmt::format("The GPU code of {} was not checked: {}.", exam.named(file.path),
                                 join(code.unread, "; ")),
                     code.is_damaged ? "reinstall it, or copy it again" : "");
    return std::nullopt;
  }
  // LTO IR is input for a linker that the program calls itself.
  const auto is_launched = [](const CodeTarget& each) { return each.kind != CodeKind::lto_ir; };
  if (gap.targets.empty() || (!gpu && std::ranges::none_of(gap.targets, is_launched))) {
    return std::nullopt;
  }
  if (gap.ptx && !is_driver_at_fault(exam, gap, *gap.ptx)) return std::nullopt;
  return gap;
}

bool is_of_a_roots_build(const Exam& exam, const LoadedFile& file) {
  const packages::Package* package = exam.package_of(file.path);
  return std::ranges::any_of(exam.roots, [&](const Root* root) {
    return root->file.path == file.path || (package && root->owner == package);
  });
}

bool has_code_that_suits(const LoadedFile& file, const GpuTarget* gpu) {
  const auto suits_gpu = [gpu](const CodeTarget& code) { return code_suits(code, gpu); };
  return std::ranges::any_of(binary::read_gpu_code(*file.elf, suits_gpu).targets,
                             [&](const auto& each) { return suits_gpu(each.first); });
}

/// A root of the same package that does without the file, and has its own code for the GPU.
const Root* covering_root(const Exam& exam, const CodeGap& gap) {
  const packages::Package* package = exam.package_of(gap.file->path);
  if (!package) return nullptr;
  const auto found = std::ranges::find_if(exam.roots, [&](const Root* root) {
    const std::vector<const LoadedFile*>& files = root->process.files();
    return root->owner == package &&
           std::ranges::count(files, gap.file->elf, &LoadedFile::elf) == 0 &&
           std::ranges::any_of(files, [&](const LoadedFile* file) {
             return has_code_that_suits(*file, gap.gpu) && exam.package_of(file->path) == package;
           });
  });
  return found == exam.roots.end() ? nullptr : *found;
}

void weigh_gap(const Exam& exam, CodeGap& gap) {
  gap.is_own = is_of_a_roots_build(exam, *gap.file);
  gap.excuse = gap.root->why_optional;
  if (!exam.is_of_one_file || gap.file->path != gap.root->file.path) {
    for_each_row(resource("data/doctor/optional_gpu_code.tsv"), [&](Row row) {
      if (row[0] == packages::library_stem(gap.file->name())) gap.excuse = row[1];
    });
  }
  if (!gap.excuse.empty()) {
    gap.severity = Severity::note;
    return;
  }
  if (const Root* other = gap.ptx ? nullptr : covering_root(exam, gap)) {
    gap.excuse = fmt::format("{}, of the same package, has code for it", shown(other->file.path));
  }
  for (const GpuTarget& other : exam.host.gpus) {
    if (!exam.host.is_stood_in && !gap.ptx && other.vendor == gap.gpu->vendor &&
        has_code_that_suits(*gap.file, &other)) {
      gap.excuse = fmt::format("it has code for the machine's {}", other.name());
    }
  }
  if (!gap.excuse.empty()) gap.severity = Severity::warning;
}

void add_gap(Exam& exam, const Root& root, const LoadedFile& file, const GpuTarget* gpu,
             CodeGaps& gaps) {
  std::optional<CodeGap> gap = find_gap(exam, root, file, gpu);
  if (!gap) return;
  weigh_gap(exam, *gap);
  gaps.push_back(std::move(*gap));
}

void note_unknown_gpu(Exam& exam, const LoadedFile& file) {
  for (const GpuVendor vendor : {GpuVendor::nvidia, GpuVendor::amd}) {
    if (std::ranges::count(exam.host.gpus, vendor, &GpuTarget::vendor) == 0 &&
        (exam.host.gpus.empty() || exam.host.has(vendor)) &&
        binary::holds_gpu_code(*file.elf, vendor)) {
      exam.not_checked(
          "The GPU's architecture is unknown, so whether there is code for it was not checked.",
          "give it with --arch, such as --arch sm_90 or --arch gfx942");
    }
  }
}

CodeGaps find_code_gaps(Exam& exam) {
  std::vector<const GpuTarget*> gpus;
  gpus.reserve(exam.host.gpus.size());
  for (const GpuTarget& gpu : exam.host.gpus) gpus.push_back(&gpu);
  if (gpus.empty() && !exam.host.driver.empty()) gpus.push_back(nullptr);
  // A framework loads less than what is built on it, and so is the one that brings its libraries.
  std::vector<const Root*> roots = exam.roots;
  std::ranges::stable_sort(roots, {}, [](const Root* root) {
    return std::pair(!root->why_optional.empty(), root->process.files().size());
  });
  CodeGaps gaps;
  std::set<const binary::ElfFile*> seen;
  for (const Root* root : roots) {
    for (const LoadedFile* file : root->process.files()) {
      if (!seen.insert(file->elf).second || exam.is_blamed(file->path)) continue;
      if (file->elf->has_sections() && !binary::may_hold_gpu_code(*file->elf)) continue;
      note_unknown_gpu(exam, *file);
      for (const GpuTarget* gpu : gpus) add_gap(exam, *root, *file, gpu, gaps);
    }
  }
  return gaps;
}

}  // namespace

std::string target_names(const CodeGap& gap) {
  std::vector<std::string> names;
  for (const CodeTarget& target : gap.targets) add_once(names, target.name());
  return listed(names, names.size());
}

void report_gaps(Exam& exam, const FindingKind& kind, const CodeGaps& gaps, std::string message,
                 std::string fix) {
  const CodeGap& first = gaps[0];
  if (first.file->path != first.root->file.path) {
    message += fmt::format(" It is loaded for {}.", exam.named(first.root->file.path));
  }
  std::vector<std::string> others;
  for (const CodeGap& gap : std::span(gaps).subspan(1)) {
    const bool differs = gap.is_own && target_names(gap) != target_names(first);
    others.push_back(exam.named(gap.file->path) + (differs ? ", with " + target_names(gap) : ""));
  }
  if (!others.empty()) message += fmt::format(" The same goes for {}.", join(others, "; "));
  if (!first.excuse.empty()) message += fmt::format(" This may not matter: {}.", first.excuse);
  exam.report(kind, first.severity, std::move(message), std::move(fix));
}

void check_gpu_code(Exam& exam) {
  CodeGaps gaps = find_code_gaps(exam);
  std::ranges::stable_sort(gaps, std::greater(),
                           [](const CodeGap& gap) { return std::pair(gap.severity, gap.is_own); });
  const auto by_build = [&](const CodeGap& gap) {
    return std::pair(exam.build_of(gap.is_own ? fs::path(gap.file->path) : gap.root->file.path),
                     gap.gpu);
  };
  const auto by_finding = [](const CodeGap& gap) {
    return std::tuple(gap.ptx.has_value(), gap.severity, gap.excuse);
  };
  for (const CodeGaps& of_build : grouped(gaps, by_build)) {
    for (const CodeGaps& alike : grouped(of_build, by_finding)) {
      if (alike[0].severity < Severity::error && of_build[0].severity == Severity::error) continue;
      (alike[0].ptx ? report_ptx_too_new : report_gpu_code_missing)(exam, alike);
    }
    if (of_build[0].severity != Severity::error) continue;
    for (const CodeGap& gap : of_build) exam.blame(gap.file->path);
  }
}

}  // namespace crosswarp::doctor
