#include "tree.h"

__global__ void visit(unsigned depth, unsigned *count) {
    atomicAdd(count, 1);
    if (depth > 0) {
        visit<<<1, 2>>>(depth - 1, count);
    }
}

extern "C" cudaError_t count_tree_nodes(unsigned depth, unsigned *count) {
    unsigned *on_device = nullptr;
    cudaError_t status = cudaMalloc(&on_device, sizeof *count);
    if (status == cudaSuccess) status = cudaMemset(on_device, 0, sizeof *count);
    if (status == cudaSuccess) {
        visit<<<1, 1>>>(depth, on_device);
        status = cudaGetLastError();
    }
    if (status == cudaSuccess) status = cudaMemcpy(count, on_device, sizeof *count, cudaMemcpyDeviceToHost);
    cudaFree(on_device);
    return status;
}
