#include <fmt/core.h>

#include "doctor/checks.h"
#include "doctor/fixes.h"
#include "doctor/wording.h"

namespace crosswarp::doctor {
namespace {

const FindingKind cudnn_part_missing({
    "cudnn-part-missing",
    Severity::error,
    "cuDNN cannot open one of its own parts",
    "install the whole of cuDNN, or call crosswarp.preload() first",
    "libcudnn.so is a small front that opens libcudnn_graph, libcudnn_ops and the rest at their "
    "first use, and aborts with \"Unable to load any of {libcudnn_ops.so...}\" if it cannot. It is "
    "a warning for a part that only some calls need.",
});

bool is_lost_part(const Exam& exam, const loader::KnownOpen& open,
                  const loader::LoadedFile& front) {
  return open.kind == loader::KnownOpen::Kind::cudnn_part && !open.is_optional && open.load &&
         open.load->request->outcome == loader::Lookup::Outcome::missing &&
         !exam.is_blamed(fs::path(front.path).parent_path() / open.soname);
}

}  // namespace

void check_cudnn_part_missing(Exam& exam) {
  std::set<const binary::ElfFile*> seen;
  for (const Root* root : exam.roots) {
    const loader::LoadedFile* front = cudnn_front(*root);
    if (!front || exam.is_blamed(front->path) || !seen.insert(front->elf).second) continue;
    std::vector<std::string> parts;
    std::vector<std::string> copies;
    std::vector<std::string> folders;
    Failure where{root, nullptr, Severity::warning};
    for (const loader::KnownOpen& open : root->opens) {
      if (!is_lost_part(exam, open, *front) || std::ranges::count(parts, open.soname) > 0) continue;
      parts.push_back(open.soname);
      if (open.is_essential) where.severity = Severity::error;
      for (const Copy& copy : exam.usable_copies(open.soname)) {
        if (exam.ownership.library_version(copy.path) !=
            exam.ownership.library_version(front->path)) {
          continue;
        }
        copies.push_back(exam.named(copy.path));
        add_once(folders, shown(copy.path.parent_path()));
        break;
      }
    }
    if (parts.empty()) continue;
    const packages::Package* owner = exam.ownership.owner(front->path);
    std::string fix = owner ? reinstall_command(*owner)
                            : fmt::format("install the whole of cuDNN in {}",
                                          shown(fs::path(front->path).parent_path()));
    if (copies.size() == parts.size()) {
      fix =
          variable_command("LD_LIBRARY_PATH", with_entries(exam.host.system.library_path, folders));
    }
    exam.report(cudnn_part_missing, where,
                fmt::format("{} opens {} when first used, which the loader does not find. {} gets "
                            "that cuDNN through {}.{}",
                            exam.named(front->path), listed(parts), exam.named(root->file.path),
                            why_chosen(*front),
                            copies.empty() ? "" : " Off the path lies " + listed(copies) + "."),
                fix);
  }
}

}  // namespace crosswarp::doctor
