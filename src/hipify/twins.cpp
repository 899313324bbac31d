#include "hipify/twins.h"

#include "base/resources.h"

namespace crosswarp::hipify {

const NameTable& built_in_names() {
  static const NameTable names({}, {});
  return names;
}

std::string_view plain_twin(const Name& name) {
  if (name.kind == NameKind::guard) return name.cuda == "__CUDACC__" ? name.hip : "";
  // ROCm 6.2's 8-bit floats have another format than NVIDIA's.
  static const Libraries fp8 = library_named("fp8");
  if (name.library == fp8) return {};
  if (!name.hip.empty()) return name.hip;
  for (const Replacement* each = name.replacements; each != nullptr; each = each->next) {
    if (each->header.empty() && each->when.is_any() && each->text.starts_with("hip"))
      return each->text;
  }
  return {};
}

std::string plain_header(std::string_view cuda) {
  HeaderMapping mapping;
  if (!built_in_names().find_header(cuda, mapping)) return {};
  if (!mapping.hip.starts_with("crosswarp/")) return mapping.hip;
  std::string plain;
  for_each_row(resource("data/hipify/plain_headers.tsv"), [&](Row row) {
    if (row[0] == mapping.hip) plain = row[1];
  });
  return plain;
}

bool is_warp_intrinsic(const Name& name) {
  return name.replacements != nullptr && name.replacements->header == "warp.h";
}

}  // namespace crosswarp::hipify
