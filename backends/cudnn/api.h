// cuDNN's backend API, opened at run time. Inside this plug-in a failure is thrown as a Failure,
// and `guarded` turns it into an Outcome at each entry.
#pragma once

#include <cstddef>
#include <cstdint>
#include <exception>
#include <memory>
#include <span>
#include <string>
#include <type_traits>
#include <vector>

#include "crosswarp/graph/backend.h"
#include "cudnn/constants.h"

namespace crosswarp::graph::cudnn {

struct Api {
  int64_t version = 0;  ///< 91900 for 9.19.0.
  const char* (*error_string)(int status);
  void (*last_error_string)(char* message, size_t size);
  int (*create_handle)(void** handle);
  int (*set_stream)(void* handle, void* stream);
  int (*create)(int kind, void** descriptor);
  int (*destroy)(void* descriptor);
  int (*finalize)(void* descriptor);
  int (*set)(void* descriptor, int attribute, int type, int64_t count, const void* values);
  int (*get)(void* descriptor, int attribute, int type, int64_t room, int64_t* count, void* values);
  int (*execute)(void* handle, void* plan, void* pack);
};

/// Searches on the first call, and throws on each if there is no cuDNN 9.
const Api& api();

[[noreturn]] void fail(const Failure& failure);
[[noreturn]] void decline(std::string reason);

/// cuDNN's account of this thread's last failure, on one line. Asking clears it.
std::string last_reasons();

/// Throws with cuDNN's reasons unless `status` is success.
void check(int status);

template <class Work>
auto guarded(const Work& work) -> Outcome<std::invoke_result_t<Work>> {
  try {
    return work();
  } catch (const Failure& failure) {
    return failure;
  } catch (const std::exception& error) {
    return Failure{ErrorCode::CUDNN_BACKEND_API_FAILED, error.what()};
  }
}

/// A shared reference to a descriptor. It keeps alive those that were set on it.
class Descriptor {
 public:
  Descriptor() = default;
  explicit Descriptor(int kind);
  explicit operator bool() const { return state_ != nullptr; }
  void* raw() const;

  const Descriptor& set(int attribute, int type, int64_t count, const void* values) const;
  template <class Value>
  const Descriptor& set(int attribute, int type, const Value& value) const {
    return set(attribute, type, 1, static_cast<const void*>(&value));
  }
  const Descriptor& set(int attribute, std::span<const Descriptor> others) const;
  const Descriptor& set(int attribute, const Descriptor& other) const;
  const Descriptor& finalize() const;

  template <class Value>
  Value get(int attribute, int type) const {
    Value value{};
    int64_t count = 0;
    check(api().get(raw(), attribute, type, 1, &count, &value));
    return value;
  }
  int64_t count(int attribute, int type) const;
  std::vector<int> enumerators(int attribute, int type) const;
  std::string text(int attribute) const;
  /// At most `room` descriptors of this kind. They keep this one alive.
  std::vector<Descriptor> descriptors(int attribute, int kind, int64_t room) const;

 private:
  struct State;
  std::shared_ptr<State> state_;
};

}  // namespace crosswarp::graph::cudnn
