// It gets the settings of the whole library, and none of another file's.
#include "../run.cuh"

#ifdef BONUS
#error "the macro of ampere.cu reached this file"
#endif

static __global__ void count(int *threads) { atomicAdd(threads, 1); }

extern "C" int everywhere_count() {
    return run([](int *threads) { count<<<1, 32>>>(threads); });
}

extern "C" int gpu_capability() {
    cudaDeviceProp gpu = {};
    cudaGetDeviceProperties(&gpu, 0);
    return 10 * gpu.major + gpu.minor;
}
