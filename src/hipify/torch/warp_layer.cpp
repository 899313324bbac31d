// An extension is ported as a whole or not at all, because its files must agree on the size of a
// warp. One that already counts 64 lanes on AMD is left alone: 32-lane shuffles would break it.
#include "hipify/torch/warp_layer.h"

#include <fmt/core.h>

#include <deque>

#include "hipify/edit_kinds.h"
#include "hipify/torch/text_steps.h"
#include "hipify/torch/waves.h"
#include "hipify/twins.h"
#include "port/port_file.h"
#include "port/ported_tree.h"
#include "port/project.h"

namespace crosswarp::hipify {
namespace {

Finding finding_in(const FindingKind& kind, const std::string& path, std::string_view text,
                   std::string_view word, std::string message) {
  Finding finding{.kind = &kind, .file = path, .message = std::move(message)};
  LineIndex(text).locate(finding, word.data() - text.data(), word.size());
  return finding;
}

class ExtensionPorter {
 public:
  ExtensionPorter(Sources& sources, const FileFilter& filter, const std::string& root)
      : sources_(sources), filter_(filter), root_(root) {}

  Result<PortedSources> run(const std::vector<std::string>& files, WarpLayer layer) && {
    trace(files);
    const bool is_optional = layer == WarpLayer::as_needed;
    if (is_optional && std::ranges::none_of(reached_, [](const auto& file) {
          return may_use_warps_or_ptx(file.second);
        })) {
      return std::move(result_);
    }
    for (const auto& [path, text] : reached_) {
      const std::string_view sign = sign_of_waves(text);
      if (sign.empty()) continue;
      result_.findings.push_back(finding_in(
          is_optional ? own_waves : mixed_waves, path, text, sign,
          is_optional ? "the extension allows for AMD's waves, so its warp code was not ported"
                      : fmt::format("{} may count 64 lanes", sign)));
      if (is_optional) return std::move(result_);
    }
    if (const Result<> ported = port(is_optional); !ported) return ported.error();
    return std::move(result_);
  }

 private:
  /// A file that cannot be read is left for the conversion to report.
  void trace(const std::vector<std::string>& files) {
    std::set<std::string> seen(files.begin(), files.end());
    for (std::deque<std::string> left(files.begin(), files.end()); !left.empty();
         left.pop_front()) {
      const Result<DecodedText*> source = sources_.read(left.front());
      if (!source || has_breadcrumb((*source)->text)) continue;
      const std::string_view text = reached_[left.front()] = (*source)->text;
      for (const IncludeLine& include : find_includes(text)) {
        const std::optional<FoundHeader> header = sources_.find(left.front(), include);
        if (!header || !seen.insert(header->path).second || is_pytorch_header(include.name))
          continue;
        (filter_.admits(header->path) ? left : outside_).push_back(header->path);
      }
    }
  }

  static bool is_pytorch_header(std::string_view name) {
    return is_one_of(take_until(name, '/'), {"ATen", "c10", "torch", "THC", "pybind11"}) &&
           !name.empty();
  }

  Result<> port(bool is_optional) {
    std::map<std::string, std::vector<std::string>> spellings;  // By the path without links.
    for (const auto& [path, text] : reached_)
      spellings[real_path(path).native().substr(1)].push_back(path);
    Tree tree{.root = "/"};
    for (const auto& [real, paths] : spellings) tree.entries.push_back({real});
    const std::vector<std::string>& folders = sources_.include_folders();
    const IncludeSearch includes(tree, built_in_names(), {folders.begin(), folders.end()});
    const PortSettings settings{tree, built_in_names(), includes, pytorch_defines(),
                                default_targets()};
    const PortedTree ported{tree, port_project(settings, {}, {})};

    bool is_needed = !is_optional;
    for (FileId file = 0; file < tree.entries.size(); ++file) {
      const std::string_view text = reached_.at(spellings.at(tree.entries[file].path).front());
      is_needed |= needs_layer(ported.ports[file], text);
    }
    if (!is_needed) return {};
    for (FileId file = 0; file < tree.entries.size(); ++file) {
      for (const std::string& path : spellings.at(tree.entries[file].path)) {
        if (const Result<> kept = keep(path, ported.ports[file]); !kept) return kept;
      }
    }
    for (const std::string& header : ported.compat_paths()) {
      result_.headers[normal_path(root_, header)] =
          fmt::format("{}\n{}", breadcrumb, relocate_compat_includes(compat_bytes(header), ""));
    }
    report_outside_headers();
    return {};
  }

  static bool needs_layer(const FilePort& port, std::string_view text) {
    return std::ranges::any_of(port.findings,
                               [](const Finding& finding) {
                                 const std::string_view id = finding.kind->id;
                                 return id.starts_with("warp-") || id == "inline-ptx";
                               }) ||
           std::ranges::any_of(port.edits, [&](const Edit& edit) {
             const EditKind* kind = kind_of(edit, text);
             return kind != nullptr && kind->is_for_warps_or_ptx;
           });
  }

  Result<> keep(const std::string& path, const FilePort& port) {
    result_.files.push_back(path);
    for (Finding finding : port.findings) {
      if (finding.kind->severity == Severity::note || finding.kind->id == "header-not-ported" ||
          Config().suppresses(finding)) {
        continue;
      }
      finding.file = path;
      result_.findings.push_back(std::move(finding));
    }
    if (port.edits.empty()) return {};
    Result<std::string> text = apply_edits(reached_.at(path), port.edits);
    if (!text) return Error{fmt::format("{}: {}", path, text.error().message), text.error().help};
    result_.texts[path] = std::move(*text);
    return {};
  }

  void report_outside_headers() {
    for (const std::string& path : outside_) {
      const Result<DecodedText*> source = sources_.read(path);
      if (source && needs_layer(port_alone((*source)->text, path), (*source)->text)) {
        result_.findings.push_back({.kind = &outside_header,
                                    .file = path,
                                    .message = "this header's warp code is not ported"});
      }
    }
  }

  Sources& sources_;
  const FileFilter& filter_;
  const std::string& root_;
  std::map<std::string, std::string_view> reached_;
  std::deque<std::string> outside_;
  PortedSources result_;
};

}  // namespace

Result<PortedSources> port_sources(const std::vector<std::string>& files, Sources& sources,
                                   const FileFilter& filter, const std::string& root,
                                   WarpLayer layer) {
  if (layer == WarpLayer::off) return PortedSources();
  return ExtensionPorter(sources, filter, root).run(files, layer);
}

}  // namespace crosswarp::hipify
