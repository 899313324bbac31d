#include "cpu/engines.h"

void crosswarp_backend(const crosswarp::graph::BackendRequest& /*request*/,
                       crosswarp::graph::Outcome<const crosswarp::graph::Backend*>& result) {
  using namespace crosswarp::graph;
  static const Backend backend = [] {
    Backend made{.device = cpu::describe_processor()};
    // oneDNN has the first choice of a SWIGLU, which it fuses with the product before it.
    for (const auto& engines :
         {cpu::attention_engines(), cpu::packed_engines(), cpu::onednn_engines(),
          cpu::fused_api_engines(), cpu::vector_engines()}) {
      made.engines.insert(made.engines.end(), engines.begin(), engines.end());
    }
    return made;
  }();
  result = &backend;
}
