#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace crosswarp::hipify {

struct PerlStreams {
  void (*output)(std::string_view);
  void (*diagnostics)(std::string_view);
};

/// Does what hipify-perl does with this command line, and returns its exit status: 0, or the errno
/// value of a file that could not be read or written.
int run_hipify_perl(const std::vector<std::string>& arguments, PerlStreams streams);

enum class PerlWrapper : uint8_t { convert_in_place, examine };

/// The same for hipconvertinplace-perl.sh and hipexamine-perl.sh, which take a folder first.
int run_perl_wrapper(PerlWrapper wrapper, const std::vector<std::string>& arguments,
                     PerlStreams streams);

}  // namespace crosswarp::hipify
