//! What NVIDIA ships together: a set of headers, and the packages that install it.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Origin {
    Toolkit,
    /// Ships apart from the toolkit, in one build for each CUDA major.
    AddOn,
    /// The libraries come with the GPU driver; only headers and stubs come with the toolkit.
    Driver,
}

#[derive(Debug)]
pub(crate) struct Product {
    pub name: &'static str,
    pub origin: Origin,
    /// Any one of these marks the product's include directory.
    pub headers: &'static [&'static str],
    /// The header that states the product's own version, and its major, minor and patch macros.
    pub version: Option<(&'static str, [&'static str; 3])>,
    /// The wheel's name without a `-cuNN` suffix, from CUDA 13 on and before it.
    pub wheel: &'static str,
    pub split_wheel: &'static str,
    /// The package's name on conda-forge and, less its version, in NVIDIA's repositories.
    pub package: &'static str,
    /// Where an add-on's wheel unpacks to in `site-packages`.
    pub site_dirs: &'static [&'static str],
    pub linux_only: bool,
}

const fn part(name: &'static str, wheel: &'static str, package: &'static str) -> Product {
    Product {
        name,
        origin: Origin::Toolkit,
        headers: &[],
        version: None,
        wheel,
        split_wheel: wheel,
        package,
        site_dirs: &[],
        linux_only: false,
    }
}

const fn add_on(
    name: &'static str,
    wheel: &'static str,
    package: &'static str,
    dirs: &'static [&str],
) -> Product {
    Product {
        origin: Origin::AddOn,
        site_dirs: dirs,
        ..part(name, wheel, package)
    }
}

impl Product {
    const fn headers(self, headers: &'static [&'static str]) -> Self {
        Self { headers, ..self }
    }

    const fn version(self, header: &'static str, macros: [&'static str; 3]) -> Self {
        Self {
            version: Some((header, macros)),
            ..self
        }
    }

    const fn before_13_in(self, split_wheel: &'static str) -> Self {
        Self {
            split_wheel,
            ..self
        }
    }

    const fn driver(self) -> Self {
        Self {
            origin: Origin::Driver,
            ..self
        }
    }

    const fn linux(self) -> Self {
        Self {
            linux_only: true,
            ..self
        }
    }

    /// Whether the product is numbered like the toolkit. The math libraries and add-ons count on their own.
    pub(crate) fn follows_release(&self) -> bool {
        self.origin != Origin::AddOn
            && self.version.is_none()
            && !matches!(self.name, "cufile" | "cccl")
    }
}

const NVCC: &str = "nvidia-cuda-nvcc";
const RUNTIME: &str = "nvidia-cuda-runtime";
const BY_MAJOR: &[&str] = &["nvidia/cu{major}"];
const CUQUANTUM: &[&str] = &["cuquantum"];
const CUTLASS: &[&str] = &["cutlass_library/source"];

