#include "crosswarp/preload.h"

#include <dlfcn.h>

#include "preload/plan.h"

namespace crosswarp {

Result<PreloadReport> plan_preload(const PreloadOptions& options) {
  const auto survey = preloading::Survey::take(options, preloading::loaded_libraries());
  if (!survey) return survey.error();
  return preloading::plan(options, **survey);
}

Result<PreloadReport> preload(const PreloadOptions& options) {
  Result<PreloadReport> report = plan_preload(options);
  if (!report) return report;
  const int mode = RTLD_NOW | (options.global_symbols ? RTLD_GLOBAL : RTLD_LOCAL);
  for (PreloadedLibrary& library : report->libraries) {
    if (!library.is_available()) continue;
    // One that is there already is opened too, so that it stays and its symbols can become global.
    const bool is_new = library.status == PreloadedLibrary::Status::planned;
    const void* handle = dlopen(library.path.c_str(), mode | (is_new ? 0 : RTLD_NOLOAD));
    const char* error = dlerror();  // NOLINT(concurrency-mt-unsafe): glibc's is per thread.
    if (!is_new) continue;
    library.status = handle ? PreloadedLibrary::Status::loaded : PreloadedLibrary::Status::failed;
    if (handle) continue;
    library.reason = error ? error : "the loader refused it";
    library.help = "`crosswarp doctor` on that file names the cause";
    library.path.clear();
    library.source.clear();
  }
  return report;
}

}  // namespace crosswarp
