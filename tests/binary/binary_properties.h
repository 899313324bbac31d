// What holds for any bytes that reach the readers of binaries.
#pragma once

#include <string>

#include "binary/driver_floors.h"
#include "binary/gpu_code.h"
#include "binary/library_cache.h"

namespace crosswarp::properties {

inline std::string gpu_code_is_consistent(const binary::GpuCode& code) {
  if (code.is_damaged && code.unread.empty()) return "damage has no reason";
  for (const auto& [target, count] : code.targets) {
    if (count == 0 || target.name().empty()) return "a target is empty";
    if (target.kind != binary::CodeKind::lto_ir && !suits(target, target.target)) {
      return "code does not suit its own target";
    }
    static_cast<void>(binary::driver_floor_for_ptx(target.ptx_isa));
  }
  return "";
}

inline std::string elf_is_consistent(const binary::ElfFile& file, std::string_view bytes) {
  bool is_inside = true;
  const auto check = [&](std::string_view view) {
    is_inside =
        is_inside && (view.empty() || (view.begin() >= bytes.begin() && view.end() <= bytes.end()));
  };
  check(file.soname);
  check(file.interpreter);
  check(file.rpath.value_or(file.runpath.value_or("")));
  for (const std::string_view name : file.needed) check(name);
  for (const std::string_view name : file.defined_versions) check(name);
  for (const binary::NeededVersion& version : file.needed_versions) check(version.name);
  const binary::SymbolTable& symbols = file.symbols();
  for (const binary::SymbolReference& reference : symbols.references()) {
    check(reference.key.name);
    static_cast<void>(symbols.defines(reference.key));
  }
  symbols.for_each_definition([&](const binary::SymbolDefinition& definition) {
    check(definition.name);
    static_cast<void>(symbols.defines(binary::SymbolKey(definition.name, definition.version)));
    return true;
  });
  if (!is_inside) return "a name lies outside the file";
  const binary::GpuCode code = binary::read_gpu_code(file);
  if (holds_gpu_code(file, binary::GpuVendor::nvidia) && code.targets.empty() &&
      code.unread.empty()) {
    return "the quick look finds code that the full one does not";
  }
  return gpu_code_is_consistent(code);
}

/// Empty, or what went wrong.
inline std::string binaries_are_read_safely(std::string_view bytes) {
  static_cast<void>(binary::parse_library_cache(bytes, "cache"));
  if (const Result<binary::GpuTarget> target = binary::parse_gpu_target(bytes.substr(0, 64))) {
    const Result<binary::GpuTarget> again = binary::parse_gpu_target(target->name());
    if (!again || *again != *target) return "a target's name does not read back";
  }
  binary::Input input = binary::Input::of_bytes(bytes, "input");
  if (const std::optional<binary::GpuCode> code = binary::read_bare_gpu_code(input)) {
    return gpu_code_is_consistent(*code);
  }
  const auto file = binary::ElfFile::of_bytes(bytes, "input");
  if (file) return elf_is_consistent(**file, bytes);
  return file.error().message.starts_with("input ") && !file.error().help.empty()
             ? ""
             : "an error lacks the file's name or a next step";
}

}  // namespace crosswarp::properties
