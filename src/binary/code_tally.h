#pragma once

#include <algorithm>
#include <string>
#include <string_view>
#include <utility>

#include "binary/gpu_code.h"

namespace crosswarp::binary {

/// Collects what the readers of the containers find.
class CodeTally {
 public:
  explicit CodeTally(EnoughCode enough = {}) : enough_(std::move(enough)) {}

  void add(const CodeTarget& target) {
    if (code_.targets.size() == most_targets && !code_.targets.contains(target)) {
      add_damage("it names more GPU targets than exist");
      is_done_ = true;
    } else if (++code_.targets[target] == 1 && enough_ && enough_(target)) {
      is_done_ = true;
    }
  }

  void add_unread(std::string clause) {
    if (code_.unread.size() < most_clauses &&
        std::ranges::find(code_.unread, clause) == code_.unread.end()) {
      code_.unread.push_back(std::move(clause));
    }
  }

  void add_damage(std::string clause) {
    code_.is_damaged = true;
    add_unread(std::move(clause));
  }

  bool is_done() const { return is_done_; }
  GpuCode take() { return std::move(code_); }

 private:
  static constexpr size_t most_targets = 1024;
  static constexpr size_t most_clauses = 8;

  EnoughCode enough_;
  GpuCode code_;
  bool is_done_ = false;
};

/// The offset of the first byte in `extent` that is not zero, or its end. After 16 MiB of zeros,
/// which is no padding, the offset of a zero.
uint64_t skip_padding(Input& input, Extent extent);

constexpr std::string_view fatbin_magic = "\x50\xed\x55\xba";
constexpr std::string_view plain_bundle_magic = "__CLANG_OFFLOAD_BUNDLE__";
constexpr std::string_view packed_bundle_magic = "CCOB";

/// Each reads a run of containers that fills `extent`, which lies within `input`.
void read_fatbins(Input& input, Extent extent, CodeTally& tally);
void read_offload_bundles(Input& input, Extent extent, CodeTally& tally);

/// Counts an AMD target as a bundle's id or a code object's note spells it, triple and all.
void add_amd_target(std::string_view id, CodeTally& tally);

}  // namespace crosswarp::binary
