#include <cstdlib>

#include "link_input_properties.h"

extern "C" int LLVMFuzzerTestOneInput(const char* data, size_t size) {
  using namespace crosswarp::properties;
  if (!link_inputs_are_read_safely({data, size}).empty()) std::abort();
  if (!clang_lines_survive_rewriting({data, size}).empty()) std::abort();
  return 0;
}
