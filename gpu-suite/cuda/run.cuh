#pragma once
#include <cuda_runtime.h>

// Calls `launch` with one zeroed number on the GPU. Gives the number afterwards, or the negated
// status of the first call that failed.
template <typename Launch> static int run(Launch launch) {
    int *number = nullptr;
    int result = 0;
    cudaError_t status = cudaMalloc(&number, sizeof result);
    if (status == cudaSuccess) status = cudaMemset(number, 0, sizeof result);
    if (status == cudaSuccess) {
        launch(number);
        status = cudaGetLastError();
    }
    if (status == cudaSuccess) status = cudaDeviceSynchronize();
    if (status == cudaSuccess) {
        status = cudaMemcpy(&result, number, sizeof result, cudaMemcpyDeviceToHost);
    }
    cudaFree(number);
    return status == cudaSuccess ? result : -status;
}
