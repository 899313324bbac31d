// Where things lie in every file of elf_writer.h, so that a process can find them once loaded.
#pragma once

#include <cstddef>
#include <cstdint>

namespace crosswarp::written {

constexpr uint64_t mark = 0x7e577e577e577e57;

/// A function that calls its third argument with the first two, and so is the caller of a dlopen.
constexpr size_t trampoline_at = 0x200;
constexpr size_t mark_at = 0x210;
constexpr size_t slot_count_at = 0x218;
constexpr size_t got_at = 0x220;
constexpr size_t slots_at = got_at + 24;  ///< One address for each reference.
constexpr size_t definitions_at = 0x380;
constexpr size_t tables_at = 0x400;

}  // namespace crosswarp::written
