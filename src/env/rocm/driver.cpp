#include "env/rocm/driver.h"

#include <fmt/core.h>

#include <cctype>

#include "base/text.h"
#include "emulate/execute.h"

namespace crosswarp::stand_in_rocm {
namespace {

/// Linux takes about 2 MiB of arguments, and a build uses a response file because it has more.
constexpr size_t longest_command_bytes = size_t{128} << 10;

std::string response_file_of(std::span<const std::string> words) {
  std::string text;
  for (const std::string& word : words) {
    for (const char c : word) {
      if (contains(" \t\r\n\\'\"", {&c, 1})) text += '\\';
      text += c;
    }
    text += '\n';
  }
  return text;
}

bool defines_platform(const ClangLine& line) {
  return std::ranges::any_of(line.arguments, [](const Argument& argument) {
    return contains(argument.words.back(), "__HIP_PLATFORM_");
  });
}

}  // namespace

Driver::Driver(Side loaded, Front front, std::function<void(const Words&)> on_command)
    : side(std::move(loaded)), front_(front), on_command_(std::move(on_command)) {}

Status Driver::run(const Words& command) {
  if (on_command_) on_command_(command);
  Execution execution{command.front(), command};
  if (join(command, " ").size() > longest_command_bytes) {
    const Result<fs::path> file =
        scratch_file("arguments", response_file_of(std::span(command).subspan(1)));
    if (!file) return file.error();
    execution.arguments = {command.front(), "@" + file->native()};
  }
  const Result<ProcessOutcome> outcome = execute(execution);
  if (!outcome) return outcome.error();
  if (outcome->signal == 0) return outcome->exit_status;
  return Error{fmt::format("{} {}", command.front(), outcome->ending()),
               "if it ran out of memory, run fewer jobs at once"};
}

Status Driver::compile(const ClangLine& line, const Words& more) {
  Words command = side.compiler;
  append(command, {"--start-no-unused-arguments", "-x", "none",
                   front_ == Front::c ? "--driver-mode=gcc" : "--driver-mode=g++"});
  if (front_ == Front::hipcc) {
    if (!line.has_starting("-O")) command.emplace_back("-O3");
    if (!defines_platform(line)) command.emplace_back("-D__HIP_PLATFORM_AMD__=1");
  }
  const bool keeps_targets = !line.targets.empty() && !side.targets.is_emulated();
  for (const std::string& target : keeps_targets ? line.targets : side.targets.gpu_names()) {
    command.push_back("--offload-arch=" + target);
  }
  if (line.is_relocatable) command.emplace_back("-fgpu-rdc");
  command.emplace_back("--end-no-unused-arguments");
  append(command, line.words());
  append(command, {"--start-no-unused-arguments", "-isystem", side.root / "include"});
  append(command, more);
  command.emplace_back("--end-no-unused-arguments");
  return run(command);
}

Status Driver::assemble(std::string_view text, const Words& objects, const std::string& output) {
  Words command = side.compiler;
  append(command, {"-w", "-Qunused-arguments", "-x", "none"});
  append(command, objects);
  if (!text.empty()) {
    const Result<fs::path> source =
        scratch_file("part.s", fmt::format("{}.section .note.GNU-stack,\"\",%progbits\n", text));
    if (!source) return source.error();
    command.push_back(*source);
  }
  append(command, objects.empty() ? Words{"-c"} : Words{"-r", "-nostdlib", "-fuse-ld=lld"});
  append(command, {"-o", output});
  return run(command);
}

Result<fs::path> Driver::scratch_path(std::string_view name) {
  if (!scratch_) {
    Result<TemporaryFolder> folder = TemporaryFolder::create();
    if (!folder) return folder.error();
    scratch_.emplace(std::move(*folder));
  }
  return scratch_->path() / fmt::format("{}-{}", ++scratch_count_, name);
}

Result<fs::path> Driver::scratch_file(std::string_view name, std::string_view bytes) {
  Result<fs::path> path = scratch_path(name);
  if (!path) return path;
  if (const Result<> written = write_file(*path, bytes, 0644, Placement::direct); !written) {
    return written.error();
  }
  return path;
}

std::string string_literal(std::string_view text) {
  std::string literal = "\"";
  for (const unsigned char c : text) {
    const bool is_plain = std::isalnum(c) != 0 || c == '/' || c == ' ' || c == '.';
    literal += is_plain ? std::string(1, static_cast<char>(c)) : fmt::format("\\{:03o}", c);
  }
  return literal + '"';
}

std::string include_file(const fs::path& file) {
  // ccache refuses any source that spells this directive whole.
  return fmt::format(".{} {}", "incbin", string_literal(file.native()));
}

}  // namespace crosswarp::stand_in_rocm
