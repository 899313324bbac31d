#include "emulate/session.h"

#include <fmt/core.h>

#include "base/hash.h"
#include "base/resources.h"
#include "base/text.h"
#include "emulate/build_cache.h"
#include "hip_cpu/api/fields.h"

namespace crosswarp {
namespace {

using hip_cpu::Fields;

constexpr std::string_view compat_prefix = "runtime/compat/";

std::string pack_paths(const std::vector<fs::path>& paths) {
  Fields fields;
  for (const fs::path& path : paths) fields.push_back(fs::absolute(path));
  return hip_cpu::pack(fields);
}

Fields list_in(const std::string& field) { return hip_cpu::unpack(field).value_or(Fields()); }

std::vector<fs::path> paths_in(const std::string& field) {
  const Fields fields = list_in(field);
  return {fields.begin(), fields.end()};
}

std::string flag(bool is_set) { return is_set ? "1" : ""; }

}  // namespace

Result<fs::path> compat_root() {
  uint64_t hash = 0;
  for (const auto& [path, bytes] : resources()) {
    if (path.starts_with(compat_prefix)) hash = hash_bytes(bytes, hash_bytes(path, hash));
  }
  const fs::path cache = real_path(cache_folder());
  const fs::path root = cache / "compat-1" / to_hex(hash);
  std::error_code ignored;
  if (fs::exists(root, ignored)) return root;
  if (const Result<> made = make_folders(root.parent_path()); !made) return made.error();
  const Result<TemporaryFolder> scratch = TemporaryFolder::create(root.parent_path());
  if (!scratch) return scratch.error();
  for (const auto& [path, bytes] : resources()) {
    if (!path.starts_with(compat_prefix)) continue;
    const fs::path file = scratch->path() / "root" / path.substr(compat_prefix.size());
    if (const Result<> made = make_folders(file.parent_path()); !made) return made.error();
    if (const Result<> written = write_file(file, bytes); !written) return written.error();
  }
  // If this fails, another run has been quicker.
  fs::rename(scratch->path() / "root", root, ignored);
  return root;
}

std::string pack_session(const Session& session) {
  const RunOptions& options = session.options;
  Fields modules;
  for (const auto& [name, source] : options.modules) {
    modules.insert(modules.end(), {name.filename(), fs::absolute(source)});
  }
  const fs::path& compiler = options.compiler;
  return hip_cpu::pack({flag(options.memcheck), flag(options.rdc), flag(session.compiles_code),
                        compiler.has_parent_path() ? fs::absolute(compiler) : compiler,
                        options.standard, options.optimisation, pack_paths(options.files),
                        pack_paths(options.include_folders), hip_cpu::pack(options.defines),
                        hip_cpu::pack(modules), std::to_string(session.wave_size)});
}

Result<std::map<std::string, std::string>> begin_session(const RunOptions& options,
                                                         const Sources& sources) {
  std::string served = " ";
  for (const auto& [name, source] : options.modules) {
    std::error_code ignored;
    if (!name.has_extension() || !fs::is_regular_file(source, ignored)) {
      return Error{fmt::format("{} cannot be built from {}", name.native(), source.native()),
                   "give a name with an extension and an existing source, as in "
                   "--module kernels.fatbin=kernels.cu"};
    }
    served += name.extension().native() + ' ';
  }
  const Result<fs::path> file =
      BuildCache({}).store(pack_session({options, sources.compiles_code}));
  if (!file) return file.error();

  std::map<std::string, std::string> variables{{hip_cpu::server_variable, own_program()},
                                               {hip_cpu::session_variable, *file}};
  if (sources.compiles_code) {
    const Result<fs::path> root = compat_root();
    if (!root) return root.error();
    variables["CROSSWARP_INCLUDE_DIR"] = *root;
    served += ".h ";
  } else if (sources.loads_modules) {
    served += ".fatbin .cubin .ptx ";
  }
  variables[hip_cpu::sources_variable] =
      sources.compiles_code ? " .cu .cuh .h .hh .hpp .hxx .inl .c .cc .cpp .cxx " : "";
  variables[hip_cpu::modules_variable] = served;
  variables[hip_cpu::assertion_variable] = flag(sources.tests_for_assertion);
  return variables;
}

Result<Session> load_session(const fs::path& file) {
  const Result<std::string> bytes = read_file(file);
  if (!bytes) return bytes.error();
  const Fields fields = list_in(*bytes);
  if (fields.size() != 11) {
    return Error{fmt::format("{} is not a session", file.native()), "use `crosswarp run`"};
  }
  Session session{.compiles_code = !fields[2].empty()};
  session.wave_size = parse_unsigned(fields[10]).value_or(0);
  RunOptions& options = session.options;
  options.memcheck = !fields[0].empty();
  options.rdc = !fields[1].empty();
  options.compiler = fields[3];
  options.standard = fields[4];
  options.optimisation = fields[5];
  options.files = paths_in(fields[6]);
  options.include_folders = paths_in(fields[7]);
  options.defines = list_in(fields[8]);
  const Fields modules = list_in(fields[9]);
  for (size_t i = 0; i + 1 < modules.size(); i += 2) options.modules[modules[i]] = modules[i + 1];
  return session;
}

}  // namespace crosswarp
