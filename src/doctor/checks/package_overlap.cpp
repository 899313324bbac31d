#include <fmt/core.h>

#include "doctor/checks.h"
#include "doctor/fixes.h"
#include "doctor/wording.h"
#include "packages/libraries.h"

namespace crosswarp::doctor {
namespace {

const FindingKind package_overlap({
    "package-overlap",
    Severity::error,
    "two packages install different libraries at one path",
    "uninstall both, then install one",
    "pip lets the later package overwrite the earlier one's files, as with onnxruntime and "
    "onnxruntime-gpu, or nvidia-nccl-cu12 and nvidia-nccl-cu13. Users see an undefined symbol, or "
    "a "
    "provider that has vanished. Uninstalling only one deletes the files that the other needs.",
});

using Rivals = std::vector<const packages::Package*>;

struct DisputedFile {
  std::string path;
  Rivals rivals;
};

std::vector<DisputedFile> disputed_files(const Exam& exam) {
  std::vector<DisputedFile> disputed;
  for (const packages::Package* package : exam.gpu_packages) {
    for (const packages::RecordedFile& file : package->files) {
      Rivals rivals;
      bool differs = false;
      for (const packages::Claim& claim : exam.ownership.claims(file.path)) {
        if (claim.file->sha256.empty() || file.sha256.empty()) continue;
        differs |= claim.file->sha256 != file.sha256;
        add_once(rivals, claim.package);
      }
      if (!differs || rivals.size() < 2) continue;
      const bool is_elf = packages::is_library_name(fs::path(file.path).filename().native()) ||
                          exam.files.probe(file.path).machine;
      if (is_elf && std::ranges::count(disputed, file.path, &DisputedFile::path) == 0) {
        disputed.push_back({file.path, rivals});
      }
    }
  }
  return disputed;
}

/// The one that the roots' packages ask for; else one for their CUDA major; else one for GPUs.
const packages::Package* rival_to_keep(const Exam& exam, const Rivals& rivals) {
  const auto merit = [&exam](const packages::Package* rival) {
    int score = std::ranges::count(exam.gpu_packages, rival) > 0 ? 1 : 0;
    for (const Root& root : exam.all_roots()) {
      const std::optional<unsigned> major = cuda_major_of(root.needed);
      if (major && rival->name.ends_with(fmt::format("cu{}", *major))) score = std::max(score, 2);
      if (root.owner && exam.requirement_on(*root.owner, *rival)) return 3;
    }
    return score;
  };
  return *std::ranges::max_element(rivals, {}, merit);
}

}  // namespace

void check_package_overlap(Exam& exam) {
  const auto rivals_of = [](const DisputedFile& file) { return file.rivals; };
  for (const std::vector<DisputedFile>& files : grouped(disputed_files(exam), rivals_of)) {
    std::vector<std::string> titles;
    std::vector<std::string> names;
    std::vector<std::string> paths;
    for (const packages::Package* rival : files[0].rivals) {
      titles.push_back(titled(*rival));
      add_once(names, rival->name);
      exam.blame_build(rival);
    }
    for (const DisputedFile& file : files) {
      paths.push_back(file.path);
      exam.blame(file.path);
    }
    const packages::Package* winner = exam.ownership.whose_bytes(exam.ownership.claims(paths[0]));
    const packages::Package* kept = rival_to_keep(exam, files[0].rivals);
    exam.report(package_overlap, Severity::error,
                fmt::format("{} each install their own {}. The bytes on disk are {}.",
                            listed(titles), listed(paths, 3),
                            winner ? "those of " + titled(*winner) : "those of none of them"),
                fmt::format("{} && {}", uninstall_command(exam, names), reinstall_command(*kept)));
  }
}

}  // namespace crosswarp::doctor
