#include "hipify/perl/run.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstring>

#include "hipify/perl/advice.h"
#include "hipify/perl/translate.h"
#include "port/port_file.h"

namespace crosswarp::hipify {
namespace {

/// Pipes count as files here. Returns an errno value, or 0.
int read_stream(const std::string& path, std::string& bytes) {
  const Descriptor file(open(path.c_str(), O_RDONLY | O_CLOEXEC));
  if (!file) return errno;
  std::array<char, 1 << 16> buffer;
  while (const ssize_t count = read(file.get(), buffer.data(), buffer.size())) {
    if (count < 0) return errno;
    bytes.append(buffer.data(), count);
    if (bytes.size() > max_source_bytes) return EFBIG;
  }
  return 0;
}

/// Replaces a regular file in one step, behind any link. Anything else is written as it is.
int write_stream(const std::string& path, std::string_view bytes) {
  struct stat status{};
  if (stat(path.c_str(), &status) == 0 && S_ISREG(status.st_mode) && !path.starts_with("/dev/")) {
    if (access(path.c_str(), W_OK) != 0) return errno;
    if (write_file(real_path(path), bytes, status.st_mode & 0777)) return 0;
    // Without room for a second copy, writing over the first could lose it.
    if (access(real_path(path).parent_path().c_str(), W_OK) == 0) return EIO;
  }
  Descriptor file(open(path.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666));
  if (!file) return errno;
  while (!bytes.empty()) {
    const ssize_t count = write(file.get(), bytes.data(), bytes.size());
    if (count < 0) return errno;
    bytes.remove_prefix(count);
  }
  return file.close() ? 0 : errno;
}

class PerlRun {
 public:
  PerlRun(const PerlOptions& options, PerlStreams streams) : options_(options), streams_(streams) {}

  int run() {
    streams_.diagnostics(options_.complaints);
    if (options_.help) streams_.diagnostics(perl_usage());
    if (options_.version) streams_.diagnostics("HIP version 6.3.0\n");
    for (const std::string& file : options_.files) {
      if (const int status = is_skipped(file) ? 0 : convert(file)) return status;
    }
    // Last, because it may be one of the inputs.
    if (collected_) {
      if (const int error = write_stream(options_.output, *collected_))
        return fail(options_.output, error);
    }
    if (options_.print_stats && options_.files.size() > 1)
      streams_.diagnostics(total_.report("GLOBAL") + '\n');
    return 0;
  }

 private:
  int fail(std::string_view path, int error) const {
    streams_.diagnostics(fmt::format(
        "error: could not open {}\n  help: {}\n", path,
        error == EFBIG ? "a source file may be up to 64 MiB long" : std::strerror(error)));
    return error;
  }

  bool is_skipped(const std::string& file) const {
    const auto skip = [&](const std::string& message) {
      streams_.diagnostics(message);
      return true;
    };
    for (const std::string& folder : options_.excluded_folders) {
      if (is_within(real_path(file).parent_path(), real_path(folder)))
        return skip(
            fmt::format("Skipping the file: {} in the excluded directory: {} \n", file, folder));
    }
    if (std::ranges::count(options_.excluded_files, file) != 0)
      return skip(fmt::format("Skipping the excluded file: {} \n", file));
    std::error_code missing;
    return fs::is_directory(file, missing) &&
           skip(fmt::format("Skipping the directory: {}\n", file));
  }

  int convert(const std::string& file) {
    const std::string backup = file + ".prehip";
    std::error_code missing;
    const bool has_backup = options_.in_place && fs::exists(backup, missing);
    std::string bytes;
    if (const int error = read_stream(has_backup ? backup : file, bytes))
      return fail(has_backup ? backup : file, error);
    std::string translated = translate(file, bytes);
    if (options_.no_output) return 0;
    if (options_.in_place) {
      const auto mode = static_cast<mode_t>(fs::status(file, missing).permissions()) & 0777;
      if (!has_backup && !write_file(backup, bytes, mode))
        return fail(backup, errno != 0 ? errno : EIO);
      const int error = write_stream(file, translated);
      return error == 0 ? 0 : fail(file, error);
    }
    if (options_.output.empty()) {
      streams_.output(translated);
    } else {
      collected_ = std::move(collected_).value_or("") + translated;
    }
    return 0;
  }

  std::string translate(const std::string& file, const std::string& bytes) {
    const DecodedText source = decode(bytes).value_or(DecodedText{bytes});
    PerlTranslation translation = translate_like_perl(source.text, file, options_);
    const PerlStatistics& statistics = translation.statistics;
    streams_.diagnostics(translation.warnings);
    if (!options_.quiet) streams_.diagnostics(advise_port(source.text, file));
    if (options_.print_stats && statistics.converted + statistics.warnings != 0)
      streams_.diagnostics(statistics.report(file));
    total_.add(statistics);
    return encode(std::move(translation.text), source.encoding);
  }

  const PerlOptions& options_;
  const PerlStreams streams_;
  PerlStatistics total_;
  std::optional<std::string> collected_;  ///< For -o.
};

bool passes_filter(const fs::path& file, std::string_view filter) {
  std::string extension = file.extension();
  if (extension.find_first_of("abcdefghijklmnopqrstuvwxyz") == std::string::npos) {
    extension = lower_case(extension);
  }
  if (is_one_of(extension, {".cuh", ".h", ".hpp", ".hh", ".inc", ".inl", ".hxx", ".hdl"}))
    return filter == "all" || filter == "headers";
  if (is_one_of(extension, {".cpp", ".cxx", ".c", ".cc"}))
    return filter == "all" || filter == "sources";
  return extension == ".cu" && filter != "headers";
}

}  // namespace

int run_hipify_perl(const std::vector<std::string>& arguments, PerlStreams streams) {
  const PerlOptions options = parse_perl_options(arguments);
  return PerlRun(options, streams).run();
}

int run_perl_wrapper(PerlWrapper wrapper, const std::vector<std::string>& arguments,
                     PerlStreams streams) {
  const auto misuse = [&](std::string_view message) {
    streams.diagnostics(fmt::format(
        "error: {}\n  help: give a folder, then -filter=all|headers|sources|custom if you like, "
        "then hipify-perl's options\n",
        message));
    return 2;
  };
  if (arguments.empty()) return misuse("there is no folder to work on");
  const bool has_filter = arguments.size() > 1 && arguments[1].starts_with("-filter=");
  const std::string filter = has_filter ? arguments[1].substr(arguments[1].find('=') + 1) : "all";
  if (!is_one_of(filter, {"all", "headers", "sources", "custom"}))
    return misuse(fmt::format("there is no filter '{}'", filter));
  const Result<Tree> tree = scan_tree(arguments[0], {}, {});
  if (!tree) return misuse(tree.error().message);
  for (const Finding& finding : tree->findings)
    streams.diagnostics(render(finding, arguments[0], Colour::off));

  PerlOptions options = parse_perl_options({arguments.begin() + 1 + has_filter, arguments.end()});
  options.print_stats = true;
  (wrapper == PerlWrapper::examine ? options.no_output : options.in_place) = true;
  for (const Entry& entry : tree->entries) {
    if (entry.kind != EntryKind::file || !passes_filter(entry.path, filter)) continue;
    options.files.push_back(tree->is_single_file ? fs::path(arguments[0])
                                                 : fs::path(arguments[0]) / entry.path);
  }
  return PerlRun(options, streams).run();
}

}  // namespace crosswarp::hipify
