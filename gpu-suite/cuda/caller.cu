// Uses a function and a variable of callee.cu. Each library gives the two its own NAMESPACE.
#include "run.cuh"

namespace NAMESPACE {
__device__ int scaled(int value);
extern __device__ int offset;

__global__ void sum_scaled(int *sum) { atomicAdd(sum, scaled(threadIdx.x) + offset); }
} // namespace NAMESPACE

extern "C" int FUNCTION(int threads) {
    return run([=](int *sum) { NAMESPACE::sum_scaled<<<1, threads>>>(sum); });
}
