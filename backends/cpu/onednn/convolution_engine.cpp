// The engine of convolution and its gradients, and the kernel of CONV_WGRAD.
#include <algorithm>
#include <bit>

#include "cpu/onednn/convolution.h"
#include "cpu/threads.h"

namespace crosswarp::graph::cpu::onednn {
namespace convolving {
namespace {

constexpr int64_t largest_window_setting = 1 << 16;

class FilterKernel final : public Kernel {
 public:
  FilterKernel(Images losses, Images images, Primitive product, FilterMove filter, int threads)
      : losses_(std::move(losses)),
        images_(std::move(images)),
        product_(std::move(product)),
        filter_(std::move(filter)),
        threads_(threads) {}

  size_t scratch_bytes() const override {
    return filter_.scratch_bytes() + losses_.scratch_bytes() + images_.scratch_bytes() +
           product_.scratch_bytes();
  }
  std::string describe() const override {
    return product_.routine() + " in " + std::string(name_of(images_.layout().type)) + ", " +
           describe_workers(threads_);
  }

  Outcome<> run(const Call& call) const override {
    std::byte* losses = call.scratch + filter_.scratch_bytes();
    std::byte* images = losses + losses_.scratch_bytes();
    if (!product_.run(
            {losses_.fetch(call, 0, losses), images_.fetch(call, 0, images), call.scratch},
            images + images_.scratch_bytes()) ||
        !filter_.run(call, call.scratch)) {
      return run_failure();
    }
    return {};
  }

 private:
  Images losses_, images_;
  Primitive product_;
  FilterMove filter_;
  int threads_;
};

BuiltKernel build_filter_kernel(const Convolution& convolution, DataType type, int threads) {
  Images losses(convolution.first, type, convolution.first.dims, threads);
  Images images(convolution.second, type, convolution.second.dims, threads);
  const Layout gradient{DataType::FLOAT, convolution.grouped_taps().dims};
  Outcome<Primitive> product = convolution_primitive(
      {Op::CONV_WGRAD, losses.layout(), images.layout(), gradient, convolution.window}, threads);
  if (!product) return product.error();
  Outcome<FilterMove> filter =
      FilterMove::make(convolution, gradient.type, product->format(2), threads);
  if (!filter) return filter.error();
  return {std::make_unique<FilterKernel>(std::move(losses), std::move(images), std::move(*product),
                                         std::move(*filter), threads)};
}

/// Of a CONV_WGRAD: whether some tap of the filter only ever lies on padding.
bool has_idle_tap(const Convolution& convolution) {
  const Window& window = convolution.window;
  for (size_t axis = 0; axis < window.stride.size(); ++axis) {
    for (int64_t tap = 0; tap < convolution.filter.dims[axis + 2]; ++tap) {
      const int64_t start = tap * window.dilation[axis] - window.pre_padding[axis];
      const int64_t steps = blocks_of(std::max<int64_t>(-start, 0), window.stride[axis]);
      if (steps >= convolution.first.dims[axis + 2] ||
          start + steps * window.stride[axis] >= convolution.second.dims[axis + 2]) {
        return true;
      }
    }
  }
  return false;
}

DataType type_for(const Convolution& convolution) {
  const Op op = convolution.node.op;
  // In 16 bits, oneDNN 3.2 sums memory that it has not written for such taps.
  if (op == Op::CONV_WGRAD && has_idle_tap(convolution)) return DataType::FLOAT;
  const DataType type = working_type(convolution.factors());
  const bool has_no_gradients = type == DataType::INT8 && op != Op::CONV_FPROP;
  return has_no_gradients ? real_working_type(convolution.factors()) : type;
}

Outcome<> check_sizes(const Convolution& convolution) {
  const Window& window = convolution.window;
  if (window.stride.size() > 3) return declined("it has more than 3 spatial axes");
  for (const Dims* list :
       {&window.stride, &window.dilation, &window.pre_padding, &window.post_padding}) {
    if (std::ranges::max(*list) > largest_window_setting) {
      return declined("a stride, dilation or padding is over 65536");
    }
  }
  for (const Tensor* tensor : {&convolution.first, &convolution.second, &convolution.result}) {
    const int64_t images = tensor == &convolution.filter ? 1 : tensor->dims[0];
    if (volume(tensor->dims) / images > largest_operand_elements) {
      return declined("one image, or the filter, has 2^29 elements or more");
    }
  }
  return {};
}

/// KERNEL_CFG 1 converts the factors to floats. TILE_SIZE is the base-2 logarithm of a piece's
/// pixels.
void add_knobs(const Convolution& convolution, DataType type, Claim& claim) {
  claim.knobs.push_back({KnobType::KERNEL_CFG, 0, type == DataType::FLOAT ? 0 : 1, 1});
  if (type != DataType::FLOAT) claim.alternatives.push_back({{KnobType::KERNEL_CFG, 1}});
  const Dims& dims = convolution.result.dims;
  const int64_t whole = std::bit_width(static_cast<uint64_t>(volume(dims) / dims[1] - 1));
  if (convolution.node.op == Op::CONV_WGRAD || whole <= 4) return;
  const int64_t least = std::max<int64_t>(4, whole - 16);
  claim.knobs.push_back({KnobType::TILE_SIZE, least, whole, 1});
  claim.alternatives.push_back({{KnobType::TILE_SIZE, whole}});
  claim.alternatives.push_back({{KnobType::TILE_SIZE, std::max(least, whole - 3)}});
}

class ConvolutionEngine final : public Engine {
 public:
  std::string name() const override { return "onednn_convolution"; }
  bool handles(Op op) const override {
    return op == Op::CONV_FPROP || op == Op::CONV_DGRAD || op == Op::CONV_WGRAD;
  }

