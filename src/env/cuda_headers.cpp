// A CUDA header includes its twin, and crt/LIBRARY_names.h for each library that it declares. All
// come from the tables that `port` uses, so both give a type the same layout and mangled name.
#include "env/cuda_headers.h"

#include <fmt/core.h>

#include <set>

#include "base/resources.h"
#include "base/text.h"
#include "port/cudnn/headers.h"
#include "port/names.h"

namespace crosswarp {
namespace {

constexpr unsigned most_counted_arguments = 16;

enum class HostLanguage : uint8_t { c, cpp };

/// One library's macros in one language, and the compat headers that they need.
struct Definitions {
  std::set<std::string_view> headers;
  std::string macros;
};

std::string_view stand_in_for(const Name& name, HostLanguage language,
                              std::optional<unsigned> argument_count, Definitions& definitions) {
  for (const Replacement* each = name.replacements; each != nullptr; each = each->next) {
    const bool applies =
        each->when.is_any() || (argument_count && each->when.admits(*argument_count));
    const bool suits = language == HostLanguage::c ? !contains(each->text, "::") : !each->is_for_c;
    if (!applies || !suits) continue;
    if (!each->header.empty() && each->header != "nvcc.h") definitions.headers.insert(each->header);
    return each->text;
  }
  return name.hip;
}

void define_name(const Name& name, HostLanguage language, Definitions& definitions) {
  const std::string_view usual = stand_in_for(name, language, std::nullopt, definitions);
  std::string by_count;
  bool counts_matter = false;
  for (unsigned count = most_counted_arguments; count > 0; --count) {
    const std::string_view text = stand_in_for(name, language, count, definitions);
    counts_matter |= text != usual;
    by_count += fmt::format("{}, ", text.empty() ? name.cuda : text);
  }
  if (counts_matter) {
    definitions.macros += fmt::format(
        "#define {}(...) CROSSWARP_BY_COUNT(__VA_ARGS__, {}0)(__VA_ARGS__)\n", name.cuda, by_count);
  } else if (!usual.empty() && usual != name.cuda) {
    definitions.macros += fmt::format("#define {} {}\n", name.cuda, usual);
  }
}

/// Include guards, and version numbers. What only nvcc defines stays undefined.
void define_guard(const Name& guard, Definitions& definitions) {
  const bool is_version = guard.cuda.starts_with("CU") && guard.value.starts_with("CROSSWARP_");
  if (guard.hip.empty() || guard.hip == guard.cuda ||
      !(is_version || guard.role == GuardRole::include_guard)) {
    return;
  }
  definitions.macros += fmt::format("#ifdef {}\n#define {} {}\n#endif\n", guard.hip, guard.cuda,
                                    is_version && guard.value != guard.hip ? guard.value : "");
}

std::string definitions_text(const Definitions& definitions) {
  std::string text;
  for (const std::string_view header : definitions.headers) {
    text += fmt::format("#include <crosswarp/{}>\n", header);
  }
  return text + definitions.macros;
}

class NameHeaders {
 public:
  NameHeaders() : table_(no_mappings_, no_mappings_) {
    std::set<std::string_view> defined_by_hand;
    for (const std::string_view line :
         split(resource("runtime/toolkit/cuda/include/crt/stand_in.h"), '\n')) {
      if (line.starts_with("#define cu")) defined_by_hand.insert(split(line, ' ')[1]);
    }
    for_each_row(resource("data/guards.tsv"), [&](Row row) { add_guard(row[0]); });
    for_each_row(resource("data/names.tsv"), [&](Row row) {
      const Name& name = *table_.find(row[0]);
      if (name.kind == NameKind::guard) return add_guard(row[0]);
      // Device functions have plain words for names, and no host compiler can call them.
      if (contains(name.cuda, "::") || defined_by_hand.contains(name.cuda) ||
          is_one_of(row[3], {"device", "cub", "thrust"})) {
        return;
      }
      define_name(name, HostLanguage::c, libraries_[row[3]].first);
      define_name(name, HostLanguage::cpp, libraries_[row[3]].second);
    });
  }

  void add_to(std::map<std::string, std::string>& files) const {
    for (const auto& [library, definitions] : libraries_) {
      files[fmt::format("crt/{}_names.h", library)] = fmt::format(
          "#pragma once\n#pragma GCC system_header\n#ifdef __cplusplus\n{}#else\n{}#endif\n",
          definitions_text(definitions.second), definitions_text(definitions.first));
    }
    files["crt/guards.h"] = guards_.macros;
  }

  /// The lines that declare what a header of `library` does.
  std::string includes_for(std::string_view library) const {
    // Runtime and driver share their types in HIP, and many programs use one's header for both.
    const Libraries declared =
        declared_by(library_named(library)) | library_named("runtime") | library_named("driver");
    std::string lines;
    for (const auto& [other, definitions] : libraries_) {
      const bool is_twin_included = other == library || is_one_of(other, {"runtime", "driver"});
      if ((declared & library_named(other)) == 0) continue;
      if (!is_twin_included && !is_one_of(other, {"complex", "half", "bf16"})) continue;
      lines += fmt::format("#include <crt/{}_names.h>\n", other);
    }
    return lines;
  }

 private:
  void add_guard(std::string_view cuda) {
    if (guarded_.insert(cuda).second) define_guard(*table_.find(cuda), guards_);
  }

  Mappings no_mappings_;
  NameTable table_;
  std::map<std::string_view, std::pair<Definitions, Definitions>> libraries_;  ///< C, and C++.
  std::set<std::string_view> guarded_;
  Definitions guards_;
};

}  // namespace

std::map<std::string, std::string> cuda_headers() {
  std::map<std::string, std::string> files;
  for (const auto& [path, bytes] : resources()) {
    for (const std::string_view folder : {"runtime/compat/", "runtime/toolkit/cuda/include/"}) {
      if (path.starts_with(folder)) files.emplace(path.substr(folder.size()), bytes);
    }
  }
  for (const auto& [name, text] : cudnn_headers()) files.emplace("crosswarp/" + name, text);
  const NameHeaders names;
  names.add_to(files);
  for_each_row(resource("data/headers.tsv"), [&](Row row) {
    const auto [cuda, hip, library] = std::tie(row[0], row[1], row[2]);
    // Thrust's headers have the same names in ROCm, whose folder is linked in.
    if (hip.empty() || cuda.ends_with('/') || cuda.ends_with('*') || library == "thrust") return;
    // AMD's headers take CUDART_VERSION to mean that NVIDIA's libraries are behind them.
    files[std::string(cuda)] = fmt::format(
        "#undef CUDART_VERSION\n#include <crt/stand_in.h>\n#include <{}>\n{}"
        "#include <crt/guards.h>\n",
        hip, names.includes_for(library));
  });
  return files;
}

}  // namespace crosswarp
