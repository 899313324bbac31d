#include "emulate/build_findings.h"

#include <fmt/core.h>

#include "base/text.h"
#include "port/check/causes.h"
#include "port/check/user_lines.h"

namespace crosswarp {
namespace {

const FindingKind run_lowering({
    "run-lowering",
    Severity::error,
    "the device code cannot be prepared for the emulator",
    "`crosswarp port --check` shows whether it compiles for a real GPU",
    "The emulator turns the compiler's AMD code into code for this machine. That fails where a "
    "real "
    "build would, as with too much shared memory or a device symbol that two units define, and if "
    "the compiler is newer than the emulator's LLVM.",
});

const FindingKind run_missing_header({
    "run-missing-header",
    Severity::error,
    "the program needs a library's header that this machine lacks",
    "install the library, or name the folder of its headers with -I or --library-headers",
    "`crosswarp port --check` leaves such a unit unchecked, but a run cannot do without it. Host "
    "libraries and header-only GPU libraries can be used, and parts of hipBLAS, hipBLASLt and "
    "hipRAND.",
});

const FindingKind run_link({
    "run-link",
    Severity::error,
    "the program does not link",
    "name every source file of the program, and its host libraries with -l",
    "The emulator stands in for the HIP runtime, and for parts of hipBLAS, hipBLASLt and hipRAND. "
    "A program that calls hipFFT or "
    "another binary GPU library needs an AMD GPU.",
});

std::string first_line(const ProcessOutcome& outcome) {
  std::string_view output = trim(outcome.output);
  return to_utf8(take_until(output, '\n'));
}

/// With "/" as the source root, UserLines would take a system header for one of the user's.
void leave_system_headers(CompilerError& error, const std::vector<fs::path>& system_folders,
                          Finding& finding) {
  const auto is_system = [&](const CompilerPlace& place) {
    return place.file.starts_with('/') &&
           std::any_of(system_folders.begin(), system_folders.end(), [&](const fs::path& folder) {
             return is_within(real_path(place.file), real_path(folder));
           });
  };
  std::erase_if(error.notes, [&](const CompilerNote& note) { return is_system(note.place); });
  std::erase_if(error.included_from, is_system);
  if (!is_system(error.place)) return;
  finding.message +=
      fmt::format(" (in {}:{})", real_path(error.place.file).native(), error.place.line);
  error.place = {};
}

}  // namespace

std::vector<Finding> compile_findings(const ProcessOutcome& outcome, const Unit& unit,
                                      const fs::path& ported_root,
                                      const std::vector<fs::path>& system_folders) {
  UserLines lines("/", real_path(ported_root));
  std::vector<Finding> findings;
  for (CompilerError& error : parse_errors(outcome.output)) {
    Finding finding = finding_for(error);
    if (finding.kind == &unit_not_checked) {
      finding = {.kind = &run_missing_header,
                 .message = fmt::format("'{}' was not found", missing_header(error))};
    }
    leave_system_headers(error, system_folders, finding);
    lines.locate(finding, error, unit.original.relative_path());
    findings.push_back(std::move(finding));
  }
  if (findings.empty()) {
    findings.push_back(
        {.kind = &compile_crash,
         .file = unit.original.relative_path(),
         .message = fmt::format("the compiler {}: {}", outcome.ending(), first_line(outcome))});
  }
  return findings;
}

Finding lowering_finding(const ProcessOutcome& outcome, const Unit& unit) {
  const std::string said = first_line(outcome);
  return {.kind = &run_lowering,
          .file = unit.original.relative_path(),
          .message = outcome.signal == 0
                         ? said
                         : fmt::format("crosswarp-lower {}: {}", outcome.ending(), said)};
}

std::vector<Finding> link_findings(const ProcessOutcome& outcome, const Unit& unit) {
  const Finding general{.kind = &run_link, .file = unit.original.relative_path()};
  std::vector<Finding> findings;
  bool wants_place = false;
  for (const std::string_view line : split(outcome.output, '\n')) {
    const size_t error = line.find("error: ");
    const size_t path = line.find(" (/");
    if (error != std::string_view::npos && !contains(line, "linker command failed")) {
      findings.emplace_back(general).message = to_utf8(line.substr(error + 7));
      wants_place = true;
    } else if (wants_place && line.starts_with(">>> ") && path != std::string_view::npos) {
      // lld goes on with ">>> referenced by NAME:LINE (PATH:LINE)".
      const std::string_view place = line.substr(path + 3, line.size() - path - 4);
      const size_t colon = place.rfind(':');
      const std::optional<uint64_t> number = parse_unsigned(place.substr(colon + 1));
      if (!number) continue;
      findings.back().file = place.substr(0, colon);
      findings.back().line = *number;
      findings.back().column = 1;
      wants_place = false;
    }
  }
  if (findings.empty()) findings.emplace_back(general).message = "the linker " + outcome.ending();
  return findings;
}

}  // namespace crosswarp
