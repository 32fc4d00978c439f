//! The command lines of `nvcc`.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::thread;

use super::diagnose;
use super::run::{self, Finished};
use crate::cargo::Build;
use crate::discovery::variables;
use crate::error::{Error, ErrorKind, Result};
use crate::kernels::cache::{digest, includes};
use crate::kernels::escape::{checked_path, define_option, for_host, include_option};
use crate::kernels::session::Output;
use crate::kernels::{Kernels, flags, sources};
use crate::sys::{paths, words};
use crate::toolchain::arch::Arch;
use crate::toolchain::host::{self, HostCompiler};
use crate::toolchain::{headers, options};

/// The variables that `nvcc`, its profile or a host compiler read, and that can change their output.
const VARIABLES: [&str; 14] = [
    "NVCC_PREPEND_FLAGS",
    "NVCC_APPEND_FLAGS",
    "INCLUDES",
    "SYSTEM_INCLUDES",
    "CUDAFE_FLAGS",
    "PTXAS_FLAGS",
    "OCG_FLAGS",
    "NVVM_FLAGS",
    "GCC_EXEC_PREFIX",
    "COMPILER_PATH",
    "SOURCE_DATE_EPOCH",
    "NIX_CFLAGS_COMPILE",
    "CL",
    "_CL_",
];

/// The programs behind `nvcc`, and its settings.
const PARTS: [&str; 7] = [
    "nvcc",
    "cicc",
    "ptxas",
    "cudafe++",
    "fatbinary",
    "nvlink",
    "nvcc.profile",
];

pub(in crate::kernels) struct Nvcc {
    build: Arc<Build>,
    path: PathBuf,
    wrapper: Option<PathBuf>,
    /// What followed the program in `NVCC` or `CUDACXX`.
    flags: Vec<String>,
    pub host: HostCompiler,
    pub supported_archs: Vec<u32>,
    /// The include variables, without the directories of other toolkits.
    search_variables: Vec<(&'static str, Vec<PathBuf>)>,
}

/// `-gencode` options. With `lto`, native code is left for the device link to make.
pub(in crate::kernels) fn code_options(archs: &[Arch], lto: bool) -> Vec<String> {
    let mut options = Vec::new();
    for arch in archs {
        let name = arch.name();
        let kinds = [
            (lto, "lto"),
            (!lto && arch.real, "sm"),
            (!lto && arch.ptx, "compute"),
        ];
        options.extend(
            kinds
                .iter()
                .filter(|(wanted, _)| *wanted)
                .map(|(_, kind)| format!("-gencode=arch=compute_{name},code={kind}_{name}")),
        );
    }
    options
}

impl Nvcc {
    pub(in crate::kernels) fn new(kernels: &Kernels) -> Result<Self> {
        let (build, cx) = (&kernels.build, &kernels.build.cx);
        // Both ask other programs, which is much of what a build with nothing to compile spends its time on.
        let (own, host) = thread::scope(|scope| {
            let host = scope.spawn(|| host::choose(build, kernels.host_compiler.as_deref()));
            let own = build.compiler().and_then(|nvcc| {
                Ok((nvcc.path.clone(), crate::toolchain::supported_archs(build)?))
            });
            (
                own,
                host.join()
                    .unwrap_or_else(|panic| std::panic::resume_unwind(panic)),
            )
        });
        let (path, supported_archs) = own?;
        checked_path(
            &paths::resolved(&path)
                .components()
                .skip(1)
                .collect::<PathBuf>(),
        )?;
        let line = variables::compiler_line(cx);
        let (launcher, flags) = line
            .map(|(_, line)| (line.launcher, line.flags))
            .unwrap_or_default();
        let wrapper = cx
            .setting("CUDA_BUILD_WRAPPER")
            .map(|setting| setting.value)
            .or(launcher)
            .map(|program| {
                cx.which(&program).ok_or_else(|| {
                    Error::new(
                        ErrorKind::BadSetting,
                        format!("the compiler wrapper {program:?} is not a program"),
                    )
                    .help("install it, or correct CUDA_BUILD_WRAPPER or NVCC")
                })
            });
        // Another toolkit in `CPATH` would come before the directories that `nvcc` adds with `-isystem`.
        let own: Vec<PathBuf> = build
            .include_dirs()
            .iter()
            .map(|dir| paths::resolved(dir))
            .collect();
        let is_foreign = |dir: &PathBuf| {
            ["cuda.h", "cuda/std/version"]
                .iter()
                .any(|name| dir.join(name).exists())
                && !own.contains(&paths::resolved(dir))
        };
        let search_variables = headers::SEARCH_VARIABLES.map(|name| {
            (
                name,
                headers::dirs_in_variable(build, name)
                    .into_iter()
                    .filter(|dir| !is_foreign(dir))
                    .collect(),
            )
        });
        Ok(Self {
            build: build.clone(),
            path,
            wrapper: wrapper.transpose()?,
            flags: flags::without(&flags, &options::HOST_COMPILER),
            host: host?,
            supported_archs,
            search_variables: search_variables.into(),
        })
    }

