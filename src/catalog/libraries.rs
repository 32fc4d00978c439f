//! Every library, its file names and what it depends on.

use super::{Product, products};
use crate::sys::words;
use crate::target::Target;

#[derive(Debug)]
pub(crate) struct LibraryInfo {
    pub name: &'static str,
    pub product: &'static Product,
    /// The file name without prefix, version and extension.
    pub stem: &'static str,
    dll_stem: &'static str,
    pub shared: bool,
    /// The shared libraries that this one may load. Which of them it must have is read from the file.
    pub needs: &'static [&'static str],
    /// If there is a static form: the static libraries that must follow it.
    pub archive: Option<&'static [&'static str]>,
    /// A library of the system that the static form needs, beyond the usual ones.
    pub system_library: Option<&'static str>,
    /// The static form's stems, where they are not just `<stem>_static`.
    archive_stems: &'static [&'static str],
    /// Whether the number in the shared library's name is the toolkit's major.
    pub numbered_like_toolkit: bool,
    /// Whether it opens libraries named `<stem>-*` or `<stem>_*` by itself, which must be reachable too.
    pub has_companions: bool,
    /// The first CUDA major that has it.
    pub since: u64,
    linux_only: bool,
}

const fn shared(name: &'static str, product: &'static Product) -> LibraryInfo {
    LibraryInfo {
        name,
        product,
        stem: name,
        dll_stem: name,
        shared: true,
        needs: &[],
        archive: None,
        system_library: None,
        archive_stems: &[],
        numbered_like_toolkit: false,
        has_companions: false,
        since: 0,
        linux_only: false,
    }
}

const fn numbered(name: &'static str, product: &'static Product) -> LibraryInfo {
    LibraryInfo {
        numbered_like_toolkit: true,
        ..shared(name, product)
    }
}

const fn static_only(name: &'static str, product: &'static Product) -> LibraryInfo {
    LibraryInfo {
        shared: false,
        ..shared(name, product).archive(&[])
    }
}

const fn npp(name: &'static str) -> LibraryInfo {
    numbered(name, &products::NPP)
        .needs(&["nppc"])
        .archive(&["nppc"])
}

impl LibraryInfo {
    const fn needs(self, needs: &'static [&'static str]) -> Self {
        Self { needs, ..self }
    }

    const fn archive(self, needs: &'static [&'static str]) -> Self {
        Self {
            archive: Some(needs),
            ..self
        }
    }

    const fn archive_stems(self, archive_stems: &'static [&'static str]) -> Self {
        Self {
            archive_stems,
            ..self
        }
    }

    const fn files(self, stem: &'static str, dll_stem: &'static str) -> Self {
        Self {
            stem,
            dll_stem,
            ..self
        }
    }

    const fn companions(self) -> Self {
        Self {
            has_companions: true,
            ..self
        }
    }

    const fn since(self, since: u64) -> Self {
        Self { since, ..self }
    }

    const fn linux(self) -> Self {
        Self {
            linux_only: true,
            ..self
        }
    }

    pub(crate) fn ships_for(&self, target: &Target) -> bool {
        !(target.is_windows() && (self.linux_only || self.product.linux_only))
    }

    /// On Windows the math libraries and add-ons come only as DLLs.
    pub(crate) fn has_archive_for(&self, target: &Target) -> bool {
        self.archive.is_some() && (!target.is_windows() || self.product.follows_release())
    }

    pub(crate) fn shared_stem(&self, target: &Target) -> &'static str {
        if target.is_windows() {
            self.dll_stem
        } else {
            self.stem
        }
    }

    /// The stems of the static form, the usual one first.
    pub(crate) fn archives(&self) -> Vec<String> {
        match (self.archive, self.archive_stems) {
            (None, _) => Vec::new(),
            (_, []) => vec![format!("{}_static", self.stem)],
            (_, stems) => words::owned(stems),
        }
    }
}

