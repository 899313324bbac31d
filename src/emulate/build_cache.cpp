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
constexpr std::string_view unit_extension = ".unit";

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

std::optional<BuildCache::Compiled> BuildCache::recall(const fs::path& record,
                                                       const std::vector<std::string>& folders) {
  if (!mark_used(record)) return {};
  const Result<std::string> bytes = read_file(record);
  std::optional<CacheEntry> entry = bytes ? parse_cache_entry(*bytes) : std::nullopt;
  if (!entry || entry->state_hash != hasher_.state_hash(entry->inputs, folders)) return {};
  if (!mark_used(root_ / entry->output)) return {};
  return Compiled{{root_ / entry->output}, std::move(entry->inputs)};
}

void BuildCache::remember(const fs::path& record, const Compiled& compiled,
                          const std::vector<std::string>& folders) {
  if (!compiled.inputs) return;
  const CacheEntry entry{hasher_.state_hash(*compiled.inputs, folders), true, *compiled.inputs,
                         compiled.product.file.filename()};
  // A record that cannot be written only costs time.
  if (!changed_since_start(entry.inputs)) static_cast<void>(write_file(record, serialize(entry)));
}

Result<BuildCache::Compiled> BuildCache::run_compiler(std::vector<std::string> command,
                                                      const std::string& source,
                                                      std::string_view extension) {
  const Result<TemporaryFolder> scratch = scratch_folder();
  if (!scratch) return scratch.error();
  const fs::path made = scratch->path() / "made";
  const fs::path header_list = scratch->path() / "headers";
  command.insert(command.end(), {"-Xclang", "-header-include-file", "-Xclang", header_list,
                                 "-Xclang", "-sys-header-deps", "-o", made});
  Result<ProcessOutcome> outcome = run_process({std::move(command), working_folder_});
  if (!outcome) return outcome.error();
  if (!outcome->succeeded()) return Compiled{{{}, std::move(*outcome)}};

  const Result<uint64_t> content = hash_file(made);
  if (!content) return content.error();
  Result<Product> product = publish(made, root_ / to_hex(*content).append(extension));
  if (!product) return product.error();
  const Result<std::string> headers = read_file(header_list);
  if (!headers) return Compiled{std::move(*product)};
  return Compiled{std::move(*product), listed_inputs(source, *headers)};
}

/// Nothing if that fails, or if a header in the unit's own folders would hide one of the
/// preamble's.
std::optional<BuildCache::Compiled> BuildCache::precompile(
    const Preamble& preamble, uint64_t identity, const std::vector<std::string>& unit_folders) {
  const std::string source = "/dev/null";
  std::vector<std::string> command = preamble.command;
  command.insert(command.end(),
                 {"-Xclang", "-emit-pch", "-Xclang", "-fno-pch-timestamp", "-c", source});
  const fs::path record = root_ / (to_hex(hash_words(command, identity)) + ".inputs");
  std::optional<Compiled> header = recall(record, preamble.folders);
  if (!header) {
    Result<Compiled> made = run_compiler(std::move(command), source, ".pch");
    if (!made) return {};
    auto& inputs = made->inputs;
    if (!inputs) return {};
    std::erase(inputs->files, source);
    remember(record, *made, preamble.folders);
    header = std::move(*made);
  }
  if (!header->inputs || hasher_.state_hash(*header->inputs, preamble.folders) !=
                             hasher_.state_hash(*header->inputs, unit_folders)) {
    return {};
  }
  return header;
}

Result<BuildCache::Compiled> BuildCache::compile_after(const Compiled& header,
                                                       const std::vector<std::string>& command,
                                                       const std::string& source) {
  std::vector<std::string> shortened = command;
  shortened.insert(shortened.end(), {"-Xclang", "-include-pch", "-Xclang", header.product.file});
  Result<Compiled> unit = run_compiler(std::move(shortened), source, unit_extension);
  if (unit && unit->product.exists()) {
    if (auto& inputs = unit->inputs; inputs && header.inputs) {
      std::vector<std::string>& files = inputs->files;
      files.insert(files.end(), header.inputs->files.begin(), header.inputs->files.end());
    }
    return unit;
  }
  // The fault may be the precompiled header's, which is then made anew for the next unit.
  unit = run_compiler(command, source, unit_extension);
  std::error_code ignored;
  if (unit && unit->product.exists()) fs::remove(header.product.file, ignored);
  return unit;
}

Result<Product> BuildCache::compile(const std::vector<std::string>& command,
                                    const std::string& source, uint64_t identity,
                                    const std::vector<std::string>& folders,
                                    const std::optional<Preamble>& preamble) {
  const fs::path record = record_of(command, source, identity);
  if (std::optional<Compiled> known = recall(record, folders)) return std::move(known->product);
  const std::optional<Compiled> header =
      preamble ? precompile(*preamble, identity, folders) : std::nullopt;
  Result<Compiled> unit = header ? compile_after(*header, command, source)
                                 : run_compiler(command, source, unit_extension);
  if (!unit) return unit.error();
  remember(record, *unit, folders);
  return std::move(unit->product);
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
