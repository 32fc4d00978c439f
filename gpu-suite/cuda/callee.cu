namespace NAMESPACE {
__device__ int offset = 5;

__device__ int scaled(int value) { return 3 * value; }
} // namespace NAMESPACE
