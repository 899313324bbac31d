#include <cstdlib>

#include "package_properties.h"

extern "C" int LLVMFuzzerTestOneInput(const char* data, size_t size) {
  if (!crosswarp::properties::package_records_are_read_safely({data, size}).empty()) std::abort();
  return 0;
}
