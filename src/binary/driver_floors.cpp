#include "binary/driver_floors.h"

#include <map>

#include "base/resources.h"
#include "base/text.h"

namespace crosswarp::binary {
namespace {

uint64_t take_version_field(std::string_view& version) {
  const std::string_view field = take_until(version, '.');
  return parse_unsigned(field.substr(0, field.find_first_not_of("0123456789"))).value_or(0);
}

struct Floors {
  std::map<unsigned, std::string_view> by_runtime;
  std::map<unsigned, PtxFloor> by_ptx;
};

const Floors& floors() {
  static const Floors table = [] {
    Floors read;
    for_each_row(resource("data/binary/driver_floors.tsv"), [&](Row row) {
      std::string_view version = row[1];
      const unsigned major = take_version_field(version);
      if (row[0] == "runtime") {
        read.by_runtime[major] = row[2];
      } else {
        const unsigned minor = take_version_field(version);
        read.by_ptx[major * 100 + minor] = {row[3], row[2]};
      }
    });
    return read;
  }();
  return table;
}

}  // namespace

int compare_dotted(std::string_view left, std::string_view right) {
  while (!left.empty() || !right.empty()) {
    const uint64_t ours = take_version_field(left);
    const uint64_t theirs = take_version_field(right);
    if (ours != theirs) return ours < theirs ? -1 : 1;
  }
  return 0;
}

std::optional<std::string_view> driver_floor_for_runtime(unsigned major) {
  const auto row = floors().by_runtime.find(major);
  if (row == floors().by_runtime.end()) return std::nullopt;
  return row->second;
}

std::optional<unsigned> newest_runtime_for_driver(std::string_view driver) {
  std::optional<unsigned> newest;
  for (const auto& [major, floor] : floors().by_runtime) {
    if (compare_dotted(driver, floor) >= 0) newest = major;
  }
  return newest;
}

std::optional<PtxFloor> driver_floor_for_ptx(unsigned ptx_isa) {
  const auto row = floors().by_ptx.lower_bound(ptx_isa);
  if (row == floors().by_ptx.end()) return std::nullopt;
  return row->second;
}

PtxFloor newest_known_ptx_floor() { return floors().by_ptx.rbegin()->second; }

}  // namespace crosswarp::binary
