// Enumerations, errors and knobs.
#pragma once

#include <cstdint>
#include <iosfwd>
#include <string>
#include <utility>
#include <vector>

#include "crosswarp/graph/enums.h"

/// The API is defined under a name of its own, to keep its symbols apart from those of NVIDIA's
/// header, which another library of the process may hold.
namespace crosswarp::cudnn {}
namespace cudnn_frontend {
using namespace crosswarp::cudnn;
}

namespace crosswarp::graph {
template <class Traits, class Enum, class = decltype(enumerators_of(std::declval<Enum>()))>
std::basic_ostream<char, Traits>& operator<<(std::basic_ostream<char, Traits>& out, Enum value) {
  return out << name_of(value);
}
}  // namespace crosswarp::graph

namespace crosswarp::cudnn {

namespace core = ::crosswarp::graph;

/// The library's types, then the complex ones, which validation refuses.
enum class DataType_t {  // NOLINT(performance-enum-size): an int, as the frontend's is.
  NOT_SET,
  FLOAT,
  DOUBLE,
  HALF,
  INT8,
  INT32,
  INT8x4,
  UINT8,
  UINT8x4,
  INT8x32,
  BFLOAT16,
  INT64,
  BOOLEAN,
  FP8_E4M3,
  FP8_E5M2,
  FAST_FLOAT_FOR_FP8,
  FP8_E8M0,
  FP4_E2M1,
  INT4,
  COMPLEX_FP32,
  COMPLEX_FP64,
};
std::ostream& operator<<(std::ostream& out, DataType_t type);

using AttentionImplementation_t = core::AttentionImplementation;
using BehaviorNote_t = core::BehaviorNote;
using BuildPlanPolicy_t = core::BuildPolicy;
using ConvolutionMode_t = core::ConvolutionMode;
using DiagonalAlignment_t = core::DiagonalAlignment;
using HeurMode_t = core::Heuristic;
using KnobType_t = core::KnobType;
using MoeGroupedMatmulMode_t = core::MoeMode;
using NormFwdPhase_t = core::NormPhase;
using NumericalNote_t = core::NumericalNote;
using PaddingMode_t = core::PaddingMode;
using PointwiseMode_t = core::PointwiseMode;
using ReductionMode_t = core::ReductionMode;
using ResampleMode_t = core::ResampleMode;
using RngDistribution_t = core::Distribution;
using TensorReordering_t = core::Reordering;
using error_code_t = core::ErrorCode;

struct [[nodiscard]] error_object {
  error_code_t code = error_code_t::OK;
  std::string err_msg;

  error_object() = default;
  error_object(error_code_t error, std::string message)
      : code(error), err_msg(std::move(message)) {}

  error_code_t get_code() const { return code; }
  std::string get_message() const { return err_msg; }
  bool is_good() const { return code == error_code_t::OK; }
  bool is_bad() const { return code != error_code_t::OK; }
  bool operator==(error_code_t other) const { return code == other; }
  bool operator!=(error_code_t other) const { return code != other; }
};
using error_t = error_object;
std::ostream& operator<<(std::ostream& out, const error_object& error);

#define CHECK_CUDNN_FRONTEND_ERROR(call)                                                    \
  do {                                                                                      \
    if (auto crosswarp_status = (call); crosswarp_status.is_bad()) return crosswarp_status; \
  } while (0)

#define RETURN_CUDNN_FRONTEND_ERROR_IF(condition, code, message) \
  do {                                                           \
    if (condition) return {code, message};                       \
  } while (0)

#define CUDNN_FRONTEND_UNUSED(value) static_cast<void>(value)

class Knob {
 public:
  KnobType_t type;
  int64_t maxValue;
  int64_t minValue;
  int64_t stride;

  Knob(KnobType_t kind, int64_t greatest, int64_t least, int64_t step)
      : type(kind), maxValue(greatest), minValue(least), stride(step) {}
};

namespace detail {

size_t get_backend_version();
std::string get_backend_version_string();
std::string convert_version_to_str(size_t version);
std::string get_last_error_string_();

/// Of a vector type, all its lanes. A BOOLEAN takes one bit.
size_t get_element_size_in_bits(DataType_t type);
/// In whole bytes, so 0 for BOOLEAN and the 4-bit types.
size_t get_data_type_size(DataType_t type);

/// A stride order gives each axis its rank, from 0 for the fastest.
std::vector<int64_t> generate_stride(const std::vector<int64_t>& dim,
                                     const std::vector<int64_t>& stride_order);
std::vector<int64_t> generate_row_major_stride_order(int64_t rank);
std::vector<int64_t> generate_column_major_stride_order(int64_t rank);
std::vector<int64_t> generate_NHWC_stride_order(int64_t rank);

std::vector<float> get_alibi_slope(int64_t heads);

}  // namespace detail
}  // namespace crosswarp::cudnn
