#include "binary/gpu_code.h"

#include <elf.h>
#include <fmt/core.h>

#include "base/text.h"
#include "binary/code_tally.h"

namespace crosswarp::binary {
namespace {

constexpr std::string_view nvidia_section = ".nv_fatbin";
constexpr std::string_view amd_section = ".hip_fatbin";

using ReadContainers = void (*)(Input&, Extent, CodeTally&);

void read_code_sections(const ElfFile& file, Input& input, std::string_view name,
                        ReadContainers read, CodeTally& tally) {
  // Sections that overlap would multiply the work.
  uint64_t unclaimed_bytes = input.size_bytes();
  for (const Extent& extent : file.sections(name)) {
    if (!extent.fits(input.size_bytes()) || extent.size_bytes > unclaimed_bytes) {
      tally.add_damage(fmt::format("its section {} passes the end of the file", name));
      return;
    }
    unclaimed_bytes -= extent.size_bytes;
    read(input, extent, tally);
  }
}

bool keeps_code_in_archives(const ElfFile& file, Input& input) {
  return std::ranges::any_of(file.sections(".hipFatBinSegment"), [&](const Extent& extent) {
    const std::string_view magic = input.read({extent.offset, 4});
    return magic == "HIPK" || magic == "KPIH";
  });
}

std::string_view read_note(const ElfFile& file, Input& input, std::string_view name) {
  constexpr uint64_t largest_note_bytes = 64 << 20;
  const std::vector<Extent> notes = file.sections(name);
  if (notes.empty()) return {};
  return input.read({notes[0].offset, std::min(notes[0].size_bytes, largest_note_bytes)});
}

/// From ABI version 8 the header lacks the suffix, but a note has the assembler's options.
void read_lone_cubin(const ElfFile& file, Input& input, CodeTally& tally) {
  constexpr uint32_t old_architecture_only_flag = 0x800;
  GpuTarget target;
  if (file.abi_version < 8) {
    target.sm = file.processor_flags & 0xff;
    if ((file.processor_flags & old_architecture_only_flag) != 0) target.suffix = 'a';
  } else {
    target.sm = (file.processor_flags >> 8) & 0xff;
    const std::string_view options = read_note(file, input, ".note.nv.tkinfo");
    for (const char suffix : {'a', 'f'}) {
      if (contains(options, fmt::format("-arch sm_{}{}", target.sm, suffix)))
        target.suffix = suffix;
    }
  }
  tally.add({CodeKind::cubin, target});
}

/// From code object version 4, the MessagePack note spells the target out, after its length.
void read_lone_code_object(const ElfFile& file, Input& input, CodeTally& tally) {
  constexpr std::string_view key = "amdhsa.target";
  const std::string_view note = read_note(file, input, ".note");
  const size_t key_at = note.find(key);
  if (key_at == std::string_view::npos) {
    tally.add_unread("it has no note that names its target");
    return;
  }
  const uint64_t at = key_at + key.size();
  const auto format = value_at<uint8_t>(note, at);
  const Extent id = format == 0xd9 ? Extent{at + 2, value_at<uint8_t>(note, at + 1)}
                                   : Extent{at + 1, format & 0x1fU};
  add_amd_target(part_of(note, id), tally);
}

}  // namespace

uint64_t skip_padding(Input& input, Extent extent) {
  constexpr uint64_t most_padding_bytes = 16 << 20;
  const uint64_t end = extent.offset + std::min(extent.size_bytes, most_padding_bytes);
  // Mostly there is none, so the first look is short.
  for (uint64_t at = extent.offset, step = 16; at < end; at += step, step = 4096) {
    const size_t found = input.read({at, std::min(step, end - at)}).find_first_not_of('\0');
    if (found != std::string_view::npos) return at + found;
  }
  return end;
}

bool GpuCode::has_code_for(GpuVendor vendor) const {
  return std::ranges::any_of(targets,
                             [&](const auto& each) { return each.first.target.vendor == vendor; });
}

GpuCode read_gpu_code(const ElfFile& file, const EnoughCode& enough) {
  CodeTally tally(enough);
  const uint16_t machine = file.machine.number;
  if (!file.has_sections()) {
    tally.add_unread("it has no section headers, which say where GPU code lies");
  } else if (file.machine.is_gpu() || may_hold_gpu_code(file)) {
    Result<Input> input = file.input();
    if (!input) {
      tally.add_unread("it could not be read again");
    } else if (machine == EM_CUDA) {
      read_lone_cubin(file, *input, tally);
    } else if (machine == EM_AMDGPU) {
      read_lone_code_object(file, *input, tally);
    } else {
      read_code_sections(file, *input, nvidia_section, read_fatbins, tally);
      if (keeps_code_in_archives(file, *input)) {
        tally.add_unread("its AMD code lies in .kpack archives");
      } else {
        read_code_sections(file, *input, amd_section, read_offload_bundles, tally);
      }
    }
  }
  return tally.take();
}

bool may_hold_gpu_code(const ElfFile& file) {
  return !file.sections(nvidia_section).empty() || !file.sections(amd_section).empty() ||
         !file.sections(".hipFatBinSegment").empty();
}

bool holds_gpu_code(const ElfFile& file, GpuVendor vendor) {
  if (!may_hold_gpu_code(file)) return false;
  Result<Input> input = file.input();
  if (!input) return false;
  CodeTally tally([](const CodeTarget&) { return true; });
  if (vendor == GpuVendor::nvidia) {
    read_code_sections(file, *input, nvidia_section, read_fatbins, tally);
  } else if (keeps_code_in_archives(file, *input)) {
    return true;
  } else {
    read_code_sections(file, *input, amd_section, read_offload_bundles, tally);
  }
  return tally.take().has_code_for(vendor);
}

bool has_static_cuda_runtime(const ElfFile& file) {
  return !file.sections(nvidia_section).empty() &&
         std::ranges::none_of(file.needed,
                              [](std::string_view name) { return name.starts_with("libcudart"); });
}

std::optional<GpuCode> read_bare_gpu_code(Input& input) {
  const std::string_view start = input.read({0, plain_bundle_magic.size()});
  CodeTally tally;
  if (start.starts_with(fatbin_magic)) {
    read_fatbins(input, {0, input.size_bytes()}, tally);
  } else if (start == plain_bundle_magic || start.starts_with(packed_bundle_magic)) {
    read_offload_bundles(input, {0, input.size_bytes()}, tally);
  } else {
    return std::nullopt;
  }
  return tally.take();
}

}  // namespace crosswarp::binary
