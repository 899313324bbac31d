#include <cstdlib>

#include "binary/binary_properties.h"

extern "C" int LLVMFuzzerTestOneInput(const char* data, size_t size) {
  if (!crosswarp::properties::binaries_are_read_safely({data, size}).empty()) std::abort();
  return 0;
}
