#include <cstdio>
#include <cstdlib>

#include "hipify/hipify_properties.h"

extern "C" int LLVMFuzzerTestOneInput(const char* data, size_t size) {
  const std::string fault =
      crosswarp::properties::hipify_keeps_lines_and_finishes_launches({data, size});
  if (fault.empty()) return 0;
  std::fprintf(stderr, "%s\n", fault.c_str());
  std::abort();
}
