// Convolution and its gradients. oneDNN gets images with channels last, and the filter in a layout
// of its own choice, which is filled anew on each run. Unless it can write the result itself, the
// batch goes through in slabs whose sums stay in the cache for the pointwise nodes.
#include "cpu/onednn/convolution.h"

#include <algorithm>

#include "cpu/threads.h"

namespace crosswarp::graph::cpu::onednn {

Convolution::Convolution(const Node& convolution)
    : node(convolution),
      first(*node.input(node.op == Op::CONV_FPROP ? "X" : "DY")),
      second(*node.input(node.op == Op::CONV_WGRAD ? "X" : "W")),
      result(vector::result_of(node)),
      filter(node.op == Op::CONV_WGRAD ? result : second),
      groups((node.op == Op::CONV_DGRAD ? result : *node.input("X")).dims[1] / filter.dims[1]),
      window{node.list("stride"), node.list("dilation"), node.list("pre_padding"),
             node.list("post_padding")},
      taps(layout_of(filter)) {
  if (node.choice<ConvolutionMode>("mode") != ConvolutionMode::CONVOLUTION) return;
  for (size_t axis = 2; axis < taps.dims.size(); ++axis) {
    first_tap += (taps.dims[axis] - 1) * taps.strides[axis];
    taps.strides[axis] = -taps.strides[axis];
  }
}

Factors Convolution::factors() const {
  if (node.op == Op::CONV_WGRAD) return {first, second, volume(first.dims) / first.dims[1]};
  const int64_t results = node.op == Op::CONV_FPROP ? filter.dims[0] : filter.dims[1] * groups;
  return {first, second, volume(filter.dims) / results};
}

double Convolution::multiply_adds() const {
  const Tensor& output = node.op == Op::CONV_FPROP ? result : first;
  return static_cast<double>(volume(output.dims)) * volume(filter.dims) / filter.dims[0];
}

Layout channels_last(DataType type, const Dims& dims, size_t channel_axis) {
  Layout layout{type, dims, Dims(dims.size(), 1)};
  int64_t stride = dims[channel_axis];
  for (size_t axis = dims.size(); axis-- > 0;) {
    if (axis != channel_axis) layout.strides[axis] = std::exchange(stride, stride * dims[axis]);
  }
  return layout;
}

Images::Images(const Tensor& tensor, DataType type, int64_t count, int threads) : tensor_(tensor) {
  Layout given = layout_of(tensor);
  given.dims[0] = count;
  layout_ = channels_last(type, given.dims);
  if (tensor.type != type || !has_strides(given, layout_.strides)) {
    copy_.emplace(given, layout_, threads);
  }
}

const void* Images::fetch(const Call& call, int64_t first_image, std::byte* scratch) const {
  const int64_t offset = first_image * tensor_.strides[0];
  if (!copy_) return Matrix{tensor_.type, call[tensor_], offset}.address();
  copy_->run(call[tensor_], offset, scratch);
  return scratch;
}

namespace convolving {
namespace {

/// oneDNN works with sizes in 32 bits.
constexpr int64_t largest_window_setting = 1 << 16;
constexpr int64_t largest_slab_elements = INT32_MAX / 4;
/// Of one thread's sums: about half of a second-level cache.
constexpr int64_t slab_bytes_per_thread = int64_t{768} * 1024;

Layout grouped_taps(const Convolution& convolution) {
  Layout layout = convolution.taps;
  if (convolution.groups == 1) return layout;
  layout.dims[0] /= convolution.groups;
  layout.strides.insert(layout.strides.begin(), layout.dims[0] * layout.strides[0]);
  layout.dims.insert(layout.dims.begin(), convolution.groups);
  return layout;
}

/// Moves the filter to oneDNN's layout, or its gradient from there. What oneDNN's reorder cannot
/// reach goes by way of a packed copy.
class FilterMove {
 public:
  static Outcome<FilterMove> make(const Convolution& convolution, DataType type,
                                  const Format& format, int threads) {
    FilterMove move(convolution);
    const auto reorder = [&](const Layout& plain) {
      return move.is_gradient_ ? Primitive::reorder(format, format_of(plain), threads)
                               : Primitive::reorder(format_of(plain), format, threads);
    };
    const Layout given = grouped_taps(convolution);
    const bool is_packed =
        span_bytes(convolution.filter) * 8 == volume(given.dims) * size_in_bits(given.type);
    const bool is_direct =
        is_packed && (given.type == type || (move.is_gradient_ && vector::is_real(given.type)));
    Outcome<Primitive> primitive = reorder(is_direct ? given : Layout{});
    if (!primitive || primitive->is_slow()) {
      const Layout packed = channels_last(type, given.dims, convolution.groups == 1 ? 1 : 2);
      move.copy_.emplace(move.is_gradient_ ? packed : given, move.is_gradient_ ? given : packed,
                         threads);
      move.copy_bytes_ = packed_bytes(type, volume(given.dims));
      primitive = reorder(packed);
    }
    if (!primitive) return primitive.error();
    move.reorder_ = std::move(*primitive);
    return move;
  }

