// What must hold for any text, shared by the seeded tests and the fuzzer. Empty means that it does.
#pragma once

#include <algorithm>
#include <string>

#include "base/text.h"
#include "hipify/perl/advice.h"
#include "hipify/perl/translate.h"
#include "hipify/torch/name_maps.h"
#include "hipify/torch/paths.h"
#include "hipify/torch/text_steps.h"
#include "hipify/torch/waves.h"

namespace crosswarp::properties {

inline std::string hipify_keeps_lines_and_finishes_launches(std::string_view text) {
  using namespace hipify;
  const auto lines = [](std::string_view each) { return std::ranges::count(each, '\n'); };
  for (const LaunchStyle style : {LaunchStyle::pytorch, LaunchStyle::perl}) {
    const RewrittenLaunches launches = rewrite_launches(text, style);
    if (launches.heads.empty() != (launches.text == text))
      return "a launch was counted, or changed";
    for (const std::string& head : launches.heads) {
      if (!contains(launches.text, head)) return "a listed launch is not in the text";
    }
  }
  const PerlTranslation translation = translate_like_perl(text, "a.cu", {.hip_launches = true});
  const auto added = lines(translation.text) - lines(text);
  if (!contains(text, "\\") && (added < 0 || added > 2)) return "lines were moved";

  static NameMaps names(built_in_name_lists());
  for (const bool is_extension : {true, false}) {
    const std::string renamed = replace_math_functions(names.rename(text, "a.cu", is_extension));
    if (lines(renamed) != lines(text)) return "renaming moved lines";
  }
  const std::string with_header = add_runtime_header(std::string(text));
  if (add_runtime_header(with_header) != with_header) return "the runtime header is added twice";
  if (hip_file_path(text, true) == text) return "an extension's file would overwrite itself";
  const std::string_view sign = sign_of_waves(text);
  if (!contains(text, sign)) return "the sign of waves is not in the text";
  const std::string notes = advise_port(text, "a.cu");
  return notes.empty() || notes.ends_with('\n') ? "" : "a note is not a whole line";
}

}  // namespace crosswarp::properties
