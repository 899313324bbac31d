#include "hipify/torch/waves.h"

#include "hipify/twins.h"
#include "hipify/words.h"
#include "port/rules/warp_flow.h"

namespace crosswarp::hipify {
namespace {

bool has_any(std::string_view text, std::initializer_list<std::string_view> parts) {
  return std::ranges::any_of(
      parts, [&](std::string_view part) { return find_part(text, part) != text.npos; });
}

bool is_about_lanes(std::string_view word) {
  return has_any(folded(word), {"warp", "wave", "shfl", "ballot", "lane"});
}

/// PyTorch's own helpers work on whole waves.
bool is_pytorch_wave_helper(const Source& source, TokenIndex at) {
  const std::string_view word = source.spelling(at);
  if (word == "warp_size") return source.is(at - 1, "::") && source.is(at - 2, "cuda");
  if (word.starts_with("WARP_SHFL") || word == "WARP_BALLOT")
    return has_any(source.text(), {"ATen/cuda/DeviceUtils.cuh"});
  return word == "C10_WARP_SIZE" || (word.starts_with("WarpReduce") && source.is(at - 1, "::") &&
                                     source.is(at - 2, "cuda_utils"));
}

bool is_amd_wave_builtin(std::string_view word) {
  return word.starts_with("__AMDGCN_WAVEFRONT") ||
         (word.starts_with("__builtin_amdgcn_") &&
          (is_about_lanes(word) || has_any(word, {"mfma", "dpp", "permute", "swizzle"})));
}

}  // namespace

const Defines& pytorch_defines() {
  static const Defines defines = {{"USE_ROCM", {true, 1}}};
  return defines;
}

bool may_use_warps_or_ptx(std::string_view text) {
  for (size_t at = find_part(text, "__"); at != text.npos;
       at = find_part(text, "__", end_of_word(text, at))) {
    const std::string_view word = text.substr(at, end_of_word(text, at) - at);
    if (word.ends_with("_sync") || word.starts_with("__shfl") || word.starts_with("__asm") ||
        is_one_of(word, {"__ballot", "__any", "__all", "__syncwarp", "__activemask"})) {
      return true;
    }
  }
  return find_word(text, "asm") != text.npos ||
         has_any(text, {"warpSize", "Warp", "ATTRIBUTE_WARP_SIZE", "wmma", "cooperative_groups",
                        "cub::Shuffle", "atomicCAS", "atomicExch"});
}

std::string_view sign_of_waves(std::string_view text) {
  if (!has_any(text, {"ROCM", "HIP", "AMD", "amdgcn", "WARP_", "::warp_size", "cuda_utils::"}))
    return {};
  const Source source(text);
  const Branches branches(source, built_in_names(), pytorch_defines());
  for (const TokenIndex at : source.identifiers()) {
    const std::string_view word = source.spelling(at);
    const BranchState state = branches.state_at(at);
    if (!state.is_nvidia && (is_pytorch_wave_helper(source, at) || is_amd_wave_builtin(word) ||
                             (state.is_hip && is_about_lanes(word)))) {
      return text.substr(source[at].offset, source[at].length);
    }
  }
  return {};
}

}  // namespace crosswarp::hipify
