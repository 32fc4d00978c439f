//! Compiles with NVRTC, inside the build script.

use std::collections::{HashMap, HashSet};
use std::ffi::{CString, c_char, c_int, c_void};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::Mutex;
use std::{fs, ptr};

use super::diagnose;
use super::run::Finished;
use crate::cargo::Build;
use crate::dl::{self, Opened};
use crate::error::{Error, ErrorKind, Result};
use crate::kernels::cache::digest;
use crate::kernels::cache::includes::{self, SearchPath};
use crate::kernels::session::Output;
use crate::kernels::{Kernels, flags, sources};
use crate::sys::{self, files, paths};
use crate::toolchain;
use crate::toolchain::arch::Arch;

/// Options of nvcc that concern only host code or are NVRTC's default, so that one build script serves both.
const NVCC_ONLY_WITH_VALUE: [&str; 4] = [
    "-Xcompiler",
    "--compiler-options",
    "--default-stream",
    "-default-stream",
];
const NVCC_ONLY_PREFIXES: [&str; 5] = [
    "-O",
    "--expt-",
    "-expt-",
    "--extended-lambda",
    "-Wno-deprecated-gpu-targets",
];

type Program = *mut c_void;

pub(in crate::kernels) struct NvrtcCompiler {
    build: Arc<Build>,
    library: Opened,
    /// The names that each file includes; `None` among them stands for one that a macro computes.
    scanned: Mutex<HashMap<PathBuf, Vec<Option<String>>>>,
}

impl NvrtcCompiler {
    pub(in crate::kernels) fn new(build: &std::sync::Arc<Build>) -> Result<Self> {
        if build.cx.is_cross() {
            return Err(Error::new(
                ErrorKind::NotAvailable,
                format!(
                    "the NVRTC for {} cannot run on this host",
                    build.cx.target.triple
                ),
            )
            .help("add a toolkit with the host's nvcc to the list in CUDA_PATH"));
        }
        let library = dl::nvrtc::open(
            build
                .finder()
                .shared(crate::catalog::library("nvrtc")?)?
                .path(),
        )?;
        Ok(Self {
            build: build.clone(),
            library,
            scanned: Mutex::default(),
        })
    }

    pub(in crate::kernels) fn identity(&self) -> String {
        format!(
            "NVRTC {:?} {:x}",
            dl::nvrtc::version(&self.library),
            digest::of_program(&self.library.path)
        )
    }

    pub(in crate::kernels) fn supported_archs(&self) -> Vec<u32> {
        // SAFETY: the signatures are those of nvrtc.h, and the buffer has as many elements as the library said.
        let asked = || unsafe {
            let mut count = 0;
            self.library
                .function::<unsafe extern "C" fn(*mut c_int) -> c_int>(
                    "nvrtcGetNumSupportedArchs",
                )?(&raw mut count);
            let mut archs = vec![0_u32; count.unsigned_abs() as usize];
            self.library
                .function::<unsafe extern "C" fn(*mut u32) -> c_int>("nvrtcGetSupportedArchs")?(
                archs.as_mut_ptr(),
            );
            Result::<_>::Ok(archs)
        };
        asked().unwrap_or_else(|_| toolchain::arch_choice::known_for(self.build.version()))
    }

    pub(in crate::kernels) fn arguments(
        &self,
        kernels: &Kernels,
        output: Output,
        arch: &Arch,
    ) -> Result<Vec<String>> {
        let mut arguments = vec![format!(
            "--gpu-architecture={}_{}",
            if output == Output::Cubin {
                "sm"
            } else {
                "compute"
            },
            arch.name()
        )];
        let switches = [
            (
                kernels.relocatable || output == Output::LtoIr,
                "--relocatable-device-code=true",
            ),
            (output == Output::LtoIr, "-dlto"),
            (kernels.debug, "--device-debug"),
            (
                kernels.per_thread_default_stream,
                "-DCUDA_API_PER_THREAD_DEFAULT_STREAM=1",
            ),
        ];
        arguments.extend(
            switches
                .iter()
                .filter(|(is_on, _)| *is_on)
                .map(|(_, switch)| (*switch).to_owned()),
        );
        for dir in kernels
            .includes
            .iter()
            .map(|dir| sources::portable(dir))
            .chain(self.build.include_dirs().iter().cloned())
        {
            arguments.push(format!("-I{}", paths::text(&dir)?));
        }
        arguments.extend(kernels.defines.iter().map(|define| format!("-D{define}")));
        let flags = flags::without(&kernels.flags, &NVCC_ONLY_WITH_VALUE).into_iter();
        arguments.extend(flags.filter(|flag| {
            !NVCC_ONLY_PREFIXES
                .iter()
                .any(|start| flag.starts_with(start))
        }));
        Ok(arguments)
    }

