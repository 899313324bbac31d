// 3 by 3 convolution in floats by Winograd's F(4x4, 3x3), with a quarter of the multiplications.
//
// Patches of the image and the filters are each transformed to 36 points. At each point, oneDNN
// multiplies [patches, channels] by [channels, filters]; the 36 products then turn back into 4 by 4
// outputs. The smaller of the two transformed arrays is made whole beforehand. The larger one is
// made a block at a time, by the thread that uses it, so it never leaves the cache.
#include <algorithm>
#include <atomic>
#include <numeric>

#include "cpu/onednn/convolution.h"
#include "cpu/onednn/kernels.h"
#include "cpu/threads.h"

namespace crosswarp::graph::cpu::onednn {
namespace winograd {
namespace {

/// Below these, the transforms cost more than they save.
constexpr int64_t fewest_channels = 32;
constexpr int64_t fewest_patches = 16;

/// A CONV_DGRAD is a CONV_FPROP with the filter turned round, and its two kinds of channel swapped.
struct Shape {
  explicit Shape(const Convolution& convolution)
      : images(convolution.first.dims[0]),
        channels(convolution.first.dims[1]),
        filters(convolution.result.dims[1]),
        in_height(convolution.first.dims[2]),
        in_width(convolution.first.dims[3]),
        height(convolution.result.dims[2]),
        width(convolution.result.dims[3]),
        top(convolution.window.pre_padding[0]),
        left(convolution.window.pre_padding[1]),
        tap_strides(convolution.taps.strides),
        first_tap(convolution.first_tap) {
    if (convolution.node.op == Op::CONV_FPROP) return;
    top = 2 - top;
    left = 2 - left;
    first_tap += 2 * (tap_strides[2] + tap_strides[3]);
    tap_strides = {tap_strides[1], tap_strides[0], -tap_strides[2], -tap_strides[3]};
  }

