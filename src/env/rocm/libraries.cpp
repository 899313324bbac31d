#include "env/rocm/libraries.h"

#include <fmt/core.h>

#include <cctype>
#include <map>
#include <set>

#include "base/parallel.h"
#include "base/resources.h"
#include "base/text.h"
#include "emulate/build_cache.h"
#include "emulate/installation.h"
#include "emulate/session.h"
#include "env/rocm/driver.h"
#include "env/rocm/object_files.h"

namespace crosswarp::stand_in_rocm {
namespace {

using Names = std::set<std::string>;

/// Adds each name that starts with `prefix` and comes before a parenthesis. A macro among them does
/// no harm, since no object refers to it.
void add_called_names(std::string_view text, std::string_view prefix, Names& names) {
  const auto is_in_name = [](unsigned char c) { return std::isalnum(c) != 0 || c == '_'; };
  for (size_t at = text.find(prefix); at != std::string_view::npos; at = text.find(prefix, at)) {
    const size_t start = at;
    while (at < text.size() && is_in_name(text[at])) ++at;
    const size_t next = text.find_first_not_of(" \t\r\n", at);
    if (next == std::string_view::npos || text[next] != '(') continue;
    if (start == 0 || !is_in_name(text[start - 1])) names.emplace(text.substr(start, at - start));
  }
}

Names declared_functions(const Side& side, const RocmLibrary& library) {
  const fs::path place = side.root / "include" / library.headers;
  std::vector<fs::path> files{place};
  std::error_code error;
  for (fs::recursive_directory_iterator each(place, error), end; !error && each != end;
       each.increment(error)) {
    files.push_back(each->path());
  }
  Names names;
  for (const fs::path& file : files) {
    if (const Result<std::string> text = read_file(file)) {
      add_called_names(*text, library.prefix, names);
    }
  }
  return names;
}

std::string absent_library(std::string_view message, const Names& functions) {
  std::string source = fmt::format("#define MESSAGE {}\n{}", string_literal(message),
                                   resource("runtime/toolkit/rocm/absent_library.c"));
  for (const std::string& name : functions) {
    const bool registers = name.starts_with("__hipRegister") || name.starts_with("__hipUnregister");
    source += fmt::format("{}({})\n", registers ? "RETURNS" : "STOPS", name);
  }
  return source;
}

/// Compiles C into `path`, or recalls having done so.
Result<> build_part(const Side& side, std::string_view source, const Words& flags,
                    const fs::path& path) {
  BuildCache cache({});
  const Result<fs::path> file = cache.store(source);
  if (!file) return file.error();
  Words command = side.compiler;
  append(command, {"--driver-mode=gcc", "-w", "-Qunused-arguments", "-fPIC", "-fuse-ld=lld", "-x",
                   "c", *file});
  append(command, flags);
  const Result<Product> product = cache.derive(command, file_identity(command.front()), ".part");
  if (!product) return product.error();
  if (!product->exists()) {
    return Error{fmt::format("cannot build {}: {}", path.native(), trim(product->refusal.output)),
                 "check that the HIP compiler can link C here, with lld"};
  }
  const Result<std::string> bytes = read_file(product->file);
  if (!bytes) return bytes.error();
  return keep_file(path, *bytes);
}

/// The runtime's functions, and the script that gives them their versions.
std::pair<Names, std::string> hip_exports() {
  Names names;
  std::map<std::string_view, std::string> by_version;
  for_each_row(resource("data/hip_exports.tsv"), [&](Row row) {
    for (const std::string_view name : split(row[1], ' ')) {
      names.emplace(name);
      by_version[row[0]] += fmt::format("  {};\n", name);
    }
  });
  std::string script;
  for (const auto& [version, lines] : by_version) {
    script += fmt::format("{} {{\n{}}};\n", version, lines);
  }
  return {std::move(names), std::move(script)};
}

Result<> write_gpu_stub(const Side& side, const RocmLibrary& library) {
  const std::string soname = fmt::format("lib{}.so.{}", library.name, library.soname_number);
  Words flags{"-shared", "-Wl,-soname," + soname};
  // A run path to the stub comes before the loader's own folders, so it must give way to ROCm.
  for (const char* folder : {"/opt/rocm/lib", "/usr/lib/x86_64-linux-gnu", "/usr/lib64"}) {
    flags.push_back(fmt::format("-Wl,--auxiliary={}/{}", folder, soname));
  }
  Names functions;
  if (library.headers.empty()) {
    auto [names, versions] = hip_exports();
    functions = std::move(names);
    const Result<fs::path> script = BuildCache({}).store(versions);
    if (!script) return script.error();
    append(flags, {"-Xlinker", "--version-script=" + script->native()});
  } else {
    functions = declared_functions(side, library);
  }
  const std::string message = fmt::format(
      "error: this program was built for an AMD GPU and needs ROCm's {}, which is not here\n"
      "  help: run it where ROCm 6 is installed, with its lib folder in LD_LIBRARY_PATH unless "
      "that is /opt/rocm/lib; to run it on this machine, build it under `crosswarp env --arch "
      "cpu`\n",
      soname);
  const fs::path lib = side.root / "lib";
  Result<> built = build_part(side, absent_library(message, functions), flags, lib / soname);
  if (!built) return built;
  // The copy is no link, since links lead to an installed ROCm.
  const Result<std::string> bytes = read_file(lib / soname);
  if (!bytes) return bytes.error();
  return keep_file(lib / fmt::format("lib{}.so", library.name), *bytes);
}

fs::path emulator_part(const Side& side, std::string_view name) {
  return side.root / "lib/emulator" / name;
}

/// Its soname is the real library's whole path, so a program finds that however it was linked.
Result<> write_emulator_stub(const Side& side, const fs::path& real, std::string_view part) {
  const Result<std::string> bytes = read_file(real);
  if (!bytes) return bytes.error();
  Names functions;
  for (const auto& [name, is_defined] : read_object(*bytes).value_or(ObjectFile()).symbols) {
    const bool is_offered =
        name.starts_with("hip") || name.starts_with("__hip") || name.starts_with("crosswarp_");
    if (is_defined && is_offered) functions.emplace(name);
  }
  return build_part(side, absent_library("", functions),
                    {"-shared", "-Xlinker", "-soname", "-Xlinker", real},
                    emulator_part(side, fmt::format("{}.so", part)));
}

Result<> write_emulator_settings(const Side& side) {
  const BuildTargets& targets = side.targets;
  const fs::path session = emulator_part(side, "session");
  const RunOptions options{.compiler = side.compiler.front(), .memcheck = targets.memcheck};
  if (Result<> kept = keep_file(session, pack_session({options, false, targets.wave_size}));
      !kept) {
    return kept;
  }
  const std::string source = fmt::format(
      "#define WAVE_SIZE {}\n#define MEMCHECK {:d}\n#define SERVER {}\n"
      "#define SESSION {}\n{}",
      targets.wave_size, targets.memcheck, string_literal(own_program().native()),
      string_literal(session.native()), resource("runtime/toolkit/rocm/built_for.c"));
  return build_part(side, source, {"-c"}, emulator_part(side, "built_for.o"));
}

Result<> write_emulated_library(const Side& side, const RocmLibrary& library) {
  Words parts{"built_for.o", "runtime.so"};
  if (library.emulator_part.empty()) {
    parts = {fmt::format("{}.o", library.name)};
    const std::string message = fmt::format(
        "error: this program calls {}, which the emulator does not have\n"
        "  help: build it for a GPU, and run it there\n",
        library.name);
    Result<> built = build_part(side, absent_library(message, declared_functions(side, library)),
                                {"-c"}, emulator_part(side, parts.front()));
    if (!built) return built;
  } else if (library.emulator_part != "runtime") {
    parts.push_back(fmt::format("{}.so", library.emulator_part));
  }
  std::string script = "/* GNU ld script */\nINPUT(";
  for (const std::string& part : parts) {
    script += fmt::format("\"{}\" ", emulator_part(side, part).native());
  }
  return keep_file(side.root / "lib" / fmt::format("lib{}.so", library.name),
                   script + "AS_NEEDED(-lm))\n");
}

}  // namespace

std::vector<RocmLibrary> rocm_libraries() {
  std::vector<RocmLibrary> libraries;
  for_each_row(resource("data/rocm_libraries.tsv"), [&](Row row) {
    libraries.push_back({row[0], row[1], row[2], row[3], row[4], row[5], row[6]});
  });
  return libraries;
}

Result<> write_libraries(const Side& side) {
  std::vector<std::function<Result<>()>> steps;
  const bool is_emulated = side.targets.is_emulated();
  if (is_emulated) {
    const Result<Emulator> emulator = find_emulator();
    if (!emulator) return emulator.error();
    steps = {[&, real = emulator->runtime] { return write_emulator_stub(side, real, "runtime"); },
             [&, real = emulator->blas] { return write_emulator_stub(side, real, "blas"); },
             [&] { return write_emulator_settings(side); }};
  }
  for (const RocmLibrary& library : rocm_libraries()) {
    std::error_code ignored;
    const fs::path file = side.root / "lib" / fmt::format("lib{}.so", library.name);
    const bool is_installed = fs::is_symlink(file, ignored) && fs::exists(file, ignored);
    if (library.soname_number.empty() || is_installed) continue;
    steps.emplace_back([&side, library, is_emulated] {
      return is_emulated ? write_emulated_library(side, library) : write_gpu_stub(side, library);
    });
  }
  std::vector<Result<>> results(steps.size());
  Workers().for_each("linking", steps.size(), [&](size_t i) { results[i] = steps[i](); });
  const auto failure = std::ranges::find_if(results, [](const Result<>& each) { return !each; });
  return failure == results.end() ? Result<>() : *failure;
}

}  // namespace crosswarp::stand_in_rocm
