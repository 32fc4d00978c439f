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
pub(crate) struct VersionMacros {
    pub header: &'static str,
    /// The major, the minor and the patch.
    pub macros: [&'static str; 3],
}

#[derive(Debug)]
pub(crate) struct Product {
    pub name: &'static str,
    pub origin: Origin,
    /// Any one of these marks the product's include directory.
    pub headers: &'static [&'static str],
    /// Further include directories, from the parent of the first.
    pub more_include_dirs: &'static [&'static str],
    /// Where the product states a version of its own.
    pub version: Option<VersionMacros>,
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
        more_include_dirs: &[],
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
            version: Some(VersionMacros { header, macros }),
            ..self
        }
    }

    const fn also_in(self, more_include_dirs: &'static [&'static str]) -> Self {
        Self {
            more_include_dirs,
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

    /// Whether the product is numbered like the toolkit.
    /// The math libraries and add-ons count on their own.
    pub(crate) fn follows_release(&self) -> bool {
        self.origin != Origin::AddOn
            && self.version.is_none()
            && !matches!(self.name, "cufile" | "cccl")
    }
}

const NVCC_WHEEL: &str = "nvidia-cuda-nvcc";
const RUNTIME_WHEEL: &str = "nvidia-cuda-runtime";
const BY_MAJOR: &[&str] = &["nvidia/cu{major}"];
const CUQUANTUM: &[&str] = &["cuquantum"];
const CUTLASS_UTILITIES: &[&str] = &["tools/util/include"];
const CUTLASS_SOURCE: &[&str] = &["cutlass_library/source"];

pub(crate) const CUDART: Product = part("cudart", RUNTIME_WHEEL, "cuda-cudart-dev")
    .headers(&["cuda_runtime.h", "cuda_runtime_api.h"]);
pub(crate) const CUDA: Product = part("cuda", RUNTIME_WHEEL, "cuda-driver-dev")
    .headers(&["cuda.h"])
    .driver();
pub(crate) const NVML: Product = part("nvml", "nvidia-nvml-dev", "cuda-nvml-dev")
    .headers(&["nvml.h"])
    .driver();
pub(crate) const NVCUDLA: Product = part("nvcudla", "nvidia-cudla", "libcudla-dev")
    .driver()
    .linux();
pub(crate) const CRT: Product = part("crt", "nvidia-cuda-crt", "cuda-crt")
    .headers(&["crt/host_config.h", "crt/host_defines.h"])
    .before_13_in(NVCC_WHEEL);
pub(crate) const CCCL: Product = part("cccl", "nvidia-cuda-cccl", "cuda-cccl").headers(&[
    "cuda/std/version",
    "thrust/version.h",
    "cub/version.cuh",
    "nv/target",
]);
pub(crate) const CULIBOS: Product = part("culibos", "nvidia-cuda-culibos", "cuda-cudart-dev")
    .before_13_in(RUNTIME_WHEEL)
    .linux();
pub(crate) const NVCC: Product =
    part("nvcc", NVCC_WHEEL, "cuda-nvcc").headers(&["fatbinary_section.h"]);
pub(crate) const NVVM: Product = part("nvvm", "nvidia-nvvm", "cuda-nvvm")
    .headers(&["nvvm.h"])
    .before_13_in(NVCC_WHEEL);
pub(crate) const NVPTXCOMPILER: Product =
    part("nvptxcompiler", "nvidia-nvptxcompiler", "cuda-nvcc")
        .headers(&["nvPTXCompiler.h"])
        .before_13_in(NVCC_WHEEL);
pub(crate) const NVRTC: Product =
    part("nvrtc", "nvidia-cuda-nvrtc", "cuda-nvrtc-dev").headers(&["nvrtc.h"]);
pub(crate) const NVJITLINK: Product =
    part("nvjitlink", "nvidia-nvjitlink", "libnvjitlink-dev").headers(&["nvJitLink.h"]);
pub(crate) const NVFATBIN: Product =
    part("nvfatbin", "nvidia-nvfatbin", "libnvfatbin-dev").headers(&["nvFatbin.h"]);
pub(crate) const NVTX: Product =
    part("nvtx", "nvidia-nvtx", "cuda-nvtx").headers(&["nvtx3/nvToolsExt.h", "nvToolsExt.h"]);
pub(crate) const CUPTI: Product =
    part("cupti", "nvidia-cuda-cupti", "cuda-cupti-dev").headers(&["cupti.h"]);
pub(crate) const PROFILER: Product =
    part("profiler", "nvidia-cuda-profiler-api", "cuda-profiler-api")
        .headers(&["cuda_profiler_api.h"]);
pub(crate) const CUFILE: Product = part("cufile", "nvidia-cufile", "libcufile-dev")
    .headers(&["cufile.h"])
    .linux();
pub(crate) const CUDLA: Product =
    part("cudla", "nvidia-cudla", "libcudla-dev").headers(&["cudla.h"]);
pub(crate) const CUOBJDUMP: Product = part("cuobjdump", "nvidia-cuda-cuobjdump", "cuda-cuobjdump");
pub(crate) const NVDISASM: Product = part("nvdisasm", "nvidia-cuda-nvdisasm", "cuda-nvdisasm");
pub(crate) const CUXXFILT: Product = part("cuxxfilt", "nvidia-cuda-cuxxfilt", "cuda-cuxxfilt");
pub(crate) const SANITIZER: Product = part(
    "sanitizer",
    "nvidia-cuda-sanitizer-api",
    "cuda-sanitizer-api",
);
pub(crate) const NVPRUNE: Product = part("nvprune", "", "cuda-nvprune");
pub(crate) const GDB: Product = part("gdb", "", "cuda-gdb");
pub(crate) const NVPROF: Product = part("nvprof", "", "cuda-nvprof");
pub(crate) const NSIGHT_SYSTEMS: Product = part("nsight-systems", "", "cuda-nsight-systems");
pub(crate) const NSIGHT_COMPUTE: Product = part("nsight-compute", "", "cuda-nsight-compute");
pub(crate) const CUBLAS: Product = part("cublas", "nvidia-cublas", "libcublas-dev")
    .headers(&["cublas.h", "cublas_v2.h", "cublas_api.h", "cublasLt.h"])
    .version(
        "cublas_api.h",
        ["CUBLAS_VER_MAJOR", "CUBLAS_VER_MINOR", "CUBLAS_VER_PATCH"],
    );
pub(crate) const CUFFT: Product = part("cufft", "nvidia-cufft", "libcufft-dev")
    .headers(&["cufft.h"])
    .version(
        "cufft.h",
        ["CUFFT_VER_MAJOR", "CUFFT_VER_MINOR", "CUFFT_VER_PATCH"],
    );
pub(crate) const CURAND: Product = part("curand", "nvidia-curand", "libcurand-dev")
    .headers(&["curand.h", "curand_kernel.h"])
    .version(
        "curand.h",
        ["CURAND_VER_MAJOR", "CURAND_VER_MINOR", "CURAND_VER_PATCH"],
    );
pub(crate) const CUSOLVER: Product = part("cusolver", "nvidia-cusolver", "libcusolver-dev")
    .headers(&["cusolverDn.h", "cusolver_common.h"])
    .version(
        "cusolver_common.h",
        [
            "CUSOLVER_VER_MAJOR",
            "CUSOLVER_VER_MINOR",
            "CUSOLVER_VER_PATCH",
        ],
    );
pub(crate) const CUSPARSE: Product = part("cusparse", "nvidia-cusparse", "libcusparse-dev")
    .headers(&["cusparse.h"])
    .version(
        "cusparse.h",
        [
            "CUSPARSE_VER_MAJOR",
            "CUSPARSE_VER_MINOR",
            "CUSPARSE_VER_PATCH",
        ],
    );
pub(crate) const NPP: Product = part("npp", "nvidia-npp", "libnpp-dev")
    .headers(&["npp.h", "nppdefs.h"])
    .version("npp.h", ["NPP_VER_MAJOR", "NPP_VER_MINOR", "NPP_VER_PATCH"]);
pub(crate) const NVJPEG: Product = part("nvjpeg", "nvidia-nvjpeg", "libnvjpeg-dev")
    .headers(&["nvjpeg.h"])
    .version(
        "nvjpeg.h",
        ["NVJPEG_VER_MAJOR", "NVJPEG_VER_MINOR", "NVJPEG_VER_PATCH"],
    );
pub(crate) const CUDNN: Product = add_on("cudnn", "nvidia-cudnn", "cudnn", &["nvidia/cudnn"])
    .headers(&["cudnn.h"])
    .version(
        "cudnn_version.h",
        ["CUDNN_MAJOR", "CUDNN_MINOR", "CUDNN_PATCHLEVEL"],
    );
pub(crate) const NCCL: Product = add_on("nccl", "nvidia-nccl", "nccl", &["nvidia/nccl"])
    .headers(&["nccl.h"])
    .version("nccl.h", ["NCCL_MAJOR", "NCCL_MINOR", "NCCL_PATCH"])
    .linux();
pub(crate) const CUTENSOR: Product = add_on("cutensor", "cutensor", "cutensor", &["cutensor"])
    .headers(&["cutensor.h"])
    .version(
        "cutensor.h",
        ["CUTENSOR_MAJOR", "CUTENSOR_MINOR", "CUTENSOR_PATCH"],
    );
pub(crate) const CUSPARSELT: Product = add_on(
    "cusparseLt",
    "nvidia-cusparselt",
    "cusparselt",
    &["nvidia/cu{major}", "nvidia/cusparselt", "cusparselt"],
)
.headers(&["cusparseLt.h"]);
pub(crate) const CUDSS: Product =
    add_on("cudss", "nvidia-cudss", "libcudss-dev", BY_MAJOR).headers(&["cudss.h"]);
pub(crate) const MATHDX: Product =
    add_on("mathdx", "nvidia-libmathdx", "libmathdx-dev", BY_MAJOR).headers(&["libmathdx.h"]);
pub(crate) const CUSOLVERMP: Product = add_on(
    "cusolverMp",
    "nvidia-cusolvermp",
    "libcusolvermp-dev",
    BY_MAJOR,
)
.headers(&["cusolverMp.h"])
.linux();
pub(crate) const CUBLASMP: Product = add_on(
    "cublasmp",
    "nvidia-cublasmp",
    "libcublasmp-dev",
    &["nvidia/cublasmp/cu{major}"],
)
.headers(&["cublasmp.h"])
.linux();
pub(crate) const CUFFTMP: Product = add_on(
    "cufftMp",
    "nvidia-cufftmp",
    "libcufftmp-dev",
    &["nvidia/cufftmp/cu{major}"],
)
.headers(&["cufftMp.h"])
.linux();
pub(crate) const NVSHMEM: Product = add_on(
    "nvshmem",
    "nvidia-nvshmem",
    "libnvshmem-dev",
    &["nvidia/nvshmem"],
)
.headers(&["nvshmem.h"])
.linux();
pub(crate) const NVPL_FFTW: Product = add_on("nvpl_fftw", "nvpl-fft", "libnvpl-fft-dev", &["nvpl"])
    .headers(&["nvpl_fftw.h"])
    .linux();
pub(crate) const CUDENSITYMAT: Product =
    add_on("cudensitymat", "cudensitymat", "cudensitymat", CUQUANTUM)
        .headers(&["cudensitymat.h"])
        .linux();
pub(crate) const CUPAULIPROP: Product =
    add_on("cupauliprop", "cupauliprop", "cupauliprop", CUQUANTUM)
        .headers(&["cupauliprop.h"])
        .linux();
pub(crate) const CUSTABILIZER: Product =
    add_on("custabilizer", "custabilizer", "custabilizer", CUQUANTUM)
        .headers(&["custabilizer.h"])
        .linux();
pub(crate) const CUSTATEVEC: Product = add_on("custatevec", "custatevec", "custatevec", CUQUANTUM)
    .headers(&["custatevec.h"])
    .linux();
pub(crate) const CUTENSORNET: Product =
    add_on("cutensornet", "cutensornet", "cutensornet", CUQUANTUM)
        .headers(&["cutensornet.h"])
        .linux();
pub(crate) const CUTLASS: Product = add_on("cutlass", "nvidia-cutlass", "cutlass", CUTLASS_SOURCE)
    .headers(&["cutlass/cutlass.h"])
    .also_in(CUTLASS_UTILITIES)
    .version(
        "cutlass/version.h",
        ["CUTLASS_MAJOR", "CUTLASS_MINOR", "CUTLASS_PATCH"],
    );
pub(crate) const CUTE: Product = add_on("cute", "nvidia-cutlass", "cutlass", CUTLASS_SOURCE)
    .headers(&["cute/tensor.hpp"])
    .also_in(CUTLASS_UTILITIES);
pub(crate) const TENSORRT: Product = add_on(
    "tensorrt",
    "tensorrt",
    "",
    &[
        "tensorrt_libs",
        "tensorrt_lean_libs",
        "tensorrt_dispatch_libs",
    ],
)
.headers(&["NvInfer.h", "NvInferRuntime.h"])
.version(
    "NvInferVersion.h",
    [
        "NV_TENSORRT_MAJOR",
        "NV_TENSORRT_MINOR",
        "NV_TENSORRT_PATCH",
    ],
);

pub(crate) static PRODUCTS: &[Product] = &[
    CUDART,
    CUDA,
    NVML,
    NVCUDLA,
    CRT,
    CCCL,
    CULIBOS,
    NVCC,
    NVVM,
    NVPTXCOMPILER,
    NVRTC,
    NVJITLINK,
    NVFATBIN,
    NVTX,
    CUPTI,
    PROFILER,
    CUFILE,
    CUDLA,
    CUOBJDUMP,
    NVDISASM,
    CUXXFILT,
    SANITIZER,
    NVPRUNE,
    GDB,
    NVPROF,
    NSIGHT_SYSTEMS,
    NSIGHT_COMPUTE,
    CUBLAS,
    CUFFT,
    CURAND,
    CUSOLVER,
    CUSPARSE,
    NPP,
    NVJPEG,
    CUDNN,
    NCCL,
    CUTENSOR,
    CUSPARSELT,
    CUDSS,
    MATHDX,
    CUSOLVERMP,
    CUBLASMP,
    CUFFTMP,
    NVSHMEM,
    NVPL_FFTW,
    CUDENSITYMAT,
    CUPAULIPROP,
    CUSTABILIZER,
    CUSTATEVEC,
    CUTENSORNET,
    CUTLASS,
    CUTE,
    TENSORRT,
];
