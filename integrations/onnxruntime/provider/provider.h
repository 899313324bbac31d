// The provider of one session.
#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "provider/options.h"
#include "provider/report.h"
#include "provider/subgraph.h"

namespace crosswarp::onnx::provider {

class Provider : public OrtEp {
 public:
  Provider(Options options, Setting setting);

 private:
  void claim(const OrtGraph* graph, OrtEpGraphSupportInfo* claims);
  void compile(const OrtGraph** graphs, const OrtNode** fused_nodes, size_t count,
               OrtNodeComputeInfo** compiled);
  void write_report() const;

  const Options options_;
  const Setting setting_;
  SessionMemory memory_;
  Report report_;
  /// For each subgraph of the graph that was offered last, which is the next to be compiled.
  std::vector<std::set<std::string>> needed_contents_;
  std::map<std::string, size_t> subgraph_of_;  ///< By the name of each result.
};

}  // namespace crosswarp::onnx::provider
