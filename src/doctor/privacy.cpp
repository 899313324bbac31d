#include "doctor/privacy.h"

#include <pwd.h>
#include <unistd.h>

#include <algorithm>
#include <cctype>

#include "base/files.h"
#include "base/process.h"
#include "base/text.h"

namespace crosswarp::doctor {
namespace {

constexpr std::string_view path_breaks = " \t\n:;,'\"`()=";

bool is_letter_at(std::string_view text, size_t at) {
  return at < text.size() && std::isalpha(static_cast<unsigned char>(text[at])) != 0;
}

size_t path_start(std::string_view text, size_t at) {
  return at == 0 ? 0 : text.find_last_of(path_breaks, at - 1) + 1;
}

/// Whether a folder's name ends just before `at`. A full stop may be that of a sentence.
bool ends_folder(std::string_view text, size_t at) {
  if (at < text.size() && text[at] == '.') ++at;
  return at >= text.size() || text[at] == '/' || contains(path_breaks, text.substr(at, 1));
}

template <class Applies>
void replace_where(std::string& text, const std::string& from, std::string_view to,
                   Applies applies) {
  for (size_t at = text.find(from); at != std::string::npos; at = text.find(from, at + 1)) {
    if (applies(at, at + from.size())) text.replace(at, from.size(), to);
  }
}

}  // namespace

Identity Identity::current() {
  Identity identity{{environment_variable("HOME")}};
  for (const char* name : {"USER", "LOGNAME", "SUDO_USER"}) {
    identity.names.push_back(environment_variable(name));
  }
  if (const passwd* entry = getpwuid(getuid())) {
    identity.homes.emplace_back(entry->pw_dir);
    identity.names.emplace_back(entry->pw_name);
  }
  for (const std::string& home : std::vector(identity.homes)) {
    if (!home.empty()) identity.homes.push_back(real_path(home));
  }
  return identity;
}

void Identity::add_users_in(std::string_view text) {
  for (const std::string_view parent : {"/home/", "/Users/"}) {
    for (size_t at = text.find(parent); at != std::string_view::npos;
         at = text.find(parent, at + 1)) {
      std::string_view name = text.substr(at + parent.size());
      // Windows allows blanks in a user's name.
      const std::string_view spaced = name.substr(0, name.find_first_of("/\n:;,'\"`()="));
      const bool is_spaced = parent == "/Users/" && name.substr(spaced.size()).starts_with('/');
      name = is_spaced ? spaced : spaced.substr(0, spaced.find(' '));
      if (name.ends_with('.')) name.remove_suffix(1);
      if (name.empty()) continue;
      const size_t start = path_start(text, at);
      homes.emplace_back(text.substr(start, at + parent.size() + name.size() - start));
      names.emplace_back(name);
    }
  }
}

std::string Identity::removed_from(std::string text) const {
  std::vector<std::string> longest_first = homes;
  std::ranges::stable_sort(longest_first, std::greater(), &std::string::size);
  for (std::string& home : longest_first) {
    while (home.ends_with('/')) home.pop_back();
    if (home.size() < 2) continue;
    replace_where(text, home, "~", [&](size_t at, size_t end) {
      return path_start(text, at) == at && ends_folder(text, end);
    });
  }
  for (const std::string& name : names) {
    if (name.empty() || name == "root" || name == "USER") continue;
    replace_where(text, name, "USER", [&](size_t at, size_t end) {
      const size_t start = path_start(text, at);
      const std::string_view before = std::string_view(text).substr(start, at - start);
      // On a Jetson the user is called nvidia, like a folder of the wheels.
      return contains(before, "/") && !contains(before, "-packages/") &&
             !is_letter_at(text, at - 1) && !is_letter_at(text, end);
    });
  }
  return text;
}

}  // namespace crosswarp::doctor
