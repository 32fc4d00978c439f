//! Where each kind of installation keeps its files, as rows of patterns.
//!
//! A pattern is a relative path with the wildcards of [`text::matches`](crate::text::matches). `a|b` takes the first
//! alternative that exists. Placeholders: `{target}` (`x86_64-linux`), `{multiarch}` (`x86_64-linux-gnu`), `{win}`
//! (`x64`), `{cpu}` (`x86_64`), `{major}` (of CUDA) and `{name}` (of the root directory).

use std::path::{Path, PathBuf};

use crate::environment::Context;
use crate::files;

/// Who installed the files, which decides where their versions are recorded and how more are installed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Packaging {
    /// One directory for all wheels of a major, from CUDA 13 on.
    Wheels,
    /// One directory for each wheel, shared by CUDA 11 and 12.
    SplitWheels,
    Conda,
    Distribution,
    Nvidia,
}

type Patterns = &'static [&'static str];

#[derive(Debug)]
pub(crate) struct Layout {
    pub name: &'static str,
    pub packaging: Packaging,
    /// The layout applies where the root's path ends like `named` and, unless it is empty, one of `holds` exists.
    named: &'static str,
    holds: &'static str,
    include: Patterns,
    lib: Patterns,
    dll: Patterns,
    bin: Patterns,
    bitcode: Patterns,
}

const INSTALLER: Layout = Layout {
    name: "NVIDIA installer",
    packaging: Packaging::Nvidia,
    named: "*",
    holds: "",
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
static LAYOUTS: &[Layout] = &[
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
        holds: "cuda_runtime|cuda_nvrtc|cuda_nvcc|cublas|nvjitlink|curand|cufft",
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
        holds: "conda-meta",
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
        holds: "../../math_libs|../math_libs",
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
        holds: "lib/nvidia-cuda-toolkit|share/cuda",
        ..DISTRIBUTION
    },
    INSTALLER,
];

const DISTRIBUTION: Layout = Layout {
    name: "distribution packages",
    packaging: Packaging::Distribution,
    named: "usr",
    holds: "",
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

/// The directories of an installation that exist, in search order.
#[derive(Clone, Debug, Default)]
pub(crate) struct Dirs {
    pub include: Vec<PathBuf>,
    pub lib: Vec<PathBuf>,
    /// Where shared libraries are: the same as `lib`, except on Windows.
    pub shared: Vec<PathBuf>,
    pub bin: Vec<PathBuf>,
    pub bitcode: Vec<PathBuf>,
}

/// A directory that a layout is applied to.
#[derive(Clone, Debug)]
pub(crate) struct Prefix {
    /// As the user reaches it, so that switching a link is noticed.
    pub path: PathBuf,
    pub real: PathBuf,
    /// The `targets/*` directory that a setting named.
    pub target_dir: Option<String>,
}

impl Prefix {
    pub(crate) fn new(path: PathBuf) -> Self {
        let real = if cfg!(windows) {
            path.clone()
        } else {
            files::resolved(&path)
        };
        Self {
            path,
            real,
            target_dir: None,
        }
    }

    /// The directory under `targets` to use.
    pub(crate) fn target_dir(&self, cx: &Context) -> Option<&'static str> {
        let mut names = cx.target.toolkit_dirs().to_vec();
        names.retain(|name| self.path.join("targets").join(name).is_dir());
        if names.len() > 1 && cx.system_path("etc/nv_tegra_release").exists() {
            names.reverse();
        }
        names
            .iter()
            .find(|name| Some(**name) == self.target_dir.as_deref())
            .or(names.first())
            .copied()
    }

    fn matching_dirs(&self, pattern: &str) -> Vec<PathBuf> {
        let (mut base, mut pattern): (&Path, _) = (&self.path, pattern);
        let mut above: &Path = &self.real;
        while let Some(rest) = pattern.strip_prefix("../") {
            above = files::dir_of(above);
            (base, pattern) = (above, rest);
        }
        files::matching_dirs(base, pattern)
    }
}

impl Layout {
    pub(crate) fn of(prefix: &Prefix) -> &'static Self {
        let applies = |layout: &&Self| {
            files::ends_with(&prefix.real, layout.named)
                && (layout.holds.is_empty()
                    || layout
                        .holds
                        .split('|')
                        .any(|dir| !prefix.matching_dirs(dir).is_empty()))
        };
        LAYOUTS.iter().find(applies).unwrap_or(&INSTALLER)
    }

    /// Adds the directories that exist under `prefix`.
    pub(crate) fn add_dirs(
        &self,
        cx: &Context,
        prefix: &Prefix,
        major: Option<u64>,
        dirs: &mut Dirs,
    ) {
        let target = &cx.target;
        let (multiarch, major) = (target.multiarch(), major.map(|major| major.to_string()));
        let placeholders = [
            ("{target}", prefix.target_dir(cx)),
            ("{win}", target.is_windows().then(|| target.windows_dir())),
            ("{multiarch}", Some(multiarch.as_str())),
            ("{cpu}", target.triple.split('-').next()),
            ("{major}", major.as_deref()),
            ("{name}", Some(files::name_of(&prefix.real))),
        ];
        let existing = |alternative: &str| {
            let mut pattern = alternative.to_owned();
            for (placeholder, value) in placeholders {
                if pattern.as_bytes().contains(&b'{') && pattern.contains(placeholder) {
                    pattern = pattern.replace(placeholder, value?);
                }
            }
            let mut found = prefix.matching_dirs(&pattern);
            if pattern.starts_with('*') {
                // `nvidia/cu13` lies among the split wheels' directories, but is another toolkit.
                found.retain(|dir| {
                    !dir.ancestors()
                        .take(3)
                        .any(|dir| files::ends_with(dir, "nvidia/cu##"))
                });
            }
            Some(found).filter(|found| !found.is_empty())
        };
        let add = |patterns: Patterns, dirs: &mut Vec<PathBuf>| {
            for pattern in patterns {
                for dir in pattern.split('|').find_map(existing).unwrap_or_default() {
                    files::push_new(dirs, dir);
                }
            }
        };
        add(self.include, &mut dirs.include);
        add(self.lib, &mut dirs.lib);
        add(self.bin, &mut dirs.bin);
        add(self.bitcode, &mut dirs.bitcode);
        if target.is_windows() {
            add(self.dll, &mut dirs.shared);
        } else {
            dirs.shared.clone_from(&dirs.lib);
        }
    }
}
