//! Picks the C++ compiler that `nvcc` works with.

use std::ffi::OsString;
use std::fmt;
use std::path::{Path, PathBuf};

use super::options;
use crate::cargo::Build;
use crate::catalog::products;
use crate::discovery::variables::{self, CompilerLine};
use crate::environment::Context;
use crate::error::{Error, ErrorKind, Result};
use crate::sys::{process, words};
use crate::version;

/// No toolkit since CUDA 11 takes an older gcc or clang.
const OLDEST_MAJOR: u64 = 5;

/// The newest compilers that `crt/host_config.h` accepts.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
struct Limits {
    gcc: Option<u64>,
    clang: Option<u64>,
}

impl Limits {
    fn parse(header: &str) -> Self {
        let newest = |name: &str| {
            header
                .lines()
                .filter(|line| line.trim_start().starts_with("#if"))
                .find_map(|line| {
                    let comparison = line.split_once(name)?.1.trim_start().strip_prefix('>')?;
                    let number = *version::numbers(comparison).first()?;
                    number.checked_sub(u64::from(comparison.starts_with('=')))
                })
        };
        Self {
            gcc: newest("__GNUC__"),
            clang: newest("__clang_major__"),
        }
    }

    fn of(self, family: &str) -> Option<u64> {
        if family == "clang" {
            self.clang
        } else {
            self.gcc
        }
    }
}

/// A host compiler that has answered for itself.
#[derive(Clone, Debug, Default)]
#[cfg_attr(
    not(feature = "kernels"),
    allow(dead_code, reason = "only kernels read the search path and identity")
)]
pub(crate) struct HostCompiler {
    pub path: PathBuf,
    /// What followed the program in the variable that named it.
    pub flags: Vec<String>,
    /// The variables that MSVC needs.
    pub environment: Vec<(OsString, OsString)>,
    family: &'static str,
    version: Option<semver::Version>,
    /// Its predefined macros, which stand for its version, target and built-in settings.
    pub identity: String,
    /// Where it looks for `<...>` headers.
    pub search_dirs: Vec<PathBuf>,
}

impl fmt::Display for HostCompiler {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let version = self
            .version
            .as_ref()
            .map(|version| format!(" {version}"))
            .unwrap_or_default();
        write!(f, "{}{version} at {}", self.family, self.path.display())
    }
}

impl HostCompiler {
    fn ask(cx: &Context, path: PathBuf, flags: Vec<String>) -> Result<Self, String> {
        if cx.host.is_windows() {
            return Ok(Self {
                path,
                flags,
                family: "MSVC",
                ..Self::default()
            });
        }
        let mut command = cx.command(&path);
        command
            .args(&flags)
            .args(["-x", "c++", "-E", "-dM", "-v", "/dev/null"]);
        let answer = process::ask(command, process::PATIENCE)
            .map_err(|cause| format!("{} does not run: {cause}", path.display()))?;
        if !answer.succeeded {
            return Err(format!(
                "{} cannot compile C++: {}",
                path.display(),
                answer.text.trim().lines().last().unwrap_or_default()
            ));
        }
        let macros: String = answer
            .text
            .split_inclusive('\n')
            .filter(|line| line.starts_with("#define"))
            .collect();
        let value = |name: &str| {
            macros
                .split_once(&format!("#define {name} "))?
                .1
                .lines()
                .next()
        };
        let (family, parts) = match value("__clang__") {
            Some(_) => (
                "clang",
                ["__clang_major__", "__clang_minor__", "__clang_patchlevel__"],
            ),
            None => ("gcc", ["__GNUC__", "__GNUC_MINOR__", "__GNUC_PATCHLEVEL__"]),
        };
        let built_for = ["x86_64", "aarch64", "powerpc64"]
            .into_iter()
            .find(|cpu| value(&format!("__{cpu}__")).is_some());
        if let Some(cpu) = built_for.filter(|cpu| !cx.target.triple.starts_with(cpu)) {
            return Err(format!(
                "{} compiles for {cpu}, not {}",
                path.display(),
                cx.target.triple
            ));
        }
        let numbers: Vec<u64> = parts
            .iter()
            .map_while(|part| value(part)?.parse().ok())
            .collect();
        let listed = answer
            .text
            .lines()
            .skip_while(|line| !line.starts_with("#include <...>"))
            .skip(1);
        let mut search_dirs: Vec<PathBuf> = listed
            .map_while(|line| line.strip_prefix(' '))
            .map(PathBuf::from)
            .collect();
        // One that is missing today may hold a header tomorrow.
        let absent = answer
            .text
            .lines()
            .filter_map(|line| line.strip_prefix("ignoring nonexistent directory "));
        search_dirs.splice(0..0, absent.map(|dir| PathBuf::from(words::unquote(dir))));
        Ok(Self {
            path,
            flags,
            environment: Vec::new(),
            family,
            version: version::from_numbers(&numbers),
            identity: macros,
            search_dirs,
        })
    }

