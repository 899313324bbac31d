// hipBLASLt of ROCm 6.1 to 7, declared by hand. tests/gpu/test_vendor_declarations.py checks it.
#pragma once

#include <cstddef>
#include <cstdint>

// Each returns 0 for success.
#define CROSSWARP_HIPBLASLT_FUNCTIONS(X)                                                          \
  X(hipblasLtCreate, (void**))                                                                    \
  X(hipblasLtMatrixLayoutCreate, (void**, int, uint64_t, uint64_t, int64_t))                      \
  X(hipblasLtMatrixLayoutSetAttribute, (void*, int, const void*, size_t))                         \
  X(hipblasLtMatrixLayoutDestroy, (void*))                                                        \
  X(hipblasLtMatmulDescCreate, (void**, int, int))                                                \
  X(hipblasLtMatmulDescSetAttribute, (void*, int, const void*, size_t))                           \
  X(hipblasLtMatmulDescDestroy, (void*))                                                          \
  X(hipblasLtMatmulPreferenceCreate, (void**))                                                    \
  X(hipblasLtMatmulPreferenceSetAttribute, (void*, int, const void*, size_t))                     \
  X(hipblasLtMatmulPreferenceDestroy, (void*))                                                    \
  X(hipblasLtMatmulAlgoGetHeuristic,                                                              \
    (void*, void*, void*, void*, void*, void*, void*, int, void*, int*))                          \
  X(hipblasLtMatmul,                                                                              \
    (void*, void*, const void*, const void*, void*, const void*, void*, const void*, const void*, \
     void*, void*, void*, const void*, void*, size_t, void*))

#define CROSSWARP_HIPBLASLT_CONSTANTS(X)             \
  X(HIP_R_32F, 0)                                    \
  X(HIP_R_16F, 2)                                    \
  X(HIP_R_16BF, 14)                                  \
  X(HIPBLAS_OP_N, 111)                               \
  X(HIPBLAS_OP_T, 112)                               \
  X(HIPBLAS_COMPUTE_32F, 2)                          \
  X(HIPBLASLT_MATRIX_LAYOUT_BATCH_COUNT, 0)          \
  X(HIPBLASLT_MATRIX_LAYOUT_STRIDED_BATCH_OFFSET, 1) \
  X(HIPBLASLT_MATMUL_DESC_TRANSA, 0)                 \
  X(HIPBLASLT_MATMUL_DESC_TRANSB, 1)                 \
  X(HIPBLASLT_MATMUL_PREF_MAX_WORKSPACE_BYTES, 1)

namespace crosswarp::graph::gpu::libraries {

/// Room for a hipblasLtMatmulHeuristicResult_t of any release. The algorithm comes first in it.
struct HeuristicResult {
  uint64_t words[64];
};

}  // namespace crosswarp::graph::gpu::libraries
