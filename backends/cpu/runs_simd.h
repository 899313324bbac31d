#include "cpu/runs.h"
#include "crosswarp/graph/elements.h"

HWY_BEFORE_NAMESPACE();
namespace crosswarp::graph::cpu::CROSSWARP_ISA {
namespace converting {
using namespace simd::CROSSWARP_ISA;

template <class T>
void read_floats(const T* from, int64_t stride, int64_t count, float* to) {
  int64_t i = 0;
  if (stride == 1) {
    for (; i + lanes <= count; i += lanes) store(to + i, load(from + i));
    if (i < count) store(to + i, load(from + i, count - i), count - i);
    return;
  }
  for (; i < count; i += lanes) {
    const int64_t n = count - i < lanes ? count - i : lanes;
    T gathered[lanes] = {};
    for (int64_t j = 0; j < n; ++j) gathered[j] = from[(i + j) * stride];
    store(to + i, load(gathered), n);
  }
}

template <class T>
void write_floats(T* to, int64_t stride, int64_t count, const float* from) {
  int64_t i = 0;
  if (stride == 1) {
    for (; i + lanes <= count; i += lanes) store(to + i, load(from + i));
    if (i < count) store(to + i, load(from + i, count - i), count - i);
    return;
  }
  for (; i < count; i += lanes) {
    const int64_t n = count - i < lanes ? count - i : lanes;
    T converted[lanes];
    store(converted, load(from + i, n));
    for (int64_t j = 0; j < n; ++j) to[(i + j) * stride] = converted[j];
  }
}

void read(DataType type, const void* data, int64_t offset, int64_t stride, int64_t count,
          float* to) {
  switch (type) {
    case DataType::FLOAT:
      return read_floats(static_cast<const float*>(data) + offset, stride, count, to);
    case DataType::BFLOAT16:
      return read_floats(static_cast<const Bf16*>(data) + offset, stride, count, to);
    case DataType::HALF:
      return read_floats(static_cast<const F16*>(data) + offset, stride, count, to);
    default:
      for (int64_t i = 0; i < count; ++i) to[i] = load_element(type, data, offset + i * stride);
  }
}

void write(DataType type, void* data, int64_t offset, int64_t stride, int64_t count,
           const float* from) {
  switch (type) {
    case DataType::FLOAT:
      return write_floats(static_cast<float*>(data) + offset, stride, count, from);
    case DataType::BFLOAT16:
      return write_floats(static_cast<Bf16*>(data) + offset, stride, count, from);
    case DataType::HALF:
      return write_floats(static_cast<F16*>(data) + offset, stride, count, from);
    default:
      for (int64_t i = 0; i < count; ++i) store_element(type, data, offset + i * stride, from[i]);
  }
}

void round(DataType type, const float* from, int64_t count, float* to) {
  for (int64_t i = 0; i < count; ++i) to[i] = round_to(type, from[i]);
}

}  // namespace converting

const Runs runs = {converting::read, converting::write, converting::round};

}  // namespace crosswarp::graph::cpu::CROSSWARP_ISA
HWY_AFTER_NAMESPACE();
