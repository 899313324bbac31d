#include "commands.h"
#include "env/host_compilers.h"
#include "nvcc/nvcc.h"
#include "terminal.h"

namespace crosswarp::cli {
namespace {

Console compiler_console() {
  return {print_result, print_diagnostic, [](const Finding& finding) {
            print_diagnostic(render(finding, "", diagnostic_colour()));
          }};
}

int nvcc_main(const std::vector<std::string>& arguments) {
  const Result<int> status = run_nvcc(arguments, compiler_console());
  return status ? *status : fail(status.error());
}

int host_compiler_main(const std::vector<std::string>& arguments) {
  const Result<int> status = run_host_compiler(arguments, compiler_console());
  return status ? *status : fail(status.error());
}

const ForeignCommand nvcc_command("nvcc", "Take nvcc's command line, and build for AMD GPUs",
                                  nvcc_main);
const ForeignCommand wrapped_compiler(host_compiler_command, "", host_compiler_main);

}  // namespace
}  // namespace crosswarp::cli
