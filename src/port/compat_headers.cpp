#include "port/compat_headers.h"

#include <algorithm>
#include <map>
#include <vector>

#include "base/resources.h"
#include "base/text.h"
#include "port/cudnn/headers.h"

namespace crosswarp {
namespace {

struct CompatHeader {
  std::string_view text;
  std::vector<std::string_view> includes;  ///< Directly or not, and itself; sorted.
};

using HeaderTable = std::map<std::string_view, CompatHeader>;

void close_includes(HeaderTable& all) {
  for (auto& [name, header] : all) {
    std::set<std::string_view> reached{name};
    for (std::vector<std::string_view> left{name}; !left.empty();) {
      const CompatHeader& next = all.at(left.back());
      left.pop_back();
      for (const std::string_view included : next.includes) {
        if (all.contains(included) && reached.insert(included).second) left.push_back(included);
      }
    }
    header.includes.assign(reached.begin(), reached.end());
  }
}

const CompatHeader* find_header(std::string_view name) {
  static const auto headers = [] {
    constexpr std::string_view folder = "runtime/compat/crosswarp/";
    constexpr std::string_view directive = "#include <crosswarp/";
    HeaderTable all;
    for (const auto& [path, text] : resources()) {
      if (path.starts_with(folder)) all[path.substr(folder.size())] = {text};
    }
    for (const auto& [flat, text] : cudnn_headers()) all[flat] = {text};
    for (auto& [each, header] : all) {
      for (std::string_view rest = header.text; !rest.empty();) {
        std::string_view line = take_until(rest, '\n');
        if (!line.starts_with(directive)) continue;
        line.remove_prefix(directive.size());
        header.includes.push_back(take_until(line, '>'));
      }
    }
    close_includes(all);
    return all;
  }();
  const auto found = headers.find(name);
  return found == headers.end() ? nullptr : &found->second;
}

}  // namespace

std::string_view compat_header_text(std::string_view name) {
  const CompatHeader* header = find_header(name);
  return header == nullptr ? std::string_view() : header->text;
}

void add_with_includes(std::string_view name, CompatHeaders& headers) {
  const CompatHeader* header = find_header(name);
  if (header == nullptr || headers.contains(name)) return;
  for (const std::string_view included : header->includes) headers.emplace(included);
}

bool brings_header(std::string_view name, std::string_view other) {
  const CompatHeader* header = find_header(name);
  return header != nullptr && std::ranges::binary_search(header->includes, other);
}

}  // namespace crosswarp
