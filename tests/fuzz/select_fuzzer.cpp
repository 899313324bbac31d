#include <cstdlib>

#include "select_properties.h"

/// The first byte picks the profile, and the second the rule; the rest are the inputs.
extern "C" int LLVMFuzzerTestOneInput(const char* data, size_t size) {
  using namespace crosswarp::selection;
  if (size < 2) return 0;
  static const auto pinned = describe_rules(Profile::pinned);
  static const auto latest = describe_rules(Profile::latest);
  const Profile profile = data[0] % 2 == 0 ? Profile::pinned : Profile::latest;
  const auto& rules = profile == Profile::pinned ? pinned : latest;
  const std::string line = rules[static_cast<unsigned char>(data[1]) % rules.size()].name + " " +
                           std::string(data + 2, size - 2);
  if (!crosswarp::properties::selection_explains_itself(line, profile).empty()) std::abort();
  return 0;
}
