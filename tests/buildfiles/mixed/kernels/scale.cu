// Another unit's kernel calls this, so device code must be linked.
__device__ int scale(int value) { return value * FACTOR; }
