#include "gpu/runtime/open.h"

#include <fmt/format.h>

#include <map>
#include <mutex>

#include "base/process.h"
#include "base/text.h"
#include "gpu/runtime/target.h"

namespace crosswarp::graph::gpu::runtime {

Outcome<const Gpu*> open_gpu(const BackendRequest& request) {
  const Outcome<std::optional<Target>> requested = requested_target(request.device_properties);
  if (!requested) return requested.error();
  if (const std::string use = environment_variable("CROSSWARP_HIPBLASLT");
      !is_one_of(use, {"", "always", "never"})) {
    return Failure{
        ErrorCode::INVALID_VALUE,
        fmt::format("CROSSWARP_HIPBLASLT is '{}': set it to always or never, or unset it", use)};
  }
  const std::optional<Target>& wanted = *requested;
  if (request.name == "emulator") return open_emulator(wanted);
  const bool is_amd = request.name == "hip";
  if (wanted && wanted->is_amd != is_amd) {
    return declined(fmt::format("it does not compile for {}, which needs the {} back end",
                                wanted->arch, is_amd ? "nvrtc" : "hip"));
  }
  return is_amd ? open_hip(wanted) : open_cuda(wanted);
}

Outcome<const Gpu*> remembered(const std::string& key,
                               const std::function<Outcome<std::unique_ptr<Gpu>>()>& make) {
  static std::mutex lock;
  static auto& all = *new std::map<std::string, Outcome<std::unique_ptr<Gpu>>>;
  const std::lock_guard held(lock);
  auto found = all.find(key);
  if (found == all.end()) found = all.emplace(key, make()).first;
  if (!found->second) return found->second.error();
  return found->second->get();
}

}  // namespace crosswarp::graph::gpu::runtime
