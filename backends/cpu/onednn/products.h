// What the engines of matrix products and convolutions have in common.
#pragma once

#include <functional>
#include <memory>

#include "cpu/onednn/copy.h"
#include "cpu/onednn/results.h"

namespace crosswarp::graph::cpu::onednn {

const Engine& matmul_engine();
const Engine& moe_engine();
const Engine& winograd_engine();
const Engine& convolution_engine();

using BuiltKernel = Outcome<std::unique_ptr<Kernel>>;

/// A node's two factors, and how many of their products each element of its result sums.
struct Factors {
  const Tensor& first;
  const Tensor& second;
  int64_t depth;
};

/// Declines unless sums in floats, or in 32-bit integers, serve the node.
Outcome<> check_product(const Node& node, const Factors& factors);

/// The fastest of BFLOAT16 and FLOAT that holds every value of both factors.
DataType real_working_type(const Factors& factors);
/// That, or HALF or INT8 where oneDNN multiplies the factors as they are. With INT8, the first may
/// be UINT8.
DataType working_type(const Factors& factors);

/// Of integer factors: no sum of their products is larger in magnitude.
double largest_sum(const Factors& factors);
/// Whether the node's own result is stored, and is an integer that a float could miss. oneDNN's own
/// integer sums are no help, as some of its routines pass them through floats.
bool needs_integer_sums(const Program& program, const Nodes& nodes, const Factors& factors);
Failure lacks_integer_sums();

/// Whether oneDNN can write this type itself, from products in the working type.
bool is_written_directly(DataType result, DataType working);

/// A claim with the notes that are true of oneDNN's products in this type.
Claim claim_of(Nodes nodes, DataType working);

/// The failure of a run that finds `value` at this position of an input.
Failure bad_entry(const Node& node, std::string_view port, int64_t value, int64_t position,
                  const std::string& rule);

int64_t knob_value(const KnobChoices& choices, KnobType knob, int64_t usual);

/// 1, or the whole team: GCC's OpenMP ends the threads that a smaller one leaves out.
int team_for(double multiply_adds);

/// For kernels whose primitives start their own threads, and so must get as many as they were made
/// for. Where fewer are to be had, as after a fork or inside a parallel region, the result builds
/// and runs a second kernel.
BuiltKernel fitted_to_team(int threads, std::function<BuiltKernel(int threads)> build);

}  // namespace crosswarp::graph::cpu::onednn
