// What the rules of all operations say about a node's ports. Each function does nothing where its
// port is not in use, and rejects the node where the tensor is not as it should be.
#pragma once

#include <cstdint>
#include <initializer_list>
#include <string_view>

#include "graph/infer/layouts.h"
#include "graph/infer/rejection.h"

namespace crosswarp::graph::rules {

/// Of an input or an output; null if there is none.
Tensor* tensor_at(const Node& node, std::string_view port);

/// The tensor's dims are set, and within the limits. `port` is only for the message.
void check_dims(const Node& node, std::string_view port, const Tensor& tensor);
/// So are its strides, and its other properties are sound.
void check_tensor(const Node& node, std::string_view port, const Tensor& tensor);

/// The tensor at a port that is always in use, which has from `least` to `most` axes.
const Tensor& with_rank(const Node& node, std::string_view port, size_t least, size_t most,
                        std::string_view meaning);

/// `meaning` says where the dims come from, such as "those of X".
void expect_dims(const Node& node, std::string_view port, const Dims& dims,
                 std::string_view meaning);
/// The same, but any of its dims may be 1.
void expect_broadcast(const Node& node, std::string_view port, const Dims& dims,
                      std::string_view meaning);
void expect_scalar(const Node& node, std::string_view port);
void expect_type(const Node& node, std::string_view port, std::initializer_list<DataType> types);

/// `port` must be in use, because of `cause`.
void require_port(const Node& node, std::string_view port, std::string_view cause);
/// Either all of these are in use, or none.
void require_together(const Node& node, std::initializer_list<std::string_view> ports);
/// The user must have set the dims of this output.
Tensor& with_given_dims(const Node& node, std::string_view port);

/// Gives an output the dims and the packed strides that it lacks, and checks dims that it has.
void produce(const Node& node, std::string_view port, const Dims& dims, const AxisOrder& order,
             std::string_view meaning);
/// The same with the dims and strides of an input, or row-major ones if its elements overlap.
void produce_like(const Node& node, std::string_view port, const Tensor& model);

/// An integer attribute, which must lie in the range.
int64_t integer_in(const Node& node, std::string_view name, int64_t least, int64_t most);
/// A list attribute of `count` entries, from `least` to 2^31 - 1.
const Dims& list_of(const Node& node, std::string_view name, size_t count, int64_t least);
/// The attribute "axis". A negative one counts from the end, and is stored as a positive one.
size_t settle_axis(Node& node, size_t rank);

}  // namespace crosswarp::graph::rules
