#include "api/graph.h"

#include <unordered_set>

namespace crosswarp::hip_cpu {
namespace {

struct Existing {
  std::unordered_set<const Graph*> graphs;
  std::unordered_set<const Node*> nodes;
  uint64_t nodes_made = 0;
};

Existing& existing() { return lasting<Existing>(); }

Node* find_clone(Graph& graph, uint64_t original_id) {
  for (const auto& node : graph.nodes) {
    if (node->original_id == original_id) return node.get();
    const auto* child = std::get_if<ChildGraph>(&node->operation);
    if (Node* found = child != nullptr ? find_clone(*child->graph, original_id) : nullptr) {
      return found;
    }
  }
  return nullptr;
}

}  // namespace

Graph& graph_of(hipGraph_t handle) {
  require(existing().graphs.contains(handle));
  return *handle;
}

Node& node_of(hipGraphNode_t handle) {
  require(existing().nodes.contains(handle));
  return *handle;
}

std::span<const hipGraphNode_t> nodes_in(const Graph& graph, const hipGraphNode_t* handles,
                                         size_t count) {
  require(handles != nullptr || count == 0);
  for (size_t i = 0; i < count; ++i) require(node_of(handles[i]).graph == &graph);
  return {handles, count};
}

Node& clone_in(Graph& graph, hipGraphNode_t original) {
  return at(find_clone(graph, node_of(original).id));
}

Node& add_node(Graph& graph, std::span<const hipGraphNode_t> dependencies, Operation operation) {
  Node& node = *graph.nodes.emplace_back(std::make_unique<Node>(&graph, std::move(operation)));
  node.dependencies.assign(dependencies.begin(), dependencies.end());
  return node;
}

std::shared_ptr<Graph> clone(const Graph& graph) {
  auto copy = std::make_shared<Graph>();
  std::unordered_map<const Node*, Node*> twins;
  for (const auto& node : graph.nodes) {
    Node& twin = add_node(*copy, node->dependencies, node->operation);
    twin.original_id = node->id;
    twin.attributes = node->attributes;
    if (auto* child = std::get_if<ChildGraph>(&twin.operation)) child->graph = clone(*child->graph);
    twins[node.get()] = &twin;
  }
  for (const auto& twin : copy->nodes) {
    for (Node*& dependency : twin->dependencies) dependency = twins.at(dependency);
  }
  copy->user_references = graph.user_references;
  for (const auto& [object, count] : copy->user_references) object->references += count;
  return copy;
}

std::vector<Node*> execution_order(const Graph& graph) {
  std::unordered_map<const Node*, size_t> unmet;
  std::unordered_map<const Node*, std::vector<Node*>> dependents;
  std::vector<Node*> order;
  for (const auto& node : graph.nodes) {
    unmet[node.get()] = node->dependencies.size();
    for (const Node* dependency : node->dependencies) dependents[dependency].push_back(node.get());
    if (node->dependencies.empty()) order.push_back(node.get());
  }
  for (size_t done = 0; done < order.size(); ++done) {
    for (Node* dependent : dependents[order[done]]) {
      if (--unmet[dependent] == 0) order.push_back(dependent);
    }
  }
  require(order.size() == graph.nodes.size());
  return order;
}

hipGraphNodeType type_of(const Operation& operation) {
  constexpr hipGraphNodeType types[] = {hipGraphNodeTypeEmpty,     hipGraphNodeTypeKernel,
                                        hipGraphNodeTypeMemcpy,    hipGraphNodeTypeMemset,
                                        hipGraphNodeTypeHost,      hipGraphNodeTypeGraph,
                                        hipGraphNodeTypeWaitEvent, hipGraphNodeTypeEventRecord,
                                        hipGraphNodeTypeMemAlloc,  hipGraphNodeTypeMemFree};
  static_assert(std::size(types) == std::variant_size_v<Operation>);
  return types[operation.index()];
}

void start_graph(Stream& stream, const Graph& graph) {
  // Starting work may give up the lock, and another thread may then change the graph.
  std::vector<Operation> operations;
  for (const Node* node : execution_order(graph)) {
    if (node->is_enabled) operations.push_back(node->operation);
  }
  for (const Operation& operation : operations) start(stream, operation);
}

void release_user_object(hipUserObject& object, uint64_t count) {
  object.references -= count;
  if (object.references != 0) return;
  const HostCall destroy = object.destroy;
  user_objects().discard(&object);
  // A launch of a graph that held the object may still be using it.
  wait_for_device();
  const Unlocked unlocked;
  destroy.fn(destroy.userData);
}

}  // namespace crosswarp::hip_cpu

using namespace crosswarp::hip_cpu;

hipGraphNode::hipGraphNode(ihipGraph* owner, Operation what)
    : graph(owner), operation(std::move(what)), id(++existing().nodes_made) {
  existing().nodes.insert(this);
}

hipGraphNode::~hipGraphNode() { existing().nodes.erase(this); }

ihipGraph::ihipGraph() { existing().graphs.insert(this); }

ihipGraph::~ihipGraph() {  // NOLINT(bugprone-exception-escape): only if memory runs out.
  existing().graphs.erase(this);
  for (const auto& [object, count] : user_references) release_user_object(*object, count);
}
