#pragma once

#include <optional>
#include <string_view>

namespace crosswarp::binary {

/// Compares dotted versions field by field, as numbers; a missing field is zero.
/// Negative if `left` is the older.
int compare_dotted(std::string_view left, std::string_view right);

/// The oldest Linux driver that runs CUDA `major`: "525.60.13" for 12. Nothing if unknown.
std::optional<std::string_view> driver_floor_for_runtime(unsigned major);

/// The newest CUDA major that `driver` runs. Nothing if it is older than all that are known.
std::optional<unsigned> newest_runtime_for_driver(std::string_view driver);

struct PtxFloor {
  std::string_view cuda;    ///< The release that brought the ISA: "12.8".
  std::string_view driver;  ///< "570".
};

/// For `CodeTarget::ptx_isa`. An ISA older than the table gets its first row, a newer one nothing.
std::optional<PtxFloor> driver_floor_for_ptx(unsigned ptx_isa);

/// The last row of the table: any later ISA needs a later driver than this.
PtxFloor newest_known_ptx_floor();

}  // namespace crosswarp::binary
