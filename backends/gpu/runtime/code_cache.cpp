#include "gpu/runtime/code_cache.h"

#include <fmt/format.h>

#include "base/cache_eviction.h"
#include "base/hash.h"
#include "base/text.h"
#include "hip_cpu/api/fields.h"

namespace crosswarp {
std::span<const Resource> kernel_headers();
}

namespace crosswarp::graph::gpu::runtime {
namespace cache {
namespace {

/// An entry holds `hip_cpu::pack` of a Code's members, and then the checksum of that.
constexpr std::string_view layout = "kernels-1";
constexpr size_t checksum_digits = 16;

/// An include that a condition leaves out counts too.
void add_headers(std::string_view text, std::vector<Resource>& headers) {
  for (const Resource& file : kernel_headers()) {
    const std::string_view name = file.path.substr(file.path.rfind('/') + 1);
    if (std::ranges::count(headers, name, &Resource::path) > 0) continue;
    if (!contains(text, fmt::format("\"{}\"", name))) continue;
    headers.push_back({name, file.bytes});
    add_headers(file.bytes, headers);
  }
}

std::optional<Code> recall(const fs::path& entry) {
  const Result<std::string> bytes = read_file(entry);
  if (!bytes || bytes->size() < checksum_digits) return {};
  const std::string_view packed(bytes->data(), bytes->size() - checksum_digits);
  if (!bytes->ends_with(to_hex(hash_bytes(packed, hash_bytes(entry.filename().native()))))) {
    return {};
  }
  std::optional<hip_cpu::Fields> fields = hip_cpu::unpack(packed);
  if (!fields || fields->size() != 3) return {};
  mark_used(entry);
  return Code{std::move((*fields)[0]), std::move((*fields)[1]), std::move((*fields)[2])};
}

void keep(const fs::path& entry, const Code& code) {
  std::string bytes = hip_cpu::pack({code.image, code.report, code.assembly});
  bytes += to_hex(hash_bytes(bytes, hash_bytes(entry.filename().native())));
  const fs::path folder = entry.parent_path();
  if (make_folders(folder) && write_file(entry, bytes)) evict_from_cache(folder);
}

}  // namespace
}  // namespace cache

Unit unit_of(std::string_view source) {
  Unit unit{source};
  cache::add_headers(source, unit.headers);
  return unit;
}

std::string key_of(const Compiler& compiler, const Unit& unit) {
  std::string key;
  for (uint64_t hash : {1, 2}) {
    hash = hash_bytes(unit.source, hash_bytes(compiler.identity, hash));
    for (const Resource& header : unit.headers) {
      hash = hash_bytes(header.bytes, hash_bytes(header.path, hash));
    }
    key += to_hex(unit.wants_assembly ? hash_bytes("assembly", hash) : hash);
  }
  return key;
}

Outcome<Code> compile_or_recall(const Compiler& compiler, const Unit& unit,
                                const std::string& key) {
  const fs::path entry = cache_folder() / cache::layout / key;
  if (std::optional<Code> code = cache::recall(entry)) return std::move(*code);
  Outcome<Code> code = compiler.compile(unit);
  if (code) cache::keep(entry, *code);
  return code;
}

Result<> write_unit(const Unit& unit, const fs::path& folder, std::string_view name) {
  for (const Resource& header : unit.headers) {
    if (Result<> done = write_file(folder / header.path, header.bytes); !done) return done;
  }
  return write_file(folder / name, unit.source);
}

Outcome<> dump(const fs::path& folder, const Target& target, const Unit& unit, const Code& code) {
  Result<> done = make_folders(folder);
  if (done) done = write_unit(unit, folder, target.is_amd ? "kernel.hip" : "kernel.cu");
  for (const Resource& file :
       {Resource{"report.txt", code.report}, Resource{"image", code.image},
        Resource{target.is_amd ? "kernel.s" : "kernel.ptx", code.assembly}}) {
    if (done && !file.bytes.empty()) done = write_file(folder / file.path, file.bytes);
  }
  if (done) return {};
  return Failure{ErrorCode::INVALID_VALUE, fmt::format("for CROSSWARP_KERNEL_DIR, {}: {}",
                                                       done.error().message, done.error().help)};
}

Failure compile_failure(std::string_view compiler, std::string_view log) {
  constexpr size_t most_bytes = 6000;
  return {ErrorCode::GRAPH_EXECUTION_PLAN_CREATION_FAILED,
          fmt::format("{} refused the kernel (CROSSWARP_KERNEL_DIR=DIR keeps its source):\n{}",
                      compiler, to_utf8(trim(log.substr(0, most_bytes))))};
}

}  // namespace crosswarp::graph::gpu::runtime
