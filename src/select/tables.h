#pragma once

#include <functional>
#include <span>
#include <string>
#include <string_view>

#include "base/resources.h"
#include "crosswarp/select.h"

namespace crosswarp::selection {

/// Visits the rows of data/select/`table` whose second cell is `profile` or "both".
void for_each_row_of(std::string_view table, Profile profile,
                     const std::function<void(Row)>& visit);

/// A list of data/select/names.tsv.
Words names_in(std::string_view list, Profile profile);

/// The trimmed parts between commas; none for the empty text.
Words words_of(std::string_view list);

bool is_among(std::string_view word, const Words& words);

/// The candidate that `word` misspells or is a part of, whatever the case; empty if there is none.
std::string suggestion(std::string_view word, const Words& candidates);

/// "did you mean X? " if there is such a candidate, followed by `otherwise`.
std::string help_with(std::string_view word, const Words& candidates, std::string_view otherwise);

}  // namespace crosswarp::selection
