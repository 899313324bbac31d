// What must hold of the readers of package records, whatever they are given.
#pragma once

#include <string>
#include <string_view>

#include "base/text.h"
#include "packages/libraries.h"
#include "packages/package.h"
#include "packages/requirement.h"

namespace crosswarp::properties {

/// Empty if all holds; else what does not.
inline std::string package_records_are_read_safely(std::string_view text) {
  using namespace packages;
  Package package;
  parse_metadata(text, package);
  if (contains(package.name + package.version, "\n")) return "a header runs over its line";
  for (const RecordedFile& file : parse_record(text, "/site")) {
    if (!file.path.starts_with('/')) return "a recorded path is not absolute";
  }
  if (const auto conda = parse_conda_record(text, "/prefix"); conda && conda->name.empty()) {
    return "a conda package has no name";
  }
  if (const auto requirement = parse_requirement(text)) {
    if (requirement->name.empty()) return "a requirement has no name";
    satisfies("1.2.3+cu128", requirement->bounds);
    marker_holds(requirement->marker, "3.11", "cuda");
  }
  marker_holds(text, "3.11", "");
  const std::string version(text);
  if (version.find_first_of(",*=") == std::string::npos && !version.empty() &&
      satisfies(version, "==" + version) == false) {
    return "a version differs from itself";
  }
  if (normalized_name(normalized_name(text)) != normalized_name(text)) return "names do not settle";
  if (!text.starts_with(library_stem(text))) return "a stem is not the start of its name";
  wheel_requirement(text, library_major(text));
  return "";
}

}  // namespace crosswarp::properties
