#pragma once
#include <cuda_runtime.h>

struct Job {
  char tag;
  float4 weights;
  cudaMemcpyKind kind;
  cudaDeviceProp properties;
  dim3 block;
};

/// The sum over each warp of its threads' scaled indices, and what the kernel saw of `job`.
cudaError_t launch(Job job, cudaStream_t stream, int* sums, const char** file);

float4 plus_nothing(float4 value);

bool unported_unit_agrees(cudaStream_t stream, size_t job_bytes);
