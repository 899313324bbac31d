// Each chain of #if branches is evaluated in three worlds: under nvcc, under a HIP compiler after
// the port, and in any build of the ported tree. Comparing them says whom a branch is written for.
#include "port/branches.h"

#include <algorithm>

namespace crosswarp {

struct Branches::World {
  bool is_ported = true;
  bool is_device_pass = true;
  bool may_be_host_compiler = false;
  bool has_only_given_options = false;
  std::optional<bool> project_wants_hip;
  AssumedCuda cuda;
};

namespace {

enum class HipMacro : uint8_t { no, compiler, nvidia_platform, device, target, project };

HipMacro hip_macro(std::string_view name) {
  if (name.starts_with("__")) {
    if (is_one_of(name, {"__HIPCC__", "__HIP__", "__HIP_PLATFORM_AMD__", "__HIP_PLATFORM_HCC__"})) {
      return HipMacro::compiler;
    }
    if (name.starts_with("__HIP_PLATFORM_NV")) return HipMacro::nvidia_platform;
    if (is_one_of(name, {"__HIP_DEVICE_COMPILE__", "__AMDGCN__", "__AMDGPU__"})) {
      return HipMacro::device;
    }
    return name.starts_with("__gfx") || name.starts_with("__GFX") ? HipMacro::target : HipMacro::no;
  }
  if (name.starts_with("HIP_") || name.ends_with("_H") || contains(name, "VERSION")) {
    return HipMacro::no;
  }
  for (std::string_view rest = name; !rest.empty();) {
    if (is_one_of(take_until(rest, '_'), {"HIP", "ROCM"})) return HipMacro::project;
  }
  return HipMacro::no;
}

MacroState flag(std::optional<bool> is_defined) {
  if (!is_defined) return MacroState::unknown();
  return *is_defined ? MacroState::defined_as(1) : MacroState::undefined();
}

bool tests_hip(const Branch& branch) {
  return branch.tests_hip_compiler || branch.tests_hip_device || branch.project_hip_macro != 0;
}

/// Whether `cuda` only defines macros that `hip` does not, so that both can be taken.
bool defines_other_macros(const Source& source, const Branch& cuda, const Branch& hip) {
  for (TokenIndex at = cuda.body.begin; at < cuda.body.end;) {
    const Directive* directive = source.directive_of(at);
    if (directive == nullptr || directive->kind != DirectiveKind::define ||
        source.find(hip.body, {source.spelling(directive->operand())}) != 0) {
      return false;
    }
    at = directive->end;
  }
  return true;
}

bool is_frozen_in(const Branch& branch, GuardRole role) {
  return branch.yields_to_hip || (role == GuardRole::compiler && branch.tests_hip_compiler) ||
         (role == GuardRole::arch && branch.tests_hip_device);
}

}  // namespace

AssumedCuda assumed_cuda(const Defines& defines) {
  AssumedCuda assumed;
  for (const auto& [macro, value] : {std::pair("CROSSWARP_ASSUMED_ARCH", &assumed.arch),
                                     std::pair("CROSSWARP_ASSUMED_CUDA", &assumed.version)}) {
    const auto given = defines.find(macro);
    if (given != defines.end()) *value = given->second.value.value_or(*value);
  }
  return assumed;
}

Branches::Branches(const Source& source, const NameTable& names, const Defines& defines,
                   std::span<const std::string> never_defined)
    : source_(source),
      names_(names),
      defines_(defines),
      never_defined_(never_defined),
      assumed_(assumed_cuda(defines)) {
  collect_chains();
  find_yielding_branches();

  // Chains are in order of their #if, so the branch around each is classified before it.
  std::vector<const Branch*> around;
  for (Chain& chain : chains_) {
    const TokenIndex start = chain.branches.front().directive->hash;
    std::erase_if(around, [&](const Branch* branch) { return branch->body.end <= start; });
    for (const Branch* branch : around) {
      if (branch->body.holds(start)) chain.outer = branch->state;
    }
    classify(chain);
    for (const Branch& branch : chain.branches) {
      branch_of_[branch.directive] = &branch;
      states_.emplace_back(branch.directive->hash, chain.outer);
      if (!branch.body.empty()) states_.emplace_back(branch.body.begin, branch.state);
      around.push_back(&branch);
    }
    if (chain.endif != nullptr) states_.emplace_back(chain.endif->hash, chain.outer);
  }
  std::stable_sort(states_.begin(), states_.end(),
                   [](const auto& a, const auto& b) { return a.first < b.first; });
}

void Branches::collect_chains() {
  std::vector<size_t> open;
  for (const Directive& directive : source_.directives()) {
    if (directive.kind == DirectiveKind::if_) {
      open.push_back(chains_.size());
      chains_.emplace_back();
    } else if (open.empty() ||
               (directive.kind != DirectiveKind::elif && directive.kind != DirectiveKind::else_ &&
                directive.kind != DirectiveKind::endif)) {
      continue;
    }
    Chain& chain = chains_[open.back()];
    if (!chain.branches.empty()) chain.branches.back().body.end = directive.hash;
    if (directive.kind == DirectiveKind::endif) {
      chain.endif = &directive;
      open.pop_back();
    } else {
      note_hip_macros(
          chain.branches.emplace_back(Branch{&directive, {directive.end, source_.end()}}));
    }
  }
  if (chains_.empty() || chains_[0].branches.size() != 1) return;
  const Branch& first = chains_[0].branches[0];
  const Directive* define = source_.directive_of(first.body.begin);
  if (define != nullptr && define->kind == DirectiveKind::define &&
      define->body == define->operand() + 1 && chains_[0].endif != nullptr &&
      chains_[0].endif->end == source_.end() &&
      source_.find({first.directive->operand(), first.directive->end},
                   {source_.spelling(define->operand())}) != 0) {
    include_guard_ = first.directive;
  }
}

void Branches::note_hip_macros(Branch& branch) const {
  if (branch.directive->kind == DirectiveKind::else_) return;
  for (TokenIndex at = branch.directive->operand(); at < branch.directive->end; ++at) {
    if (!source_.is_identifier(at)) continue;
    const HipMacro macro = hip_macro(source_.spelling(at));
    branch.tests_hip_compiler |= macro == HipMacro::compiler || macro == HipMacro::nvidia_platform;
    branch.tests_hip_device |= macro == HipMacro::device || macro == HipMacro::target;
    if (macro == HipMacro::project) branch.project_hip_macro = at;
  }
}

void Branches::find_yielding_branches() {
  const auto is_for_hip = [&](const Branch& branch) {
    return tests_hip(branch) && evaluate(branch, {.project_wants_hip = true}) != false;
  };
  std::map<TokenIndex, Chain*> ending_at;
  for (Chain& chain : chains_) {
    bool hip_follows = false;
    for (auto branch = chain.branches.rbegin(); branch != chain.branches.rend(); ++branch) {
      branch->yields_to_hip = hip_follows;
      hip_follows |= is_for_hip(*branch);
    }
    // `#ifdef __CUDACC__ ... #endif` next to `#ifdef __HIPCC__ ... #endif` is one choice.
    if (chain.branches.size() != 1 || chain.endif == nullptr) continue;
    ending_at[chain.endif->end] = &chain;
    const auto before = ending_at.find(chain.branches[0].directive->hash);
    if (before == ending_at.end()) continue;
    Branch& first = before->second->branches[0];
    Branch& second = chain.branches[0];
    for (const auto& [cuda, hip] : {std::pair(&first, &second), std::pair(&second, &first)}) {
      const TokenRange condition{cuda->directive->operand(), cuda->directive->end};
      const bool same_question = hip->tests_hip_device
                                     ? source_.find(condition, {"__CUDA_ARCH__"}) != 0
                                     : source_.find(condition, {"__CUDACC__", "__NVCC__"}) != 0;
      if (same_question && !defines_other_macros(source_, *cuda, *hip) && !tests_hip(*cuda) &&
          is_for_hip(*hip) &&
          evaluate(*hip, {.is_ported = false, .project_wants_hip = false}) == false) {
        cuda->yields_to_hip = true;
      }
    }
  }
}

std::optional<bool> Branches::evaluate(const Branch& branch, const World& world) const {
  const MacroState compiler = world.may_be_host_compiler ? MacroState::unknown() : flag(true);
  return evaluate_condition(source_, *branch.directive, [&](std::string_view macro) {
    switch (hip_macro(macro)) {
      case HipMacro::compiler:
        return world.is_ported ? compiler : flag(false);
      case HipMacro::nvidia_platform:
        return world.is_ported ? flag(false) : MacroState::unknown();
      case HipMacro::device:
        return flag(world.is_ported && world.is_device_pass);
      case HipMacro::target:
        return world.is_ported && world.is_device_pass ? MacroState::unknown() : flag(false);
      case HipMacro::project:
        if (world.project_wants_hip) return flag(world.project_wants_hip);
        break;
      case HipMacro::no:
        break;
    }
    if (const auto given = defines_.find(macro); given != defines_.end()) return given->second;
    const Name* name = names_.find(macro);
    if (name == nullptr || name->kind != NameKind::guard) {
      if (const std::optional<int64_t> value = own_constant(macro, *branch.directive))
        return MacroState::defined_as(*value);
      const bool is_absent = world.has_only_given_options ||
                             (world.is_ported && std::ranges::count(never_defined_, macro) != 0);
      return is_absent ? flag(false) : MacroState::unknown();
    }
    if (world.is_ported && is_frozen_in(branch, name->role)) return flag(false);
    // Under nvcc, any version is possible.
    const auto number = [&](std::optional<bool> is_defined, int64_t value) {
      return MacroState{is_defined, world.is_ported ? std::optional(value) : std::nullopt};
    };
    switch (name->role) {
      case GuardRole::compiler:
        return compiler;
      case GuardRole::arch:
        return world.is_device_pass ? number(true, world.cuda.arch) : flag(false);
      case GuardRole::version:
        return number(std::nullopt, world.cuda.version);
      case GuardRole::major:
        return number(compiler.is_defined, world.cuda.version / 1000);
      case GuardRole::minor:
        return number(compiler.is_defined, world.cuda.version % 1000 / 10);
      default:
        return MacroState::unknown();
    }
  });
}

std::optional<int64_t> Branches::own_constant(std::string_view macro,
                                              const Directive& condition) const {
  // Only the versions that the port assumes make this worth a search.
  if (source_.find({condition.operand(), condition.end},
                   {"__CUDA_ARCH__", "CROSSWARP_CUDA_ARCH", "CUDART_VERSION",
                    "CROSSWARP_CUDART_VERSION"}) == 0) {
    return std::nullopt;
  }
  std::optional<uint64_t> value;
  for (const TokenIndex at : source_.occurrences({macro})) {
    const Directive* directive = source_.directive_of(at);
    if (directive == nullptr || at != directive->operand()) continue;
    if (value || directive->kind != DirectiveKind::define || at > condition.hash ||
        directive->end != at + 2) {
      return std::nullopt;
    }
    const bool is_conditional = std::ranges::any_of(chains_, [&](const Chain& chain) {
      const Branch& first = chain.branches.front();
      return first.directive != include_guard_ &&
             TokenRange{first.body.begin, chain.branches.back().body.end}.holds(at);
    });
    value = is_conditional ? std::nullopt : integer_value(source_.spelling(at + 1));
    if (!value) return std::nullopt;
  }
  return value;
}

std::vector<bool> Branches::takeable(const Chain& chain, World world) const {
  world.cuda = assumed_;
  std::vector<bool> taken(chain.branches.size());
  for (const bool is_device_pass : {true, false}) {
    world.is_device_pass = is_device_pass;
    for (size_t i = 0; i < taken.size(); ++i) {
      const std::optional<bool> truth = evaluate(chain.branches[i], world);
      if (truth != false) taken[i] = true;
      if (truth == true) break;
    }
  }
  return taken;
}

void Branches::classify(Chain& chain) const {
  const std::vector<bool> in_any_build = takeable(chain, {.may_be_host_compiler = true});
  for (size_t i = 0; i < chain.branches.size(); ++i) {
    BranchState& state = chain.branches[i].state = chain.outer;
    state.is_inactive |= !in_any_build[i];
    state.is_conditional |= chain.branches[i].directive != include_guard_;
  }
  if (std::none_of(chain.branches.begin(), chain.branches.end(), [](const Branch& branch) {
        return tests_hip(branch) || branch.yields_to_hip;
      })) {
    return;
  }
  const std::vector<bool> by_hip = takeable(chain, {});
  const std::vector<bool> by_nvcc =
      takeable(chain, {.is_ported = false, .project_wants_hip = false});
  const std::vector<bool> by_default = takeable(chain, {.has_only_given_options = true});
  const bool chooses_back_end = std::ranges::any_of(
      chain.branches, [](const Branch& branch) { return branch.project_hip_macro != 0; });
  for (size_t i = 0; i < chain.branches.size(); ++i) {
    BranchState& state = chain.branches[i].state;
    state.is_hip |= by_hip[i] && !by_nvcc[i];
    state.is_nvidia |= by_nvcc[i] && !by_hip[i];
    state.is_unchosen |= chooses_back_end && !by_default[i];
  }
}

BranchState Branches::state_at(TokenIndex token) const {
  const auto after = std::upper_bound(states_.begin(), states_.end(), token,
                                      [](TokenIndex a, const auto& b) { return a < b.first; });
  return after == states_.begin() ? BranchState{} : std::prev(after)->second;
}

bool Branches::is_frozen(TokenIndex token, GuardRole role) const {
  const auto found = branch_of_.find(source_.directive_of(token));
  return found != branch_of_.end() && is_frozen_in(*found->second, role);
}

const Branch* Branches::selected(const Chain& chain, const AssumedCuda& cuda) const {
  for (const Branch& branch : chain.branches) {
    if (evaluate(branch, {.cuda = cuda}) != false) return &branch;
  }
  return nullptr;
}

bool Branches::are_exclusive(TokenIndex a, TokenIndex b) const {
  return std::any_of(chains_.begin(), chains_.end(), [&](const Chain& chain) {
    const TokenRange whole{chain.branches.front().body.begin, chain.branches.back().body.end};
    return whole.holds(a) && whole.holds(b) &&
           std::any_of(chain.branches.begin(), chain.branches.end(), [&](const Branch& branch) {
             return branch.body.holds(a) != branch.body.holds(b);
           });
  });
}

}  // namespace crosswarp
