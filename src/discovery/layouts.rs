//! Where each kind of installation keeps its files, as rows of patterns.
//!
//! A pattern is a relative path with the wildcards of [`patterns`](crate::sys::patterns).
//! `a|b` takes the first alternative that exists. These placeholders are filled in:
//!
//! | placeholder | example |
//! |---|---|
//! | `{target}` | `x86_64-linux` |
//! | `{multiarch}` | `x86_64-linux-gnu` |
//! | `{win}` | `x64` |
//! | `{cpu}` | `x86_64` |
//! | `{major}` | `12`, the major of CUDA |
//! | `{name}` | the name of the root directory |

use super::layout::{Layout, Packaging};

/// The directories that the toolkit's wheels for CUDA 11 and 12 make in `nvidia`.
pub(super) const SPLIT_WHEEL_DIRS: &[&str] = &[
    "cuda_runtime",
    "cuda_nvrtc",
    "cuda_nvcc",
    "cuda_cupti",
    "cublas",
    "cufft",
    "cufile",
    "curand",
    "cusolver",
    "cusparse",
    "npp",
    "nvfatbin",
    "nvjitlink",
    "nvjpeg",
    "nvtx",
];

pub(super) const INSTALLER: Layout = Layout {
    name: "NVIDIA installer",
    packaging: Packaging::Nvidia,
    named: "*",
    holds: &[],
    include: &[
        "targets/{target}/include|include",
        "nvvm/include",
        "extras/CUPTI/include",
    ],
    lib: &[
        "targets/{target}/lib|lib/{win}|lib64",
        "lib",
        "nvvm/lib/{win}|nvvm/lib64",
        "extras/CUPTI/lib/{win}|extras/CUPTI/lib64",
    ],
    dll: &[
        "bin/{win}",
        "bin/{cpu}",
        "bin",
        "nvvm/bin/{win}",
        "nvvm/bin",
        "extras/CUPTI/lib/{win}|extras/CUPTI/lib64",
    ],
    bin: &["bin", "nvvm/bin", "compute-sanitizer"],
    bitcode: &["nvvm/libdevice"],
};

/// The first row that applies is used.
pub(super) static LAYOUTS: &[Layout] = &[
    Layout {
        name: "pip wheels",
        packaging: Packaging::Wheels,
        named: "nvidia/cu##",
        include: &["include"],
        lib: &["lib/{win}|lib"],
        bin: &[
            "bin",
            "nvvm/bin",
            "../nsight_systems/bin",
            "../nsight_compute/bin",
        ],
        ..INSTALLER
    },
    Layout {
        name: "pip wheels",
        packaging: Packaging::SplitWheels,
        named: "nvidia",
        holds: SPLIT_WHEEL_DIRS,
        include: &[
            "cuda_runtime/include",
            "*/include",
            "cuda_nvcc/nvvm/include",
        ],
        lib: &[
            "cuda_runtime/lib/{win}|cuda_runtime/lib",
            "*/lib/{win}|*/lib",
            "cuda_nvcc/nvvm/lib64",
        ],
        dll: &["*/bin", "cuda_nvcc/nvvm/bin"],
        bin: &["cuda_nvcc/bin", "nsight_systems/bin", "nsight_compute/bin"],
        bitcode: &["cuda_nvcc/nvvm/libdevice"],
    },
    Layout {
        name: "conda",
        packaging: Packaging::Conda,
        named: "*",
        holds: &["conda-meta"],
        include: &[
            "targets/{target}/include|Library/include|include",
            "Library/include/targets/{win}",
            "nvvm/include|Library/nvvm/include",
        ],
        lib: &[
            "targets/{target}/lib|Library/lib/{win}|lib",
            "Library/lib",
            "lib64",
            "nvvm/lib64|Library/nvvm/lib/{win}",
        ],
        dll: &[
            "Library/bin/{win}",
            "Library/bin",
            "bin",
            "Library/nvvm/bin/{win}",
            "Library/nvvm/bin",
        ],
        bin: &[
            "Library/bin|bin",
            "nvvm/bin|Library/nvvm/bin",
            "compute-sanitizer",
        ],
        bitcode: &["nvvm/libdevice|Library/nvvm/libdevice|DLLs|lib"],
    },
    Layout {
        name: "HPC SDK",
        holds: &["../../math_libs", "../math_libs"],
        include: &[
            "targets/{target}/include|include",
            "../../math_libs/{name}/targets/{target}/include|../../math_libs/{name}/include|../math_libs/include",
            "nvvm/include",
            "extras/CUPTI/include",
        ],
        lib: &[
            "targets/{target}/lib|lib64",
            "../../math_libs/{name}/targets/{target}/lib|../../math_libs/{name}/lib64|../math_libs/lib64",
            "nvvm/lib64",
            "extras/CUPTI/lib64",
        ],
        ..INSTALLER
    },
    DISTRIBUTION,
    Layout {
        named: "*",
        holds: &["lib/nvidia-cuda-toolkit", "share/cuda"],
        ..DISTRIBUTION
    },
    INSTALLER,
];

const DISTRIBUTION: Layout = Layout {
    name: "distribution packages",
    packaging: Packaging::Distribution,
    named: "usr",
    holds: &[],
    include: &["include/cuda", "include"],
    lib: &["lib/{multiarch}|lib64|lib"],
    dll: &[],
    bin: &["bin", "lib/nvidia-cuda-toolkit/bin"],
    bitcode: &["lib/nvidia-cuda-toolkit/libdevice|share/cuda|nvvm/libdevice"],
};

/// Any prefix that holds one library and its headers, or a directory with the files themselves.
pub(crate) static ADD_ON: Layout = Layout {
    include: &[
        "include/{major}.*",
        "include/nvshmem_{major}",
        "include/libcudss/{major}",
        "include/libcusparseLt/{major}",
        "targets/{target}/include",
        "include|Library/include",
        "include/{multiarch}",
        "build/include",
        ".",
    ],
    lib: &[
        "lib/{major}.*/{win}",
        "lib/{major}",
        "lib/{multiarch}/libcutensor/{major}|lib64/libcutensor/{major}",
        "lib/{multiarch}/libcudss/{major}|lib64/libcudss/{major}",
        "lib/{multiarch}/libcusparseLt/{major}|lib64/libcusparseLt/{major}",
        "lib/{multiarch}/nvshmem/{major}|lib64/nvshmem/{major}",
        "targets/{target}/lib",
        "lib/{multiarch}|lib/{win}|lib64",
        "lib|Library/lib",
        "build/lib",
        ".",
    ],
    dll: &[
        "bin/{major}.*/{win}|bin/{major}.*",
        "bin/{win}",
        "bin/{cpu}",
        "bin|Library/bin",
        "lib/{major}|lib",
        ".",
    ],
    bin: &["bin", "."],
    bitcode: &[],
    ..INSTALLER
};
