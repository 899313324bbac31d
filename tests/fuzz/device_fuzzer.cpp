#include <cstdlib>

#include "device_properties.h"

extern "C" int LLVMFuzzerTestOneInput(const char* data, size_t size) {
  if (!crosswarp::properties::device_inputs_are_read_safely({data, size}).empty()) std::abort();
  return 0;
}