  size_t scratch_bytes() const { return copy_bytes_ + reorder_.scratch_bytes(); }

  bool run(const Call& call, std::byte* reordered, std::byte* scratch) const {
    void* plain = copy_ ? scratch : call[*filter_];
    if (!is_gradient_) {
      if (copy_) copy_->run(call[*filter_], first_tap_, plain);
      return reorder_.run({plain, reordered}, scratch + copy_bytes_);
    }
    if (!reorder_.run({reordered, plain}, scratch + copy_bytes_)) return false;
    if (copy_) copy_->run(plain, 0, call[*filter_], first_tap_);
    return true;
  }

 private:
  explicit FilterMove(const Convolution& convolution)
      : filter_(&convolution.filter),
        first_tap_(convolution.first_tap),
        is_gradient_(convolution.node.op == Op::CONV_WGRAD) {}

  const Tensor* filter_;
  int64_t first_tap_;
  bool is_gradient_;
  std::optional<Copy> copy_;
  size_t copy_bytes_ = 0;
  Primitive reorder_;
};

/// How one kernel is to run.
struct Setup {
  DataType type;
  int64_t slab_images;
  bool writes_directly;
  int threads;
};

/// The parts of a kernel, and of its scratch.
struct Parts {
  Primitive product;
  FilterMove filter;
  size_t filter_bytes;
  size_t working_bytes() const { return std::max(product.scratch_bytes(), filter.scratch_bytes()); }
};

Outcome<Parts> make_parts(const Convolution& convolution, Product product, const Setup& setup) {
  const bool is_wgrad = convolution.node.op == Op::CONV_WGRAD;
  const DataType filter_type = is_wgrad ? DataType::FLOAT : setup.type;
  Layout& taps = is_wgrad ? product.result : product.second;
  taps = {filter_type, grouped_taps(convolution).dims};
  product.op = convolution.node.op;
  product.window = convolution.window;
  Outcome<Primitive> primitive = Primitive::of(product, setup.threads);
  if (!primitive) return primitive.error();
  if (primitive->is_slow() && setup.type != DataType::FLOAT) {
    return declined("oneDNN has only its plain loops for it");
  }
  const Format format = primitive->format(is_wgrad ? 2 : 1);
  Outcome<FilterMove> filter = FilterMove::make(convolution, filter_type, format, setup.threads);
  if (!filter) return filter.error();
  return Parts{std::move(*primitive), std::move(*filter), padded_to_64(size_bytes(format))};
}

std::string describe_routine(const Parts& parts, const Setup& setup) {
  return parts.product.routine() + " in " + std::string(name_of(setup.type));
}

/// CONV_FPROP and CONV_DGRAD.
class ImageKernel final : public Kernel {
 public:
  ImageKernel(const Program& program, const Nodes& nodes, const Setup& setup, Images images,
              Parts parts)
      : setup_(setup),
        result_(vector::result_of(*nodes[0])),
        images_(std::move(images)),
        parts_(std::move(parts)),
        followers_(describe_followers(nodes)) {
    if (setup.writes_directly) return;
    results_.emplace(program, nodes, std::vector<const Tensor*>{&result_}, 1);
    sums_bytes_ = packed_bytes(DataType::FLOAT, setup.slab_images * pixels_ * channels_);
  }

  size_t scratch_bytes() const override {
    return parts_.filter_bytes + images_.scratch_bytes() + sums_bytes_ + parts_.working_bytes();
  }

