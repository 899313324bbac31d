// Files are ported one at a time. Each tells the rest of the tree its `FileFacts`; the few files
// that are affected by others' facts are then ported again, with a `ProjectView`.
#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "port/names.h"
#include "port/tree.h"
#include "syntax/declarations.h"

namespace crosswarp {

/// A name from CUDA's table that the project declares for itself, outside any function.
struct OwnName {
  const Name* name;
  std::string scope;  ///< Its class or namespace; empty at global scope.
  DeclarationKind kind;
  /// False for what would be CUDA's own name, overloaded or stood in for, in a program that
  /// includes that name's library.
  bool is_certain;
};

/// A function or specialisation that another could come to equal, once their types are renamed.
struct Overload {
  std::string ported_signature;
  std::string driver_types;  ///< Those that it mentions.
  Finding place;
};

struct DeviceFunction {
  std::string signature;
  bool is_for_host;  ///< As well.
  bool is_prototype;
};

/// The project's names for vector types, each with its number of components; 0 if that varies.
using VectorAliases = std::map<std::string, int, std::less<>>;

struct Include {
  FileId file;
  std::string folder;  ///< See IncludeTarget.
  bool is_beside;
  bool is_conditional;
  bool is_unchosen;
};

struct FileFacts {
  std::vector<Include> includes;
  Libraries included_libraries = 0;
  Libraries used_libraries = 0;
  std::vector<const Name*> used_names;  ///< Sorted.
  std::vector<OwnName> own_names;
  std::vector<Overload> overloads;
  /// The macros defined under an #if, and whether some build of the port takes that branch.
  std::vector<std::pair<std::string, bool>> conditional_macros;
  VectorAliases vector_aliases;
  std::vector<DeviceFunction> device_functions;
  std::vector<std::string> warp_lock_functions;  ///< In these, a whole warp waits for a lock.
  bool has_other_waits = false;
  bool uses_vectors = false;
  bool has_operators = false;
  bool includes_hip = false;
  bool mentions_device_code = false;  ///< It spells __global__ or __device__.
  bool has_kernels = false;  ///< Outside any #if, so that only a GPU compiler can take the file.

  bool tells_result_types_apart = false;
  bool pastes_tokens = false;
  bool has_api_prefix = false;  ///< Such as `cuda` before `##`, or as a macro's argument.
};

/// A CUDA name that a macro call builds by pasting.
struct PastedName {
  uint32_t offset;  ///< Of the call.
  const Name* name;
  /// What the call yields in the ported tree, unless that is already the twin.
  std::string needs_alias_from;
};

struct PastePrefix {
  uint32_t offset;
  std::string hip;
};

struct ProjectView {
  std::vector<OwnName> own_names;
  VectorAliases vector_aliases;
  std::vector<DeviceFunction> undefined_device_functions;
  std::vector<PastedName> pasted_names;
  std::vector<PastePrefix> paste_prefixes;
  std::vector<std::string> never_defined;  ///< Macros of branches that no build takes.
  std::set<TokenIndex> kernels_in_turn;    ///< Where their bodies open.
  std::set<std::string> locks_in_turn;     ///< The functions whose waits that makes safe.
  Libraries own_libraries = 0;  ///< Those of which the project has declarations of its own.
  bool includes_kernels = false;
  bool is_included_from_c = false;
  bool keeps_driver_result = false;

  bool empty() const {
    return own_names.empty() && vector_aliases.empty() && undefined_device_functions.empty() &&
           pasted_names.empty() && paste_prefixes.empty() && own_libraries == 0 &&
           never_defined.empty() && kernels_in_turn.empty() && locks_in_turn.empty() &&
           !includes_kernels && !is_included_from_c && !keeps_driver_result;
  }
};

}  // namespace crosswarp
