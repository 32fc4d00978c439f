// It compiles for sm_90a alone, which has the instruction.
#include "../run.cuh"

static __global__ void count(int *threads) {
    asm volatile("wgmma.fence.sync.aligned;");
    atomicAdd(threads, 1);
}

extern "C" int hopper_count() {
    return run([](int *threads) { count<<<1, 128>>>(threads); });
}
