//! Finds and asks Microsoft's `cl.exe`, the one host compiler that `nvcc` takes on Windows.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use semver::Version;

use super::compiler::{AS_UNDER_NVCC, Family, HostCompiler, Question, best_of, objection_in};
use crate::error::{Error, ErrorKind, Result};
use crate::sys::{files, paths};
use crate::toolchain::options::NamedCompiler;
use crate::version;

const VSWHERE: &str = "Microsoft Visual Studio/Installer/vswhere.exe";

/// Where an installation keeps its toolsets. It may have several.
const TOOLSETS: [&str; 3] = ["VC", "Tools", "MSVC"];

pub(super) fn is_cl(program: &Path) -> bool {
    program
        .file_stem()
        .is_some_and(|stem| stem.eq_ignore_ascii_case("cl"))
}

/// Whether the user's developer prompt has set a compiler up.
fn is_in_developer_prompt(question: &Question) -> bool {
    let cx = &question.build.cx;
    cx.var("INCLUDE").is_some() && cx.which("cl.exe").is_some()
}

/// The directories of all Visual Studio installations.
fn installations(question: &Question) -> Vec<PathBuf> {
    let build = question.build;
    let Some(program_files) = build.cx.undeclared("ProgramFiles(x86)") else {
        return Vec::new();
    };
    let mut command = build.cx.command(&Path::new(&program_files).join(VSWHERE));
    command.args([
        "-products",
        "*",
        "-prerelease",
        "-property",
        "installationPath",
        "-utf8",
    ]);
    match build.answers.ask(command) {
        Ok(answer) if answer.succeeded => answer.text.lines().map(PathBuf::from).collect(),
        _ => Vec::new(),
    }
}

/// The `cl.exe` of every installed toolset, newest first.
fn installed_compilers(question: &Question) -> Vec<PathBuf> {
    let host_dir = format!("Host{}", question.build.cx.host.windows_dir());
    let mut found = Vec::new();
    for mut toolsets in installations(question) {
        toolsets.extend(TOOLSETS);
        for name in files::names_in(&toolsets) {
            let mut path = toolsets.join(&name);
            path.extend(["bin", &host_dir, question.target.windows_dir(), "cl.exe"]);
            if path.is_file() {
                found.push((version::numbers(&name), path));
            }
        }
    }
    found.sort();
    found.into_iter().rev().map(|(_, path)| path).collect()
}

pub(super) fn find(question: &Question) -> Result<HostCompiler> {
    find_with(question, &[])
}

fn find_with(question: &Question, flags: &[String]) -> Result<HostCompiler> {
    let mut candidates = Vec::new();
    // A prompt's `INCLUDE` and `LIB` belong to its own compiler, so that is the only one then.
    if !is_in_developer_prompt(question) {
        candidates = installed_compilers(question);
    }
    candidates.extend(question.build.cx.which("cl.exe"));
    let answers = candidates
        .into_iter()
        .map(|path| ask(question, path, flags));
    best_of(answers).map_err(|failures| {
        let summary = "nvcc needs MSVC's cl.exe, and none was found";
        Error::new(ErrorKind::NotFound, summary)
            .with_notes(failures)
            .help("install Visual Studio's C++ build tools")
    })
}

/// `path` is where the named program was found, if it was.
pub(super) fn ask_named(
    question: &Question,
    named: &NamedCompiler,
    path: Option<PathBuf>,
) -> Result<HostCompiler, String> {
    let program = Path::new(&named.program);
    match path {
        Some(path) if is_cl(&path) => ask(question, path, &named.flags),
        // Outside a developer prompt, `CXX=cl.exe` means the one that Visual Studio has.
        None if is_cl(program) && program.components().count() == 1 => {
            find_with(question, &named.flags).map_err(|error| error.summary().to_owned())
        }
        None if is_cl(program) => Err(format!("{} is not a program", named.program)),
        _ => Err("nvcc needs MSVC's cl.exe on Windows".to_owned()),
    }
}

