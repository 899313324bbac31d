// Each matrix instruction against a plain product. Three warps have matrices of their own, and the
// middle one, an upper half at wave64, takes another branch than its neighbours.
//
// Where an element lies is given here as strides, in the manner of CuTe's tables, and not by the
// tiles that the header thinks in.
#include <crosswarp/ptx_mma.h>

#include <algorithm>
#include <climits>
#include <cmath>
#include <cstdio>
#include <cstring>
#include <random>
#include <vector>

using namespace crosswarp::ptx;

constexpr int warps = 3;
using Word = unsigned long long;
struct Lane {
  Word a[8], b[8], c[8], d[8];
};
Lane* lanes;
std::mt19937_64 generator(1);
int failures = 0;

void expect(bool holds, const char* name) {
  if (!holds && failures++ < 20) std::printf("FAIL %s\n", name);
}

// Pairs of an extent and a stride, for the digits of lane + 32 * element from the lowest up. The
// result is line + lines * k in A and B, and row + rows * column in C.
using Layout = std::vector<std::pair<int, int>>;
int index_in(const Layout& layout, int digits) {
  int index = 0;
  for (auto [extent, stride] : layout) index += digits % extent * stride, digits /= extent;
  return index;
}

struct Type {
  int bits, exponent_bits, fraction_bits;
  bool is_signed;

  double value(Word code) const {
    if (exponent_bits == 0) {
      return is_signed && code >> (bits - 1) ? double(code) - std::ldexp(1, bits) : double(code);
    }
    code >>= bits - 1 - exponent_bits - fraction_bits;
    const int exponent = code >> fraction_bits & ((1 << exponent_bits) - 1);
    const double fraction = std::ldexp(code & ((1ull << fraction_bits) - 1), -fraction_bits);
    const int bias = (1 << (exponent_bits - 1)) - 1;
    const double size = std::ldexp((exponent != 0) + fraction, std::max(exponent, 1) - bias);
    return code >> (exponent_bits + fraction_bits) ? -size : size;
  }
  // Floats lie in [1, 4) with two bits of fraction, so that a float holds their sums exactly. The
  // bits that a tf32 ignores are set, and an s32 is close to overflowing.
  Word random() const {
    const Word r = generator();
    if (exponent_bits == 0 && bits == 32) return (0x7fffff00 + r % 512) & 0xffffffff;
    if (exponent_bits == 0) return r & ((1ull << bits) - 1);
    const int unused = bits - 1 - exponent_bits - fraction_bits;
    const Word head = (r & 1) << exponent_bits | ((1ull << (exponent_bits - 1)) - 1 + (r >> 1 & 1));
    return (head << 2 | (r >> 2 & 3)) << (fraction_bits - 2 + unused) | ((1ull << unused) - 1);
  }
  int per_word() const { return bits == 64 ? 1 : 32 / bits; }
  void put(Word* words, int element, Word code) const {
    words[element / per_word()] |= code << element % per_word() * bits;
  }
  double get(const Word* words, int element) const {
    return value(words[element / per_word()] >> element % per_word() * bits & ~0ull >> (64 - bits));
  }
};
const Type f16{16, 5, 10}, bf16{16, 8, 7}, tf32{32, 8, 10}, f32{32, 8, 23}, f64{64, 11, 52};
const Type e4m3{8, 4, 3}, e5m2{8, 5, 2}, s32{32, 0, 0, true}, b1{1};
const Type s8{8, 0, 0, true}, u8{8}, s4{4, 0, 0, true}, u4{4};

template <class Register, int A, int B, int C, int D, class Call>
__device__ void on_registers(Lane& own, Call call) {
  Register a[A], b[B], c[C];
  for (int i = 0; i < A; ++i) a[i] = own.a[i];
  for (int i = 0; i < B; ++i) b[i] = own.b[i];
  for (int i = 0; i < C; ++i) c[i] = own.c[i];
  const auto d = call(a, b, c);
  static_assert(sizeof d == D * sizeof(Register));
  for (int i = 0; i < D; ++i) own.d[i] = d[i];
}

template <class Call>
__global__ void two_turns(Lane* all, int turn_count, Call call) {
  for (int turn = 0; turn < turn_count; ++turn) {
    if (threadIdx.x / 32 % 2 == turn) call(all[threadIdx.x]);
  }
}

template <class Call>
void launch(Call call) {
  two_turns<<<1, 32 * warps>>>(lanes, 2, call);
  expect(hipDeviceSynchronize() == hipSuccess, "launch");
}

struct Operand {
  Type type;
  Layout layout;
};

