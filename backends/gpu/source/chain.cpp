// Which nodes each kind of chain runs, and what it stores.
#include "gpu/source/chain.h"

#include "gpu/source/chain_body.h"

namespace crosswarp::graph::gpu {
namespace chains {
namespace {

bool has(const Tensors& tensors, const Tensor* tensor) {
  return std::ranges::find(tensors, tensor) != tensors.end();
}

/// Those of `nodes`, which are in order, that lead up to `wanted`.
Nodes ancestors(const Nodes& nodes, Tensors wanted) {
  Nodes found;
  for (auto node = nodes.rbegin(); node != nodes.rend(); ++node) {
    if (!is_elementwise((*node)->op) || !has(wanted, &result_of(**node))) continue;
    found.insert(found.begin(), *node);
    for (const auto& [port, input] : (*node)->inputs) wanted.push_back(input.get());
  }
  return found;
}

/// A Program's nodes lie in their order.
Nodes in_order(Nodes claim) {
  std::ranges::sort(claim);
  return claim;
}

Tensors escaping(const Program& program, const Nodes& claim, const Nodes& nodes) {
  Tensors results;
  for (const Node* node : nodes) {
    if (escapes(program, claim, result_of(*node))) results.push_back(&result_of(*node));
  }
  return results;
}

std::string add(Source& source, const Chain& chain, std::string_view wrapper) {
  return add_chain(source, chain, wrapper, [&](const Tensor& of) { return source.tensor(of); });
}

std::string add_region(Source& source, const Region* region, const Region* earlier) {
  if (!region) return "Absent";
  Nodes nodes;
  for (const Region* part : {earlier, region}) {
    if (!part) continue;
    for (const Node& node : part->nodes) nodes.push_back(&node);
  }
  const Chain chain{.nodes = ancestors(nodes, {region->result.get()}),
                    .rank = region->argument->dims.size(),
                    .given = {region->argument.get(), earlier ? earlier->argument.get() : nullptr},
                    .returned = region->result.get()};
  return add(source, chain, "Callback");
}

}  // namespace
}  // namespace chains

Chain whole_chain(const Program& program, const Nodes& claim) {
  Chain chain{.stored = chains::escaping(program, claim, claim)};
  // A result that nothing reads has memory too.
  if (chain.stored.empty()) chain.stored = {&result_of(*claim.back())};
  chain.nodes = chains::ancestors(chains::in_order(claim), chain.stored);
  chain.rank = chain.stored[0]->dims.size();
  return chain;
}

Chain prologue_chain(const Program& program, const Nodes& claim, const Tensor& input) {
  Chain chain{.nodes = chains::ancestors(chains::in_order(claim), {&input}),
              .rank = input.dims.size(),
              .returned = &input};
  chain.stored = chains::escaping(program, claim, chain.nodes);
  return chain;
}

Chain epilogue_chain(const Program& program, const Nodes& claim, const Tensor& result) {
  const Nodes nodes = chains::in_order(claim);
  Tensors reached{&result};
  for (const Node* node : nodes) {
    const auto follows = [&](const auto& input) {
      return chains::has(reached, input.second.get());
    };
    if (is_elementwise(node->op) && std::ranges::any_of(node->inputs, follows)) {
      reached.push_back(&result_of(*node));
    }
  }
  std::erase_if(reached, [&](const Tensor* tensor) { return !escapes(program, claim, *tensor); });
  return {.nodes = chains::ancestors(nodes, reached),
          .rank = result.dims.size(),
          .given = {&result},
          .stored = reached};
}

bool has_epilogue(const Program& program, const Nodes& claim, const Tensor& result) {
  return epilogue_chain(program, claim, result).stored != Tensors{&result};
}

bool has_prologue(const Program& program, const Nodes& claim, const Tensor& input) {
  const Node* producer = program.producer(input);
  return holds(claim, producer) && is_elementwise(producer->op);
}

std::string add_epilogue(Source& source, const Program& program, const Nodes& claim,
                         const Tensor* result) {
  if (!result || !has_epilogue(program, claim, *result)) return source.tensor(result);
  source.need_index(volume(logical_dims(*result)));
  return chains::add(source, epilogue_chain(program, claim, *result), "Epilogue");
}

std::string add_prologue(Source& source, const Program& program, const Nodes& claim,
                         const Tensor* input) {
  if (!input || !has_prologue(program, claim, *input)) return source.tensor(input);
  source.need_index(volume(logical_dims(*input)));
  return chains::add(source, prologue_chain(program, claim, *input), "Prologue");
}

std::string add_score_mod(Source& source, const Node& attention) {
  return chains::add_region(source, attention.score_mod.get(), nullptr);
}

std::string add_score_mod_bprop(Source& source, const Node& attention) {
  return chains::add_region(source, attention.score_mod_bprop.get(), attention.score_mod.get());
}

}  // namespace crosswarp::graph::gpu
