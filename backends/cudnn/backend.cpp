// The `cudnn` back end: cuDNN's engines, then the generated ones of `nvrtc` on the same GPU.
#include <fmt/format.h>

#include <map>
#include <mutex>

#include "cudnn/engine.h"

namespace crosswarp::graph::cudnn {
namespace {

struct OpenBackend {
  OpenBackend(const Backend& generated, const std::string& device_properties)
      : gpu(generated, device_properties) {
    const int64_t version = gpu.versions().cudnn;
    backend.device = fmt::format("{}, cuDNN {}.{}.{}", generated.device, version / 10000,
                                 version / 100 % 100, version % 100);
    backend.memory = generated.memory;
    backend.device_properties = gpu.properties();
    engines.push_back(make_engine(gpu));
    for (const Engine* other : generated.engines) {
      engines.push_back(without_cudnn_dropout(*other, gpu));
    }
    for (const std::unique_ptr<Engine>& engine : engines) backend.engines.push_back(engine.get());
  }

  Gpu gpu;
  std::vector<std::unique_ptr<Engine>> engines;
  Backend backend;
};

const Backend* open_backend(const BackendRequest& request) {
  const Outcome<const Backend*> generated = request.open_other("nvrtc");
  if (!generated) fail(generated.error());
  const bool is_present = static_cast<bool>((*generated)->memory->check_present());
  const std::pair key{*generated, is_present ? "" : request.device_properties};
  static std::mutex lock;
  static auto* const opened = new std::map<std::pair<const Backend*, std::string>, OpenBackend>;
  const std::lock_guard held(lock);
  return &opened->try_emplace(key, **generated, key.second).first->second.backend;
}

}  // namespace
}  // namespace crosswarp::graph::cudnn

void crosswarp_backend(const crosswarp::graph::BackendRequest& request,
                       crosswarp::graph::Outcome<const crosswarp::graph::Backend*>& result) {
  namespace cudnn = crosswarp::graph::cudnn;
  result = cudnn::guarded([&] { return cudnn::open_backend(request); });
}
