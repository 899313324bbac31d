// Where the warp layer applies, `port` goes over the sources first. PyTorch's steps then run on its
// result, so files get the same names and places either way.
#include "hipify/torch/convert.h"

#include <fmt/core.h>

#include <unordered_set>

#include "base/lines.h"
#include "base/text.h"
#include "hipify/torch/paths.h"
#include "hipify/torch/text_steps.h"
#include "port/tree.h"
#include "syntax/edit.h"

namespace crosswarp::hipify {
namespace {

constexpr size_t deepest_includes = 500;

bool ends_with_any(std::string_view path, std::initializer_list<std::string_view> ends) {
  return std::ranges::any_of(ends, [&](std::string_view end) { return path.ends_with(end); });
}

std::string relative_to(const std::string& path, const std::string& folder) {
  if (path.starts_with(folder) && path.substr(folder.size(), 1) == "/")
    return path.substr(folder.size() + 1);
  return fs::path(path).lexically_relative(folder.empty() ? "/" : folder);
}

class Converter {
 public:
  Converter(const ConvertOptions& options, NameMaps& names, const ConvertHooks& hooks)
      : options_(options),
        names_(names),
        hooks_(hooks),
        sources_(options.include_folders),
        listed_(options.listed.begin(), options.listed.end()) {}

  Result<> run() {
    std::vector<std::string> files = options_.files;
    std::erase_if(files, [&](const std::string& file) { return !listed_.contains(file); });
    Result<PortedSources> ported =
        port_sources(files, sources_, options_.filter, options_.root, options_.warp_layer);
    if (!ported) return ported.error();
    ported_ = std::move(*ported);
    for (const Finding& finding : ported_.findings) hooks_.report(finding);
    // A header that the caller did not list must still agree with the rest on the size of a warp.
    if (!ported_.texts.empty()) listed_.insert(ported_.files.begin(), ported_.files.end());
    for (const auto& [path, text] : ported_.headers) {
      if (!holds(path, text) && !hooks_.write(path, path, text))
        return file_error("write", path, EACCES);
    }
    for (const std::string& file : options_.files) {
      if (const Result<std::string> done = convert(file); !done) return done.error();
    }
    return {};
  }

 private:
  static bool holds(const std::string& path, std::string_view bytes) {
    const Result<std::string> existing = read_file(path, bytes.size());
    return existing && *existing == bytes;
  }

  /// The path that stands for `path` from now on.
  Result<std::string> convert(const std::string& path) {
    if (const auto known = outputs_.find(path); known != outputs_.end()) return known->second;
    if (depth_ == deepest_includes) {
      return Error{fmt::format("{} is included over {} deep", path, deepest_includes),
                   "look for a folder that links to itself"};
    }
    // A header that includes this file in turn gets the path that it is going to have.
    const std::string output = outputs_[path] = normal_path(
        options_.root, hip_file_path(relative_to(path, options_.root), options_.is_extension));
    ConvertedFile file{path};
    ++depth_;
    const Result<> done = convert_and_write(file, output);
    --depth_;
    if (!done) return done.error();
    hooks_.finished(file);
    return outputs_[path] = file.hipified_path.empty() ? path : file.hipified_path;
  }

  Result<> convert_and_write(ConvertedFile& file, const std::string& output) {
    const auto finish = [&](std::string_view status, const std::string& hipified_path) {
      file.status = status;
      file.hipified_path = hipified_path;
      return Result<>();
    };
    if (!listed_.contains(file.path)) return finish("[ignored, not to be hipified]", {});
    const Result<DecodedText*> read = sources_.read(file.path);
    if (!read) return read.error();
    const DecodedText& source = **read;
    if (has_breadcrumb(source.text)) return finish("[ignored, input is hipified output]", {});

    Result<std::string> text = converted_text(file, source.text, output);
    if (!text) return text.error();
    if (options_.is_extension && *text == source.text && !source.encoding.is_utf16() &&
        folder_of(file.path) == folder_of(output)) {
      return finish("[skipped, no changes]", file.path);
    }
    if (output == file.path) {
      *text = encode(std::move(*text), source.encoding);
    } else if (ends_with_any(file.path, {".cu", ".cuh", ".c", ".cc", ".cpp", ".h", ".hpp"})) {
      text->insert(0, fmt::format("{}{}", breadcrumb, line_ending(source.text)));
    }
    if (holds(output, *text)) return finish("[skipped, already hipified]", output);
    if (hooks_.write(file.path, output, *text)) return finish("[ok]", output);
    return finish("[skipped, no permissions]", file.path);
  }