    /// Compiles one source and gives the compiler's messages.
    pub(in crate::kernels) fn compile(
        &self,
        arguments: &[String],
        output: Output,
        (source, product): (&Path, &Path),
    ) -> Result<String> {
        let c_string = |bytes: Vec<u8>| {
            CString::new(bytes).map_err(|_| {
                Error::new(
                    ErrorKind::BadSetting,
                    format!("{} or one of its flags holds a NUL byte", source.display()),
                )
            })
        };
        let code = c_string(fs::read(source).map_err(|cause| Error::io("read", source, &cause))?)?;
        let name = c_string(paths::text(source)?.into())?;
        let options = arguments
            .iter()
            .map(|argument| c_string(argument.clone().into()))
            .collect::<Result<Vec<_>>>()?;
        let pointers: Vec<*const c_char> = options.iter().map(|option| option.as_ptr()).collect();
        let getter = match output {
            Output::Cubin => "CUBIN",
            Output::LtoIr => "LTOIR",
            _ => "PTX",
        };
        // SAFETY: the signatures are those of nvrtc.h. The strings outlive the program, which is used by this thread alone
        // and destroyed once, and each buffer has the size that the library asked for.
        let (status, log, code) = unsafe {
            type Create = unsafe extern "C" fn(
                *mut Program,
                *const c_char,
                *const c_char,
                c_int,
                *const c_void,
                *const c_void,
            ) -> c_int;
            let create: Create = self.library.function("nvrtcCreateProgram")?;
            let compile: unsafe extern "C" fn(Program, c_int, *const *const c_char) -> c_int =
                self.library.function("nvrtcCompileProgram")?;
            let destroy: unsafe extern "C" fn(*mut Program) -> c_int =
                self.library.function("nvrtcDestroyProgram")?;
            let fetch = |program: Program, what: &str| {
                let mut size = 0;
                self.library
                    .function::<unsafe extern "C" fn(Program, *mut usize) -> c_int>(&format!(
                        "nvrtcGet{what}Size"
                    ))?(program, &raw mut size);
                let mut bytes = vec![0; size];
                if size > 0 {
                    self.library
                        .function::<unsafe extern "C" fn(Program, *mut u8) -> c_int>(&format!(
                            "nvrtcGet{what}"
                        ))?(program, bytes.as_mut_ptr());
                }
                Result::<_>::Ok(bytes)
            };
            let mut program = ptr::null_mut();
            let status = match create(
                &raw mut program,
                code.as_ptr(),
                name.as_ptr(),
                0,
                ptr::null(),
                ptr::null(),
            ) {
                0 => compile(program, pointers.len() as c_int, pointers.as_ptr()),
                failed => failed,
            };
            let fetched = (status, fetch(program, "ProgramLog"), fetch(program, getter));
            destroy(&raw mut program);
            fetched
        };
        let (log, code) = (
            String::from_utf8_lossy(&log?)
                .trim_end_matches(['\0', '\n'])
                .to_owned(),
            code?,
        );
        if status != 0 || code.is_empty() {
            let finished = Finished {
                log,
                failure: Some(format!("status {status}")),
            };
            let summary = format!("NVRTC could not compile {}", source.display());
            return Err(diagnose::report(
                &self.build,
                &summary,
                &format!("NVRTC {}", arguments.join(" ")),
                &finished,
            ));
        }
        files::write(
            product,
            if output == Output::Ptx {
                code.strip_suffix(&[0]).unwrap_or(&code)
            } else {
                &code
            },
        )?;
        Ok(log)
    }

    fn names_in(&self, file: &Path) -> Vec<Option<String>> {
        let scan = || {
            let text = String::from_utf8_lossy(&fs::read(file).unwrap_or_default())
                .replace("\\\r\n", "")
                .replace("\\\n", "");
            let directives = text
                .split('#')
                .skip(1)
                .filter_map(|rest| rest.trim_start_matches([' ', '\t']).strip_prefix("include"));
            directives
                .map(|rest| {
                    includes::header_name(rest.trim_start_matches("_next")).map(str::to_owned)
                })
                .collect()
        };
        sys::lock(&self.scanned)
            .entry(file.to_owned())
            .or_insert_with(scan)
            .clone()
    }

    /// NVRTC does not tell what it read, so this follows every `#include` line, whatever condition it stands under. Also
    /// gives the names that lead nowhere. `None` if one of the crate's files computes a name with a macro.
    pub(in crate::kernels) fn includes(
        &self,
        arguments: &[String],
        source: &Path,
        search: &SearchPath,
    ) -> Option<(Vec<String>, Vec<String>)> {
        let forced = toolchain::options::take(arguments, &["--pre-include", "-include"])
            .0
            .into_iter()
            .map(Some);
        let mut pending = vec![(
            source.to_owned(),
            forced.chain(self.names_in(source)).collect::<Vec<_>>(),
        )];
        let (mut read, mut absent, mut seen) = (Vec::new(), Vec::new(), HashSet::new());
        while let Some((file, names)) = pending.pop() {
            let is_own = !search.is_installed(file.to_str()?);
            for name in names {
                let Some(name) = name else {
                    if is_own { return None } else { continue }
                };
                let dirs = [paths::dir_of(&file), paths::dir_of(source), Path::new("")]
                    .into_iter()
                    .chain(search.own.iter().chain(&search.installed).map(Path::new));
                let found: Vec<PathBuf> = dirs
                    .map(|dir| dir.join(&name))
                    .filter(|path| path.is_file())
                    .collect();
                absent.extend((found.is_empty() && is_own).then_some(name));
                for path in found
                    .into_iter()
                    .filter(|path| seen.insert(paths::resolved(path)))
                {
                    read.push(path.to_str()?.to_owned());
                    let names = self.names_in(&path);
                    pending.push((path, names));
                }
            }
        }
        Some((read, absent))
    }
}
