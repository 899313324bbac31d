#include <elf.h>
#include <fmt/core.h>

#include <bit>

#include "binary/elf_file.h"

namespace crosswarp::binary {

static_assert(std::endian::native == std::endian::little, "the readers copy integers as they lie");

std::string Machine::name() const {
  switch (number) {
    case EM_X86_64:
      return is_64_bit ? "x86-64" : "x32";
    case EM_386:
      return "32-bit x86";
    case EM_AARCH64:
      return "AArch64";
    case EM_ARM:
      return "32-bit Arm";
    case EM_PPC64:
      return is_little_endian ? "ppc64le" : "ppc64";
    case EM_RISCV:
      return is_64_bit ? "RISC-V" : "32-bit RISC-V";
    case EM_S390:
      return "s390x";
    case EM_CUDA:
      return "an NVIDIA GPU";
    case EM_AMDGPU:
      return "an AMD GPU";
    default:
      return fmt::format("CPU type {}", number);
  }
}

bool Machine::is_gpu() const { return number == EM_CUDA || number == EM_AMDGPU; }

Machine Machine::host() {
#if defined(__x86_64__)
  return {EM_X86_64};
#elif defined(__aarch64__)
  return {EM_AARCH64};
#elif defined(__powerpc64__)
  return {EM_PPC64};
#elif defined(__riscv)
  return {EM_RISCV};
#else
#error "add this CPU's ELF machine number"
#endif
}

std::optional<Machine> Machine::of_header(std::string_view bytes) {
  constexpr size_t machine_at = offsetof(Elf64_Ehdr, e_machine);
  if (bytes.size() < machine_at + 2 || !bytes.starts_with(ELFMAG)) return std::nullopt;
  const char width = bytes[EI_CLASS];
  const char order = bytes[EI_DATA];
  if (width != ELFCLASS32 && width != ELFCLASS64) return std::nullopt;
  if (order != ELFDATA2LSB && order != ELFDATA2MSB) return std::nullopt;
  const auto number = value_at<uint16_t>(bytes, machine_at);
  return Machine{order == ELFDATA2LSB ? number : __builtin_bswap16(number), width == ELFCLASS64,
                 order == ELFDATA2LSB};
}

}  // namespace crosswarp::binary
