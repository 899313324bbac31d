#include "gpu/runtime/open.h"

namespace crosswarp::graph::gpu::runtime {

Outcome<const Gpu*> open_gpu(const BackendRequest& request) {
  return declined("this build has no " + request.name + " device");
}

}  // namespace crosswarp::graph::gpu::runtime
