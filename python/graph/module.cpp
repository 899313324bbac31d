// crosswarp._graph: the graph library, bound generically. crosswarp.cudnn gives it its face.
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/vector.h>

#include <exception>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "bindings.h"

namespace crosswarp::graph::python {
namespace {

using Names = std::vector<std::string>;

struct CacheHandle {
  std::shared_ptr<KernelCache> cache = std::make_shared<KernelCache>();
};

struct RegionHandle {
  std::shared_ptr<Region> region;
};

/// A name from a stored graph need not be valid UTF-8.
nb::str decoded(std::string_view text) {
  PyObject* result =
      PyUnicode_DecodeUTF8(text.data(), static_cast<Py_ssize_t>(text.size()), "replace");
  if (result == nullptr) throw nb::python_error();
  return nb::steal<nb::str>(result);
}

nb::object exception_class(ErrorCode code) {
  switch (code) {
    case ErrorCode::ATTRIBUTE_NOT_SET:
    case ErrorCode::SHAPE_DEDUCTION_FAILED:
    case ErrorCode::INVALID_TENSOR_NAME:
    case ErrorCode::INVALID_VARIANT_PACK:
      return nb::borrow(PyExc_ValueError);
    case ErrorCode::GRAPH_NOT_SUPPORTED:
    case ErrorCode::GRAPH_EXECUTION_PLAN_CREATION_FAILED:
    case ErrorCode::HEURISTIC_QUERY_FAILED:
    case ErrorCode::UNSUPPORTED_GRAPH_FORMAT:
      return nb::module_::import_("crosswarp._graph").attr("cudnnGraphNotSupportedError");
    default:
      return nb::borrow(PyExc_RuntimeError);
  }
}

template <class Enum>
Enum enumerator(std::string_view name) {
  if (const std::optional<Enum> value = parse_enum<Enum>(name)) return *value;
  throw nb::value_error(
      ("'" + std::string(name) + "' is none of " + std::string(enumerators_of(Enum{}))).c_str());
}

template <class Enum>
std::vector<Enum> enumerators(const Names& names) {
  std::vector<Enum> values;
  for (const std::string& name : names) values.push_back(enumerator<Enum>(name));
  return values;
}

template <class Enum>
nb::list names_of(const std::vector<Enum>& values) {
  nb::list names;
  for (const Enum value : values) names.append(name_of(value));
  return names;
}

template <auto member>
void define_field(nb::class_<TensorHandle>& type, const char* name) {
  using Field = std::remove_reference_t<decltype(Tensor{}.*member)>;
  if constexpr (std::is_enum_v<Field>) {
    type.def_prop_rw(
        name, [](const TensorHandle& self) { return name_of((*self.tensor).*member); },
        [](TensorHandle& self, std::string_view value) {
          (*self.tensor).*member = enumerator<Field>(value);
        });
  } else {
    type.def_prop_rw(
        name, [](const TensorHandle& self) { return (*self.tensor).*member; },
        [](TensorHandle& self, Field value) { (*self.tensor).*member = std::move(value); },
        nb::for_setter(nb::arg().none()));
  }
}

void define_tensor(nb::module_& module) {
  nb::class_<TensorHandle> type(module, "Tensor");
  type.def(nb::init<>());
  type.def_prop_rw(
      "_name", [](const TensorHandle& self) { return decoded(self.tensor->name); },
      [](TensorHandle& self, std::string_view name) { self.tensor->name = name; });
  define_field<&Tensor::type>(type, "_type");
  define_field<&Tensor::dims>(type, "_dims");
  define_field<&Tensor::strides>(type, "_strides");
  define_field<&Tensor::is_virtual>(type, "_is_virtual");
  define_field<&Tensor::is_pass_by_value>(type, "_is_pass_by_value");
  define_field<&Tensor::reordering>(type, "_reordering");
  define_field<&Tensor::uid>(type, "_uid");
  define_field<&Tensor::alignment_bytes>(type, "_alignment_bytes");
  define_field<&Tensor::vector_count>(type, "_vector_count");
  define_field<&Tensor::vector_dimension>(type, "_vector_dimension");
  define_field<&Tensor::has_inferred_dims>(type, "_has_inferred_dims");
  define_field<&Tensor::has_inferred_strides>(type, "_has_inferred_strides");
  type.def(
      "_set_ragged_offset",
      [](TensorHandle& self, const TensorHandle* offset) {
        self.tensor->ragged_offset = offset != nullptr ? offset->tensor : nullptr;
      },
      nb::arg().none());
  type.def("_set_constant", [](TensorHandle& self, nb::handle value) {
    if (nb::isinstance<nb::int_>(value)) {
      self.tensor->constant = nb::cast<int64_t>(value);
    } else {
      self.tensor->constant = nb::cast<double>(value);
    }
  });
  type.def("_copy_from",
           [](TensorHandle& self, const TensorHandle& other) { *self.tensor = *other.tensor; });
}

Ports ports_of(const nb::dict& tensors) {
  Ports ports;
  for (const auto [port, tensor] : tensors) {
    ports[nb::cast<std::string>(port)] = nb::cast<TensorHandle&>(tensor).tensor;
  }
  return ports;
}

Attribute attribute_of(const std::string& name, nb::handle value) {
  if (nb::isinstance<nb::bool_>(value)) return nb::cast<bool>(value);
  if (nb::isinstance<nb::float_>(value)) return nb::cast<double>(value);
  if (nb::isinstance<nb::str>(value)) return nb::cast<std::string>(value);
  if (Dims list; nb::try_cast(value, list)) return list;
  if (int64_t integer = 0; nb::try_cast(value, integer)) return integer;
  throw nb::type_error(
      (name + " takes a 64-bit integer or a list of them, not " + nb::repr(value).c_str()).c_str());
}

void add_node(GraphHandle& self, std::string_view op, std::string name,
              std::string_view compute_type, const nb::dict& inputs, const nb::dict& outputs,
              const nb::dict& attributes, const RegionHandle* score_mod,
              const RegionHandle* score_mod_bprop) {
  Node node;
  node.op = enumerator<Op>(op);
  node.name = std::move(name);
  node.compute_type = enumerator<DataType>(compute_type);
  node.inputs = ports_of(inputs);
  node.outputs = ports_of(outputs);
  for (const auto [key, value] : attributes) {
    const auto attribute = nb::cast<std::string>(key);
    node.attributes[attribute] = attribute_of(attribute, value);
  }
  if (score_mod != nullptr) node.score_mod = score_mod->region;
  if (score_mod_bprop != nullptr) node.score_mod_bprop = score_mod_bprop->region;
  with_gil(self, [&](Graph& graph) { graph.add(std::move(node)); });
}

/// It holds no lock, as the callback adds nodes. The region is closed even if the callback raises.
RegionHandle capture_region(GraphHandle& self, const nb::callable& callback,
                            const TensorHandle& argument) {
  std::exception_ptr raised;
  const auto call = [&](TensorPtr scores) {
    try {
      const nb::object result = callback();
      return nb::cast<TensorHandle&>(result).tensor;
    } catch (...) {
      raised = std::current_exception();
      return scores;
    }
  };
  with_gil(self, [&](Graph&) { ++self.open_callbacks; });
  RegionHandle handle{self.graph.capture(call, argument.tensor)};
  with_gil(self, [&](Graph&) { --self.open_callbacks; });
  if (raised) std::rethrow_exception(raised);
  return handle;
}

void set_context(GraphHandle& self, std::string name, const Names& types, bool has_dynamic_shapes,
                 std::optional<int64_t> sm_count, std::optional<int64_t> sm_version) {
  const std::vector<DataType> type = enumerators<DataType>(types);
  self.graph.context() = {std::move(name),    type.at(0), type.at(1), type.at(2),
                          has_dynamic_shapes, sm_count,   sm_version};
}

void define_description(nb::class_<GraphHandle>& type) {
  type.def(nb::init<>());
  type.def("set_context", set_context, nb::arg(), nb::arg(), nb::arg(), nb::arg().none(),
           nb::arg().none());
  type.def("set_kernel_cache", [](GraphHandle& self, const CacheHandle& cache) {
    self.graph.set_kernel_cache(cache.cache);
  });
  type.def("set_device_properties", [](GraphHandle& self, std::string_view json) {
    self.graph.set_device_properties(value_of(DeviceProperties::deserialize(json)));
  });
  type.def("add", add_node, nb::arg(), nb::arg(), nb::arg(), nb::arg(), nb::arg(), nb::arg(),
           nb::arg().none(), nb::arg().none());
  type.def("capture", capture_region);
  type.def("validate", [](GraphHandle& self) {
    value_of(with_gil(self, [](Graph& graph) { return graph.validate(); }));
  });
  type.def("build_operation_graph", [](GraphHandle& self, const nb::list& handles) {
    std::vector<TensorPtr> declared;
    for (const nb::handle handle : handles)
      declared.push_back(nb::cast<TensorHandle&>(handle).tensor);
    value_of(with_gil(self, [&](Graph& graph) { return graph.build_operation_graph(declared); }));
  });
  type.def("tensor_of_uid", [](GraphHandle& self, int64_t uid) {
    return TensorHandle{
        value_of(reading(self, [&](const Graph& graph) { return graph.tensor_of_uid(uid); }))};
  });
  type.def("key", [](GraphHandle& self) { return reading(self, std::mem_fn(&Graph::key)); });
  for (const auto& [name, method] : {std::pair{"backend_name", &Graph::backend_name},
                                     {"explain", &Graph::explain},
                                     {"to_dot", &Graph::to_dot},
                                     {"to_svg", &Graph::to_svg},
                                     {"to_json", &Graph::to_json}}) {
    type.def(name, [text = std::mem_fn(method)](GraphHandle& self) {
      return decoded(reading(self, text));
    });
  }
  type.def("serialize", [](GraphHandle& self) {
    const std::string bytes = value_of(reading(self, std::mem_fn(&Graph::serialize)));
    return nb::bytes(bytes.data(), bytes.size());
  });
  type.def("deserialize", [](GraphHandle& self, const nb::bytes& bytes) {
    const std::string_view view(bytes.c_str(), bytes.size());
    value_of(without_gil(self, [&](Graph& graph) -> Outcome<> {
      if (self.open_callbacks == 0) return graph.deserialize(view);
      return Failure{ErrorCode::INVALID_VALUE,
                     "a score callback is adding nodes to this graph: deserialize into another"};
    }));
  });
}

void filter_plans(GraphHandle& self, const Names& required_numerical, const Names& barred_numerical,
                  const Names& required_behavior, const Names& barred_behavior,
                  const Names& barred_name_parts, std::optional<int64_t> max_workspace_bytes) {
  const PlanFilter filter{enumerators<NumericalNote>(required_numerical),
                          enumerators<NumericalNote>(barred_numerical),
                          enumerators<BehaviorNote>(required_behavior),
                          enumerators<BehaviorNote>(barred_behavior),
                          barred_name_parts,
                          max_workspace_bytes};
  without_gil(self, [&](Graph& graph) { graph.filter_plans(filter); });
}

void define_planning(nb::class_<GraphHandle>& type) {
  type.def("create_plans", [](GraphHandle& self, const Names& names) {
    const std::vector<Heuristic> heuristics = enumerators<Heuristic>(names);
    value_of(without_gil(self, [&](Graph& graph) { return graph.create_plans(heuristics); }));
  });
  type.def("engine_count", [](GraphHandle& self) {
    return value_of(without_gil(self, std::mem_fn(&Graph::engine_count)));
  });
  type.def("knobs_of_engine", [](GraphHandle& self, int64_t engine) {
    nb::list knobs;
    for (const Knob& knob :
         value_of(without_gil(self, [&](Graph& graph) { return graph.knobs_of_engine(engine); }))) {
      knobs.append(nb::make_tuple(name_of(knob.type), knob.max_value, knob.min_value, knob.stride));
    }
    return knobs;
  });
  type.def("create_plan", [](GraphHandle& self, int64_t engine, const Names& knobs,
                             const Dims& values) {
    KnobChoices choices;
    for (size_t i = 0; i < knobs.size(); ++i) {
      choices[enumerator<KnobType>(knobs[i])] = values.at(i);
    }
    value_of(without_gil(self, [&](Graph& graph) { return graph.create_plan(engine, choices); }));
  });
  type.def("filter_plans", filter_plans, nb::arg("required_numerical") = Names{},
           nb::arg("barred_numerical") = Names{}, nb::arg("required_behavior") = Names{},
           nb::arg("barred_behavior") = Names{}, nb::arg("barred_name_parts") = Names{},
           nb::arg("max_workspace_bytes") = nb::none());
  type.def("check_support", [](GraphHandle& self) {
    value_of(without_gil(self, std::mem_fn(&Graph::check_support)));
  });
  type.def("build_plans", [](GraphHandle& self, std::string_view name) {
    const auto policy = enumerator<BuildPolicy>(name);
    value_of(without_gil(self, [&](Graph& graph) { return graph.build_plans(policy); }));
  });
  type.def("build_plan", [](GraphHandle& self, int64_t index) {
    value_of(without_gil(self, [&](Graph& graph) { return graph.build_plan(index); }));
  });
  type.def("plan_count",
           [](GraphHandle& self) { return reading(self, std::mem_fn(&Graph::plan_count)); });
  type.def("autotune_workspace_bytes", [](GraphHandle& self) {
    return reading(self, std::mem_fn(&Graph::autotune_workspace_bytes));
  });
  type.def(
      "plan_facts",
      [](GraphHandle& self, std::optional<int64_t> index) {
        const PlanFacts facts =
            value_of(reading(self, [&](const Graph& graph) { return graph.plan_facts(index); }));
        return nb::make_tuple(decoded(facts.name), names_of(facts.numerical_notes),
                              names_of(facts.behavior_notes), facts.workspace_bytes);
      },
      nb::arg().none());
}

void define_kernel_cache(nb::module_& module) {
  nb::class_<CacheHandle>(module, "KernelCache")
      .def(nb::init<>())
      .def("serialize", [](const CacheHandle& self) { return self.cache->serialize(); })
      .def("size", [](const CacheHandle& self) { return self.cache->size(); })
      .def("deserialize", [](CacheHandle& self, std::string_view json) {
        value_of(self.cache->deserialize(json));
      });
}

void define_functions(nb::module_& module) {
  module.def("backend_version", backend_version);
  module.def("last_error", [] { return decoded(last_error()); });
  module.def("properties_of_device",
             [](int device) { return value_of(DeviceProperties::of_device(device)).serialize(); });
  module.def("checked_properties", [](std::string_view json) {
    return value_of(DeviceProperties::deserialize(json)).serialize();
  });
}

}  // namespace

void raise_failure(const Failure& failure) {
  PyErr_SetObject(exception_class(failure.code).ptr(), decoded(failure.message).ptr());
  throw nb::python_error();
}

}  // namespace crosswarp::graph::python

NB_MODULE(_graph, module) {  // NOLINT(performance-unnecessary-value-param)
  using namespace crosswarp::graph::python;
  // Clients keep graphs in module-level caches, which Python need not clear before it exits.
  nb::set_leak_warnings(false);
  module.attr("cudnnGraphNotSupportedError") = nb::steal(PyErr_NewExceptionWithDoc(
      "crosswarp.cudnn.cudnnGraphNotSupportedError", "The graph is sound, but no plan can run it.",
      PyExc_Exception, nullptr));
  define_functions(module);
  define_tensor(module);
  define_kernel_cache(module);
  const nb::class_<RegionHandle> region(module, "Region");
  nb::class_<GraphHandle> graph(module, "Graph");
  define_description(graph);
  define_planning(graph);
  define_execution(module, graph);
}
