//! The variables that name a toolkit, and how their values are read.

use std::path::{Path, PathBuf};

use crate::environment::{Context, Setting};
use crate::error::Result;
use crate::{cargo, text};

const ROOT_VARIABLES: [&str; 6] = [
    "CUDA_PATH",
    "CUDA_HOME",
    "CUDA_ROOT",
    "CUDAToolkit_ROOT",
    "CUDA_TOOLKIT_PATH",
    "CUDA_TOOLKIT_ROOT_DIR",
];
const COMPILER_VARIABLES: [&str; 2] = ["NVCC", "CUDACXX"];

/// Programs that people put in front of a compiler.
const LAUNCHERS: [&str; 4] = ["ccache", "sccache", "buildcache", "distcc"];

/// No toolkit is split into more prefixes than this.
const PREFIX_LIMIT: usize = 256;

/// The binding variables that are set, the winner first. Any target-suffixed one beats all plain ones.
pub(crate) fn binding(cx: &Context) -> Vec<Setting> {
    let (mut suffixed, mut plain) = (Vec::new(), Vec::new());
    for name in ROOT_VARIABLES.iter().chain(&COMPILER_VARIABLES) {
        suffixed.extend(cx.suffixed(name));
        plain.extend(cx.var(name));
    }
    for settings in [&mut suffixed, &mut plain] {
        settings.retain(|setting| !text::split_paths(&setting.value).is_empty());
    }
    if suffixed.is_empty() { plain } else { suffixed }
}

pub(crate) fn names_compiler(setting: &Setting) -> bool {
    COMPILER_VARIABLES
        .iter()
        .any(|name| setting.name.starts_with(name))
}

/// The setting that switches CUDA off, if there is one.
pub(crate) fn switched_off(cx: &Context) -> Result<Option<&'static str>> {
    if cx.choice(
        "CUDA_BUILD_DISABLE",
        &["1", "true", "yes", "on"],
        &["0", "false", "no", "off"],
    )? == Some(true)
    {
        return Ok(Some("CUDA_BUILD_DISABLE"));
    }
    Ok(cx
        .setting("NVCC")
        .filter(|nvcc| nvcc.value.eq_ignore_ascii_case("off"))
        .map(|_| "NVCC=off"))
}

/// A compiler as variables give it: `[launcher] program [flags]`.
pub(crate) struct CompilerLine {
    #[cfg_attr(
        not(feature = "kernels"),
        allow(dead_code, reason = "only kernels are compiled through it")
    )]
    pub launcher: Option<String>,
    pub program: String,
    pub flags: Vec<String>,
}

impl CompilerLine {
    pub(crate) fn parse(value: &str) -> Self {
        let mut words = if Path::new(value).exists() {
            vec![value.to_owned()]
        } else {
            text::split_words(value)
        };
        let is_launcher = |word: &str| {
            Path::new(word)
                .file_stem()
                .is_some_and(|stem| LAUNCHERS.iter().any(|l| stem == *l))
        };
        let launcher = (words.len() > 1 && is_launcher(&words[0])).then(|| words.remove(0));
        let program = if words.is_empty() {
            String::new()
        } else {
            words.remove(0)
        };
        Self {
            launcher,
            program,
            flags: words,
        }
    }
}

/// What `NVCC` or `CUDACXX` holds, after that variable's name.
pub(crate) fn compiler_line(cx: &Context) -> Option<(String, CompilerLine)> {
    binding(cx)
        .into_iter()
        .find(names_compiler)
        .map(|setting| (setting.name, CompilerLine::parse(&setting.value)))
}

/// One path as a person wrote it: absolute, with `~` expanded.
pub(crate) fn path(cx: &Context, text: &str) -> PathBuf {
    let in_home = text
        .strip_prefix("~/")
        .and_then(|rest| Some(Path::new(&cx.undeclared("HOME")?).join(rest)));
    let path = in_home.unwrap_or_else(|| PathBuf::from(text));
    let path: PathBuf = std::path::absolute(&path)
        .unwrap_or(path)
        .components()
        .collect();
    if path.ends_with("..") {
        crate::files::resolved(&path)
    } else {
        path
    }
}

/// The paths that a setting names, whether they exist or not.
pub(crate) fn listed_paths(cx: &Context, setting: &Setting) -> Vec<PathBuf> {
    if names_compiler(setting) {
        let program = CompilerLine::parse(&setting.value).program;
        let on_path = (!program.contains(['/', '\\'])).then(|| {
            cx.cargo.watch_variable("PATH");
            cx.which(&program)
        });
        return vec![on_path.flatten().unwrap_or_else(|| path(cx, &program))];
    }
    match path(cx, &setting.value) {
        whole if whole.exists() => vec![whole],
        _ => text::split_paths(&setting.value)
            .into_iter()
            .map(|item| path(cx, item))
            .collect(),
    }
}

/// The paths that a setting names, which must all exist.
pub(crate) fn existing_paths(cx: &Context, setting: &Setting) -> Result<Vec<PathBuf>> {
    let unset = format!("correct {}, or unset it", setting.name);
    let paths = listed_paths(cx, setting);
    if paths.len() > PREFIX_LIMIT {
        let summary = format!("{} lists more than {PREFIX_LIMIT} paths", setting.name);
        return Err(crate::Error::new(crate::ErrorKind::BadSetting, summary).help(unset));
    }
    for path in &paths {
        cargo::path_text(path)
            .map_err(|error| error.note(format!("it comes from {}", setting.name)))?;
        if let Err(cause) = std::fs::metadata(path) {
            let mut error = setting
                .invalid("names nothing")
                .note(format!("{}: {cause}", path.display()));
            if Path::new(&setting.value).is_relative() && !names_compiler(setting) {
                error = error.note("Cargo runs each build script in its own package, so the path should be absolute");
            }
            return Err(error.help(unset));
        }
    }
    Ok(paths)
}
