// What the scripts in a stand-in ROCm call: `crosswarp rocm-compiler ROOT NAME ARGUMENTS...`.
#include "base/process.h"
#include "base/text.h"
#include "commands.h"
#include "env/rocm/driver.h"
#include "terminal.h"
#include "toolchain/words.h"

namespace crosswarp::cli {
namespace {

void print_hipcc_command(const std::vector<std::string>& command) {
  std::string line = "hipcc-cmd:";
  for (const std::string& word : command) line += " " + quote_word(word);
  print_diagnostic(line + "\n");
}

int run_rocm_compiler(const std::vector<std::string>& arguments) {
  using stand_in_rocm::Front;
  if (arguments.size() < 2) {
    return fail({"only a stand-in ROCm calls this", "use `crosswarp env -- hipcc ...`"});
  }
  const std::string& name = arguments[1];
  const Front front = name == "hipcc" ? Front::hipcc : name == "clang" ? Front::c : Front::cxx;
  const bool is_verbose =
      parse_unsigned(environment_variable("HIPCC_VERBOSE")).value_or(0) % 2 == 1;
  const Result<int> status =
      stand_in_rocm::run_compiler(arguments[0], front, {arguments.begin() + 2, arguments.end()},
                                  is_verbose ? print_hipcc_command : nullptr);
  return status ? *status : fail(status.error());
}

const ForeignCommand rocm_compiler_command("rocm-compiler", "", run_rocm_compiler);

}  // namespace
}  // namespace crosswarp::cli
