#include "crosswarp/device.h"

#include <nanobind/stl/map.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include "bindings.h"

namespace crosswarp::python {
namespace {

/// Paths and variables come as bytes, since they need not be UTF-8.
std::string from_os_bytes(const nb::bytes& bytes) { return {bytes.c_str(), bytes.size()}; }

std::vector<GpuModel> gpus_called(const std::vector<std::string>& names) {
  std::vector<GpuModel> models;
  models.reserve(names.size());
  for (const std::string& name : names) models.push_back(unwrap(find_gpu(name)));
  return models;
}

void define_machine(nb::module_& module) {
  nb::class_<Machine>(module, "Machine")
      .def("json", [](const Machine& self) { return to_text(to_json(self)); })
      .def("text", [](const Machine& self) { return to_text(describe(self)); })
      .def("amd_targets", [](const Machine& self) { return unwrap(amd_targets(self)); })
      .def("fully_connected",
           [](const Machine& self, const std::vector<size_t>& positions) {
             return self.fully_connected(positions);
           })
      .def("unmet", [](const Machine& self, const std::vector<std::string>& needs,
                       size_t count) { return to_text(unwrap(unmet_needs(self, needs, count))); })
      .def("with_variables", [](Machine copy, const GpuVariables& variables) {
        apply_variables(copy, variables);
        return copy;
      });
}

void define_discovery(nb::module_& module) {
  nb::enum_<VendorLibraries>(module, "Libraries")
      .value("never", VendorLibraries::never)
      .value("if_needed", VendorLibraries::if_needed)
      .value("always", VendorLibraries::always);
  module.def("discover", [](const nb::bytes& root, VendorLibraries libraries) {
    const DiscoveryOptions options{.root = from_os_bytes(root), .libraries = libraries};
    return discover_machine(options);
  });
  module.def("current", [](VendorLibraries libraries) {
    return unwrap(current_machine({.libraries = libraries}));
  });
  module.def("names_a_file",
             [](const nb::bytes& description) { return names_a_file(from_os_bytes(description)); });
  module.def("load", [](const nb::bytes& description) {
    return unwrap(load_machine(from_os_bytes(description)));
  });
}

void define_device(nb::module_& module) {
  define_machine(module);
  define_discovery(module);
  module.def("named", [](const std::vector<std::string>& names) {
    return machine_with(gpus_called(names));
  });
  module.def("compare",
             [](const std::vector<std::string>& names) { return describe(gpus_called(names)); });
  module.def("architecture_names", [] {
    std::vector<std::string> names;
    for (const Architecture& each : gpu_architectures()) names.emplace_back(each.name);
    return names;
  });
  module.def("features", [] {
    nb::dict meanings;
    for (const GpuFeature& each : gpu_features())
      meanings[to_text(each.name)] = to_text(each.meaning);
    return meanings;
  });
}

const Submodule device_submodule("device", define_device);

}  // namespace
}  // namespace crosswarp::python
