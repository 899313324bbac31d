#include "port/buildfiles/other_systems.h"

#include <fmt/core.h>

#include "base/resources.h"
#include "base/text.h"
#include "port/buildfiles/build_names.h"

namespace crosswarp {
namespace {

const FindingKind build_system_kind({
    .id = "build-system",
    .severity = Severity::warning,
    .title = "a build file that is neither Make's nor CMake's is not ported",
    .help = "compile with `hipcc --offload-arch=GPU -I OUT`, and with clang's flags for nvcc's; or "
            "build the original tree under `crosswarp env`",
    .explanation = "The file was copied as it is, and still asks for NVIDIA's toolkit. "
                   "data/nvcc_flags.tsv gives what each of nvcc's options becomes.",
});

struct OtherSystem {
  std::vector<std::string_view> files;
  std::vector<std::string_view> marks;
  std::string_view name;
  std::string_view help;

  bool owns(std::string_view path) const {
    const std::string_view file = last_part(path);
    return std::ranges::any_of(files,
                               [&](std::string_view each) { return matches_name(each, file); });
  }
};

std::span<const OtherSystem> other_systems() {
  static const std::vector<OtherSystem> all = [] {
    std::vector<OtherSystem> rows;
    for_each_row(resource("data/build_systems.tsv"), [&](Row row) {
      rows.push_back({split(row[0], ' '), split(row[1], '|'), row[2], row[3]});
    });
    return rows;
  }();
  return all;
}

/// The first of `marks` in a line that is not a comment; empty if there is none.
std::string_view first_mark(std::string_view text, std::span<const std::string_view> marks) {
  while (!text.empty()) {
    const std::string_view line = trim(take_until(text, '\n'));
    for (const std::string_view mark : marks) {
      const size_t at = line.find(mark);
      if (at != std::string_view::npos && !line.starts_with('#'))
        return line.substr(at, mark.size());
    }
  }
  return {};
}

}  // namespace

bool is_of_other_system(std::string_view path) {
  return std::ranges::any_of(other_systems(),
                             [&](const OtherSystem& each) { return each.owns(path); });
}

void report_other_system(BuildFile& file) {
  for (const OtherSystem& system : other_systems()) {
    const std::string_view mark =
        system.owns(file.path) ? first_mark(file.text(), system.marks) : "";
    if (mark.empty()) continue;
    file.report(build_system_kind, trim(mark),
                fmt::format("this builds CUDA code with {}", system.name), system.help);
    return;
  }
}

}  // namespace crosswarp
