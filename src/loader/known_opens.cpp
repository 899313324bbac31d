#include "loader/known_opens.h"

#include <fmt/core.h>
#include <fnmatch.h>

#include "base/resources.h"
#include "base/text.h"
#include "binary/driver_floors.h"
#include "binary/gpu_code.h"

namespace crosswarp::loader {
namespace {

struct OpenRule {
  std::string opener;
  KnownOpen::Kind kind;
  std::string_view opens;
  std::string_view needed;
  std::string_view since;

  bool applies_to(const LoadedFile& file) const {
    if (opener == "static-cudart") return binary::has_static_cuda_runtime(*file.elf);
    return fnmatch(opener.c_str(), std::string(file.name()).c_str(), 0) == 0;
  }
};

const std::vector<OpenRule>& open_rules() {
  static const auto rules = [] {
    std::vector<OpenRule> read;
    for_each_row(resource("data/loader/known_opens.tsv"), [&](Row row) {
      read.push_back({std::string(row[0]),
                      row[1] == "driver" ? KnownOpen::Kind::driver : KnownOpen::Kind::cudnn_part,
                      row[2], row[3], row[4]});
    });
    return read;
  }();
  return rules;
}

std::string_view after_so(std::string_view name) {
  const size_t at = name.find(".so.");
  return at == std::string_view::npos ? "" : name.substr(at + 4);
}

KnownOpen plan_open(const OpenRule& rule, const LoadedFile& by, const VersionOf& version_of) {
  KnownOpen open{.kind = rule.kind,
                 .by = &by,
                 .stem = std::string(rule.opens.substr(0, rule.opens.find('.'))),
                 .soname = std::string(rule.opens),
                 .is_essential = rule.needed == "always",
                 .is_optional = rule.needed == "never"};
  if (rule.kind == KnownOpen::Kind::driver) {
    open.names = {open.soname};
    return open;
  }
  const std::string_view major = after_so(by.name());
  open.soname = fmt::format("{}.so.{}", open.stem, major);
  std::string version = version_of ? version_of(by) : "";
  if (version.empty()) version = version_in_file_name(by.path);
  if (binary::compare_dotted(version, rule.since) < 0) return open;
  const std::vector<std::string_view> fields = split(version, '.');
  if (fields.size() >= 2 && fields[0] == major) {
    const std::string with_minor = fmt::format("{}.{}", open.soname, fields[1]);
    if (fields.size() >= 3) open.names.push_back(fmt::format("{}.{}", with_minor, fields[2]));
    open.names.push_back(with_minor);
  }
  open.names.insert(open.names.end(), {open.soname, open.stem + ".so"});
  return open;
}

const std::string& telling_name(const Process& process, const KnownOpen& open) {
  if (open.names.size() == 1) return open.soname;
  const std::string* first_found = nullptr;
  for (const std::string& name : open.names) {
    Process trial = process;
    const Load& load = trial.dlopen(name, {.by = open.by});
    if (load.succeeded()) return name;
    if (first_found == nullptr && !load.request->path.empty()) first_found = &name;
  }
  return first_found == nullptr ? open.soname : *first_found;
}

}  // namespace

std::string version_in_file_name(const std::string& path) {
  return std::string(after_so(real_path(path).filename().native()));
}

std::vector<KnownOpen> follow_known_opens(Process& process, const VersionOf& version_of) {
  std::vector<KnownOpen> opens;
  for (size_t i = 0; i < process.files().size(); ++i) {
    const LoadedFile& file = *process.files()[i];
    for (const OpenRule& rule : open_rules()) {
      if (!rule.applies_to(file)) continue;
      KnownOpen open = plan_open(rule, file, version_of);
      if (open.names.empty()) continue;
      open.load = &process.dlopen(telling_name(process, open), {.by = &file});
      opens.push_back(std::move(open));
    }
  }
  return opens;
}

}  // namespace crosswarp::loader
