#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

namespace crosswarp {

enum class BuildSyntax : uint8_t { make, cmake };

/// Hides a build file's references, such as `$(shell a, b)`, behind short marks, so that the text
/// around them can be split and rewritten as if it were plain.
class Masks {
 public:
  explicit Masks(BuildSyntax syntax) : syntax_(syntax) {}

  std::string hide(std::string_view text);

  /// Puts back each reference in `masked`, as `spell` gives it.
  std::string restore(std::string_view masked,
                      const std::function<std::string(std::string_view)>& spell = {}) const;

  /// The reference that `masked` starts with, which is then taken off it. Empty if there is none.
  std::string_view take_reference(std::string_view& masked) const;

  const std::vector<std::string_view>& references() const { return references_; }

 private:
  size_t reference_length(std::string_view text) const;

  BuildSyntax syntax_;
  std::vector<std::string_view> references_;
};

}  // namespace crosswarp
