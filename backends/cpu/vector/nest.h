// The loops over the elements of several arrays at once. Axes are put in the order of one array's
// memory and merged where all the arrays allow; one of them is shared out among the threads.
#pragma once

#include <algorithm>
#include <optional>
#include <vector>

#include "cpu/vector/chain.h"

namespace crosswarp::graph::cpu::vector {

/// The axes longer than 1, from the smallest stride to the largest.
std::vector<size_t> axes_by_stride(const Dims& dims, const Dims& strides);

/// The stride with which `axes`, fastest first, can be walked as one. Nothing if they cannot.
std::optional<int64_t> flat_stride(const Dims& dims, const std::vector<size_t>& axes,
                                   const Dims& strides);

class Nest {
 public:
  /// The two innermost loops, which the caller runs. Each list has an entry for each access.
  struct Plane {
    int64_t rows;
    int64_t columns;
    const int64_t* offsets;
    const int64_t* row_strides;
    const int64_t* column_strides;
  };

  Nest() = default;
  /// `order` has the strides to follow.
  Nest(const Dims& dims, const Dims& order, const std::vector<Access>& accesses);

  /// Cuts it into at most `parts`, given how many elements of work each point stands for. It
  /// avoids cuts after which several parts would add to one element of the accesses `totals`.
  void share(int parts, int64_t weight = 1, const std::vector<int>& totals = {});
  int parts() const { return parts_; }
  /// Whether the parts reach the same elements of an access.
  bool overlaps(int access) const { return parts_ > 1 && axes_[shared_].strides[access] == 0; }

  template <class Body>
  void for_each_plane(int64_t part, const Body& body) const {
    Cursor cursor;
    for (start(part, cursor); !cursor.is_done; advance(cursor)) body(cursor.plane);
  }

  /// Calls `body(offsets)` for each point.
  template <class Body>
  void for_each_point(int64_t part, const Body& body) const {
    for_each_plane(part, [&](const Plane& plane) {
      int64_t offsets[max_offsets];
      for (int64_t row = 0; row < plane.rows; ++row) {
        for (int64_t column = 0; column < plane.columns; ++column) {
          for (size_t i = 0; i < origins_.size(); ++i) {
            offsets[i] =
                plane.offsets[i] + row * plane.row_strides[i] + column * plane.column_strides[i];
          }
          body(offsets);
        }
      }
    });
  }

 private:
  /// Enough for a chain before a norm and one after it.
  static constexpr size_t max_offsets = 2 * max_accesses;
  /// Each axis that is kept at least doubles the volume.
  static constexpr size_t max_axes = 64;

  struct Axis {
    int64_t size;
    Dims strides;  ///< By access.
  };
  struct Cursor {
    Plane plane;
    bool is_done;
    int64_t sizes[max_axes];
    int64_t index[max_axes];
    int64_t offsets[max_offsets];
  };

  void start(int64_t part, Cursor& cursor) const;
  void advance(Cursor& cursor) const;

  std::vector<Axis> axes_;  ///< The columns, the rows, then any others.
  Dims origins_;
  Dims sizes_;  ///< Of the accesses.
  size_t shared_ = 0;
  int parts_ = 1;
};

}  // namespace crosswarp::graph::cpu::vector
