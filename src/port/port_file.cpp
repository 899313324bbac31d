#include "port/port_file.h"

#include <array>

#include "base/hash.h"
#include "port/cudnn/cudnn.h"
#include "port/name_uses.h"
#include "port/rules/rules.h"

namespace crosswarp {
namespace {

const FindingKind utf16_source({
    .id = "utf16-source",
    .severity = Severity::note,
    .title = "a source file is in UTF-16",
    .help = "convert it with `iconv -f UTF-16 -t UTF-8` before building",
    .explanation = "The file was ported and keeps its encoding, but clang, which every HIP "
                   "compiler is built on, reads only UTF-8. `--check` compiles a converted copy.",
});

const FindingKind binary_source({
    .id = "binary-source",
    .severity = Severity::warning,
    .title = "a source file is not text",
    .help = "save it as UTF-8, or exclude it in crosswarp.toml",
    .explanation = "The file has a source file's name, but holds zero bytes and is not UTF-16. "
                   "It was copied without being ported.",
});

struct Rule {
  std::string_view name;
  void (*run)(FileContext&);
};

// The order matters where one rule reads another's results: names are renamed only if no earlier
// rule has claimed them, and the prologue serves the needs of all the rest.
constexpr std::array rules = {
    Rule{"includes", port_includes},
    Rule{"name uses", find_name_uses},
    Rule{"Thrust", port_thrust},
    Rule{"guards", port_guards},
    Rule{"pasted names", port_pasted_names},
    Rule{"case labels", port_case_labels},
    Rule{"merged types", port_merged_types},
    Rule{"library namespaces", port_library_namespaces},
    Rule{"features", report_features},
    Rule{"cuDNN", report_older_cudnn},
    Rule{"device calls", report_device_calls},
    Rule{"shared memory", report_shared_memory},
    Rule{"clusters", report_clusters},
    Rule{"inline assembly", port_inline_ptx},
    Rule{"compute capability", report_capability_tests},
    Rule{"spin waits", report_spin_waits},
    Rule{"lock loops", port_lock_loops},
    Rule{"warp turns", port_warp_turns},
    Rule{"split syncs", report_split_syncs},
    Rule{"split barriers", report_split_barriers},
    Rule{"split waits", report_split_waits},
    Rule{"missing syncs", report_missing_syncs},
    Rule{"warp size", port_warp_size},
    Rule{"lanes in HIP branches", report_hip_lanes},
    Rule{"cooperative groups", port_warp_groups},
    Rule{"tensor cores", port_tensor_cores},
    Rule{"textures", port_textures},
    Rule{"math libraries", port_math_libraries},
    Rule{"rename", rename_names},
    Rule{"vector values", port_vector_values},
    Rule{"vector operators", port_vector_operators},
    Rule{"own overloads", port_own_overloads},
    Rule{"index values", port_index_values},
    Rule{"alignments", port_alignments},
    Rule{"unroll pragmas", port_unroll_pragmas},
    Rule{"execution spaces", port_execution_spaces},
    Rule{"dependent templates", port_dependent_templates},
    Rule{"loaded libraries", report_loaded_libraries},
    Rule{"run-time code", report_run_time_code},
    Rule{"conditional graphs", port_conditional_graphs},
    Rule{"device addresses", port_device_addresses},
    Rule{"prologue", write_prologue},
    Rule{"run-time headers", ship_run_time_headers},
    Rule{"headers", rename_headers},
};

}  // namespace

FilePort port_text(const PortSettings& settings, FileId file, std::string_view text,
                   const ProjectView& view) {
  FilePort port;
  const Source source(text);
  FileContext context(settings, file, source, view, port);
  context.rule = "launches";
  if (!check_syntax(context) || !port_launches(context)) {
    port.edits.clear();
    port.failed = true;
    return port;
  }
  for (const Rule& rule : rules) {
    context.rule = rule.name;
    rule.run(context);
  }
  port.is_device_unit = context.is_device_unit() || context.role == FileRole::hip_unit;
  port.edits.shrink_to_fit();
  return port;
}

FilePort port_file(const PortSettings& settings, FileId file, const ProjectView& view) {
  const std::string& path = settings.tree.entries[file].path;
  Result<std::string> bytes = read_file(settings.tree.path_of(file), max_source_bytes);
  if (!bytes) return {.findings = {file_finding(path, bytes.error())}, .failed = true};
  const uint64_t content_hash = ContentHash::of(*bytes);
  const std::optional<DecodedText> decoded = decode(std::move(*bytes));
  if (!decoded) {
    return {.findings = {{.kind = &binary_source, .file = path, .message = "this is not text"}}};
  }
  FilePort port = is_part_of_cudnn(settings.tree, file)
                      ? port_copy_of_cudnn(settings, file, decoded->text)
                      : port_text(settings, file, decoded->text, view);
  port.content_hash = content_hash;
  port.encoding = decoded->encoding;
  if (port.encoding.is_utf16()) {
    port.findings.push_back(
        {.kind = &utf16_source, .file = path, .message = "HIP compilers do not read UTF-16"});
  }
  return port;
}

Result<DecodedText> reread(const Tree& tree, FileId file, const FilePort& port) {
  Result<std::string> bytes = read_file(tree.path_of(file), max_source_bytes);
  if (!bytes) return bytes.error();
  const bool is_same = ContentHash::of(*bytes) == port.content_hash;
  std::optional<DecodedText> decoded = decode(std::move(*bytes));
  if (!is_same || !decoded)
    return Error{"the file changed while it was being ported", "port again"};
  return std::move(*decoded);
}

}  // namespace crosswarp
