//! Compiles CUDA sources. This file is the builder; `session` sets a call up and `update` runs it.

mod backend;
mod cache;
mod escape;
mod flags;
mod jobs;
mod library;
mod module;
mod provenance;
mod reruns;
mod session;
mod sources;
mod update;

use std::path::{Path, PathBuf};
use std::process::Command;

use session::{Output, Session};
use std::sync::Arc;

use crate::cargo::Build;
use crate::error::Result;
use crate::sys::{files, words};
use crate::toolchain::arch::Arch;
use crate::toolchain::arch_choice::Wishes;

/// Which CUDA runtime [`Kernels::compile`] links.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Cudart {
    /// `cudart_static`.
    Static,
    /// The shared library.
    Shared,
    /// None, because something else links it.
    None,
}

/// Which compiler makes PTX, cubins and LTO IR.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Compiler {
    /// `nvcc`, the default where the toolkit has it.
    Nvcc,
    /// NVRTC, which starts much faster and needs no host compiler, but has no host headers such as `<stdint.h>`.
    Nvrtc,
}

/// A set of CUDA sources and how to compile them. Results are cached by content, across Cargo's profiles.
///
/// ```no_run
/// let cuda = cuda_build::Config::new().probe()?;
/// cuda.kernels().file("src/tree.cu").relocatable(true).compile("tree")?;
/// cuda.kernels().dir("kernels").default_archs(["80"]).module("ptx.rs").ptx()?;
/// # Ok::<(), cuda_build::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Kernels {
    build: Arc<Build>,
    files: Vec<PathBuf>,
    dirs: Vec<PathBuf>,
    excluded: Vec<String>,
    includes: Vec<PathBuf>,
    defines: Vec<String>,
    flags: Vec<String>,
    /// What `-ccbin` among the flags named.
    host_compiler: Option<String>,
    wishes: Wishes,
    relocatable: bool,
    lto: bool,
    per_thread_default_stream: bool,
    debug: bool,
    jobs: Option<usize>,
    cudart: Option<Cudart>,
    compiler: Option<Compiler>,
    module: Option<PathBuf>,
}

impl Kernels {
    pub(crate) fn new(build: Arc<Build>) -> Kernels {
        Kernels {
            build,
            files: Vec::new(),
            dirs: Vec::new(),
            excluded: Vec::new(),
            includes: Vec::new(),
            defines: Vec::new(),
            flags: Vec::new(),
            host_compiler: None,
            wishes: Wishes::default(),
            relocatable: false,
            lto: false,
            per_thread_default_stream: false,
            debug: false,
            jobs: None,
            cudart: None,
            compiler: None,
            module: None,
        }
    }

    /// Adds a source. `.cpp` and `.c` files go through `nvcc` too.
    pub fn file(&mut self, path: impl AsRef<Path>) -> &mut Self {
        self.files([path])
    }

    /// Adds sources.
    pub fn files(&mut self, paths: impl IntoIterator<Item = impl AsRef<Path>>) -> &mut Self {
        self.files
            .extend(paths.into_iter().map(|path| path.as_ref().to_owned()));
        self
    }

    /// Adds every `.cu` file in and below a directory.
    pub fn dir(&mut self, path: impl AsRef<Path>) -> &mut Self {
        self.dirs.push(path.as_ref().to_owned());
        self
    }

    /// Leaves out the sources, or the directories, whose path ends like this pattern, as `moe_*.cu` or `tests`.
    pub fn exclude(&mut self, pattern: &str) -> &mut Self {
        self.excluded.push(
            pattern
                .replace('\\', "/")
                .trim_start_matches("./")
                .trim_end_matches('/')
                .to_owned(),
        );
        self
    }

    /// Adds an include directory, searched before the toolkit's.
    pub fn include(&mut self, dir: impl AsRef<Path>) -> &mut Self {
        self.includes.push(dir.as_ref().to_owned());
        self
    }

