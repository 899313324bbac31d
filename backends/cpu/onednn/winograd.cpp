// 3 by 3 convolution in floats by Winograd's F(4x4, 3x3), with a quarter of the multiplications.
//
// Patches of the image and the filters are each transformed to 36 points. At each point, oneDNN
// multiplies [patches, channels] by [channels, filters]; the 36 products then turn back into 4 by 4
// outputs. The smaller of the two transformed arrays is made whole beforehand. The larger one is
// made a block at a time, by the thread that uses it, so it never leaves the cache.
#include <algorithm>
#include <atomic>
#include <numeric>

#include "cpu/onednn/patches.h"
#include "cpu/threads.h"

namespace crosswarp::graph::cpu::onednn {
namespace winograd {
namespace {

bool keeps_all_filters(const Patches& shape) { return shape.filters <= shape.patches; }

/// The sizes of one product. There is one block of channels if all the filters are kept, and else
/// one block of patches.
struct Blocks {
  int64_t patches, channels, filters;
  bool keeps_all_filters;
};

/// A block's points and products should fit in a second-level cache.
Blocks choose_blocks(const Patches& shape, const KnobChoices& choices, int threads) {
  const auto block_of = [](int64_t count, int64_t most) { return std::gcd(count, most); };
  if (!keeps_all_filters(shape)) {
    return {shape.patches, block_of(shape.channels, 64),
            block_of(shape.filters, shape.patches <= 64 ? 64 : 32), false};
  }
  const int64_t most = knob_value(choices, KnobType::TILE_SIZE, shape.channels <= 64 ? 24 : 36);
  const int64_t blocks = round_up(blocks_of(shape.patches, most), threads);
  return {blocks_of(shape.patches, blocks), shape.channels, block_of(shape.filters, 64), true};
}

class WinogradKernel final : public Kernel {
 public:
  WinogradKernel(const Program& program, const Nodes& nodes, const Convolution& convolution,
                 const Blocks& blocks, Primitive product, int threads)
      : shape_(convolution),
        blocks_(blocks),
        images_(convolution.first, DataType::FLOAT, convolution.first.dims, threads),
        results_(program, nodes, {&convolution.result}, 1),
        product_(std::move(product)),
        followers_(describe_followers(nodes)),
        threads_(threads) {}

  size_t scratch_bytes() const override {
    return images_.scratch_bytes() + 4 * (kept_floats() + threads_ * own_floats());
  }

  std::string describe() const override {
    return "F(4x4, 3x3) over " + product_.routine() + ", blocks of " +
           to_text({blocks_.patches, blocks_.filters, blocks_.channels}) + followers_ + ", " +
           describe_workers(threads_);
  }

  Outcome<> run(const Call& call) const override {
    const auto* images = static_cast<const float*>(images_.fetch(call, 0, call.scratch));
    auto* kept = reinterpret_cast<float*>(call.scratch + images_.scratch_bytes());
    const auto own_of = [&](int worker) { return kept + kept_floats() + worker * own_floats(); };
    const auto transform = [&](bool is_of_filters, int64_t block, int64_t chunk, float* to) {
      const int64_t channel = chunk * blocks_.channels;
      if (is_of_filters) {
        shape_.transform_filters(call, block * blocks_.filters, blocks_.filters, channel,
                                 blocks_.channels, to);
      } else {
        shape_.transform_inputs(images + channel, block * blocks_.patches, blocks_.patches,
                                blocks_.channels, to, blocks_.patches * blocks_.channels);
      }
    };
    const bool keeps_filters = blocks_.keeps_all_filters;
    const auto kept_block = [&](int64_t block, int64_t chunk) {
      return kept + (block * chunks() + chunk) * block_floats(keeps_filters);
    };
    parallel_tasks(threads_, count(keeps_filters) * chunks(), [&](int64_t task, int) {
      const int64_t block = task / chunks(), chunk = task % chunks();
      transform(keeps_filters, block, chunk, kept_block(block, chunk));
    });

    std::atomic<bool> has_failed = false;
    parallel_tasks(threads_, count(!keeps_filters), [&](int64_t block, int worker) {
      float* points = own_of(worker);
      float* products = points + block_floats(!keeps_filters);
      auto* working = reinterpret_cast<std::byte*>(products + product_floats());
      for (int64_t other = 0; other < count(keeps_filters); ++other) {
        if (chunks() > 1) std::fill_n(products, product_floats(), 0.0F);
        for (int64_t chunk = 0; chunk < chunks(); ++chunk) {
          if (other == 0) transform(!keeps_filters, block, chunk, points);
          const float* patches = keeps_filters ? points : kept_block(other, chunk);
          const float* filters = keeps_filters ? kept_block(other, chunk) : points;
          if (!product_.run({patches, filters, products}, working)) has_failed = true;
        }
        store_outputs(call, products, keeps_filters ? block : other, keeps_filters ? other : block);
      }
    });
    if (has_failed) return run_failure();
    return {};
  }

