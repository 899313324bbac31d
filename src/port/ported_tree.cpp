#include "port/ported_tree.h"

#include "port/port_file.h"

namespace crosswarp {

Result<std::string> PortedTree::ported_bytes(FileId file) const {
  const Result<DecodedText> original = reread(tree, file, ports[file]);
  if (!original) return original.error();
  Result<std::string> text = apply_edits(original->text, ports[file].edits);
  if (!text) return text;
  return encode(std::move(*text), original->encoding);
}

std::vector<std::string> PortedTree::compat_paths() const {
  CompatHeaders headers;
  for (const FilePort& port : ports) {
    for (const std::string& header : port.compat_headers) add_with_includes(header, headers);
  }
  for (const auto& [name, text] : build_helpers) headers.emplace(name);
  std::vector<std::string> paths;
  for (const std::string& header : headers)
    paths.push_back(std::string(compat_folder) + '/' + header);
  return paths;
}

std::string PortedTree::shipped_bytes(std::string_view path) const {
  const auto helper = build_helpers.find(path.substr(compat_folder.size() + 1));
  return helper != build_helpers.end() ? helper->second : std::string(compat_bytes(path));
}

std::string_view compat_bytes(std::string_view path) {
  return compat_header_text(path.substr(compat_folder.size() + 1));
}

}  // namespace crosswarp
