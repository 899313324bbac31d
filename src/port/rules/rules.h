#pragma once

#include "port/file_context.h"

namespace crosswarp {

/// These two return false, after a finding, if the file is too broken to port.
bool check_syntax(FileContext& context);
bool port_launches(FileContext& context);

void port_includes(FileContext& context);
void port_guards(FileContext& context);
void port_pasted_names(FileContext& context);
void port_case_labels(FileContext& context);
void port_merged_types(FileContext& context);
void report_features(FileContext& context);
void report_older_cudnn(FileContext& context);
void report_device_calls(FileContext& context);
void report_shared_memory(FileContext& context);
void report_clusters(FileContext& context);
void port_inline_ptx(FileContext& context);
void report_capability_tests(FileContext& context);
void port_warp_size(FileContext& context);
void port_warp_groups(FileContext& context);
void port_tensor_cores(FileContext& context);
void port_library_namespaces(FileContext& context);
void report_split_waits(FileContext& context);
void report_spin_waits(FileContext& context);
void port_lock_loops(FileContext& context);
void port_warp_turns(FileContext& context);
void report_split_syncs(FileContext& context);
void report_split_barriers(FileContext& context);
void report_missing_syncs(FileContext& context);
void report_hip_lanes(FileContext& context);
void port_textures(FileContext& context);
void port_math_libraries(FileContext& context);
void port_thrust(FileContext& context);
void rename_names(FileContext& context);
void port_vector_operators(FileContext& context);
void port_own_overloads(FileContext& context);
void port_vector_values(FileContext& context);
void port_index_values(FileContext& context);
void port_alignments(FileContext& context);
void port_unroll_pragmas(FileContext& context);
void port_execution_spaces(FileContext& context);
void port_dependent_templates(FileContext& context);
void report_loaded_libraries(FileContext& context);
void report_run_time_code(FileContext& context);
void port_device_addresses(FileContext& context);
void port_conditional_graphs(FileContext& context);
void ship_run_time_headers(FileContext& context);
void write_prologue(FileContext& context);
void rename_headers(FileContext& context);

/// What stands for `name` in the ported tree, when it is spelled or pasted at `token`. Reports
/// whatever the user should know, and asks for the header that it needs. Empty if there is nothing.
std::string_view translate(FileContext& context, TokenIndex token, const Name& name,
                           std::optional<size_t> argument_count);

/// Reports the use if `name` is a feature that does not port, and says whether it is one.
bool report_feature(FileContext& context, TokenIndex token, const Name& name);

/// The same, for the features that software textures lack.
bool report_texture_feature(FileContext& context, TokenIndex token, const Name& name);

/// Whether `token` is compiled only under an option that the port was not given, or after a test
/// for cudnn.h that now fails.
bool is_optional_code(const FileContext& context, TokenIndex token);

/// Marks the function declared at `name` so that it wins a tie with one of HIP's.
void prefer_own_overload(FileContext& context, TokenIndex name);

/// Unlike their CUDA twins, these headers of HIP's do not include the runtime's.
inline bool needs_runtime_first(const IncludeTarget& target) {
  return target.is_cuda &&
         is_one_of(target.mapping.hip, {"hip/hip_gl_interop.h", "hip/hip_cooperative_groups.h"});
}

/// Spelled as macros usually are.
inline bool is_upper_case(std::string_view word) {
  return !word.empty() &&
         word.find_first_not_of("ABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_") == std::string_view::npos;
}

extern const FindingKind overload_hidden;
extern const FindingKind spin_wait;
extern const FindingKind unterminated;
extern const FindingKind merged_overloads;

}  // namespace crosswarp
