#include "api.h"

/// Unlike HIP's own, this one keeps the left side as it is.
inline void operator+=(float4&, float4) {}

float4 plus_nothing(float4 value) {
  value += value;
  return value;
}
