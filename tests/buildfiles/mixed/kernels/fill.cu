#ifdef __FAST_MATH__
#ifdef __CUDA_ARCH__
#error the host option -ffast-math has reached device code
#endif
#elif !defined(__CUDA_ARCH__)
#error the host option -ffast-math is lost
#endif

__device__ int scale(int value);

__global__ void fill_kernel(int* out) { out[threadIdx.x] = scale(threadIdx.x); }

void fill(int* out, int count) { fill_kernel<<<1, count>>>(out); }
