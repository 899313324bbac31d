#include "binary/gpu_target.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <vector>

#include "base/resources.h"
#include "base/text.h"

namespace crosswarp::binary {
namespace {

constexpr std::string_view portable_amd_processor = "amdgcnspirv";

bool is_in_family(std::string_view family, std::string_view member) {
  static const auto families = [] {
    std::map<std::string_view, std::vector<std::string_view>> read;
    for_each_row(resource("data/binary/gpu_families.tsv"),
                 [&](Row row) { read[row[0]] = split(row[1], ' '); });
    return read;
  }();
  const auto row = families.find(family);
  return row != families.end() && std::ranges::find(row->second, member) != row->second.end();
}

bool is_jetson(unsigned sm) { return is_in_family("jetson", fmt::format("sm_{}", sm)); }

std::string sm_name(std::string_view prefix, const GpuTarget& target) {
  std::string name = fmt::format("{}_{}", prefix, target.sm);
  if (target.suffix != '\0') name += target.suffix;
  return name;
}

std::string feature_text(std::string_view feature, TargetFeature state) {
  if (state == TargetFeature::unstated) return {};
  return fmt::format(":{}{}", feature, state == TargetFeature::on ? '+' : '-');
}

std::optional<GpuTarget> parse_sm(std::string_view number) {
  GpuTarget target;
  if (number.ends_with('a') || number.ends_with('f')) {
    target.suffix = number.back();
    number.remove_suffix(1);
  }
  const uint64_t sm = parse_unsigned(number).value_or(0);
  if (sm < 10 || sm > 999) return std::nullopt;
  target.sm = sm;
  return target;
}

bool is_amd_processor(std::string_view name) {
  constexpr std::string_view generic = "-generic";
  if (name == portable_amd_processor || gfx_version_of_processor(name)) return true;
  return name.starts_with("gfx") && name.ends_with(generic) &&
         name.find_first_not_of("0123456789-", 3) == name.size() - generic.size() + 1;
}

std::optional<GpuTarget> parse_gfx(std::string_view text) {
  GpuTarget target{.vendor = GpuVendor::amd, .processor = std::string(take_until(text, ':'))};
  if (!is_amd_processor(target.processor)) return std::nullopt;
  while (!text.empty()) {
    const std::string_view feature = take_until(text, ':');
    if (!is_one_of(feature, {"xnack+", "xnack-", "sramecc+", "sramecc-"})) return std::nullopt;
    (feature.starts_with("xnack") ? target.xnack : target.sramecc) =
        feature.ends_with('+') ? TargetFeature::on : TargetFeature::off;
  }
  return target;
}

bool suits_nvidia(const CodeTarget& code, unsigned gpu_sm) {
  const unsigned sm = code.target.sm;
  if (code.kind == CodeKind::lto_ir || sm > gpu_sm) return false;
  if (sm == gpu_sm) return true;
  if (code.target.suffix == 'a') return false;
  if (code.kind == CodeKind::ptx && code.target.suffix != 'f') return true;
  return sm / 10 == gpu_sm / 10 && !is_jetson(sm) && !is_jetson(gpu_sm);
}

bool features_agree(TargetFeature code, TargetFeature gpu) {
  return code == gpu || code == TargetFeature::unstated || gpu == TargetFeature::unstated;
}

}  // namespace

std::string GpuTarget::name() const {
  if (vendor == GpuVendor::nvidia) return sm_name("sm", *this);
  return processor + feature_text("sramecc", sramecc) + feature_text("xnack", xnack);
}

Result<GpuTarget> parse_gpu_target(std::string_view text) {
  std::optional<GpuTarget> target =
      text.starts_with("sm_") ? parse_sm(text.substr(3)) : parse_gfx(text);
  if (target) return std::move(*target);
  return Error{fmt::format("'{}' is not a GPU architecture", text),
               "write it like sm_90, gfx942 or gfx90a:xnack+"};
}

std::optional<std::string> processor_of_gfx_version(std::string_view version) {
  const std::vector<std::string_view> fields = split(trim(version), '.');
  if (fields.size() != 3) return std::nullopt;
  const uint64_t major = parse_unsigned(fields[0]).value_or(0);
  const uint64_t minor = parse_unsigned(fields[1]).value_or(16);
  const uint64_t stepping = parse_unsigned(fields[2]).value_or(16);
  if (major == 0 || major > 99 || minor > 15 || stepping > 15) return std::nullopt;
  return fmt::format("gfx{}{:x}{:x}", major, minor, stepping);
}

std::optional<std::string> gfx_version_of_processor(std::string_view processor) {
  if (!processor.starts_with("gfx") || processor.size() < 6 || processor.size() > 7) {
    return std::nullopt;
  }
  const std::optional<uint64_t> major = parse_unsigned(processor.substr(3, processor.size() - 5));
  const std::optional<uint64_t> rest = parse_unsigned(processor.substr(processor.size() - 2), 16);
  if (!major || !rest) return std::nullopt;
  return fmt::format("{}.{}.{}", *major, *rest / 16, *rest % 16);
}

std::string_view to_string(CodeKind kind) {
  switch (kind) {
    case CodeKind::cubin:
      return "cubin";
    case CodeKind::ptx:
      return "PTX";
    case CodeKind::lto_ir:
      return "LTO IR";
    case CodeKind::code_object:
      return "code object";
    case CodeKind::spirv:
      return "SPIR-V";
  }
  return {};
}

std::string CodeTarget::name() const {
  if (kind == CodeKind::ptx) return sm_name("compute", target);
  return kind == CodeKind::lto_ir ? sm_name("lto", target) : target.name();
}

std::string CodeTarget::ptx_isa_name() const {
  return fmt::format("{}.{}", ptx_isa / 100, ptx_isa % 100);
}

bool suits(const CodeTarget& code, const GpuTarget& gpu) {
  const GpuTarget& built = code.target;
  if (built.vendor != gpu.vendor) return false;
  if (gpu.vendor == GpuVendor::nvidia) return suits_nvidia(code, gpu.sm);
  if (built.processor == portable_amd_processor) return true;
  return (built.processor == gpu.processor || is_in_family(built.processor, gpu.processor)) &&
         features_agree(built.xnack, gpu.xnack) && features_agree(built.sramecc, gpu.sramecc);
}

}  // namespace crosswarp::binary
