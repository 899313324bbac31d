#include "preload/onnxruntime_tables.h"

#include <fmt/core.h>

#include "base/resources.h"
#include "binary/driver_floors.h"

namespace crosswarp::preloading {
namespace {

constexpr unsigned first_major_in_one_folder = 13;

}  // namespace

unsigned cufft_major(unsigned cuda_major) { return cuda_major >= 13 ? 12 : 11; }

std::vector<OnnxRuntimeLibrary> onnxruntime_libraries(const OnnxRuntimeBuild& build) {
  std::vector<OnnxRuntimeLibrary> libraries;
  for_each_row(resource("data/preload/onnxruntime.tsv"), [&](Row row) {
    if ((row[0] == "windows") != build.is_windows) return;
    OnnxRuntimeLibrary library{{"nvidia", std::string(row[2]), build.is_windows ? "bin" : "lib"}};
    library.is_cudnn = row[1] == "cudnn";
    library.is_optional = !row[4].empty() && binary::compare_dotted(build.version, row[4]) >= 0;
    if (!library.is_cudnn && build.cuda_major >= first_major_in_one_folder) {
      library.path[1] = fmt::format("cu{}", build.cuda_major);
      if (build.is_windows) library.path.emplace_back(build.is_arm ? "arm64" : "x86_64");
    }
    library.path.push_back(fmt::format(fmt::runtime(row[3]), fmt::arg("M", build.cuda_major),
                                       fmt::arg("F", cufft_major(build.cuda_major))));
    libraries.push_back(std::move(library));
  });
  return libraries;
}

}  // namespace crosswarp::preloading
