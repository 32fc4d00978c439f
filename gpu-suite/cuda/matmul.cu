// Multiplies square matrices through tiles in shared memory. Arithmetic limits it, not memory.
constexpr int TILE = 16;

extern "C" __global__ void matmul(const float *a, const float *b, float *product, int side) {
    __shared__ float a_tile[TILE][TILE];
    __shared__ float b_tile[TILE][TILE];
    int row = blockIdx.y * TILE + threadIdx.y;
    int column = blockIdx.x * TILE + threadIdx.x;
    float sum = 0;
    for (int start = 0; start < side; start += TILE) {
        a_tile[threadIdx.y][threadIdx.x] = a[row * side + start + threadIdx.x];
        b_tile[threadIdx.y][threadIdx.x] = b[(start + threadIdx.y) * side + column];
        __syncthreads();
        for (int step = 0; step < TILE; ++step) {
            sum += a_tile[threadIdx.y][step] * b_tile[step][threadIdx.x];
        }
        __syncthreads();
    }
    product[row * side + column] = sum;
}
