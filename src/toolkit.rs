//! The toolkit that a probe found, and the look-ups in it. Linking, kernels and bindings add their methods in their
//! own modules.

use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use semver::Version;

use crate::cargo::{self, Batch};
use crate::discovery::layout::Packaging;
use crate::discovery::{FoundVia, Installation};
use crate::environment::Context;
use crate::error::{Error, ErrorKind, Result};
use crate::locate::{Finder, Located, Search, names};
use crate::nvrtc::Nvrtc;
use crate::{catalog, cfgs, guard, object, version};

/// One coherent CUDA toolkit. Cloning it is cheap.
///
/// ```no_run
/// let cuda = cuda_build::Config::new().probe()?;
/// let cudnn = cuda.dynamic_lib("cudnn")?;
/// println!("CUDA {} with cuDNN {:?} at {}", cuda.version(), cudnn.version(), cudnn.path().display());
/// # Ok::<(), cuda_build::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Toolkit(pub(crate) Arc<State>);

#[derive(Debug)]
pub(crate) struct State {
    pub cx: Context,
    pub installation: Installation,
    version: Version,
    include_dirs: Vec<PathBuf>,
    compiler: OnceLock<Result<Located>>,
    /// Whether the runtime has been linked statically, once it has been linked.
    pub static_cudart: OnceLock<bool>,
}

/// A list of paths as one value, in the host's syntax.
pub(crate) fn joined(paths: &[PathBuf]) -> Result<String> {
    let list = std::env::join_paths(paths).map_err(|cause| {
        Error::new(
            ErrorKind::BadSetting,
            format!("the paths {paths:?} cannot be written as a list: {cause}"),
        )
        .help("rename the directory, or reach it through a link with a plain name")
    })?;
    Ok(cargo::path_text(Path::new(&list))?.to_owned())
}

impl Toolkit {
    pub(crate) fn new(cx: Context, installation: Installation) -> Result<Self> {
        cargo::path_text(installation.root())?;
        let mut include_dirs = installation.dirs.include.clone();
        include_dirs.extend(
            installation
                .dirs
                .include
                .iter()
                .map(|dir| dir.join("cccl"))
                .filter(|dir| dir.is_dir()),
        );
        let of_cudart =
            || version::from_numbers(&names::numbers_of(installation.cudart.as_ref()?, "cudart"));
        let version = installation
            .version
            .clone()
            .or_else(of_cudart)
            .unwrap_or(Version::new(0, 0, 0));
        let (compiler, static_cudart) = (OnceLock::new(), OnceLock::new());
        let toolkit = Self(Arc::new(State {
            cx,
            installation,
            version,
            include_dirs,
            compiler,
            static_cudart,
        }));
        if toolkit.cx().undeclared("CARGO_MANIFEST_LINKS").is_some() {
            toolkit.export_to_dependents()?;
        }
        Ok(toolkit)
    }

    fn export_to_dependents(&self) -> Result<()> {
        let installation = &self.0.installation;
        let lib = &installation.dirs.lib;
        let is_split = installation.layout.packaging == Packaging::SplitWheels;
        let mut batch = Batch::default();
        batch.push("cuda_root", cargo::path_text(self.root())?);
        batch.push("cuda_version", &self.version().to_string());
        batch.push("cuda_include", &joined(self.include_dirs())?);
        batch.push(
            "cuda_lib",
            &joined(if is_split {
                lib
            } else {
                &lib[..lib.len().min(1)]
            })?,
        );
        self.cx().cargo.emit(batch);
        Ok(())
    }

    pub(crate) fn cx(&self) -> &Context {
        &self.0.cx
    }