template <class Call>
void check_product(const char* name, int m, int k, MmaOption option, Operand d, Operand a,
                   Operand b, Operand c, Call call) {
  // Volta's shape has four products, which these layouts put one after another.
  const int products = m == 8 && k == 4 && a.type.bits == 16 ? 4 : 1;
  std::memset(lanes, 0, 32 * warps * sizeof(Lane));
  const auto fill = [&](const Operand& operand, Word(Lane::* words)[8], int size) {
    size *= products;
    std::vector<double> values(warps * size);
    for (int at = 0; at < warps * size; ++at) {
      const Word code = operand.type.random();
      operand.type.put(lanes[at / size * 32 + at % 32].*words, at % size / 32, code);
      values[at / size * size + index_in(operand.layout, at % size)] = operand.type.value(code);
    }
    return values;
  };
  const auto as = fill(a, &Lane::a, m * k), bs = fill(b, &Lane::b, 8 * k);
  const auto cs = fill(c, &Lane::c, m * 8);
  launch(call);
  const int size = products * m * 8;
  for (int at = 0; at < warps * size; ++at) {
    const int index = at / size * size + index_in(d.layout, at % size);
    const int product = index / (m * 8), row = index % m, column = index / m % 8;
    double want = cs[index];
    for (int i = 0; i < k; ++i) {
      const double x = as[(product * k + i) * m + row], y = bs[(product * k + i) * 8 + column];
      want += option == mma_xor_popc ? x != y : x * y;
    }
    if (option == mma_satfinite) want = std::clamp<double>(want, INT_MIN, INT_MAX);
    if (d.type.exponent_bits == 0) want = int((long long)want);
    if (d.type.bits == 16 && want != 0) {
      const int scale = 10 - std::ilogb(want);
      want = std::ldexp(std::nearbyint(std::ldexp(want, scale)), -scale);
    }
    expect(d.type.get(lanes[at / size * 32 + at % 32].d, at % size / 32) == want, name);
  }
}

#ifndef CALL  // tests/native gives the real instructions instead.
#define CALL(M, K, OPTION, D, A, B, C, ...)                                           \
  [] __device__(Lane& own) {                                                          \
    on_registers<mma_##A::Word, __VA_ARGS__>(own, [](auto& a, auto& b, auto& c) {     \
      return mma<M, 8, K, mma_##D, mma_##A, mma_##B, mma_##C, mma_##OPTION>(a, b, c); \
    });                                                                               \
  }
#endif
// The last four arguments are the register counts of A, B, C and D in the PTX manual.
#define CHECK(M, K, OPTION, D, A, B, C, LD, LA, LB, LC, ...)                                 \
  check_product("m" #M "n8k" #K "." #OPTION "." #D "." #A "." #B "." #C, M, K, mma_##OPTION, \
                {D, LD}, {A, LA}, {B, LB}, {C, LC}, CALL(M, K, OPTION, D, A, B, C, __VA_ARGS__))

void check_products() {
  const Layout c8{{4, 16}, {8, 1}, {2, 8}}, c16{{4, 32}, {8, 1}, {2, 16}, {2, 8}};
  // With `n` elements in a register. Smaller shapes use only the first digits.
  const auto tall = [](int n) { return Layout{{4, 16 * n}, {8, 1}, {n, 16}, {2, 8}, {4, 64 * n}}; };
  const auto low = [](int n) { return Layout{{4, 8 * n}, {8, 1}, {n, 8}, {4, 32 * n}}; };
#define M16(K, OPTION, D, A, B, C, N, ...) \
  CHECK(16, K, OPTION, D, A, B, C, c16, tall(N), low(N), c16, __VA_ARGS__)
#define M8(K, OPTION, D, A, B, N) \
  CHECK(8, K, OPTION, D, A, B, D, c8, low(N), low(N), c8, 1, 1, 2, 2)
  M16(8, row_col, f16, f16, f16, f16, 2, 2, 1, 2, 2);
  M16(16, row_col, f32, f16, f16, f32, 2, 4, 2, 4, 4);
  M16(16, row_col, f16, f16, f16, f16, 2, 4, 2, 2, 2);
  M16(8, row_col, f32, bf16, bf16, f32, 2, 2, 1, 4, 4);
  M16(16, row_col, f32, bf16, bf16, f32, 2, 4, 2, 4, 4);
  M16(4, row_col, f32, tf32, tf32, f32, 1, 2, 1, 4, 4);
  M16(8, row_col, f32, tf32, tf32, f32, 1, 4, 2, 4, 4);
  M16(16, row_col, f16, e5m2, e4m3, f16, 4, 2, 1, 2, 2);
  M16(32, row_col, f32, e4m3, e5m2, f32, 4, 4, 2, 4, 4);
  M8(4, row_col, f64, f64, f64, 1);
  M16(4, row_col, f64, f64, f64, f64, 1, 2, 1, 4, 4);
  M16(8, row_col, f64, f64, f64, f64, 1, 4, 2, 4, 4);
  M16(16, row_col, f64, f64, f64, f64, 1, 8, 4, 4, 4);
  M8(16, satfinite, s32, u8, s8, 4);
  M16(16, row_col, s32, s8, u8, s32, 4, 2, 1, 4, 4);
  M16(32, satfinite, s32, s8, s8, s32, 4, 4, 2, 4, 4);
  M8(32, row_col, s32, s4, u4, 8);
  M16(32, satfinite, s32, u4, u4, s32, 8, 2, 1, 4, 4);
  M16(64, row_col, s32, u4, s4, s32, 8, 4, 2, 4, 4);
  M8(128, xor_popc, s32, b1, b1, 32);
  M16(128, and_popc, s32, b1, b1, s32, 32, 2, 1, 4, 4);
  M16(256, xor_popc, s32, b1, b1, s32, 32, 4, 2, 4, 4);

  const Layout along{{4, 1}, {4, 32}, {2, 4}, {4, 8}}, across{{4, 8}, {4, 32}, {2, 4}, {4, 1}};
  const Layout narrow{{4, 1}, {4, 64}, {2, 4}, {8, 8}};
  const Layout wide{{2, 1}, {2, 16}, {4, 64}, {2, 4}, {2, 8}, {2, 2}, {2, 32}};
  CHECK(8, 4, row_col, f16, f16, f16, f16, narrow, along, along, narrow, 2, 2, 4, 4);
  CHECK(8, 4, col_row, f32, f16, f16, f32, wide, across, across, wide, 2, 2, 8, 8);
  CHECK(8, 4, row_row, f32, f16, f16, f16, wide, along, across, narrow, 2, 2, 4, 8);
  CHECK(8, 4, col_col, f32, f16, f16, f32, wide, across, along, wide, 2, 2, 8, 8);
}

