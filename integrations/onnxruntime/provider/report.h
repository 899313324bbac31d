#pragma once

#include <map>
#include <string>
#include <vector>

#include "provider/partition.h"

namespace crosswarp::onnx::provider {

/// What a session took, and why it left the rest. ONNX Runtime offers each inner graph on its own,
/// and offers a graph again after it has expanded functions there.
class Report {
 public:
  void add(const OfferedGraph& offered, const Division& division);
  std::string to_json(const Target& target) const;

 private:
  struct Entry {
    std::string scope, name, domain, op, why_not;
    int subgraph = absent;
  };

  std::vector<Entry> entries_;
  /// By scope and first result, so that the body of a function replaces its call.
  std::map<std::string, size_t> places_;
  int subgraph_count_ = 0;
};

}  // namespace crosswarp::onnx::provider
