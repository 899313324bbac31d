// The model against the real loader: the same files in the same order, the same provider for
// every symbol, and the same fault, at the start and after each dlopen.
#include <dlfcn.h>
#include <gtest/gtest.h>

#include <map>

#include "base/process.h"
#include "binary/random_graph.h"

namespace crosswarp::loader {
namespace {

using written::RandomGraph;

/// Writes what tests/binary/link_map_printer.cpp prints, from the model.
class ModelledRun {
 public:
  ModelledRun(const RandomGraph& graph, std::map<std::string, int>& seen)
      : process_(Process::start(files_, graph.system, graph.program)), seen_(seen) {
    if (!record(process_.startup(), Binding::lazy)) return;
    print_files();
    for (const RandomGraph::Open& open : graph.opens) {
      const OpenOptions options{caller(open.caller), open.visibility, open.binding,
                                OnFailure::unload};
      record(process_.dlopen(open.name, options), open.binding);
      print_files();
    }
  }

  std::vector<std::string> lines;

  /// For each line "failed", the messages of which the real loader must give one.
  std::vector<std::vector<std::string>> faults;

 private:
  static bool is_written(const LoadedFile* file) { return file->elf->size_bytes < 4096; }

  std::string name_of(const LoadedFile* file) const {
    return file == process_.program() ? "program" : file->path;
  }

  const LoadedFile* caller(size_t index) const {
    for (const LoadedFile* file : process_.files()) {
      if (is_written(file) && index-- == 0) return file;
    }
    return process_.program();
  }

  std::vector<std::string> faults_of(const Load& load) {
    std::vector<std::string> messages;
    if (const auto first = std::ranges::find_if(load.lookups, &Lookup::is_fatal);
        first != load.lookups.end()) {
      const bool is_missing = first->outcome == Lookup::Outcome::missing;
      ++seen_[is_missing ? "missing library" : "corrupt library"];
      const std::string name = fs::path(first->name).filename();
      if (is_missing) return {name + ": cannot open shared", name + ": wrong ELF class"};
      return {name + ": file too short", name + ": invalid ELF", name + ": cannot dynamically",
              name + ": shared object cannot be dlopen"};
    }
    ++seen_[load.missing_versions.empty() ? "missing symbol" : "missing version"];
    messages.reserve(load.missing_versions.size());
    for (const MissingVersion& missing : load.missing_versions) {
      messages.push_back(fmt::format("{}: version `{}' not found",
                                     fs::path(missing.provider->path).filename().native(),
                                     missing.version->name));
    }
    for (const MissingSymbol& missing : load.missing_symbols) {
      if (missing.is_lazy || !load.missing_versions.empty()) continue;
      messages.push_back(fmt::format("{}: undefined symbol: {}",
                                     fs::path(missing.by->path).filename().native(),
                                     missing.reference->key.name));
    }
    return messages;
  }

  bool record(const Load& load, Binding binding) {
    if (!load.succeeded()) {
      lines.emplace_back("failed");
      faults.push_back(faults_of(load));
      return false;
    }
    ++seen_[&load == &process_.startup() ? "start" : "dlopen"];
    for (const LoadedFile& file : load.files) {
      if (!is_written(&file)) continue;
      ++seen_[file.found->cause == Cause::ld_preload
                  ? "preload"
                  : std::string(to_string(file.found->where.rule))];
      const bool is_lazy =
          binding == Binding::lazy && !file.elf->binds_now && !process_.system().binds_now;
      // The writer lays the slots out in the order of the symbols, whose names are unique.
      std::map<const char*, std::string> by_position;
      for (const binary::SymbolReference& reference : file.elf->symbols().references()) {
        const LoadedFile* provider = find_definition(load.scope, reference.key);
        by_position[reference.key.name.data()] = is_lazy && reference.is_call_only ? "later"
                                                 : provider != nullptr ? name_of(provider)
                                                                       : "nothing";
      }
      for (const auto& [position, provider] : by_position) bindings_[&file].push_back(provider);
    }
    return true;
  }

