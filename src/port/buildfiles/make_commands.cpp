#include "port/buildfiles/make_commands.h"

#include <fmt/core.h>

#include "base/text.h"
#include "port/buildfiles/build_names.h"
#include "port/buildfiles/compiler_arguments.h"
#include "port/buildfiles/word_port.h"

namespace crosswarp {
namespace {

std::string_view text_of(MakeWords words) { return from_to(words.front(), words.back()); }

/// The value of the -o among `words`; empty if there is none.
std::string_view output_among(MakeWords words) {
  for (size_t i = 0; i < words.size(); ++i) {
    const NvccFlag flag = match_flag(words[i], i + 1 < words.size() ? words[i + 1] : "");
    if (flag.option != nullptr && flag.option->name == "-o") return flag.value;
  }
  return {};
}

}  // namespace

struct MakeCommands::Call {
  const Makefile& makefile;
  BuildFile& file;
  const ShellCommand& command;
  const MakeLine* rule;
  CompilerArguments arguments;
  UnitNeeds needs;
  /// The words that stand for sources, objects and archives.
  std::vector<std::string_view> input_words;
};

MakeCommands::MakeCommands(const MakeScope& scope, const MakeTree& tree)
    : scope_(scope), tree_(tree) {
  for (const Makefile* makefile : scope.files) {
    for (const MakeLine& line : makefile->lines) {
      if (line.kind != MakeLineKind::recipe) continue;
      const std::vector<std::string_view> words = make_words(line.value);
      for (const ShellCommand& command : scope.commands(words)) {
        if (!command.compilers.nvcc) continue;
        const CompilerArguments given(scope.expand(text_of(command.words), &line), scope);
        runs_nvcc_ = true;
        link_needs_.rdc |= given.has_any({"-dc", "-rdc=true"});
        link_needs_.openmp |= given.has_openmp && !given.is_link();
      }
    }
  }
}

MakeCommands::Call MakeCommands::read(const Makefile& makefile, const ShellCommand& command,
                                      const MakeLine* rule) const {
  const std::string_view text = text_of(command.words.subspan(command.program));
  Call call{makefile, *makefile.file, command, rule, {scope_.expand(text, rule), scope_}};
  for (const std::string_view input : call.arguments.inputs) {
    if (is_unit(input)) call.needs.add(tree_.units.named(input, scope_.folder()));
  }
  const MakeWords words = command.arguments();
  for (size_t i = 0; i < words.size(); ++i) {
    if (words[i].starts_with('-')) {
      if (match_flag(words[i], i + 1 < words.size() ? words[i + 1] : "").uses_next) ++i;
    } else if (const CompilerArguments own(scope_.expand(words[i], rule), scope_);
               own.has_units() || own.has_objects()) {
      call.input_words.push_back(words[i]);
    }
  }
  return call;
}

/// What a link by hipcc must be told about objects that were compiled earlier.
std::string MakeCommands::link_flags(const Call& call) const {
  const CompilerArguments& given = call.arguments;
  if (!given.is_link()) return "";
  const bool takes_objects = given.has_objects() || !given.has_units();
  const bool takes_relocatable_library =
      std::ranges::any_of(given.inputs, [&](std::string_view input) {
        return tree_.relocatable_libraries.contains(std::string(last_part(input)));
      });
  std::string flags;
  if ((link_needs_.rdc && takes_objects) || takes_relocatable_library) flags += " -fgpu-rdc";
  if (link_needs_.openmp && takes_objects && !(given.has_openmp && call.command.compilers.nvcc))
    flags += " -fopenmp";
  if (call.file.links_graph_library) flags += " $(CROSSWARP_GRAPH_LDFLAGS)";
  return flags;
}

/// -lib and -dlink, where they stand in the command itself and it has only objects.
bool MakeCommands::port_step(const Call& call) const {
  const MakeWords words = call.command.arguments();
  const auto has = [&](std::string_view name) {
    return std::ranges::any_of(words, [&](std::string_view w) { return flag_name(w) == name; });
  };
  const std::string_view output = output_among(words);
  if (output.empty() || call.arguments.has_units()) return false;
  const std::string_view whole = from_to(call.command.name(), words.back());
  if (has("-dlink")) {
    call.file.replace(whole, fmt::format("$(CROSSWARP_EMPTY_OBJECT) -o {}", output));
    return true;
  }
  if (!has("-lib") || call.input_words.empty()) return false;
  std::string inputs;
  for (const std::string_view word : call.input_words) inputs += fmt::format(" {}", word);
  call.file.replace(whole, fmt::format("$(AR) rcs {} $(filter %.o,{})", output, inputs.substr(1)));
  return true;
}

/// After a source file, hipcc takes objects for sources too.
void MakeCommands::mark_inputs(const Call& call) const {
  const std::vector<std::string_view>& inputs = call.arguments.inputs;
  const bool ends_in_c =
      call.arguments.has(FileRole::c_unit) && call.arguments.has(FileRole::cuda_unit);
  if (!ends_in_c &&
      std::none_of(std::ranges::find_if(inputs, is_unit), inputs.end(), is_linker_input)) {
    return;
  }
  for (const std::string_view word : call.input_words) {
    call.file.insert_before(word, "$(call crosswarp_inputs,");
    call.file.insert_after(word, ")");
  }
}

void MakeCommands::port_nvcc(const Call& call) const {
  const CompilerArguments& given = call.arguments;
  const std::string_view program = call.command.name();
  const std::string_view last = call.command.words.back();
  const bool names_language = given.has_any({"-x", "-x=cu"}) || call.needs.hip_compiler;
  std::string added = link_flags(call);
  // nvcc hands a C++ file to the host compiler, where hipcc would compile it as HIP.
  // But only HIP's compile takes a choice of the default stream.
  if (given.has_only(FileRole::cpp_unit) && !names_language && !given.is_link() &&
      !given.has_any({"-default-stream", "-default-stream=per-thread"})) {
    added += " -x c++";
  }

  // A shared file's $(CC) may be nvcc in one build and gcc in the next.
  const std::string_view variable = sole_make_variable(program);
  const bool may_be_host = call.command.compilers.host ||
                           (call.makefile.is_included && is_build_name("host variable", variable) &&
                            scope_.is_set_elsewhere(variable, call.makefile));
  if (may_be_host) {
    call.file.insert_after(program, fmt::format(" $(call crosswarp_flags_for,{})", program));
    if (!added.empty())
      call.file.insert_after(program,
                             fmt::format(" $(if $(findstring hipcc,{}),{})", program, trim(added)));
  } else {
    call.file.insert_after(program, " $(CROSSWARP_FLAGS)" + added);
  }

  if (given.has_only(FileRole::c_unit) && !names_language && !may_be_host) {
    call.file.insert_after(
        last, fmt::format(" $(CROSSWARP_C_FLAGS){}", given.has_cxx_standard ? " -std=gnu17" : ""));
  } else if (given.has(FileRole::c_unit) && !names_language && given.has_cxx_standard) {
    call.file.report(build_step_kind, program, "hipcc does not take C files with a C++ standard",
                     "compile the C files in a command of their own");
  }
  if (!given.has_any({"-x", "-x=cu"})) mark_inputs(call);

  for (const std::string_view kind : {"-ptx", "-cubin", "-fatbin"}) {
    if (!given.flags.contains(kind) || given.flags.contains("-o") || call.input_words.size() != 1)
      continue;
    call.file.insert_after(
        last, fmt::format(" -o $(basename $(notdir {})).{}", call.input_words[0], kind.substr(1)));
  }
}

void MakeCommands::port_host(const Call& call) const {
  const CompilerArguments& given = call.arguments;
  const std::string_view program = call.command.name();
  const std::string for_link = link_flags(call);
  if (given.has(FileRole::cuda_unit) && !given.has_any({"-M", "-MM", "-E", "-x"})) {
    call.file.report(build_step_kind, program, "a compiler other than nvcc is given a .cu file",
                     "compile it with $(HIPCC) $(CROSSWARP_FLAGS)");
    return;
  }
  if (contains(for_link, "-fgpu-rdc") && given.links_cuda) {
    if (!call.command.compilers.has_wrapper && !given.has(FileRole::c_unit)) {
      call.file.replace(program, "$(HIPCC) $(CROSSWARP_FLAGS)" + for_link);
      mark_inputs(call);
      return;
    }
    call.file.report(build_step_kind, program, "only hipcc can link these objects",
                     fmt::format("link with $(HIPCC) $(CROSSWARP_FLAGS){}, and name the libraries "
                                 "that this compiler adds",
                                 for_link));
  }

  if (contains(for_link, "-fopenmp") && given.links_cuda)
    call.file.insert_after(call.command.words.back(), " $(CROSSWARP_OPENMP_LIBS)");

  const bool is_unknown =
      !call.needs.is_found && runs_nvcc_ && (given.has_units() || !given.is_link());
  std::string added;
  if (call.needs.headers || is_unknown || (given.names_toolkit && !given.is_link()))
    added += " $(CROSSWARP_CPPFLAGS)";
  if (given.is_link() && given.links_cuda &&
      (runs_nvcc_ || call.file.links_graph_library || given.names_toolkit || call.needs.headers ||
       tree_.units.below(scope_.folder()).headers)) {
    added += " $(CROSSWARP_LDFLAGS)";
  }
  if (call.needs.hip_compiler && !call.input_words.empty()) {
    call.file.replace(
        program, fmt::format("$(call crosswarp_compiler_for,{},{})", call.input_words[0], program));
  }
  if (!added.empty()) call.file.insert_after(program, added);
}

bool MakeCommands::port(const Makefile& makefile, const ShellCommand& command,
                        const MakeLine* rule) const {
  const auto is_ported = [](std::string_view word) {
    return contains(word, "$(CROSSWARP_") || word.starts_with("$(call crosswarp_");
  };
  const MakeWords words = command.arguments();
  if (words.empty() || is_ported(words[0]) || is_ported(command.name())) return false;
  // A variable that holds a whole command is ported where it is set.
  if (scope_.abbreviates_command(sole_make_variable(command.name()))) return false;

  const Call call = read(makefile, command, rule);
  if (call.arguments.inputs.empty() && !call.arguments.has_any({"-c", "-dc", "-o", "-M", "-MM"}))
    return false;
  if (command.compilers.nvcc && !command.compilers.host && port_step(call)) return true;
  if (command.compilers.nvcc) {
    port_nvcc(call);
  } else {
    port_host(call);
  }
  return false;
}

}  // namespace crosswarp
