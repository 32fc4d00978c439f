// Tells which stream a launch goes to when it names none.
#include <cuda_runtime.h>

static __global__ void nothing() {}

// Launches while this thread's own stream is being captured, and gives the number of captured
// launches or a negated status. The runtime refuses a launch on the legacy stream at such a time.
extern "C" int FUNCTION() {
    // This loads the kernel, which must not happen during the capture.
    nothing<<<1, 1>>>();
    cudaError_t status = cudaDeviceSynchronize();
    if (status == cudaSuccess) {
        status = cudaStreamBeginCapture(cudaStreamPerThread, cudaStreamCaptureModeRelaxed);
    }
    if (status == cudaSuccess) {
        nothing<<<1, 1>>>();
        status = cudaGetLastError();
    }
    cudaGraph_t graph = nullptr;
    size_t launches = 0;
    if (status == cudaSuccess) status = cudaStreamEndCapture(cudaStreamPerThread, &graph);
    if (status == cudaSuccess) status = cudaGraphGetNodes(graph, nullptr, &launches);
    return status == cudaSuccess ? static_cast<int>(launches) : -status;
}