  Outcome<Claim> claim(const Partition& partition, const Node& node) const override {
    const Convolution convolution(node);
    const Factors factors = convolution.factors();
    if (const Outcome<> checked = check_product(node, factors); !checked) return checked.error();
    if (const Outcome<> checked = check_sizes(convolution); !checked) return checked.error();
    const DataType type = type_for(convolution);
    Claim claim = claim_of({&node}, type);
    if (node.op != Op::CONV_WGRAD) {
      vector::add_followers(partition, {&convolution.result}, claim.nodes);
    }
    if (needs_integer_sums(partition.program(), claim.nodes, factors)) return lacks_integer_sums();
    add_knobs(convolution, type, claim);
    return claim;
  }

  BuiltKernel build(const Program& program, const Claim& claim,
                    const KnobChoices& choices) const override {
    const Convolution convolution(*claim.nodes[0]);
    const bool wants_floats = knob_value(choices, KnobType::KERNEL_CFG, 0) == 1;
    std::vector types{wants_floats ? DataType::FLOAT : type_for(convolution)};
    if (types[0] != DataType::FLOAT) types.push_back(DataType::FLOAT);
    std::optional<int64_t> pixels;
    if (choices.contains(KnobType::TILE_SIZE))
      pixels = int64_t{1} << choices.at(KnobType::TILE_SIZE);

    const auto build_for = [=, &program, nodes = claim.nodes](int threads) {
      BuiltKernel kernel;
      for (const DataType type : types) {
        kernel = convolution.node.op == Op::CONV_WGRAD
                     ? build_filter_kernel(convolution, type, threads)
                     : build_image_kernel(program, nodes, type, pixels, threads);
        if (kernel) break;
      }
      return kernel;
    };
    return fitted_to_team(team_for(convolution.multiply_adds()), build_for);
  }
};

}  // namespace
}  // namespace convolving

const Engine& convolution_engine() {
  static const convolving::ConvolutionEngine engine;
  return engine;
}

}  // namespace crosswarp::graph::cpu::onednn
