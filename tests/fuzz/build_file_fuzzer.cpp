#include <cstdio>
#include <cstdlib>

#include "build_file_properties.h"

extern "C" int LLVMFuzzerTestOneInput(const char* data, size_t size) {
  for (const char* name : {"Makefile", "CMakeLists.txt"}) {
    const std::string fault = crosswarp::properties::build_file_edits_apply(name, {data, size});
    if (fault.empty()) continue;
    std::fprintf(stderr, "%s: %s\n", name, fault.c_str());
    std::abort();
  }
  return 0;
}
