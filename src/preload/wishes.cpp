#include "preload/wishes.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/text.h"
#include "packages/libraries.h"

namespace crosswarp::preloading {
namespace {

/// ROCm's sonames change with its release, so a stem has the one that the source has.
std::vector<std::string> sonames_in(Survey& survey, const std::vector<const Source*>& sources,
                                    std::string_view stem, GpuStack stack) {
  if (stack != GpuStack::rocm) return sonames_of(stem, stack);
  for (const Source* source : sources) {
    for (const fs::path& file : source->files) {
      if (packages::library_stem(file.filename().native()) != stem) continue;
      if (const binary::ElfFile* elf = survey.files.probe(file).elf) return {soname_of(file, *elf)};
    }
  }
  return {fmt::format("{}.so", stem)};
}

bool has_file_named(const std::vector<fs::path>& files, std::string_view name) {
  return std::ranges::any_of(files, [&](const fs::path& file) { return file.filename() == name; });
}

/// Whether a package ships this library for its own use.
bool is_private(const Survey& survey, std::string_view soname) {
  return std::ranges::any_of(survey.environment.libraries,
                             [&](const auto& file) { return file.path.filename() == soname; }) &&
         std::ranges::none_of(survey.sources, [&](const Source& source) {
           return has_file_named(source.files, soname);
         });
}

}  // namespace

std::vector<const Source*> sources_for(const Survey& survey, GpuStack stack) {
  std::vector<const Source*> sources;
  sources.reserve(survey.sources.size());
  for (const Source& source : survey.sources) sources.push_back(&source);
  if (stack != GpuStack::rocm || sources.empty()) return sources;
  const auto merit = [&](const Source* source) {
    const bool is_in_use = std::ranges::any_of(survey.present.files(), [&](const auto* file) {
      return family_of(file->name()) == "hip" &&
             std::ranges::count(source->files,
                                real_path(file->origin) / fs::path(file->path).filename()) > 0;
    });
    const bool has_runtime = std::ranges::any_of(source->files, [](const fs::path& file) {
      return packages::library_stem(file.filename().native()) == "libamdhip64";
    });
    size_t served = 0;
    for (const Consumer& consumer : survey.consumers) {
      served += std::ranges::count_if(consumer.needed, [&](std::string_view name) {
        return consumer.stacks.contains(stack) && has_file_named(source->files, name);
      });
    }
    return std::tuple(is_in_use, has_runtime, served);
  };
  return {*std::ranges::max_element(sources, {}, merit)};
}

Result<std::vector<Wish>> wishes_for(const PreloadOptions& options, Survey& survey, GpuStack stack,
                                     const std::vector<const Source*>& sources) {
  std::vector<Wish> wishes;
  for (const std::string& word : options.libraries) {
    if (packages::is_library_name(word) && contains(word, ".so.")) {
      wishes.push_back({{word}, "request"});
      continue;
    }
    const auto stems = stems_named(word.substr(0, word.find(".so")), stack);
    if (!stems) return stems.error();
    for (const std::string& stem : *stems) {
      std::vector<std::string> sonames = sonames_in(survey, sources, stem, stack);
      if (sonames.empty()) sonames.push_back(stem + ".so");
      wishes.push_back({std::move(sonames), "request"});
    }
  }
  if (!wishes.empty()) return wishes;

  std::vector<Wish> needs;
  for (const Consumer& consumer : survey.consumers) {
    if (!consumer.stacks.contains(stack)) continue;
    for (const std::string_view name : consumer.needed) {
      const bool is_new =
          std::ranges::none_of(needs, [&](const Wish& need) { return need.sonames[0] == name; });
      if (is_new && !is_private(survey, name))
        needs.push_back({{std::string(name)}, consumer.name});
    }
  }
  for (const UsualLibrary& library : usual_libraries()) {
    if (library.is_part || library.is_amd != (stack == GpuStack::rocm)) continue;
    const auto need = std::ranges::find_if(
        needs, [&](const Wish& each) { return library.matches(each.sonames[0]); });
    Wish wish =
        need != needs.end() ? *need : Wish{sonames_in(survey, sources, library.stem, stack)};
    if (!wish.sonames.empty()) wishes.push_back(std::move(wish));
  }
  wishes.insert(wishes.end(), needs.begin(), needs.end());
  return wishes;
}

}  // namespace crosswarp::preloading
