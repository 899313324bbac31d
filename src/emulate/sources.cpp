#include "emulate/sources.h"

#include <fmt/core.h>

#include "base/encoding.h"
#include "base/text.h"
#include "crosswarp/port.h"
#include "hip_cpu/api/protocol.h"
#include "port/config.h"
#include "port/trace_includes.h"
#include "syntax/source.h"

namespace crosswarp {
namespace {

bool is_native(const fs::path& file) { return file.extension() == ".hip"; }

std::string in_mirror(const fs::path& absolute) { return "." + absolute.native(); }

Result<Unit> unit_for(const fs::path& file, const std::vector<fs::path>& folders) {
  std::error_code ignored;
  if (!fs::is_regular_file(file, ignored)) {
    return Error{fmt::format("there is no file {}", file.native()),
                 "name the program's source files, and put its own arguments after --"};
  }
  const std::string extension = file.extension();
  if (!is_one_of(extension, {".cu", ".hip", ".cpp", ".cc", ".cxx", ".C", ".c"})) {
    return Error{fmt::format("{} is not a .cu, .hip, .cpp or .c file", file.native()),
                 "name only what is compiled; headers are found from there"};
  }
  Unit unit{real_path(fs::absolute(file).parent_path()) / file.filename()};
  unit.language = extension == ".c"                       ? Language::c
                  : is_one_of(extension, {".cu", ".hip"}) ? Language::hip
                                                          : Language::cpp;
  unit.path = is_native(file) ? unit.original.native() : in_mirror(unit.original);
  if (!is_native(file)) unit.include_folders.emplace_back(".");
  for (const fs::path& folder : folders) {
    unit.include_folders.push_back(is_native(file) ? folder.native() : in_mirror(folder));
  }
  return unit;
}

bool mentions_openmp(std::string_view text) {
  return contains(text, "pragma omp") || contains(text, "<omp.h>") || contains(text, "\"omp.h\"");
}

bool holds_device_code(const Entry& entry) {
  const Result<std::string> text = read_file("/" + entry.path);
  if (!text || !(contains(*text, "<<<") || contains(*text, "Idx"))) return false;
  const Source source(*text);
  for (TokenIndex at = 0; at < source.end(); ++at) {
    if (is_one_of(source.spelling(at), {"<<<", "threadIdx", "blockIdx"})) return true;
  }
  return false;
}

/// nvcc compiles a .cpp file for the host alone, unless its build says `-x cu`. Only such a build
/// can launch a kernel or name a thread's index, in the file or in a header.
bool has_device_code(const Unit& unit, const std::vector<fs::path>& folders) {
  const Result<Tree> tree = trace_includes("/", {unit.original}, folders);
  return tree && std::any_of(tree->entries.begin(), tree->entries.end(), holds_device_code);
}

/// Also turns a UTF-16 file, which clang cannot read, into UTF-8.
Result<> inspect_ported(const fs::path& file, Sources& sources) {
  Result<std::string> bytes = read_file(file);
  const std::optional<DecodedText> decoded = bytes ? decode(std::move(*bytes)) : std::nullopt;
  if (!decoded) return {};
  sources.uses_openmp |= mentions_openmp(decoded->text);
  sources.compiles_code |= contains(decoded->text, "<crosswarp/rtc.h>");
  for (const char* test : {"== hipErrorAssert", "!= hipErrorAssert", "hipErrorAssert =="}) {
    sources.tests_for_assertion |= contains(decoded->text, test);
  }
  sources.loads_modules |=
      contains(decoded->text, "hipModuleLoad") || contains(decoded->text, "hipLibraryLoad");
  return decoded->encoding.is_utf16() ? write_file(file, decoded->text) : Result<>();
}

Result<> port_units(const RunOptions& options, const std::vector<fs::path>& folders,
                    Sources& sources) {
  std::vector<fs::path> files;
  for (const Unit& unit : sources.units) {
    if (!is_native(unit.original)) files.push_back(unit.original);
  }
  if (files.empty()) return {};
  const PortOptions porting = mirror_options(options, files, folders, sources.ported_root.path());
  Result<PortReport> report = port(porting);
  if (!report) return report.error();
  sources.findings = std::move(report->findings);
  sources.uses_cudnn = std::ranges::count(report->compat_headers, "crosswarp/cudnn.h") != 0;
  for (const FileReport& file : report->files) {
    if (Result<> done = inspect_ported(porting.output / file.path, sources); !done) return done;
  }
  for (Unit& unit : sources.units) {
    if (unit.language == Language::cpp && has_device_code(unit, folders))
      unit.language = Language::hip;
  }
  return {};
}

}  // namespace

PortOptions mirror_options(const RunOptions& options, const std::vector<fs::path>& files,
                           const std::vector<fs::path>& folders, const fs::path& root) {
  PortOptions porting{.source = "/", .only = files, .output = root, .jobs = options.jobs};
  porting.archs = {std::string(hip_cpu::target_for(options.wave_size))};
  porting.config = nearest_config(files.front());
  porting.build = {folders, options.defines};
  return porting;
}

Result<Sources> port_sources(const RunOptions& options) {
  Result<TemporaryFolder> root = TemporaryFolder::create();
  if (!root) return root.error();
  Sources sources{std::move(*root)};
  std::vector<fs::path> folders;
  folders.reserve(options.include_folders.size());
  for (const fs::path& folder : options.include_folders) folders.push_back(real_path(folder));
  for (const fs::path& file : options.files) {
    Result<Unit> unit = unit_for(file, folders);
    if (!unit) return unit.error();
    if (is_native(file)) {
      const Result<std::string> text = read_file(file);
      if (!text) return text.error();
      sources.uses_openmp |= mentions_openmp(*text);
    }
    sources.units.push_back(std::move(*unit));
  }
  if (const Result<> ported = port_units(options, folders, sources); !ported) return ported.error();
  return sources;
}

}  // namespace crosswarp