    fn exceeds(&self, limits: Limits) -> Option<u64> {
        limits.of(self.family).filter(|limit| {
            self.version
                .as_ref()
                .is_some_and(|version| version.major > *limit)
        })
    }
}

/// The compiler that the user named, and where. `nvcc` lets the last `-ccbin` win.
fn named(cx: &Context, in_code: Option<&str>) -> Option<(String, String)> {
    let last_in = |flags: &[String]| options::take(flags, &options::HOST_COMPILER).0.pop();
    let in_flags = |name: &str| {
        Some((
            name.to_owned(),
            last_in(&words::split_words(&cx.var(name)?.value))?,
        ))
    };
    let variable = |name: &str| {
        cx.setting(name)
            .map(|setting| (setting.name, setting.value))
    };
    // A plain `CXX` is for the host, so a cross build reads `TARGET_CXX` as `cc` does.
    let cxx = || {
        cx.suffixed("CXX")
            .or_else(|| cx.var(if cx.is_cross() { "TARGET_CXX" } else { "CXX" }))
    };
    in_flags("NVCC_APPEND_FLAGS")
        .or_else(|| Some(("the crate's -ccbin flag".to_owned(), in_code?.to_owned())))
        .or_else(|| {
            variables::compiler_line(cx)
                .and_then(|(name, line)| Some((name, last_in(&line.flags)?)))
        })
        .or_else(|| variable("NVCC_CCBIN"))
        .or_else(|| variable("CUDAHOSTCXX"))
        .or_else(|| in_flags("NVCC_PREPEND_FLAGS").filter(|_| !cx.is_cross()))
        .or_else(|| cxx().map(|setting| (setting.name, setting.value)))
}

fn msvc(cx: &Context) -> Result<HostCompiler> {
    #[cfg(feature = "kernels")]
    if let Some(tool) = cc::windows_registry::find_tool(&cx.target.triple, "cl.exe") {
        let environment = tool
            .get_envs()
            .map(|(name, value)| (name.to_owned(), value.to_owned()))
            .collect();
        return Ok(HostCompiler {
            path: tool.path().to_owned(),
            environment,
            family: "MSVC",
            ..HostCompiler::default()
        });
    }
    let path = cx.which("cl.exe").ok_or_else(|| {
        Error::new(
            ErrorKind::NotFound,
            "nvcc needs MSVC's cl.exe, and none was found",
        )
        .help("install Visual Studio's C++ build tools")
    })?;
    Ok(HostCompiler {
        path,
        family: "MSVC",
        ..HostCompiler::default()
    })
}

