#pragma once

#include <string>
#include <string_view>

#include "crosswarp/finding.h"

namespace crosswarp {

/// `style` is an SGR code, such as "1" for bold.
std::string painted(std::string_view text, std::string_view style, Colour colour);

std::string_view style_of(Severity severity);

/// Control characters in a user's file must not reach the terminal as commands.
std::string printable(std::string_view text);

}  // namespace crosswarp
