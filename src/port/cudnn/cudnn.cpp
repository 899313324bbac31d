#include "port/cudnn/cudnn.h"

#include <fmt/core.h>

#include "base/text.h"
#include "port/cudnn/headers.h"
#include "port/port_file.h"

namespace crosswarp {

const FindingKind graph_library_kind({
    .id = "needs-graph-library",
    .severity = Severity::note,
    .title = "the ported program links crosswarp's graph library in the place of cuDNN",
    .help = "install crosswarp wherever the tree is linked or run; ported Makefiles and CMake "
            "files find the library, and `crosswarp toolchain graph-library` prints its path",
    .explanation = "The cuDNN frontend's graph API is served by libcrosswarp_graph. The headers "
                   "travel with the ported tree, so it compiles without crosswarp, but this is the "
                   "one case in which it does not link or run without. See docs/porting-cudnn.md.",
});

const FindingKind older_cudnn_kind({
    .id = "cudnn-older-api",
    .severity = Severity::error,
    .title = "only the graph API of cuDNN's frontend is ported",
    .help = "write this with cudnn_frontend::graph::Graph, or call MIOpen, or turn off the "
            "project's option for cuDNN",
    .explanation = "cuDNN's descriptors and per-operation calls, its cudnnBackend functions and "
                   "the frontend's builder classes have no stand-in. The name is left as it was, "
                   "so that the compiler stops there. Handles, streams and statuses are ported.",
});

const FindingKind optional_older_cudnn_kind({
    .id = "optional-cudnn-older-api",
    .severity = Severity::warning,
    .title = "an option needs cuDNN's older API, which is not ported",
    .help = "leave that option off on AMD",
    .explanation = "The code is compiled only if the build defines one of the project's own "
                   "macros, so only its first such name is reported. With that macro given by -D, "
                   "each is a cudnn-older-api error.",
});

namespace {

const FindingKind python_cudnn_kind({
    .id = "python-imports-cudnn",
    .severity = Severity::note,
    .title = "a Python file imports NVIDIA's cudnn package",
    .help = "run the program with `python -m crosswarp.cudnn`, or write `import crosswarp.cudnn "
            "as cudnn`",
    .explanation = "Python files are not ported. crosswarp.cudnn has the same interface, and runs "
                   "on AMD's GPUs and on the CPU too.",
});

/// The word "cudnn" in the first line that imports that module; empty if there is none.
std::string_view first_cudnn_import(std::string_view text) {
  if (!contains(text, "cudnn")) return {};
  while (!text.empty()) {
    std::string_view line = trim(take_until(text, '\n'));
    const std::string_view keyword = take_until(line, ' ');
    if (!is_one_of(keyword, {"import", "from"})) continue;
    line = line.substr(0, keyword == "from" ? line.find(" import") : line.find_first_of("#;"));
    for (std::string_view module : split(line, ',')) {
      module = trim(module);
      module = module.substr(0, module.find_first_of(". "));
      if (module == "cudnn") return module;
    }
  }
  return {};
}

}  // namespace

bool uses_graph_library(std::span<const FilePort> ports) {
  bool has_handles = false;
  bool has_older_api = false;
  for (const FilePort& port : ports) {
    for (const std::string& header : port.compat_headers) {
      if (header == "cudnn_frontend.h") return true;
      has_handles |= header == "cudnn.h";
    }
    for (const Finding& finding : port.findings) {
      has_older_api |=
          finding.kind == &older_cudnn_kind || finding.kind == &optional_older_cudnn_kind;
    }
  }
  return has_handles && !has_older_api;
}

void keep_one_library_note(std::span<FilePort> ports) {
  bool is_wanted = uses_graph_library(ports);
  for (FilePort& port : ports) {
    std::erase_if(port.findings, [&](const Finding& finding) {
      return finding.kind == &graph_library_kind && !std::exchange(is_wanted, false);
    });
  }
}

void report_cudnn_imports(const Tree& tree, const Config& config, const Workers& workers,
                          std::span<FilePort> ports) {
  std::vector<FileId> files;
  for (FileId file = 0; file < tree.entries.size(); ++file) {
    const Entry& entry = tree.entries[file];
    if (entry.kind == EntryKind::file && entry.path.ends_with(".py") &&
        !config.excludes(entry.path) && !is_part_of_cudnn(tree, file)) {
      files.push_back(file);
    }
  }
  if (files.empty()) return;
  workers.for_each("reading", files.size(), [&](size_t i) {
    const Result<std::string> text = read_file(tree.path_of(files[i]), max_source_bytes);
    const std::string_view module = text ? first_cudnn_import(*text) : "";
    if (module.empty()) return;
    Finding finding{.kind = &python_cudnn_kind,
                    .file = tree.entries[files[i]].path,
                    .message = "this package runs only on NVIDIA's GPUs"};
    LineIndex(*text).locate(finding, module.data() - text->data(), module.size());
    ports[files[i]].findings.push_back(std::move(finding));
  });
}

bool is_part_of_cudnn(const Tree& tree, FileId file) {
  const std::string_view path = tree.entries[file].path;
  if (!contains(path, "cudnn")) return false;
  if (is_copy_of_cudnn(tree.root / path)) return true;
  // A tree at "/" has only the files that a compiler was asked for.
  std::string_view inside = tree.root == "/" ? "" : from_frontend_folder(path);
  if (take_until(inside, '/').empty() || inside.empty()) return false;
  const fs::path checkout = tree.root / path.substr(0, path.size() - inside.size());
  return is_copy_of_cudnn(checkout / "include/cudnn_frontend.h");
}

FilePort port_copy_of_cudnn(const PortSettings& settings, FileId file, std::string_view text) {
  FilePort port;
  HeaderMapping mapping;
  const fs::path path = settings.tree.path_of(file);
  // Ported includes pass it by, but a build may force it in, or read its version as text.
  if (is_copy_of_cudnn(path) &&
      settings.names.find_header(cudnn_header_name(path.native()), mapping) && mapping.is_exact &&
      is_one_of(mapping.hip, {"crosswarp/cudnn.h", "crosswarp/cudnn_frontend.h"})) {
    std::string include = fmt::format("#include <{}>\n", mapping.hip);
    if (include != text) port.edits.push_back(Edit::replace(0, text.size(), include, "cuDNN"));
    port.compat_headers.push_back(mapping.hip.substr(compat_folder.size() + 1));
  }
  return port;
}

}  // namespace crosswarp
