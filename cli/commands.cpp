#include "commands.h"

#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <filesystem>
#include <map>

#include "base/files.h"
#include "base/missing_part.h"
#include "crosswarp/release.h"
#include "terminal.h"

namespace crosswarp::cli {
namespace {

template <class Kind>
std::map<std::string_view, const Kind*>& registry() {
  static std::map<std::string_view, const Kind*> commands;
  return commands;
}

template <class Kind>
const Kind* registered(std::string_view name) {
  const auto found = registry<Kind>().find(name);
  return found == registry<Kind>().end() ? nullptr : found->second;
}

std::vector<std::string>& arguments_set_aside() {
  static std::vector<std::string> arguments;
  return arguments;
}

int parse_and_run(std::vector<std::string> arguments) {
  CLI::App app("Takes code built for CUDA and makes it work on AMD GPUs too.", "crosswarp");
  app.set_version_flag("--version", "crosswarp " + std::string(version()));
  app.require_subcommand(0, 1);
  int status = exit_done;
  const auto* named = arguments.empty() ? nullptr : registered<Subcommand>(arguments.front());
  if (named == nullptr) {
    add_every_command(app, status);
  } else {
    const auto dashes = std::ranges::find(arguments, "--");
    if (named->rest == Subcommand::Rest::set_aside && dashes != arguments.end()) {
      arguments_set_aside().assign(dashes + 1, arguments.end());
      arguments.erase(dashes, arguments.end());
    }
    named->add(app, status);
  }
  try {
    std::ranges::reverse(arguments);  // CLI11 takes them from the back.
    app.parse(arguments);
  } catch (const CLI::Success& request) {
    return app.exit(request);
  } catch (const CLI::ParseError& error) {
    const auto commands = app.get_subcommands();
    const std::string command = commands.empty() ? "" : commands.front()->get_name() + " ";
    return fail({error.what(), "see `crosswarp " + command + "--help`"});
  }
  if (!app.get_subcommands().empty()) return status;
  print_diagnostic(app.help());
  return exit_unusable;
}

}  // namespace

Subcommand::Subcommand(std::string_view command_name, Add adder, Rest after_dashes) noexcept
    : name(command_name), add(adder), rest(after_dashes) {
  registry<Subcommand>().emplace(name, this);
}

ForeignCommand::ForeignCommand(std::string_view command_name, std::string_view one_line,
                               Run runner) noexcept
    : name(command_name), summary(one_line), run(runner) {
  registry<ForeignCommand>().emplace(name, this);
}

const std::vector<std::string>& arguments_after_dashes() { return arguments_set_aside(); }

Error replace_process(const std::string& program, std::vector<std::string> command) {
  std::vector<char*> words(command.size() + 1);
  for (size_t i = 0; i < command.size(); ++i) words[i] = command[i].data();
  execvp(program.c_str(), words.data());
  return file_error("run", program, errno);
}

void add_every_command(CLI::App& app, int& status) {
  for (const auto& [name, command] : registry<Subcommand>()) command->add(app, status);
  for (const auto& [name, command] : registry<ForeignCommand>()) {
    if (command->summary.empty()) continue;
    app.add_subcommand(std::string(name), std::string(command->summary));
  }
}

int dispatch(std::vector<std::string> arguments) {
  if (arguments.empty()) return parse_and_run({});
  const std::string called = std::filesystem::path(arguments.front()).filename();
  arguments.erase(arguments.begin());
  if (const auto* link = registered<ForeignCommand>(called)) return link->run(arguments);
  if (!arguments.empty()) {
    if (const auto* foreign = registered<ForeignCommand>(arguments.front())) {
      return foreign->run({arguments.begin() + 1, arguments.end()});
    }
    const std::string& name = arguments.front();
    if (!reads_binaries() && (name == "doctor" || name == "inspect" || name == "exec")) {
      return fail(missing_binary_part(name));
    }
  }
  return parse_and_run(std::move(arguments));
}

}  // namespace crosswarp::cli
