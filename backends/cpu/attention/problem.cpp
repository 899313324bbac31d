#include "cpu/attention/problem.h"

#include <numeric>

#if defined(__x86_64__)
#include <xmmintrin.h>
#endif

#include "cpu/threads.h"

namespace crosswarp::graph::cpu::attention {

Shape::Shape(const Node& node)
    : batches(node.input("Q")->dims[0]),
      heads(node.input("Q")->dims[1]),
      queries(node.input("Q")->dims[2]),
      keys(key_count(node)),
      qk_size(node.input("Q")->dims[3]),
      v_size(node.input("V")->dims[3]),
      heads_per_k(heads / node.input("K")->dims[1]),
      heads_per_v(heads / node.input("V")->dims[1]) {}

double Shape::nanoseconds() const {
  // Packing a key costs about as much as 16 queries' use of it.
  return 0.02 * static_cast<double>(batches * heads) * static_cast<double>(queries + 16) *
         static_cast<double>(keys) * static_cast<double>(qk_size + v_size);
}

int64_t head_group(const Shape& shape, int64_t limit) {
  const int64_t sharing = std::gcd(shape.heads_per_k, shape.heads_per_v);
  // A few queries make one block, so only their heads can keep the threads busy.
  if (shape.queries <= decoding_rows) {
    limit = std::clamp<int64_t>(shape.batches * shape.heads / thread_count(), 1, limit);
  }
  int64_t group = std::min(sharing, limit);
  while (sharing % group != 0) --group;
  return group;
}

bool is_decoding(const Node& node) {
  const auto can_read_in_place = [](const Tensor& tensor) {
    return size_in_bits(tensor.type) >= 16 && tensor.strides[3] == 1 &&
           tensor.dims[3] % granule == 0;
  };
  const Shape shape(node);
  return node.op == Op::SDPA && shape.queries * head_group(shape, shape.heads) <= decoding_rows &&
         can_read_in_place(*node.input("K")) && can_read_in_place(*node.input("V"));
}

Problem::Problem(const Node& attention, Isa chosen, const Settings& settings)
    : Shape(attention),
      node(attention),
      isa(chosen),
      form(settings.form),
      decodes(is_decoding(node)),
      group(head_group(*this, settings.block_rows)),
      block_queries(std::min(queries, settings.block_rows / group)),
      block_rows(round_up(group * block_queries, granule)),
      tile_keys(std::min(settings.tile_keys, round_up(keys, key_step))),
      qk_columns(round_up(qk_size, granule)),
      v_columns(round_up(v_size, granule)),
      tiles(float_tiles_for(isa)),
      strips(float_strips_for(isa)),
      rows(row_kernels_for(isa)),
      runs(runs_for(isa)) {
  if (node.input("Block_mask")) tile_keys = std::min(tile_keys, mask_block);
#if defined(__x86_64__)
  if (form != Form::FLOATS) {
    tiles = avx512::pair_tiles;
    strips = avx512::pair_strips;
  }
  if (form == Form::BF16_AMX) tiles.multiply = multiply_with_amx;
#endif
}

std::string Problem::describe(int workers) const {
  const std::string products =
      form == Form::FLOATS
          ? "float products in " + std::string(isa_name(std::min(isa, Isa::AVX512)))
      : form == Form::BF16_DOT ? "bf16 products in AVX-512"
                               : "bf16 products in AMX";
  return (decodes ? "decoding in tiles of "
                  : "tiles of " + std::to_string(block_rows) + " queries by ") +
         std::to_string(tile_keys) + " keys, " + products + ", " + describe_workers(workers);
}

#if defined(__x86_64__)
ArithmeticScope::ArithmeticScope(Form form) : form_(form), old_control_(_mm_getcsr()) {
  _mm_setcsr(old_control_ | _MM_FLUSH_ZERO_ON);
  if (form_ == Form::BF16_AMX) configure_amx();
}

ArithmeticScope::~ArithmeticScope() {
  if (form_ == Form::BF16_AMX) release_amx();
  _mm_setcsr(old_control_);
}
#else
ArithmeticScope::ArithmeticScope(Form form) : form_(form) {}
ArithmeticScope::~ArithmeticScope() = default;
#endif

}  // namespace crosswarp::graph::cpu::attention
