#include "emulate/build_cache.h"

#include <fmt/core.h>
#include <sys/stat.h>

#include "base/cache_eviction.h"
#include "base/hash.h"
#include "base/text.h"
#include "port/check/cache.h"

namespace crosswarp {
namespace {

constexpr std::string_view layout = "run-1";

uint64_t hash_words(const std::vector<std::string>& words, uint64_t seed) {
  for (const std::string& word : words) seed = hash_bytes(word, seed);
  return seed;
}

Result<Product> publish(const fs::path& made, const fs::path& name) {
  std::error_code error;
  fs::rename(made, name, error);
  if (error) return file_error("write", name.native(), error.value());
  return Product{name};
}

}  // namespace

uint64_t file_identity(const fs::path& path, uint64_t seed) {
  struct stat status{};
  stat(path.c_str(), &status);
  return hash_bytes(fmt::format("{} {} {}.{}", path.native(), status.st_size, status.st_mtim.tv_sec,
                                status.st_mtim.tv_nsec),
                    seed);
}

BuildCache::BuildCache(const fs::path& working_folder)
    : root_(real_path(cache_folder()) / layout),
      working_folder_(working_folder),
      hasher_(working_folder) {
  clock_gettime(CLOCK_REALTIME, &started_);
}

Result<TemporaryFolder> BuildCache::scratch_folder() const {
  if (const Result<> made = make_folders(root_); !made) return made.error();
  evict_from_cache(root_);
  return TemporaryFolder::create(root_);
}

bool BuildCache::changed_since_start(const Inputs& inputs) const {
  return std::any_of(inputs.files.begin(), inputs.files.end(), [&](const std::string& file) {
    struct stat status{};
    return stat((working_folder_ / file).c_str(), &status) != 0 ||
           std::pair(status.st_ctim.tv_sec, status.st_ctim.tv_nsec) >
               std::pair(started_.tv_sec, started_.tv_nsec);
  });
}

fs::path BuildCache::record_of(const std::vector<std::string>& command, const std::string& source,
                               uint64_t identity) {
  return root_ / (to_hex(hash_words(command, identity ^ hasher_.content_hash(source))) + ".inputs");
}

fs::path BuildCache::recall(const fs::path& record, const std::vector<std::string>& folders) {
  if (!mark_used(record)) return {};
  const Result<std::string> bytes = read_file(record);
  const std::optional<CacheEntry> entry = bytes ? parse_cache_entry(*bytes) : std::nullopt;
  if (!entry || entry->state_hash != hasher_.state_hash(entry->inputs, folders)) return {};
  return mark_used(root_ / entry->output) ? root_ / entry->output : fs::path();
}

Result<Product> BuildCache::compile(std::vector<std::string> command, const std::string& source,
                                    uint64_t identity, const std::vector<std::string>& folders) {
  const fs::path record = record_of(command, source, identity);
  if (fs::path known = recall(record, folders); !known.empty()) return Product{std::move(known)};

  const Result<TemporaryFolder> scratch = scratch_folder();
  if (!scratch) return scratch.error();
  const fs::path made = scratch->path() / "made";
  const fs::path header_list = scratch->path() / "headers";
  command.insert(command.end(), {"-Xclang", "-header-include-file", "-Xclang", header_list,
                                 "-Xclang", "-sys-header-deps", "-o", made});
  Result<ProcessOutcome> outcome = run_process({std::move(command), working_folder_});
  if (!outcome) return outcome.error();
  if (!outcome->succeeded()) return Product{{}, std::move(*outcome)};

  const Result<uint64_t> content = hash_file(made);
  if (!content) return content.error();
  const std::string name = to_hex(*content) + ".unit";
  Result<Product> product = publish(made, root_ / name);
  if (const Result<std::string> headers = read_file(header_list); product && headers) {
    const Inputs inputs = listed_inputs(source, *headers);
    const CacheEntry entry{hasher_.state_hash(inputs, folders), true, inputs, name};
    // A record that cannot be written only costs time.
    if (!changed_since_start(inputs)) static_cast<void>(write_file(record, serialize(entry)));
  }
  return product;
}

Result<Product> BuildCache::derive(std::vector<std::string> command, uint64_t identity,
                                   std::string_view extension) {
  const fs::path name = root_ / to_hex(hash_words(command, identity)).append(extension);
  if (mark_used(name)) return Product{name};
  const Result<TemporaryFolder> scratch = scratch_folder();
  if (!scratch) return scratch.error();
  const fs::path made = scratch->path() / "made";
  command.insert(command.end(), {"-o", made});
  Result<ProcessOutcome> outcome = run_process({std::move(command), working_folder_});
  if (!outcome) return outcome.error();
  return outcome->succeeded() ? publish(made, name) : Product{{}, std::move(*outcome)};
}

Result<fs::path> BuildCache::store(std::string_view bytes) {
  fs::path name = root_ / (to_hex(hash_bytes(bytes)) + ".data");
  if (mark_used(name)) return name;
  if (const Result<> made = make_folders(root_); !made) return made.error();
  if (const Result<> written = write_file(name, bytes); !written) return written.error();
  return name;
}

}  // namespace crosswarp
