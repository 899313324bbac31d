#include "port/buildfiles/compiler_arguments.h"

#include "base/text.h"
#include "port/buildfiles/word_port.h"
#include "toolchain/cuda_libraries.h"

namespace crosswarp {

bool is_linker_input(std::string_view word) {
  return word.ends_with(".o") || word.ends_with(".a") || word.ends_with(".so") ||
         word.ends_with(".obj");
}

bool is_unit(std::string_view word) {
  return role_of(word) != FileRole::other && role_of(word) != FileRole::header;
}

CompilerArguments::CompilerArguments(MakeWords words, const MakeScope& scope) {
  for (size_t i = 0; i < words.size(); ++i) {
    const std::string_view word = words[i];
    const std::string_view next = i + 1 < words.size() ? words[i + 1] : "";
    has_openmp |= contains(word, "-fopenmp") || contains(next, "-fopenmp");
    links_cuda |= is_library_file(word);
    names_toolkit |= contains(word, "/local/cuda") || contains(word, "/opt/cuda");
    for (const MakeReference& reference : make_references(word))
      names_toolkit |= scope.is_toolkit(reference.variable);
    if (!word.starts_with('-')) {
      if (is_unit(word) || is_linker_input(word)) inputs.push_back(word);
      continue;
    }
    const NvccFlag flag = match_flag(word, next);
    if (flag.option == nullptr) continue;
    flags.insert(flag.option->name);
    has_cxx_standard |= flag.option->name == "-std" && contains(flag.value, "++");
    links_cuda |=
        flag.option->name == "-l" && (find_cuda_library(flag.value) != nullptr ||
                                      contains(flag.value, "%") || contains(flag.value, "$"));
    if (flag.option->name == "-l") inputs.push_back(word);
    if (flag.uses_next && !next.starts_with('-')) ++i;
  }
}

}  // namespace crosswarp