  Result<std::string> converted_text(ConvertedFile& file, std::string_view original,
                                     const std::string& output) {
    const std::string& path = file.path;
    const std::string relative = relative_to(path, options_.root);
    const auto ported = ported_.texts.find(path);
    const bool is_ported = ported != ported_.texts.end();
    Result<std::string> text = convert_includes(
        path, replace_substrings(names_.rename(is_ported ? ported->second : original, relative,
                                               options_.is_extension),
                                 options_.substrings));
    if (!text) return text;
    if (is_ported) {
      const fs::path compat = real_path(options_.root) / compat_folder;
      *text = relocate_compat_includes(
          *text, compat.lexically_relative(real_path(fs::path(output).parent_path())) / "");
    }
    if (path.ends_with("CMakeLists.txt")) *text = convert_cmake_lists(*text);
    if (!options_.keeps_launches) {
      Result<RewrittenLaunches> launches = convert_launches(*text);
      if (!launches) {
        return Error{fmt::format("{}, {}", path, launches.error().message),
                     "mend the launch, or pass hip_clang_launch=True to leave launches alone"};
      }
      *text = std::move(launches->text);
      file.launches = std::move(launches->heads);
    }
    if (ends_with_any(path, {".cu", ".cuh"}) && !contains(path, "PowKernel"))
      *text = replace_math_functions(*text);
    return add_runtime_header(std::move(*text));
  }

  Result<std::string> convert_includes(const std::string& path, const std::string& text) {
    std::vector<IncludeLine> includes = find_includes(text);
    std::ranges::stable_sort(includes, {}, &IncludeLine::style);
    std::vector<Edit> edits;
    for (const IncludeLine& include : includes) {
      Result<std::string> name = converted_include(path, text, include);
      if (!name) return name;
      if (*name != include.name)
        edits.push_back(Edit::replace(include.offset, include.name.size(), *name, "includes"));
    }
    return apply_edits(text, std::move(edits));
  }

  Result<std::string> converted_include(const std::string& includer, std::string_view text,
                                        const IncludeLine& include) {
    if (is_moved_pytorch_header(include.name))
      return hip_file_path(include.name, options_.is_extension);
    // The name map knows this one only after `include` and a single space.
    if (include.name == "cuda.h" && !text.substr(0, include.offset - 1).ends_with("include ") &&
        !sources_.find(includer, include)) {
      return std::string("hip/hip_runtime.h");
    }
    const std::optional<FoundHeader> header = options_.is_extension && may_be_listed(include.name)
                                                  ? sources_.find(includer, include)
                                                  : std::nullopt;
    if (!header) return std::string(include.name);
    Result<std::string> output = convert(header->path);
    if (!output) return output;
    return relative_to(*output, header->folder);
  }

  bool may_be_listed(std::string_view header) {
    const std::string_view name = header.substr(header.rfind('/') + 1);
    const auto [known, is_new] = is_listed_name_.try_emplace(std::string(name));
    if (is_new) {
      known->second =
          std::ranges::any_of(listed_, [&](std::string_view path) { return path.ends_with(name); });
    }
    return known->second;
  }

  const ConvertOptions& options_;
  NameMaps& names_;
  const ConvertHooks& hooks_;
  Sources sources_;
  PortedSources ported_;
  std::unordered_set<std::string_view> listed_;
  std::map<std::string, bool> is_listed_name_;
  std::map<std::string, std::string> outputs_;
  size_t depth_ = 0;
};

}  // namespace

Result<> convert_files(const ConvertOptions& options, NameMaps& names, const ConvertHooks& hooks) {
  return Converter(options, names, hooks).run();
}

}  // namespace crosswarp::hipify