    /// Stands for both compilers and the variables that they read.
    pub(in crate::kernels) fn identity(&self) -> Result<String> {
        let mut programs = vec![self.host.path.clone()];
        for name in PARTS {
            let file_names = [name.to_owned(), format!("{name}.exe")];
            programs.extend(
                self.build
                    .installation
                    .dirs
                    .bin
                    .iter()
                    .flat_map(|dir| file_names.iter().map(|name| dir.join(name)))
                    .filter(|path| path.is_file()),
            );
        }
        programs.extend(
            self.build
                .finder()
                .quietly()
                .bitcode("device", None)
                .map(|found| found.path),
        );
        let mut identity = format!(
            "{:?} {:?} {}",
            self.build.compiler()?.version,
            self.search_variables,
            self.host.identity
        );
        for program in programs {
            self.build.cargo.watch_installed(&program)?;
            identity += &format!(" {:x}", digest::of_program(&program));
        }
        Ok(identity
            + &format!(
                "{:?}",
                VARIABLES.map(|name| self.build.cx.var(name).map(|setting| setting.value))
            ))
    }

    /// The words that variables add to the command line.
    pub(in crate::kernels) fn flags_from_variables(&self) -> Vec<String> {
        let values = VARIABLES[..4]
            .iter()
            .filter_map(|name| self.build.cx.var(name));
        values
            .flat_map(|setting| words::split_words(&setting.value))
            .chain(self.flags.iter().chain(&self.host.flags).cloned())
            .collect()
    }

    pub(in crate::kernels) fn variable_dirs(&self) -> impl Iterator<Item = &PathBuf> {
        self.search_variables.iter().flat_map(|(_, dirs)| dirs)
    }

    /// What compiling and device linking have in common.
    pub(in crate::kernels) fn base_arguments(&self, kernels: &Kernels) -> Result<Vec<String>> {
        let cx = &self.build.cx;
        let mut arguments = vec![
            "-ccbin".to_owned(),
            checked_path(&self.host.path)?.to_owned(),
        ];
        if let Some(dir) = self
            .build
            .installation
            .prefix
            .target_dir(cx)
            .filter(|_| cx.target.toolkit_dirs().len() > 1 || cx.is_cross())
        {
            arguments.extend(["-target-dir".to_owned(), dir.to_owned()]);
        }
        let has_static_crt = cx
            .undeclared("CARGO_CFG_TARGET_FEATURE")
            .is_some_and(|features| features.to_string_lossy().contains("crt-static"));
        arguments.push(for_host(if !cx.target.is_windows() {
            "-fPIC"
        } else if has_static_crt {
            "/MT"
        } else {
            "/MD"
        }));
        arguments.extend(self.host.flags.iter().map(|flag| for_host(flag)));
        // A second level among the crate's flags would draw a warning.
        let has_level = kernels
            .flags
            .iter()
            .any(|flag| flag.starts_with("-O") || flag.starts_with("--optimize"));
        let level: &[&str] = if kernels.debug {
            &["-g", "-G"]
        } else {
            &["-O3"]
        };
        arguments.extend(
            words::owned(level)
                .into_iter()
                .filter(|_| kernels.debug || !has_level),
        );
        arguments.push("-Wno-deprecated-gpu-targets".to_owned());
        arguments.extend(self.flags.iter().cloned());
        Ok(arguments)
    }

    /// All but the kind of output, the source and the paths to write.
    pub(in crate::kernels) fn arguments(
        &self,
        kernels: &Kernels,
        output: Output,
        archs: &[Arch],
    ) -> Result<Vec<String>> {
        let mut arguments = self.base_arguments(kernels)?;
        arguments.extend(code_options(
            archs,
            output == Output::LtoIr || (kernels.lto && output == Output::Object),
        ));
        arguments.extend(
            (kernels.relocatable || output == Output::LtoIr).then(|| "-rdc=true".to_owned()),
        );
        arguments.extend(
            kernels
                .per_thread_default_stream
                .then(|| "--default-stream=per-thread".to_owned()),
        );
        for dir in kernels
            .includes
            .iter()
            .map(|dir| sources::portable(dir))
            .chain(crate::toolchain::headers::dirs_for_compiler(&self.build))
        {
            arguments.push(include_option(&dir)?);
        }
        arguments.extend(kernels.defines.iter().map(|define| define_option(define)));
        arguments.extend(kernels.flags.iter().cloned());
        Ok(arguments)
    }

