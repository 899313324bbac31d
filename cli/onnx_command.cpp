// ONNX Runtime is installed as a Python package, so this command hands over to ours.
#include <unistd.h>

#include "base/process.h"
#include "commands.h"
#include "terminal.h"

namespace crosswarp::cli {
namespace {

/// Its first argument is where a build folder has the package. The working folder is not searched.
constexpr const char* onnx_starter = R"(
import signal, sys
signal.signal(signal.SIGINT, signal.SIG_DFL)
signal.signal(signal.SIGPIPE, signal.SIG_DFL)
sys.path[:] = [*filter(None, sys.path), sys.argv[1]]
try:
    from crosswarp._onnx_command import main
except ImportError:
    print(f"error: {sys.executable} lacks crosswarp's Python package, which this command needs",
          "  help: pip install crosswarp's wheel and onnxruntime, or set CROSSWARP_PYTHON to a "
          "Python that has them", sep="\n", file=sys.stderr)
    sys.exit(2)
sys.exit(main(sys.argv[2:]))
)";

/// That of the environment or build folder that holds this program, or else the first on PATH.
fs::path python_for_onnx(const fs::path& prefix) {
  if (std::string named = environment_variable("CROSSWARP_PYTHON"); !named.empty()) return named;
  const bool is_environment = access((prefix / "pyvenv.cfg").c_str(), F_OK) == 0 ||
                              access((prefix / "conda-meta").c_str(), F_OK) == 0;
  const fs::path own = prefix / (is_environment ? "bin/python" : "venv/bin/python");
  return access(own.c_str(), X_OK) == 0 ? own : "python3";
}

int run_onnx(const CLI::App& command) {
  const fs::path prefix = own_program().parent_path().parent_path();
  std::vector<std::string> arguments{python_for_onnx(prefix), "-c", onnx_starter,
                                     prefix / "python"};
  for (const CLI::Option* option : command.get_options()) {
    const std::string name = option->get_lnames().empty() ? "model" : option->get_lnames().front();
    for (const std::string& value : option->results()) {
      arguments.push_back(name + '=');
      arguments.back() += value;
    }
  }
  Error error = replace_process(arguments.front(), arguments);
  error.help = "install Python 3.10 or later, or set CROSSWARP_PYTHON to its path";
  return fail(error);
}

void add_onnx_command(CLI::App& app, int& status) {
  CLI::App* command = app.add_subcommand(
      "onnx", "Show what our ONNX Runtime provider takes of a model, then check and time it");
  const auto add = [&](const char* name, const char* type, const char* description) {
    return command->add_option(name)->description(description)->type_name(type);
  };
  const auto add_repeated = [&](const char* name, const char* type, const char* description) {
    add(name, type, description)->multi_option_policy(CLI::MultiOptionPolicy::TakeAll);
  };
  const CLI::Validator count = CLI::Range(0U, 1U << 30U).description("");
  const CLI::Validator amount = CLI::Range(0.0, 1e9).description("");
  add("MODEL", "", "A .onnx file")->required();
  add_repeated("--shape", "NAME=SIZES",
               "An input's dims, as x=1,3,224,224, or a dim's, as batch=8");
  add_repeated("--input", "NAME=FILE", "An input's value, from a .npy file");
  add("--seed", "N", "For the inputs that are made up (default 0)")->check(count);
  add("--backend", "NAME", "cudnn, nvrtc, hip, emulator, cpu or reference");
  add("--precision", "NAME", "f32 (the default) or bf16");
  add("--threads", "N", "For both providers (default: every core)")->check(count);
  add("--tolerance", "X", "The error allowed (default 1e-3, or 5e-2 in bf16)")->check(amount);
  add("--seconds", "X", "How long to time them; 0 does not (default 2)")->check(amount);
  command->add_flag("--no-run")->description("Only show which nodes are taken");
  command->add_flag("-v,--verbose")->description("Name every node");
  command->add_flag("--json")->description("Print the report as JSON");
  command->callback([command, &status] { status = run_onnx(*command); });
}

const Subcommand onnx_subcommand("onnx", add_onnx_command);

}  // namespace
}  // namespace crosswarp::cli
