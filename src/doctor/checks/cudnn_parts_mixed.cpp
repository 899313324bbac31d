#include <fmt/core.h>

#include "doctor/checks.h"
#include "doctor/fixes.h"
#include "doctor/wording.h"

namespace crosswarp::doctor {
namespace {

const FindingKind cudnn_parts_mixed({
    "cudnn-parts-mixed",
    Severity::error,
    "cuDNN would open a part of another release",
    "take the other cuDNN off the path, or call crosswarp.preload() first",
    "libcudnn.so finds its parts through its RUNPATH, which loses to LD_LIBRARY_PATH. Users see "
    "CUDNN_STATUS_SUBLIBRARY_VERSION_MISMATCH, or an undefined symbol in a cuDNN library. It is a "
    "warning if one of the two versions is unknown.",
});

fs::path real_folder(const loader::LoadedFile& file) { return real_path(file.path).parent_path(); }

/// Takes away the entry that brings in the stranger, if the parts then all come from one folder.
std::string unmix_step(const Exam& exam, const Root& root, const loader::LoadedFile& front,
                       const loader::LoadedFile& part) {
  const loader::System& now = exam.host.system;
  std::vector<loader::System> attempts;
  for (const loader::LoadedFile* file : {&part, &front}) {
    if (loader::System system = now; drop_entry_of(*file, system)) attempts.push_back(system);
  }
  for (const loader::LoadedFile* file : {&front, &part}) {
    attempts.push_back(now);
    attempts.back().library_path = with_entries(now.library_path, {real_folder(*file)});
  }
  for (const loader::System& system : attempts) {
    const Root again = exam.importer.load(root, system);
    const loader::LoadedFile* chosen = cudnn_front(again);
    const auto is_beside = [&](const loader::KnownOpen& open) {
      const loader::LoadedFile* file = open.load ? open.load->request->file : nullptr;
      return open.kind != loader::KnownOpen::Kind::cudnn_part ||
             (file ? real_folder(*file) == real_folder(*chosen) : !open.is_essential);
    };
    if (chosen && again.succeeded() && std::ranges::all_of(again.opens, is_beside)) {
      return variable_commands(now, system);
    }
  }
  const auto is_extra = [&part](const loader::KnownOpen& open) {
    return open.is_optional && open.load->request->file == &part;
  };
  if (std::ranges::any_of(root.opens, is_extra)) return avoid_step(exam, part);
  const packages::Package* owner = exam.ownership.owner(front.path);
  return owner ? reinstall_command(*owner)
               : fmt::format("install the whole of one cuDNN in {}", real_folder(front).string());
}

}  // namespace

void check_cudnn_parts_mixed(Exam& exam) {
  const auto or_unknown = [](const std::string& text) { return text.empty() ? "unknown" : text; };
  for (const Root* root : exam.roots) {
    const loader::LoadedFile* front = cudnn_front(*root);
    if (!front || exam.is_blamed(front->path)) continue;
    std::vector<const loader::LoadedFile*> strangers;
    bool is_certain = false;
    for (const loader::LoadedFile* file : root->process.files()) {
      if (!file->name().starts_with("libcudnn_") || real_folder(*file) == real_folder(*front))
        continue;
      const auto is_its_open = [file](const loader::KnownOpen& open) {
        return open.load && open.load->request->file == file;
      };
      if (std::ranges::none_of(root->opens, is_its_open)) continue;
      const std::string ours = exam.ownership.library_version(front->path);
      const std::string theirs = exam.ownership.library_version(file->path);
      if (!ours.empty() && ours == theirs) continue;
      strangers.push_back(file);
      is_certain |= !ours.empty() && !theirs.empty();
    }
    // An earlier finding may have the part as shadowing, or its rightful twin as gone.
    const auto is_explained = [&](const loader::LoadedFile* file) {
      return exam.is_blamed(file->path) || exam.is_blamed(real_folder(*front) / file->name());
    };
    if (strangers.empty() || std::ranges::any_of(strangers, is_explained)) continue;
    std::vector<std::string> names;
    names.reserve(strangers.size());
    for (const loader::LoadedFile* file : strangers) names.push_back(exam.named(file->path));
    const size_t failures_before = exam.failures.unresolved.size();
    for (const loader::LoadedFile* file : strangers) exam.blame(file->path);
    exam.blame(front->path);
    is_certain |= exam.failures.unresolved.size() < failures_before;
    exam.report(
        cudnn_parts_mixed, Failure{root, nullptr, is_certain ? Severity::error : Severity::warning},
        fmt::format("{}, version {}, would open {}, version {}, through {}. {} uses it.",
                    exam.named(front->path),
                    or_unknown(exam.ownership.library_version(front->path)), listed(names, 3),
                    or_unknown(exam.ownership.library_version(strangers[0]->path)),
                    why_chosen(*strangers[0]), exam.named(root->file.path)),
        unmix_step(exam, *root, *front, *strangers[0]));
  }
}

}  // namespace crosswarp::doctor
