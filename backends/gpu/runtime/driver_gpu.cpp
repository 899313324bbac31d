#include "gpu/runtime/driver_gpu.h"

#include <fmt/format.h>

namespace crosswarp::graph::gpu::runtime {
namespace {

/// Allocating or loading would otherwise spoil a capture that is under way on any thread.
template <class Call>
int beside_captures(const Driver& driver, const Call& call) {
  int mode = relaxed_capture;
  if (const int status = driver.exchange_capture_mode(&mode); status != 0) return status;
  const int status = call();
  driver.exchange_capture_mode(&mode);
  return status;
}

}  // namespace

Outcome<> Driver::check(int status, std::string_view action) const {
  if (status == 0) return {};
  const char* name = nullptr;
  if (error_name(status, &name) != 0 || !name) name = "an unknown error";
  return Failure{ErrorCode::CUDA_API_FAILED,
                 fmt::format("{} failed with {} ({})", action, name, status)};
}

DriverGpu::DriverGpu(const Driver& driver, int ordinal, Target target, std::string name,
                     Compiler compiler)
    : CompilingGpu(std::move(target), std::move(name), std::move(compiler)),
      driver_(driver),
      ordinal_(ordinal) {}

Outcome<void*> DriverGpu::allocate(size_t bytes) const {
  void* memory = nullptr;
  const Outcome<> done = while_current(fmt::format("allocating {} bytes on the GPU", bytes), [&] {
    return beside_captures(driver_,
                           [&] { return driver_.allocate(&memory, std::max<size_t>(bytes, 1)); });
  });
  return done ? Outcome<void*>(memory) : done.error();
}

void DriverGpu::release(void* memory) const {
  const Current current(*this);
  // Both drivers wait for the device before they free. After their shutdown, there is nothing to
  // do.
  if (memory && current.status() == 0) {
    beside_captures(driver_, [&] { return driver_.release(memory); });
  }
}

Outcome<> DriverGpu::fill_with_zeros(void* to, size_t bytes, void* stream) const {
  if (bytes == 0) return {};
  return while_current("zeroing memory", [&] { return driver_.fill(to, 0, bytes, stream); });
}

Outcome<> DriverGpu::wait(void* stream) const {
  return while_current("waiting for the stream", [&] { return driver_.wait(stream); });
}

bool DriverGpu::is_capturing(void* stream) const {
  int status = not_capturing;
  return stream && while_current("", [&] { return driver_.capture_status(stream, &status); }) &&
         status != not_capturing;
}

Outcome<> DriverGpu::replace_contents(void* graph, void* contents) const {
  size_t count = 0;
  int status = driver_.graph_nodes(graph, nullptr, &count);
  std::vector<void*> nodes(status == 0 ? count : 0);
  if (!nodes.empty()) status = driver_.graph_nodes(graph, nodes.data(), &count);
  for (void* node : nodes) {
    if (status == 0) status = driver_.destroy_node(node);
  }
  void* child = nullptr;
  if (status == 0) status = driver_.add_child_graph(&child, graph, nullptr, 0, contents);
  return driver_.check(status, "filling the graph");
}

Outcome<> DriverGpu::record(void* graph, const std::function<Outcome<>(void*)>& work) const {
  const Current current(*this);
  void* stream = nullptr;
  Outcome<> done =
      driver_.check(current.status() != 0 ? current.status()
                                          : driver_.create_stream(&stream, non_blocking_stream),
                    "creating a stream");
  if (!done) return done;
  done = driver_.check(driver_.begin_capture(stream, relaxed_capture), "beginning a capture");
  if (done) {
    done = work(stream);
    void* captured = nullptr;
    const int status = driver_.end_capture(stream, &captured);
    if (done) done = driver_.check(status, "ending the capture");
    if (done) done = replace_contents(graph, captured);
    if (captured) driver_.destroy_graph(captured);
  }
  driver_.destroy_stream(stream);
  return done;
}

Outcome<> DriverGpu::launch(const Function& function, const Launch& shape,
                            std::span<const std::byte> argument, void* stream) const {
  void* parameters[] = {const_cast<std::byte*>(argument.data())};
  return while_current("launching a kernel", [&] {
    return driver_.launch(function.handle, shape.blocks[0], shape.blocks[1], shape.blocks[2],
                          shape.threads, 1, 1, shape.dynamic_shared_bytes, stream, parameters,
                          nullptr);
  });
}

Outcome<> DriverGpu::lend(const std::function<void()>& work) const {
  return while_current("making the GPU current", [&] {
    return beside_captures(driver_, [&] {
      work();
      return 0;
    });
  });
}

Outcome<void*> DriverGpu::load(const std::string& image) const {
  // HIP may read the image again later, when it loads lazily.
  auto kept = std::make_unique<std::string>(image);
  void* module = nullptr;
  const Outcome<> done = while_current("loading compiled kernels", [&] {
    return beside_captures(driver_, [&] { return driver_.load_module(&module, kept->data()); });
  });
  if (!done) return done.error();
  if (target().is_amd) {
    const std::lock_guard held(images_lock_);
    images_.push_back(std::move(kept));
  }
  return module;
}

Outcome<Function> DriverGpu::find(void* module, const std::string& name) const {
  void* handle = nullptr;
  int shared_bytes = 0;
  const Outcome<> done = while_current("finding kernel " + name, [&] {
    return beside_captures(driver_, [&] {
      const int status = driver_.find_function(&handle, module, name.c_str());
      return status != 0
                 ? status
                 : driver_.function_attribute(&shared_bytes, static_shared_attribute, handle);
    });
  });
  if (!done) return done.error();
  return Function{handle, shared_bytes};
}

}  // namespace crosswarp::graph::gpu::runtime
