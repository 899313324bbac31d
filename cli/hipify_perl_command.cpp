#include "commands.h"
#include "hipify/perl/run.h"
#include "terminal.h"

namespace crosswarp::cli {
namespace {

constexpr hipify::PerlStreams perl_streams{print_result, print_diagnostic};

int run_hipify_perl(const std::vector<std::string>& arguments) {
  return hipify::run_hipify_perl(arguments, perl_streams);
}

template <hipify::PerlWrapper Wrapper>
int run_perl_wrapper(const std::vector<std::string>& arguments) {
  return hipify::run_perl_wrapper(Wrapper, arguments, perl_streams);
}

const ForeignCommand hipify_perl_command("hipify-perl",
                                         "Rename CUDA to HIP, with hipify-perl's command line",
                                         run_hipify_perl);
const ForeignCommand hipconvertinplace_command(
    "hipconvertinplace-perl.sh", "", run_perl_wrapper<hipify::PerlWrapper::convert_in_place>);
const ForeignCommand hipexamine_command("hipexamine-perl.sh", "",
                                        run_perl_wrapper<hipify::PerlWrapper::examine>);

}  // namespace
}  // namespace crosswarp::cli
