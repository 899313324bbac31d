#include "crosswarp/doctor.h"

#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include "bindings.h"

namespace crosswarp::python {
namespace {

void define_doctor(nb::module_& module) {
  module.def(
      "diagnose", [](const std::vector<std::filesystem::path>& targets,
                     const std::filesystem::path& python, const std::vector<std::string>& archs,
                     const std::string& driver, const std::string& machine) {
        const DoctorReport report = [&] {
          const nb::gil_scoped_release others_may_run;
          DoctorOptions options{targets, python, archs, driver};
          if (!machine.empty()) options.machine = unwrap(load_machine(machine));
          return unwrap(diagnose(options));
        }();
        nb::list rendered;
        for (const Diagnosis& finding : report.findings) rendered.append(to_text(render(finding)));
        return nb::make_tuple(to_text(to_json(report)), rendered,
                              to_text(describe_setting(report) + "\n" + describe_findings(report)),
                              to_text(to_markdown(report)));
      });
}

const Submodule doctor_submodule("doctor", define_doctor);

}  // namespace
}  // namespace crosswarp::python
