#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "crosswarp/device.h"

namespace crosswarp {

/// The text of a small kernel file, or the errno value that says why there is none.
struct SystemText {
  std::string text;
  int error = 0;

  /// The lines that are whole. The kernel ends each, so an unended one was cut short.
  std::vector<std::string_view> whole_lines() const;
  bool is_cut_short() const { return error == 0 && !text.ends_with('\n'); }
};

/// /sys, /proc and /dev, of this machine or below another root. Paths are those on the machine.
class SystemFiles {
 public:
  explicit SystemFiles(std::string root) : root_(std::move(root)) {}

  bool is_this_machine() const { return root_.empty(); }
  std::string located(std::string_view path) const { return root_ + std::string(path); }

  bool exists(std::string_view path) const;
  SystemText read(std::string_view path) const;
  /// A file of one number, in decimal or after "0x".
  std::optional<uint64_t> number(std::string_view path) const;
  /// The names in a folder, sorted; none if it cannot be read.
  std::vector<std::string> list(std::string_view folder) const;
  /// The entries whose name is `prefix` and a number, in numeric order.
  std::vector<unsigned> numbered(std::string_view folder, std::string_view prefix = "") const;
  /// The last part of the path that a symbolic link holds.
  std::string link_name(std::string_view path) const;
  DeviceNode device_node(const std::string& path) const;

 private:
  std::string root_;
};

}  // namespace crosswarp