    pub(crate) fn finder(&self) -> Finder<'_> {
        Finder {
            cx: &self.0.cx,
            toolkit: &self.0.installation,
            explains: true,
        }
    }

    /// `nvcc`, once its parts are known to belong together.
    pub(crate) fn compiler(&self) -> Result<&Located> {
        self.0
            .compiler
            .get_or_init(|| guard::coherent_compiler(self.finder()))
            .as_ref()
            .map_err(Error::clone)
    }

    /// The release that `cuda.h` states, with a patch of 0. Without headers it is what the runtime library's name
    /// tells, and 0.0.0 if that tells nothing.
    pub fn version(&self) -> &Version {
        &self.0.version
    }

    /// The directory that the toolkit's layout starts from.
    pub fn root(&self) -> &Path {
        self.0.installation.root()
    }

    /// How the toolkit was found.
    pub fn found_via(&self) -> &FoundVia {
        self.0.installation.found_via()
    }

    /// Every include directory, with those that hold CCCL and `crt`.
    pub fn include_dirs(&self) -> &[PathBuf] {
        &self.0.include_dirs
    }

    /// Whether the toolkit has `nvcc`. Without it, PTX and cubins can still be made with NVRTC.
    pub fn can_compile(&self) -> bool {
        self.0.installation.has_compiler()
    }

    /// The directory that holds a [header set](catalog::header_sets), or the headers of a library.
    pub fn header_dir(&self, name: &str) -> Result<Located> {
        self.finder().header_dir(catalog::header_set(name)?)
    }

    /// A [static library](catalog::static_libs).
    pub fn static_lib(&self, name: &str) -> Result<Located> {
        self.finder().archive(catalog::library(name)?)
    }

    /// A [shared library](catalog::dynamic_libs), never a stub. `cuda` and `nvml` are the installed driver's.
    pub fn dynamic_lib(&self, name: &str) -> Result<Located> {
        self.finder().shared(catalog::library(name)?)
    }

    /// A [bitcode library](catalog::bitcode_libs).
    pub fn bitcode(&self, name: &str) -> Result<Located> {
        self.finder().bitcode(name, None)
    }

    /// libdevice. Before CUDA 9 there is one file for each architecture, and this is the newest.
    pub fn libdevice(&self) -> Result<Located> {
        self.bitcode("device")
    }

    /// The libdevice for a compute capability such as 35, which matters only before CUDA 9.
    pub fn libdevice_for(&self, capability: u32) -> Result<Located> {
        self.finder().bitcode("device", Some(capability))
    }

    /// A [program](catalog::binaries), built for the host.
    pub fn binary(&self, name: &str) -> Result<Located> {
        self.finder().binary(name)
    }

    /// A library that the catalogue does not know.
    pub fn find_library(&self, search: impl Into<Search>) -> Result<Located> {
        self.finder().custom_library(&search.into())
    }

    /// A program that the catalogue does not know.
    pub fn find_binary(&self, search: impl Into<Search>) -> Result<Located> {
        self.finder().custom_binary(&search.into())
    }

    /// Sets `cuda_ge_12`, `cuda_ge_12_4` and so on up to this release, and `CUDA_BUILD_TOOLKIT_VERSION` for `env!`.
    pub fn emit_cfgs(&self) {
        self.cx().cargo.emit(cfgs::reached(self.version()));
    }

    /// What the toolkit's NVRTC can do, read from the file without loading it, so it works for any target.
    pub fn nvrtc(&self) -> Nvrtc {
        match self.dynamic_lib("nvrtc") {
            Ok(library) => {
                let exports = object::exports(library.path()).unwrap_or_default();
                Nvrtc::of(library.path(), library.version(), &|name| {
                    exports.iter().any(|export| export == name)
                })
            }
            Err(why) => Nvrtc::unavailable(&why),
        }
    }

    /// Sets the [cfgs](Nvrtc::cfgs) of [`nvrtc`](Self::nvrtc).
    pub fn emit_nvrtc_cfgs(&self) {
        let mut batch = Batch::default();
        for name in self.nvrtc().cfgs() {
            batch.push("rustc-cfg", name);
        }
        self.cx().cargo.emit(batch);
    }

    /// Every directive so far, whether it was printed or not.
    pub fn directives(&self) -> Vec<String> {
        self.cx().cargo.lines()
    }
}
