#include "port/buildfiles/helper_files.h"

#include <fmt/core.h>

#include "base/resources.h"
#include "base/text.h"
#include "port/buildfiles/cudnn_builds.h"
#include "port/cudnn/cudnn.h"
#include "toolchain/cuda_libraries.h"
#include "toolchain/own_libraries.h"
#include "toolchain/words.h"

namespace crosswarp {
namespace {

/// FindCUDA's name for each library, and AMD's: "cublas=hipblas".
std::string library_pairs() {
  std::vector<std::string> pairs;
  for (const CudaLibrary& library : cuda_libraries()) {
    for (const std::string_view name : library.names) {
      if (!library.amd.empty() && !library.is_cudnn())
        pairs.push_back(fmt::format("{}={}", name, library.amd));
    }
  }
  return join(pairs, "\n    ");
}

/// A word of the shell's, inside a function of Make's.
std::string in_make_shell(const std::string& word) {
  // Make would read these before the shell does. The search of the PATH remains.
  return quote_word(word.find_first_of("$#()\n") == std::string::npos ? word : "");
}

std::string build_helper_text(std::string_view name, const PortSettings& settings,
                              bool links_graph_library) {
  std::vector<std::string> targets;
  targets.reserve(settings.targets.size());
  for (const Architecture* target : settings.targets) targets.emplace_back(target->name);
  const AssumedCuda cuda = assumed_cuda(settings.defines);
  const int64_t major = cuda.version / 1000;
  const int64_t minor = cuda.version % 1000 / 10;

  const Result<fs::path> found = links_graph_library ? find_graph_library() : Error{};
  const std::string graph_library = found ? found->native() : "";

  std::string text(resource(fmt::format("runtime/build/{}", name)));
  for (const auto& [mark, value] : std::initializer_list<std::pair<std::string_view, std::string>>{
           {"@CUDNN@", std::string(links_graph_library ? resource("runtime/build/cudnn.mk") : "")},
           {"@GRAPH_LIBRARY@", in_make_shell(graph_library)},
           {"@GRAPH_LIBRARY_PATH@", graph_library},
           {"@STAND_IN_CUDNN@", links_graph_library ? stand_in_cudnn_commands() : ""},
           {"@TARGETS@", join(targets, " ")},
           {"@CAPABILITY@", fmt::format("{}.{}", cuda.arch / 100, cuda.arch % 100 / 10)},
           {"@CUDA@", fmt::format("{}.{}", major, minor)},
           {"@CUDA_MAJOR@", std::to_string(major)},
           {"@CUDA_MINOR@", std::to_string(minor)},
           {"@LIBRARIES@", library_pairs()}}) {
    for (size_t at = text.find(mark); at != std::string::npos;
         at = text.find(mark, at + value.size()))
      text.replace(at, mark.size(), value);
  }
  return text;
}

}  // namespace

std::map<std::string_view, std::string> build_helpers_for(std::span<const FilePort> ports,
                                                          const PortSettings& settings) {
  std::map<std::string_view, std::string> helpers;
  const bool links_graph_library = uses_graph_library(ports);
  for (const FilePort& port : ports) {
    for (const std::string_view name : port.build_helpers) {
      if (!helpers.contains(name))
        helpers[name] = build_helper_text(name, settings, links_graph_library);
    }
  }
  return helpers;
}

}  // namespace crosswarp
