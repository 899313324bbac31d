#include "provider/backend.h"

#ifdef _OPENMP
#include <omp.h>
#endif

namespace crosswarp::onnx::provider {
namespace {

/// Returns the earlier number. Without OpenMP there is no CPU back end to heed it.
int exchange_thread_count([[maybe_unused]] int threads) {
#ifdef _OPENMP
  const int before = omp_get_max_threads();
  omp_set_num_threads(threads);
  return before;
#else
  return 0;
#endif
}

}  // namespace

graph::Outcome<FoundBackend> find_backend(const std::string& name) {
  // Listing the plans of any graph chooses the back end, and compiles nothing.
  const auto tensor = [] {
    return std::make_shared<graph::Tensor>(
        graph::Tensor{.type = graph::DataType::FLOAT, .dims = {1, 1, 4}, .strides = {4, 4, 1}});
  };
  graph::Graph probe;
  probe.context().backend = name;
  probe.add({.op = graph::Op::POINTWISE,
             .compute_type = graph::DataType::FLOAT,
             .inputs = {{"IN_0", tensor()}},
             .outputs = {{"OUT_0", tensor()}},
             .attributes = {{"mode", std::string("NEG")}}});
  graph::Outcome<> done = probe.build_operation_graph();
  if (done) done = probe.create_plans({graph::Heuristic::A});
  if (done && probe.device()) done = probe.device()->check_present();
  if (!done) return done.error();
  return FoundBackend{probe.backend_name(), probe.device()};
}

bool share_memory(const graph::Device* one, const graph::Device* other) {
  if (!one || !other) return one == other;
  return one->memory_kind() == other->memory_kind() && one->ordinal() == other->ordinal();
}

ThreadCount::ThreadCount(int threads) {
  if (threads > 0) before_ = exchange_thread_count(threads);
}

ThreadCount::~ThreadCount() {
  if (before_ > 0) exchange_thread_count(before_);
}

}  // namespace crosswarp::onnx::provider
