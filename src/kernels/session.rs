//! One call of the builder: picks the compiler and the architectures, and sets up what the compiles share.

use std::fs;
use std::path::PathBuf;

use super::backend::nvcc::Nvcc;
use super::backend::nvrtc::NvrtcCompiler;
use super::cache::digest::{self, Digest};
use super::cache::includes::{SearchPath, listed};
use super::cache::recall::Recall;
use super::cache::store;
use super::{Compiler, Kernels, flags};
use crate::error::{Error, ErrorKind, Result};
use crate::sys::{files, words};
use crate::toolchain::arch::Arch;
use crate::toolchain::arch_choice::Resolver;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Output {
    Object,
    Ptx,
    Cubin,
    Fatbin,
    LtoIr,
}

impl Output {
    pub(super) fn extension(self) -> &'static str {
        match self {
            Self::Object => "o",
            Self::Ptx => "ptx",
            Self::Cubin => "cubin",
            Self::Fatbin => "fatbin",
            Self::LtoIr => "ltoir",
        }
    }

    fn has_one_arch(self) -> bool {
        !matches!(self, Self::Object | Self::Fatbin)
    }
}

pub(super) fn archs(kernels: &Kernels, supported: &[u32], output: Output) -> Result<Vec<Arch>> {
    let resolver = Resolver {
        build: &kernels.build,
        supported,
        minimum: kernels.wishes.minimum,
    };
    let name_one = "set CUDAARCHS to one, as in CUDAARCHS=80; a crate can give `default_archs`";
    match (resolver.preferred(&kernels.wishes)?.as_deref(), output) {
        (Some(archs), Output::Object | Output::Fatbin) => Ok(archs.to_vec()),
        (None, Output::Object | Output::Fatbin) => resolver.spread(true),
        (Some([lowest, ..]), Output::Ptx | Output::LtoIr) => Ok(vec![Arch {
            real: false,
            ptx: true,
            ..*lowest
        }]),
        (Some([only]), Output::Cubin) => Ok(vec![Arch {
            real: true,
            ptx: false,
            ..*only
        }]),
        (Some(several), _) => {
            let names = several
                .iter()
                .map(Arch::name)
                .collect::<Vec<_>>()
                .join(", ");
            Err(Error::new(
                ErrorKind::BadSetting,
                format!("a cubin holds one architecture, but there are several: {names}"),
            )
            .help("use `fatbin`, which holds them all")
            .help(name_one))
        }
        (None, _) => Err(Error::new(
            ErrorKind::BadSetting,
            format!(
                "no GPU architecture is known to make .{} files for",
                output.extension()
            ),
        )
        .note("there is no local GPU, and no one level is right for every GPU")
        .help(name_one)),
    }
}

pub(super) enum Engine {
    Nvcc(Box<Nvcc>),
    Nvrtc(NvrtcCompiler),
}

pub(super) struct Session<'a> {
    pub kernels: &'a Kernels,
    pub output: Output,
    pub engine: Engine,
    pub archs: Vec<Arch>,
    pub arguments: Vec<String>,
    pub search: SearchPath,
    /// Every flag that was written by hand, wherever it stood.
    pub flags: Vec<String>,
    /// The files that the flags name, such as an options file.
    pub flag_files: Vec<String>,
    /// Stands for everything but the source and what it includes.
    pub key: Digest,
    pub recall: Recall,
    pub scratch: PathBuf,
}

fn check_settings(kernels: &Kernels) -> Result<()> {
    for define in &kernels.defines {
        let name = define.split(['=', '(']).next().unwrap_or_default();
        if !name.starts_with(|first: char| !first.is_ascii_digit())
            || !name.chars().all(words::is_identifier_char)
            || define.contains(['\n', '\r', '\0'])
        {
            return Err(Error::new(
                ErrorKind::BadSetting,
                format!("{define:?} cannot be defined as a macro"),
            )
            .help("the name must be an identifier, and the value one line"));
        }
    }
    Ok(())
}

