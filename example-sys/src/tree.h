#pragma once
#include <cuda_runtime_api.h>

#ifdef __cplusplus
extern "C"
#endif
/** Counts the nodes of a full binary tree on the GPU, where each node launches the kernel for its children. */
cudaError_t count_tree_nodes(unsigned depth, unsigned *count);