  std::string describe() const override {
    const std::string slabs = setup_.slab_images == result_.dims[0]
                                  ? ", one call"
                                  : ", images by " + std::to_string(setup_.slab_images);
    return describe_routine(parts_, setup_) + slabs + followers_ + ", " +
           describe_workers(setup_.threads);
  }

  Outcome<> run(const Call& call) const override {
    std::byte* filter = call.scratch;
    std::byte* images = filter + parts_.filter_bytes;
    std::byte* sums = images + images_.scratch_bytes();
    std::byte* working = sums + sums_bytes_;
    if (!parts_.filter.run(call, filter, working)) return run_failure();
    for (int64_t done = 0; done < result_.dims[0]; done += setup_.slab_images) {
      // A last slab that would be short overlaps the one before it instead.
      const int64_t first = std::min(done, result_.dims[0] - setup_.slab_images);
      void* to = results_
                     ? sums
                     : Matrix{result_.type, call[result_], first * result_.strides[0]}.address();
      if (!parts_.product.run({images_.fetch(call, first, images), filter, to}, working)) {
        return run_failure();
      }
      if (!results_) continue;
      const Results& results = *results_;
      const float* fresh = reinterpret_cast<float*>(sums) + (done - first) * pixels_ * channels_;
      parallel_for(setup_.threads, (first + setup_.slab_images - done) * pixels_,
                   [&](int64_t begin, int64_t end, int) {
                     const Block block{fresh + begin * channels_, channels_};
                     results.store(call, done * pixels_ + begin, end - begin, 0, channels_,
                                   {&block, 1});
                   });
    }
    return {};
  }

 private:
  Setup setup_;
  const Tensor& result_;
  int64_t channels_ = result_.dims[1];
  int64_t pixels_ = volume(result_.dims) / result_.dims[0] / channels_;
  Images images_;
  Parts parts_;
  std::optional<Results> results_;
  size_t sums_bytes_ = 0;
  std::string followers_;
};

/// CONV_WGRAD.
class FilterKernel final : public Kernel {
 public:
  FilterKernel(const Setup& setup, Images losses, Images images, Parts parts)
      : setup_(setup),
        losses_(std::move(losses)),
        images_(std::move(images)),
        parts_(std::move(parts)) {}

  size_t scratch_bytes() const override {
    return parts_.filter_bytes + losses_.scratch_bytes() + images_.scratch_bytes() +
           parts_.working_bytes();
  }
  std::string describe() const override {
    return describe_routine(parts_, setup_) + ", " + describe_workers(setup_.threads);
  }

  Outcome<> run(const Call& call) const override {
    std::byte* filter = call.scratch;
    std::byte* losses = filter + parts_.filter_bytes;
    std::byte* images = losses + losses_.scratch_bytes();
    std::byte* working = images + images_.scratch_bytes();
    const bool has_run =
        parts_.product.run({losses_.fetch(call, 0, losses), images_.fetch(call, 0, images), filter},
                           working) &&
        parts_.filter.run(call, filter, working);
    return has_run ? Outcome<>() : run_failure();
  }

