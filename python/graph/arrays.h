// Reads the address, layout and type of whatever Python offers as an array.
#pragma once

#include <nanobind/nanobind.h>
#include <nanobind/ndarray.h>

#include <cstdint>
#include <optional>
#include <string>

#include "crosswarp/graph/graph.h"

namespace crosswarp::graph::python {

namespace nb = nanobind;

struct Array {
  void* data = nullptr;
  Dims dims;
  Dims strides;  ///< In items. An item of FP4_E2M1 is a byte, which holds two elements.
  int64_t item_bits = 8;
  DataType type = DataType::NOT_SET;  ///< NOT_SET if graphs have no such type.
  bool is_integer = false;
  /// Unknown for managed memory, and absent for a device that no back end serves.
  std::optional<Place> place = Place::host;
  int gpu = 0;
  bool is_read_only = false;
  bool is_negated = false;  ///< torch's lazy negation: the memory holds the opposite values.
  /// One of these keeps the memory alive while the GIL is released.
  nb::object object;
  nb::ndarray<nb::ro> exported;

  bool is_on_host() const { return place && place != Place::gpu; }
  /// From `data` to the end of the last item.
  int64_t size_bytes() const;
};

void* address_of(nb::handle integer);

/// Takes a torch tensor, or an object with `__dlpack__` or the buffer protocol.
std::optional<Array> read_array(nb::handle object);

/// By the name that torch, numpy and ml_dtypes give it, such as "bfloat16".
DataType type_named(std::string_view name);

}  // namespace crosswarp::graph::python
