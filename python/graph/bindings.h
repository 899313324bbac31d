// What the parts of crosswarp._graph share. Enumerators cross the boundary as their names.
#pragma once

#include <nanobind/nanobind.h>

#include <mutex>
#include <shared_mutex>
#include <string>
#include <string_view>
#include <utility>

#include "crosswarp/graph/graph.h"

namespace crosswarp::graph::python {

namespace nb = nanobind;

/// Python's `tensor` derives from this. The library never holds a Python object, so it can let go
/// of a tensor without the GIL.
struct TensorHandle {
  TensorPtr tensor = std::make_shared<Tensor>();
};

/// Without the GIL, only the lock keeps one thread from planning a graph that another executes.
/// It is always given up before the GIL is taken back.
struct GraphHandle {
  Graph graph;
  std::shared_mutex lock;
  int open_callbacks = 0;
};

/// Raises the exception that the cuDNN frontend has for the failure's code.
[[noreturn]] void raise_failure(const Failure& failure);

template <class T>
T value_of(Outcome<T> outcome) {
  if (!outcome) raise_failure(outcome.error());
  return std::move(*outcome);
}

/// Runs `step` alone on the graph, with the GIL released.
template <class Step>
auto without_gil(GraphHandle& handle, const Step& step) {
  const nb::gil_scoped_release released;
  const std::unique_lock alone(handle.lock);
  return step(handle.graph);
}

/// Runs `step` alone on the graph. It keeps the GIL, which guards the tensors that Python holds.
template <class Step>
auto with_gil(GraphHandle& handle, const Step& step) {
  const std::unique_lock alone(handle.lock);
  return step(handle.graph);
}

/// Runs `step` beside any executions, with the GIL held.
template <class Step>
auto reading(GraphHandle& handle, const Step& step) {
  const std::shared_lock shared(handle.lock);
  return step(std::as_const(handle.graph));
}

void define_execution(nb::module_& module, nb::class_<GraphHandle>& graph);

}  // namespace crosswarp::graph::python
