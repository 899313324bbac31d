#include "provider/api.h"

#include <cstdio>
#include <new>

namespace crosswarp::onnx::provider {
namespace {

/// It allocates nothing itself, as memory may be what has run out.
OrtStatus* make_status(OrtErrorCode code, const char* message) {
  char text[4096];
  std::snprintf(text, sizeof text, "crosswarp: %s", message);
  return ort->CreateStatus(code, text);
}

}  // namespace

void check(OrtStatus* status) {
  if (!status) return;
  const std::unique_ptr<OrtStatus, void (*)(OrtStatus*)> owned(status, ort->ReleaseStatus);
  throw StatusError(ort->GetErrorCode(status), ort->GetErrorMessage(status));
}

bool succeeded(OrtStatus* status) {
  if (status) ort->ReleaseStatus(status);
  return status == nullptr;
}

OrtStatus* status_of_current_exception() noexcept {
  try {
    throw;
  } catch (const StatusError& fault) {
    return make_status(fault.code, fault.what());
  } catch (const std::bad_alloc&) {
    return make_status(ORT_FAIL, "there is not enough memory: use smaller inputs");
  } catch (const std::exception& error) {
    return make_status(ORT_EP_FAIL, error.what());
  } catch (...) {
    return make_status(ORT_EP_FAIL, "a library threw an unknown exception");
  }
}

bool is_logged(const OrtLogger* logger, OrtLoggingLevel level) {
  return ask(ort->Logger_GetLoggingSeverityLevel, logger) <= level;
}

void write_log(const OrtLogger* logger, OrtLoggingLevel level, const std::string& message) {
  check(ort->Logger_LogMessage(logger, level, message.c_str(), "crosswarp", 0, provider_name));
}

TensorView::TensorView(const OrtValue* value) {
  ONNXTensorElementDataType element_type{};
  check(ort->GetTensorElementTypeAndShapeDataReference(value, &element_type, &dims, &rank));
  type = static_cast<ElementType>(element_type);
  data = const_cast<void*>(ask(ort->GetTensorData, value));
  size_bytes = ask(ort->GetTensorSizeInBytes, value);
  // ONNX Runtime goes on after a plug-in's allocator has failed.
  if (!data && size_bytes > 0) {
    throw StatusError(ORT_FAIL, "the device could not allocate a tensor of " +
                                    std::to_string(size_bytes) +
                                    " bytes: use smaller inputs, or free some of its memory");
  }
}

}  // namespace crosswarp::onnx::provider
