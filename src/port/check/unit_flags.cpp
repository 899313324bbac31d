#include "port/check/unit_flags.h"

#include <fmt/core.h>

#include <map>

#include "base/text.h"
#include "toolchain/compile_commands.h"

namespace crosswarp {
namespace {

bool is_present(const fs::path& path) {
  std::error_code ignored;
  return fs::exists(path, ignored);
}

/// The ported twin of one of the user's paths. What was not mirrored, such as a build folder with
/// generated headers, is used where it is.
std::string in_ported_tree(const fs::path& path, const CheckRequest& request) {
  const fs::path real = real_path(path);
  for (const fs::path& root : {request.ported_root, request.source_root}) {
    if (!is_within(real, root)) continue;
    const fs::path relative = real.lexically_relative(root);
    if (is_present(request.ported_root / relative)) return relative == "." ? "." : "." / relative;
  }
  return real;
}

bool shadows_system_header(const fs::path& folder, const std::vector<fs::path>& system_folders) {
  std::error_code error;
  for (fs::directory_iterator each(folder, error), end; !error && each != end;
       each.increment(error)) {
    for (const fs::path& system : system_folders) {
      if (is_present(system / each->path().filename())) return true;
    }
  }
  return false;
}

void add_path(UnitFlags& flags, const std::string& option, const std::string& path) {
  flags.arguments.insert(flags.arguments.end(), {option, path});
  if (!is_one_of(option, {"-include", "-imacros"})) flags.search_folders.push_back(path);
}

void add_build_flags(UnitFlags& flags, const std::vector<ClangFlag>& build, bool is_c,
                     const CheckRequest& request) {
  for (const ClangFlag& flag : build) {
    const bool is_other_language =
        flag.option.starts_with("-std=") && contains(flag.option, "++") == is_c;
    if (flag.option == "-fgpu-rdc") {
      flags.wants_rdc = true;
    } else if (!flag.path.empty()) {
      add_path(flags, flag.option, in_ported_tree(flag.path, request));
    } else if (!is_other_language) {
      flags.arguments.push_back(flag.option);
    }
  }
}

class FlagPlanner {
 public:
  FlagPlanner(const CheckRequest& request, const std::vector<fs::path>& system_folders)
      : request_(request), system_folders_(system_folders) {}

  UnitFlags plan(const CompileUnit& unit, const std::vector<ClangFlag>& build) {
    const bool is_c = !unit.is_device_code && unit.file.ends_with(".c");
    UnitFlags flags{{"-x", unit.is_device_code ? "hip" : is_c ? "c" : "c++"}};
    if (!is_c) flags.arguments.emplace_back("-std=c++17");
    if (!unit.is_device_code) flags.arguments.emplace_back("-D__HIP_PLATFORM_AMD__");
    add_path(flags, "-I", ".");
    for (const fs::path& folder : request_.options.include_folders) {
      add_path(flags, "-I", in_ported_tree(folder, request_));
    }
    add_build_flags(flags, build, is_c, request_);
    if (request_.options.compile_commands.empty()) {
      for (const std::string& define : unit.defines) flags.arguments.push_back("-D" + define);
    }
    for (const std::string& folder : unit.include_folders) add_inferred(flags, folder);
    for (const std::string& define : request_.options.defines) {
      if (!define.empty()) flags.arguments.push_back("-D" + define);
    }
    // Such a folder may be /usr/include, with an older HIP that must not come first.
    for (const fs::path& folder : request_.options.library_headers) {
      add_path(flags, "-idirafter", real_path(folder));
    }
    return flags;
  }

 private:
  /// A guessed folder must not give <time.h> a new meaning. -I is still preferred where it is
  /// safe, since clang forgives some errors in the headers that it finds through -idirafter.
  void add_inferred(UnitFlags& flags, const std::string& folder) {
    if (folder.empty() || folder == ".") return;
    const auto [shadows, is_new] = shadows_.try_emplace(folder);
    if (is_new) {
      shadows->second = shadows_system_header(request_.ported_root / folder, system_folders_);
    }
    if (shadows->second) add_path(flags, "-iquote", "./" + folder);
    add_path(flags, shadows->second ? "-idirafter" : "-I", "./" + folder);
  }

  const CheckRequest& request_;
  const std::vector<fs::path>& system_folders_;
  std::map<std::string, bool> shadows_;
};

}  // namespace

Result<std::vector<UnitFlags>> flags_for_units(const CheckRequest& request,
                                               const std::vector<fs::path>& system_folders) {
  const CheckOptions& options = request.options;
  for (const fs::path& folder : options.library_headers) {
    if (is_present(folder)) continue;
    return Error{fmt::format("--library-headers names {}, which does not exist", folder.native()),
                 "name the folder that holds hipblas/, hipcub/ and so on"};
  }
  std::map<fs::path, CompileCommand> commands;
  if (!options.compile_commands.empty()) {
    const Result<std::vector<CompileCommand>> read =
        read_compile_commands(options.compile_commands);
    if (!read) return read.error();
    for (const CompileCommand& command : *read) commands.emplace(command.file, command);
  }

  FlagPlanner planner(request, system_folders);
  std::vector<UnitFlags> all;
  for (const CompileUnit& unit : request.units) {
    Result<std::vector<ClangFlag>> build;
    const auto command = commands.find(real_path(request.source_root / unit.file));
    if (command != commands.end()) build = command->second.clang_flags();
    if (!build) {
      return Error{fmt::format("cannot use the command for {} in {}: {}", unit.file,
                               options.compile_commands.native(), build.error().message),
                   build.error().help};
    }
    all.push_back(planner.plan(unit, *build));
  }
  return all;
}

}  // namespace crosswarp
