// The reference's operations, one family to a file. Those that return an outcome check values that
// they read from buffers, before they write anything.
#pragma once

#include "graph/reference/arrays.h"

namespace crosswarp::graph::reference {

void run_pointwise(const Operands& operands);
void run_reduction(const Operands& operands);

Outcome<> run_matmul(const Operands& operands);
Outcome<> run_moe_grouped_matmul(const Operands& operands);

/// The forward pass, or either gradient.
void run_convolution(const Operands& operands);

void run_genstats(const Operands& operands);
void run_norm(const Operands& operands);
void run_batchnorm_inference(const Operands& operands);
void run_norm_backward(const Operands& operands);
Outcome<> run_bn_finalize(const Operands& operands);
void run_dbn_weight(const Operands& operands);

void run_reshape(const Operands& operands);
void run_slice(const Operands& operands);
void run_concatenate(const Operands& operands);

void run_resample(const Operands& operands);
void run_rng(const Operands& operands);

void run_quantize(const Operands& operands);
void run_dequantize(const Operands& operands);

Outcome<> run_attention(const Operands& operands);
Outcome<> run_attention_backward(const Operands& operands);

}  // namespace crosswarp::graph::reference
