#include "env/rocm/link_inputs.h"

#include <fmt/core.h>

#include "base/hash.h"
#include "base/process.h"
#include "base/text.h"
#include "env/rocm/emulated_unit.h"
#include "env/rocm/object_files.h"
#include "hip_cpu/api/fields.h"

namespace crosswarp::stand_in_rocm {
namespace {

constexpr std::string_view bundle_magic = "__CLANG_OFFLOAD_BUNDLE__";

/// What the linker will see, with each -L and -l joined to its value.
Words linker_words(const ClangLine& line) {
  Words words;
  const auto add = [&](std::string_view word) {
    if (!words.empty() && is_one_of(words.back(), {"-L", "-l"})) {
      words.back() += word;
    } else {
      words.emplace_back(word);
    }
  };
  for (const Argument& argument : line.arguments) {
    const std::string_view first = argument.words.front();
    if (first.starts_with("-Wl,")) {
      std::ranges::for_each(split(first.substr(4), ','), add);
    } else if (first == "-Xlinker" ||
               (argument.role == Argument::Role::input && argument.language == "none")) {
      add(argument.words.back());
    } else if (first.starts_with("-L") || first.starts_with("-l")) {
      std::ranges::for_each(argument.words, add);
    }
  }
  return words;
}

/// Empty if the linker will take a shared library, or look in the system's folders.
fs::path find_archive(std::string_view name, const std::vector<fs::path>& folders, bool is_static) {
  const bool is_exact = name.starts_with(':');
  std::error_code ignored;
  for (const fs::path& folder : folders) {
    if (!is_exact && !is_static && fs::exists(folder / fmt::format("lib{}.so", name), ignored))
      break;
    fs::path archive = is_exact ? folder / name.substr(1) : folder / fmt::format("lib{}.a", name);
    if (fs::exists(archive, ignored)) return archive;
  }
  return {};
}

std::vector<fs::path> linked_files(const ClangLine& line) {
  const Words words = linker_words(line);
  std::vector<fs::path> folders;
  for (const std::string& word : words) {
    if (word.starts_with("-L")) folders.emplace_back(word.substr(2));
  }
  const std::string inherited = environment_variable("LIBRARY_PATH");
  for (const std::string_view folder : split(inherited, ':')) {
    if (!folder.empty()) folders.emplace_back(folder);
  }

  std::vector<fs::path> files;
  bool is_static = line.has("-static");
  for (const std::string& word : words) {
    if (is_one_of(word, {"-Bstatic", "-Bdynamic"})) is_static = word == "-Bstatic";
    const fs::path file =
        word.starts_with("-l") ? find_archive(word.substr(2), folders, is_static) : fs::path(word);
    const std::string name = file.filename();
    const bool is_shared = name.ends_with(".so") || contains(name, ".so.");
    if (!name.empty() && !file.native().starts_with('-') && !is_shared) files.push_back(file);
  }
  return files;
}

/// `ld -r` puts the sections of several objects end to end.
Words unpack_each(std::string_view section) {
  Words parts;
  while (section.size() >= hip_cpu::fields_header_bytes) {
    // NOLINTNEXTLINE(bugprone-suspicious-stringview-data-usage): only the header is read.
    const std::string_view first = section.substr(0, hip_cpu::packed_size(section.data()));
    const std::optional<hip_cpu::Fields> fields = hip_cpu::unpack(first);
    if (!fields) break;
    append(parts, *fields);
    section.remove_prefix(first.size());
  }
  return parts;
}

/// Since LLVM 19, each ends in a hash of its unit.
bool is_hook(std::string_view symbol) {
  return (symbol.starts_with("__hip_fatbin") || symbol.starts_with("__hip_gpubin_handle")) &&
         symbol.find_first_not_of("0123456789_abcdefghijklmnopqrstuvwxyz") == symbol.npos;
}

class InputScan {
 public:
  explicit InputScan(const BuildTargets& targets) : is_emulated_(targets.is_emulated()) {}

  Result<> add_file(const fs::path& path) {
    if (!seen_files_.insert(real_path(path)).second) return {};
    const Result<std::string> bytes = read_file(path);
    if (!bytes) return {};
    const std::optional<std::vector<ArchiveMember>> members = read_archive(*bytes);
    if (!members) return add_object(path, *bytes);
    for (const ArchiveMember& member : *members) {
      Result<> added =
          member.is_outside
              ? add_file(path.parent_path() / member.name)
              : add_object(fmt::format("{}({})", path.native(), member.name), member.bytes);
      if (!added) return added;
    }
    return {};
  }

  LinkInputs finish() {
    inputs_.has_undefined_hook = !std::ranges::includes(defined_hooks_, inputs_.hooks);
    return std::move(inputs_);
  }

 private:
  Result<> add_object(const std::string& name, std::string_view bytes) {
    inputs_.needs_clang |= bytes.starts_with(bundle_magic);
    const std::optional<ObjectFile> object = read_object(bytes);
    if (!object) return {};
    RelocatableUnit unit{name};
    bool is_for_gpu = false;
    for (const auto& [section, content] : object->sections) {
      inputs_.needs_clang |= section == ".llvm.offloading";
      if (section == bitcode_section) append(unit.parts, unpack_each(content));
      if (section.starts_with(bundle_magic) && contains(section, "-gfx")) {
        unit.targets.emplace_back(section.substr(section.find("-gfx") + 1));
      }
      is_for_gpu |= section == ".hip_fatbin" &&
                    (content.starts_with(bundle_magic) || content.starts_with("CCOB"));
    }
    is_for_gpu |= !unit.targets.empty();
    bool is_for_emulator = !unit.parts.empty();
    for (const auto& [symbol, is_defined] : object->symbols) {
      is_for_emulator |= symbol == "crosswarp_add_module";
      if (is_hook(symbol)) (is_defined ? defined_hooks_ : inputs_.hooks).emplace(symbol);
    }
    if (is_emulated_ ? is_for_gpu : is_for_emulator) {
      return Error{fmt::format("{} was compiled for {}", name,
                               is_emulated_ ? "a GPU, and this build is for the emulator"
                                            : "the emulator, and this build is for a GPU"),
                   "clean the build after changing --arch"};
    }
    if (!unit.targets.empty()) unit.parts = {std::string(bytes)};
    // A build may name an object, and also an archive that holds it.
    if (!unit.parts.empty() && seen_units_.insert(hash_bytes(bytes)).second) {
      inputs_.units.push_back(std::move(unit));
    }
    return {};
  }

  bool is_emulated_;
  LinkInputs inputs_;
  std::set<std::string> defined_hooks_;
  std::set<fs::path> seen_files_;
  std::set<uint64_t> seen_units_;
};

}  // namespace

Result<LinkInputs> read_link_inputs(const ClangLine& line, const BuildTargets& targets) {
  InputScan scan(targets);
  for (const fs::path& file : linked_files(line)) {
    if (const Result<> added = scan.add_file(file); !added) return added.error();
  }
  return scan.finish();
}

}  // namespace crosswarp::stand_in_rocm
