#include <nlohmann/json.hpp>

#include "base/text.h"
#include "loader/inspection.h"

namespace crosswarp::loader {
namespace {

using Json = nlohmann::ordered_json;

constexpr int inspection_schema = 1;

Json text_or_null(std::string_view bytes) { return bytes.empty() ? Json() : Json(to_utf8(bytes)); }

Json text_list(const std::vector<std::string>& texts) {
  Json list = Json::array();
  for (const std::string& text : texts) list.push_back(to_utf8(text));
  return list;
}

std::string_view cause_word(Cause cause) {
  switch (cause) {
    case Cause::interpreter:
      return "interpreter";
    case Cause::ld_preload:
    case Cause::preload_file:
      return "preload";
    case Cause::dlopen:
      return "dlopen";
    default:
      return "needed";
  }
}

Json gpu_code_json(const binary::GpuCode& code) {
  Json report;
  report["targets"] = Json::array();
  for (const auto& [target, count] : code.targets) {
    Json& entry = report["targets"].emplace_back();
    entry["name"] = target.name();
    entry["vendor"] = target.target.vendor == binary::GpuVendor::nvidia ? "nvidia" : "amd";
    entry["kind"] = to_string(target.kind);
    entry["ptx_isa"] =
        text_or_null(target.kind == binary::CodeKind::ptx ? target.ptx_isa_name() : "");
    entry["count"] = count;
  }
  report["unread"] = text_list(code.unread);
  report["damaged"] = code.is_damaged;
  return report;
}

Json dependency_json(const Dependency& dependency) {
  Json entry;
  entry["name"] = to_utf8(dependency.name);
  entry["depth"] = dependency.depth;
  entry["by"] = text_or_null(dependency.by);
  entry["cause"] = cause_word(dependency.cause);
  entry["status"] = dependency.outcome == Lookup::Outcome::corrupt ? "unusable"
                    : dependency.path.empty()                      ? "missing"
                                                                   : "found";
  entry["path"] = text_or_null(dependency.path);
  entry["rule"] = text_or_null(dependency.path.empty() ? "" : to_string(dependency.rule));
  entry["reason"] = text_or_null(dependency.reason);
  entry["repeat"] = dependency.is_repeat;
  entry["skipped"] = Json::array();
  for (const Skipped& file : dependency.skipped) {
    Json& skipped = entry["skipped"].emplace_back();
    skipped["path"] = to_utf8(file.path);
    skipped["reason"] = to_utf8(file.reason);
  }
  return entry;
}

Json unresolved_json(const Unresolved& unresolved) {
  Json entry;
  entry["by"] = to_utf8(unresolved.by);
  entry["symbol"] = text_or_null(unresolved.symbol);
  entry["version"] = text_or_null(unresolved.version);
  entry["provider"] = text_or_null(unresolved.provider);
  entry["lazy"] = unresolved.is_lazy;
  return entry;
}

}  // namespace

std::string inspection_json(const Inspection& inspection) {
  Json report;
  report["schema"] = inspection_schema;
  report["file"] = to_utf8(inspection.path);
  report["kind"] = inspection.kind;
  report["machine"] = text_or_null(inspection.machine);
  report["soname"] = text_or_null(inspection.soname);
  report["gpu_code"] = gpu_code_json(inspection.gpu_code);
  report["loads"] = inspection.loads.has_value() ? Json(*inspection.loads) : Json();
  report["libraries"] = Json::array();
  for (const Dependency& each : inspection.dependencies) {
    report["libraries"].push_back(dependency_json(each));
  }
  report["unresolved"] = Json::array();
  for (const Unresolved& each : inspection.unresolved) {
    report["unresolved"].push_back(unresolved_json(each));
  }
  report["notes"] = text_list(inspection.notes);
  return report.dump(2) + '\n';
}

}  // namespace crosswarp::loader
