// Lays out a stand-in ROCm: links to what is installed, then programs, libraries and packages.
#include "env/rocm/folder.h"

#include <fmt/core.h>

#include <array>
#include <map>

#include "base/process.h"
#include "base/resources.h"
#include "base/text.h"
#include "emulate/installation.h"
#include "env/rocm/libraries.h"
#include "toolchain/cuda_libraries.h"
#include "toolchain/words.h"

namespace crosswarp::stand_in_rocm {
namespace {

/// By path within the folder: a file's content, or a link's target.
using Layout = std::map<std::string, std::string>;
using Blanks = std::map<std::string_view, std::string>;

/// A distribution puts ROCm in /usr, among much else.
bool is_part_of_rocm(std::string_view name) {
  if (name.starts_with("lib")) name.remove_prefix(3);
  return std::ranges::any_of(
      std::array{"amd", "ck", "half", "hip", "hsa", "MIOpen", "miopen", "rccl", "roc", "thrust"},
      [&](const char* prefix) { return name.starts_with(prefix); });
}

void link_entries(const fs::path& from, const fs::path& to, Layout& links) {
  std::error_code error;
  for (fs::directory_iterator each(from, error), end; !error && each != end;
       each.increment(error)) {
    const fs::path name = each->path().filename();
    if (is_part_of_rocm(name.native())) links.emplace(to / name, each->path());
  }
}

Result<Layout> links_of(const Side& side, const Rocm& hip) {
  Layout links{{"lib/llvm", "../llvm"}, {"bin/hipify-perl", own_program()}};
  const Result<std::vector<fs::path>> folders = header_folders(side.targets, hip);
  if (!folders) return folders.error();
  for (const fs::path& folder : *folders) link_entries(folder, "include", links);
  if (std::error_code ignored; fs::exists(hip.root / "amdgcn", ignored)) {
    links.emplace("amdgcn", hip.root / "amdgcn");
  }
  const fs::path libraries = installed_library_folder(hip);
  if (!side.targets.is_emulated() && !libraries.empty()) {
    for (const char* folder : {"lib", searched_libraries}) link_entries(libraries, folder, links);
  }
  for (const RocmLibrary& library : rocm_libraries()) {
    if (library.soname_number.empty()) continue;
    links.emplace(fmt::format("{}/lib{}.so", searched_libraries, library.name),
                  fmt::format("../lib{}.so", library.name));
  }
  return links;
}

/// A file of runtime/toolkit/rocm/, with each @NAME@ of `blanks` filled in.
std::string filled(std::string_view name, const Blanks& blanks) {
  std::string_view rest = resource(fmt::format("runtime/toolkit/rocm/{}", name));
  std::string text;
  while (contains(rest, "@")) {
    text += take_until(rest, '@');
    std::string_view after = rest;
    const auto blank = blanks.find(take_until(after, '@'));
    text += blank == blanks.end() ? "@" : blank->second;
    if (blank != blanks.end()) rest = after;
  }
  return text.append(rest);
}

Layout programs_of(Blanks blanks) {
  Layout programs{{"bin/hipcc", filled("hipcc.sh", blanks)},
                  {"bin/hipconfig", filled("hipconfig.sh", blanks)}};
  for (const char* path :
       {"bin/rocm_agent_enumerator", "bin/offload-arch", "llvm/bin/amdgpu-arch"}) {
    programs[path] = filled("list_targets.sh", blanks);
  }
  for (const std::string name : {"clang", "clang++"}) {
    blanks["NAME"] = name;
    for (const char* start : {"bin/amd", "llvm/bin/amd", "llvm/bin/"}) {
      programs[start + name] = filled("clang.sh", blanks);
    }
  }
  return programs;
}

Layout packages_of(Blanks blanks) {
  Layout files{{"lib/cmake/library.cmake", filled("library.cmake", blanks)}};
  const auto add = [&](std::string_view name, std::string_view config, std::string_view version) {
    blanks["NAME"] = name;
    blanks["VERSION"] = version;
    files[fmt::format("lib/cmake/{0}/{0}-config.cmake", name)] = filled(config, blanks);
    files[fmt::format("lib/cmake/{0}/{0}-config-version.cmake", name)] =
        filled("config-version.cmake", blanks);
  };
  const std::string hip_version = blanks["HIP_VERSION"];
  add("hip", "hip-config.cmake", hip_version);
  add("hip-lang", "hip-lang-config.cmake", hip_version);
  for (const RocmLibrary& library : rocm_libraries()) {
    if (library.name == "amdhip64") continue;
    const auto twin = std::ranges::find(cuda_libraries(), library.name, &CudaLibrary::amd);
    blanks["CMAKE_TARGETS"] = fmt::format("{} {}", library.cmake_targets,
                                          twin == cuda_libraries().end() ? "" : twin->cmake_target);
    add(library.name, "library-config.cmake",
        library.version.empty() ? std::string_view(hip_version) : library.version);
  }
  return files;
}

Result<> write_links(const fs::path& root, const Layout& links) {
  for (const auto& [path, target] : links) {
    if (Result<> made = make_folders((root / path).parent_path()); !made) return made;
    if (Result<> written = write_symlink(root / path, target); !written) return written;
  }
  return {};
}

Result<> write_layout(const fs::path& root, const Layout& files, mode_t mode) {
  for (const auto& [path, bytes] : files) {
    if (Result<> kept = keep_file(root / path, bytes, mode); !kept) return kept;
  }
  return {};
}

}  // namespace

Result<std::vector<fs::path>> header_folders(const BuildTargets& targets, const Rocm& hip) {
  std::vector<fs::path> folders{hip.root / "include"};
  std::ranges::copy(targets.library_headers, std::back_inserter(folders));
  if (!targets.is_emulated()) return folders;
  const Result<Emulator> emulator = find_emulator();
  if (!emulator) return emulator.error();
  folders.push_back(emulator->library_headers);
  return folders;
}

fs::path installed_library_folder(const Rocm& hip) {
  for (const char* name : {"lib", "lib64", "lib/x86_64-linux-gnu"}) {
    std::error_code ignored;
    if (fs::exists(hip.root / name / "libamdhip64.so", ignored)) return hip.root / name;
  }
  return {};
}

Result<> fill_folder(const Side& side, const Rocm& hip) {
  const Result<Layout> links = links_of(side, hip);
  if (!links) return links.error();
  Words targets = side.targets.gpu_names();
  std::ranges::transform(targets, targets.begin(), quote_word);
  const Blanks blanks{{"HIP_VERSION", fmt::format("{}.{}", hip.version(), hip.patch_version)},
                      {"QUOTED_CROSSWARP", quote_word(own_program().native())},
                      {"QUOTED_ROOT", quote_word(side.root.native())},
                      {"STAMP", side.stamp},
                      {"TARGETS", join(targets, " ")}};
  Layout files = packages_of(blanks);
  files["lib/run_path"] = side.run_path;
  files[".info/version"] = hip.version() + ".0\n";
  files["bin/.hipVersion"] =
      fmt::format("HIP_VERSION_MAJOR={}\nHIP_VERSION_MINOR={}\nHIP_VERSION_PATCH={}\n",
                  hip.major_version, hip.minor_version, hip.patch_version);

  Result<> done = write_links(side.root, *links);
  if (done) done = write_layout(side.root, files, 0644);
  if (done) done = write_libraries(side);
  if (done) done = write_layout(side.root, programs_of(blanks), 0755);
  if (done) done = store_side(side);
  return done;
}

}  // namespace crosswarp::stand_in_rocm
