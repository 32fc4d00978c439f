// It is compiled for sm_75 alone, so on other GPUs its library must work without it.
__global__ void only_on_turing(int *number) { *number = 75; }
