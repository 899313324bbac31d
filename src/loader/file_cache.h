#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

#include "binary/elf_file.h"

namespace crosswarp::loader {

/// What lies at a path.
struct Probe {
  enum class State : uint8_t { absent, denied, corrupt, elf };

  State state = State::absent;
  const binary::ElfFile* elf = nullptr;    ///< Set for `elf`. One inode has one ElfFile.
  std::optional<binary::Machine> machine;  ///< Known for some corrupt files too.
  bool is_set_id = false;                  ///< Running it would change the user or the group.
  std::string obstacle;  ///< Why a name that is in its folder is `absent` or `denied`.
  bool is_link_loop = false;
  Error error;  ///< Unless it is `elf`.
};

/// Opens each file once, for any number of simulated processes and threads. It must outlive
/// them, and does not notice files that change.
class FileCache {
 public:
  const Probe& probe(const std::string& path);

  /// `probe(path).elf`, or why there is none.
  Result<const binary::ElfFile*> open(const std::string& path);

  bool is_folder(const std::string& path);

  /// The references of `file` that nothing in `scope` defines, weak ones aside.
  std::vector<const binary::SymbolReference*> unresolved(
      const binary::ElfFile& file, const std::vector<const binary::ElfFile*>& scope);

 private:
  /// The last answer for a file. It still holds in any scope that has all the providers.
  struct Resolution {
    std::vector<const binary::ElfFile*> providers;
    std::vector<const binary::SymbolReference*> left;
  };

  Probe examine(const std::string& path);

  std::mutex mutex_;
  std::unordered_map<std::string, Probe> probes_;
  std::unordered_map<std::string, bool> folders_;
  std::map<binary::FileId, std::shared_ptr<const binary::ElfFile>> files_;
  std::unordered_map<const binary::ElfFile*, Resolution> resolutions_;
};

}  // namespace crosswarp::loader
