// Where the rows of attention's tensors lie: strided, ragged or paged. Offsets and page numbers
// come from the caller's buffers unchecked, so they are clamped to what the tensor spans.
#pragma once

#include "tensor.h"

namespace cw::attention {

/// Stands for a tensor that is not in use.
struct NoRows {
  static constexpr bool is_present = false;
  static constexpr int length_limit = 0;
  CROSSWARP_DEVICE NoRows(const Arguments&, int, int) {}
};

/// One batch of the tensor X, [B,H,S,D]. `Group` query heads share each of its heads. With
/// `IsFull`, every batch has all S rows. `Starts` holds ragged offsets, and `Table` is the Rows of
/// a page table.
template <class X, int Group, bool IsFull, class Starts = Absent, class Table = NoRows>
class Rows {
 public:
  using Element = typename X::Element;
  static constexpr bool is_present = true;
  static constexpr bool is_ragged = Starts::is_present;
  static constexpr bool is_paged = Table::is_present;
  static constexpr Index row_stride = X::stride(2);
  static constexpr int group = Group;
  static constexpr int heads = X::dim(1);
  static constexpr int length_limit = X::dim(2);
  static constexpr int width = X::dim(3);

  CROSSWARP_DEVICE Rows(const Arguments& a, int batch, int length)
      : a_(a), table_(a, batch, (length + length_limit - 1) / length_limit), length_(length) {
    if constexpr (is_ragged) {
      const i64 room =
          i64{X::dim(0) - 1} * X::stride(0) + i64{length_limit - length} * X::stride(2);
      start_ = clamp<i64>(Starts::load_at(a, batch * Starts::stride(0))[0], 0, room);
    } else if constexpr (!is_paged) {
      start_ = batch * X::stride(0);
    }
  }

  /// Whether tiles of `lines` rows, with `pack` heads side by side, never pass the length.
  static CROSSWARP_DEVICE constexpr bool is_divided_by(int lines, int pack) {
    return IsFull && i64{length_limit} * pack % lines == 0;
  }
  /// Whether a row is made of whole pieces of `count` contiguous elements.
  static CROSSWARP_DEVICE constexpr bool has_pieces_of(int count) {
    return X::stride(3) == 1 && width % count == 0;
  }
  /// Whether those of 16 bytes are aligned, given `is_start_aligned`.
  static CROSSWARP_DEVICE constexpr bool has_aligned_pieces() {
    constexpr int count = 16 / sizeof(Element);
    return has_pieces_of(count) && X::alignment >= 16 && multiple(count) == count;
  }
  CROSSWARP_DEVICE bool is_start_aligned(int count) const {
    return !is_ragged || (start_ & (count - 1)) == 0;
  }

  CROSSWARP_DEVICE int length() const { return length_; }
  /// Rows past the length are written as padding, unless the tensor is ragged and has none.
  CROSSWARP_DEVICE bool has_row(int row) const {
    return row < (is_ragged ? length_ : length_limit);
  }

  /// `head` is a query's. A pool is asked only while the length is not 0.
  CROSSWARP_DEVICE Index offset(int head, int row) const {
    const Index in_batch = static_cast<Index>(static_cast<u32>(head) / Group) * X::stride(1);
    if constexpr (is_paged) {
      const u32 key = smaller(row, length_ - 1);
      const Index page = clamp<Index>(table_.get(0, key / length_limit, 0), 0, X::dim(0) - 1);
      return page * X::stride(0) + in_batch + static_cast<Index>(key % length_limit) * X::stride(2);
    } else {
      return start_ + in_batch + row * X::stride(2);
    }
  }
  CROSSWARP_DEVICE const Element* address(int head, int row, int column) const {
    return X::data(a_) + (offset(head, row) + column * X::stride(3));
  }

  CROSSWARP_DEVICE ValueOf<Element> get(int head, int row, int column) const {
    return value_of(X::load_at(a_, offset(head, row) + column * X::stride(3))[0]);
  }
  template <class Value>
  CROSSWARP_DEVICE void put(int head, int row, int column, Value value) const {
    X::store_at(a_, offset(head, row) + column * X::stride(3), repeat<1>(convert<Element>(value)));
  }

  // These take N columns from a multiple of N, and stop at the width. `Reach` bounds the columns.

  template <int N, int Reach>
  CROSSWARP_DEVICE Vector<Element, N> load(int head, int row, int column) const {
    const Index at = offset(head, row) + column * X::stride(3);
    Vector<Element, N> all{};
    if constexpr (has_pieces_of(N)) {
      if (Reach > width && column >= width) return all;
      if (CROSSWARP_AMD || is_start_aligned(N))
        return X::template load_at<N, known_multiple(N)>(a_, at);
      return X::template load_at<N, 1>(a_, at);
    } else {
      CROSSWARP_UNROLL
      for (int k = 0; k < N; ++k) {
        if (column + k < width) all[k] = X::load_at(a_, at + k * X::stride(3))[0];
      }
      return all;
    }
  }

  template <int Reach, int N>
  CROSSWARP_DEVICE void store(int head, int row, int column, const Vector<Element, N>& all) const {
    const Index at = offset(head, row) + column * X::stride(3);
    if constexpr (has_pieces_of(N)) {
      if (Reach > width && column >= width) return;
      if (CROSSWARP_AMD || is_start_aligned(N)) {
        X::template store_at<known_multiple(N)>(a_, at, all);
      } else {
        X::template store_at<1>(a_, at, all);
      }
    } else {
      CROSSWARP_UNROLL
      for (int k = 0; k < N; ++k) {
        if (column + k < width) X::store_at(a_, at + k * X::stride(3), repeat<1>(all[k]));
      }
    }
  }

 private:
  /// The largest power of two, up to `count`, that divides each row's distance from the start.
  static CROSSWARP_DEVICE constexpr int multiple(int count) {
    const Index bits = count | (is_ragged ? 0 : X::stride(0)) | X::stride(1) | X::stride(2);
    return static_cast<int>(bits & -bits);
  }
  /// AMD needs no alignment, so there a ragged start is not looked at.
  static CROSSWARP_DEVICE constexpr int known_multiple(int count) {
    return CROSSWARP_AMD && is_ragged ? 1 : multiple(count);
  }

  const Arguments& a_;
  Table table_;
  int length_;
  Index start_ = 0;
};

}  // namespace cw::attention
