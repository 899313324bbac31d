#include "api/settings.h"

#include "api/fields.h"
#include "api/protocol.h"
#include "base/process.h"
#include "base/text.h"

namespace crosswarp::hip_cpu {
namespace {

/// All zero until `crosswarp_built_for` is called.
struct BuiltFor {
  unsigned wave_size;
  bool memcheck;
  const char* server;
  const char* session;
} built_for;

Settings read_settings() {
  Settings read{
      environment_variable(wave_variable) == "32" ? 32U : 64U,
      environment_variable(memcheck_variable) == "1",
      environment_variable(reverse_variable) == "1",
      environment_variable(trace_variable),
      static_cast<int>(parse_unsigned(environment_variable(devices_variable)).value_or(1)),
      environment_variable(server_variable),
      environment_variable(session_variable)};
  if (built_for.wave_size == 0) return read;
  read.wave_size = built_for.wave_size;
  read.memcheck |= built_for.memcheck;
  read.server = built_for.server;
  read.session = built_for.session;
  return read;
}

}  // namespace

const Settings& settings() {
  static const Settings& read = *new Settings(read_settings());
  return read;
}

/// Called before any other function, by runtime/toolkit/rocm/built_for.c. The first call counts.
extern "C" [[gnu::visibility("default")]] void crosswarp_built_for(unsigned wave_size, int memcheck,
                                                                   const char* server,
                                                                   const char* session) {
  built_for = {wave_size, memcheck != 0, server, session};
  settings();
}

}  // namespace crosswarp::hip_cpu
