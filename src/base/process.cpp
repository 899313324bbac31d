#include "base/process.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <poll.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <csignal>
#include <cstdlib>
#include <thread>

#include "base/text.h"

namespace crosswarp {
namespace {

using Clock = std::chrono::steady_clock;

constexpr size_t output_limit_bytes = size_t{16} << 20;

bool is_executable(const fs::path& path) {
  std::error_code ignored;
  return fs::is_regular_file(path, ignored) && access(path.c_str(), X_OK) == 0;
}

/// Ours, with PWD kept true: clang trusts it when it makes paths absolute.
std::vector<std::string> environment_in(const fs::path& folder) {
  std::vector<std::string> variables;
  for (char** each = environ; *each != nullptr; ++each) {
    if (folder.empty() || !std::string_view(*each).starts_with("PWD=")) {
      variables.emplace_back(*each);
    }
  }
  if (!folder.empty()) variables.push_back("PWD=" + real_path(folder).native());
  return variables;
}

std::vector<char*> as_c_array(std::vector<std::string>& words) {
  std::vector<char*> pointers(words.size() + 1);
  for (size_t i = 0; i < words.size(); ++i) pointers[i] = words[i].data();
  return pointers;
}

Result<pid_t> spawn(const fs::path& program, const Command& command, int output) {
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, output, STDOUT_FILENO);
  posix_spawn_file_actions_adddup2(&actions, output, STDERR_FILENO);
  posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
  if (!command.folder.empty()) {
    posix_spawn_file_actions_addchdir_np(&actions, command.folder.c_str());
  }
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  if (command.timeout.count() > 0 && !command.hears_terminal) {
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP);
  }

  std::vector<std::string> arguments = command.arguments;
  std::vector<std::string> variables = environment_in(command.folder);
  pid_t child = 0;
  const int error = posix_spawn(&child, program.c_str(), &actions, &attributes,
                                as_c_array(arguments).data(), as_c_array(variables).data());
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&actions);
  if (error != 0) return file_error("run", program.native(), error);
  return child;
}

/// False if `deadline` comes before the end of the output.
bool read_until(Clock::time_point deadline, int pipe, std::string& output) {
  std::array<char, 16384> buffer{};
  while (Clock::now() < deadline) {
    pollfd watched{pipe, POLLIN, 0};
    if (poll(&watched, 1, 100) <= 0) continue;
    const ssize_t count = read(pipe, buffer.data(), buffer.size());
    if (count == 0 || (count < 0 && errno != EINTR)) return true;
    if (count > 0 && output.size() < output_limit_bytes) output.append(buffer.data(), count);
  }
  return false;
}

/// False if `deadline` comes first. A program may close its output and go on running.
bool wait_until(Clock::time_point deadline, pid_t child, ProcessOutcome& outcome) {
  const int options = deadline == Clock::time_point::max() ? 0 : WNOHANG;
  while (Clock::now() < deadline) {
    int status = 0;
    const pid_t ended = waitpid(child, &status, options);
    if (ended == child && WIFEXITED(status)) outcome.exit_status = WEXITSTATUS(status);
    if (ended == child && WIFSIGNALED(status)) outcome.signal = WTERMSIG(status);
    if (ended == child || (ended < 0 && errno != EINTR)) return true;
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
  }
  return false;
}

/// A stopped process can neither start children nor collect them, so their ids stay theirs.
void end_with_descendants(pid_t process) {
  kill(process, SIGSTOP);
  const std::string parent_line = fmt::format("\nPPid:\t{}\n", process);
  std::error_code error;
  for (fs::directory_iterator each("/proc", error), end; !error && each != end;
       each.increment(error)) {
    const std::optional<uint64_t> other = parse_unsigned(each->path().filename().native());
    if (!other) continue;
    const Descriptor status(open((each->path() / "status").c_str(), O_RDONLY | O_CLOEXEC));
    std::array<char, 1024> start{};
    if (read(status.get(), start.data(), start.size() - 1) > 0 &&
        contains(start.data(), parent_line)) {
      end_with_descendants(static_cast<pid_t>(*other));
    }
  }
  kill(process, SIGKILL);
}

std::string_view last_lines(std::string_view text, size_t count) {
  size_t start = text.size();
  while (start > 0 && (text[start - 1] != '\n' || --count > 0)) --start;
  return text.substr(start);
}

}  // namespace

std::string ProcessOutcome::ending() const {
  if (timed_out) return "ran out of time";
  if (signal != 0) return fmt::format("was ended by signal {}", signal);
  return fmt::format("exited with status {}", exit_status);
}

Result<ProcessOutcome> run_process(const Command& command) {
  const std::string name = command.arguments.empty() ? "" : command.arguments.front();
  const fs::path program = find_program(name);
  if (program.empty()) {
    return Error{fmt::format("cannot run {}: there is no such executable", name),
                 "install it, or check its path and permissions"};
  }
  std::array<int, 2> ends{};
  if (pipe2(ends.data(), O_CLOEXEC) != 0) return file_error("run", name, errno);
  const Descriptor reader(ends[0]);
  Descriptor writer(ends[1]);
  const Result<pid_t> child = spawn(program, command, writer.get());
  if (!child) return child.error();
  writer.close();

  const Clock::time_point never = Clock::time_point::max();
  const Clock::time_point deadline =
      command.timeout.count() > 0 ? Clock::now() + command.timeout : never;
  ProcessOutcome outcome;
  if (!read_until(deadline, reader.get(), outcome.output) ||
      !wait_until(deadline, *child, outcome)) {
    if (command.hears_terminal) {
      end_with_descendants(*child);
    } else {
      kill(-*child, SIGKILL);
    }
    wait_until(never, *child, outcome);
    outcome.timed_out = true;
    outcome.exit_status = -1;
  }
  return outcome;
}

Result<std::string> run_successfully(const Command& command, std::string_view help) {
  Result<ProcessOutcome> outcome = run_process(command);
  if (!outcome) return Error{outcome.error().message, std::string(help)};
  if (outcome->succeeded()) return std::move(outcome->output);
  const std::string_view said = last_lines(trim(outcome->output), 8);
  return Error{fmt::format("{} {}{}{}", command.arguments.front(), outcome->ending(),
                           said.empty() ? "" : ":\n", to_utf8(said)),
               std::string(help)};
}

fs::path find_program(const fs::path& name) {
  std::error_code ignored;
  if (name.has_parent_path()) return is_executable(name) ? fs::absolute(name, ignored) : fs::path();
  const std::string folders = environment_variable("PATH");
  for (const std::string_view folder : split(folders, ':')) {
    if (const fs::path path = folder / name; is_executable(path)) {
      return fs::absolute(path, ignored);
    }
  }
  return {};
}

namespace {

fs::path& named_program() {
  static fs::path program = real_path("/proc/self/exe");
  return program;
}

}  // namespace

fs::path own_program() { return named_program(); }

void set_own_program(const fs::path& program) { named_program() = real_path(program); }

std::string environment_variable(const char* name) {
  const char* value = std::getenv(name);
  return value != nullptr ? value : "";
}

}  // namespace crosswarp
