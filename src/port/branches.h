#pragma once

#include <map>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "port/names.h"
#include "syntax/condition.h"
#include "syntax/source.h"

namespace crosswarp {

/// The CUDA that ported guards see, unless the build says otherwise. See crosswarp/version.h.
struct AssumedCuda {
  int64_t arch = 800;
  int64_t version = 12000;
};

/// The macros given with -D.
using Defines = std::map<std::string, MacroState, std::less<>>;

AssumedCuda assumed_cuda(const Defines& defines);

struct BranchState {
  bool is_hip = false;          ///< Already written for HIP.
  bool is_nvidia = false;       ///< The CUDA side of a choice whose other side is written for HIP.
  bool is_inactive = false;     ///< No build of the ported tree compiles it.
  bool is_conditional = false;  ///< Under an #if other than the include guard.
  /// One of the project's back ends, chosen by a macro such as USE_ROCM that the port is not given.
  bool is_unchosen = false;
};

struct Branch {
  const Directive* directive;
  TokenRange body;
  BranchState state;
  /// A later or neighbouring branch is written for HIP, so that CUDA's macros must stay false here.
  bool yields_to_hip = false;
  bool tests_hip_compiler = false;
  bool tests_hip_device = false;
  TokenIndex project_hip_macro = 0;  ///< Such as USE_ROCM.
};

/// An #if with its #elif and #else branches.
struct Chain {
  std::vector<Branch> branches;
  const Directive* endif = nullptr;
  BranchState outer;
};

/// Works out, for each #if branch of a file, which builds can take it.
class Branches {
 public:
  Branches(const Source& source, const NameTable& names, const Defines& defines,
           std::span<const std::string> never_defined = {});

  std::span<const Chain> chains() const { return chains_; }
  const AssumedCuda& assumed() const { return assumed_; }

  /// A condition itself has the state of what surrounds its chain.
  BranchState state_at(TokenIndex token) const;

  /// Whether a CUDA macro in a condition is left alone, to keep a HIP branch in charge.
  bool is_frozen(TokenIndex token, GuardRole role) const;

  /// The first branch that the ported device code may take under `cuda`; null if there is none.
  const Branch* selected(const Chain& chain, const AssumedCuda& cuda) const;

  /// Whether the tokens lie in different branches of one chain.
  bool are_exclusive(TokenIndex a, TokenIndex b) const;

  /// The number that the file gives a macro once and for all, before `condition`.
  std::optional<int64_t> own_constant(std::string_view macro, const Directive& condition) const;

  /// The #ifndef of the file's include guard, or null.
  const Directive* include_guard() const { return include_guard_; }

 private:
  struct World;

  void collect_chains();
  void note_hip_macros(Branch& branch) const;
  void find_yielding_branches();
  void classify(Chain& chain) const;
  std::optional<bool> evaluate(const Branch& branch, const World& world) const;

  std::vector<bool> takeable(const Chain& chain, World world) const;

  const Source& source_;
  const NameTable& names_;
  const Defines& defines_;
  std::span<const std::string> never_defined_;
  AssumedCuda assumed_;
  std::vector<Chain> chains_;
  const Directive* include_guard_ = nullptr;
  /// From each of these tokens on, that state holds.
  std::vector<std::pair<TokenIndex, BranchState>> states_;
  std::map<const Directive*, const Branch*> branch_of_;
};

}  // namespace crosswarp
