#include "provider/provider.h"

#include <fmt/core.h>

#include "base/files.h"
#include "base/text.h"

namespace crosswarp::onnx::provider {

Provider::Provider(Options options, Setting setting)
    : OrtEp{},
      options_(std::move(options)),
      setting_(std::move(setting)),
      memory_(setting_.device) {
  // ONNX Runtime would only log a failure to write it later.
  write_report();
  ort_version_supported = api_version;
  GetName = [](const OrtEp*) noexcept { return provider_name; };
  GetCapability = [](OrtEp* self, const OrtGraph* graph, OrtEpGraphSupportInfo* claims) noexcept {
    return guarded([&] { static_cast<Provider*>(self)->claim(graph, claims); });
  };
  Compile = [](OrtEp* self, const OrtGraph** graphs, const OrtNode** fused_nodes, size_t count,
               OrtNodeComputeInfo** compiled, OrtNode** /*context_nodes*/) noexcept {
    return guarded(
        [&] { static_cast<Provider*>(self)->compile(graphs, fused_nodes, count, compiled); });
  };
  ReleaseNodeComputeInfos = [](OrtEp*, OrtNodeComputeInfo** compiled, size_t count) noexcept {
    for (size_t i = 0; i < count; ++i) delete static_cast<Subgraph*>(compiled[i]);
  };
}

void Provider::claim(const OrtGraph* graph, OrtEpGraphSupportInfo* claims) {
  const OfferedGraph offered = read_offered_graph(graph);
  const Model& model = offered.model;
  const Division division = divide(offered, setting_.target, options_.fallback);
  needed_contents_.clear();
  subgraph_of_.clear();
  size_t taken_count = 0;
  for (const std::vector<int>& nodes : division.subgraphs) {
    std::vector<const OrtNode*> handles;
    handles.reserve(nodes.size());
    for (const int node : nodes) handles.push_back(offered.nodes[node].handle);
    // We copy the constants, so ONNX Runtime can free its own.
    const OrtNodeFusionOptions fusion{api_version, /*drop_constant_initializers=*/true};
    check(
        ort_ep->EpGraphSupportInfo_AddNodesToFuse(claims, handles.data(), handles.size(), &fusion));
    needed_contents_.push_back(needed_contents(model, division, nodes));
    for (const int node : nodes) {
      for (const int output : model.nodes[node].outputs) {
        if (output != absent) subgraph_of_[model.values[output].name] = needed_contents_.size() - 1;
      }
    }
    taken_count += nodes.size();
  }
  write_log(setting_.logger, ORT_LOGGING_LEVEL_INFO,
            fmt::format("took {} of the {} nodes of '{}', in {}, for the {} back end", taken_count,
                        model.nodes.size(), model.name,
                        counted(division.subgraphs.size(), "subgraph"), setting_.target.backend));
  if (options_.report_path.empty()) return;
  report_.add(offered, division);
  write_report();
}

void Provider::compile(const OrtGraph** graphs, const OrtNode** fused_nodes, size_t count,
                       OrtNodeComputeInfo** compiled) {
  SharedConstants constants;
  for (size_t i = 0; i < count; ++i) {
    Model model = read_subgraph(graphs[i], fused_nodes[i], constants);
    const size_t place = subgraph_of_.at(model.values[model.outputs.at(0)].name);
    auto subgraph =
        std::make_unique<Subgraph>(std::move(model), needed_contents_.at(place), setting_, memory_);
    subgraph->build_if_shapes_are_fixed();
    compiled[i] = subgraph.release();
  }
}

void Provider::write_report() const {
  if (options_.report_path.empty()) return;
  const Result<> written = write_file(options_.report_path, report_.to_json(setting_.target));
  if (!written) throw StatusError(ORT_FAIL, written.error().message + ": " + written.error().help);
}

}  // namespace crosswarp::onnx::provider
