#include "toolchain/rocm.h"

#include <fmt/core.h>

#include "base/process.h"
#include "base/text.h"

namespace crosswarp {
namespace {

std::optional<uint64_t> defined_number(std::string_view header, std::string_view macro) {
  const size_t at = header.find(macro);
  if (at == std::string_view::npos) return std::nullopt;
  header.remove_prefix(at + macro.size());
  return parse_unsigned(trim(take_until(header, '\n')));
}

std::pair<uint64_t, uint64_t> release_of(const Rocm& rocm) {
  return {rocm.major_version, rocm.minor_version};
}

std::vector<Rocm> versioned_rocms() {
  std::vector<Rocm> found;
  std::error_code error;
  for (fs::directory_iterator each("/opt", error), end; !error && each != end;
       each.increment(error)) {
    if (!each->path().filename().native().starts_with("rocm")) continue;
    if (const std::optional<Rocm> rocm = rocm_at(each->path())) found.push_back(*rocm);
  }
  std::sort(found.begin(), found.end(), [](const Rocm& a, const Rocm& b) {
    return std::pair(release_of(a), a.root) > std::pair(release_of(b), b.root);
  });
  return found;
}

}  // namespace

std::string Rocm::version() const { return fmt::format("{}.{}", major_version, minor_version); }

bool Rocm::is_too_old() const { return release_of(*this) < std::pair<uint64_t, uint64_t>(6, 2); }

fs::path Rocm::compiler() const {
  // hipcc comes last: it passes its arguments through a shell, which splits those with spaces.
  for (const char* name :
       {"bin/amdclang++", "lib/llvm/bin/clang++", "llvm/bin/clang++", "bin/hipcc"}) {
    if (fs::path found = find_program(root / name); !found.empty()) return found;
  }
  return {};
}

std::optional<Rocm> rocm_at(const fs::path& root) {
  std::error_code ignored;
  if (root.empty() || fs::exists(root / stand_in_record_name, ignored)) return std::nullopt;
  const Result<std::string> header = read_file(root / "include/hip/hip_version.h");
  if (!header) return std::nullopt;
  const std::optional<uint64_t> first = defined_number(*header, "#define HIP_VERSION_MAJOR");
  const std::optional<uint64_t> second = defined_number(*header, "#define HIP_VERSION_MINOR");
  if (!first || !second) return std::nullopt;
  return Rocm{real_path(root), *first, *second,
              defined_number(*header, "#define HIP_VERSION_PATCH").value_or(0)};
}

std::optional<Rocm> rocm_around(const fs::path& program) {
  if (program.empty()) return std::nullopt;
  // The deepest place for a compiler is lib/llvm/bin.
  fs::path folder = real_path(program).parent_path();
  for (int depth = 0; depth < 3; ++depth) {
    folder = folder.parent_path();
    if (std::optional<Rocm> rocm = rocm_at(folder)) return rocm;
  }
  return std::nullopt;
}

std::vector<Rocm> installed_rocms() {
  std::vector<Rocm> found;
  const auto add = [&](const std::optional<Rocm>& rocm) {
    if (!rocm) return;
    const auto is_same = [&](const Rocm& other) { return other.root == rocm->root; };
    if (std::none_of(found.begin(), found.end(), is_same)) found.push_back(*rocm);
  };
  add(rocm_at(environment_variable("ROCM_PATH")));
  add(rocm_at(environment_variable("HIP_PATH")));
  add(rocm_at("/opt/rocm"));
  for (const Rocm& rocm : versioned_rocms()) add(rocm);
  add(rocm_around(find_program("hipcc")));
  add(rocm_around(find_program("amdclang++")));
  return found;
}

}  // namespace crosswarp
