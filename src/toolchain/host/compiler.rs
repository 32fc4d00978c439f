//! A host compiler that has answered for itself.

use std::ffi::OsString;
use std::fmt;
use std::path::PathBuf;
use std::process::Command;

use semver::Version;

use crate::cargo::Build;
use crate::error::Result;
use crate::target::Target;

/// With these defined, `crt/host_config.h` judges the compiler as it does under `nvcc`.
pub(super) const AS_UNDER_NVCC: [&str; 2] = [
    "-D__CUDACC__",
    "-D__CUDA_INCLUDE_COMPILER_INTERNAL_HEADERS__",
];

/// What each candidate is asked.
pub(super) struct Question<'a> {
    pub build: &'a Build,
    /// The platform that it must compile for.
    pub target: &'a Target,
    /// The toolkit's header that stops at a compiler that `nvcc` does not support.
    pub host_config: Option<PathBuf>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Family {
    Gcc,
    Clang,
    Msvc,
}

#[derive(Clone, Debug)]
pub(crate) struct HostCompiler {
    pub path: PathBuf,
    /// What followed the program in the variable that named it.
    pub flags: Vec<String>,
    pub family: Family,
    pub version: Option<Version>,
    /// The variables that MSVC needs.
    pub environment: Vec<(OsString, OsString)>,
    /// Its predefined macros or its banner, which tell its version, target and built-in settings.
    pub identity: String,
    /// Where it looks for `<...>` headers by itself.
    pub search_dirs: Vec<PathBuf>,
    /// Why the toolkit does not support it, in the toolkit's words.
    pub(in crate::toolchain) objection: Option<String>,
}

impl HostCompiler {
    /// The program with its flags and its variables.
    pub(crate) fn command(&self, build: &Build) -> Command {
        let mut command = build.cx.command(&self.path);
        command.args(&self.flags);
        command.envs(self.environment.iter().cloned());
        command
    }

    /// The program of binutils, such as `ar`, that gcc or clang would use for its target.
    pub(crate) fn binary_tool(&self, build: &Build, name: &str) -> Result<PathBuf> {
        let mut command = self.command(build);
        command.arg(format!("-print-prog-name={name}"));
        Ok(build.answers.ask(command)?.text.trim().into())
    }
}

impl fmt::Display for HostCompiler {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self.family {
            Family::Gcc => "gcc",
            Family::Clang => "clang",
            Family::Msvc => "MSVC",
        })?;
        if let Some(version) = &self.version {
            write!(f, " {version}")?;
        }
        write!(f, " at {}", self.path.display())
    }
}

/// The toolkit's objection, if preprocessing `crt/host_config.h` printed one.
pub(super) fn objection_in(printed: &str) -> Option<String> {
    let start = printed.find("-- unsupported ")? + "-- ".len();
    let line = printed[start..].lines().next()?;
    let reason = line.split(" The nvcc flag").next()?;
    Some(reason.trim().to_owned())
}

/// The first candidate that the toolkit supports, or else the first that works at all.
/// If none works, the error says why not for each.
pub(super) fn best_of(
    answers: impl Iterator<Item = Result<HostCompiler, String>>,
) -> Result<HostCompiler, Vec<String>> {
    let mut first_unsupported = None;
    let mut failures = Vec::new();
    for answer in answers {
        match answer {
            Ok(compiler) if compiler.objection.is_none() => return Ok(compiler),
            Ok(compiler) => first_unsupported = first_unsupported.or(Some(compiler)),
            Err(why) => failures.push(why),
        }
    }
    first_unsupported.ok_or(failures)
}
