#include "crosswarp/port.h"

#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include "bindings.h"

namespace crosswarp::python {
namespace {

void define_port_options(nb::module_& module) {
  nb::enum_<PortMode>(module, "Mode")
      .value("mirror", PortMode::mirror)
      .value("in_place", PortMode::in_place)
      .value("diff", PortMode::diff)
      .value("report", PortMode::report);
  nb::class_<CheckOptions>(module, "BuildOptions")
      .def_rw("include_folders", &CheckOptions::include_folders)
      .def_rw("defines", &CheckOptions::defines)
      .def_rw("compile_commands", &CheckOptions::compile_commands)
      .def_rw("library_headers", &CheckOptions::library_headers)
      .def_rw("compiler", &CheckOptions::compiler)
      .def_rw("timeout_seconds", &CheckOptions::timeout_seconds);
  nb::class_<PortOptions>(module, "Options")
      .def(nb::init<>())
      .def_rw("source", &PortOptions::source)
      .def_rw("output", &PortOptions::output)
      .def_rw("mode", &PortOptions::mode)
      .def_rw("archs", &PortOptions::archs)
      .def_rw("config", &PortOptions::config)
      .def_rw("force", &PortOptions::force)
      .def_rw("check", &PortOptions::check)
      .def_rw("build", &PortOptions::build)
      .def_rw("jobs", &PortOptions::jobs);
}

void define_port(nb::module_& module) {
  define_port_options(module);
  module.def("port", [](const PortOptions& options) {
    const PortReport report = [&] {
      const nb::gil_scoped_release others_may_run;
      return unwrap(port(options));
    }();
    nb::list rendered;
    for (const Finding& finding : report.findings) {
      rendered.append(to_text(render(finding, report.source_root, Colour::off)));
    }
    return nb::make_tuple(to_text(to_json(report)), rendered, to_text(summary(report)),
                          nb::bytes(report.patch.data(), report.patch.size()));
  });
}

const Submodule port_submodule("port", define_port);

}  // namespace
}  // namespace crosswarp::python
