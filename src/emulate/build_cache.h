// Runs the tools of a build, or recalls what they made. Files appear in the cache in one step and
// never change, so any number of builds can share it without a lock.
#pragma once

#include <ctime>
#include <optional>

#include "base/identity.h"
#include "base/process.h"
#include "port/check/inputs.h"

namespace crosswarp {

/// What a tool made, or why it refused.
struct Product {
  fs::path file;  ///< Named after what it holds or was made from; empty if the tool refused.
  ProcessOutcome refusal;

  bool exists() const { return !file.empty(); }
};

/// How to precompile the headers that clang reads before the first line of every HIP unit. They
/// take half the time of a small one.
struct Preamble {
  std::vector<std::string> command;  ///< The unit's, without its source, its ids and its -I.
  std::vector<std::string> folders;  ///< Where that command looks for headers.
};

/// Threads may share one.
class BuildCache {
 public:
  explicit BuildCache(const fs::path& working_folder);

  /// For a clang command, to which `-o` is added. `identity` stands for the compiler itself.
  /// It runs again if a file that it read has changed, or a header has come or gone in `folders`.
  /// A `preamble` saves time, and changes neither the product nor a refusal.
  Result<Product> compile(const std::vector<std::string>& command, const std::string& source,
                          uint64_t identity, const std::vector<std::string>& folders,
                          const std::optional<Preamble>& preamble = {});

  /// For a command, to which `-o` is added, that reads only files of the cache's and what
  /// `identity` stands for.
  Result<Product> derive(std::vector<std::string> command, uint64_t identity,
                         std::string_view extension);

  /// A file that holds `bytes`.
  Result<fs::path> store(std::string_view bytes);

 private:
  struct Compiled {
    Product product;
    std::optional<Inputs> inputs;  ///< Absent if the compiler listed none.
  };

  fs::path record_of(const std::vector<std::string>& command, const std::string& source,
                     uint64_t identity);
  std::optional<Compiled> recall(const fs::path& record, const std::vector<std::string>& folders);
  void remember(const fs::path& record, const Compiled& compiled,
                const std::vector<std::string>& folders);
  Result<Compiled> run_compiler(std::vector<std::string> command, const std::string& source,
                                std::string_view extension);
  std::optional<Compiled> precompile(const Preamble& preamble, uint64_t identity,
                                     const std::vector<std::string>& unit_folders);
  Result<Compiled> compile_after(const Compiled& header, const std::vector<std::string>& command,
                                 const std::string& source);
  Result<TemporaryFolder> scratch_folder() const;
  bool changed_since_start(const Inputs& inputs) const;

  fs::path root_;
  fs::path working_folder_;
  InputHasher hasher_;
  timespec started_{};
};

}  // namespace crosswarp
