#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "crosswarp/device.h"
#include "crosswarp/finding.h"
#include "crosswarp/result.h"

namespace crosswarp {

struct DoctorOptions {
  /// ELF files, virtual environments, conda prefixes or site-packages folders. Each is examined as
  /// a process of its own, started with this process's variables.
  std::vector<std::filesystem::path> targets;

  /// With no target, the interpreter whose environment is examined; the active one if empty.
  std::filesystem::path python;

  /// These stand in for this machine's GPUs and NVIDIA driver. Given any, both are ignored.
  std::vector<std::string> archs;  ///< "sm_90", "gfx90a:xnack+" or a product's name.
  std::string driver;              ///< "535.104.05".
  std::optional<Machine> machine;
};

/// One cause of failure, or something worth knowing.
struct Diagnosis {
  std::string id;  ///< Stable; `crosswarp explain ID` describes it.
  Severity severity = Severity::error;
  std::string message;
  std::string fix;  ///< A shell command or one step. Only a note may lack it.

  bool operator==(const Diagnosis&) const = default;
};

/// A line of the summary, such as "Driver" and "NVIDIA 580.65.06".
struct SummaryLine {
  std::string label;
  std::string text;
};

struct DoctorReport {
  std::vector<SummaryLine> summary;
  std::vector<std::string> examined;  ///< The programs and modules whose loading was simulated.
  std::vector<Diagnosis> findings;    ///< Errors, then warnings, then notes.

  size_t count(Severity severity) const;
};

/// Says why the targets will not load or run. It only reads files, and runs none of them.
/// The Error is for a wrong option or a target that cannot be read.
Result<DoctorReport> diagnose(const DoctorOptions& options = {});

/// The summary of GPU, driver and packages, for a terminal.
std::string describe_setting(const DoctorReport& report);

/// The findings and a closing line, for a terminal.
std::string describe_findings(const DoctorReport& report, Colour colour = Colour::off);

std::string render(const Diagnosis& finding, Colour colour = Colour::off);

std::string to_json(const DoctorReport& report);

/// For a public bug report: home folders and user names are removed.
std::string to_markdown(const DoctorReport& report);

}  // namespace crosswarp
