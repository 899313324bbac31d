#pragma once

#include <span>
#include <string>
#include <vector>

#include "base/files.h"
#include "crosswarp/finding.h"
#include "toolchain/nvcc_flags.h"

namespace crosswarp {

using Words = std::vector<std::string>;

inline void add_words(Words& words, const Words& more) {
  words.insert(words.end(), more.begin(), more.end());
}

/// What nvcc is asked to make. Of several, the last in this list wins.
enum class Phase : uint8_t {
  link,
  archive,
  device_link,
  compile,
  module,
  text_module,
  preprocess,
  dependencies,
  list_targets,
  version,
  help,
};

enum class SourceLanguage : uint8_t { none, cuda, cpp, c };

/// Judged by the file's extension.
SourceLanguage language_of(std::string_view file);

struct SourceFile {
  std::string path;
  SourceLanguage language = SourceLanguage::none;
  size_t link_position = 0;  ///< Where in `Invocation::link_words` its object belongs.
};

struct DependencyRequest {
  bool is_wanted = false;
  bool lists_system_headers = false;
  bool has_phony_targets = false;
  std::string file;
  Words targets;
};

/// A command line of nvcc, sorted by the tool that each part is for.
struct Invocation {
  Phase phase = Phase::link;
  std::vector<SourceFile> sources;
  std::string output;
  std::string output_folder;
  std::string module_extension;

  Words hip_flags;   ///< For hipcc, when it compiles.
  Words host_flags;  ///< For the host compiler, which gets the sources that are not CUDA.
  Words link_words;  ///< For hipcc, when it links: options and inputs in their order.
  bool has_link_inputs = false;

  std::string host_compiler;  ///< A program or its folder; empty for the default.
  Words amd_targets;          ///< From -arch=gfx942 and the like.
  std::string host_optimisation = "0";
  bool debugs_device = false;
  DependencyRequest dependencies;

  bool runs = false;
  Words run_arguments;
  bool is_verbose = false;
  bool is_dry_run = false;
  std::vector<Finding> findings;
};

/// Response files must be expanded already.
Result<Invocation> parse_invocation(std::span<const std::string> arguments,
                                    FlagDialect dialect = FlagDialect::nvcc);

}  // namespace crosswarp
