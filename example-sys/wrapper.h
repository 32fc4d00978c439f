#include <cuda_runtime_api.h>
#include <nvrtc.h>

#include "src/tree.h"
