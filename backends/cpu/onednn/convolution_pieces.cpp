// CONV_FPROP and CONV_DGRAD. Unless oneDNN can do it all in one call, the result is cut into
// pieces: a few images, or a band of one image's rows. A thread takes a piece from its input to the
// end of the pointwise nodes, within its own cache. With too few pieces for that, the threads share
// each.
#include <algorithm>
#include <atomic>

#include "cpu/onednn/convolution.h"
#include "cpu/threads.h"

namespace crosswarp::graph::cpu::onednn {
namespace piecing {
namespace {

/// Of a piece's sums, or of its copy of the input.
constexpr int64_t usual_piece_elements = int64_t{96} * 1024;

int64_t pixels_in(const Dims& dims) { return volume(dims) / dims[0] / dims[1]; }

/// Pieces of one shape share a primitive. Rows are the first spatial axis.
struct PieceShape {
  int64_t images, input_rows, rows, pre_padding, post_padding;
  bool operator==(const PieceShape&) const = default;
};

struct Piece {
  int64_t image, input_row, row;
  size_t shape;
};

struct Cut {
  std::vector<PieceShape> shapes;
  std::vector<Piece> pieces;

  void add(int64_t image, int64_t input_row, int64_t row, const PieceShape& shape) {
    const size_t index = std::ranges::find(shapes, shape) - shapes.begin();
    if (index == shapes.size()) shapes.push_back(shape);
    pieces.push_back({image, input_row, row, index});
  }
};

Cut cut_into_pieces(const Convolution& convolution, int64_t most_pixels) {
  const Dims& dims = convolution.result.dims;
  const Window& window = convolution.window;
  const int64_t input_rows = convolution.first.dims[2];
  const int64_t pre = window.pre_padding[0], post = window.post_padding[0];
  const int64_t reach = (convolution.filter.dims[2] - 1) * window.dilation[0] + 1;
  const auto even_share = [](int64_t total, int64_t most) {
    return blocks_of(total, blocks_of(total, std::max<int64_t>(most, 1)));
  };
  Cut cut;
  // A band that lay wholly in the padding would have no input.
  if (most_pixels >= pixels_in(dims) || convolution.node.op != Op::CONV_FPROP ||
      std::max(pre, post) >= reach) {
    const int64_t images = even_share(dims[0], most_pixels / pixels_in(dims));
    for (int64_t image = 0; image < dims[0]; image += images) {
      cut.add(image, 0, 0, {std::min(images, dims[0] - image), input_rows, dims[2], pre, post});
    }
    return cut;
  }
  // Bands that reach into the padding each need a primitive, so they must be few.
  const int64_t least = blocks_of(std::max(pre, post), window.stride[0]);
  const int64_t band =
      even_share(dims[2], std::max(most_pixels * dims[2] / pixels_in(dims), least));
  for (int64_t image = 0; image < dims[0]; ++image) {
    for (int64_t row = 0; row < dims[2]; row += band) {
      const int64_t rows = std::min(band, dims[2] - row);
      const int64_t low = row * window.stride[0] - pre;
      const int64_t high = low + (rows - 1) * window.stride[0] + reach;
      const int64_t begin = std::max<int64_t>(low, 0), end = std::min(high, input_rows);
      cut.add(image, begin, row, {1, end - begin, rows, begin - low, high - end});
    }
  }
  return cut;
}

int64_t usual_pixels(const Convolution& convolution, DataType type, bool writes_directly,
                     int threads) {
  const Tensor& input = convolution.first;
  const Dims& dims = convolution.result.dims;
  const int64_t pixels = dims[0] * pixels_in(dims);
  const int64_t inputs_per_pixel = blocks_of(volume(input.dims), pixels);
  const bool reads_directly = Images(input, type, input.dims, 1).scratch_bytes() == 0;
  if (reads_directly && writes_directly) return pixels;
  const int64_t fitting =
      usual_piece_elements / std::max(dims[1], reads_directly ? 1 : inputs_per_pixel);
  // Each piece reads the whole filter, which takes this many pixels to pay for.
  const int64_t least = type == DataType::FLOAT ? 64 : 128;
  return std::max(least, threads == 1 ? fitting : std::min(fitting, pixels / 4 / threads));
}

/// What runs the pieces of one shape.
struct Routine {
  Images input;
  Primitive product;
  size_t filter;
  int64_t pixels;
};

class ImageKernel final : public Kernel {
 public:
  ImageKernel(const Program& program, const Nodes& nodes, DataType type, std::vector<Piece> pieces,
              int workers, int team)
      : convolution_(*nodes[0]),
        type_(type),
        pieces_(std::move(pieces)),
        workers_(workers),
        team_(team),
        followers_(describe_followers(nodes)) {
    if (!convolution_.is_written_directly(nodes, type)) {
      results_.emplace(program, nodes, std::vector{&convolution_.result}, 1);
    }
  }

