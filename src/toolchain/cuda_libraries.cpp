#include "toolchain/cuda_libraries.h"

#include "base/resources.h"
#include "base/text.h"

namespace crosswarp {
namespace {

std::string_view bare_library_name(std::string_view name) {
  if (name.starts_with("CUDA::")) name.remove_prefix(6);
  const std::string_view file = name.substr(name.find_last_of("/:") + 1);
  if (file.starts_with("lib") && (file.ends_with(".a") || contains(file, ".so"))) {
    name = file.substr(3, file.find('.') - 3);
  }
  if (name.ends_with("_static")) name.remove_suffix(7);
  return name;
}

}  // namespace

std::span<const CudaLibrary> cuda_libraries() {
  static const std::vector<CudaLibrary> all = [] {
    std::vector<CudaLibrary> rows;
    for_each_row(resource("data/cuda_libraries.tsv"), [&](Row row) {
      rows.push_back({split(row[0], ' '), row[1] == "-" ? "" : row[1], row[2], row[3], row[4],
                      row[5] != "apart"});
    });
    return rows;
  }();
  return all;
}

const CudaLibrary* find_cuda_library(std::string_view name) {
  // CMake's name for the toolkit as a whole is not the name of a file.
  if (name != "CUDA::toolkit" && bare_library_name(name) == "toolkit") return nullptr;
  name = bare_library_name(name);
  for (const CudaLibrary& library : cuda_libraries()) {
    for (const std::string_view each : library.names) {
      const bool is_prefix = each.ends_with('*');
      if (is_prefix ? name.starts_with(each.substr(0, each.size() - 1)) : name == each) {
        return &library;
      }
    }
  }
  return nullptr;
}

}  // namespace crosswarp
