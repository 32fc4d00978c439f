// Counts the nodes of a full tree in which each node launches the kernel for its children.
// Several libraries compile this file, each with its own FUNCTION and CHILDREN.
#include "run.cuh"

static __global__ void visit(int depth, int *count) {
    atomicAdd(count, 1);
    if (depth > 0) {
        visit<<<1, CHILDREN>>>(depth - 1, count);
    }
}

extern "C" int FUNCTION(int depth) {
    return run([=](int *count) { visit<<<1, 1>>>(depth, count); });
}
