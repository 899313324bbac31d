#include "port/include_graph.h"

#include <numeric>
#include <unordered_set>

namespace crosswarp {
namespace {

using Edges = std::vector<std::vector<FileId>>;

std::vector<FileId> reachable(const Edges& edges, std::span<const FileId> from) {
  std::vector<FileId> found(from.begin(), from.end());
  std::unordered_set<FileId> seen(from.begin(), from.end());
  for (size_t i = 0; i < found.size(); ++i) {
    for (const FileId next : edges[found[i]]) {
      if (seen.insert(next).second) found.push_back(next);
    }
  }
  return found;
}

void push_along(const Edges& edges, std::vector<uint32_t>& bits) {
  std::vector<FileId> pending(bits.size());
  std::iota(pending.begin(), pending.end(), 0);
  while (!pending.empty()) {
    const FileId file = pending.back();
    pending.pop_back();
    for (const FileId next : edges[file]) {
      if ((bits[file] & ~bits[next]) == 0) continue;
      bits[next] |= bits[file];
      pending.push_back(next);
    }
  }
}

}  // namespace

IncludeGraph::IncludeGraph(std::span<const FilePort> ports)
    : included_(ports.size()), includers_(ports.size()), unconditional_includers_(ports.size()) {
  for (FileId file = 0; file < ports.size(); ++file) {
    for (const Include& include : ports[file].facts.includes) {
      if (include.file == file) continue;
      included_[file].push_back(include.file);
      includers_[include.file].push_back(file);
      if (!include.is_conditional) unconditional_includers_[include.file].push_back(file);
    }
  }
}

std::vector<FileId> IncludeGraph::closure(FileId file) const {
  return reachable(included_, {&file, 1});
}

std::vector<FileId> IncludeGraph::related(std::span<const FileId> files) const {
  return reachable(included_, reachable(includers_, files));
}

std::vector<uint32_t> IncludeGraph::spread(std::vector<uint32_t> bits) const {
  push_along(includers_, bits);
  push_along(included_, bits);
  return bits;
}

std::vector<uint32_t> IncludeGraph::gather(std::vector<uint32_t> bits) const {
  push_along(includers_, bits);
  return bits;
}

std::vector<uint32_t> IncludeGraph::gather_unconditional(std::vector<uint32_t> bits) const {
  push_along(unconditional_includers_, bits);
  return bits;
}

}  // namespace crosswarp
