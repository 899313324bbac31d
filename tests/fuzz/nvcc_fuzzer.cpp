// Feeds the same bytes to all that the stand-in nvcc parses: its command line, a dependency file
// and a preprocessor's output.
#include <cstdlib>

#include "nvcc/compiled_lines.h"
#include "nvcc/dependency_file.h"
#include "toolchain/words.h"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  using namespace crosswarp;
  const std::string_view text(reinterpret_cast<const char*>(data), size);
  if (const Result<Words> words = split_words(text)) {
    const Result<Invocation> call = parse_invocation(*words);
    if (!call && call.error().help.empty()) std::abort();
    for (const SourceFile& source : call ? call->sources : std::vector<SourceFile>()) {
      if (call->link_words.at(source.link_position) != source.path) std::abort();
    }
  }
  dependency_rule({"unit.o"}, read_dependencies(text), true);
  CompiledLines().add(text);
  return 0;
}
