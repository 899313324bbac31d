// Elementwise nodes as device code. Each function appends a struct to the source and gives its
// name. Its members take indices, and N neighbours along an axis, as the accessors of
// kernels/tensor.h do. Give exactly as many indices as the tensor has axes.
#pragma once

#include <string>

#include "gpu/source/fusion.h"
#include "gpu/source/source.h"

namespace crosswarp::graph::gpu {

/// What stands in for writing `result`, an output of the claim's anchor, with or without followers:
///
///   E::put(a, {b, m, n}, value);
///   E::template put<4, 2>(a, {b, m, n}, values);
///
/// It takes float, double, i32 or i64, rounds as `result`'s type demands, runs the followers, and
/// stores all that escapes. Call it once for each element. "Absent" for null.
std::string add_epilogue(Source& source, const Program& program, const Nodes& claim,
                         const Tensor* result);

/// What stands in for reading `input`, with or without leaders. It has `Element`, `Value`, `get`,
/// `load` and `take`. "Absent" for null.
std::string add_prologue(Source& source, const Program& program, const Nodes& claim,
                         const Tensor* input);

/// Where these are false, the two above give the tensor's own accessor, with all of its members. A
/// result that nothing reads has an epilogue, which does nothing.
bool has_epilogue(const Program& program, const Nodes& claim, const Tensor& result);
bool has_prologue(const Program& program, const Nodes& claim, const Tensor& input);

/// An attention node's callbacks, or "Absent". Scores are float, or double if the node computes so.
/// The indices must be in range, as the callback may read tensors with them.
///
///   score = M::apply(a, {b, h, i, j}, score);
///   scores = M::template apply<4, 3>(a, {b, h, i, j}, scores);
std::string add_score_mod(Source& source, const Node& attention);
/// `score` is what `score_mod` was given there, as this callback may read that one's tensors.
///
///   ds = B::apply(a, {b, h, i, j}, ds, score);
std::string add_score_mod_bprop(Source& source, const Node& attention);

}  // namespace crosswarp::graph::gpu
