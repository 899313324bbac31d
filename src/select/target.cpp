#include "select/target.h"

#include <algorithm>

#include "base/text.h"

namespace crosswarp::selection {
namespace {

std::optional<Target> parse_runtime_name(std::string_view name) {
  std::string_view features = name;
  const std::string_view bare = take_until(features, ':');
  const bool is_amd = bare.starts_with("gfx");
  if (!is_amd && (!bare.starts_with("sm_") || bare != name)) return std::nullopt;
  if (name.ends_with(':')) return std::nullopt;
  while (!features.empty()) {
    if (!is_one_of(take_until(features, ':'), {"sramecc+", "sramecc-", "xnack+", "xnack-"}))
      return std::nullopt;
  }
  // The major has one or two digits. AMD's minor is followed by a stepping, in hexadecimal.
  const std::string_view digits = bare.substr(3);
  const size_t tail = is_amd ? 2 : 1;
  if (digits.size() <= tail || digits.size() > tail + 2) return std::nullopt;
  const size_t split_at = digits.size() - tail;
  const std::optional<uint64_t> major = parse_unsigned(digits.substr(0, split_at));
  const std::optional<uint64_t> minor = parse_unsigned(digits.substr(split_at, 1));
  if (!major || !minor || !contains("0123456789abcdef", digits.substr(digits.size() - 1)))
    return std::nullopt;
  const std::span<const Architecture> known = gpu_architectures();
  const auto facts = std::ranges::find(known, bare, &Architecture::name);
  return Target{std::string(name), is_amd ? Vendor::amd : Vendor::nvidia,
                static_cast<unsigned>(*major), static_cast<unsigned>(*minor),
                facts == known.end() ? nullptr : &*facts};
}

}  // namespace

Result<Target> find_target(std::string_view name) {
  if (std::optional<Target> target = parse_runtime_name(name)) return std::move(*target);
  const Result<GpuModel> model = find_gpu(name);
  if (!model) return model.error();
  const Architecture& facts = *model->architecture;
  return Target{model->runtime_name(), facts.vendor, facts.major, facts.minor, &facts};
}

bool is_plausible(const Target& gpu) {
  std::vector<unsigned> majors;
  for (const Architecture& each : gpu_architectures()) {
    if (each.vendor != gpu.vendor) continue;
    if (each.major == gpu.major && each.minor == gpu.minor) return true;
    majors.push_back(each.major);
  }
  const auto [oldest, newest] = std::ranges::minmax(majors);
  return gpu.major < oldest || gpu.major == newest + 1;
}

std::vector<const Gpu*> physical_amd_gpus(const Machine& machine) {
  std::vector<const Gpu*> gpus;
  for (const Gpu& gpu : machine.gpus) {
    if (gpu.vendor == Vendor::amd && gpu.physical_index) gpus.push_back(&gpu);
  }
  std::ranges::stable_sort(gpus, {}, &Gpu::physical_index);
  return gpus;
}

}  // namespace crosswarp::selection
