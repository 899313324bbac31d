// Text and paths cross as str, with surrogates for bytes that are not UTF-8.
#include <nanobind/stl/string_view.h>

#include "bindings.h"
#include "hipify/torch/convert.h"
#include "hipify/torch/paths.h"
#include "hipify/torch/text_steps.h"

namespace crosswarp::python {
namespace {

std::string bytes_of_text(nb::handle text) {
  Py_ssize_t size = 0;
  if (const char* utf8 = PyUnicode_AsUTF8AndSize(text.ptr(), &size))
    return {utf8, static_cast<size_t>(size)};
  PyErr_Clear();
  if (!nb::isinstance<nb::str>(text)) throw nb::type_error("expected a str");
  const auto bytes = nb::cast<nb::bytes>(text.attr("encode")("utf-8", "surrogateescape"));
  return {bytes.c_str(), bytes.size()};
}

std::vector<std::string> bytes_of_texts(nb::handle texts) {
  std::vector<std::string> all;
  for (const nb::handle text : texts) all.push_back(bytes_of_text(text));
  return all;
}

template <class Texts>
nb::list text_list(const Texts& texts) {
  nb::list all;
  for (const std::string_view text : texts) all.append(to_text(text));
  return all;
}

Mappings mappings_of(const nb::dict& table) {
  Mappings all;
  all.reserve(table.size());
  for (const auto [key, value] : table) all.emplace_back(bytes_of_text(key), bytes_of_text(value));
  return all;
}

nb::dict dict_of(const Mappings& mappings) {
  nb::dict table;
  for (const auto& [key, value] : mappings) table[to_text(key)] = to_text(value);
  return table;
}

void define_hipify_paths(nb::module_& module) {
  using namespace hipify;
  const auto predicate = [&](const char* name, bool (*test)(std::string_view)) {
    module.def(name, [test](const nb::str& path) { return test(bytes_of_text(path)); });
  };
  predicate("is_out_of_place", is_out_of_place);
  predicate("is_pytorch_file", is_pytorch_file);
  predicate("is_cusparse_file", is_cusparse_file);
  predicate("is_special_file", is_special_file);
  predicate("is_caffe2_gpu_file", is_caffe2_gpu_file);
  module.def("hip_file_path", [](const nb::str& path, bool is_extension) {
    return to_text(hip_file_path(bytes_of_text(path), is_extension));
  });
  nb::class_<FileFilter>(module, "Filter")
      .def("__init__",
           [](FileFilter* self, nb::handle includes, nb::handle ignores, nb::handle ends) {
             new (self) FileFilter{bytes_of_texts(includes), bytes_of_texts(ignores),
                                   bytes_of_texts(ends)};
           });
  module.def("matched_files", [](const nb::str& root, const FileFilter& filter, bool is_extension,
                                 bool is_out_of_place_only) {
    const ProjectKind kind = is_extension           ? ProjectKind::extension
                             : is_out_of_place_only ? ProjectKind::pytorch_out_of_place
                                                    : ProjectKind::pytorch;
    return text_list(matched_files(bytes_of_text(root), filter, kind));
  });
  module.def("files_below", [](const nb::str& folder, const FileFilter& filter) {
    return text_list(files_below(bytes_of_text(folder), filter));
  });
}

void define_hipify_steps(nb::module_& module) {
  using namespace hipify;
  module.attr("breadcrumb") = to_text(breadcrumb);
  module.attr("math_functions") = text_list(global_math_functions);
  module.def("replace_math_functions", [](const nb::str& text) {
    return to_text(replace_math_functions(bytes_of_text(text)));
  });
  module.def("add_runtime_header",
             [](const nb::str& text) { return to_text(add_runtime_header(bytes_of_text(text))); });
  module.def("with_dim3",
             [](const nb::str& text) { return to_text(unwrap(with_dim3(bytes_of_text(text)))); });
  module.def("convert_launches", [](const nb::str& text) {
    const RewrittenLaunches launches = unwrap(convert_launches(bytes_of_text(text)));
    return nb::make_tuple(to_text(launches.text), text_list(launches.heads));
  });
}

hipify::ConvertOptions convert_options_of(nb::handle job) {
  using hipify::WarpLayer;
  const nb::object layer = job.attr("warp_layer");
  return {.root = bytes_of_text(job.attr("root")),
          .files = bytes_of_texts(job.attr("files")),
          .listed = bytes_of_texts(job.attr("listed")),
          .include_folders = bytes_of_texts(job.attr("include_folders")),
          .filter = nb::cast<hipify::FileFilter>(job.attr("filter")),
          .substrings = mappings_of(nb::cast<nb::dict>(job.attr("substrings"))),
          .is_extension = nb::cast<bool>(job.attr("is_extension")),
          .keeps_launches = nb::cast<bool>(job.attr("keeps_launches")),
          .warp_layer = layer.is_none()         ? WarpLayer::as_needed
                        : nb::cast<bool>(layer) ? WarpLayer::on
                                                : WarpLayer::off};
}

hipify::ConvertHooks convert_hooks_of(nb::handle job) {
  return {.write =
              [job](const std::string& input, const std::string& output, std::string_view bytes) {
                return nb::cast<bool>(job.attr("write")(to_text(input), to_text(output),
                                                        nb::bytes(bytes.data(), bytes.size())));
              },
          .finished =
              [job](const hipify::ConvertedFile& file) {
                job.attr("finished")(to_text(file.path), to_text(file.hipified_path), file.status,
                                     text_list(file.launches));
              },
          .report =
              [job](const Finding& finding) {
                job.attr("report")(to_text(finding.file),
                                   to_text(render(finding, "", Colour::off)));
              }};
}

void define_hipify(nb::module_& module) {
  using hipify::NameMaps;
  define_hipify_paths(module);
  define_hipify_steps(module);
  nb::class_<NameMaps>(module, "Names")
      .def("__init__", [](NameMaps* self, const nb::dict& pytorch, const nb::dict& special,
                          const nb::dict& caffe2, const nb::dict& substrings) {
        new (self) NameMaps({mappings_of(pytorch), mappings_of(special), mappings_of(caffe2),
                             mappings_of(substrings)});
      });
  module.def("built_in_names", [] {
    const hipify::NameLists lists = hipify::built_in_name_lists();
    return nb::make_tuple(dict_of(lists.pytorch), dict_of(lists.special), dict_of(lists.caffe2));
  });
  module.def("convert", [](nb::handle job, NameMaps& names) {
    unwrap(convert_files(convert_options_of(job), names, convert_hooks_of(job)));
  });
}

const Submodule hipify_submodule("hipify", define_hipify);

}  // namespace
}  // namespace crosswarp::python
