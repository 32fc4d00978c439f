# shellcheck shell=bash
# For the tests of the run-time loader, the bindings and Python extensions.

system_packages patchelf

toolkit maturin wheels maturin==1.17.3

# cuBLAS and cuDNN in the two layouts besides CUDA 13's. The JIT build of cuDNN is by far the smaller.
toolkit wheels-12.9-dnn wheels --no-deps nvidia-cuda-runtime-cu12==12.9.79 nvidia-cuda-nvcc-cu12==12.9.86 \
    nvidia-cuda-cccl-cu12==12.9.27 nvidia-cublas-cu12==12.9.1.4 nvidia-cudnn-jit-cu12==9.13.1.26
toolkit conda-12.9-dnn conda_packages cuda-version=12.9 cuda-cudart-{static,dev} cuda-crt-dev_linux-64 libcublas-dev \
    libcudnn-dev=9.10.2
