// ONNX Runtime's C API. A failure travels as a StatusError, up to the `guarded` of the entry point.
#pragma once

#include <onnxruntime_c_api.h>

#include <cstdint>
#include <stdexcept>
#include <string>
#include <utility>

#include "model/array.h"

namespace crosswarp::onnx::provider {

inline constexpr uint32_t api_version = 24;
inline constexpr const char* provider_name = "CrosswarpExecutionProvider";

/// Both are set when the library is registered.
inline const OrtApi* ort = nullptr;
inline const OrtEpApi* ort_ep = nullptr;

struct StatusError : std::runtime_error {
  StatusError(OrtErrorCode error_code, const std::string& message)
      : std::runtime_error(message), code(error_code) {}
  OrtErrorCode code;
};

/// Throws unless `status` is null.
void check(OrtStatus* status);

/// Releases `status`, and tells whether it was null.
bool succeeded(OrtStatus* status);

/// On ORT_EP_FAIL, ONNX Runtime's Python session says so and moves to the CPU provider.
template <class T>
T unwrap(Outcome<T> outcome) {
  if (!outcome) throw StatusError(ORT_EP_FAIL, outcome.error().message);
  return std::move(*outcome);
}

OrtStatus* status_of_current_exception() noexcept;

template <class Body>
OrtStatus* guarded(const Body& body) noexcept {
  try {
    body();
    return nullptr;
  } catch (...) {
    return status_of_current_exception();
  }
}

/// What a getter of the API writes to its last argument.
template <class Object, class T>
T ask(OrtStatus* (*getter)(Object*, T*) noexcept, std::type_identity_t<Object>* object) {
  T answer{};
  check(getter(object, &answer));
  return answer;
}

bool is_logged(const OrtLogger* logger, OrtLoggingLevel level);
void write_log(const OrtLogger* logger, OrtLoggingLevel level, const std::string& message);

/// A tensor that ONNX Runtime owns.
struct TensorView {
  explicit TensorView(const OrtValue* value);

  ElementType type;
  const int64_t* dims = nullptr;
  size_t rank = 0;
  void* data = nullptr;
  size_t size_bytes = 0;
};

}  // namespace crosswarp::onnx::provider