pub(crate) fn choose(build: &Build, in_code: Option<&str>) -> Result<HostCompiler> {
    let cx = &build.cx;
    if cx.host.is_windows() != cx.target.is_windows() || cx.target.triple.ends_with("windows-gnu") {
        return Err(Error::new(
            ErrorKind::NotAvailable,
            format!("nvcc on {} cannot make host code for {}", cx.host.triple, cx.target.triple),
        )
        .help("build on the target's own system, with MSVC on Windows; PTX and cubins need no host code"));
    }
    let config = build
        .finder()
        .quietly()
        .header_dir(&products::CRT)
        .map(|dir| dir.path.join("crt/host_config.h"));
    let limits = Limits::parse(
        &config
            .ok()
            .and_then(|path| std::fs::read_to_string(path).ok())
            .unwrap_or_default(),
    );
    let too_new = |compiler: &HostCompiler, limit: u64| {
        let (family, release) = (compiler.family, version::release(build.version()));
        let package = if family == "clang" { "clang" } else { "g++" };
        Error::new(
            ErrorKind::Incompatible,
            format!("CUDA {release} supports {family} up to {limit}, but the host compiler is {compiler}"),
        )
        .help(format!("install an older one (`sudo apt install {package}-{limit}`), or name one in NVCC_CCBIN"))
    };

    if let Some((variable, value)) = named(cx, in_code) {
        let line = CompilerLine::parse(&value);
        let program = Path::new(&line.program);
        let in_dir = program.is_dir().then(|| {
            program.join(if cx.host.is_windows() {
                "cl.exe"
            } else {
                "g++"
            })
        });
        let path = in_dir
            .or_else(|| cx.which(&line.program))
            .ok_or_else(|| format!("{} is not a program", line.program));
        let compiler = path
            .and_then(|path| HostCompiler::ask(cx, path, line.flags))
            .map_err(|why| {
                Error::new(
                    ErrorKind::BadSetting,
                    format!("{variable} names {value:?}, which is not a usable host compiler"),
                )
                .note(why)
                .help(format!("correct {variable}, or unset it"))
            })?;
        if let Some(limit) = compiler.exceeds(limits) {
            cx.refuse(too_new(&compiler, limit).note(format!("it is named by {variable}")))?;
        }
        return Ok(compiler);
    }
    if cx.host.is_windows() {
        return msvc(cx);
    }

    let prefix = if cx.is_cross() {
        format!("{}-", cx.target.multiarch())
    } else {
        String::new()
    };
    let numbered = |name: &str, newest: Option<u64>| {
        (OLDEST_MAJOR..=newest.unwrap_or(0).min(99))
            .rev()
            .map(|major| format!("{prefix}{name}-{major}"))
            .collect()
    };
    let plain = |name: &str| vec![format!("{prefix}{name}")];
    let programs: [Vec<String>; 5] = [
        plain("g++"),
        plain("c++"),
        numbered("g++", limits.gcc),
        plain("clang++"),
        numbered("clang++", limits.clang),
    ];
    let (mut refused, mut notes) = (None, Vec::new());
    for path in programs
        .iter()
        .flatten()
        .filter_map(|program| cx.which(program))
    {
        match HostCompiler::ask(cx, path, Vec::new())
            .map(|compiler| (compiler.exceeds(limits), compiler))
        {
            Ok((None, compiler)) => return Ok(compiler),
            Ok((Some(limit), compiler)) => drop(refused.get_or_insert((compiler, limit))),
            Err(why) => notes.push(why),
        }
    }
    let Some((compiler, limit)) = refused else {
        let package = if cx.is_cross() {
            format!("g++-{}", cx.target.multiarch().replace('_', "-"))
        } else {
            "g++".to_owned()
        };
        return Err(Error::new(
            ErrorKind::NotFound,
            format!(
                "nvcc needs a C++ compiler for {}, and none was found",
                cx.target.triple
            ),
        )
        .with_notes(notes)
        .help(format!(
            "install one (`sudo apt install {package}`), or name one in NVCC_CCBIN"
        )));
    };
    cx.refuse(too_new(&compiler, limit))?;
    Ok(compiler)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn limits_are_the_newest_accepted_majors() {
        let header = "#if defined(__GNUC__)\n#if __GNUC__ > 14\n#if (__clang_major__ >= 20) || (__clang_major__ < 3)\n";
        assert_eq!(
            Limits::parse(header),
            Limits {
                gcc: Some(14),
                clang: Some(19)
            }
        );
        for header in
            crate::sys::random_texts(&["#if ", "__GNUC__", " >", "=", "0", "7", "\n", "é"])
        {
            assert!(
                Limits::parse(&header).gcc.is_none() || header.contains('>'),
                "{header}"
            );
        }
    }
}