 private:
  /// Of the blocks of filters, or else of patches.
  int64_t count(bool is_of_filters) const {
    return is_of_filters ? shape_.filters / blocks_.filters
                         : blocks_of(shape_.patches, blocks_.patches);
  }
  int64_t chunks() const { return shape_.channels / blocks_.channels; }
  int64_t block_floats(bool is_of_filters) const {
    return patch_points * blocks_.channels * (is_of_filters ? blocks_.filters : blocks_.patches);
  }
  int64_t product_floats() const { return patch_points * blocks_.patches * blocks_.filters; }
  int64_t kept_floats() const {
    return count(blocks_.keeps_all_filters) * chunks() * block_floats(blocks_.keeps_all_filters);
  }
  int64_t own_floats() const {
    return block_floats(!blocks_.keeps_all_filters) + product_floats() +
           product_.scratch_bytes() / 4;
  }

  void store_outputs(const Call& call, const float* products, int64_t patch_block,
                     int64_t filter_block) const {
    const int64_t filters = blocks_.filters;
    shape_.transform_outputs(
        products, blocks_.patches * filters, patch_block * blocks_.patches, blocks_.patches,
        filters, [&](int64_t row, int64_t rows, const Block& block) {
          results_.store(call, row, rows, filter_block * filters, filters, {&block, 1});
        });
  }

  Patches shape_;
  Blocks blocks_;
  Images images_;
  Results results_;
  Primitive product_;
  std::string followers_;
  int threads_;
};

class WinogradEngine final : public Engine {
 public:
  std::string name() const override { return "onednn_winograd"; }
  bool handles(Op op) const override { return op == Op::CONV_FPROP || op == Op::CONV_DGRAD; }

  Outcome<Claim> claim(const Partition& partition, const Node& node) const override {
    const Convolution convolution(node);
    if (const Outcome<> checked = check_product(node, convolution.factors()); !checked) {
      return checked.error();
    }
    if (const Outcome<> checked = check_patches(convolution); !checked) return checked.error();
    Claim claim = claim_of({&node}, DataType::FLOAT);
    vector::add_followers(partition, {&convolution.result}, claim.nodes);
    // A NaN or an infinity spreads over its whole patch.
    claim.numerical_notes = {NumericalNote::WINOGRAD, NumericalNote::WINOGRAD_TILE_6x6};
    if (!keeps_all_filters(Patches(convolution))) return claim;
    // The patches in a block.
    claim.knobs = {{KnobType::TILE_SIZE, 4, 256, 4}};
    claim.alternatives = {{{KnobType::TILE_SIZE, 12}}, {{KnobType::TILE_SIZE, 96}}};
    return claim;
  }

  BuiltKernel build(const Program& program, const Claim& claim,
                    const KnobChoices& choices) const override {
    const Convolution convolution(*claim.nodes[0]);
    const Patches shape(convolution);
    const int threads = team_for(convolution.multiply_adds());
    const Blocks blocks = choose_blocks(shape, choices, threads);
    const auto stack = [](int64_t rows, int64_t columns) {
      return Layout{DataType::FLOAT, {patch_points, rows, columns}, {rows * columns, columns, 1}};
    };
    Outcome<Primitive> product = Primitive::of({.first = stack(blocks.patches, blocks.channels),
                                                .second = stack(blocks.channels, blocks.filters),
                                                .result = stack(blocks.patches, blocks.filters),
                                                .adds_to_result = blocks.channels < shape.channels},
                                               1);
    if (!product) return product.error();
    return {std::make_unique<WinogradKernel>(program, claim.nodes, convolution, blocks,
                                             std::move(*product), threads)};
  }
};

}  // namespace
}  // namespace winograd

const Engine& winograd_engine() {
  static const winograd::WinogradEngine engine;
  return engine;
}

}  // namespace crosswarp::graph::cpu::onednn
