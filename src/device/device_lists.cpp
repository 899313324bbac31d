#include "device/device_lists.h"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>
#include <cstdlib>

#include "base/text.h"

namespace crosswarp {
namespace {

enum class OnRepeat : uint8_t { choose_none, stop, skip };

/// `resolve` gives the GPU that an entry names, or null. Such an entry ends the list.
template <class Resolve>
DeviceChoice walk_list(std::string_view list, OnRepeat on_repeat, const Resolve& resolve) {
  DeviceChoice choice;
  while (!list.empty()) {
    const std::string_view entry = take_until(list, ',');
    Gpu* gpu = resolve(entry);
    if (gpu == nullptr) {
      choice.problem = fmt::format("'{}' names no GPU, and ends the list", entry);
      break;
    }
    if (std::ranges::count(choice.gpus, gpu) == 0) {
      choice.gpus.push_back(gpu);
    } else if (on_repeat == OnRepeat::choose_none) {
      return {{}, fmt::format("'{}' repeats a GPU, which hides them all", entry)};
    } else if (on_repeat == OnRepeat::stop) {
      choice.problem = fmt::format("'{}' repeats a GPU, and ends the list", entry);
      break;
    } else {
      choice.problem = fmt::format("'{}' repeats a GPU, and is skipped", entry);
    }
  }
  return choice;
}

Gpu* gpu_numbered(std::span<Gpu* const> gpus, int64_t number) {
  return number >= 0 && number < std::ssize(gpus) ? gpus[number] : nullptr;
}

template <class Matches>
Gpu* only_gpu_that(std::span<Gpu* const> gpus, const Matches& matches) {
  return std::ranges::count_if(gpus, matches) == 1 ? *std::ranges::find_if(gpus, matches) : nullptr;
}

bool starts_in_any_case(std::string_view text, std::string_view prefix) {
  return std::ranges::equal(text.substr(0, prefix.size()), prefix, [](uint8_t a, uint8_t b) {
    return std::tolower(a) == std::tolower(b);
  });
}

Gpu* cuda_gpu_by_number(std::string_view entry, std::span<Gpu* const> gpus) {
  const std::string text(entry);
  char* end = nullptr;
  const int64_t number = std::strtoll(text.c_str(), &end, 10);
  return end == text.c_str() ? nullptr : gpu_numbered(gpus, number);
}

Gpu* cuda_gpu_by_uuid(std::string_view entry, std::span<Gpu* const> gpus) {
  const auto is_named = [&](const std::string& uuid) {
    return entry.size() > 4 && uuid.starts_with(entry);
  };
  return only_gpu_that(gpus, [&](const Gpu* gpu) {
    return is_named(gpu->uuid) || std::ranges::any_of(gpu->mig_uuids, is_named);
  });
}

}  // namespace

DeviceChoice choose_as_cuda(std::string_view list, std::span<Gpu* const> gpus) {
  const bool has_uuids = list.starts_with("GPU-") || list.starts_with("MIG-");
  // A process gets one MIG instance, however many are listed.
  if (list.starts_with("MIG-")) list = list.substr(0, list.find(','));
  return walk_list(list, OnRepeat::choose_none, [&](std::string_view entry) {
    return has_uuids ? cuda_gpu_by_uuid(entry, gpus) : cuda_gpu_by_number(entry, gpus);
  });
}

DeviceChoice choose_as_rocr(std::string_view list, std::span<Gpu* const> gpus) {
  return walk_list(list, OnRepeat::stop, [&](std::string_view untrimmed) -> Gpu* {
    const std::string entry(trim(untrimmed));
    if (entry.empty()) return nullptr;
    if (starts_in_any_case(entry, "G")) {
      return only_gpu_that(gpus, [&](const Gpu* gpu) {
        return entry.size() > 4 && starts_in_any_case(gpu->uuid, entry);
      });
    }
    char* end = nullptr;
    // ROCr keeps the low 32 bits.
    const auto number = static_cast<int32_t>(std::strtoll(entry.c_str(), &end, 0));
    return *end == '\0' ? gpu_numbered(gpus, number) : nullptr;
  });
}

DeviceChoice choose_as_hip(std::string_view list, std::span<Gpu* const> gpus) {
  if (list.size() >= 2 && list.starts_with('"') && list.ends_with('"'))
    list = list.substr(1, list.size() - 2);
  return walk_list(list, OnRepeat::skip, [&](std::string_view entry) -> Gpu* {
    for (size_t i = 0; i < gpus.size(); ++i) {
      const std::string_view uuid = gpus[i]->uuid.empty() ? "GPU-XX" : gpus[i]->uuid.c_str();
      if (entry == std::to_string(i) || (entry.starts_with("GPU-") && uuid.starts_with(entry)))
        return gpus[i];
    }
    return nullptr;
  });
}

}  // namespace crosswarp
