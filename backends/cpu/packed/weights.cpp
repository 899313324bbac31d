#include "cpu/packed/weights.h"

#include <sys/mman.h>

#include <map>
#include <new>

namespace crosswarp::graph::cpu::packed {
namespace {

constexpr size_t huge_page_bytes = size_t{2} << 20;

struct Registry {
  std::mutex mutex;
  std::map<std::string, std::weak_ptr<Weights>> copies;
};

/// Never destroyed, as a graph may outlive any static object.
Registry& registry() {
  static auto* const only = new Registry;
  return *only;
}

/// Room to start on a huge page. What is never touched takes no memory.
size_t mapped_bytes(size_t bytes) {
  return bytes < huge_page_bytes ? bytes : bytes + huge_page_bytes;
}

}  // namespace

std::shared_ptr<Weights> Weights::of(const Tensor& tensor, const std::string& form, size_t bytes) {
  std::string key = std::to_string(tensor.weights_id);
  key.append(name_of(tensor.type)).append(" ").append(form);
  const std::lock_guard held(registry().mutex);
  std::weak_ptr<Weights>& known = registry().copies[key];
  std::shared_ptr<Weights> copy = known.lock();
  if (!copy) known = copy = std::make_shared<Weights>(std::move(key), bytes);
  return copy;
}

Weights::~Weights() {
  release();
  const std::lock_guard held(registry().mutex);
  const auto found = registry().copies.find(key_);
  if (found != registry().copies.end() && found->second.expired()) registry().copies.erase(found);
}

void Weights::release() {
  if (mapping_) munmap(mapping_, mapped_bytes(bytes_));
  mapping_ = nullptr;
}

const float* Weights::make(const std::function<void(float*)>& fill) {
  const std::lock_guard held(mutex_);
  if (const float* ready = ready_.load()) return ready;
  release();
  void* mapping = mmap(nullptr, mapped_bytes(bytes_), PROT_READ | PROT_WRITE,
                       MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (mapping == MAP_FAILED) throw std::bad_alloc();
  mapping_ = mapping;
  auto* start = static_cast<float*>(mapping);
  if (bytes_ >= huge_page_bytes) {
    const size_t skipped_bytes = -reinterpret_cast<uintptr_t>(mapping) % huge_page_bytes;
    start = reinterpret_cast<float*>(static_cast<std::byte*>(mapping) + skipped_bytes);
#ifdef MADV_HUGEPAGE
    madvise(start, bytes_, MADV_HUGEPAGE);
#endif
  }
  fill(start);
  ready_.store(start, std::memory_order_release);
  return start;
}

}  // namespace crosswarp::graph::cpu::packed
