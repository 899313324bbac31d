#include "light.h"

#ifdef FACTOR
static DEVICE int scaled(int value) { return value * FACTOR; }
#else
DEVICE int scaled(int value);
#endif

static DEVICE int calls;

static KERNEL void fill(int* values, int place) {
  values[place] = scaled(__builtin_amdgcn_wavefrontsize()) + calls++;
}

#ifndef NAME
#define NAME answer
#endif

/// The wave size times the factor, plus the number of earlier calls.
extern "C" int NAME(int place) {
  int* values = nullptr;
  if (hipMallocManaged(&values, sizeof *values) != hipSuccess) return -1;
  fill<<<1, 1>>>(values, place);
  return hipDeviceSynchronize() == hipSuccess ? values[0] : -2;
}
