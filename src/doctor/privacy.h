#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace crosswarp::doctor {

/// What would tell who ran doctor.
struct Identity {
  std::vector<std::string> homes;
  std::vector<std::string> names;

  static Identity current();

  /// Adds whoever has a folder under /home or /Users in `text`.
  void add_users_in(std::string_view text);

  /// Home folders become "~", and in other paths the users' names become "USER".
  std::string removed_from(std::string text) const;
};

}  // namespace crosswarp::doctor
