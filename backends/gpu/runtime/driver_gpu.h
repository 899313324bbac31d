// A Gpu behind the calls that the CUDA driver and HIP have in common.
#pragma once

#include "gpu/runtime/binding.h"
#include "gpu/runtime/compiling_gpu.h"
#include "gpu/runtime/driver_api.h"

namespace crosswarp::graph::gpu::runtime {

struct Driver {
  CROSSWARP_DRIVER_FUNCTIONS(CROSSWARP_COMMON_MEMBER)

  /// Fails unless `status` is 0. `action` reads as "allocating memory".
  Outcome<> check(int status, std::string_view action) const;
};

class DriverGpu : public CompilingGpu {
 public:
  DriverGpu(const Driver& driver, int ordinal, Target target, std::string name, Compiler compiler);

  int ordinal() const final { return ordinal_; }
  Outcome<> check_present() const final { return {}; }
  Outcome<void*> allocate(size_t bytes) const final;
  void release(void* memory) const final;
  Outcome<> fill_with_zeros(void* to, size_t bytes, void* stream) const override;
  Outcome<> wait(void* stream) const final;
  bool is_capturing(void* stream) const final;
  Outcome<> record(void* graph, const std::function<Outcome<>(void*)>& work) const final;
  Outcome<> launch(const Function& function, const Launch& shape,
                   std::span<const std::byte> argument, void* stream) const override;

  /// Lets a vendor's library work on this GPU, where its allocations spoil no capture.
  Outcome<> lend(const std::function<void()>& work) const;

 protected:
  /// Makes this GPU current on the calling thread, for as long as it lives.
  class Current {
   public:
    explicit Current(const DriverGpu& gpu) : gpu_(gpu), status_(gpu.enter(before_)) {}
    Current(const Current&) = delete;
    Current& operator=(const Current&) = delete;
    ~Current() {
      if (before_) gpu_.leave(*before_);
    }
    /// Not 0 if it is not current after all.
    int status() const { return status_; }

   private:
    const DriverGpu& gpu_;
    std::optional<int> before_;
    int status_;
  };

  /// `call` returns the driver's status.
  template <class Call>
  Outcome<> while_current(std::string_view action, const Call& call) const {
    const Current current(*this);
    return driver_.check(current.status() != 0 ? current.status() : call(), action);
  }

  /// Sets `before` if there is something for `leave` to undo.
  virtual int enter(std::optional<int>& before) const = 0;
  virtual void leave(int before) const = 0;

  Outcome<void*> load(const std::string& image) const override;
  Outcome<Function> find(void* module, const std::string& name) const override;

 private:
  Outcome<> replace_contents(void* graph, void* contents) const;

  const Driver& driver_;
  int ordinal_;
  mutable std::mutex images_lock_;
  mutable std::vector<std::unique_ptr<std::string>> images_;
};

}  // namespace crosswarp::graph::gpu::runtime