pub(crate) static PRODUCTS: &[Product] = &[
    part("cudart", RUNTIME, "cuda-cudart-dev").headers(&["cuda_runtime.h", "cuda_runtime_api.h"]),
    part("cuda", RUNTIME, "cuda-driver-dev")
        .headers(&["cuda.h"])
        .driver(),
    part("nvml", "nvidia-nvml-dev", "cuda-nvml-dev")
        .headers(&["nvml.h"])
        .driver(),
    part("nvcudla", "nvidia-cudla", "libcudla-dev")
        .driver()
        .linux(),
    part("crt", "nvidia-cuda-crt", "cuda-crt")
        .headers(&["crt/host_config.h", "crt/host_defines.h"])
        .before_13_in(NVCC),
    part("cccl", "nvidia-cuda-cccl", "cuda-cccl").headers(&[
        "cuda/std/version",
        "thrust/version.h",
        "cub/version.cuh",
        "nv/target",
    ]),
    part("culibos", "nvidia-cuda-culibos", "cuda-cudart-dev")
        .before_13_in(RUNTIME)
        .linux(),
    part("nvcc", NVCC, "cuda-nvcc").headers(&["fatbinary_section.h"]),
    part("nvvm", "nvidia-nvvm", "cuda-nvvm")
        .headers(&["nvvm.h"])
        .before_13_in(NVCC),
    part("nvptxcompiler", "nvidia-nvptxcompiler", "cuda-nvcc")
        .headers(&["nvPTXCompiler.h"])
        .before_13_in(NVCC),
    part("nvrtc", "nvidia-cuda-nvrtc", "cuda-nvrtc-dev").headers(&["nvrtc.h"]),
    part("nvjitlink", "nvidia-nvjitlink", "libnvjitlink-dev").headers(&["nvJitLink.h"]),
    part("nvfatbin", "nvidia-nvfatbin", "libnvfatbin-dev").headers(&["nvFatbin.h"]),
    part("nvtx", "nvidia-nvtx", "cuda-nvtx").headers(&["nvtx3/nvToolsExt.h", "nvToolsExt.h"]),
    part("cupti", "nvidia-cuda-cupti", "cuda-cupti-dev").headers(&["cupti.h"]),
    part("profiler", "nvidia-cuda-profiler-api", "cuda-profiler-api")
        .headers(&["cuda_profiler_api.h"]),
    part("cufile", "nvidia-cufile", "libcufile-dev")
        .headers(&["cufile.h"])
        .linux(),
    part("cudla", "nvidia-cudla", "libcudla-dev").headers(&["cudla.h"]),
    part("cuobjdump", "nvidia-cuda-cuobjdump", "cuda-cuobjdump"),
    part("nvdisasm", "nvidia-cuda-nvdisasm", "cuda-nvdisasm"),
    part("cuxxfilt", "nvidia-cuda-cuxxfilt", "cuda-cuxxfilt"),
    part(
        "sanitizer",
        "nvidia-cuda-sanitizer-api",
        "cuda-sanitizer-api",
    ),
    part("nvprune", "", "cuda-nvprune"),
    part("gdb", "", "cuda-gdb"),
    part("nvprof", "", "cuda-nvprof"),
    part("nsight-systems", "", "cuda-nsight-systems"),
    part("nsight-compute", "", "cuda-nsight-compute"),
    part("cublas", "nvidia-cublas", "libcublas-dev")
        .headers(&["cublas.h", "cublas_v2.h", "cublas_api.h", "cublasLt.h"])
        .version(
            "cublas_api.h",
            ["CUBLAS_VER_MAJOR", "CUBLAS_VER_MINOR", "CUBLAS_VER_PATCH"],
        ),
    part("cufft", "nvidia-cufft", "libcufft-dev")
        .headers(&["cufft.h"])
        .version(
            "cufft.h",
            ["CUFFT_VER_MAJOR", "CUFFT_VER_MINOR", "CUFFT_VER_PATCH"],
        ),
    part("curand", "nvidia-curand", "libcurand-dev")
        .headers(&["curand.h", "curand_kernel.h"])
        .version(
            "curand.h",
            ["CURAND_VER_MAJOR", "CURAND_VER_MINOR", "CURAND_VER_PATCH"],
        ),
    part("cusolver", "nvidia-cusolver", "libcusolver-dev")
        .headers(&["cusolverDn.h", "cusolver_common.h"])
        .version(
            "cusolver_common.h",
            [
                "CUSOLVER_VER_MAJOR",
                "CUSOLVER_VER_MINOR",
                "CUSOLVER_VER_PATCH",
            ],
        ),
    part("cusparse", "nvidia-cusparse", "libcusparse-dev")
        .headers(&["cusparse.h"])
        .version(
            "cusparse.h",
            [
                "CUSPARSE_VER_MAJOR",
                "CUSPARSE_VER_MINOR",
                "CUSPARSE_VER_PATCH",
            ],
        ),
    part("npp", "nvidia-npp", "libnpp-dev")
        .headers(&["npp.h", "nppdefs.h"])
        .version("npp.h", ["NPP_VER_MAJOR", "NPP_VER_MINOR", "NPP_VER_PATCH"]),
    part("nvjpeg", "nvidia-nvjpeg", "libnvjpeg-dev")
        .headers(&["nvjpeg.h"])
        .version(
            "nvjpeg.h",
            ["NVJPEG_VER_MAJOR", "NVJPEG_VER_MINOR", "NVJPEG_VER_PATCH"],
        ),
    add_on("cudnn", "nvidia-cudnn", "cudnn", &["nvidia/cudnn"])
        .headers(&["cudnn.h"])
        .version(
            "cudnn_version.h",
            ["CUDNN_MAJOR", "CUDNN_MINOR", "CUDNN_PATCHLEVEL"],
        ),
    add_on("nccl", "nvidia-nccl", "nccl", &["nvidia/nccl"])
        .headers(&["nccl.h"])
        .version("nccl.h", ["NCCL_MAJOR", "NCCL_MINOR", "NCCL_PATCH"])
        .linux(),
    add_on("cutensor", "cutensor", "cutensor", &["cutensor"])
        .headers(&["cutensor.h"])
        .version(
            "cutensor.h",
            ["CUTENSOR_MAJOR", "CUTENSOR_MINOR", "CUTENSOR_PATCH"],
        ),
    add_on(
        "cusparseLt",
        "nvidia-cusparselt",
        "cusparselt",
        &["nvidia/cu{major}", "nvidia/cusparselt", "cusparselt"],
    )
    .headers(&["cusparseLt.h"]),
    add_on("cudss", "nvidia-cudss", "libcudss-dev", BY_MAJOR).headers(&["cudss.h"]),
    add_on("mathdx", "nvidia-libmathdx", "libmathdx-dev", BY_MAJOR).headers(&["libmathdx.h"]),
    add_on(
        "cusolverMp",
        "nvidia-cusolvermp",
        "libcusolvermp-dev",
        BY_MAJOR,
    )
    .headers(&["cusolverMp.h"])
    .linux(),
    add_on(
        "cublasmp",
        "nvidia-cublasmp",
        "libcublasmp-dev",
        &["nvidia/cublasmp/cu{major}"],
    )
    .headers(&["cublasmp.h"])
    .linux(),
    add_on(
        "cufftMp",
        "nvidia-cufftmp",
        "libcufftmp-dev",
        &["nvidia/cufftmp/cu{major}"],
    )
    .headers(&["cufftMp.h"])
    .linux(),
    add_on(
        "nvshmem",
        "nvidia-nvshmem",
        "libnvshmem-dev",
        &["nvidia/nvshmem"],
    )
    .headers(&["nvshmem.h"])
    .linux(),
    add_on("nvpl_fftw", "nvpl-fft", "libnvpl-fft-dev", &["nvpl"])
        .headers(&["nvpl_fftw.h"])
        .linux(),
    add_on("cudensitymat", "cudensitymat", "cudensitymat", CUQUANTUM)
        .headers(&["cudensitymat.h"])
        .linux(),
    add_on("cupauliprop", "cupauliprop", "cupauliprop", CUQUANTUM)
        .headers(&["cupauliprop.h"])
        .linux(),
    add_on("custabilizer", "custabilizer", "custabilizer", CUQUANTUM)
        .headers(&["custabilizer.h"])
        .linux(),
    add_on("custatevec", "custatevec", "custatevec", CUQUANTUM)
        .headers(&["custatevec.h"])
        .linux(),
    add_on("cutensornet", "cutensornet", "cutensornet", CUQUANTUM)
        .headers(&["cutensornet.h"])
        .linux(),
    add_on("cutlass", "nvidia-cutlass", "cutlass", CUTLASS).headers(&["cutlass/cutlass.h"]),
    add_on("cute", "nvidia-cutlass", "cutlass", CUTLASS).headers(&["cute/tensor.hpp"]),
];
