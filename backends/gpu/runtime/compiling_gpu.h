// What every Gpu shares: compiling through the caches, and checking launches against the target.
#pragma once

#include <map>
#include <mutex>

#include "gpu/runtime/compiler.h"

namespace crosswarp::graph::gpu::runtime {

/// A kernel that is ready to launch.
struct Function {
  void* handle = nullptr;
  int64_t static_shared_bytes = 0;
};

class CompilingGpu : public Gpu {
 public:
  /// `name` is the product's, or says what stands in for it.
  CompilingGpu(Target target, std::string name, Compiler compiler);

  const Target& target() const final { return target_; }
  std::string describe() const final;
  Outcome<std::shared_ptr<const Module>> compile(std::string_view source,
                                                 std::span<const Launch> launches) const final;

  virtual Outcome<> launch(const Function& function, const Launch& shape,
                           std::span<const std::byte> argument, void* stream) const = 0;

 protected:
  /// It is never unloaded, since a captured graph may hold its kernels for any time.
  virtual Outcome<void*> load(const std::string& image) const = 0;
  virtual Outcome<Function> find(void* module, const std::string& name) const = 0;

 private:
  struct Loaded {
    std::mutex lock;  ///< Threads that want the same code wait for the one that compiles it.
    std::optional<void*> module;
    std::string report;
    fs::path dumped_in;
  };

  Outcome<> prepare(Loaded& loaded, const Unit& unit, const std::string& key,
                    const fs::path& dump_folder) const;

  Target target_;
  std::string name_;
  Compiler compiler_;
  mutable std::mutex lock_;
  mutable std::map<std::string, Loaded> loaded_;
};

/// Plans can be built for it, and not run.
std::unique_ptr<Gpu> described_gpu(const Target& target, Compiler compiler);

}  // namespace crosswarp::graph::gpu::runtime
