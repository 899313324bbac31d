#include "cudnn_frontend/types.h"

#include <algorithm>
#include <numeric>
#include <ostream>

#include "crosswarp/graph/elements.h"
#include "graph/frontend/bridge.h"

namespace crosswarp::cudnn {

static_assert(static_cast<int>(DataType_t::INT4) == static_cast<int>(core::DataType::INT4) &&
                  enumerators_of(core::DataType{}).ends_with("INT4"),
              "DataType_t must list the library's types, in their order");

std::ostream& operator<<(std::ostream& out, DataType_t type) {
  if (type == DataType_t::COMPLEX_FP32) return out << "COMPLEX_FP32";
  if (type == DataType_t::COMPLEX_FP64) return out << "COMPLEX_FP64";
  return out << to_core(type);
}

std::ostream& operator<<(std::ostream& out, const error_object& error) {
  return out << error.code << (error.err_msg.empty() ? "" : ": ") << error.err_msg;
}

namespace detail {

size_t get_backend_version() { return core::backend_version(); }

std::string get_backend_version_string() { return convert_version_to_str(get_backend_version()); }

std::string convert_version_to_str(size_t version) {
  const size_t major_unit = version < 10000 ? 1000 : 10000;  // It grew with cuDNN 9.
  return std::to_string(version / major_unit) + "." + std::to_string(version % major_unit / 100) +
         "." + std::to_string(version % 100);
}

std::string get_last_error_string_() { return core::last_error(); }

size_t get_element_size_in_bits(DataType_t type) {
  switch (type) {
    case DataType_t::NOT_SET:
      return 0;
    case DataType_t::BOOLEAN:
      return 1;
    case DataType_t::INT8x4:
    case DataType_t::UINT8x4:
      return 32;
    case DataType_t::COMPLEX_FP32:
      return 64;
    case DataType_t::COMPLEX_FP64:
      return 128;
    case DataType_t::INT8x32:
      return 256;
    default:
      return core::size_in_bits(to_core(type));
  }
}

size_t get_data_type_size(DataType_t type) { return get_element_size_in_bits(type) / 8; }

std::vector<int64_t> generate_stride(const std::vector<int64_t>& dim,
                                     const std::vector<int64_t>& stride_order) {
  if (dim.size() != stride_order.size()) return {};
  std::vector<int64_t> stride(dim.size(), 1);
  for (size_t axis = 0; axis < dim.size(); ++axis) {
    for (size_t other = 0; other < dim.size(); ++other) {
      const bool is_faster =
          std::pair(stride_order[other], other) < std::pair(stride_order[axis], axis);
      if (is_faster) stride[axis] *= dim[other];
    }
  }
  return stride;
}

std::vector<int64_t> generate_row_major_stride_order(int64_t rank) {
  std::vector<int64_t> order(std::max<int64_t>(rank, 0));
  std::iota(order.rbegin(), order.rend(), 0);
  return order;
}

std::vector<int64_t> generate_column_major_stride_order(int64_t rank) {
  std::vector<int64_t> order = generate_row_major_stride_order(rank);
  // Version 1.18 leaves a matrix without a batch axis row-major, and so do we.
  if (rank > 2) std::swap(order[rank - 1], order[rank - 2]);
  return order;
}

std::vector<int64_t> generate_NHWC_stride_order(int64_t rank) {
  std::vector<int64_t> order = generate_row_major_stride_order(rank);
  if (rank > 2) std::rotate(order.begin() + 1, order.end() - 1, order.end());
  return order;
}

std::vector<float> get_alibi_slope(int64_t heads) {
  std::vector<float> slopes(std::max<int64_t>(heads, 0));
  for (int64_t head = 0; head < heads; ++head) slopes[head] = core::alibi_slope(head, heads);
  return slopes;
}

}  // namespace detail
}  // namespace crosswarp::cudnn