#[cfg(windows)]
fn sdk_include_dirs(question: &Question) -> Option<Vec<PathBuf>> {
    let cpu = question.target.triple.split('-').next()?;
    let sdk = find_msvc_tools::find_windows_sdk(cpu)?;
    Some(sdk.include().map(Path::to_owned).collect())
}

#[cfg(not(windows))]
fn sdk_include_dirs(_question: &Question) -> Option<Vec<PathBuf>> {
    None
}

/// The directories for `INCLUDE`. If they are not known, `nvcc` runs Visual Studio's batch file.
fn include_dirs(question: &Question, cl: &Path) -> Option<Vec<PathBuf>> {
    let cx = &question.build.cx;
    let mut dirs = Vec::new();
    let is_set_up = is_in_developer_prompt(question)
        && cx.which("cl.exe").map(|own| paths::resolved(&own)) == Some(paths::resolved(cl));
    if !is_set_up {
        // The compiler is `<toolset>\bin\Hostx64\x64\cl.exe`.
        let own = cl.ancestors().nth(4)?.join("include");
        if !own.is_dir() {
            return None;
        }
        dirs.push(own);
        dirs.extend(sdk_include_dirs(question)?);
    }
    if let Some(setting) = cx.var("INCLUDE") {
        dirs.extend(std::env::split_paths(&setting.value));
    }
    dirs.retain(|dir| !dir.as_os_str().is_empty());
    Some(dirs)
}

/// The banner is translated, so this takes the first number of the form `19.44.35207`.
fn version_in(banner: &str) -> Option<Version> {
    let mut words = banner.split(|next: char| !next.is_ascii_digit() && next != '.');
    let number = words.find(|word| word.matches('.').count() >= 2)?;
    version::from_numbers(&version::numbers(number))
}

fn ask(question: &Question, path: PathBuf, flags: &[String]) -> Result<HostCompiler, String> {
    let build = question.build;
    let path = paths::without_verbatim_prefix(&path);
    let search_dirs = include_dirs(question, &path);

    // `nvcc` refuses a `-ccbin` that is not the first `cl.exe` on `PATH`.
    let mut program_dirs = vec![paths::dir_of(&path).to_owned()];
    program_dirs.extend(std::env::split_paths(
        &build.cx.undeclared("PATH").unwrap_or_default(),
    ));
    let joined = |dirs: &[PathBuf]| std::env::join_paths(dirs).map_err(|cause| cause.to_string());
    let mut environment = vec![(OsString::from("PATH"), joined(&program_dirs)?)];
    if let Some(dirs) = &search_dirs {
        environment.push(("INCLUDE".into(), joined(dirs)?));
    }

    let run = |arguments: &[&str], input: Option<&Path>| {
        let mut command = build.cx.command(&path);
        command.envs(environment.iter().cloned());
        command.args(arguments).args(input);
        let answer = build.answers.ask(command);
        answer.map_err(|cause| format!("{} does not run: {cause}", path.display()))
    };
    let banner = run(&[], None)?.text;
    let mut objection = None;
    if let Some(header) = &question.host_config {
        let arguments = [&AS_UNDER_NVCC[..], &["-nologo", "-EP", "-TP"]].concat();
        objection = objection_in(&run(&arguments, Some(header))?.text);
    }
    let version = version_in(&banner);
    Ok(HostCompiler {
        flags: flags.to_vec(),
        family: Family::Msvc,
        identity: format!("{version:?} {search_dirs:?}"),
        version,
        path,
        environment,
        search_dirs: search_dirs.unwrap_or_default(),
        objection,
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_version_is_read_from_a_translated_banner() {
        let banner = "Microsoft (R) C/C++-Optimierungscompiler Version 19.44.35207.1 für x64";
        assert_eq!(version_in(banner), Some(Version::new(19, 44, 35207)));
    }
}
