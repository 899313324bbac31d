#include <cstdio>
#include <cstdlib>

#include "graph/plan/state.h"

namespace crosswarp::graph {
namespace plan {
namespace {

thread_local std::string last_failure;

FILE* log_file() {
  static FILE* const file = []() -> FILE* {
    const char* level = std::getenv("CUDNN_FRONTEND_LOG_INFO");
    const char* path = std::getenv("CUDNN_FRONTEND_LOG_FILE");
    if (!level || !path || std::string_view(level) == "0") return nullptr;
    if (std::string_view(path) == "stdout") return stdout;
    return std::string_view(path) == "stderr" ? stderr : std::fopen(path, "ae");
  }();
  return file;
}

}  // namespace

bool is_logging() { return log_file() != nullptr; }

void write_log(std::string_view text) {
  if (!is_logging()) return;
  std::fprintf(log_file(), "[cudnn_frontend] %.*s\n", static_cast<int>(text.size()), text.data());
  std::fflush(log_file());
}

Failure reported(Failure failure) {
  last_failure = failure.message;
  write_log("ERROR: " + failure.message);
  return failure;
}

}  // namespace plan

std::string last_error() { return plan::last_failure; }

}  // namespace crosswarp::graph
