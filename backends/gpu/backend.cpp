#include <fmt/format.h>

#include <exception>
#include <mutex>

#include "gpu/engines.h"
#include "gpu/runtime/open.h"

namespace crosswarp::graph::gpu {

namespace entry {
namespace {

struct Opened {
  Engines engines;
  Backend backend;
};

const Backend* backend_of(const Gpu& gpu) {
  static std::mutex lock;
  // Never destroyed: a graph with static storage may outlive this file's variables.
  static auto& all = *new std::map<const Gpu*, Opened>;
  const std::lock_guard held(lock);
  if (const auto found = all.find(&gpu); found != all.end()) return &found->second.backend;

  Opened opened;
  for (const auto add : {add_attention_engines, add_fused_api_engines, add_library_engines,
                         add_product_engines, add_norm_engines, add_elementwise_engines}) {
    add(gpu, opened.engines);
  }
  opened.backend = {.device = gpu.describe(), .memory = &gpu};
  for (const auto& engine : opened.engines) opened.backend.engines.push_back(engine.get());
  return &(all[&gpu] = std::move(opened)).backend;
}

}  // namespace
}  // namespace entry
}  // namespace crosswarp::graph::gpu

void crosswarp_backend(const crosswarp::graph::BackendRequest& request,
                       crosswarp::graph::Outcome<const crosswarp::graph::Backend*>& result) {
  using namespace crosswarp::graph;
  try {
    const Outcome<const gpu::Gpu*> found = gpu::runtime::open_gpu(request);
    result = found ? gpu::entry::backend_of(**found) : Outcome<const Backend*>(found.error());
  } catch (const std::exception& error) {
    result = declined(fmt::format("opening it failed: {}", error.what()));
  }
}
