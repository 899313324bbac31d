// Scan, run the rules, write, compile, and sort out what to tell the user.
#include "crosswarp/port.h"

#include <future>
#include <memory>

#include "port/buildfiles/build_files.h"
#include "port/buildfiles/helper_files.h"
#include "port/cudnn/cudnn.h"
#include "port/diff.h"
#include "port/in_place.h"
#include "port/mirror.h"
#include "port/project.h"
#include "port/trace_includes.h"

namespace crosswarp {
namespace {

Result<Config> config_for(const PortOptions& options) {
  if (!options.config.empty()) return load_config(options.config);
  std::error_code missing;
  const fs::path folder =
      fs::is_directory(options.source, missing) ? options.source : options.source.parent_path();
  const fs::path path = folder / "crosswarp.toml";
  return fs::exists(path, missing) ? load_config(path) : Config();
}

Result<std::vector<const Architecture*>> targets_named(const std::vector<std::string>& archs) {
  std::vector<const Architecture*> targets;
  for (const std::string& arch : archs) {
    const Result<const Architecture*> target = find_architecture(arch);
    if (!target) return target.error();
    targets.push_back(*target);
  }
  return targets;
}

PortReport start_report(const fs::path& source, PortedTree& ported) {
  const Tree& tree = ported.tree;
  PortReport report{.source_root = tree.is_single_file ? source.parent_path() : source,
                    .compat_headers = ported.compat_paths(),
                    .findings = tree.findings};
  if (report.source_root == ".") report.source_root.clear();
  for (FileId file = 0; file < tree.entries.size(); ++file) {
    FilePort& port = ported.ports[file];
    const FileStatus status = port.failed          ? FileStatus::failed
                              : port.edits.empty() ? FileStatus::copied
                                                   : FileStatus::ported;
    report.files.push_back({tree.entries[file].path, status, port.edits.size()});
    std::move(port.findings.begin(), port.findings.end(), std::back_inserter(report.findings));
    port.findings = {};
  }
  return report;
}

Result<> check(const PortedTree& ported, const GivenFlags& given, const PortOptions& options,
               const Toolchain& toolchain, const Workers& workers, PortReport& report) {
  CheckRequest request{ported.tree.root,
                       ported.tree.root,
                       compile_units(ported.tree, ported.ports),
                       {},
                       options.build};
  for (const std::string& arch : options.archs) {
    const Result<std::string> target = amd_target(arch);
    if (!target) return target.error();
    if (std::ranges::count(request.archs, *target) == 0) request.archs.push_back(*target);
  }
  for (CompileUnit& unit : request.units) unit.defines = given.defines_for(unit.file);
  std::optional<TemporaryFolder> scratch;
  if (options.mode == PortMode::mirror) {
    request.ported_root = real_path(options.output);
  } else if (options.mode != PortMode::in_place) {
    Result<TemporaryFolder> folder = TemporaryFolder::create();
    if (!folder) return folder.error();
    request.ported_root = scratch.emplace(std::move(*folder)).path();
    PortReport unreported{.files = report.files, .compat_headers = report.compat_headers};
    if (const Result<> written =
            write_mirror(ported, request.ported_root, false, workers, unreported);
        !written) {
      return written;
    }
  }
  Result<CheckReport> checked = check_units(request, toolchain, workers);
  if (!checked) return checked.error();
  report.checks = std::move(checked->units);

  // The compiler's complaint adds nothing on a line where a rule has already named the cause.
  std::set<std::pair<std::string, uint32_t>> explained;
  for (const Finding& finding : report.findings) {
    if (finding.kind->severity == Severity::error) explained.emplace(finding.file, finding.line);
  }
  for (Finding& finding : checked->findings) {
    if (!explained.contains({finding.file, finding.line}))
      report.findings.push_back(std::move(finding));
  }
  return {};
}

void suppress(const Config& config, PortReport& report) {
  report.suppressed += std::erase_if(
      report.findings, [&](const Finding& finding) { return config.suppresses(finding); });
}

void finish_report(const Tree& tree, PortReport& report) {
  std::erase_if(report.files, [&](const FileReport& file) {
    return tree.entries[tree.find(file.path)].kind == EntryKind::folder;
  });
  const auto key = [](const Finding& f) {
    return std::tie(f.file, f.line, f.column, f.kind->id, f.message);
  };
  std::vector<Finding>& findings = report.findings;
  std::sort(findings.begin(), findings.end(),
            [&](const Finding& a, const Finding& b) { return key(a) < key(b); });
  findings.erase(std::unique(findings.begin(), findings.end(),
                             [&](const Finding& a, const Finding& b) { return key(a) == key(b); }),
                 findings.end());
}

}  // namespace

size_t PortReport::count(Severity severity) const {
  return std::count_if(findings.begin(), findings.end(),
                       [&](const Finding& finding) { return finding.kind->severity == severity; });
}

Result<PortReport> port(const PortOptions& options) {
  Result<std::vector<const Architecture*>> targets = targets_named(options.archs);
  if (!targets) return targets.error();
  const Result<Config> config = config_for(options);
  if (!config) return config.error();
  const Result<Toolchain> toolchain =
      options.check ? find_toolchain(options.build.compiler) : Toolchain();
  if (!toolchain) return toolchain.error();

  auto loading = std::async(std::launch::async, [&] {
    return std::make_unique<NameTable>(config->names, config->headers);
  });
  const bool is_mirror = options.mode == PortMode::mirror;
  if (is_mirror && options.output.empty())
    return Error{"there is no output folder", "name one with -o"};
  const fs::path output = is_mirror ? real_path(options.output) : fs::path();
  // Rewriting a link would replace it, and leave the file that it names as it was.
  std::error_code missing;
  const bool follows_link =
      options.mode == PortMode::in_place && fs::is_symlink(options.source, missing);
  const fs::path source = follows_link ? real_path(options.source) : options.source;

  const Result<Tree> tree =
      options.only.empty() ? scan_tree(source, output, config->omit)
                           : trace_includes(source, options.only, options.build.include_folders);
  if (!tree) return tree.error();
  if (const Result<> apart = is_mirror ? check_apart(*tree, output) : Result<>(); !apart)
    return apart.error();

  const std::unique_ptr<NameTable> table = loading.get();
  const NameTable& names = *table;
  const IncludeSearch includes(*tree, names, options.build.include_folders);
  const PortSettings settings{*tree, names, includes, parse_defines(options.build.defines),
                              std::move(*targets)};
  const Workers workers{options.jobs, options.progress};
  PortedTree ported{*tree, port_project(settings, *config, workers)};
  const GivenFlags given = port_build_files(*tree, *config, workers, ported.ports);
  report_cudnn_imports(*tree, *config, workers, ported.ports);
  ported.build_helpers = build_helpers_for(ported.ports, settings);
  PortReport report = start_report(source, ported);

  Result<> done;
  if (is_mirror) done = write_mirror(ported, output, options.force, workers, report);
  if (options.mode == PortMode::in_place) done = write_in_place(ported, options.force, report);
  if (options.mode == PortMode::diff) write_patch(ported, report);
  suppress(*config, report);
  if (done && options.check) done = check(ported, given, options, *toolchain, workers, report);
  if (!done) return done.error();
  suppress(*config, report);
  finish_report(*tree, report);
  return report;
}

}  // namespace crosswarp
