#pragma once

#include <nanobind/nanobind.h>

#include <stdexcept>
#include <utility>

#include "crosswarp/result.h"

namespace crosswarp::python {

namespace nb = nanobind;

/// A constant of this type adds the submodule `crosswarp._core.NAME`, which `define` fills.
struct Submodule {
  using Define = void (*)(nb::module_& module);

  Submodule(const char* name, Define define) noexcept;
};

/// Reaches Python as `crosswarp.Error`.
struct Failure : std::runtime_error {
  explicit Failure(Error cause) : std::runtime_error(cause.message), error(std::move(cause)) {}

  Error error;
};

/// The value, or else it raises `crosswarp.Error`.
template <class T>
T unwrap(Result<T> result) {
  if (!result) throw Failure(result.error());
  return std::move(*result);
}

/// Text that may hold file names or source lines. Bytes that are not UTF-8 become surrogates.
nb::str to_text(std::string_view bytes);

}  // namespace crosswarp::python
