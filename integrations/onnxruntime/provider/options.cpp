#include "provider/options.h"

#include <fmt/core.h>

#include "base/text.h"

namespace crosswarp::onnx::provider {
namespace {

/// ONNX Runtime keeps a provider's options among the session's, under this.
constexpr std::string_view option_prefix = "ep.crosswarpexecutionprovider.";
constexpr uint64_t most_threads = 1024;

[[noreturn]] void refuse_option(std::string_view name, std::string_view value,
                                std::string_view allowed) {
  throw StatusError(
      ORT_INVALID_ARGUMENT,
      fmt::format("the provider option {} is '{}': set it to {}", name, value, allowed));
}

int option_number(std::string_view name, std::string_view value, uint64_t most) {
  const uint64_t number = parse_unsigned(value).value_or(most + 1);
  if (number > most) refuse_option(name, value, fmt::format("a number from 0 to {}", most));
  return static_cast<int>(number);
}

void set_option(Options& options, std::string_view name, std::string_view value) {
  if (name == "backend") {
    if (!is_one_of(value, {"", "cudnn", "nvrtc", "hip", "emulator", "cpu", "reference"})) {
      refuse_option(name, value, "cudnn, nvrtc, hip, emulator, cpu or reference");
    }
    options.backend = value;
  } else if (name == "precision") {
    if (!is_one_of(value, {"f32", "bf16"})) refuse_option(name, value, "f32 or bf16");
    options.precision = value == "bf16" ? Precision::bf16 : Precision::f32;
  } else if (name == "threads") {
    options.threads = option_number(name, value, most_threads);
  } else if (name == "device_id") {
    options.device_id = option_number(name, value, INT16_MAX);
  } else if (name == "report") {
    options.report_path = value;
  } else {
    throw StatusError(
        ORT_INVALID_ARGUMENT,
        fmt::format("there is no provider option '{}': choose among backend, precision, "
                    "threads, device_id and report",
                    name));
  }
}

}  // namespace

Options read_options(const OrtSessionOptions* session) {
  const std::unique_ptr<OrtKeyValuePairs, void (*)(OrtKeyValuePairs*)> entries(
      ask(ort->GetSessionOptionsConfigEntries, session), ort->ReleaseKeyValuePairs);
  const char* const* keys = nullptr;
  const char* const* values = nullptr;
  size_t count = 0;
  ort->GetKeyValuePairs(entries.get(), &keys, &values, &count);

  Options options;
  for (size_t i = 0; i < count; ++i) {
    const std::string_view key = keys[i];
    const std::string_view value = values[i];
    if (key.starts_with(option_prefix))
      set_option(options, key.substr(option_prefix.size()), value);
    if (key == "session.disable_cpu_ep_fallback" && value == "1") options.fallback = Fallback::off;
  }
  return options;
}

}  // namespace crosswarp::onnx::provider
