// Decides which steps a call of hipcc takes. Most calls for a GPU are one run of the real compiler.
// The emulator compiles each HIP source in passes, and -fgpu-rdc adds a device link to either.
#include <fmt/core.h>

#include <algorithm>
#include <iostream>

#include "base/process.h"
#include "env/rocm/device_link.h"
#include "env/rocm/emulated_unit.h"
#include "toolchain/words.h"

namespace crosswarp::stand_in_rocm {
namespace {

Result<ClangLine> read_call(Words arguments, Front front) {
  Result<ClangLine> line = read_clang_line(arguments, front);
  if (!line || front != Front::hipcc) return line;
  const size_t given = arguments.size();
  for (const auto& [variable, applies] :
       {std::pair("HIPCC_COMPILE_FLAGS_APPEND", line->goal != Goal::link || line->has_hip_source()),
        {"HIPCC_LINK_FLAGS_APPEND", line->goal == Goal::link}}) {
    const Result<Words> more = split_words(applies ? environment_variable(variable) : "");
    if (!more) {
      return Error{fmt::format("in {}, {}", variable, more.error().message), more.error().help};
    }
    append(arguments, *more);
  }
  return arguments.size() == given ? line : read_clang_line(arguments, front);
}

/// Each pass reads the source again.
Result<> save_standard_input(Driver& driver, Argument& source) {
  if (source.words.front() != "-") return {};
  const std::string text(std::istreambuf_iterator<char>(std::cin), {});
  const Result<fs::path> file = driver.scratch_file("stdin.hip", text);
  if (!file) return file.error();
  source.words = {*file};
  return {};
}

Status compile_unit(Driver& driver, ClangLine options, Argument source) {
  if (!driver.side.targets.is_emulated()) {
    options.arguments.push_back(std::move(source));
    return driver.compile(options, {"-Qunused-arguments", "-c"});
  }
  if (const Result<> saved = save_standard_input(driver, source); !saved) return saved.error();
  return options.goal == Goal::module ? compile_emulated_module(driver, options, source)
                                      : compile_emulated_object(driver, options, source);
}

Status compile_each(Driver& driver, const ClangLine& line) {
  const auto input_count =
      std::ranges::count(line.arguments, Argument::Role::input, &Argument::role);
  if (input_count > 1 && !line.output.empty()) {
    return Error{"-o names one file, and there are several to compile", "compile one at a time"};
  }
  for (const Argument& input : line.arguments) {
    if (input.role != Argument::Role::input) continue;
    ClangLine options = line.options_only();
    if (!input.is_hip_source()) {
      options.arguments.push_back(input);
    } else if (options.output.empty()) {
      options.output = fs::path(input.words.front()).stem();
      options.output += line.goal == Goal::module ? ".hipfb" : ".o";
    }
    Status status =
        input.is_hip_source() ? compile_unit(driver, options, input) : driver.compile(options);
    if (failed(status)) return status;
  }
  return 0;
}

/// The dependency options that clang would have worked out from the output of the link.
std::vector<Argument> implied_dependency_options(const ClangLine& line) {
  std::vector<Argument> implied;
  if (line.output.empty() || !(line.has("-MD") || line.has("-MMD"))) return implied;
  constexpr auto role = Argument::Role::dependency_option;
  if (!line.has_starting("-MF")) {
    implied.push_back({role, {"-MF", fs::path(line.output).replace_extension(".d")}});
  }
  if (!line.has_starting("-MT") && !line.has_starting("-MQ")) {
    implied.push_back({role, {"-MQ", line.output}});
  }
  return implied;
}

Status replace_sources_with_objects(Driver& driver, ClangLine& line) {
  ClangLine options = line.options_only();
  std::ranges::copy(implied_dependency_options(line), std::back_inserter(options.arguments));
  for (Argument& argument : line.arguments) {
    if (!argument.is_hip_source()) continue;
    const Result<fs::path> object =
        driver.scratch_path(fs::path(argument.words.front()).stem().native() + ".o");
    if (!object) return object.error();
    options.output = *object;
    if (Status status = compile_unit(driver, options, argument); failed(status)) return status;
    argument = {Argument::Role::input, {*object}};
  }
  return 0;
}

Words runtime_flags(const Side& side, const ClangLine& line) {
  Words flags{"-no-hip-rt", "-L" + (side.root / "lib").native()};
  if (line.has("-r") || line.has("--emit-static-lib")) return flags;
  if (!side.run_path.empty()) {
    append(flags, {"-Wl,--enable-new-dtags", "-Xlinker", "-rpath", "-Xlinker", side.run_path});
  }
  if (line.links_runtime && !line.has("-no-hip-rt")) {
    append(flags, {"-Wl,--push-state,--as-needed", "-Xlinker", side.root / "lib/libamdhip64.so",
                   "-Wl,--pop-state"});
  }
  return flags;
}

Status link_all(Driver& driver, ClangLine line) {
  const Side& side = driver.side;
  Words more;
  line.is_relocatable |= line.goal == Goal::device_link;
  if (line.has_hip_source() && (side.targets.is_emulated() || line.is_relocatable)) {
    if (Status status = replace_sources_with_objects(driver, line); failed(status)) return status;
    more.emplace_back("-Qunused-arguments");
  }
  const Result<LinkInputs> inputs = read_link_inputs(line, side.targets);
  if (!inputs) return inputs.error();
  if (line.goal == Goal::device_link) {
    if (inputs->needs_clang) {
      return Error{"device code from -flto or --offload-new-driver cannot be linked alone",
                   "compile without that option, or let hipcc make the whole link"};
    }
    return link_device_code(driver, line, *inputs, line.output.empty() ? "a_dlink.o" : line.output);
  }

  if (inputs->needs_clang && line.is_relocatable) {
    more.emplace_back("--hip-link");
  } else {
    // A partial link leaves relocatable code as it is, unless it is told otherwise.
    if (inputs->has_undefined_hook && (line.is_relocatable || !line.has("-r"))) {
      const Result<fs::path> object = driver.scratch_path("device_link.o");
      if (!object) return object.error();
      Status status = link_device_code(driver, line, *inputs, *object);
      if (failed(status)) return status;
      line.arguments.insert(line.arguments.begin(), {Argument::Role::input, {*object}});
      line.links_runtime = true;
    }
    line.is_relocatable = false;
  }
  append(more, runtime_flags(side, line));
  return driver.compile(line, more);
}

Status pass_through(Driver& driver, const ClangLine& line) {
  Words more;
  // CMake takes the folder that clang reports here for ROCm's.
  if (line.has("-print-targets")) more.push_back("--rocm-path=" + driver.side.root.native());
  // Otherwise each pass would print a rule of its own.
  if (line.has("-M") || line.has("-MM")) more.emplace_back("--cuda-host-only");
  return driver.compile(line, more);
}

}  // namespace

Status run_compiler(const fs::path& root, Front front, Words arguments,
                    const std::function<void(const Words&)>& on_command) {
  Result<Side> side = load_side(root);
  if (!side) return side.error();
  Result<ClangLine> line = read_call(std::move(arguments), front);
  if (!line) return line.error();
  const bool is_emulated = side->targets.is_emulated();
  if (!is_emulated && std::ranges::count(line->targets, emulated_target) != 0) {
    return Error{"this hipcc builds for GPUs, and --offload-arch names the emulator",
                 "build under `crosswarp env --arch cpu`"};
  }

  Driver driver(std::move(*side), front, on_command);
  if (line->goal == Goal::link || line->goal == Goal::device_link) {
    return link_all(driver, std::move(*line));
  }
  if (is_emulated && line->goal != Goal::other && line->has_hip_source()) {
    return compile_each(driver, *line);
  }
  return pass_through(driver, *line);
}

}  // namespace crosswarp::stand_in_rocm
