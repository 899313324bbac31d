#include "graph_builder.h"

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <sstream>
#include <utility>

#include "cudnn_leeway.h"
#include "graph/infer/validate.h"

namespace crosswarp::graph::test {
namespace building {
namespace {

/// NaN in every floating type that has one.
constexpr uint8_t untouched = 0xff;

/// Bytes after each buffer that must stay untouched. ASan does better without them: it sees reads.
#if defined(__SANITIZE_ADDRESS__)
constexpr size_t guard_bytes = 0;
#elif defined(__has_feature)
constexpr size_t guard_bytes = __has_feature(address_sanitizer) ? 0 : 128;
#else
constexpr size_t guard_bytes = 128;
#endif

bool has_buffer(const Tensor& tensor) { return !tensor.is_virtual && !tensor.constant; }

std::vector<int64_t> all_offsets_in_span(const Tensor& tensor) {
  std::vector<int64_t> offsets(span_bytes(tensor) * 8 / size_in_bits(tensor.type));
  for (size_t i = 0; i < offsets.size(); ++i) offsets[i] = static_cast<int64_t>(i);
  return offsets;
}

/// Sets every bit of an element, and says whether any was clear.
bool wipe(std::vector<uint8_t>& buffer, DataType type, int64_t offset) {
  const int bits = size_in_bits(type);
  const uint8_t mask = bits == 4 ? 0xf << (offset % 2 * 4) : 0xff;
  uint8_t* const first = buffer.data() + offset * bits / 8;
  bool was_touched = false;
  for (uint8_t* byte = first; byte < first + (bits + 7) / 8; ++byte) {
    was_touched = was_touched || (*byte & mask) != mask;
    *byte |= mask;
  }
  return was_touched;
}

/// A few roundings of the narrowest type that kernels may compute or store in.
double default_tolerance(const Ir& ir) {
  double tolerance = 1e-4;
  for (const TensorPtr& tensor : tensors_of(ir.nodes)) {
    if (tensor->type == DataType::HALF) tolerance = std::max(tolerance, 4e-3);
    if (tensor->type == DataType::BFLOAT16) tolerance = std::max(tolerance, 3e-2);
  }
  return tolerance;
}

/// Whether a slightly different sum could have been rounded to the one instead of the other.
bool are_neighbours(DataType type, double a, double b) {
  if (type == DataType::BOOLEAN || !std::isfinite(a) || !std::isfinite(b)) return false;
  const double middle = round_to(type, (a + b) / 2);
  return middle == a || middle == b;
}

const Redirection* redirection_of(const std::string& backend) {
  return backend == "emulator" && GraphBuilder::redirection ? &*GraphBuilder::redirection : nullptr;
}

bool only_builds(const std::string& backend) {
  const Redirection* other = redirection_of(backend);
  return other && !other->arch.empty();
}

/// The test goes on, and can still fail.
void mark_as_skipped(const std::string& reason) { GTEST_SKIP() << reason; }

/// Empty if the output is right.
std::string fault_in(const Tensor& tensor, std::vector<uint8_t> expected,
                     std::vector<uint8_t> actual, double tolerance) {
  const std::vector<int64_t> offsets =
      tensor.ragged_offset ? all_offsets_in_span(tensor) : offsets_of(tensor);
  double largest = 1;
  for (const int64_t offset : offsets) {
    const double value = load_element(tensor.type, expected.data(), offset);
    if (std::isfinite(value)) largest = std::max(largest, std::abs(value));
  }
  // A tie can fall either way, but not often: a wrong rounding mode must not pass.
  size_t ties_left = 1 + offsets.size() / 50;
  for (const int64_t offset : offsets) {
    const double want = load_element(tensor.type, expected.data(), offset);
    const double got = load_element(tensor.type, actual.data(), offset);
    if (!wipe(expected, tensor.type, offset) && tensor.ragged_offset) continue;
    wipe(actual, tensor.type, offset);
    if (want == got || (std::isnan(want) && std::isnan(got))) continue;
    if (std::abs(want - got) <= tolerance * largest) continue;
    if (are_neighbours(tensor.type, want, got) && ties_left-- > 0) continue;
    std::ostringstream text;
    text << "holds " << got << " at offset " << offset << ", not " << want << " (within "
         << tolerance * largest << ")";
    return text.str();
  }
  const std::vector<uint8_t> clean(actual.size(), untouched);
  if (expected != clean) return "is written outside its elements by the reference";
  return actual != clean ? "is written outside its elements" : "";
}

}  // namespace
}  // namespace building

ScopedVariable::ScopedVariable(const char* name, const std::string& value) : name_(name) {
  if (const char* before = std::getenv(name)) before_ = before;
  setenv(name, value.c_str(), 1);
}

ScopedVariable::~ScopedVariable() {
  if (before_) {
    setenv(name_, before_->c_str(), 1);
  } else {
    unsetenv(name_);
  }
}

std::vector<int64_t> offsets_of(const Tensor& tensor) {
  const Dims dims = logical_dims(tensor);
  std::vector<int64_t> offsets{0};
  for (size_t axis = dims.size(); axis-- > 0;) {
    const size_t inner = offsets.size();
    offsets.resize(inner * dims[axis]);
    int64_t* const first = offsets.data();
    for (int64_t index = 1; index < dims[axis]; ++index) {
      const int64_t step = axis_offset(tensor, axis, index);
      for (size_t i = 0; i < inner; ++i) first[index * inner + i] = first[i] + step;
    }
  }
  return offsets;
}

std::vector<double> Results::values(const TensorPtr& tensor) const {
  const uint8_t* data = buffers.at(tensor.get()).data();
  std::vector<double> loaded;
  for (const int64_t offset : offsets_of(*tensor)) {
    loaded.push_back(load_element(tensor->type, data, offset));
  }
  return loaded;
}

GraphBuilder::GraphBuilder(DataType io, DataType intermediate, uint64_t seed)
    : ir{{"test", io, intermediate, DataType::FLOAT}}, seed_(seed) {}

TensorPtr GraphBuilder::input(Dims dims, Dims strides, DataType type) {
  if (strides.empty()) strides = row_major_strides(dims);
  auto tensor = std::make_shared<Tensor>(
      Tensor{"in" + std::to_string(contents_.size()), type, std::move(dims), std::move(strides)});
  const uint64_t seed = random_key(seed_, contents_.size());
  contents_[tensor].seed = seed;
  return tensor;
}

TensorPtr GraphBuilder::constant(double value) {
  TensorPtr tensor = input({1}, {}, DataType::FLOAT);
  tensor->is_pass_by_value = true;
  tensor->constant = value;
  return tensor;
}

TensorPtr GraphBuilder::fill_between(const TensorPtr& input, double low, double high) {
  contents_.at(input).range = {low, high};
  return input;
}

TensorPtr GraphBuilder::fill_with(const TensorPtr& input, std::vector<double> values) {
  contents_.at(input).values = std::move(values);
  return input;
}

Ports GraphBuilder::add_all(Op op, Ports inputs, const std::vector<std::string>& outputs,
                            Attributes attributes) {
  Node& node = ir.nodes.emplace_back();
  node.op = op;
  node.name = "n" + std::to_string(names_given_++);
  node.inputs = std::move(inputs);
  std::erase_if(node.inputs, [](const auto& port) { return !port.second; });
  node.attributes = std::move(attributes);
  for (const std::string& port : outputs) {
    node.outputs[port] =
        std::make_shared<Tensor>(Tensor{.name = node.name + "::" + port, .is_virtual = true});
  }
  return node.outputs;
}

TensorPtr GraphBuilder::add(Op op, Ports inputs, const std::string& output, Attributes attributes) {
  return add_all(op, std::move(inputs), {output}, std::move(attributes)).at(output);
}

TensorPtr GraphBuilder::pointwise(PointwiseMode mode, const std::vector<TensorPtr>& inputs,
                                  Attributes attributes) {
  Ports ports;
  for (size_t i = 0; i < inputs.size(); ++i) ports["IN_" + std::to_string(i)] = inputs[i];
  attributes["mode"] = named(mode);
  return add(Op::POINTWISE, std::move(ports), "OUT_0", std::move(attributes));
}

std::shared_ptr<Region> GraphBuilder::capture(const std::function<TensorPtr(TensorPtr)>& callback) {
  auto region = std::make_shared<Region>();
  region->argument = std::make_shared<Tensor>(Tensor{.name = "scores", .is_virtual = true});
  std::swap(ir.nodes, region->nodes);
  region->result = callback(region->argument);
  std::swap(ir.nodes, region->nodes);
  return region;
}

TensorPtr GraphBuilder::output(const TensorPtr& result, DataType type, Dims strides) {
  result->is_virtual = false;
  if (type != DataType::NOT_SET) result->type = type;
  if (!strides.empty()) result->strides = std::move(strides);
  return result;
}

Outcome<> GraphBuilder::validate() { return graph::validate(ir); }

Outcome<Graph> GraphBuilder::build(const std::string& backend, Heuristic heuristic) {
  const Redirection* other = building::redirection_of(backend);
  const ScopedVariable forced("CROSSWARP_BACKEND", other ? other->backend : backend);
  std::optional<ScopedVariable> arch;
  if (other) arch.emplace("CROSSWARP_GRAPH_ARCH", other->arch);
  Graph graph;
  graph.context() = ir.context;
  for (const Node& node : ir.nodes) graph.add(node);
  Outcome<> built;
  if (knobs.empty() || backend == "reference" || (other && other->backend == "cudnn")) {
    built = graph.build({heuristic});
  } else {
    built = graph.build_operation_graph();
    if (built) built = graph.create_plan(0, knobs);
    if (built) built = graph.build_plan(0);
  }
  if (!built) return built.error();
  // The planner gives the nodes of a kernel that does not compile to another engine.
  if (graph.explain().find("refused the kernel") != std::string::npos) {
    return Failure{ErrorCode::GRAPH_EXECUTION_PLAN_CREATION_FAILED, graph.explain()};
  }
  return graph;
}

Results GraphBuilder::fresh_buffers() const {
  Results run;
  for (const TensorPtr& tensor : tensors_of(ir.nodes)) {
    if (!building::has_buffer(*tensor)) continue;
    std::vector<uint8_t>& buffer = run.buffers[tensor.get()];
    buffer.assign(span_bytes(*tensor) + building::guard_bytes, building::untouched);
    const auto found = contents_.find(tensor);
    if (found == contents_.end()) continue;
    const auto& [range, values, seed] = found->second;
    const double limit = is_floating(tensor->type) || tensor->type == DataType::BOOLEAN ? 1 : 4;
    const auto [low, high] = range.value_or(std::pair(-limit, limit));
    size_t index = 0;
    for (const int64_t offset :
         tensor->ragged_offset ? building::all_offsets_in_span(*tensor) : offsets_of(*tensor)) {
      double value = low + (high - low) * random_uniform(seed, index);
      if (tensor->type == DataType::BOOLEAN) value = value > 0;
      if (!values.empty()) value = values[index % values.size()];
      store_element(tensor->type, buffer.data(), offset, value);
      ++index;
    }
  }
  return run;
}

Outcome<Results> GraphBuilder::execute(const Graph& graph, Results run) const {
  std::vector<Buffer> buffers;
  buffers.reserve(run.buffers.size());
  for (auto& [tensor, bytes] : run.buffers) {
    buffers.push_back({tensor->uid.value_or(0), bytes.data(),
                       static_cast<int64_t>(bytes.size() - building::guard_bytes), tensor->type});
  }
  const int64_t workspace_bytes = graph.plan_facts()->workspace_bytes.value_or(0);
  std::vector<uint8_t> workspace(workspace_bytes + building::guard_bytes, building::untouched);
  Execution execution{buffers.data(), buffers.size(), {0, workspace.data(), workspace_bytes}};
  if (Outcome<> done = graph.execute(execution); !done) return done.error();
  if (std::count(workspace.begin() + workspace_bytes, workspace.end(), building::untouched) !=
      building::guard_bytes) {
    return Failure{ErrorCode::GRAPH_EXECUTION_FAILED, "a kernel wrote past the workspace"};
  }
  run.explanation = graph.explain();
  return run;
}

Outcome<Results> GraphBuilder::run(const std::string& backend) {
  const Outcome<Graph> graph = build(backend, Heuristic::A);
  if (!graph) return graph.error();
  if (building::only_builds(backend)) return run("reference");
  return execute(*graph, fresh_buffers());
}

::testing::AssertionResult GraphBuilder::agrees(const Comparison& comparison) {
  const Outcome<Graph> reference = build("reference", Heuristic::A);
  if (!reference) return ::testing::AssertionFailure() << reference.error().message;
  const Results before = fresh_buffers();
  const Outcome<Results> expected = execute(*reference, before);
  if (!expected) return ::testing::AssertionFailure() << "reference: " << expected.error().message;

  Outcome<Graph> graph =
      build(comparison.backend, comparison.every_plan ? Heuristic::B : Heuristic::A);
  if (!graph) return ::testing::AssertionFailure() << graph.error().message;
  const auto failure = [&](const std::string& fault) {
    return ::testing::AssertionFailure() << fault << '\n' << graph->explain();
  };
  explanation = graph->explain();
  for (const std::string& part : comparison.explained) {
    if (building::redirection_of(comparison.backend)) break;
    if (explanation.find(part) == std::string::npos) {
      return failure("explain() lacks \"" + part + '"');
    }
  }

  const double tolerance = comparison.tolerance.value_or(building::default_tolerance(ir));
  for (int64_t plan = 0; plan < (comparison.every_plan ? graph->plan_count() : 1); ++plan) {
    if (Outcome<> built = graph->build_plan(plan); !built) return failure(built.error().message);
    if (building::only_builds(comparison.backend)) continue;
    Outcome<Results> actual = execute(*graph, before);
    if (!actual) return failure(actual.error().message);
    if (actual->explanation.find(": cudnn ") != std::string::npos) {
      if (const std::string reason = reason_not_to_compare_cudnn(ir); !reason.empty()) {
        building::mark_as_skipped(reason);
        continue;
      }
      overlook_padded_rows(ir, *expected, *actual);
    }
    for (const TensorPtr& tensor : tensors_of(ir.nodes)) {
      if (!building::has_buffer(*tensor)) continue;
      const std::vector<uint8_t>& bytes = actual->buffers.at(tensor.get());
      std::string fault;
      if (!contents_.contains(tensor)) {
        fault = building::fault_in(*tensor, expected->buffers.at(tensor.get()), bytes, tolerance);
      } else if (bytes != before.buffers.at(tensor.get())) {
        fault = "is an input, but was changed";
      }
      if (fault.empty()) continue;
      return failure(tensor->name + " (" + std::string(name_of(tensor->type)) + ", dims " +
                     to_text(tensor->dims) + ", strides " + to_text(tensor->strides) + ") " +
                     fault);
    }
  }
  return ::testing::AssertionSuccess();
}

}  // namespace crosswarp::graph::test