  void print_files() {
    for (const LoadedFile* file : process_.files()) {
      if (file->found->cause == Cause::interpreter) continue;
      lines.push_back("file " + name_of(file));
      for (const std::string& provider : bindings_[file]) lines.push_back("binds " + provider);
    }
  }

  FileCache files_;
  Process process_;
  std::map<std::string, int>& seen_;
  std::map<const LoadedFile*, std::vector<std::string>> bindings_;
};

std::string real_loader_output(const RandomGraph& graph) {
  Command command{{"env", "-i", "LD_LIBRARY_PATH=" + graph.system.library_path,
                   "LD_PRELOAD=" + graph.system.preload,
                   graph.system.binds_now ? "LD_BIND_NOW=1" : "LD_BIND_NOW=", graph.program}};
  for (const RandomGraph::Open& open : graph.opens) {
    const int flags = (open.binding == Binding::now ? RTLD_NOW : RTLD_LAZY) |
                      (open.visibility == Visibility::global ? RTLD_GLOBAL : RTLD_LOCAL);
    command.arguments.insert(command.arguments.end(),
                             {std::to_string(open.caller), std::to_string(flags), open.name});
  }
  const Result<ProcessOutcome> outcome = run_process(command);
  if (!outcome) return outcome.error().message;
  if (outcome->succeeded()) return outcome->output;
  std::string message = outcome->output;
  std::ranges::replace(message, '\n', ' ');
  return "failed " + message;
}

/// For an empty element of a path, the model writes "./libx.so" where glibc writes "libx.so".
std::string without_dot_folders(std::string line) {
  for (const std::string_view dot : {" ./", "/./"}) {
    for (size_t at = line.find(dot); at != std::string::npos; at = line.find(dot)) {
      line.erase(at + 1, 2);
    }
  }
  return line;
}

void expect_same_run(const ModelledRun& model, const std::string& output) {
  std::string real;
  size_t failures = 0;
  for (const std::string_view line : split(output, '\n')) {
    if (line.starts_with("file ") || line.starts_with("binds ")) {
      real += without_dot_folders(std::string(line)) + '\n';
    } else if (line.starts_with("failed ")) {
      real += "failed\n";
      if (failures == model.faults.size()) continue;
      const std::vector<std::string>& expected = model.faults[failures++];
      EXPECT_TRUE(
          std::ranges::any_of(expected, [&](const auto& each) { return contains(line, each); }))
          << line << "\nhas none of: " << join(expected, " | ");
    }
  }
  std::string modelled;
  for (const std::string& line : model.lines) modelled += without_dot_folders(line) + '\n';
  EXPECT_EQ(modelled, real) << output;
}

TEST(loader_model, resolves_random_graphs_exactly_as_glibc_does) {
  const System host = System::current();
  if (host.machine.number != EM_X86_64) GTEST_SKIP() << "the graphs are written for x86-64";
  const unsigned graphs =
      parse_unsigned(environment_variable("CROSSWARP_LOADER_GRAPHS")).value_or(1000);
  const fs::path original_folder = fs::current_path();
  std::map<std::string, int> seen;
  for (unsigned seed = 0; seed < graphs && !HasFailure(); ++seed) {
    SCOPED_TRACE(fmt::format("seed {}", seed));
    const Result<TemporaryFolder> folder = TemporaryFolder::create();
    ASSERT_TRUE(folder);
    const RandomGraph graph(seed, folder->path(), host, CROSSWARP_LINK_MAP_PRINTER);
    fs::current_path(graph.working_folder);
    expect_same_run(ModelledRun(graph, seen), real_loader_output(graph));
    fs::current_path(original_folder);
  }
  for (const char* kind :
       {"start", "dlopen", "preload", "path", "RPATH", "LD_LIBRARY_PATH", "RUNPATH",
        "missing library", "corrupt library", "missing version", "missing symbol"}) {
    EXPECT_GE(seen[kind], graphs / 100) << kind;
    std::printf("%6d  %s\n", seen[kind], kind);
  }
}

}  // namespace
}  // namespace crosswarp::loader
