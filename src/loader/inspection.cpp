#include "loader/inspection.h"

#include <elf.h>
#include <fmt/core.h>

#include <set>
#include <unordered_map>

#include "base/text.h"
#include "binary/code_tally.h"
#include "loader/known_opens.h"
#include "loader/process.h"

namespace crosswarp::loader {
namespace {

using binary::ElfFile;
using binary::ElfType;

std::string_view kind_of_file(const ElfFile& file) {
  if (file.machine.is_gpu()) return file.machine.number == EM_CUDA ? "cubin" : "code object";
  switch (file.type) {
    case ElfType::executable:
      return file.interpreter.empty() ? "static program" : "program";
    case ElfType::library:
      return "shared library";
    case ElfType::object:
      return "object file";
    default:
      return "ELF file";
  }
}

Dependency dependency_of(const Lookup& lookup, size_t depth, bool is_repeat) {
  Dependency entry{.depth = depth,
                   .name = lookup.name,
                   .by = lookup.by == nullptr ? "" : lookup.by->path,
                   .cause = lookup.cause,
                   .outcome = lookup.outcome,
                   .path = lookup.path,
                   .rule = lookup.where.rule,
                   .is_repeat = is_repeat,
                   .skipped = lookup.skipped};
  if (lookup.outcome == Lookup::Outcome::corrupt) {
    entry.reason = fmt::format("{}; chosen by {}", lookup.error.message, lookup.reason());
  } else if (lookup.file != nullptr) {
    entry.reason = lookup.reason();
  }
  return entry;
}

/// Each file's dependencies hang below the first request for it that the tree shows.
std::vector<Dependency> dependency_tree(const Process& process, const Load& own,
                                        const LoadedFile* root) {
  std::unordered_map<const LoadedFile*, std::vector<const Lookup*>> requests;
  for (const std::shared_ptr<const Load>& load : process.loads()) {
    for (const Lookup& lookup : load->lookups) {
      if (lookup.cause == Cause::ld_preload || lookup.cause == Cause::preload_file) {
        requests[root].push_back(&lookup);
      } else if (lookup.by != nullptr && &lookup != own.request) {
        requests[lookup.by].push_back(&lookup);
      }
    }
  }
  std::unordered_map<const LoadedFile*, const Lookup*> home{{root, nullptr}};
  std::vector<const LoadedFile*> reached{root};
  for (size_t i = 0; i < reached.size(); ++i) {
    for (const Lookup* lookup : requests[reached[i]]) {
      if (lookup->file != nullptr && home.try_emplace(lookup->file, lookup).second) {
        reached.push_back(lookup->file);
      }
    }
  }
  std::vector<Dependency> tree;
  std::set<std::string_view> missed_opens;
  std::vector<std::pair<const Lookup*, size_t>> pending;
  const auto expand = [&](const LoadedFile* file, size_t depth) {
    const std::vector<const Lookup*>& below = requests[file];
    for (auto each = below.rbegin(); each != below.rend(); ++each)
      pending.emplace_back(*each, depth);
  };
  for (expand(root, 0); !pending.empty();) {
    const auto [lookup, depth] = pending.back();
    pending.pop_back();
    const bool is_repeat = lookup->file != nullptr
                               ? home.at(lookup->file) != lookup
                               : lookup->cause == Cause::dlopen && lookup->path.empty() &&
                                     !missed_opens.insert(lookup->name).second;
    tree.push_back(dependency_of(*lookup, depth, is_repeat));
    if (lookup->file != nullptr && !is_repeat) expand(lookup->file, depth + 1);
  }
  return tree;
}

void add_faults(Inspection& inspection, const Load& load) {
  for (const MissingVersion& missing : load.missing_versions) {
    inspection.unresolved.push_back(
        {missing.by->path, {}, std::string(missing.version->name), missing.provider->path});
  }
  for (const MissingSymbol& missing : load.missing_symbols) {
    const binary::SymbolKey& key = missing.reference->key;
    inspection.unresolved.push_back(
        {missing.by->path, std::string(key.name), std::string(key.version), {}, missing.is_lazy});
  }
  for (const LoadedFile* file : load.refused_stacks) {
    inspection.notes.push_back(
        fmt::format("{} wants an executable stack, which this glibc refuses", file->path));
  }
}

Result<Process> start_opener(FileCache& files, const ElfFile& library, const std::string& program,
                             System system) {
  if (program.empty()) {
    system.assumed_symbol_prefixes = {"Py", "_Py"};
    if (library.machine == system.machine) return Process::start_host(files, std::move(system));
    system.machine = library.machine;
    system.interpreter.clear();
    return Process::start_host(files, std::move(system), {});
  }
  const Result<const ElfFile*> file = files.open(program);
  if (!file) return file.error();
  if ((*file)->type != ElfType::executable) {
    return Error{fmt::format("{} is not a program", program),
                 "name the one that opens the library"};
  }
  Process process = Process::start(files, std::move(system), program);
  if (!process.startup().succeeded()) {
    return Error{fmt::format("{} itself would not start", program), "inspect it first"};
  }
  return process;
}

Result<> simulate(Inspection& inspection, FileCache& files, const ElfFile& file,
                  const std::string& program, System system) {
  const bool is_foreign = file.machine != system.machine &&
                          (file.machine.number != EM_386 || system.machine.number != EM_X86_64);
  if (is_foreign) {
    inspection.notes.push_back(fmt::format("it is for {}, and this machine is {}",
                                           file.machine.name(), system.machine.name()));
  } else if (contains(file.interpreter, "musl")) {
    inspection.notes.emplace_back("it is for musl, but the search shown is glibc's");
  }
  if (!system.cache_problem.empty()) inspection.notes.push_back(system.cache_problem);
  const bool is_program = file.type == ElfType::executable;
  Result<Process> process = is_program ? Process::start(files, std::move(system), inspection.path)
                                       : start_opener(files, file, program, std::move(system));
  if (!process) return process.error();
  const Load& own =
      is_program ? process->startup() : process->dlopen(fs::absolute(inspection.path));
  inspection.loads = own.succeeded() && !is_foreign;
  if (own.request->failed()) {
    inspection.notes.push_back(own.request->skipped.empty()
                                   ? own.request->error.message
                                   : "it cannot be loaded: " + own.request->skipped[0].reason);
    return {};
  }
  follow_known_opens(*process);
  inspection.dependencies = dependency_tree(*process, own, own.request->file);
  for (const std::shared_ptr<const Load>& load : process->loads()) add_faults(inspection, *load);
  return {};
}

}  // namespace

Result<Inspection> inspect(const std::string& path, const std::string& program, System system) {
  Inspection inspection{.path = path};
  Result<binary::Input> input = binary::Input::open(path);
  if (!input) return input.error();
  FileCache files;
  const ElfFile* file = files.probe(path).elf;
  const bool is_loaded = file != nullptr && !file->machine.is_gpu() &&
                         (file->type == ElfType::executable || file->type == ElfType::library);
  if (file != nullptr) {
    inspection.kind = kind_of_file(*file);
    inspection.machine = file->machine.name();
    inspection.soname = file->soname;
    inspection.gpu_code = binary::read_gpu_code(*file);
  } else if (std::optional<binary::GpuCode> code = binary::read_bare_gpu_code(*input)) {
    inspection.kind = input->read({0, 4}) == binary::fatbin_magic ? "fatbin" : "offload bundle";
    inspection.gpu_code = std::move(*code);
  } else {
    return files.probe(path).error;
  }
  if (!program.empty() && !(is_loaded && file->type == ElfType::library)) {
    return Error{fmt::format("{} is not a shared library, so no program opens it", path),
                 "leave out --program"};
  }
  if (is_loaded) {
    const Result<> done = simulate(inspection, files, *file, program, std::move(system));
    if (!done) return done.error();
  }
  return inspection;
}

}  // namespace crosswarp::loader