  int64_t images, channels, filters, in_height, in_width, height, width, top, left;
  Dims tap_strides;
  int64_t first_tap;
  int64_t patches_down = blocks_of(height, patch_outputs);
  int64_t patches_across = blocks_of(width, patch_outputs);
  int64_t patches = images * patches_down * patches_across;
};

bool keeps_all_filters(const Shape& shape) { return shape.filters <= shape.patches; }

/// The sizes of one product. There is one block of channels if all the filters are kept, and else
/// one block of patches.
struct Blocks {
  int64_t patches, channels, filters;
  bool keeps_all_filters;
};

/// A block's points and products should fit in a second-level cache.
Blocks choose_blocks(const Shape& shape, const KnobChoices& choices, int threads) {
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
        filter_(convolution.filter),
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
      is_of_filters ? transform_filters(call, block, channel, to)
                    : transform_patches(images + channel, block, to);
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

  void transform_filters(const Call& call, int64_t block, int64_t first_channel,
                         float* points) const {
    constexpr int64_t channels = max_lanes;
    alignas(64) float taps[9 * channels * 64];
    const Dims& strides = shape_.tap_strides;
    const int64_t tap_floats = channels * blocks_.filters;
    const Matrix first{filter_.type, call[filter_], shape_.first_tap, strides[1], strides[0]};
    for (int64_t channel = 0; channel < blocks_.channels; channel += channels) {
      for (int64_t tap = 0; tap < 9; ++tap) {
        Matrix from = first.from(first_channel + channel, block * blocks_.filters);
        from.offset += tap / 3 * strides[2] + tap % 3 * strides[3];
        copy_matrix(isa_, from, {DataType::FLOAT, taps, tap * tap_floats, blocks_.filters, 1},
                    channels, blocks_.filters);
      }
      kernels_.transform_filter(taps, tap_floats, tap_floats, points + channel * blocks_.filters,
                                blocks_.channels * blocks_.filters);
    }
  }

  void transform_patches(const float* images, int64_t block, float* points) const {
    for (int64_t i = 0; i < blocks_.patches; ++i) {
      const int64_t patch = block * blocks_.patches + i;
      const int64_t image = patch / shape_.patches_across / shape_.patches_down;
      const int64_t top = patch / shape_.patches_across % shape_.patches_down * patch_outputs;
      const int64_t left = patch % shape_.patches_across * patch_outputs;
      const float* pixels[patch_points];
      for (int64_t at = 0; at < patch_points; ++at) {
        const int64_t y = top - shape_.top + at / patch_inputs;
        const int64_t x = left - shape_.left + at % patch_inputs;
        const bool is_inside = image < shape_.images && y >= 0 && y < shape_.in_height && x >= 0 &&
                               x < shape_.in_width;
        const int64_t pixel = (image * shape_.in_height + y) * shape_.in_width + x;
        pixels[at] = is_inside ? images + pixel * shape_.channels : zeros_.data();
      }
      kernels_.transform_input(pixels, blocks_.channels, points + i * blocks_.channels,
                               blocks_.patches * blocks_.channels);
    }
  }

  /// Patches that lie side by side are stored together, as four lines of pixels.
  void store_outputs(const Call& call, const float* products, int64_t patch_block,
                     int64_t filter_block) const {
    constexpr int64_t most_patches = 16;
    alignas(64) float lines[patch_outputs * most_patches * patch_outputs * 64];
    alignas(64) float spare[64];
    const int64_t filters = blocks_.filters;
    const int64_t first = patch_block * blocks_.patches;
    const int64_t end = std::min(first + blocks_.patches, shape_.patches);
    for (int64_t patch = first; patch < end;) {
      const int64_t across = patch % shape_.patches_across;
      const int64_t patches = std::min({most_patches, end - patch, shape_.patches_across - across});
      const int64_t left = across * patch_outputs;
      const int64_t top = patch / shape_.patches_across % shape_.patches_down * patch_outputs;
      const int64_t width = std::min(patches * patch_outputs, shape_.width - left);
      for (int64_t i = 0; i < patches; ++i) {
        float* pixels[patch_outputs * patch_outputs];
        for (int64_t at = 0; at < std::ssize(pixels); ++at) {
          const int64_t x = i * patch_outputs + at % patch_outputs;
          pixels[at] = x < width ? lines + (at / patch_outputs * width + x) * filters : spare;
        }
        kernels_.transform_output(products + (patch + i - first) * filters,
                                  blocks_.patches * filters, filters, pixels);
      }
      const int64_t image = patch / shape_.patches_across / shape_.patches_down;
      const int64_t height = std::min<int64_t>(patch_outputs, shape_.height - top);
      const int64_t together = width == shape_.width ? height : 1;
      for (int64_t y = 0; y < height; y += together) {
        const Block block{lines + y * width * filters, filters};
        results_.store(call, (image * shape_.height + top + y) * shape_.width + left,
                       together * width, filter_block * filters, filters, {&block, 1});
      }
      patch += patches;
    }
  }

  Shape shape_;
  Blocks blocks_;
  const Tensor& filter_;
  Images images_;
  Results results_;
  Primitive product_;
  std::string followers_;
  int threads_;
  std::vector<float> zeros_ = std::vector<float>(shape_.channels);
  Isa isa_ = chosen_isa();
  const Kernels& kernels_ = kernels_for(isa_);
};

Outcome<> check_shape(const Convolution& convolution) {
  const Dims& filter = convolution.filter.dims;
  const Dims ones{1, 1};
  if (filter.size() != 4 || filter[2] != 3 || filter[3] != 3 || convolution.groups != 1 ||
      convolution.window.stride != ones || convolution.window.dilation != ones) {
    return declined("it is not 3 by 3, with one group, stride 1 and dilation 1");
  }
  for (const Tensor* tensor : {&convolution.first, &convolution.second, &convolution.result}) {
    if (!vector::is_real(tensor->type))
      return declined("its types are not FLOAT, HALF or BFLOAT16");
  }
  if (real_working_type(convolution.factors()) != DataType::FLOAT) {
    return declined("this processor multiplies BFLOAT16 faster than floats");
  }
  for (const int64_t channels : {filter[0], filter[1]}) {
    if (channels < fewest_channels || channels % max_lanes != 0) {
      return declined("its channels are not multiples of 16, from 32 up");
    }
  }
  const Shape shape(convolution);
  if (shape.patches < fewest_patches || std::min(shape.height, shape.width) < 3) {
    return declined("its images are too small to gain by it");
  }
  return {};
}

class WinogradEngine final : public Engine {
 public:
  std::string name() const override { return "onednn_winograd"; }
  bool handles(Op op) const override { return op == Op::CONV_FPROP || op == Op::CONV_DGRAD; }

  Outcome<Claim> claim(const Partition& partition, const Node& node) const override {
    const Convolution convolution(node);
    if (const Outcome<> checked = check_product(node, convolution.factors()); !checked) {
      return checked.error();
    }
    if (const Outcome<> checked = check_shape(convolution); !checked) return checked.error();
    Claim claim = claim_of({&node}, DataType::FLOAT);
    vector::add_followers(partition, {&convolution.result}, claim.nodes);
    // A NaN or an infinity spreads over its whole patch.
    claim.numerical_notes = {NumericalNote::WINOGRAD, NumericalNote::WINOGRAD_TILE_6x6};
    if (!keeps_all_filters(Shape(convolution))) return claim;
    // The patches in a block.
    claim.knobs = {{KnobType::TILE_SIZE, 4, 256, 4}};
    claim.alternatives = {{{KnobType::TILE_SIZE, 12}}, {{KnobType::TILE_SIZE, 96}}};
    return claim;
  }

  BuiltKernel build(const Program& program, const Claim& claim,
                    const KnobChoices& choices) const override {
    const Convolution convolution(*claim.nodes[0]);
    const Shape shape(convolution);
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
