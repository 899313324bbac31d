#include "hipify/edit_kinds.h"

#include <array>

#include "base/text.h"
#include "crosswarp/port.h"
#include "hipify/twins.h"
#include "port/port_file.h"

namespace crosswarp::hipify {

const FindingKind own_waves({
    .id = "extension-knows-waves",
    .severity = Severity::note,
    .title = "a PyTorch extension allows for AMD's waves itself",
    .help =
        "pass warp_layer=True to port its warp code and PTX all the same, or False to hide this",
    .explanation =
        "It has a ROCm branch about lanes, uses AMD's builtins, or takes the warp size "
        "from PyTorch, which gives 64 on Instinct GPUs. Warps of 32 lanes would disagree "
        "with that, so `crosswarp.hipify_python` only did what PyTorch's hipify does.",
});

const FindingKind mixed_waves({
    .id = "extension-mixes-waves",
    .severity = Severity::warning,
    .title = "a ported PyTorch extension also counts AMD's lanes",
    .help = "write 32 wherever this size meets a shuffle or a vote of the extension's own",
    .explanation =
        "With warp_layer=True, the extension's shuffles and votes span 32 lanes. Its ROCm "
        "branches and PyTorch's C10_WARP_SIZE still count the lanes of a whole wave.",
});

const FindingKind outside_header({
    .id = "header-not-hipified",
    .severity = Severity::warning,
    .title = "a header with warp code is outside what hipify may convert",
    .help = "copy it into the project, or change `includes` and `ignores`",
    .explanation = "The extension was ported to warps of 32 lanes. This header was not, so its "
                   "shuffles and votes span whole waves, and its PTX does not compile.",
});

namespace {

constexpr std::string_view lanes_advice = "keep warps at 32 lanes here, where AMD's waves have 64";

constexpr EditKind warp_intrinsic{"rename", true, lanes_advice};
constexpr EditKind missing_name{"rename", false, "supply this name, which HIP lacks"};
constexpr EditKind missing_header{"headers", false, "supply this header, which HIP lacks"};
constexpr EditKind warp_collective{"library namespaces", true, lanes_advice};

constexpr std::array<EditKind, 18> kinds_by_rule = {{
    {"warp size", true, lanes_advice},
    {"cooperative groups", true, "give cooperative groups their CUDA sizes and members"},
    {"lock loops", true, "keep this lock from hanging a wave"},
    {"warp turns", true, "keep this lock from hanging a wave"},
    {"inline assembly", true, "translate this PTX, which no HIP compiler takes"},
    {"tensor cores", true, "carry over this tensor-core code"},
    {"guards", false, "translate this test of a CUDA macro, which HIP leaves undefined"},
    {"pasted names", false, "rename the CUDA names that this macro pastes together"},
    {"case labels", false, "drop the case labels that HIP lacks or merges"},
    {"merged types", false, "keep apart the types that HIP merges"},
    {"textures", false, "make textures work on GPUs without texture units, such as the MI300"},
    {"vector values", false, "keep HIP from copying one value to every component of this vector"},
    {"vector operators", false, "keep this operator from clashing with HIP's"},
    {"own overloads", false, "keep this overload from clashing with HIP's"},
    {"launches", false, "mend this launch, which clang refuses"},
    {"index values", false, "convert this built-in index, whose type differs in HIP"},
    {"execution spaces", false, "add the __device__ that clang wants here"},
    {"dependent templates", false, "add the `template` that clang wants here"},
}};

}  // namespace

const EditKind* kind_of(const Edit& edit, std::string_view text) {
  const std::string_view before = text.substr(edit.offset, edit.length);
  if (edit.rule == warp_intrinsic.rule) {
    const Name* name = built_in_names().find(before);
    if (name == nullptr) return nullptr;
    if (is_warp_intrinsic(*name)) return &warp_intrinsic;
    return name->kind != NameKind::none && plain_twin(*name).empty() ? &missing_name : nullptr;
  }
  if (edit.rule == missing_header.rule) {
    const bool is_missing =
        before.size() > 2 && plain_header(before.substr(1, before.size() - 2)).empty();
    return is_missing ? &missing_header : nullptr;
  }
  if (edit.rule == warp_collective.rule) {
    const std::string_view rest = text.substr(edit.offset);
    const bool is_for_warps =
        rest.starts_with("cub::Warp") || rest.starts_with("cub::Shuffle") ||
        (rest.starts_with("cub;") && (contains(rest, "WarpReduce") || contains(rest, "WarpScan")));
    return is_for_warps ? &warp_collective : nullptr;
  }
  if (edit.rule == "guards" && before == "__CUDACC__") return nullptr;
  const auto* found = std::ranges::find(kinds_by_rule, edit.rule, &EditKind::rule);
  return found == kinds_by_rule.end() ? nullptr : found;
}

FilePort port_alone(std::string_view text, const std::string& path) {
  const std::string name = fs::path(path).filename();
  const Tree tree{.entries = {{role_of(name) == FileRole::other ? name + ".cu" : name}}};
  const IncludeSearch includes(tree, built_in_names(), {});
  const PortSettings settings{tree, built_in_names(), includes, {}, default_targets()};
  return port_text(settings, 0, text, {});
}

std::vector<const Architecture*> default_targets() {
  std::vector<const Architecture*> targets;
  for (const std::string& arch : PortOptions().archs) targets.push_back(*find_architecture(arch));
  return targets;
}

}  // namespace crosswarp::hipify
