// Concatenation, and the reshapes and slices that cannot be views.
#include "cpu/threads.h"
#include "cpu/vector/engines.h"
#include "cpu/vector/nest.h"
#include "cpu/vector/settings.h"

namespace crosswarp::graph::cpu::vector {
namespace {

class Copies final : public Kernel {
 public:
  Copies(const Node& node, const KnobChoices& choices)
      : settings_(choices), y_(result_of(node)), size_bytes_(size_in_bits(y_.type) / 8) {
    const size_t rank = y_.dims.size();
    Access to = access_of(y_, rank);
    if (node.op == Op::CONCATENATE) {
      const int64_t axis = node.integer("axis");
      for (size_t i = 0; i < node.inputs.size(); ++i) {
        const Tensor& x = *node.input("IN_" + std::to_string(i));
        add(x.dims, access_of(x, rank), to);
        to.origin += x.dims[axis] * y_.strides[axis];
      }
      return;
    }
    // In a reshape, each element keeps its offset.
    const Tensor& x = *node.input("X");
    Access from = node.op == Op::SLICE ? access_of(x, rank) : to;
    from.at = x.slot;
    for (size_t axis = 0; node.op == Op::SLICE && axis < rank; ++axis) {
      from.origin += node.list("starts")[axis] * x.strides[axis];
    }
    add(y_.dims, from, to);
  }

  std::string describe() const override { return "bit for bit, " + describe_workers(workers_); }

  Outcome<> run(const Call& call) const override {
    parallel_for(workers_, workers_, [&](int64_t begin, int64_t end, int) {
      for (const Piece& piece : pieces_) {
        for (int64_t part = begin; part < std::min<int64_t>(end, piece.nest.parts()); ++part) {
          piece.nest.for_each_plane(part, [&](const Nest::Plane& plane) {
            copy(plane, static_cast<const char*>(call.data[piece.slot]),
                 static_cast<char*>(call[y_]));
          });
        }
      }
    });
    return {};
  }

 private:
  struct Piece {
    int64_t slot;
    Nest nest;
  };

  void add(const Dims& dims, const Access& from, const Access& to) {
    Nest nest(dims, y_.strides, {from, to});
    nest.share(settings_.workers(0.05 * size_bytes_ * volume(y_.dims)));
    workers_ = std::max(workers_, nest.parts());
    pieces_.push_back({from.at, std::move(nest)});
  }

  void copy(const Nest::Plane& plane, const char* from, char* to) const {
    // A transposition goes in narrow bands, to use all of each cache line.
    const int64_t width = plane.column_strides[0] > 1 && plane.rows > 1 ? 64 : plane.columns;
    for (int64_t column = 0; column < plane.columns; column += width) {
      for (int64_t row = 0; row < plane.rows; ++row) {
        const auto bytes = [&](int i) {
          return size_bytes_ *
                 (plane.offsets[i] + row * plane.row_strides[i] + column * plane.column_strides[i]);
        };
        copy_run(size_bytes_, from + bytes(0), plane.column_strides[0], to + bytes(1),
                 plane.column_strides[1], std::min(width, plane.columns - column));
      }
    }
  }

  Settings settings_;
  const Tensor& y_;
  int size_bytes_;
  int workers_ = 1;
  std::vector<Piece> pieces_;
};

}  // namespace

Outcome<Claim> claim_copy(const Partition&, const Node& node) {
  if (auto checked = check_layouts(node); !checked) return checked.error();
  const DataType type = result_of(node).type;
  if (size_in_bits(type) < 8) return declined("its elements are smaller than a byte");
  for (const auto& [port, input] : node.inputs) {
    if (input->type != type) return declined("it converts from one type to another");
  }
  return threaded_claim({&node});
}

std::unique_ptr<Kernel> build_copy(const Program&, const Nodes& nodes, const KnobChoices& choices) {
  return std::make_unique<Copies>(*nodes[0], choices);
}

}  // namespace crosswarp::graph::cpu::vector
