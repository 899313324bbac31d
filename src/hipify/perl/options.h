#pragma once

#include <string>
#include <vector>

namespace crosswarp::hipify {

struct PerlOptions {
  std::vector<std::string> files;
  std::string output;
  std::vector<std::string> whitelist;
  std::vector<std::string> excluded_files;
  std::vector<std::string> excluded_folders;
  bool in_place = false;
  bool no_output = false;
  bool print_stats = false;
  bool hip_launches = false;
  bool roc = false;
  bool experimental = false;
  bool quiet = false;
  bool help = false;
  bool version = false;
  std::string complaints;  ///< Whole lines about wrong options, which do not stop a run.
};

/// Reads a command line the way Perl's Getopt::Long does.
PerlOptions parse_perl_options(const std::vector<std::string>& arguments);

std::string perl_usage();

}  // namespace crosswarp::hipify