 private:
  Setup setup_;
  Images losses_, images_;
  Parts parts_;
};

int64_t image_elements(const Convolution& convolution) {
  const Tensor& other =
      convolution.node.op == Op::CONV_WGRAD ? convolution.second : convolution.result;
  return std::max(volume(convolution.first.dims), volume(other.dims)) / other.dims[0];
}

DataType type_for(const Convolution& convolution) {
  const DataType type = working_type(convolution.factors());
  const bool has_no_gradients = type == DataType::INT8 && convolution.node.op != Op::CONV_FPROP;
  return has_no_gradients ? real_working_type(convolution.factors()) : type;
}

bool writes_directly(const Convolution& convolution, const Nodes& nodes, DataType type) {
  const Tensor& result = convolution.result;
  return nodes.size() == 1 && is_written_directly(result.type, type) &&
         has_strides(layout_of(result), channels_last(type, result.dims).strides);
}

int64_t usual_slab_images(const Convolution& convolution, const Setup& setup) {
  const int64_t batch = convolution.first.dims[0];
  const bool reads_directly = Images(convolution.first, setup.type, batch, 1).scratch_bytes() == 0;
  // Each slab reads the whole filter again.
  const int64_t elements =
      setup.writes_directly && reads_directly
          ? largest_slab_elements
          : std::max(setup.threads * slab_bytes_per_thread / 4, volume(convolution.filter.dims));
  const int64_t slabs =
      blocks_of(batch, std::max<int64_t>(1, elements / image_elements(convolution)));
  // Slabs of a size that divides the batch do nothing twice.
  const int64_t images = blocks_of(batch, slabs);
  for (int64_t fewer = images; 3 * fewer >= 2 * images; --fewer) {
    if (batch % fewer == 0) return fewer;
  }
  return images;
}

BuiltKernel build_kernel(const Program& program, const Nodes& nodes, const KnobChoices& choices,
                         DataType type, int threads) {
  const Convolution convolution(*nodes[0]);
  Setup setup{type, convolution.first.dims[0], writes_directly(convolution, nodes, type), threads};
  if (convolution.node.op == Op::CONV_WGRAD) {
    Images losses(convolution.first, type, setup.slab_images, threads);
    Images images(convolution.second, type, setup.slab_images, threads);
    Outcome<Parts> parts =
        make_parts(convolution, {.first = losses.layout(), .second = images.layout()}, setup);
    if (!parts) return parts.error();
    return {std::make_unique<FilterKernel>(setup, std::move(losses), std::move(images),
                                           std::move(*parts))};
  }
  setup.slab_images =
      knob_value(choices, KnobType::TILE_SIZE, usual_slab_images(convolution, setup));
  Images images(convolution.first, type == DataType::INT8 ? convolution.first.type : type,
                setup.slab_images, threads);
  Dims dims = convolution.result.dims;
  dims[0] = setup.slab_images;
  const DataType sum_type = setup.writes_directly ? convolution.result.type : DataType::FLOAT;
  Outcome<Parts> parts = make_parts(
      convolution, {.first = images.layout(), .result = channels_last(sum_type, dims)}, setup);
  if (!parts) return parts.error();
  return {
      std::make_unique<ImageKernel>(program, nodes, setup, std::move(images), std::move(*parts))};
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
  if (std::max(image_elements(convolution), volume(convolution.filter.dims)) >
      largest_slab_elements) {
    return declined("one image, or the filter, has 2^29 elements or more");
  }
  return {};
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
    if (needs_integer_sums(partition.program(), claim.nodes, factors)) {
      claim.nodes = {&node};
      if (type == DataType::INT8 && writes_directly(convolution, claim.nodes, type)) return claim;
      return lacks_integer_sums();
    }

    // KERNEL_CFG 1 converts the factors to floats. TILE_SIZE is the images in a slab.
    claim.knobs.push_back({KnobType::KERNEL_CFG, 0, type == DataType::FLOAT ? 0 : 1, 1});
    if (type != DataType::FLOAT) claim.alternatives.push_back({{KnobType::KERNEL_CFG, 1}});
    const int64_t most_images =
        std::min(convolution.first.dims[0], largest_slab_elements / image_elements(convolution));
    if (node.op != Op::CONV_WGRAD && most_images > 1) {
      claim.knobs.push_back({KnobType::TILE_SIZE, 1, most_images, 1});
      claim.alternatives.push_back({{KnobType::TILE_SIZE, 1}});
      claim.alternatives.push_back({{KnobType::TILE_SIZE, most_images}});
    }
    return claim;
  }

  BuiltKernel build(const Program& program, const Claim& claim,
                    const KnobChoices& choices) const override {
    const Convolution convolution(*claim.nodes[0]);
    const bool wants_floats = knob_value(choices, KnobType::KERNEL_CFG, 0) == 1;
    const DataType type = wants_floats ? DataType::FLOAT : type_for(convolution);
    const bool may_use_floats =
        type != DataType::FLOAT && !needs_integer_sums(program, claim.nodes, convolution.factors());
    return fitted_to_team(
        team_for(convolution.multiply_adds()), [=, &program, nodes = claim.nodes](int threads) {
          BuiltKernel kernel = build_kernel(program, nodes, choices, type, threads);
          if (kernel || !may_use_floats) return kernel;
          return build_kernel(program, nodes, choices, DataType::FLOAT, threads);
        });
  }
};

}  // namespace
}  // namespace convolving

const Engine& convolution_engine() {
  static const convolving::ConvolutionEngine engine;
  return engine;
}

}  // namespace crosswarp::graph::cpu::onednn
