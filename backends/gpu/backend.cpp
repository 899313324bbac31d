#include <fmt/format.h>

#include <exception>
#include <mutex>

#include "gpu/engines.h"
#include "gpu/runtime/open.h"

namespace crosswarp::graph::gpu {

namespace entry {
namespace {

/// Keeps what `work` throws, such as std::bad_alloc, inside the plug-in.
template <class Work>
std::invoke_result_t<Work> guarded(const Work& work) {
  try {
    return work();
  } catch (const std::exception& error) {
    return declined(fmt::format("it failed with {}", error.what()));
  }
}

class GuardedEngine final : public Engine {
 public:
  explicit GuardedEngine(std::unique_ptr<Engine> engine) : engine_(std::move(engine)) {}

  std::string name() const override { return engine_->name(); }
  bool handles(Op op) const override { return engine_->handles(op); }
  Outcome<Claim> claim(const Partition& partition, const Node& node) const override {
    return guarded([&] { return engine_->claim(partition, node); });
  }
  Outcome<std::unique_ptr<Kernel>> build(const Program& program, const Claim& claim,
                                         const KnobChoices& choices) const override {
    return guarded([&] { return engine_->build(program, claim, choices); });
  }

 private:
  std::unique_ptr<Engine> engine_;
};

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
  for (std::unique_ptr<Engine>& engine : opened.engines) {
    engine = std::make_unique<GuardedEngine>(std::move(engine));
    opened.backend.engines.push_back(engine.get());
  }
  return &(all[&gpu] = std::move(opened)).backend;
}

}  // namespace
}  // namespace entry
}  // namespace crosswarp::graph::gpu

void crosswarp_backend(const crosswarp::graph::BackendRequest& request,
                       crosswarp::graph::Outcome<const crosswarp::graph::Backend*>& result) {
  using namespace crosswarp::graph;
  result = gpu::entry::guarded([&]() -> Outcome<const Backend*> {
    const Outcome<const gpu::Gpu*> found = gpu::runtime::open_gpu(request);
    if (!found) return found.error();
    return gpu::entry::backend_of(**found);
  });
}
