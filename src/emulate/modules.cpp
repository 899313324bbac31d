// Builds and lowers the modules that a program loads, and answers its requests.
#include <fmt/core.h>

#include "base/text.h"
#include "compat/crosswarp/driver_images.h"
#include "crosswarp/port.h"
#include "emulate/served.h"
#include "hip_cpu/api/protocol.h"

namespace crosswarp {
namespace {

Result<hip_cpu::Fields> serve_lower(const RunOptions& options, const std::string& image) {
  Result<Tools> tools = find_tools(options);
  if (!tools) return tools.error();
  Result<TemporaryFolder> root = TemporaryFolder::create();
  if (!root) return root.error();
  const Sources sources{std::move(*root)};
  Builder builder(options, sources, tools->emulator, tools->toolchain, tools->facts);
  const Result<Built> library =
      builder.build_library(hip_cpu::unpack(image).value_or(hip_cpu::Fields()));
  if (!library) return library.error();
  if (library->findings.empty()) return hip_cpu::Fields{"", library->file};
  return hip_cpu::Fields{"a module does not load: " + library->findings.front().message};
}

Result<hip_cpu::Fields> answer(const Session& session, const hip_cpu::Fields& request) {
  if (request.size() == 2 && request[0] == hip_cpu::open_request) {
    return serve_open(session, request[1]);
  }
  if (request.size() == 2 && request[0] == hip_cpu::lower_request) {
    return serve_lower(session.options, request[1]);
  }
  if (request.size() == 7 && request[0] == hip_cpu::compile_request) {
    return serve_compile(session, request);
  }
  return Error{"the request is not understood", "use `crosswarp run`"};
}

}  // namespace

Result<Tools> find_tools(const RunOptions& options) {
  Result<Emulator> emulator = find_emulator();
  if (!emulator) return emulator.error();
  Result<Toolchain> toolchain = find_toolchain(options.compiler);
  if (!toolchain) return toolchain.error();
  Result<CompilerFacts> facts = probe_compiler(*toolchain);
  if (!facts) return facts.error();
  return Tools{std::move(*emulator), std::move(*toolchain), std::move(*facts)};
}

Result<> port_for_program(const RunOptions& options, const std::vector<fs::path>& files,
                          const std::vector<fs::path>& folders, const fs::path& root) {
  if (files.empty()) return {};
  const Result<PortReport> report = port(mirror_options(options, files, folders, root));
  if (!report) return report.error();
  if (tell(options, report->findings)) return {};
  return Error{fmt::format("{} does not port", files.front().native()), "see the findings above"};
}

Result<std::string> build_module(const RunOptions& options, ModuleForm form) {
  if (const Result<> usable = check_options(options); !usable) return usable.error();
  Result<Tools> tools = find_tools(options);
  if (!tools) return tools.error();
  Result<Sources> sources = port_sources(options);
  if (!sources) return sources.error();
  if (!tell(options, sources->findings)) return std::string();
  const bool is_relocatable = options.rdc || form == ModuleForm::text;
  if (is_relocatable && sources->units.size() > 1) {
    return Error{"a relocatable module has one source", "build one module from each file"};
  }
  Builder builder(options, *sources, tools->emulator, tools->toolchain, tools->facts);
  const auto linkage = is_relocatable || sources->units.size() > 1 ? Builder::Linkage::relocatable
                                                                   : Builder::Linkage::per_unit;
  hip_cpu::Fields parts;
  for (Unit& unit : sources->units) {
    unit.language = Language::hip;
    const Result<Built> built = builder.compile_device(unit, options.wave_size, linkage);
    if (!built) return built.error();
    if (!tell(options, built->findings) || built->file.empty()) return std::string();
    Result<std::string> bitcode = read_file(built->file);
    if (!bitcode) return bitcode.error();
    parts.push_back(std::move(*bitcode));
  }
  return is_relocatable ? images::to_text(parts.front()) : hip_cpu::pack(parts);
}

Result<> serve(const fs::path& session_file, const fs::path& request_file,
               const std::function<void(const Finding&)>& on_finding) {
  Result<Session> session = load_session(session_file);
  if (!session) return session.error();
  session->options.on_finding = on_finding;
  const unsigned named = environment_variable(hip_cpu::wave_variable) == "32" ? 32 : 64;
  session->options.wave_size = session->wave_size != 0 ? session->wave_size : named;
  const Result<std::string> request = read_file(request_file);
  if (!request) return request.error();
  const Result<hip_cpu::Fields> reply =
      answer(*session, hip_cpu::unpack(*request).value_or(hip_cpu::Fields()));
  if (!reply) return reply.error();
  return write_file(request_file, hip_cpu::pack(*reply));
}

}  // namespace crosswarp
