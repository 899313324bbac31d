// Runs a check on the default target, and when thorough on one of each other kind too.
#pragma once

#include <string>
#include <vector>

#include "gpu_test.h"

namespace crosswarp::graph::test::each_arch {

inline std::vector<std::string> archs() {
  if (!is_thorough()) return {"gfx942"};
  return {"gfx942", "gfx1100", "sm_80"};
}

inline void expect_agreement(GraphBuilder& g, const std::vector<std::string>& explained,
                             std::optional<double> tolerance = std::nullopt) {
  for (const std::string& name : archs()) {
    const ScopedArch arch(name);
    EXPECT_TRUE(g.agrees({explained, tolerance, false, "emulator"})) << name;
  }
}

}  // namespace crosswarp::graph::test::each_arch
