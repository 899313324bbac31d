#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/string_view.h>

#include <vector>

#include "base/missing_part.h"
#include "base/process.h"
#include "bindings.h"
#include "crosswarp/release.h"

namespace crosswarp::python {
namespace {

std::vector<std::pair<const char*, Submodule::Define>>& submodules() {
  static std::vector<std::pair<const char*, Submodule::Define>> all;
  return all;
}

void raise_failure(const std::exception_ptr& thrown, void* /*payload*/) {
  try {
    std::rethrow_exception(thrown);
  } catch (const Failure& failure) {
    const nb::object type = nb::module_::import_("crosswarp").attr("Error");
    const nb::object error = type(to_text(failure.error.message), to_text(failure.error.help));
    PyErr_SetObject(type.ptr(), error.ptr());
  }
}

nb::object refuse_missing_part(std::string_view name) {
  if (name == "doctor" || name == "preload") throw Failure(missing_binary_part(name));
  throw nb::attribute_error(std::string(name).c_str());
}

}  // namespace

Submodule::Submodule(const char* name, Define define) noexcept {
  submodules().emplace_back(name, define);
}

nb::str to_text(std::string_view bytes) {
  PyObject* text =
      PyUnicode_DecodeUTF8(bytes.data(), static_cast<Py_ssize_t>(bytes.size()), "surrogateescape");
  if (text == nullptr) throw nb::python_error();
  return nb::steal<nb::str>(text);
}

}  // namespace crosswarp::python

NB_MODULE(_core, core) {  // NOLINT(performance-unnecessary-value-param)
  namespace python = crosswarp::python;
  nanobind::register_exception_translator(python::raise_failure);
  core.def("version", crosswarp::version);
  core.def("set_own_program", crosswarp::set_own_program);
  for (const auto& [name, define] : python::submodules()) {
    nanobind::module_ submodule = core.def_submodule(name);
    define(submodule);
  }
  if (!crosswarp::reads_binaries()) core.def("__getattr__", python::refuse_missing_part);
}
