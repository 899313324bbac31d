// Finds out which Makefile includes which, ports each run of make as a whole, and has the files
// that then need crosswarp/hip.mk include it.
#include "port/buildfiles/makefiles.h"

#include <fmt/core.h>

#include <array>
#include <deque>

#include "base/text.h"
#include "port/buildfiles/build_names.h"
#include "port/buildfiles/make_lines.h"

namespace crosswarp {
namespace {

/// The end of an included file's name that no variable hides.
std::string_view literal_end(std::string_view word) {
  return word.substr(word.find_last_of(")}*") + 1);
}

std::vector<std::string_view> included_words(std::span<const MakeLine> lines) {
  std::vector<std::string_view> all;
  for (const MakeLine& line : lines) {
    if (line.kind != MakeLineKind::include) continue;
    for (const std::string_view word : make_words(line.value)) all.push_back(word);
  }
  return all;
}

/// An include's path starts where make runs, and often holds variables. So the file meant is the
/// nearest one whose path ends like it. `include arch/Make.$(ARCH)` means all that start so.
std::vector<Makefile*> files_meant_by(std::string_view word, const Makefile& includer,
                                      const std::multimap<std::string_view, Makefile*>& by_name) {
  const std::string_view folder = folder_of(includer.file->path);
  const std::string exact = (fs::path(folder) / word).lexically_normal();
  std::string_view name = last_part(literal_end(word));
  const bool is_prefix = name.empty();
  if (is_prefix) name = last_part(word.substr(0, word.rfind('$')));
  if (name.empty()) return {};

  std::vector<Makefile*> meant;
  size_t best = 0;
  for (auto each = by_name.lower_bound(name);
       each != by_name.end() && (is_prefix ? each->first.starts_with(name) : each->first == name);
       ++each) {
    const std::string& path = each->second->file->path;
    if (each->second == &includer) continue;
    if (path == exact) return {each->second};
    const size_t rank =
        2 * shared_folder_length(folder, path) + (path.ends_with(literal_end(word)) ? 1 : 0);
    if (rank > best) meant.clear();
    best = std::max(best, rank);
    if (rank == best) meant.push_back(each->second);
  }
  return meant;
}

void link_includes(std::span<Makefile> makefiles) {
  std::multimap<std::string_view, Makefile*> by_name;
  for (Makefile& makefile : makefiles) by_name.emplace(last_part(makefile.file->path), &makefile);
  for (Makefile& makefile : makefiles) {
    for (const std::string_view word : included_words(makefile.lines)) {
      for (Makefile* included : files_meant_by(word, makefile, by_name)) {
        makefile.includes.push_back(included);
        included->is_included = true;
      }
    }
  }
}

std::vector<const Makefile*> with_includes(const Makefile& top) {
  std::vector<const Makefile*> all{&top};
  std::set<const Makefile*> seen{&top};
  for (size_t i = 0; i < all.size(); ++i) {
    for (const Makefile* included : all[i]->includes) {
      if (seen.insert(included).second) all.push_back(included);
    }
  }
  return all;
}

std::deque<MakeScope> scopes_of(std::span<const Makefile> makefiles) {
  std::multimap<std::string_view, const Makefile*> exporters;
  for (const Makefile& makefile : makefiles) {
    const std::string_view text = makefile.file->text();
    if (!contains(text, "MAKE)") && !contains(text, "make ")) continue;
    for (const Makefile* part : with_includes(makefile)) {
      if (contains(part->file->text(), "export"))
        exporters.emplace(folder_of(makefile.file->path), part);
    }
  }
  std::deque<MakeScope> scopes;
  std::set<const Makefile*> reached;
  // Files that include each other have no top, and come last.
  for (const bool is_included : {false, true}) {
    for (const Makefile& top : makefiles) {
      if (top.is_included != is_included || reached.contains(&top)) continue;
      std::vector<const Makefile*> callers;
      for (std::string_view folder = folder_of(top.file->path); !folder.empty();) {
        folder = folder_of(folder);
        for (auto [each, end] = exporters.equal_range(folder); each != end; ++each)
          callers.push_back(each->second);
      }
      const MakeScope& scope = scopes.emplace_back(with_includes(top), std::move(callers));
      reached.insert(scope.files.begin(), scope.files.end());
    }
  }
  return scopes;
}

void note_relocatable_libraries(const MakeScope& scope, MakeTree& tree) {
  for (const Makefile* makefile : scope.files) {
    for (const MakeLine& line : makefile->lines) {
      if (line.kind != MakeLineKind::rule) continue;
      for (const std::string_view target : scope.expand(line.targets)) {
        const std::string_view name = last_part(target);
        if (!name.ends_with(".a")) continue;
        tree.relocatable_libraries.emplace(name);
        if (name.starts_with("lib"))
          tree.relocatable_libraries.insert(fmt::format("-l{}", name.substr(3, name.size() - 5)));
      }
    }
  }
}

/// The macros that every nvcc command that compiles something is given.
void note_defines(const MakeScope& scope, GivenFlags& given) {
  std::optional<std::vector<std::string_view>> common;
  for (const Makefile* makefile : scope.files) {
    for (const MakeLine& line : makefile->lines) {
      if (line.kind != MakeLineKind::recipe) continue;
      const std::vector<std::string_view> words = make_words(line.value);
      const auto is_cuda = [](std::string_view word) { return word.ends_with(".cu"); };
      if (std::ranges::none_of(scope.commands(words), &Compilers::nvcc, &ShellCommand::compilers) ||
          std::ranges::none_of(scope.expand(line.value, &line), is_cuda)) {
        continue;
      }
      const std::vector<std::string_view> own = scope.expand_certain(line.value);
      if (!common) common = own;
      std::erase_if(*common, [&](std::string_view w) { return std::ranges::count(own, w) == 0; });
    }
  }
  if (!common) return;
  given.start_build(scope.folder());
  for (const std::string_view word : *common) {
    if (word.starts_with("-D")) given.define(std::string(scope.folder()), word.substr(2));
  }
}

void include_make_helper(BuildFile& file) {
  // The include also tells a later port that clang's -ffp-contract is not the host compiler's.
  const bool is_needed =
      std::ranges::any_of(std::array{"CROSSWARP_", "crosswarp_", "$(HIPCC)", "$(ROCM_PATH)",
                                     "-lamdhip64", "-ffp-contract"},
                          [&](std::string_view part) { return file.adds(part); });
  if (is_needed && !file.includes_helper(make_helper)) {
    std::string_view rest = file.text();
    for (std::string_view after = rest; !rest.empty(); rest = after) {
      const std::string_view line = trim(take_until(after, '\n'));
      if ((!line.empty() && !line.starts_with('#')) || line.ends_with('\\')) break;
    }
    file.add_line(file.text().substr(0, file.text().size() - rest.size()),
                  "include $(dir $(lastword $(MAKEFILE_LIST)))" + file.path_to_helper(make_helper));
  }
  if (is_needed || file.includes_helper(make_helper))
    file.port.build_helpers.push_back(make_helper);
}

}  // namespace

bool is_makefile(std::string_view path) {
  const std::string_view name = last_part(path);
  if (is_one_of(name, {"Makefile", "makefile", "GNUmakefile"}) || name.ends_with(".mk") ||
      name.ends_with(".mak")) {
    return true;
  }
  const std::string_view suffix = name.substr(std::min(name.rfind('.'), name.size()));
  const bool has_own_suffix =
      role_of(name) != FileRole::other ||
      is_one_of(suffix, {".am", ".in", ".orig", ".bak", ".md", ".txt", ".py", ".sh", ".pl", ".PL",
                         ".cmake", ".log", ".msvc"});
  const std::string_view stem = name.substr(0, name.find_first_of("._-"));
  return !has_own_suffix &&
         (is_one_of(stem, {"Makefile", "makefile"}) || name.starts_with("Make.") ||
          suffix == ".make" || suffix == ".Makefile");
}

std::vector<std::string_view> names_included_by_makefile(std::string_view text) {
  if (!contains(text, "include ")) return {};
  std::vector<std::string_view> names = included_words(parse_makefile(text));
  for (std::string_view& name : names) name = last_part(literal_end(name));
  return names;
}

void port_makefiles(std::span<BuildFile* const> files, const PortedUnits& units,
                    GivenFlags& given) {
  std::vector<Makefile> makefiles;
  makefiles.reserve(files.size());
  for (BuildFile* file : files) makefiles.push_back({file, parse_makefile(file->text())});
  link_includes(makefiles);
  const std::deque<MakeScope> scopes = scopes_of(makefiles);

  MakeTree tree{units};
  std::deque<MakeCommands> commands;
  for (const MakeScope& scope : scopes) {
    if (commands.emplace_back(scope, tree).link_needs().rdc)
      note_relocatable_libraries(scope, tree);
    note_defines(scope, given);
  }
  for (size_t i = 0; i < scopes.size(); ++i) port_make_lines(scopes[i], commands[i], units);
  for (BuildFile* file : files) include_make_helper(*file);
}

}  // namespace crosswarp
