#include "packages/ownership.h"

#include <algorithm>

#include "base/text.h"
#include "packages/libraries.h"

namespace crosswarp::packages {
namespace {

/// As a record would spell it: the file itself may be a link, into uv's cache for one.
fs::path recorded_spelling(const fs::path& path) {
  return real_path(fs::absolute(path).parent_path()) / path.filename();
}

std::string three_fields(std::string_view version) {
  version = version.substr(0, version.find_first_not_of("0123456789."));
  const std::vector<std::string_view> fields = split(version, '.');
  if (fields.size() < 3 || fields[2].empty()) return "";
  return std::string(version.begin(), fields[2].end());
}

}  // namespace

Ownership::Ownership(const Environment& environment, fs::path dpkg_folder)
    : dpkg_folder_(std::move(dpkg_folder)) {
  for (const Package& package : environment.packages) {
    for (const RecordedFile& file : package.files) claims_[file.path].push_back({&package, &file});
  }
}

std::vector<Claim> Ownership::claims(const fs::path& path) const {
  auto found = claims_.find(path.native());
  if (found == claims_.end()) found = claims_.find(recorded_spelling(path).native());
  if (found == claims_.end()) found = claims_.find(real_path(path).native());
  if (found == claims_.end()) found = claims_.find(path.lexically_normal().native());
  return found == claims_.end() ? std::vector<Claim>() : found->second;
}

const Package* Ownership::whose_bytes(const std::vector<Claim>& rivals) const {
  std::vector<Claim> fitting;
  for (const Claim& claim : rivals) {
    std::error_code error;
    const uint64_t size_bytes = fs::file_size(claim.file->path, error);
    if (error || claim.file->sha256.empty()) continue;
    if (claim.file->size_bytes.value_or(size_bytes) == size_bytes) fitting.push_back(claim);
  }
  if (fitting.size() == 1 && fitting[0].file->size_bytes) return fitting[0].package;
  for (const Claim& claim : fitting) {
    const auto [hash, is_new] = hashes_.try_emplace(claim.file->path);
    if (is_new) {
      if (const Result<std::string> value = record_hash(claim.file->path)) hash->second = *value;
    }
    if (hash->second == claim.file->sha256) return claim.package;
  }
  return nullptr;
}

const Package* Ownership::owner(const fs::path& path) const {
  const std::vector<Claim> rivals = claims(path);
  if (rivals.empty()) return outside_owner(path);
  const bool is_disputed = std::ranges::any_of(rivals, [&](const Claim& claim) {
    return claim.package->is_python && claim.file->sha256 != rivals[0].file->sha256;
  });
  const Package* winner = is_disputed ? whose_bytes(rivals) : nullptr;
  return winner ? winner : rivals[0].package;
}

const Package* Ownership::outside_owner(const fs::path& path) const {
  const auto [known, is_new] = outside_owners_.try_emplace(path);
  std::optional<Package>& result = known->second;
  if (!is_new) return result ? &*result : nullptr;
  if (const std::optional<Layout> layout = layout_around(path)) {
    const fs::path home = layout->site_packages.empty() ? layout->prefix : layout->site_packages[0];
    const auto [other, is_unread] = other_environments_.try_emplace(home);
    if (is_unread) {
      other->second = read_python_packages(home).packages;
      if (!layout->prefix.empty()) {
        std::ranges::move(read_conda_packages(layout->prefix).packages,
                          std::back_inserter(other->second));
      }
    }
    const std::string spelling = recorded_spelling(path);
    for (const Package& package : other->second) {
      if (std::ranges::count(package.files, spelling, &RecordedFile::path) > 0) {
        return &result.emplace(package);
      }
    }
  }
  result = find_dpkg_owner(path, dpkg_folder_);
  return result ? &*result : nullptr;
}

std::string Ownership::library_version(const fs::path& path) const {
  const std::string name = real_path(path).filename();
  if (std::string version = three_fields(library_suffix(name)); !version.empty()) return version;
  const Package* package = owner(path);
  if (!package) return "";
  // torch's version says nothing of the cuDNN that it bundles.
  const std::string_view stem = library_stem(name);
  std::string subject = normalized_name(stem.substr(stem.starts_with("lib") ? 3 : 0));
  subject.resize(std::min(subject.size(), subject.find('-')));
  if (subject == "cudart" && !contains(package->name, subject)) subject = "cuda-runtime";
  return contains(normalized_name(package->name), subject) ? three_fields(package->version) : "";
}

}  // namespace crosswarp::packages