/// A new scratch directory. Those of earlier runs, which were killed, are deleted.
fn scratch_dir(kernels: &Kernels) -> Result<PathBuf> {
    let (parent, ours) = (
        kernels.build.cargo.work_dir("scratch")?,
        format!("{}-", std::process::id()),
    );
    for name in files::names_in(&parent)
        .iter()
        .filter(|name| !name.starts_with(&ours))
    {
        let _ = fs::remove_dir_all(parent.join(name));
    }
    let dir = parent.join(store::unique_name());
    files::create_dir(&dir)?;
    Ok(dir)
}

impl<'a> Session<'a> {
    pub(super) fn new(kernels: &'a Kernels, output: Output) -> Result<Self> {
        check_settings(kernels)?;
        let (build, cx) = (&kernels.build, &kernels.build.cx);
        let uses_nvrtc = match kernels.compiler {
            Some(Compiler::Nvrtc) if !output.has_one_arch() => {
                return Err(Error::new(
                    ErrorKind::BadSetting,
                    "NVRTC makes only PTX, cubins and LTO IR",
                )
                .help("use nvcc for static libraries and fatbins"));
            }
            Some(compiler) => compiler == Compiler::Nvrtc,
            None => output.has_one_arch() && !build.can_compile(),
        };
        let (mut flags, mut own_dirs, mut installed_dirs) = (
            kernels.flags.clone(),
            kernels.includes.clone(),
            build.include_dirs().to_vec(),
        );
        let (archs, arguments, identity, engine);
        if uses_nvrtc {
            let nvrtc = NvrtcCompiler::new(build)?;
            archs = self::archs(kernels, &nvrtc.supported_archs(), output)?;
            (arguments, identity) = (
                nvrtc.arguments(kernels, output, &archs[0])?,
                nvrtc.identity(),
            );
            engine = Engine::Nvrtc(nvrtc);
        } else {
            let nvcc = Nvcc::new(kernels)?;
            super::escape::checked_path(
                &std::env::current_dir()?
                    .components()
                    .skip(1)
                    .collect::<PathBuf>(),
            )?;
            archs = self::archs(kernels, &nvcc.supported_archs, output)?;
            (arguments, identity) = (nvcc.arguments(kernels, output, &archs)?, nvcc.identity()?);
            flags.extend(nvcc.flags_from_variables());
            own_dirs.extend(
                nvcc.variable_dirs()
                    .filter(|dir| {
                        !installed_dirs.contains(dir) && !nvcc.host.search_dirs.contains(dir)
                    })
                    .cloned(),
            );
            installed_dirs.extend(nvcc.host.search_dirs.iter().cloned());
            engine = Engine::Nvcc(Box::new(nvcc));
        }
        let flags = flags::expanded(flags);
        let (flag_dirs, flag_files) = flags::paths_in(&flags);
        own_dirs.extend(flag_dirs);
        own_dirs.retain(|dir| !installed_dirs.contains(dir));
        let search = SearchPath::new(
            own_dirs.iter().map(|dir| listed(dir)).collect(),
            &installed_dirs,
        );

        let recall = Recall::open(build)?;
        let mut description = format!(
            "{} {output:?} {} {identity}",
            env!("CARGO_PKG_VERSION"),
            cx.target.triple
        );
        for argument in &arguments {
            description += &format!(
                "\0{}",
                if argument.starts_with("-I") {
                    recall.neutral(argument)
                } else {
                    argument.clone()
                }
            );
        }
        // Debug information holds absolute paths.
        if kernels.debug
            || flags.iter().any(|flag| {
                ["-g", "-G"].contains(&flag.as_str())
                    || flag.contains("debug")
                    || flag.contains("line")
            })
        {
            description += &format!("{:?}", std::env::current_dir()?);
        }
        let key = digest::of_bytes(description.as_bytes());
        Ok(Self {
            kernels,
            output,
            engine,
            archs,
            arguments,
            search,
            flags,
            flag_files,
            key,
            recall,
            scratch: scratch_dir(kernels)?,
        })
    }
}

impl Drop for Session<'_> {
    fn drop(&mut self) {
        let _ = fs::remove_dir_all(&self.scratch);
    }
}
