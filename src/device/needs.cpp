// Whether a machine's GPUs have what a test or a program asks for.
#include <fmt/core.h>

#include <algorithm>
#include <cctype>
#include <functional>

#include "base/text.h"
#include "crosswarp/device.h"
#include "device/architecture.h"

namespace crosswarp {
namespace {

using GpuTest = std::function<bool(const Gpu&)>;

/// Any one of its tests meets it.
struct GpuNeed {
  std::string_view text;
  std::vector<GpuTest> tests;
};

Error unknown_need(std::string_view word, const Error& as_gpu) {
  std::vector<std::string_view> words = {"nvidia", "amd"};
  for (const GpuFeature& feature : gpu_features()) words.push_back(feature.name);
  const std::string_view near = nearest(lower_case(word), words);
  if (near.empty() && !as_gpu.help.starts_with("`")) return as_gpu;
  return {fmt::format("'{}' is not a feature, a vendor or a GPU", word),
          near.empty()
              ? "choose among " + join(std::vector<std::string>(words.begin(), words.end()), ", ")
              : fmt::format("did you mean {}?", near)};
}

Result<GpuTest> test_of_capability(std::string_view name) {
  const Result<GpuModel> model = find_gpu(name);
  if (!model) return model.error();
  const Architecture* least = model->architecture;
  if (least->vendor != Vendor::nvidia) {
    return Error{fmt::format("'{}+' means nothing: AMD's numbers do not order its features", name),
                 "name the feature, or list the GPUs, as in gfx942|gfx950"};
  }
  return GpuTest([least](const Gpu& gpu) {
    // From the name, so that a GPU newer than the database counts.
    return gpu.arch.starts_with("sm_") &&
           parse_unsigned(gpu.arch.substr(3)).value_or(0) >= (least->major * 10) + least->minor;
  });
}

Result<GpuTest> test_of_need(std::string_view word) {
  if (is_one_of(word, {"nvidia", "cuda", "amd", "rocm"})) {
    const Vendor vendor = is_one_of(word, {"amd", "rocm"}) ? Vendor::amd : Vendor::nvidia;
    return GpuTest([vendor](const Gpu& gpu) { return gpu.vendor == vendor; });
  }
  if (std::ranges::count(gpu_features(), word, &GpuFeature::name) != 0) {
    return GpuTest([word](const Gpu& gpu) {
      return gpu.architecture() != nullptr && gpu.architecture()->has(word);
    });
  }
  if (word.ends_with('+') && !contains(word, ":"))
    return test_of_capability(word.substr(0, word.size() - 1));
  const Result<GpuModel> model = find_gpu(word);
  if (!model) return unknown_need(word, model.error());
  return GpuTest([wanted = *model](const Gpu& gpu) {
    const std::vector<std::string_view> settings = split(wanted.target, ':');
    return gpu.architecture() == wanted.architecture &&
           std::all_of(settings.begin() + 1, settings.end(),
                       [&](std::string_view setting) { return contains(gpu.features, setting); });
  });
}

std::string unmet_among(std::span<const Gpu* const> gpus, std::span<const GpuNeed> needs,
                        size_t count) {
  if (gpus.size() < count)
    return fmt::format("needs {} GPUs; only {} can be seen", count, gpus.size());
  for (const Gpu* gpu : gpus.first(count)) {
    for (const GpuNeed& need : needs) {
      if (std::ranges::any_of(need.tests, [&](const GpuTest& test) { return test(*gpu); }))
        continue;
      const std::string name = gpu->name.empty() ? "unnamed" : gpu->name;
      return fmt::format(
          "needs {}; GPU {} is {} ({})", need.text, gpu->index.value_or(0), name,
          gpu->architecture() ? gpu->arch : gpu->arch + ", of which nothing is known");
    }
  }
  return "";
}

}  // namespace

Result<std::string> unmet_needs(const Machine& machine, std::span<const std::string> needs,
                                size_t count) {
  std::vector<GpuNeed> parsed;
  for (const std::string& text : needs) {
    GpuNeed& need = parsed.emplace_back(GpuNeed{text, {}});
    for (const std::string_view word : split(text, '|')) {
      Result<GpuTest> test = test_of_need(trim(word));
      if (!test) return test.error();
      need.tests.push_back(std::move(*test));
    }
    if (need.tests.empty()) return Error{"a need is empty", "name a feature, such as fp8"};
  }
  std::string reason = "needs a GPU; none is visible";
  for (const Vendor vendor : {Vendor::nvidia, Vendor::amd}) {
    const std::vector<const Gpu*> gpus = machine.visible(vendor);
    if (!gpus.empty() && !reason.empty()) reason = unmet_among(gpus, parsed, count);
  }
  return reason;
}

}  // namespace crosswarp
