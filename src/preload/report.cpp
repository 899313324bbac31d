#include <fmt/core.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "base/text.h"
#include "crosswarp/preload.h"
#include "preload/catalogue.h"

namespace crosswarp {
namespace {

constexpr int preload_report_schema = 1;

bool is_fault(const PreloadedLibrary& library) {
  return !library.needed_by.empty() && !library.is_available();
}

}  // namespace

std::string_view to_string(PreloadedLibrary::Status status) {
  constexpr std::string_view names[] = {"planned", "loaded",  "already-loaded",
                                        "kept",    "missing", "failed"};
  return names[static_cast<size_t>(status)];
}

bool PreloadReport::ok() const { return std::ranges::none_of(libraries, is_fault); }

std::string describe_faults(const PreloadReport& report) {
  std::string text;
  for (const PreloadedLibrary& library : report.libraries) {
    if (library.reason.empty()) continue;
    if (library.status == PreloadedLibrary::Status::missing && !is_fault(library)) continue;
    const std::string needer = library.needed_by.empty() || library.needed_by == "request"
                                   ? ""
                                   : fmt::format(", which {} needs", library.needed_by);
    text += fmt::format("warning: {}{}: {}\n  help: {}\n", library.name, needer, library.reason,
                        library.help);
  }
  for (const std::string& warning : report.warnings) text += fmt::format("warning: {}\n", warning);
  return text;
}

std::string describe(const PreloadReport& report) {
  if (!report.stack) return fmt::format("nothing to load: {}\n", report.why);
  std::string text = fmt::format("{}: {}\n", preloading::title(*report.stack), report.why);
  size_t width = 0;
  for (const PreloadedLibrary& each : report.libraries) width = std::max(width, each.name.size());
  for (const PreloadedLibrary& library : report.libraries) {
    const std::string place = library.is_available() ? library.path
                              : is_fault(library)    ? "(needed)"
                                                     : "(nothing is known to need it)";
    text +=
        fmt::format("  {:{}}  {:14}  {}\n", library.name, width, to_string(library.status), place);
  }
  for (const auto& [name, value] : report.variables) text += fmt::format("{}={}\n", name, value);
  return text + describe_faults(report);
}

std::string to_json(const PreloadReport& report) {
  using Json = nlohmann::ordered_json;
  Json libraries = Json::array();
  for (const PreloadedLibrary& library : report.libraries) {
    libraries.push_back({{"name", library.name},
                         {"status", to_string(library.status)},
                         {"path", library.path},
                         {"source", library.source},
                         {"needed_by", library.needed_by},
                         {"reason", library.reason},
                         {"help", library.help}});
  }
  const Json whole = {{"schema", preload_report_schema},
                      {"stack", report.stack ? Json(to_string(*report.stack)) : Json()},
                      {"why", report.why},
                      {"ok", report.ok()},
                      {"libraries", libraries},
                      {"warnings", report.warnings},
                      {"variables", report.variables}};
  return whole.dump(2, ' ', false, Json::error_handler_t::replace) + "\n";
}

}  // namespace crosswarp
