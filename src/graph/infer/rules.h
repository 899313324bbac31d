// The rule of each operation. It gets a node that has its signature's ports and attributes, sound
// inputs, and a type for each tensor. It checks that they fit each other, and gives the outputs the
// dims and strides that they lack.
#pragma once

#include "graph/infer/ports.h"

namespace crosswarp::graph::rules {

/// Checks the node against `signature_of` its operation, and fills in default attributes.
void check_signature(Node& node);

/// Puts each node after those that it reads from, and otherwise keeps their order.
void sort_nodes(std::vector<Node>& nodes);

/// Whether a port has vectors, such as INT8x4. The rules know none, so they get a stand-in for such
/// a node, whose dims count lanes; `adopt_layouts` then brings back what they inferred.
bool has_vectors(const Node& node);
Node without_vectors(const Node& node);
void adopt_layouts(Node& node, const Node& stand_in);

void pointwise(Node& node);
void reduction(const Node& node);
void matmul(const Node& node);
void moe_grouped_matmul(const Node& node);

void convolution(const Node& node);
void resample(const Node& node);

/// A norm's scale, bias, epsilon and incoming gradient may leave their layouts to be inferred. This
/// comes before the inputs are checked.
void complete_norm_inputs(const Node& node);
void norm_forward(const Node& node);
void norm_backward(const Node& node);
void genstats(const Node& node);
void bn_finalize(const Node& node);

void reshape(const Node& node);
void slice(Node& node);
void concatenate(Node& node);
void rng(const Node& node);
void block_scale_quantize(Node& node);
void block_scale_dequantize(const Node& node);

/// Forward or backward. Returns the dims of the scores, [B,Hq,Sq,Skv].
Dims attention(Node& node);

}  // namespace crosswarp::graph::rules
