// The engine for SDPA and SDPA_BACKWARD: what it declines, its knobs and their defaults.
#include "cpu/attention/problem.h"
#include "cpu/engines.h"
#include "cpu/threads.h"

namespace crosswarp::graph::cpu {
namespace attention {
namespace {

constexpr int64_t most_block_rows = 2048;
constexpr int64_t most_tile_keys = 512;
/// A block's packed rows and sums should stay in a core's second-level cache.
constexpr int64_t block_bytes = 768 << 10;

bool fits_bf16(DataType type) {
  return type == DataType::BFLOAT16 || type == DataType::FP8_E4M3 || type == DataType::FP8_E5M2;
}

bool fits_float(DataType type) {
  return fits_bf16(type) || type == DataType::HALF || type == DataType::FLOAT;
}

/// Those of the node's tensors that have a row for each query or key, as wide as the head.
std::vector<const Tensor*> matrices_of(const Ports& ports) {
  std::vector<const Tensor*> found;
  for (const char* port : {"Q", "K", "V", "O", "dO", "dQ", "dK", "dV"}) {
    if (const auto entry = ports.find(port); entry != ports.end()) found.push_back(&*entry->second);
  }
  return found;
}

Failure declined_for(const Tensor& tensor, std::string_view what) {
  return declined("its tensor '" + tensor.name + "' is " + std::string(what));
}

Outcome<> check_callback(const Region* region) {
  if (!region) return {};
  for (const TensorPtr& tensor : tensors_of(region->nodes)) {
    if (tensor->type == DataType::INT64) return declined_for(*tensor, "INT64, in a score callback");
    if (tensor->reordering != Reordering::NONE) return declined_for(*tensor, "reordered");
    if (tensor->dims.size() > 4) return declined_for(*tensor, "of a higher rank than the scores");
  }
  return {};
}

Outcome<> check(const Node& node) {
  if (node.compute_type == DataType::DOUBLE) return declined("its compute type is DOUBLE");
  for (const Ports* ports : {&node.inputs, &node.outputs}) {
    for (const Tensor* tensor : matrices_of(*ports)) {
      if (!fits_float(tensor->type)) return declined_for(*tensor, name_of(tensor->type));
    }
    for (const auto& [port, tensor] : *ports) {
      if (tensor->reordering != Reordering::NONE) return declined_for(*tensor, "reordered");
      if (tensor->vector_count != 1) return declined_for(*tensor, "made of vectors");
      if (size_in_bits(tensor->type) < 8) return declined_for(*tensor, name_of(tensor->type));
    }
  }
  if (node.score_mod_bprop && (node.has("left_bound") || node.has("right_bound"))) {
    return declined("its backward callback could give a gradient to scores outside its band");
  }
  if (auto ok = check_callback(node.score_mod.get()); !ok) return ok;
  return check_callback(node.score_mod_bprop.get());
}

/// Products in bfloat16 round P and dS to it. So they serve only where the results are no finer, or
/// where FP8 has rounded those already.
Form best_form(const Node& node, Isa isa) {
  const auto is_coarse = [](const Tensor* tensor) { return fits_bf16(tensor->type); };
  if (isa < Isa::AVX512_BF16 || is_decoding(node) ||
      !std::ranges::all_of(matrices_of(node.inputs), is_coarse) ||
      !(node.input("Descale_Q") || std::ranges::all_of(matrices_of(node.outputs), is_coarse))) {
    return Form::FLOATS;
  }
  return isa == Isa::AMX ? Form::BF16_AMX : Form::BF16_DOT;
}

/// Intel's processors multiply floats faster than pairs of bfloat16s, outside AMX.
Form default_form(Form best) {
#if defined(__x86_64__)
  if (best == Form::BF16_DOT && __builtin_cpu_is("intel")) return Form::FLOATS;
#endif
  return best;
}

/// Where dBias is summed over the keys, ranges of keys cannot be tasks.
bool can_split_heads(const Node& node) {
  const Tensor* dbias = node.output("dBias");
  return node.op == Op::SDPA_BACKWARD && (!dbias || dbias->dims[3] > 1);
}

/// Splitting takes seven products, and more packing, where a whole head takes five.
bool gains_by_splitting(const Node& node, const Shape& shape) {
  if (!can_split_heads(node)) return false;
  const int64_t units = backward_units(node);
  const int64_t workers = workers_for(units * pieces_of(shape.keys, key_step), shape.nanoseconds());
  return 8 * units < 5 * pieces_of(units, workers) * workers;
}

Settings default_settings(const Node& node, Form form) {
  const Shape shape(node);
  const bool is_forward = node.op == Op::SDPA;
  Settings settings{form, most_block_rows, is_forward || form == Form::BF16_AMX ? 256 : 128,
                    gains_by_splitting(node, shape)};
  const int64_t element_bytes = form == Form::FLOATS ? 4 : 2;
  const int64_t row_bytes =
      is_forward ? shape.qk_size * element_bytes + shape.v_size * 4
                 : (shape.qk_size + shape.v_size) * 2 * element_bytes + shape.qk_size * 4;
  const int64_t threads = thread_count();
  const auto is_too_tall = [&](int64_t rows) {
    if (rows * row_bytes > block_bytes) return true;
    if (threads == 1 || !(is_forward || settings.splits_heads)) return false;
    return shape.batches * shape.heads * shape.queries < 4 * threads * rows;
  };
  int64_t& rows = settings.block_rows;
  const int64_t all_rows = shape.queries * head_group(shape, rows);
  while (rows > granule && rows / 2 >= all_rows) rows /= 2;
  while (settings.tile_keys > key_step && settings.tile_keys / 2 >= shape.keys) {
    settings.tile_keys /= 2;
  }
  while (rows > 2 * granule && is_too_tall(rows)) rows /= 2;
  return settings;
}

std::vector<KnobChoices> alternatives_for(const Node& node, Form best) {
  const Settings settings = default_settings(node, default_form(best));
  std::vector<KnobChoices> alternatives;
  const int64_t keys = settings.tile_keys;
  if (keys > key_step) alternatives.push_back({{KnobType::TILE_N, keys / 2}});
  if (keys < std::min(most_tile_keys, key_count(node))) {
    alternatives.push_back({{KnobType::TILE_N, keys * 2}});
  }
  if (settings.block_rows > granule) {
    alternatives.push_back({{KnobType::TILE_M, settings.block_rows / 2}});
  }
  if (can_split_heads(node) && backward_units(node) < int64_t{2} * thread_count()) {
    alternatives.push_back({{KnobType::SPLIT_COLS, settings.splits_heads ? 0 : 1}});
  }
  if (best == Form::BF16_DOT) {
    const Form other = settings.form == best ? Form::FLOATS : best;
    alternatives.push_back({{KnobType::KERNEL_CFG, static_cast<int64_t>(other)}});
  }
  return alternatives;
}

class TiledAttention final : public Engine {
 public:
  std::string name() const override { return "tiled_attention"; }
  bool handles(Op op) const override { return op == Op::SDPA || op == Op::SDPA_BACKWARD; }

