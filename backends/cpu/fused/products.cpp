#include "cpu/fused/products.h"

#include <algorithm>
#include <cstring>

#include "cpu/attention/softmax.h"
#include "crosswarp/graph/elements.h"

namespace crosswarp::graph::cpu::fused_api {

bool fits_bfloat16(DataType type) { return type == DataType::BFLOAT16 || size_in_bits(type) <= 8; }

Multiplier::Multiplier(Isa isa, bool operands_fit_bfloat16)
    : isa_(isa),
      has_pairs_(operands_fit_bfloat16 && isa >= Isa::AVX512_BF16),
      uses_amx_(has_pairs_ && isa == Isa::AMX),
      tiles_(attention::float_tiles_for(isa)) {
#if defined(__x86_64__)
  if (has_pairs_) tiles_ = attention::avx512::pair_tiles;
  if (uses_amx_) tiles_.multiply = attention::multiply_with_amx;
#endif
}

std::string Multiplier::describe() const {
  if (has_pairs_) return std::string(isa_name(isa_)) + ", products of bfloat16s";
  return std::string(isa_name(std::min(isa_, Isa::AVX512))) + ", products of floats";
}

void Multiplier::pack_row(const float* from, int64_t count, float* to) const {
  runs_for(isa_).write(has_pairs_ ? DataType::BFLOAT16 : DataType::FLOAT, to, 0, 1, count, from);
  if (count % granule == 0) return;
  const int64_t bytes = has_pairs_ ? 2 : 4;
  std::memset(reinterpret_cast<std::byte*>(to) + count * bytes, 0,
              (granule - count % granule) * bytes);
}

void Multiplier::rows_to_columns(Matrix from, int64_t words, Panels to) const {
  tiles_.transpose(from, words, {to.data, panel_width});
}

void Multiplier::rows_to_depth(Matrix from, int64_t columns, Panels to) const {
  tiles_.to_panels(from, columns, to);
}

Matrix Multiplier::weights_of(Matrix floats, [[maybe_unused]] int64_t rows,
                              [[maybe_unused]] int64_t columns, Matrix spare) const {
#if defined(__x86_64__)
  if (has_pairs_) attention::avx512::pair_strips.narrow(floats, rows, columns, spare);
#endif
  return has_pairs_ ? spare : floats;
}

Multiplier::Turn::Turn(const Multiplier& multiplier) : uses_amx_(multiplier.uses_amx_) {
#if defined(__x86_64__)
  if (uses_amx_) attention::configure_amx();
#endif
}

Multiplier::Turn::~Turn() {
#if defined(__x86_64__)
  if (uses_amx_) attention::release_amx();
#endif
}

void Multiplier::multiply(const attention::Product& product) const { tiles_.multiply(product); }

}  // namespace crosswarp::graph::cpu::fused_api
