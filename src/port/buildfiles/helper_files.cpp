#include "port/buildfiles/helper_files.h"

#include <fmt/core.h>

#include "base/resources.h"
#include "base/text.h"
#include "toolchain/cuda_libraries.h"

namespace crosswarp {
namespace {

/// FindCUDA's name for each library, and AMD's: "cublas=hipblas".
std::string library_pairs() {
  std::vector<std::string> pairs;
  for (const CudaLibrary& library : cuda_libraries()) {
    for (const std::string_view name : library.names) {
      if (!library.amd.empty()) pairs.push_back(fmt::format("{}={}", name, library.amd));
    }
  }
  return join(pairs, "\n    ");
}

std::string build_helper_text(std::string_view name, const PortSettings& settings) {
  std::vector<std::string> targets;
  targets.reserve(settings.targets.size());
  for (const Architecture* target : settings.targets) targets.emplace_back(target->name);
  const AssumedCuda cuda = assumed_cuda(settings.defines);
  const int64_t major = cuda.version / 1000;
  const int64_t minor = cuda.version % 1000 / 10;

  std::string text(resource(fmt::format("runtime/build/{}", name)));
  for (const auto& [mark, value] : std::initializer_list<std::pair<std::string_view, std::string>>{
           {"@TARGETS@", join(targets, " ")},
           {"@CAPABILITY@", fmt::format("{}.{}", cuda.arch / 100, cuda.arch % 100 / 10)},
           {"@CUDA@", fmt::format("{}.{}", major, minor)},
           {"@CUDA_MAJOR@", std::to_string(major)},
           {"@CUDA_MINOR@", std::to_string(minor)},
           {"@LIBRARIES@", library_pairs()}}) {
    for (size_t at = text.find(mark); at != std::string::npos; at = text.find(mark, at))
      text.replace(at, mark.size(), value);
  }
  return text;
}

}  // namespace

std::map<std::string_view, std::string> build_helpers_for(std::span<const FilePort> ports,
                                                          const PortSettings& settings) {
  std::map<std::string_view, std::string> helpers;
  for (const FilePort& port : ports) {
    for (const std::string_view name : port.build_helpers) {
      if (!helpers.contains(name)) helpers[name] = build_helper_text(name, settings);
    }
  }
  return helpers;
}

}  // namespace crosswarp