  Outcome<Claim> claim(const Partition&, const Node& node) const override {
    if (auto ok = check(node); !ok) return ok.error();
    const Form form = best_form(node, chosen_isa());
    Claim claim;
    claim.nodes = {&node};
    claim.knobs = {{KnobType::TILE_M, granule, most_block_rows, granule},
                   {KnobType::TILE_N, key_step, most_tile_keys, key_step}};
    if (form != Form::FLOATS) {
      claim.knobs.push_back({KnobType::KERNEL_CFG, 0, static_cast<int64_t>(form), 1});
    }
    if (can_split_heads(node)) claim.knobs.push_back({KnobType::SPLIT_COLS, 0, 1, 1});
    claim.alternatives = alternatives_for(node, form);
    if (form == Form::BF16_AMX) claim.numerical_notes = {NumericalNote::TENSOR_CORE};
    return claim;
  }

  Outcome<std::unique_ptr<Kernel>> build(const Program&, const Claim& claim,
                                         const KnobChoices& choices) const override {
    const Node& node = *claim.nodes.front();
    const auto chosen = [&](KnobType knob, int64_t otherwise) {
      const auto choice = choices.find(knob);
      return choice == choices.end() ? otherwise : choice->second;
    };
    const Isa isa = chosen_isa();
    const Form best = best_form(node, isa);
    const int64_t form = chosen(KnobType::KERNEL_CFG, static_cast<int64_t>(default_form(best)));
    Settings settings = default_settings(node, std::min(static_cast<Form>(form), best));
    settings.block_rows = chosen(KnobType::TILE_M, settings.block_rows);
    settings.tile_keys = chosen(KnobType::TILE_N, settings.tile_keys);
    settings.splits_heads =
        can_split_heads(node) && chosen(KnobType::SPLIT_COLS, settings.splits_heads) != 0;
    return (node.op == Op::SDPA ? forward_kernel : backward_kernel)(node, isa, settings);
  }
};

}  // namespace
}  // namespace attention

std::vector<const Engine*> attention_engines() {
  static const attention::TiledAttention engine;
  return {&engine};
}

}  // namespace crosswarp::graph::cpu
