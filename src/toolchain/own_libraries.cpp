#include "toolchain/own_libraries.h"

#include <set>

#include "base/process.h"
#include "base/text.h"
#include "toolchain/cuda_libraries.h"

namespace crosswarp {
namespace {

/// A wheel keeps the graph library inside its Python package.
std::set<fs::path> package_library_folders(const fs::path& prefix) {
  std::set<fs::path> folders{prefix / "crosswarp/lib"};
  for (const char* libraries : {"lib", "lib64"}) {
    std::error_code error;
    for (fs::directory_iterator each(prefix / libraries, error), end; !error && each != end;
         each.increment(error)) {
      if (!each->path().filename().native().starts_with("python")) continue;
      for (const char* packages : {"site-packages", "dist-packages"})
        folders.insert(each->path() / packages / "crosswarp/lib");
    }
  }
  return folders;
}

}  // namespace

std::vector<fs::path> own_library_folders() {
  const fs::path programs = own_program().parent_path();
  return {(programs / CROSSWARP_LIBRARY_FOLDER).lexically_normal(), programs.parent_path() / "lib"};
}

Result<fs::path> find_graph_library() {
  const auto first_among = [](const auto& folders) {
    for (const fs::path& folder : folders) {
      fs::path library = folder / "libcrosswarp_graph.so";
      if (std::error_code ignored; fs::exists(library, ignored)) return library;
    }
    return fs::path();
  };
  fs::path library = first_among(own_library_folders());
  if (library.empty())
    library = first_among(package_library_folders(own_program().parent_path().parent_path()));
  if (!library.empty()) return library;
  return Error{"this crosswarp was built without the graph library, which stands in for cuDNN",
               "build or `pip install` crosswarp again, with CROSSWARP_GRAPH on"};
}

std::vector<std::string> graph_link_flags(const std::vector<std::string>& words) {
  bool names_cudnn = false;
  bool names_file = false;
  for (const std::string_view word : words) {
    const bool is_option = word.starts_with("-l");
    const CudaLibrary* library = find_cuda_library(word.substr(is_option ? 2 : 0));
    if (library == nullptr || !library->is_cudnn() || !(is_option || contains(word, "."))) continue;
    names_cudnn = true;
    names_file |= contains(word, ".");
  }
  const Result<fs::path> library = names_cudnn ? find_graph_library() : Error{};
  if (!library) return {};
  std::vector<std::string> flags{"-Xlinker", "-rpath", "-Xlinker", library->parent_path()};
  // That file may be NVIDIA's, which has none of the symbols that the ported code calls.
  if (names_file) {
    flags.insert(flags.end(),
                 {"-Wl,--push-state,--no-as-needed", "-Xlinker", *library, "-Wl,--pop-state"});
  }
  return flags;
}

}  // namespace crosswarp
