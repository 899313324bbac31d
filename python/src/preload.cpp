#include "crosswarp/preload.h"

#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include "bindings.h"
#include "preload/onnxruntime_tables.h"

namespace crosswarp::python {
namespace {

nb::tuple run_preload(PreloadOptions options, const std::string& stack, bool dry_run) {
  if (!stack.empty()) options.stack = unwrap(parse_gpu_stack(stack));
  const PreloadReport report = [&] {
    const nb::gil_scoped_release others_may_run;
    return unwrap(dry_run ? plan_preload(options) : preload(options));
  }();
  nb::list paths;
  for (const PreloadedLibrary& library : report.libraries) paths.append(to_text(library.path));
  return nb::make_tuple(to_text(to_json(report)), paths, to_text(describe(report)));
}

nb::list list_onnxruntime_libraries(std::string version, unsigned cuda_major, bool is_windows,
                                    bool is_arm) {
  nb::list rows;
  for (const preloading::OnnxRuntimeLibrary& library :
       preloading::onnxruntime_libraries({std::move(version), cuda_major, is_windows, is_arm})) {
    rows.append(nb::make_tuple(library.path, library.is_cudnn, library.is_optional));
  }
  return rows;
}

void define_preload(nb::module_& module) {
  nb::class_<PreloadOptions>(module, "Options")
      .def(nb::init<>())
      .def_rw("libraries", &PreloadOptions::libraries)
      .def_rw("targets", &PreloadOptions::targets)
      .def_rw("folders", &PreloadOptions::folders)
      .def_rw("environment", &PreloadOptions::environment)
      .def_rw("python_path", &PreloadOptions::python_path)
      .def_rw("search_system", &PreloadOptions::search_system)
      .def_rw("global_symbols", &PreloadOptions::global_symbols);
  module.def("preload", run_preload);
  module.def("cufft_major", preloading::cufft_major);
  module.def("onnxruntime_libraries", list_onnxruntime_libraries);
}

const Submodule preload_submodule("preload", define_preload);

}  // namespace
}  // namespace crosswarp::python
