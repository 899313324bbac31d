// Arithmetic on dims and strides that are within the limits below.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "crosswarp/graph/ir.h"

namespace crosswarp::graph::rules {

inline constexpr size_t max_rank = 8;
/// Of a tensor's elements, and of the distance between two. Sizes in bits then fit int64_t.
inline constexpr int64_t max_elements = int64_t{1} << 46;
inline constexpr int64_t max_lanes = 32;

/// The axes, fastest first.
using AxisOrder = std::vector<size_t>;

AxisOrder row_major_order(size_t rank);
/// Axis 1, then the last axis down to axis 2, then axis 0.
AxisOrder channels_last_order(size_t rank);
/// Of two axes with one stride, the earlier counts as the faster, as in the cuDNN frontend.
AxisOrder axis_order_of(const Tensor& tensor);

Dims packed_strides(const Dims& dims, const AxisOrder& order);

/// False only if each axis steps over all that the faster ones cover. A ragged tensor's batch
/// stride is not in use, and so does not count.
bool may_overlap(const Tensor& tensor);

/// Whether the two have their elements at the same offsets, in whatever order.
bool cover_same_memory(const Tensor& a, const Tensor& b);

/// As in numpy: the last axes are aligned, and a dim of 1 stretches.
bool broadcasts_to(const Dims& from, const Dims& to);

constexpr int64_t blocks_of(int64_t size, int64_t block) { return (size + block - 1) / block; }

}  // namespace crosswarp::graph::rules
