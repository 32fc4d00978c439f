// It does not compile below sm_80, which added the reduction.
#include "../run.cuh"

static __global__ void count(int *threads) { *threads = __reduce_add_sync(~0u, 1) + BONUS; }

extern "C" int ampere_count() {
    return run([](int *threads) { count<<<1, 32>>>(threads); });
}
