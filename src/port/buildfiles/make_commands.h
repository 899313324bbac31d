// Commands that run a compiler: the flags that they gain, and the steps that hipcc does otherwise.
#pragma once

#include "port/buildfiles/make_scope.h"
#include "port/buildfiles/unit_needs.h"

namespace crosswarp {

/// What the objects of a build ask of the link that takes them.
struct LinkNeeds {
  bool rdc = false;
  bool openmp = false;  ///< clang's code calls libomp, where nvcc's called libgomp.
};

/// What all of a tree's Makefiles say together.
struct MakeTree {
  const PortedUnits& units;
  std::set<std::string> relocatable_libraries;  ///< As "libx.a" and as "-lx".
};

class MakeCommands {
 public:
  MakeCommands(const MakeScope& scope, const MakeTree& tree);

  const LinkNeeds& link_needs() const { return link_needs_; }

  /// `rule` is the recipe's line, if the command is in one. True if its words are dealt with too.
  bool port(const Makefile& makefile, const ShellCommand& command, const MakeLine* rule) const;

 private:
  struct Call;

  Call read(const Makefile& makefile, const ShellCommand& command, const MakeLine* rule) const;
  std::string link_flags(const Call& call) const;
  bool port_step(const Call& call) const;
  void port_nvcc(const Call& call) const;
  void port_host(const Call& call) const;
  void mark_inputs(const Call& call) const;

  const MakeScope& scope_;
  const MakeTree& tree_;
  LinkNeeds link_needs_;
  bool runs_nvcc_ = false;
};

}  // namespace crosswarp
