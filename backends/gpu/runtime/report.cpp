#include "gpu/runtime/report.h"

#include <fmt/format.h>

#include "base/text.h"

namespace crosswarp::graph::gpu::runtime {
namespace reports {
namespace {

constexpr std::string_view digits = "0123456789";

/// What lies between the heading that names `kernel` and the next heading.
std::optional<std::string_view> section(std::string_view report, std::string_view heading,
                                        std::string_view kernel) {
  for (size_t at = report.find(heading); at != std::string_view::npos; at = report.find(heading)) {
    report.remove_prefix(at + heading.size());
    if (report.substr(0, report.find_first_of(" '\r\n")) == kernel) {
      return report.substr(0, report.find(heading));
    }
  }
  return {};
}

int64_t number_after(std::string_view text, std::string_view label) {
  const size_t at = text.find(label);
  if (at == std::string_view::npos) return 0;
  text.remove_prefix(at + label.size());
  return parse_unsigned(text.substr(0, text.find_first_not_of(digits))).value_or(0);
}

int64_t number_before(std::string_view text, std::string_view label) {
  const size_t at = text.find(label);
  if (at == std::string_view::npos) return 0;
  text = text.substr(0, at);
  return parse_unsigned(text.substr(text.find_last_not_of(digits) + 1)).value_or(0);
}

}  // namespace
}  // namespace reports

std::optional<Usage> usage_in(std::string_view report, std::string_view kernel) {
  using namespace reports;
  if (const auto text = section(report, "Compiling entry function '", kernel)) {
    return Usage{number_before(*text, " registers"), number_before(*text, " bytes spill stores"),
                 number_before(*text, " bytes stack frame"), number_before(*text, " bytes smem")};
  }
  // A scalar register spills into a lane of a vector register, which counts among those in use.
  if (const auto text = section(report, "Function Name: ", kernel)) {
    return Usage{number_after(*text, " VGPRs: ") + number_after(*text, " AGPRs: "),
                 4 * number_after(*text, "VGPRs Spill: "),
                 number_after(*text, "ScratchSize [bytes/lane]: "),
                 number_after(*text, "LDS Size [bytes/block]: ")};
  }
  return {};
}

}  // namespace crosswarp::graph::gpu::runtime
