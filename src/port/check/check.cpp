// Work out each unit's flags, compile the units in parallel, then turn what the compiler said
// into findings in the order of the units, so that a report does not depend on timing.
#include "port/check/check.h"

#include <fmt/core.h>

#include <atomic>
#include <set>

#include "base/text.h"
#include "port/check/causes.h"
#include "port/check/unit_compiler.h"
#include "port/check/user_lines.h"

namespace crosswarp {
namespace {

/// Later errors mostly follow from the first ones.
constexpr size_t findings_per_unit = 10;

/// One run of the compiler. A unit without device code has one for all targets.
struct Job {
  size_t unit;
  std::vector<std::string> archs;
  Result<Compilation> compilation;
};

std::vector<Job> plan_jobs(const CheckRequest& request) {
  std::vector<Job> jobs;
  for (size_t unit = 0; unit < request.units.size(); ++unit) {
    if (!request.units[unit].is_device_code) {
      jobs.push_back({unit, request.archs, {}});
      continue;
    }
    for (const std::string& arch : request.archs) jobs.push_back({unit, {arch}, {}});
  }
  return jobs;
}

std::vector<Finding> findings_of(const Compilation& compilation, const std::string& unit,
                                 UserLines& lines) {
  if (!compilation.breakdown.empty()) {
    return {{.kind = &compile_crash, .file = unit, .message = to_utf8(compilation.breakdown)}};
  }
  std::vector<Finding> findings;
  for (const CompilerError& error : compilation.errors) {
    lines.locate(findings.emplace_back(finding_for(error)), error, unit);
  }
  if (findings.empty() && !compilation.rdc_symbol.empty()) {
    findings.push_back(
        {.kind = &compile_needs_rdc,
         .file = unit,
         .message = fmt::format("compiles only with -fgpu-rdc: '{}' is not defined here",
                                to_utf8(compilation.rdc_symbol))});
  }
  return findings;
}

/// An error ahead of a missing header is still an error.
UnitCheck verdict_of(const std::vector<Finding>& findings) {
  UnitCheck check{.status = CheckStatus::compiles};
  for (const Finding& finding : findings) {
    if (finding.kind->severity == Severity::error) {
      return {.status = CheckStatus::fails, .reason = finding.message};
    }
    if (finding.kind == &unit_not_checked) {
      std::string_view reason = finding.message;
      take_until(reason, ':');
      check = {.status = CheckStatus::not_checked, .reason = std::string(trim(reason))};
    }
  }
  return check;
}

Result<CheckReport> report_on(const std::vector<Job>& jobs, const CheckRequest& request) {
  CheckReport report;
  UserLines lines(request.source_root, request.ported_root);
  std::set<std::tuple<std::string, uint32_t, uint32_t, std::string>> seen;
  std::vector<size_t> reported(request.units.size());
  for (const Job& job : jobs) {
    if (!job.compilation) return job.compilation.error();
    const std::string& file = request.units[job.unit].file;
    const std::vector<Finding> findings = findings_of(*job.compilation, file, lines);
    const UnitCheck verdict = verdict_of(findings);
    for (const std::string& arch : job.archs) {
      report.units.push_back({file, arch, verdict.status, verdict.reason, job.compilation->cached});
    }
    for (const Finding& finding : findings) {
      if (reported[job.unit] == findings_per_unit) break;
      if (!seen.emplace(finding.file, finding.line, finding.column, finding.message).second)
        continue;
      report.findings.push_back(finding);
      ++reported[job.unit];
    }
  }
  return report;
}

}  // namespace

Result<CheckReport> check_units(const CheckRequest& request, const Toolchain& toolchain,
                                const Workers& workers) {
  if (request.archs.empty())
    return Error{"there is no target to check for", "name one with --arch"};
  const Result<CompilerFacts> facts = probe_compiler(toolchain);
  if (!facts) return facts.error();
  const Result<std::vector<UnitFlags>> flags = flags_for_units(request, facts->system_folders);
  if (!flags) return flags.error();

  UnitCompiler compiler(toolchain, *facts, request.ported_root,
                        std::chrono::seconds(request.options.timeout_seconds));
  std::vector<Job> jobs = plan_jobs(request);
  std::atomic<bool> is_hopeless = false;
  workers.for_each("checking", jobs.size(), [&](size_t i) {
    if (is_hopeless) return;
    Job& job = jobs[i];
    job.compilation = compiler.compile(request.units[job.unit], (*flags)[job.unit], job.archs[0]);
    if (!job.compilation) is_hopeless = true;
  });
  return report_on(jobs, request);
}

}  // namespace crosswarp
