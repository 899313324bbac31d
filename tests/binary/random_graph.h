// A random program with its libraries, written to a folder, and how to run it.
#pragma once

#include <fmt/core.h>

#include <random>
#include <span>

#include "base/files.h"
#include "base/text.h"
#include "binary/elf_writer.h"
#include "loader/process.h"

namespace crosswarp::written {

class RandomGraph {
 public:
  struct Open {
    size_t caller;  ///< Counts the written files of the process; the program if there are fewer.
    std::string name;
    loader::Visibility visibility;
    loader::Binding binding;
  };

  /// The program needs `first_library` before all others.
  RandomGraph(unsigned seed, const fs::path& folder, const loader::System& host,
              const std::string& first_library)
      : system(host), random_(seed), root_(folder) {
    for (const char* each : {"a", "b", "deep/c", "bin"}) fs::create_directories(root_ / each);
    fs::create_directory_symlink("deep/c", root_ / "link");
    working_folder = root_ / pick({"a", "b", "deep"});
    for (size_t library = 0; library < library_count; ++library) {
      for (size_t copies = 1 + below(4); copies > 0; --copies) add_copy(name_of(library));
    }
    Elf main = random_elf();
    main.interpreter = host.interpreter;
    main.needed.insert(main.needed.begin(), first_library);
    main.flags_1 &= ~uint64_t{DF_1_NODEFLIB};
    if (!main.rpath && chance(70)) main.rpath = path_list(':');
    put(root_ / "bin/main", image_of(main));
    fs::create_symlink("../../bin/main", root_ / "deep/c/main");
    program = root_ / pick({"bin/main", "link/main"});
    system.library_path = chance(70) ? path_list(chance(20) ? ';' : ':') : "";
    system.preload = chance(25) ? request() : "";
    if (chance(10)) system.preload += pick({" ", ":"}) + request();
    system.binds_now = chance(10);
    for (size_t count = below(5); count > 0; --count) {
      opens.push_back({below(4), request(),
                       chance(40) ? loader::Visibility::global : loader::Visibility::local,
                       chance(40) ? loader::Binding::lazy : loader::Binding::now});
    }
  }

  loader::System system;
  std::string program;
  fs::path working_folder;
  std::vector<Open> opens;

 private:
  static constexpr size_t library_count = 8;

  size_t below(size_t limit) { return random_() % limit; }
  bool chance(size_t percent) { return below(100) < percent; }
  std::string pick(const std::vector<std::string>& choices) {
    return choices[below(choices.size())];
  }
  static std::string name_of(size_t library) { return fmt::format("libgraph{}.so", library); }
  std::string any_version() { return pick({"V1", "V1", "V1", "V2", "V2", "V3"}); }

  static void put(const fs::path& path, const std::string& bytes) {
    if (!write_file(path, bytes, 0755, Placement::direct)) std::abort();
  }

  std::string path_list(char separator) {
    const std::string root = root_;
    std::string list;
    for (size_t count = 2 + below(5); count > 0; --count) {
      list += chance(65) ? pick({root, root, "$ORIGIN/..", "${ORIGIN}/.."}) +
                               pick({"/a", "/b", "/a/", "/b//", "/link", "/deep/c"})
                         : pick({"$ORIGIN", "$ORIGIN", "$ORIGIN/../c", "$ORIGIN/../../a", "", ".",
                                 "../b", "$ORIGINAL", root + "/$LIB", root + "/${PLATFORM}",
                                 root + "/link/../c", root + "/nowhere"});
      if (count > 1) list += separator;
    }
    return list;
  }

  std::string request() {
    if (chance(6) && !placed_.empty()) return pick(placed_);
    const std::string name = name_of(below(library_count));
    return chance(3) ? pick({"$ORIGIN/", "./", "$ORIGIN/../a/"}) + name : name;
  }

  void add_symbols(Elf& elf) {
    if (chance(70)) {
      elf.versions = {"V1", "V2", "V3"};
      if (chance(35)) elf.versions.erase(elf.versions.begin() + below(3));
    }
    for (const char* name : {"alpha", "beta", "delta", "a_rather_long_name"}) {
      if (chance(25)) elf.references.push_back({name, -1, chance(20), chance(50)});
      for (size_t count = chance(25) ? 0 : chance(80) ? 1 : 2; count > 0; --count) {
        const bool is_versioned = !elf.versions.empty() && chance(75);
        elf.definitions.push_back(
            {name, is_versioned ? pick(elf.versions) : "", is_versioned && chance(25)});
      }
    }
    for (Reference& reference : elf.references) {
      const std::string file = elf.needed.empty() ? "" : pick(elf.needed);
      if (file.starts_with("libgraph") && chance(70)) {
        reference.need = static_cast<int>(elf.needs.size());
        elf.needs.push_back({file, any_version(), chance(15)});
      }
    }
    // Like every real library. Some releases of glibc abort on a provider with no version table.
    elf.needed.emplace_back("libc.so.6");
    elf.needs.push_back({"libc.so.6", "GLIBC_2.2.5"});
  }

  Elf random_elf() {
    Elf elf;
    for (size_t count = below(3); count > 0; --count) elf.needed.push_back(request());
    if (chance(10)) elf.needed.emplace_back("libm.so.6");
    if (chance(45)) elf.rpath = path_list(':');
    if (chance(30)) elf.runpath = chance(5) ? "" : path_list(':');
    if (chance(15)) elf.flags_1 |= DF_1_NOW;
    if (chance(8)) elf.flags_1 |= DF_1_NODEFLIB;
    elf.has_gnu_hash = chance(70);
    add_symbols(elf);
    return elf;
  }

  std::string random_folder() {
    if (chance(5)) return pick({system.lib, system.platform});
    std::string folder = pick({"a", "b", "deep/c"});
    if (chance(85)) return folder;
    return folder +
           pick({"/glibc-hwcaps/x86-64-v2", "/glibc-hwcaps/x86-64-v3", "/glibc-hwcaps/x86-64-v4",
                 "/tls", "/x86_64", "/tls/x86_64", "/haswell", "/avx512_1"});
  }

  void add_copy(const std::string& name) {
    const fs::path path = root_ / random_folder() / name;
    if (fs::exists(fs::symlink_status(path))) return;
    fs::create_directories(path.parent_path());
    if (chance(12) && !placed_.empty()) {
      if (chance(30)) return fs::create_hard_link(pick(placed_), path);
      return fs::create_symlink(chance(70) ? pick(placed_) : pick({"gone", name}), path);
    }
    Elf elf = random_elf();
    if (chance(90)) elf.soname = chance(90) ? name : name_of(below(library_count));
    if (chance(4)) elf.machine = EM_AARCH64;
    if (chance(1)) elf.interpreter = system.interpreter;
    if (chance(2)) elf.flags_1 |= DF_1_NOOPEN;
    std::string image = image_of(elf);
    if (chance(3)) image[EI_CLASS] = ELFCLASS32;
    if (chance(2)) image = pick({"", image.substr(0, 40), std::string(100, '#')});
    put(path, image);
    placed_.push_back(path);
  }

  std::mt19937 random_;
  fs::path root_;
  std::vector<std::string> placed_;
};

}  // namespace crosswarp::written
