#include "api/server.h"

#include "api/settings.h"
#include "api/stop.h"
#include "base/process.h"

namespace crosswarp::hip_cpu {
namespace {

template <class T>
T or_end_program(Result<T> result) {
  if (result) return std::move(*result);
  print_error(calling_line(), "run-time-code", result.error().message, result.error().help);
  end_program(exit_fault);
}

Result<Fields> exchange(const Fields& request) {
  const Result<TemporaryFolder> folder = TemporaryFolder::create();
  if (!folder) return folder.error();
  const std::string file = folder->path() / "request";
  if (const Result<> written = write_file(file, pack(request)); !written) return written.error();
  Result<ProcessOutcome> outcome =
      run_process({{settings().server, "serve", settings().session, file}});
  if (!outcome) return outcome.error();
  if (outcome->output.ends_with('\n')) outcome->output.pop_back();
  if (!outcome->output.empty()) print_diagnostic(outcome->output);
  const Result<std::string> bytes = read_file(file);
  std::optional<Fields> reply = outcome->succeeded() && bytes ? unpack(*bytes) : std::nullopt;
  if (reply) return std::move(*reply);
  return Error{"the code that the program asked for here could not be built", "see above"};
}

}  // namespace

Fields ask_server(const Fields& request) {
  if (settings().server.empty()) {
    stop_unsupported("compiling or loading code outside `crosswarp run` and `crosswarp env`");
  }
  return or_end_program(exchange(request));
}

}  // namespace crosswarp::hip_cpu
