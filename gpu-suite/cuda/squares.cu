// It includes nothing, so that NVRTC compiles it too.
extern "C" __global__ void squares(unsigned *numbers) {
    unsigned index = blockIdx.x * blockDim.x + threadIdx.x;
    numbers[index] = index * index;
}
