#include <fmt/core.h>

#include "doctor/checks.h"
#include "doctor/fixes.h"
#include "doctor/wording.h"

namespace crosswarp::doctor {
namespace {

const FindingKind executable_stack({
    "executable-stack",
    Severity::error,
    "a library asks for an executable stack after the program has started",
    "upgrade it, or clear the flag with patchelf --clear-execstack",
    "Users see \"cannot enable executable stack as shared object requires\". From 2.41 on, glibc "
    "no "
    "longer grants that to a library that dlopen loads. The flag mostly comes by accident, from an "
    "assembly file with no .note.GNU-stack section.",
});

}  // namespace

void check_executable_stack(Exam& exam) {
  for (const Root* root : exam.roots) {
    for (const loader::Load* load : root->loads) {
      for (const loader::LoadedFile* file : load->refused_stacks) {
        if (exam.is_blamed(file->path)) continue;
        exam.report(
            executable_stack, Failure{root, load},
            fmt::format("{} asks for an executable stack, which glibc 2.{} refuses once the "
                        "program has started.{} A newer release of it may no longer ask.",
                        exam.named(file->path), exam.host.system.glibc_minor,
                        file->path == root->file.path
                            ? ""
                            : " That stops " + exam.named(root->file.path) + "."),
            "patchelf --clear-execstack " + shell_word(shown(file->path)));
        exam.blame(file->path);
      }
    }
  }
}

}  // namespace crosswarp::doctor
