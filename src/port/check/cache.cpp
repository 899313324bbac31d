// An entry is the format line, a line with the hash of the rest, then tagged lines up to an empty
// one, and the compiler's output.
#include "port/check/cache.h"

#include <fmt/core.h>

#include "base/cache_eviction.h"
#include "base/hash.h"
#include "base/text.h"

namespace crosswarp {
namespace {

constexpr std::string_view format_line = "crosswarp check 1";

fs::path path_of(uint64_t key) { return cache_folder() / "checks" / to_hex(key); }

}  // namespace

std::string serialize(const CacheEntry& entry) {
  std::string body =
      fmt::format("{} {}\n", entry.succeeded ? "compiles" : "fails", to_hex(entry.state_hash));
  for (const std::string& file : entry.inputs.files) body += fmt::format("read {}\n", file);
  for (const std::string& name : entry.inputs.missing_headers) {
    body += fmt::format("missing {}\n", name);
  }
  body += '\n';
  body += entry.output;
  return fmt::format("{}\n{}\n{}", format_line, to_hex(hash_bytes(body)), body);
}

std::optional<CacheEntry> parse_cache_entry(std::string_view bytes) {
  if (take_until(bytes, '\n') != format_line) return std::nullopt;
  const std::string_view checksum = take_until(bytes, '\n');
  if (checksum != to_hex(hash_bytes(bytes))) return std::nullopt;

  CacheEntry entry;
  entry.succeeded = take_until(bytes, ' ') == "compiles";
  entry.state_hash = parse_unsigned(take_until(bytes, '\n'), 16).value_or(0);
  for (std::string_view line = take_until(bytes, '\n'); !line.empty();
       line = take_until(bytes, '\n')) {
    const bool was_read = take_until(line, ' ') == "read";
    (was_read ? entry.inputs.files : entry.inputs.missing_headers).emplace_back(line);
  }
  entry.output = bytes;
  return entry;
}

std::optional<CacheEntry> load_cache_entry(uint64_t key) {
  if (!mark_used(path_of(key))) return std::nullopt;
  const Result<std::string> bytes = read_file(path_of(key));
  return bytes ? parse_cache_entry(*bytes) : std::nullopt;
}

void store_cache_entry(uint64_t key, const CacheEntry& entry) {
  const fs::path path = path_of(key);
  if (make_folders(path.parent_path())) static_cast<void>(write_file(path, serialize(entry)));
  evict_from_cache(path.parent_path());
}

}  // namespace crosswarp
