// The shells' scripts only pass the words on to `crosswarp __complete`, which answers from the
// commands' own definitions.
#include <algorithm>
#include <memory>

#include "base/resources.h"
#include "commands.h"
#include "device/architecture.h"
#include "terminal.h"

namespace crosswarp::cli {
namespace {

/// A word, and what it means.
using Offers = std::vector<std::pair<std::string, std::string>>;

Offers architecture_offers(std::span<const Architecture> among = architectures()) {
  Offers offers;
  for (const Architecture& each : among) offers.emplace_back(each.name, products_of(each));
  return offers;
}

Offers option_offers(const CLI::App& command) {
  Offers offers;
  for (const CLI::Option* option : command.get_options()) {
    if (option->get_group().empty()) continue;
    for (const std::string& name : option->get_lnames())
      offers.emplace_back("--" + name, option->get_description());
    for (const std::string& name : option->get_snames())
      offers.emplace_back("-" + name, option->get_description());
  }
  return offers;
}

Offers operand_offers(const CLI::App& command) {
  Offers offers;
  for (const CLI::App* each : command.get_subcommands({})) {
    if (!each->get_group().empty()) offers.emplace_back(each->get_name(), each->get_description());
  }
  if (command.get_name() == "explain") {
    for (const FindingKind* kind : finding_kinds()) offers.emplace_back(kind->id, kind->title);
  } else if (command.get_name() == "device") {
    offers = architecture_offers(gpu_architectures());
  } else if (command.get_name() == "completions") {
    offers = {{"bash", ""}, {"zsh", ""}, {"fish", ""}};
  }
  return offers;
}

/// The last of `words` is the one being typed.
Offers offers_for(const CLI::App& app, const std::vector<std::string>& words) {
  const CLI::App* command = &app;
  const CLI::Option* waiting = nullptr;
  for (size_t i = 0; i + 1 < words.size(); ++i) {
    if (words[i] == "--") return {};
    if (words[i] == "=") continue;  // bash splits --arch=gfx942 into three words.
    const bool is_value = waiting != nullptr;
    waiting = words[i].starts_with('-') ? command->get_option_no_throw(words[i]) : nullptr;
    if (waiting != nullptr && waiting->get_items_expected_max() == 0) waiting = nullptr;
    for (const CLI::App* each : command->get_subcommands({})) {
      if (!is_value && each->get_name() == words[i]) command = each;
    }
  }
  if (waiting != nullptr) return waiting->check_lname("arch") ? architecture_offers() : Offers{};
  return words.back().starts_with('-') ? option_offers(*command) : operand_offers(*command);
}

int complete(const std::vector<std::string>& words) {
  if (words.empty()) return exit_done;
  CLI::App app;
  int unused_status = exit_done;
  add_every_command(app, unused_status);
  for (const auto& [word, meaning] : offers_for(app, words)) {
    if (!word.starts_with(words.back())) continue;
    print_result(word);
    print_result(meaning.empty() ? "\n" : '\t' + meaning + '\n');
  }
  return exit_done;
}

void add_completions_command(CLI::App& app, int& /*status*/) {
  const auto shell = std::make_shared<std::string>();
  CLI::App& command = *app.add_subcommand("completions", "Print a shell's completion script");
  command.add_option("SHELL", *shell, "bash, zsh or fish")
      ->required()
      ->check(CLI::IsMember({"bash", "zsh", "fish"}).description(""))
      ->type_name("");
  command.callback([shell] { print_result(resource("cli/completions/crosswarp." + *shell)); });
}

const Subcommand completions_subcommand("completions", add_completions_command);
const ForeignCommand complete_command("__complete", "", complete);

}  // namespace
}  // namespace crosswarp::cli
