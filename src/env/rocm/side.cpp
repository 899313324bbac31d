#include "env/rocm/side.h"

#include <fmt/core.h>

#include "hip_cpu/api/fields.h"
#include "toolchain/rocm.h"

namespace crosswarp::stand_in_rocm {

Result<Side> load_side(const fs::path& root) {
  using hip_cpu::Fields;
  const Result<std::string> bytes = read_file(root / stand_in_record_name);
  const Fields fields = bytes ? hip_cpu::unpack(*bytes).value_or(Fields()) : Fields();
  if (fields.size() != 6) {
    return Error{fmt::format("{} is not a whole stand-in ROCm", root.native()),
                 "run the build under `crosswarp env`, which makes it again"};
  }
  return Side{root,
              {hip_cpu::unpack(fields[0]).value_or(Fields()), fields[1] == "32" ? 32U : 64U,
               !fields[2].empty()},
              hip_cpu::unpack(fields[3]).value_or(Fields()),
              fields[4],
              fields[5]};
}

Result<> store_side(const Side& side) {
  const BuildTargets& targets = side.targets;
  return write_file(side.root / stand_in_record_name,
                    hip_cpu::pack({hip_cpu::pack(targets.names), std::to_string(targets.wave_size),
                                   targets.memcheck ? "1" : "", hip_cpu::pack(side.compiler),
                                   side.run_path, side.stamp}));
}

Result<> keep_file(const fs::path& path, std::string_view bytes, mode_t mode) {
  if (const Result<std::string> old = read_file(path); old && *old == bytes) return {};
  if (Result<> made = make_folders(path.parent_path()); !made) return made;
  return write_file(path, bytes, mode);
}

}  // namespace crosswarp::stand_in_rocm
