// The tables are parsed at each start, into views of the embedded text. Every identifier of every
// file is looked up, and nearly all miss, so the hash table is open-addressed and mostly empty.
#include "port/names.h"

#include <array>
#include <bit>
#include <cstring>

#include "base/resources.h"
#include "base/text.h"

namespace crosswarp {
namespace {

constexpr std::array<std::string_view, 20> library_names = {
    "runtime", "driver",   "nvrtc",    "device",    "half",  "bf16",   "fp8",
    "complex", "cublas",   "cublaslt", "constants", "cufft", "curand", "cusparse",
    "cub",     "cusolver", "thrust",   "nccl",      "nvtx",  "cudnn"};

constexpr std::array<std::string_view, 9> kind_names = {
    "", "function", "type", "enumerator", "status", "macro", "guard", "namespace", "field"};

constexpr std::array<std::string_view, 7> role_names = {"",      "compiler", "arch",  "version",
                                                        "major", "minor",    "option"};

size_t index_in(std::span<const std::string_view> names, std::string_view name) {
  return std::find(names.begin(), names.end(), name) - names.begin();
}

template <class Enum>
Enum enum_named(std::span<const std::string_view> names, std::string_view name) {
  return static_cast<Enum>(index_in(names, name) % names.size());
}

/// "2" or "2-4"; anything else admits every count.
ArgumentCounts parse_counts(std::string_view text) {
  const std::optional<uint64_t> least = parse_unsigned(take_until(text, '-'));
  if (!least) return {};
  return {static_cast<unsigned>(*least),
          static_cast<unsigned>(parse_unsigned(text).value_or(*least))};
}

std::pair<uint64_t, uint64_t> parse_version(std::string_view text) {
  const uint64_t major = parse_unsigned(take_until(text, '.')).value_or(0);
  return {major, parse_unsigned(text).value_or(0)};
}

uint64_t hash_name(std::string_view name) {
  constexpr uint64_t odd = 0x9e3779b97f4a7c15;
  uint64_t hash = name.size();
  if (name.size() < sizeof hash) {
    for (const unsigned char byte : name) hash = hash << 8 | byte;
    return hash * odd;
  }
  for (size_t at = 0; at < name.size(); at += sizeof hash) {
    uint64_t word = 0;
    std::memcpy(&word, name.data() + std::min(at, name.size() - sizeof word), sizeof word);
    hash = (std::rotl(hash, 23) ^ word) * odd;
  }
  return hash;
}

}  // namespace

Libraries library_named(std::string_view name) {
  return Libraries{1} << index_in(library_names, name);
}

Libraries declared_by(Libraries library) {
  const auto all_of = [](std::initializer_list<std::string_view> names) {
    Libraries bits = 0;
    for (const std::string_view name : names) bits |= library_named(name);
    return bits;
  };
  static const Libraries maths = all_of({"cublas", "cublaslt", "cufft", "cusparse", "cusolver"});
  static const Libraries numbers = all_of({"half", "bf16", "complex"});
  static const Libraries on_their_own = all_of({"driver", "nvrtc", "constants", "nvtx"});
  static const Libraries runtime = all_of({"runtime", "device"});
  if ((library & maths) != 0) library |= numbers | library_named("cublas");
  if ((library & all_of({"bf16", "fp8", "cub", "nccl", "cudnn"})) != 0)
    library |= all_of({"half", "bf16"});
  return (library & ~on_their_own) != 0 ? library | runtime : library;
}

bool Name::needs_newer_rocm() const {
  return !since.empty() && parse_version(since) > parse_version(baseline_rocm);
}

NameTable::NameTable(const Mappings& names, const Mappings& headers)
    : slots_(std::bit_ceil((size_t{1} << 15) + 4 * names.size())) {
  for_each_row(resource("data/names.tsv"), [&](Row row) {
    Name& name = add(row[0]);
    name.hip = name.value = row[1];
    name.kind = enum_named<NameKind>(kind_names, row[2]);
    name.library = library_named(row[3]);
    name.since = row[4];
    name.accepted = parse_counts(row[5]);
    name.hint = row[6];
  });
  for_each_row(resource("data/guards.tsv"), [&](Row row) {
    const Name& guard = add(row[0]) = {.cuda = row[0],
                                       .hip = row[1],
                                       .value = row[2],
                                       .library = library_named("runtime"),
                                       .kind = NameKind::guard,
                                       .role = enum_named<GuardRole>(role_names, row[3])};
    // Our own macros are known too, so that a ported tree's conditions read as they did.
    if (!guard.value.starts_with("CROSSWARP_")) return;
    Name& ours = add(guard.value) = guard;
    ours.cuda = ours.hip = guard.value;
  });
  for_each_row(resource("data/features.tsv"), [&](Row row) {
    Name& name = add(row[0]);
    name.feature = row[1];
    name.counts_anywhere = row[2] == "anywhere";
  });
  const Libraries cudnn = library_named("cudnn");
  for_each_row(resource("data/cudnn_names.tsv"), [&](Row row) {
    Name& name = add(row[0]);
    name.library = cudnn;
    name.hint = row[1];
  });
  for (const Resource& table : resources()) {
    if (!table.path.starts_with("data/compat/")) continue;
    for_each_row(table.bytes, [&](Row row) {
      std::string_view when = row[3];
      take_until(when, '=');
      add_replacement(row[0], {row[1], row[2], parse_counts(when), row[4], row[3] == "c"});
    });
  }
  for (const auto& [cuda, hip] : names) {
    Name& name = add(cuda);
    name = {.cuda = cuda, .has_members = name.has_members, .is_user_mapping = true};
    add_replacement(cuda, {.text = hip});
  }

  for (const auto& [cuda, hip] : headers)
    headers_.push_back({cuda, hip, library_named("other"), {}});
  for_each_row(resource("data/headers.tsv"), [&](Row row) {
    headers_.push_back({row[0], row[1], library_named(row[2]), row[3]});
  });
}

size_t NameTable::slot_of(std::string_view cuda) const {
  size_t slot = (hash_name(cuda) >> 40) & (slots_.size() - 1);
  while (slots_[slot] != nullptr && slots_[slot]->cuda != cuda) {
    slot = (slot + 1) & (slots_.size() - 1);
  }
  return slot;
}

Name& NameTable::add(std::string_view cuda) {
  if (const size_t colons = cuda.rfind("::"); colons != std::string_view::npos) {
    add(cuda.substr(0, colons)).has_members = true;
  }
  outlines_.set(outline_of(cuda));
  Name*& slot = slots_[slot_of(cuda)];
  static const Libraries device = library_named("device");
  if (slot == nullptr) slot = &names_.emplace_back(Name{.cuda = cuda, .library = device});
  return *slot;
}

void NameTable::add_replacement(std::string_view cuda, const Replacement& replacement) {
  const Replacement** link = &add(cuda).replacements;
  // The list is built once here, from nodes that this table owns.
  while (*link != nullptr) link = &const_cast<Replacement*>(*link)->next;
  *link = &replacements_.emplace_back(replacement);
}

bool NameTable::find_header(std::string_view cuda, HeaderMapping& mapping) const {
  size_t longest = 0;
  if (cuda.empty()) return false;
  for (const HeaderRow& row : headers_) {
    if (cuda.front() != row.cuda.front()) continue;
    if (row.cuda == cuda) {
      mapping = {std::string(row.hip), row.library, row.hint};
      return true;
    }
    if (!row.cuda.ends_with('/') && !row.cuda.ends_with('*')) continue;
    const std::string_view prefix = row.cuda.substr(0, row.cuda.find('*'));
    if (prefix.size() <= longest || !cuda.starts_with(prefix)) continue;
    longest = prefix.size();
    mapping = {std::string(row.hip), row.library, row.hint, false};
    if (row.hip.ends_with('/')) mapping.hip += cuda.substr(prefix.size());
  }
  return longest != 0;
}

}  // namespace crosswarp