    pub(in crate::kernels) fn command(&self, arguments: &[String]) -> Command {
        let mut command = self.tool(self.wrapper.as_ref().unwrap_or(&self.path));
        if self.wrapper.is_some() {
            // In its direct mode ccache does not notice a header that has come to shadow another.
            command.arg(&self.path).env("CCACHE_NODIRECT", "1");
        }
        command.args(arguments);
        command
    }

    /// A program that sees the variables as the compilers must.
    pub(in crate::kernels) fn tool(&self, program: &Path) -> Command {
        let mut command = self.build.cx.command(program);
        for (name, dirs) in &self.search_variables {
            match std::env::join_paths(dirs)
                .ok()
                .filter(|list: &OsString| !list.is_empty())
            {
                Some(list) => command.env(name, list),
                None => command.env_remove(name),
            };
        }
        // The host compiler that they name is on our command line, and nvcc warns when it hears of two.
        for name in ["NVCC_PREPEND_FLAGS", "NVCC_APPEND_FLAGS"] {
            if let Some(line) = self.build.cx.undeclared(name) {
                command.env(name, flags::without_host_compiler(&line.to_string_lossy()));
            }
        }
        command.envs(self.host.environment.iter().cloned());
        command
    }

    /// Runs a tool that must write `product`, and gives what it printed.
    pub(in crate::kernels) fn run(
        &self,
        mut command: Command,
        summary: &str,
        product: &Path,
        stop: &AtomicBool,
    ) -> Result<String> {
        // Temporary files go where they are cleaned up after a kill too. A wrapper's server would outlive that place.
        let scratch = paths::dir_of(product);
        if self.wrapper.is_none()
            && scratch
                .to_str()
                .is_some_and(|path| words::shell_word(path) == path)
        {
            command.env("TMPDIR", scratch);
        }
        let finished: Finished = run::run(&mut command, scratch, stop)?;
        if finished.failure.is_none() && product.is_file() {
            return Ok(finished.log);
        }
        let words = std::iter::once(command.get_program())
            .chain(command.get_args())
            .map(|word| words::shell_word(&word.to_string_lossy()));
        Err(diagnose::report(
            &self.build,
            summary,
            &words.collect::<Vec<_>>().join(" "),
            &finished,
        ))
    }

    /// Compiles one source. Gives what the compiler printed and the files that it read.
    pub(in crate::kernels) fn compile(
        &self,
        arguments: &[String],
        output: Output,
        (source, product): (&Path, &Path),
        threads: usize,
        stop: &AtomicBool,
    ) -> Result<(String, Vec<String>)> {
        let depfile = product.with_extension("d");
        let mut command = self.command(arguments);
        command.args(match output {
            Output::Object => &["-c"][..],
            Output::Ptx => &["--ptx"],
            Output::Cubin => &["--cubin"],
            Output::Fatbin => &["--fatbin"],
            Output::LtoIr => &["--ltoir"],
        });
        if matches!(output, Output::Object | Output::Fatbin)
            || self.wrapper.is_some()
            || self.build.cx.host.is_windows()
        {
            command.args(["-MD", "-MF", checked_path(&depfile)?]);
        } else {
            // For its own `-MD`, nvcc would preprocess a second time, for host code that these outputs do not have.
            command.args([
                for_host("-MD"),
                for_host(&format!("-MF{}", checked_path(&depfile)?)),
            ]);
        }
        let release = self.build.version();
        if threads > 1 && (release.major, release.minor) >= (11, 2) {
            command.arg(format!("--threads={threads}"));
        }
        // nvcc goes by the extension, and takes `.cpp` as host code, which has no device output.
        if source.extension().is_none_or(|extension| {
            extension != "cu"
                && (output != Output::Object
                    || extension.eq_ignore_ascii_case("cu")
                    || extension == "cuh")
        }) {
            command.args(["-x", "cu"]);
        }
        command.args([checked_path(source)?, "-o", checked_path(product)?]);
        let log = self.run(
            command,
            &format!("nvcc could not compile {}", source.display()),
            product,
            stop,
        )?;
        let rule = std::fs::read(&depfile)
            .map_err(|cause| Error::io("read the list of included files", &depfile, &cause))?;
        Ok((
            log,
            includes::parse_depfile(&String::from_utf8_lossy(&rule)),
        ))
    }
}
