#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "binary/elf_symbols.h"
#include "binary/input.h"

namespace crosswarp::binary {

/// The kind of CPU that an ELF file is for.
struct Machine {
  uint16_t number = 0;  ///< e_machine.
  bool is_64_bit = true;
  bool is_little_endian = true;

  bool operator==(const Machine&) const = default;

  /// "x86-64", "AArch64", "32-bit x86".
  std::string name() const;

  bool is_gpu() const;

  static Machine host();

  /// From the first 20 bytes of a file; nothing if they are not ELF's.
  static std::optional<Machine> of_header(std::string_view bytes);
};

enum class ElfType : uint8_t { executable, library, object, other };

/// One entry of DT_VERNEED.
struct NeededVersion {
  std::string_view file;  ///< As DT_NEEDED spells it.
  std::string_view name;
  bool is_weak = false;
};

/// What the loader reads of an ELF file. It comes from the program headers, because section
/// headers can be stripped. The file is mapped, and only the pages asked about are touched.
/// All views last as long as the ElfFile, which threads may share.
class ElfFile {
 public:
  /// Fails on a file that is not ELF, is cut short, or has tables that point outside it.
  static Result<std::shared_ptr<const ElfFile>> open(const std::string& path);

  /// `bytes` must outlive the result.
  static Result<std::shared_ptr<const ElfFile>> of_bytes(std::string_view bytes, std::string name);

  ElfFile(const ElfFile&) = delete;
  ElfFile& operator=(const ElfFile&) = delete;
  ~ElfFile();

  std::string path;  ///< The one that it was first opened by.
  FileId id;
  uint64_t size_bytes = 0;
  Machine machine;
  ElfType type = ElfType::other;  ///< A position-independent program is an `executable`.
  uint32_t processor_flags = 0;   ///< e_flags.
  uint8_t abi_version = 0;
  bool is_dynamic = false;
  std::string_view interpreter;
  std::string_view soname;
  std::vector<std::string_view> needed;
  std::optional<std::string_view> rpath;  ///< Nothing if there is a RUNPATH too.
  std::optional<std::string_view> runpath;
  bool binds_now = false;
  bool skips_default_folders = false;   ///< DF_1_NODEFLIB.
  bool refuses_dlopen = false;          ///< DF_1_NOOPEN.
  bool wants_executable_stack = false;  ///< PT_GNU_STACK has X, or is absent on x86.
  std::vector<NeededVersion> needed_versions;
  std::vector<std::string_view> defined_versions;  ///< With the base version, the soname.

  /// Why no process can load it as a library, such as "it is a program"; empty if one can.
  std::string_view refusal;

  /// Empty for a big-endian file, as are the versions.
  const SymbolTable& symbols() const;

  bool has_sections() const;

  /// Where each section of that name lies, by the section headers; it may pass the file's end.
  std::vector<Extent> sections(std::string_view name) const;

  /// The file's bytes again, to be read without mapping them.
  Result<Input> input() const;

 private:
  struct Image;
  class Reader;
  ElfFile();

  std::unique_ptr<Image> image_;
};

}  // namespace crosswarp::binary
