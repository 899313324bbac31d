// Of cuDNN, only the frontend's graph API has a stand-in. The rest is reported at each line.
//
//   cudnnConvolutionForward(...)      cudnnBackendExecute(...)      cudnn_frontend::TensorBuilder()
#include <fmt/core.h>

#include "port/cudnn/cudnn.h"
#include "port/rules/rules.h"

namespace crosswarp {
namespace {

struct OlderUse {
  TokenIndex token;
  std::string_view counterpart;
};

/// The classes of the frontend's older API, each of which has a builder.
bool is_built_class(std::string_view name) {
  return is_one_of(
      name, {"ConvDesc", "Engine", "EngineConfig", "EngineFallbackList", "EngineHeuristics",
             "ExecutionPlan", "MatMulDesc", "Operation", "OperationGraph", "PointWiseDesc",
             "PointwiseDesc", "ReductionDesc", "ResampleDesc", "RngDesc", "Tensor", "VariantPack"});
}

bool is_builder_class(std::string_view name) {
  if (name.ends_with("_v8")) name.remove_suffix(3);
  return name.ends_with("Builder") && is_built_class(name.substr(0, name.size() - 7));
}

bool is_older_member(std::string_view name) {
  return is_builder_class(name) || is_built_class(name) || name.ends_with("_v8") ||
         is_one_of(name, {"EngineConfigGenerator", "EngineConfigList", "ExecutionPlanCache",
                          "ManagedOpaqueDescriptor", "cudnnException", "executionPlans_t",
                          "get_heuristics_list", "time_sorted_plan"});
}

void add_builder_uses(const Source& source, std::vector<OlderUse>& uses) {
  constexpr std::string_view counterpart = "cudnn_frontend::graph::Graph";
  const std::vector<TokenIndex> spellings = source.occurrences({"cudnn_frontend"});
  if (spellings.empty()) return;
  std::set<std::string_view> qualifiers{"cudnn_frontend"};
  bool is_opened = false;
  for (const TokenIndex at : spellings) {
    if (!source.is(at + 1, ";") || at < 3) continue;
    if (source.is(at - 3, "namespace") && source.is(at - 1, "="))
      qualifiers.insert(source.spelling(at - 2));
    is_opened |= source.is(at - 2, "using") && source.is(at - 1, "namespace");
  }
  for (const TokenIndex at : source.identifiers()) {
    const std::string_view name = source.spelling(at);
    const TokenIndex left = source.previous(at);
    const bool is_older =
        source.is(left, "::")
            ? qualifiers.contains(source.spelling(source.previous(left))) && is_older_member(name)
            : is_opened && is_builder_class(name) && !source.is_any(left, {".", "->"});
    if (is_older) uses.push_back({at, counterpart});
  }
}

}  // namespace

void report_older_cudnn(FileContext& context) {
  static const Libraries cudnn = library_named("cudnn");
  std::vector<OlderUse> uses;
  for (const auto& [token, name] : context.uses) {
    if (name->library == cudnn) uses.push_back({token, name->hint});
  }
  add_builder_uses(context.source, uses);
  bool has_told_option = false;
  for (const auto& [token, counterpart] : uses) {
    if (!context.is_live(token) || context.branches.state_at(token).is_hip) continue;
    const std::string message =
        fmt::format("{} belongs to cuDNN's older API", context.source.spelling(token));
    if (!is_optional_code(context, token)) {
      context.report(older_cudnn_kind, token, message,
                     counterpart.empty() ? ""
                                         : fmt::format("{}; the graph API has {} for this",
                                                       older_cudnn_kind.help, counterpart));
    } else if (!std::exchange(has_told_option, true)) {
      context.report(optional_older_cudnn_kind, token, message);
    }
  }
}

}  // namespace crosswarp