  Outcome<> add_routine(const PieceShape& shape) {
    const auto piece_of = [&](Dims dims, int64_t rows) {
      dims[0] = shape.images;
      dims[2] = rows;
      return dims;
    };
    const Tensor& first = convolution_.first;
    Images input(first, type_ == DataType::INT8 ? first.type : type_,
                 piece_of(first.dims, shape.input_rows), team_);
    const Dims dims = piece_of(convolution_.result.dims, shape.rows);
    Product product{convolution_.node.op,
                    input.layout(),
                    {type_, convolution_.grouped_taps().dims},
                    channels_last(results_ ? DataType::FLOAT : convolution_.result.type, dims),
                    convolution_.window};
    product.window.pre_padding[0] = shape.pre_padding;
    product.window.post_padding[0] = shape.post_padding;
    Outcome<Primitive> primitive = convolution_primitive(product, team_);
    if (!primitive) return primitive.error();
    const Outcome<size_t> filter = filter_in(primitive->format(1));
    if (!filter) return filter.error();

    if (results_)
      sums_bytes_ = std::max<size_t>(sums_bytes_, packed_bytes(DataType::FLOAT, volume(dims)));
    input_bytes_ = std::max(input_bytes_, input.scratch_bytes());
    working_bytes_ = std::max(working_bytes_, primitive->scratch_bytes());
    routines_.push_back({std::move(input), std::move(*primitive), *filter, volume(dims) / dims[1]});
    return {};
  }

  size_t scratch_bytes() const override { return filter_offsets_.back() + workers_ * own_bytes(); }

  std::string describe() const override {
    return routines_[0].product.routine() + " in " + std::string(name_of(type_)) + ", " +
           (pieces_.size() == 1 ? "one call" : std::to_string(pieces_.size()) + " pieces") +
           followers_ + ", " + describe_workers(workers_ * team_);
  }

  Outcome<> run(const Call& call) const override {
    for (size_t i = 0; i < filters_.size(); ++i) {
      if (!filters_[i].run(call, call.scratch + filter_offsets_[i])) return run_failure();
    }
    std::atomic<bool> has_failed = false;
    parallel_tasks(workers_, std::ssize(pieces_), [&](int64_t piece, int worker) {
      std::byte* own = call.scratch + filter_offsets_.back() + worker * own_bytes();
      if (!run_piece(call, pieces_[piece], own)) has_failed = true;
    });
    if (has_failed) return run_failure();
    return {};
  }

 private:
  size_t own_bytes() const { return sums_bytes_ + input_bytes_ + working_bytes_; }

  Outcome<size_t> filter_in(const Format& format) {
    for (size_t i = 0; i < filters_.size(); ++i) {
      if (is_same(filters_[i].format(), format)) return i;
    }
    const bool is_large = volume(convolution_.filter.dims) > usual_piece_elements / 2;
    Outcome<FilterMove> filter =
        FilterMove::make(convolution_, type_, format, is_large ? workers_ * team_ : 1);
    if (!filter) return filter.error();
    filter_offsets_.push_back(filter_offsets_.back() + filter->scratch_bytes());
    filters_.push_back(std::move(*filter));
    return filters_.size() - 1;
  }

  bool run_piece(const Call& call, const Piece& piece, std::byte* sums) const {
    const Routine& routine = routines_[piece.shape];
    const Dims& strides = convolution_.first.strides;
    const void* input = routine.input.fetch(
        call, piece.image * strides[0] + piece.input_row * strides[2], sums + sums_bytes_);
    const Tensor& result = convolution_.result;
    const int64_t channels = result.dims[1];
    const int64_t pixel =
        (piece.image * result.dims[2] + piece.row) * (pixels_in(result.dims) / result.dims[2]);
    void* to = results_ ? sums : Matrix{result.type, call[result], pixel * channels}.address();
    if (!routine.product.run({input, call.scratch + filter_offsets_[routine.filter], to},
                             sums + sums_bytes_ + input_bytes_)) {
      return false;
    }
    if (!results_) return true;
    const Results& results = *results_;
    parallel_for(team_, routine.pixels, [&](int64_t begin, int64_t end, int) {
      const Block block{reinterpret_cast<float*>(sums) + begin * channels, channels};
      results.store(call, pixel + begin, end - begin, 0, channels, {&block, 1});
    });
    return true;
  }

  Convolution convolution_;
  DataType type_;
  std::vector<Piece> pieces_;
  /// The threads that take pieces in turn, and those that share each piece. One of the two is 1.
  int workers_, team_;
  std::string followers_;
  std::optional<Results> results_;
  std::vector<Routine> routines_;
  std::vector<FilterMove> filters_;
  std::vector<size_t> filter_offsets_{0};
  size_t sums_bytes_ = 0, input_bytes_ = 0, working_bytes_ = 0;
};

}  // namespace
}  // namespace piecing

BuiltKernel build_image_kernel(const Program& program, const Nodes& nodes, DataType type,
                               std::optional<int64_t> piece_pixels, int threads) {
  using namespace piecing;
  const Convolution convolution(*nodes[0]);
  const Dims& dims = convolution.result.dims;
  const int64_t pixels = volume(dims) / dims[1];
  const int64_t most_pixels = largest_operand_elements /
                              std::max(dims[1], blocks_of(volume(convolution.first.dims), pixels));
  const DataType input_type = type == DataType::INT8 ? convolution.first.type : type;
  const int64_t wanted = piece_pixels.value_or(
      usual_pixels(convolution, input_type, convolution.is_written_directly(nodes, type), threads));
  Cut cut = cut_into_pieces(convolution, std::min(wanted, most_pixels));

  const int64_t count = std::ssize(cut.pieces);
  const bool is_shared = count < int64_t{3} * threads && count % threads != 0;
  if (is_shared) cut = cut_into_pieces(convolution, most_pixels);
  auto kernel = std::make_unique<ImageKernel>(program, nodes, type, std::move(cut.pieces),
                                              is_shared ? 1 : threads, is_shared ? threads : 1);
  for (const PieceShape& shape : cut.shapes) {
    if (const Outcome<> added = kernel->add_routine(shape); !added) return added.error();
  }
  return {std::move(kernel)};
}

}  // namespace crosswarp::graph::cpu::onednn
