// Winograd's F(4x4, 3x3) with filters that are transformed once. A task is a block of patches times
// one strip of filters, at each of the 36 points.
#include "cpu/onednn/patches.h"
#include "cpu/onednn/tiles.h"
#include "cpu/packed/products.h"
#include "cpu/packed/shares.h"
#include "cpu/packed/weights.h"
#include "cpu/threads.h"

namespace crosswarp::graph::cpu::packed {
namespace {

using onednn::patch_points;

class PatchKernel final : public Kernel {
 public:
  PatchKernel(const Program& program, const Nodes& nodes, const onednn::Convolution& convolution)
      : patches_(convolution),
        threads_(onednn::team_for(convolution.multiply_adds())),
        images_(convolution.first, DataType::FLOAT, convolution.first.dims, threads_),
        outlet_(program, nodes, 1) {
    constexpr int64_t short_block = 24, tall_block = 60;
    const int64_t budget = onednn::panel_budget_bytes() / 4;
    const int64_t most =
        strips() * strip_floats() <= budget
            ? short_block
            : std::clamp(budget / (patch_points * patches_.channels), short_block, tall_block);
    blocks_ = count_blocks(patches_.patches, most, strips(), threads_);
    block_patches_ = onednn::blocks_of(patches_.patches, blocks_);
    const Dims form{width_, patches_.filters, patches_.channels, patches_.first_tap};
    // One more strip is never touched, and keeps the addresses that are fetched ahead inside.
    weights_ =
        Weights::of(convolution.filter, "points" + to_text(form) + to_text(patches_.tap_strides),
                    4 * (strips() + 1) * strip_floats());
  }

  size_t scratch_bytes() const override {
    return images_.scratch_bytes() + 4 * own_floats() * threads_;
  }

  std::string describe() const override {
    return "F(4x4, 3x3) with filters transformed once, blocks of " +
           std::to_string(block_patches_) + " patches" + outlet_.describe() + ", " +
           describe_workers(threads_);
  }

  Outcome<> run(const Call& call) const override {
    const float* filters = weights_->get([&](float* to) {
      parallel_tasks(threads_, strips(), [&](int64_t strip, int) {
        patches_.transform_filters(call, strip * width_, width_, 0, patches_.channels,
                                   to + strip * strip_floats());
      });
    });
    const auto* images = static_cast<const float*>(images_.fetch(call, 0, call.scratch));
    auto* scratch = reinterpret_cast<float*>(call.scratch + images_.scratch_bytes());
    parallel_shares(threads_, blocks_ * strips(), [&](Shares::Taker tasks, int worker) {
      float* points = scratch + worker * own_floats();
      float* products = points + patch_points * point_stride(patches_.channels);
      for (int64_t task = 0, held = -1; (task = tasks.next()) >= 0;) {
        const int64_t block = task / strips(), strip = task % strips();
        const int64_t first = start_of_part(block, blocks_, patches_.patches);
        const int64_t count = start_of_part(block + 1, blocks_, patches_.patches) - first;
        if (std::exchange(held, block) != block) {
          patches_.transform_inputs(images, first, count, patches_.channels, points,
                                    point_stride(patches_.channels));
        }
        multiply(points, count, filters + strip * strip_floats(), products);
        patches_.transform_outputs(products, point_stride(width_), first, count, width_,
                                   [&](int64_t row, int64_t rows, const onednn::Block& sums) {
                                     outlet_.store(call, {row, rows, strip * width_, width_}, sums);
                                   });
      }
    });
    return {};
  }

 private:
  int64_t strips() const { return patches_.filters / width_; }
  int64_t strip_floats() const { return patch_points * patches_.channels * width_; }
  /// An odd number of cache lines, so that the points of a patch fall in different sets.
  int64_t point_stride(int64_t columns) const {
    return (block_patches_ * columns / max_lanes | 1) * max_lanes;
  }
  int64_t own_floats() const {
    return patch_points * (point_stride(patches_.channels) + point_stride(width_));
  }

  void multiply(const float* points, int64_t count, const float* filters, float* products) const {
    const int64_t channels = patches_.channels;
    const auto nothing = [](int64_t, int64_t) {};
    for (int64_t point = 0; point < patch_points; ++point) {
      const float* strip = filters + point * channels * width_;
      multiply_groups(
          multiplier_,
          {points + point * point_stride(channels), channels, strip, channels,
           products + point * point_stride(width_), width_, false, strip + channels * width_},
          count, nothing, nothing);
    }
  }

  const Multiplier& multiplier_ = kernels_for(chosen_isa()).floats;
  int64_t width_ = multiplier_.strip_columns;
  onednn::Patches patches_;
  int threads_;
  onednn::Images images_;
  Outlet outlet_;
  std::shared_ptr<Weights> weights_;
  int64_t blocks_ = 1, block_patches_ = 1;
};

}  // namespace

std::unique_ptr<Kernel> build_winograd(const Program& program, const Nodes& nodes) {
  return std::make_unique<PatchKernel>(program, nodes, onednn::Convolution(*nodes[0]));
}

}  // namespace crosswarp::graph::cpu::packed