pub(crate) static LIBRARIES: &[LibraryInfo] = &[
    shared("cuda", &products::CUDA).files("cuda", "nvcuda"),
    numbered("cudart", &products::CUDART).archive(&[]),
    numbered("nvrtc", &products::NVRTC)
        .archive(&["nvrtc-builtins", "nvptxcompiler"])
        .companions(),
    shared("nvml", &products::NVML).files("nvidia-ml", "nvml"),
    shared("nvcudla", &products::NVCUDLA),
    static_only("cudadevrt", &products::CUDART)
        .archive(&["cudart"])
        .archive_stems(&["cudadevrt"]),
    static_only("culibos", &products::CULIBOS).archive_stems(&["culibos"]),
    static_only("cufilt", &products::CUXXFILT).archive_stems(&["cufilt"]),
    static_only("nvptxcompiler", &products::NVPTXCOMPILER).since(11),
    static_only("nvrtc-builtins", &products::NVRTC),
    numbered("nvJitLink", &products::NVJITLINK)
        .archive(&["nvptxcompiler"])
        .since(12),
    numbered("nvfatbin", &products::NVFATBIN)
        .archive(&[])
        .since(12),
    shared("nvvm", &products::NVVM),
    shared("nvToolsExt", &products::NVTX),
    shared("nvtx3interop", &products::NVTX),
    numbered("cupti", &products::CUPTI).archive(&[]),
    shared("nvperf_host", &products::CUPTI).archive(&[]),
    shared("cudla", &products::CUDLA),
    shared("cufile", &products::CUFILE).archive(&["culibos", "cudart"]),
    LibraryInfo {
        system_library: Some("ibverbs"),
        ..shared("cufile_rdma", &products::CUFILE).archive(&["cufile"])
    },
    numbered("cublas", &products::CUBLAS)
        .needs(&["cublasLt"])
        .archive(&["cublasLt", "culibos", "cudart"]),
    numbered("cublasLt", &products::CUBLAS)
        .archive(&["culibos", "cudart"])
        .since(10),
    numbered("nvblas", &products::CUBLAS).needs(&["cublas", "cublasLt"]),
    shared("cufft", &products::CUFFT)
        .needs(&["nvJitLink"])
        .archive(&["culibos", "cudart"]),
    static_only("cufft_nocallback", &products::CUFFT)
        .archive(&["culibos", "cudart"])
        .archive_stems(&["cufft_static_nocallback"]),
    shared("cufftw", &products::CUFFT)
        .needs(&["cufft"])
        .archive(&["cufft"]),
    shared("curand", &products::CURAND).archive(&["culibos", "cudart"]),
    shared("cusparse", &products::CUSPARSE)
        .needs(&["nvJitLink"])
        .archive(&["nvJitLink", "culibos", "cudart"]),
    shared("cusolver", &products::CUSOLVER)
        .needs(&["nvJitLink", "cusparse", "cublasLt", "cublas"])
        .archive(&["cusolver_lapack", "cusolver_metis", "cublas", "cusparse"]),
    static_only("cusolver_lapack", &products::CUSOLVER)
        .archive_stems(&["cusolver_lapack_static", "lapack_static"]),
    static_only("cusolver_metis", &products::CUSOLVER)
        .archive_stems(&["cusolver_metis_static", "metis_static"]),
    shared("cusolverMg", &products::CUSOLVER).needs(&["nvJitLink", "cublasLt", "cublas"]),
    numbered("nvjpeg", &products::NVJPEG).archive(&["culibos", "cudart"]),
    numbered("nppc", &products::NPP).archive(&["culibos", "cudart"]),
    npp("nppial"),
    npp("nppicc"),
    npp("nppidei"),
    npp("nppif"),
    npp("nppig"),
    npp("nppim"),
    npp("nppist"),
    npp("nppisu"),
    npp("nppitc"),
    npp("npps"),
    shared("cudnn", &products::CUDNN)
        .needs(&["cublasLt", "nvrtc"])
        .archive(&["cublas"])
        .companions(),
    shared("nccl", &products::NCCL).archive(&["cudart"]),
    shared("cutensor", &products::CUTENSOR)
        .needs(&["cublasLt"])
        .archive(&["cublasLt"]),
    shared("cutensorMg", &products::CUTENSOR)
        .needs(&["cutensor", "cublasLt"])
        .archive(&["cutensor"]),
    shared("cutensorMp", &products::CUTENSOR)
        .needs(&["cutensor", "cublasLt", "cudart", "nccl"])
        .linux(),
    shared("cusparseLt", &products::CUSPARSELT),
    shared("cudss", &products::CUDSS).needs(&["cublas", "cublasLt", "nvrtc"]),
    shared("mathdx", &products::MATHDX).needs(&["nvrtc"]),
    shared("cusolverMp", &products::CUSOLVERMP).needs(&["cublas", "cudart", "cusolver", "nccl"]),
    shared("cublasmp", &products::CUBLASMP).needs(&["cublas", "cublasLt", "nccl", "nvshmem_host"]),
    shared("cufftMp", &products::CUFFTMP).needs(&["nvshmem_host"]),
    shared("nvshmem_host", &products::NVSHMEM),
    static_only("nvshmem_device", &products::NVSHMEM)
        .archive(&["cudart"])
        .archive_stems(&["nvshmem_device"]),
    shared("nvpl_fftw", &products::NVPL_FFTW),
    shared("cudensitymat", &products::CUDENSITYMAT).needs(&[
        "cutensornet",
        "cutensor",
        "cusolver",
        "curand",
    ]),
    shared("cupauliprop", &products::CUPAULIPROP),
    shared("custabilizer", &products::CUSTABILIZER),
    shared("custatevec", &products::CUSTATEVEC).needs(&["cublas", "cublasLt"]),
    shared("cutensornet", &products::CUTENSORNET).needs(&["cutensor", "cublas", "cusolver"]),
];
