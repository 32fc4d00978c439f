//! Every library, its file names and what it depends on.

use super::Product;
use crate::target::Target;

#[derive(Debug)]
pub(crate) struct Library {
    pub name: &'static str,
    pub product: &'static str,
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

const fn shared(name: &'static str, product: &'static str) -> Library {
    Library {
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

const fn numbered(name: &'static str, product: &'static str) -> Library {
    Library {
        numbered_like_toolkit: true,
        ..shared(name, product)
    }
}

const fn static_only(name: &'static str, product: &'static str) -> Library {
    Library {
        shared: false,
        ..shared(name, product).archive(&[])
    }
}

const fn npp(name: &'static str) -> Library {
    numbered(name, "npp").needs(&["nppc"]).archive(&["nppc"])
}

impl Library {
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

    pub(crate) fn product(&self) -> &'static Product {
        super::product(self.product)
    }

    pub(crate) fn ships_for(&self, target: &Target) -> bool {
        !(target.is_windows() && (self.linux_only || self.product().linux_only))
    }

    /// On Windows the math libraries and add-ons come only as DLLs.
    pub(crate) fn has_archive_for(&self, target: &Target) -> bool {
        self.archive.is_some() && (!target.is_windows() || self.product().follows_release())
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
            (_, stems) => crate::text::owned(stems),
        }
    }
}

pub(crate) static LIBRARIES: &[Library] = &[
    shared("cuda", "cuda").files("cuda", "nvcuda"),
    numbered("cudart", "cudart").archive(&[]),
    numbered("nvrtc", "nvrtc")
        .archive(&["nvrtc-builtins", "nvptxcompiler"])
        .companions(),
    shared("nvml", "nvml").files("nvidia-ml", "nvml"),
    shared("nvcudla", "nvcudla"),
    static_only("cudadevrt", "cudart")
        .archive(&["cudart"])
        .archive_stems(&["cudadevrt"]),
    static_only("culibos", "culibos").archive_stems(&["culibos"]),
    static_only("cufilt", "cuxxfilt").archive_stems(&["cufilt"]),
    static_only("nvptxcompiler", "nvptxcompiler").since(11),
    static_only("nvrtc-builtins", "nvrtc"),
    numbered("nvJitLink", "nvjitlink")
        .archive(&["nvptxcompiler"])
        .since(12),
    numbered("nvfatbin", "nvfatbin").archive(&[]).since(12),
    shared("nvvm", "nvvm"),
    shared("nvToolsExt", "nvtx"),
    shared("nvtx3interop", "nvtx"),
    numbered("cupti", "cupti").archive(&[]),
    shared("nvperf_host", "cupti").archive(&[]),
    shared("cudla", "cudla"),
    shared("cufile", "cufile").archive(&["culibos", "cudart"]),
    Library {
        system_library: Some("ibverbs"),
        ..shared("cufile_rdma", "cufile").archive(&["cufile"])
    },
    numbered("cublas", "cublas")
        .needs(&["cublasLt"])
        .archive(&["cublasLt", "culibos", "cudart"]),
    numbered("cublasLt", "cublas")
        .archive(&["culibos", "cudart"])
        .since(10),
    numbered("nvblas", "cublas").needs(&["cublas", "cublasLt"]),
    shared("cufft", "cufft")
        .needs(&["nvJitLink"])
        .archive(&["culibos", "cudart"]),
    static_only("cufft_nocallback", "cufft")
        .archive(&["culibos", "cudart"])
        .archive_stems(&["cufft_static_nocallback"]),
    shared("cufftw", "cufft")
        .needs(&["cufft"])
        .archive(&["cufft"]),
    shared("curand", "curand").archive(&["culibos", "cudart"]),
    shared("cusparse", "cusparse")
        .needs(&["nvJitLink"])
        .archive(&["nvJitLink", "culibos", "cudart"]),
    shared("cusolver", "cusolver")
        .needs(&["nvJitLink", "cusparse", "cublasLt", "cublas"])
        .archive(&["cusolver_lapack", "cusolver_metis", "cublas", "cusparse"]),
    static_only("cusolver_lapack", "cusolver")
        .archive_stems(&["cusolver_lapack_static", "lapack_static"]),
    static_only("cusolver_metis", "cusolver")
        .archive_stems(&["cusolver_metis_static", "metis_static"]),
    shared("cusolverMg", "cusolver").needs(&["nvJitLink", "cublasLt", "cublas"]),
    numbered("nvjpeg", "nvjpeg").archive(&["culibos", "cudart"]),
    numbered("nppc", "npp").archive(&["culibos", "cudart"]),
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
    shared("cudnn", "cudnn")
        .needs(&["cublasLt", "nvrtc"])
        .archive(&["cublas"])
        .companions(),
    shared("nccl", "nccl").archive(&["cudart"]),
    shared("cutensor", "cutensor")
        .needs(&["cublasLt"])
        .archive(&["cublasLt"]),
    shared("cutensorMg", "cutensor")
        .needs(&["cutensor", "cublasLt"])
        .archive(&["cutensor"]),
    shared("cutensorMp", "cutensor")
        .needs(&["cutensor", "cublasLt", "cudart", "nccl"])
        .linux(),
    shared("cusparseLt", "cusparseLt"),
    shared("cudss", "cudss").needs(&["cublas", "cublasLt", "nvrtc"]),
    shared("mathdx", "mathdx").needs(&["nvrtc"]),
    shared("cusolverMp", "cusolverMp").needs(&["cublas", "cudart", "cusolver", "nccl"]),
    shared("cublasmp", "cublasmp").needs(&["cublas", "cublasLt", "nccl", "nvshmem_host"]),
    shared("cufftMp", "cufftMp").needs(&["nvshmem_host"]),
    shared("nvshmem_host", "nvshmem"),
    static_only("nvshmem_device", "nvshmem")
        .archive(&["cudart"])
        .archive_stems(&["nvshmem_device"]),
    shared("nvpl_fftw", "nvpl_fftw"),
    shared("cudensitymat", "cudensitymat").needs(&[
        "cutensornet",
        "cutensor",
        "cusolver",
        "curand",
    ]),
    shared("cupauliprop", "cupauliprop"),
    shared("custabilizer", "custabilizer"),
    shared("custatevec", "custatevec").needs(&["cublas", "cublasLt"]),
    shared("cutensornet", "cutensornet").needs(&["cutensor", "cublas", "cusolver"]),
];
