#include "hipify/torch/sources.h"

#include <sys/stat.h>

#include "port/port_file.h"

namespace crosswarp::hipify {

std::string normal_path(const std::string& folder, std::string_view name) {
  std::string path = name.starts_with('/') ? std::string(name) : folder + '/' + std::string(name);
  return contains(path, "/.") || contains(path, "//") ? fs::path(path).lexically_normal().native()
                                                      : path;
}

Result<DecodedText*> Sources::read(const std::string& path) {
  if (const auto known = texts_.find(path); known != texts_.end()) return &known->second;
  const Result<std::string> bytes = read_file(path, max_source_bytes);
  if (!bytes) return bytes.error();
  std::optional<DecodedText> decoded = decode(*bytes);
  return &(texts_[path] = decoded ? std::move(*decoded) : DecodedText{*bytes});
}

std::optional<FoundHeader> Sources::find(const std::string& includer,
                                         const IncludeLine& include) const {
  std::optional<FoundHeader> found;
  const auto look_in = [&](const std::string& folder) {
    std::string path = normal_path(folder, include.name);
    struct stat status{};
    if (!found && stat(path.c_str(), &status) == 0 && S_ISREG(status.st_mode))
      found = {std::move(path), folder};
  };
  if (include.style != IncludeStyle::angles) look_in(std::string(folder_of(includer)));
  for (const std::string& folder : include_folders_) look_in(folder);
  return found;
}

}  // namespace crosswarp::hipify
