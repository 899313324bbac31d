// A client of the shared library is some other program, so crosswarp's own is found from here.
#include <dlfcn.h>

#include "base/process.h"

namespace crosswarp {
namespace {

[[gnu::constructor]] void find_program_beside_library() {
  static const char anchor = 0;
  Dl_info library{};
  if (dladdr(&anchor, &library) == 0) return;
  // The library lies in lib/ or in lib/TRIPLET/.
  const fs::path folder = real_path(library.dli_fname).parent_path();
  for (const char* relative : {"../bin/crosswarp", "../../bin/crosswarp"}) {
    const fs::path program = find_program(folder / relative);
    if (program.empty()) continue;
    set_own_program(program);
    return;
  }
}

}  // namespace
}  // namespace crosswarp