    /// Defines a macro. The value reaches the preprocessor as it is, with any commas, quotes and spaces.
    pub fn define<'a>(&mut self, name: &str, value: impl Into<Option<&'a str>>) -> &mut Self {
        self.defines.push(
            value
                .into()
                .map_or_else(|| name.to_owned(), |value| format!("{name}={value}")),
        );
        self
    }

    /// Adds one argument for the compiler, in its own syntax. `-arch` and `-gencode` count as [`archs`](Self::archs).
    pub fn flag(&mut self, flag: &str) -> &mut Self {
        self.flags([flag])
    }

    /// Adds arguments for the compiler.
    pub fn flags(&mut self, flags: impl IntoIterator<Item = impl AsRef<str>>) -> &mut Self {
        self.flags.extend(words::owned(flags));
        self
    }

    /// Fixes the GPU architectures, whatever the variables say. They are spelled as in `CUDAARCHS`.
    pub fn archs(&mut self, archs: impl IntoIterator<Item = impl ToString>) -> &mut Self {
        self.wishes.archs = Some(
            archs
                .into_iter()
                .map(|arch| arch.to_string() + ";")
                .collect(),
        );
        self
    }

    /// The architectures for when no variable names any and there is no local GPU. Those that this toolkit lacks are
    /// left out.
    pub fn default_archs(&mut self, archs: impl IntoIterator<Item = impl ToString>) -> &mut Self {
        self.wishes.defaults = Some(
            archs
                .into_iter()
                .map(|arch| arch.to_string() + ";")
                .collect(),
        );
        self
    }

    /// The lowest compute capability, such as 80, that the sources compile for.
    pub fn min_arch(&mut self, capability: u32) -> &mut Self {
        self.wishes.minimum = capability;
        self
    }

    /// Makes relocatable device code, which calls across files and dynamic parallelism need. [`compile`](Self::compile)
    /// then runs the device link, with `cudadevrt`.
    pub fn relocatable(&mut self, relocatable: bool) -> &mut Self {
        self.relocatable = relocatable;
        self
    }

    /// Makes [`compile`](Self::compile) optimise device code across files, at the device link.
    pub fn lto(&mut self, lto: bool) -> &mut Self {
        self.lto = lto;
        self
    }

    /// Gives each host thread its own default stream.
    pub fn per_thread_default_stream(&mut self, per_thread: bool) -> &mut Self {
        self.per_thread_default_stream = per_thread;
        self
    }

    /// Adds debug information and turns optimisation off. Cargo's profile never does that.
    pub fn debug(&mut self, debug: bool) -> &mut Self {
        self.debug = debug;
        self
    }

    /// Runs at most this many compilers at once. Cargo's own limit always holds too.
    pub fn jobs(&mut self, jobs: usize) -> &mut Self {
        self.jobs = Some(jobs);
        self
    }

    /// Chooses the runtime to link. By default it is the one that [`Toolkit::link`](crate::Toolkit::link) gives.
    pub fn cudart(&mut self, cudart: Cudart) -> &mut Self {
        self.cudart = Some(cudart);
        self
    }

    /// Chooses the compiler. By default it is `nvcc`, or NVRTC where the toolkit has no `nvcc`.
    pub fn compiler(&mut self, compiler: Compiler) -> &mut Self {
        self.compiler = Some(compiler);
        self
    }

    /// Also writes a Rust file of this name into `OUT_DIR`, with a constant for each output: `AFFINE` for `affine.cu`.
    /// PTX is a `&str`, and the rest are aligned `&[u8]`.
    pub fn module(&mut self, file_name: impl AsRef<Path>) -> &mut Self {
        self.module = Some(file_name.as_ref().to_owned());
        self
    }

    /// The architectures that [`compile`](Self::compile) and [`fatbin`](Self::fatbin) use, lowest first.
    pub fn resolved_archs(&self) -> Result<Vec<Arch>> {
        session::archs(
            &self.settled(),
            &crate::toolchain::supported_archs(&self.build)?,
            Output::Object,
        )
    }

    /// `nvcc` with the host compiler, include directories, macros, flags and architectures, and no input or output.
    pub fn nvcc_command(&self) -> Result<Command> {
        let settled = self.settled();
        let nvcc = backend::nvcc::Nvcc::new(&settled)?;
        let archs = session::archs(&settled, &nvcc.supported_archs, Output::Object)?;
        Ok(nvcc.command(&nvcc.arguments(&settled, Output::Object, &archs)?))
    }

    /// Makes the static library `name` and links it, with all that it needs.
    pub fn compile(&self, name: &str) -> Result<()> {
        library::compile(&self.settled(), name)
    }

    /// Writes `OUT_DIR/<stem>.ptx` for each source, for the lowest architecture, and gives the paths.
    pub fn ptx(&self) -> Result<Vec<PathBuf>> {
        self.device_code(Output::Ptx)
    }

    /// Writes `OUT_DIR/<stem>.cubin` for each source, and gives the paths. A cubin holds one architecture.
    pub fn cubin(&self) -> Result<Vec<PathBuf>> {
        self.device_code(Output::Cubin)
    }

    /// Writes `OUT_DIR/<stem>.fatbin` for each source, with all architectures, and gives the paths.
    pub fn fatbin(&self) -> Result<Vec<PathBuf>> {
        self.device_code(Output::Fatbin)
    }

    /// Writes `OUT_DIR/<stem>.ltoir` for each source, for the lowest architecture, and gives the paths. nvJitLink links
    /// these at run time.
    pub fn lto_ir(&self) -> Result<Vec<PathBuf>> {
        self.device_code(Output::LtoIr)
    }

    fn device_code(&self, output: Output) -> Result<Vec<PathBuf>> {
        let (sources, out_dir) = (sources::collect(self)?, self.build.cargo.out_dir()?);
        let paths = sources::named_by_stem(&sources, &out_dir, output.extension())?;
        let module = self
            .module
            .as_ref()
            .map(|name| module::source(&paths).map(|source| (name, source)))
            .transpose()?;
        Session::new(&self.settled(), output)?.compile_all(&sources, &paths)?;
        if let Some((name, source)) = module {
            files::write(&out_dir.join(name), source.as_bytes())?;
        }
        Ok(paths)
    }
}
