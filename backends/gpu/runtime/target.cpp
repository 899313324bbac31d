#include "gpu/runtime/target.h"

#include <fmt/format.h>

#include "base/process.h"
#include "base/text.h"
#include "crosswarp/gpu_database.h"

namespace crosswarp::graph::gpu::runtime {
namespace {

/// Of the best-known product, or of a middling one.
int usual_processors(std::string_view arch) {
  constexpr std::pair<std::string_view, int> known[] = {
      {"sm_80", 108},  {"sm_90", 132},  {"sm_100", 148}, {"gfx90a", 104},
      {"gfx942", 304}, {"gfx950", 256}, {"gfx1100", 48}};
  for (const auto& [name, count] : known) {
    if (name == arch) return count;
  }
  return 64;
}

MatrixCores matrix_cores_of(const Architecture& architecture) {
  if (architecture.vendor == Vendor::nvidia) {
    return architecture.major >= 8 ? MatrixCores::mma_sync : MatrixCores::none;
  }
  // gfx908 lacks the bfloat16 shapes that came with gfx90a.
  const bool has_mfma = std::ranges::count(architecture.matrix_instructions, "mfma") > 0;
  return has_mfma && architecture.name != "gfx908" ? MatrixCores::mfma : MatrixCores::none;
}

/// The plain string or number after `"key":`, or nothing. The frontend has checked the JSON.
std::string_view json_field(std::string_view json, std::string_view key) {
  const std::string quoted = fmt::format("\"{}\"", key);
  for (size_t at = json.find(quoted); at != std::string_view::npos; at = json.find(quoted)) {
    json = trim(json.substr(at + quoted.size()));
    if (!json.starts_with(':')) continue;
    json = trim(json.substr(1));
    if (json.starts_with('"')) return json.substr(1, json.find('"', 1) - 1);
    return json.substr(0, json.find_first_not_of("0123456789"));
  }
  return {};
}

}  // namespace

Outcome<Target> named_target(std::string_view name) {
  const Result<GpuModel> model = find_gpu(name);
  if (!model) return declined(model.error().message + ": " + model.error().help);
  const Architecture& architecture = *model->architecture;
  return Target{std::string(architecture.name),
                architecture.vendor == Vendor::amd,
                static_cast<int>(architecture.lanes),
                matrix_cores_of(architecture),
                static_cast<int64_t>(architecture.shared_bytes),
                usual_processors(architecture.name)};
}

Outcome<std::optional<Target>> requested_target(std::string_view device_properties) {
  std::string name(json_field(device_properties, "arch"));
  const uint64_t version = parse_unsigned(json_field(device_properties, "deviceVer")).value_or(0);
  if (name.empty() && version != 0) name = fmt::format("sm_{}", version / 10);
  const bool is_described = !name.empty();
  if (!is_described) name = trim(environment_variable("CROSSWARP_GRAPH_ARCH"));
  if (name.empty()) return std::optional<Target>();

  Outcome<Target> target = named_target(name);
  if (!target) {
    return Failure{
        ErrorCode::INVALID_VALUE,
        fmt::format("in {}, {}", is_described ? "the device properties" : "CROSSWARP_GRAPH_ARCH",
                    target.error().message)};
  }
  const uint64_t count =
      parse_unsigned(json_field(device_properties, "multiProcessorCount")).value_or(0);
  if (is_described && count > 0 && count <= 4096) target->processors = static_cast<int>(count);
  return std::optional(std::move(*target));
}

int64_t static_shared_bytes(const Target& target) {
  return target.is_amd ? target.shared_bytes : std::min<int64_t>(target.shared_bytes, 48 << 10);
}

int sm_version(const Target& target) {
  return static_cast<int>(parse_unsigned(std::string_view(target.arch).substr(3)).value_or(0));
}

}  // namespace crosswarp::graph::gpu::runtime
