#include <hwy/cache_control.h>

#include <algorithm>

#include "cpu/runs.h"
#include "crosswarp/graph/elements.h"

HWY_BEFORE_NAMESPACE();
namespace crosswarp::graph::cpu::CROSSWARP_ISA {
namespace converting {
using namespace simd::CROSSWARP_ISA;

constexpr hn::Rebind<uint8_t, hn::ScalableTag<float>> du8;
/// Strided elements pass through a packed buffer of this many.
constexpr int64_t chunk = 128;

/// A floating-point format in a byte, with the sign in the top bit.
struct Fp8 {
  int mantissa_bits;
  int least_exponent;
  int32_t largest_code;
  float largest;
  int32_t infinite_code;
};
constexpr Fp8 e4m3{3, -6, 0x7e, 448, -1};
constexpr Fp8 e5m2{2, -14, 0x7b, 57344, 0x7c};
constexpr Fp8 e2m1{1, 0, 7, 6, -1};

HWY_INLINE Ints splat_int(int32_t value) { return hn::Set(di, value); }

HWY_INLINE Floats decode_fp8(const Fp8& format, Ints bytes) {
  const Ints code = hn::And(bytes, splat_int(0x7f));
  const Floats count = hn::ConvertTo(df, code);
  const Floats normal = hn::BitCast(df, hn::ShiftLeftSame(code, 23 - format.mantissa_bits) +
                                            splat_int((126 + format.least_exponent) << 23));
  const float step =
      std::bit_cast<float>((127 + format.least_exponent - format.mantissa_bits) << 23);
  Floats x = hn::IfThenElse(count < splat(1 << format.mantissa_bits), count * splat(step), normal);
  x = hn::IfThenElse(count > splat(format.largest_code), splat(NAN), x);
  x = hn::IfThenElse(count == splat(format.infinite_code), splat(infinity), x);
  return hn::CopySignToAbs(x, from_bits(hn::ShiftLeft<24>(hn::BitCast(du, bytes))));
}

HWY_INLINE Ints encode_fp8(const Fp8& format, Floats x) {
  const Mask is_nan = hn::IsNaN(x);
  const Floats magnitude = hn::Min(hn::IfThenZeroElse(is_nan, hn::Abs(x)), splat(format.largest));
  const Ints least = splat_int(127 + format.least_exponent);
  const Ints exponent = hn::Max(hn::ShiftRight<23>(hn::BitCast(di, magnitude)), least);
  // The last bit of this is worth one step of the format, so adding it rounds.
  const Ints shift = hn::ShiftLeft<23>(exponent + splat_int(23 - format.mantissa_bits));
  const Ints steps = hn::BitCast(di, magnitude + hn::BitCast(df, shift)) - shift;
  const Ints sign = hn::And(hn::ShiftRight<24>(hn::BitCast(di, x)), splat_int(0x80));
  const Ints code = hn::ShiftLeftSame(exponent - least, format.mantissa_bits) + steps + sign;
  return hn::IfThenElse(hn::RebindMask(di, is_nan), splat_int(0x7f), code);
}

/// Code 0 stands for 2^-127, which as a float is subnormal.
HWY_INLINE Floats decode_e8m0(Ints bytes) {
  const Floats x = hn::BitCast(df, hn::Max(hn::ShiftLeft<23>(bytes), splat_int(0x400000)));
  return hn::IfThenElse(x == splat(infinity), splat(NAN), x);
}

HWY_INLINE Ints encode_e8m0(Floats x) {
  const Ints bits = hn::BitCast(di, hn::Abs(x));
  const Ints code = hn::ShiftRight<23>(hn::Min(bits, splat_int(254 << 23)) + splat_int(0x400000));
  return hn::IfThenElse(bits > splat_int(0x7f800000), splat_int(255),
                        hn::IfThenZeroElse(bits < splat_int(0x600000), code));
}

HWY_INLINE Ints nearest(Floats x, float low, float high) {
  x = hn::Min(hn::Max(hn::IfThenZeroElse(hn::IsNaN(x), x), splat(low)), splat(high));
  return hn::ConvertTo(di, hn::Round(x));
}

HWY_INLINE Floats decode_byte(DataType type, Ints bytes) {
  switch (type) {
    case DataType::UINT8:
      return hn::ConvertTo(df, bytes);
    case DataType::INT8:
      return hn::ConvertTo(df, hn::Xor(bytes, splat_int(128)) - splat_int(128));
    case DataType::BOOLEAN:
      return hn::ConvertTo(df, hn::Min(bytes, splat_int(1)));
    case DataType::FP8_E8M0:
      return decode_e8m0(bytes);
    case DataType::FP4_E2M1:
      return decode_fp8(e2m1, hn::And(hn::Or(bytes, hn::ShiftLeft<4>(bytes)), splat_int(0x87)));
    case DataType::FP8_E4M3:
      return decode_fp8(e4m3, bytes);
    default:
      return decode_fp8(e5m2, bytes);
  }
}

HWY_INLINE Ints encode_byte(DataType type, Floats x) {
  switch (type) {
    case DataType::UINT8:
      return nearest(x, 0, 255);
    case DataType::INT8:
      return hn::And(nearest(x, -128, 127), splat_int(255));
    case DataType::BOOLEAN:
      return hn::IfThenZeroElse(hn::RebindMask(di, x == zeros()), splat_int(1));
    case DataType::FP8_E8M0:
      return encode_e8m0(x);
    case DataType::FP4_E2M1: {
      const Ints code = encode_fp8(e2m1, x);
      return hn::Or(hn::And(code, splat_int(7)), hn::And(hn::ShiftRight<4>(code), splat_int(8)));
    }
    case DataType::FP8_E4M3:
      return encode_fp8(e4m3, x);
    default:
      return encode_fp8(e5m2, x);
  }
}

/// The size of an element of a type that has vector code, or else 0. Packed buffers give FP4 a
/// byte.
HWY_INLINE int packed_size(DataType type) {
  using enum DataType;
  switch (type) {
    case FLOAT:
      return 4;
    case BFLOAT16:
    case HALF:
      return 2;
    case UINT8:
    case INT8:
    case BOOLEAN:
    case FP8_E4M3:
    case FP8_E5M2:
    case FP8_E8M0:
    case FP4_E2M1:
      return 1;
    default:
      return 0;
  }
}

template <class From, class To>
HWY_FLATTEN void convert(const void* from, int64_t count, void* to) {
  for_each_vector(count, [&](int64_t i, auto... part) HWY_ATTR {
    store(static_cast<To*>(to) + i, load(static_cast<const From*>(from) + i, part...), part...);
  });
}

void read_packed(DataType type, const void* from, int64_t count, float* to) {
  if (type == DataType::FLOAT) return convert<float, float>(from, count, to);
  if (type == DataType::BFLOAT16) return convert<Bf16, float>(from, count, to);
  if (type == DataType::HALF) return convert<F16, float>(from, count, to);
  const auto* bytes = static_cast<const uint8_t*>(from);
  for (int64_t i = 0; i < count; i += lanes) {
    const int64_t n = count - i;
    const auto codes = n < lanes ? load_first(du8, bytes + i, n) : hn::LoadU(du8, bytes + i);
    const Floats x = decode_byte(type, hn::PromoteTo(di, codes));
    n < lanes ? store(to + i, x, n) : store(to + i, x);
  }
}

void write_packed(DataType type, void* to, int64_t count, const float* from) {
  if (type == DataType::FLOAT) return convert<float, float>(from, count, to);
  if (type == DataType::BFLOAT16) return convert<float, Bf16>(from, count, to);
  if (type == DataType::HALF) return convert<float, F16>(from, count, to);
  auto* bytes = static_cast<uint8_t*>(to);
  for (int64_t i = 0; i < count; i += lanes) {
    const int64_t n = count - i;
    const Floats x = n < lanes ? load(from + i, n) : load(from + i);
    const auto codes = hn::DemoteTo(du8, encode_byte(type, x));
    n < lanes ? store_first(du8, bytes + i, codes, n) : hn::StoreU(codes, du8, bytes + i);
  }
}

void read(DataType type, const void* data, int64_t offset, int64_t stride, int64_t count,
          float* to) {
  if (stride == 0 && count > 1) {
    read(type, data, offset, 1, 1, to);
    const Floats x = splat(*to);
    return for_each_vector(count,
                           [&](int64_t i, auto... part) HWY_ATTR { store(to + i, x, part...); });
  }
  const int size = packed_size(type);
  if (size == 0) {
    for (int64_t i = 0; i < count; ++i) to[i] = load_element(type, data, offset + i * stride);
    return;
  }
  const bool has_nibbles = type == DataType::FP4_E2M1;
  const auto* bytes = static_cast<const uint8_t*>(data);
  if (stride == 1 && !has_nibbles) return read_packed(type, bytes + offset * size, count, to);
  for (int64_t i = 0; i < count; i += chunk) {
    float packed[chunk];
    const int64_t n = std::min(chunk, count - i);
    const int64_t first = offset + i * stride;
    has_nibbles ? unpack_nibbles(bytes, first, stride, n, reinterpret_cast<uint8_t*>(packed))
                : copy_run(size, bytes + first * size, stride, packed, 1, n);
    read_packed(type, packed, n, to + i);
  }
}

void write(DataType type, void* data, int64_t offset, int64_t stride, int64_t count,
           const float* from) {
  const int size = packed_size(type);
  if (size == 0) {
    for (int64_t i = 0; i < count; ++i) store_element(type, data, offset + i * stride, from[i]);
    return;
  }
  const bool has_nibbles = type == DataType::FP4_E2M1;
  auto* bytes = static_cast<uint8_t*>(data);
  if (stride == 1 && !has_nibbles) return write_packed(type, bytes + offset * size, count, from);
  for (int64_t i = 0; i < count; i += chunk) {
    float packed[chunk];
    const int64_t n = std::min(chunk, count - i);
    write_packed(type, packed, n, from + i);
    const int64_t first = offset + i * stride;
    has_nibbles ? pack_nibbles(bytes, first, stride, n, reinterpret_cast<uint8_t*>(packed))
                : copy_run(size, packed, 1, bytes + first * size, stride, n);
  }
}

template <class T>
HWY_FLATTEN void stream_floats(T* to, int64_t count, const float* from) {
  const bool streams = can_stream(to);
  for_each_vector(count, [&](int64_t i, auto... part)
                             HWY_ATTR { put(to + i, load(from + i, part...), streams, part...); });
}

void stream(DataType type, void* data, int64_t offset, int64_t count, const float* from) {
  switch (type) {
    case DataType::FLOAT:
      return stream_floats(static_cast<float*>(data) + offset, count, from);
    case DataType::BFLOAT16:
      return stream_floats(static_cast<Bf16*>(data) + offset, count, from);
    case DataType::HALF:
      return stream_floats(static_cast<F16*>(data) + offset, count, from);
    default:
      return write(type, data, offset, 1, count, from);
  }
}

void end_streams() { hwy::FlushStream(); }

void round(DataType type, const float* from, int64_t count, float* to) {
  for (int64_t i = 0; i < count; i += chunk) {
    double packed[chunk];
    const int64_t n = std::min(chunk, count - i);
    if (size_in_bits(type) == 4) std::memset(packed, 0, chunk / 2);
    write(type, packed, 0, 1, n, from + i);
    read(type, packed, 0, 1, n, to + i);
  }
}

}  // namespace converting

const Runs runs = {converting::read, converting::write, converting::stream, converting::end_streams,
                   converting::round};

}  // namespace crosswarp::graph::cpu::CROSSWARP_ISA
HWY_AFTER_NAMESPACE();