// Each sum is +-(1 + 4 * 2^-60), which every step must round in the given direction.
template <class Call>
void check_rounding(const char* name, int positive_steps, int negative_steps, Call call) {
  const auto bits = [](double x) { return __builtin_bit_cast(Word, x); };
  for (int i = 0; i < 32 * warps; ++i) {
    const double sign = i / 4 % 2 ? -1 : 1;
    lanes[i] = {{bits(sign * 0x1p-30)}, {bits(0x1p-30)}, {bits(sign), bits(sign)}};
  }
  launch(call);
  for (int i = 0; i < 32 * warps; ++i) {
    expect(lanes[i].d[1] == lanes[i].c[1] + (i / 4 % 2 ? negative_steps : positive_steps), name);
  }
}

// Element (row, column) of a warp's matrix m is numbered 1000 * warp + 64 * m + 8 * row + column,
// and the rows lie in shared memory in a scattered order.
void check_moves() {
  launch([] __device__(Lane & own) {
    __shared__ __attribute__((aligned(16))) unsigned short memory[warps][32][8];
    const unsigned warp = threadIdx.x / 32, lane = threadIdx.x % 32;
    unsigned short* row = memory[warp][lane * 5 % 32];
    for (unsigned i = 0; i < 8; ++i) row[i] = 1000 * warp + 8 * lane + i;
    const auto plain = ldmatrix<4>(row);
    const auto turned = ldmatrix_trans<2>(lane < 16 ? row : nullptr);
    for (int i = 0; i < 4; ++i) own.a[i] = plain[i];
    own.b[0] = turned[0], own.b[1] = turned[1], own.b[2] = movmatrix_trans(plain[2]);
    stmatrix<2>(row, {plain[3], plain[2]});
    for (int i = 0; i < 8; ++i) own.c[i] = row[i];
    stmatrix_trans<1>(row, {plain[1]});
    for (int i = 0; i < 8; ++i) own.d[i] = row[i];
  });
  for (unsigned i = 0; i < 32 * warps; ++i) {
    const unsigned base = i / 32 * 1000, lane = i % 32;
    for (unsigned m = 0; m < 4; ++m) {
      const unsigned plain = base + 64 * m + 2 * lane;
      const unsigned turned = base + 64 * m + lane % 4 * 16 + lane / 4;
      expect(lanes[i].a[m] == (plain | (plain + 1) << 16), "ldmatrix");
      expect(m == 3 || lanes[i].b[m] == (turned | (turned + 8) << 16), "ldmatrix.trans, movmatrix");
    }
    for (unsigned column = 0; column < 8; ++column) {
      const unsigned m = lane < 16 ? 3 - lane / 8 : lane / 8;
      const unsigned stored = base + 64 * m + lane % 8 * 8 + column;
      expect(lanes[i].c[column] == stored, "stmatrix");
      expect(lanes[i].d[column] == (lane < 8 ? base + 64 + 8 * column + lane : stored),
             "stmatrix.trans");
    }
  }
}

int main() {
  expect(hipMallocManaged(&lanes, 32 * warps * sizeof(Lane)) == hipSuccess, "allocation");
  check_products();
  check_rounding("rz", 0, 0, CALL(8, 4, rz, f64, f64, f64, f64, 1, 1, 2, 2));
  check_rounding("rm", 0, 4, CALL(8, 4, rm, f64, f64, f64, f64, 1, 1, 2, 2));
  check_rounding("rp", 4, 0, CALL(8, 4, rp, f64, f64, f64, f64, 1, 1, 2, 2));
  check_moves();
  std::puts(failures == 0 ? "PASS" : "FAIL");
  return failures != 0;
}
