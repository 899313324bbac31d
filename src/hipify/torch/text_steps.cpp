#include "hipify/torch/text_steps.h"

#include <fmt/core.h>

#include "base/text.h"
#include "hipify/includes.h"
#include "hipify/words.h"

namespace crosswarp::hipify {

bool has_breadcrumb(std::string_view text) {
  return is_one_of(text.substr(0, text.find_first_of("\r\n")), {breadcrumb});
}

std::string replace_math_functions(std::string_view text) {
  std::string out;
  size_t copied = 0;
  for (size_t at = find_part(text, "std::"); at != text.npos;
       at = find_part(text, "std::", at + 1)) {
    const size_t name = at + 5;
    const size_t end = end_of_word(text, name);
    if (!starts_word(text, at) || text.substr(end, 1) != "(" ||
        std::ranges::count(global_math_functions, text.substr(name, end - name)) == 0) {
      continue;
    }
    // `::std::max` is the same function, and `cuda::std::max` is another.
    const size_t begin = text.substr(0, at).ends_with("::") ? at - 2 : at;
    if (begin != at && !starts_word(text, begin)) continue;
    out.append(text.substr(copied, begin - copied));
    // After `?:` or a label, three colons would be read the wrong way round.
    if (out.ends_with(':')) out += ' ';
    copied = name - 2;
  }
  return out.append(text.substr(copied));
}

std::string replace_substrings(std::string text, const Mappings& substrings) {
  for (const auto& [part, by] : substrings) {
    if (!part.empty() && find_part(text, part) != std::string::npos)
      text = replace_all(text, part, by);
  }
  return text;
}

std::string convert_cmake_lists(std::string_view text) {
  std::string out = replace_all(replace_all(text, "CUDA", "HIP"), "THC", "THH");
  for (size_t at = out.find(".cu"); at != std::string::npos; at = out.find(".cu", at + 1)) {
    if (end_of_word(out, at + 1) == at + 3) out.replace(at, 3, ".hip");
  }
  return out;
}

Result<RewrittenLaunches> convert_launches(std::string_view text) {
  std::string joined(text);
  for (const std::string_view split : {" detail:: \\\n", " detail:: \\\r\n"}) {
    for (size_t at = find_part(joined, split); at != text.npos; at = find_part(joined, split, at)) {
      const size_t gap = at + split.find(" \\");
      joined.erase(gap, skip_blanks(joined, at + split.size()) - gap);
    }
  }
  RewrittenLaunches launches = rewrite_launches(joined, LaunchStyle::pytorch);
  if (!launches.fault.empty()) return Error{launches.fault, {}};
  return launches;
}

std::string relocate_compat_includes(std::string_view text, const std::string& prefix) {
  constexpr std::string_view folder = "crosswarp/";
  std::string out;
  size_t copied = 0;
  for (const IncludeLine& include : find_includes(text)) {
    if (!include.name.starts_with(folder)) continue;
    out.append(text.substr(copied, include.offset - 1 - copied));
    out += fmt::format("\"{}{}\"", prefix, include.name.substr(folder.size()));
    copied = include.offset + include.name.size() + 1;
  }
  return out.append(text.substr(copied));
}

std::string add_runtime_header(std::string text) {
  const auto has = [&](std::string_view part) { return find_part(text, part) != text.npos; };
  const bool needs_it =
      (has("__global__") || has("hipLaunchKernelGGL") || has("__shared__") ||
       has("__syncthreads(")) &&
      std::ranges::none_of(find_includes(text), [](const IncludeLine& include) {
        return is_one_of(include.name, {"hip/hip_runtime.h", "hip/hip_runtime_api.h"});
      });
  return needs_it ? with_runtime_header(std::move(text)) : text;
}

}  // namespace crosswarp::hipify
