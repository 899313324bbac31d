// What `crosswarp run` tells an emulated program, through its environment. A program that was
// built under `crosswarp env` runs alone, and tells the runtime itself.
#pragma once

#include <string>

namespace crosswarp::hip_cpu {

struct Settings {
  unsigned wave_size = 64;  ///< Counts only for a program without device code.
  bool memcheck = false;
  bool reverse = false;
  std::string trace_file;  ///< Where to record memory around each launch; empty for nowhere.
  int device_count = 1;
  std::string server;  ///< The crosswarp program, and the session to pass to it: see fields.h.
  std::string session;
};

const Settings& settings();

}  // namespace crosswarp::hip_cpu
