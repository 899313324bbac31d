#include "port/check/unit_compiler.h"

#include <fmt/core.h>
#include <sys/stat.h>

#include "base/hash.h"
#include "base/process.h"
#include "base/text.h"
#include "port/check/cache.h"
#include "port/check/causes.h"
#include "port/check/utf8_overlay.h"
#include "port/rules/unsupported.h"

namespace crosswarp {
namespace {

struct Run {
  ProcessOutcome outcome;
  std::optional<std::string> header_list;  ///< Absent if the compiler wrote none.
};

Result<Run> run_compiler(Command command, const CompileUnit& unit) {
  const Result<TemporaryFolder> scratch = TemporaryFolder::create();
  if (!scratch) return scratch.error();
  std::vector<std::string>& arguments = command.arguments;
  if (!unit.utf16_files.empty()) {
    const Result<fs::path> overlay =
        write_utf8_overlay(command.folder, unit.utf16_files, scratch->path());
    if (!overlay) return overlay.error();
    arguments.insert(arguments.end(), {"-ivfsoverlay", *overlay});
  }
  // The host pass overwrites the device pass's -MD file, and an error deletes it. This list is
  // appended to by both passes, and survives.
  const fs::path header_list = scratch->path() / "headers";
  arguments.insert(arguments.end(),
                   {"-Xclang", "-header-include-file", "-Xclang", header_list, "-Xclang",
                    "-sys-header-deps", "-c", "./" + unit.file, "-o", scratch->path() / "unit.o"});
  Result<ProcessOutcome> outcome = run_process(command);
  if (!outcome) return outcome.error();
  Result<std::string> headers = read_file(header_list);
  return Run{std::move(*outcome), headers ? std::optional(std::move(*headers)) : std::nullopt};
}

Inputs inputs_of(const CompileUnit& unit, std::string_view header_list,
                 const std::vector<CompilerError>& errors) {
  Inputs inputs = listed_inputs("./" + unit.file, header_list);
  for (const CompilerError& error : errors) {
    const std::string_view header = missing_header(error);
    if (!header.empty()) inputs.missing_headers.emplace_back(header);
  }
  return inputs;
}

/// The first error that is about no line of code and has one of `phrases`.
const CompilerError* find_general(const std::vector<CompilerError>& errors,
                                  std::initializer_list<std::string_view> phrases) {
  for (const CompilerError& error : errors) {
    for (const std::string_view phrase : phrases) {
      if (error.place.file.empty() && contains(error.message, phrase)) return &error;
    }
  }
  return nullptr;
}

std::string breakdown_of(const ProcessOutcome& outcome, const std::vector<CompilerError>& errors) {
  if (outcome.succeeded()) return {};
  if (outcome.timed_out) return "the compiler ran out of time; --timeout gives it more";
  const CompilerError* trouble =
      find_general(errors, {"unable to execute command", "error in backend", "No space left",
                            "unable to open output", "unable to make temporary", "out of memory"});
  if (trouble != nullptr) return "the compiler stopped: " + trouble->message;
  if (outcome.exit_status == 1 && !errors.empty() &&
      !contains(outcome.output, "failed due to signal")) {
    return {};
  }
  std::string_view output = trim(outcome.output);
  const std::string_view said = take_until(output, '\n').substr(0, 200);
  return fmt::format("the compiler {}{}{}", outcome.ending(), said.empty() ? "" : ": ", said);
}

/// Whether the verdict follows from the inputs alone, and not from permissions or the like.
bool is_repeatable(const Compilation& compilation) {
  const auto is_about_code = [](const CompilerError& error) {
    return !error.message.starts_with("cannot open file") &&
           (!error.place.file.empty() || !undefined_symbol(error).empty());
  };
  return compilation.breakdown.empty() &&
         std::all_of(compilation.errors.begin(), compilation.errors.end(), is_about_code);
}

/// No other unit will define what belongs to a vendor's device library.
bool may_be_defined_elsewhere(const CompilerError& error) {
  const std::string_view symbol = undefined_symbol(error);
  return !symbol.empty() && !symbol.starts_with("__nv") && !symbol.starts_with("__oc");
}

bool is_from_code_generation(const CompilerError& error) {
  const FindingKind* kind = finding_for(error).kind;
  return kind == &compile_asm || kind == &compile_resources || kind == &shared_memory_limit;
}

}  // namespace

UnitCompiler::UnitCompiler(const Toolchain& toolchain, CompilerFacts facts,
                           const fs::path& ported_root, std::chrono::seconds timeout)
    : toolchain_(toolchain),
      facts_(std::move(facts)),
      root_(ported_root),
      timeout_(timeout),
      hasher_(ported_root) {
  clock_gettime(CLOCK_REALTIME, &started_);
}

bool UnitCompiler::changed_during_check(const Inputs& inputs) const {
  return std::any_of(inputs.files.begin(), inputs.files.end(), [&](const std::string& file) {
    struct stat status{};
    return stat((root_ / file).c_str(), &status) != 0 ||
           std::pair(status.st_ctim.tv_sec, status.st_ctim.tv_nsec) >
               std::pair(started_.tv_sec, started_.tv_nsec);
  });
}

Result<Compilation> UnitCompiler::run_cached(const CompileUnit& unit, const UnitFlags& flags,
                                             const std::vector<std::string>& target_arguments) {
  Command command{.arguments = toolchain_.command(),
                  .folder = root_,
                  .timeout = timeout_,
                  .hears_terminal = true};
  std::vector<std::string>& arguments = command.arguments;
  arguments.insert(arguments.end(), target_arguments.begin(), target_arguments.end());
  arguments.insert(arguments.end(), flags.arguments.begin(), flags.arguments.end());
  // With spell checking, clang carries on as if its guess were right and reports what follows.
  arguments.insert(arguments.end(),
                   {"-w", "-fno-caret-diagnostics", "-fno-color-diagnostics", "-fno-spell-checking",
                    "-fdiagnostics-show-note-include-stack", "-fno-crash-diagnostics"});

  uint64_t key = hash_bytes(unit.file, facts_.identity ^ hasher_.content_hash(unit.file));
  for (const std::string& word : arguments) key = hash_bytes(word, key);
  for (const std::string& file : unit.utf16_files) key = hash_bytes(file, key);
  std::vector<std::string> folders = flags.search_folders;
  folders.insert(folders.end(), facts_.system_folders.begin(), facts_.system_folders.end());

  const std::optional<CacheEntry> entry = load_cache_entry(key);
  if (entry && entry->state_hash == hasher_.state_hash(entry->inputs, folders)) {
    return Compilation{.errors = parse_errors(entry->succeeded ? "" : entry->output),
                       .cached = true};
  }

  const Result<Run> run = run_compiler(command, unit);
  if (!run) return run.error();
  const auto& [outcome, header_list] = *run;
  Compilation compilation{parse_errors(outcome.succeeded() ? "" : outcome.output)};
  const CompilerError* unusable = find_general(
      compilation.errors, {"invalid target ID", "unsupported HIP gpu architecture",
                           "cannot find ROCm device library", "cannot find HIP runtime"});
  if (unusable != nullptr) {
    return Error{fmt::format("cannot check with {}: {}", toolchain_.description, unusable->message),
                 "choose another --arch, or a ROCm that supports this one"};
  }
  compilation.breakdown = breakdown_of(outcome, compilation.errors);
  if (header_list && is_repeatable(compilation)) {
    const Inputs inputs = inputs_of(unit, *header_list, compilation.errors);
    const uint64_t state = hasher_.state_hash(inputs, folders);
    if (!changed_during_check(inputs)) {
      store_cache_entry(key, {state, outcome.succeeded(), inputs, outcome.output});
    }
  }
  return compilation;
}

Result<Compilation> UnitCompiler::compile(const CompileUnit& unit, const UnitFlags& flags,
                                          const std::string& arch) {
  if (!unit.is_device_code) return run_cached(unit, flags, {});
  // Unoptimised device code keeps dead branches and uses stack that a real build would not.
  std::vector<std::string> target{"--offload-arch=" + arch, "-O1"};
  // -fgpu-rdc stops at bitcode, short of inline assembly and resource limits, so it comes second
  // even where the build asks for it.
  Result<Compilation> whole = run_cached(unit, flags, target);
  if (!whole || whole->errors.empty() || !whole->breakdown.empty()) return whole;
  const std::vector<CompilerError>& errors = whole->errors;
  const bool lacks_symbols = std::all_of(errors.begin(), errors.end(), may_be_defined_elsewhere);
  const bool rdc_may_differ = flags.wants_rdc && !errors.front().place.file.empty() &&
                              std::none_of(errors.begin(), errors.end(), is_from_code_generation);
  if (!lacks_symbols && !rdc_may_differ) return whole;

  target.emplace_back("-fgpu-rdc");
  Result<Compilation> relocatable = run_cached(unit, flags, target);
  if (!relocatable) return relocatable;
  relocatable->cached = relocatable->cached && whole->cached;
  if (!flags.wants_rdc) relocatable->rdc_symbol = undefined_symbol(errors.front());
  return relocatable;
}

}  // namespace crosswarp
