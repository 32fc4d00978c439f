//! Gathers options from every place where somebody can write them.

use super::escape::define_option;
use super::parse::{CRATE_FLAGS, CRATE_SETTINGS, Given, Parser};
use super::syntax;
use super::table::Role;
use crate::discovery::variables::{self, CompilerLine};
use crate::environment::{Context, Setting};
use crate::error::{Error, ErrorKind, Result};
use crate::sys::{paths, words};
use crate::toolchain::settings::Settings;

const PREPENDED: &str = "NVCC_PREPEND_FLAGS";
const APPENDED: &str = "NVCC_APPEND_FLAGS";

/// `nvcc` reads these by itself. We put their options on its command line instead, and unset them.
pub(in crate::toolchain) const FLAG_VARIABLES: [&str; 2] = [PREPENDED, APPENDED];

/// A host compiler as somebody named it.
#[derive(Clone, Debug)]
pub(in crate::toolchain) struct NamedCompiler {
    /// The variable or the setting.
    pub origin: String,
    pub program: String,
    pub flags: Vec<String>,
    /// Whether it comes from `CXX`, which may be meant for other crates.
    pub is_general: bool,
}

impl NamedCompiler {
    fn new(origin: &str, value: &str) -> Self {
        let line = CompilerLine::parse(words::unquote(value));
        Self {
            origin: origin.to_owned(),
            program: line.program,
            flags: line.flags,
            is_general: false,
        }
    }

    fn of_variable(setting: &Setting) -> Self {
        Self::new(&setting.name, &setting.value)
    }
}

fn check_macro(define: &str) -> Result<()> {
    let name_end = define.bytes().position(|byte| byte == b'=' || byte == b'(');
    let name = &define[..name_end.unwrap_or(define.len())];
    let is_identifier = name.chars().all(words::is_identifier_char)
        && name.starts_with(|first: char| !first.is_ascii_digit());
    let is_one_line = !define.bytes().any(|byte| b"\n\r\0".contains(&byte));
    if is_identifier && is_one_line {
        return Ok(());
    }
    let summary = format!("{define:?} cannot be defined as a macro");
    Err(Error::new(ErrorKind::BadSetting, summary)
        .help("the name must be an identifier, and the value one line"))
}

/// The settings that are just another way to write a flag.
fn as_flags(settings: &Settings) -> Result<Vec<String>> {
    let switches = [
        (settings.relocatable, "-rdc=true"),
        (settings.debug, "-g"),
        (settings.debug, "-G"),
        (settings.warnings_into_errors, "-Werror=all-warnings"),
        (
            settings.per_thread_default_stream,
            "-default-stream=per-thread",
        ),
    ];
    let mut flags = Vec::new();
    for (is_on, flag) in switches {
        if is_on {
            flags.push(flag.to_owned());
        }
    }
    if let Some(standard) = &settings.std {
        flags.push(format!("-std={}", standard.trim().to_ascii_lowercase()));
    }
    if let Some(compiler) = &settings.host_compiler {
        flags.push(format!("-ccbin={}", paths::text(compiler)?));
    }
    for dir in &settings.includes {
        let text = paths::text(dir)?;
        if text.contains('"') {
            let summary = format!("the compilers cannot be told the `\"` in the path {text}");
            return Err(Error::new(ErrorKind::BadSetting, summary).help("rename the directory"));
        }
        flags.push(format!("-I=\"{text}\""));
    }
    for define in &settings.defines {
        check_macro(define)?;
        flags.push(define_option(define));
    }
    Ok(flags)
}

fn read_variable(parser: &mut Parser, cx: &Context, name: &str) -> Result<()> {
    let Some(setting) = cx.var(name) else {
        return Ok(());
    };
    if syntax::has_open_quote(&setting.value) {
        let summary = format!("{name} has a `\"` that is never closed");
        return Err(Error::new(ErrorKind::BadSetting, summary)
            .note(format!("it is {}", setting.value))
            .help("close it, or remove it"));
    }
    parser.read(&syntax::words_of_variable(&setting.value), name)
}

/// Every option, in an order in which the last one wins.
pub(super) fn gather(cx: &Context, settings: &Settings) -> Result<Parser> {
    let mut parser = Parser::default();
    read_variable(&mut parser, cx, PREPENDED)?;
    if let Some((name, line)) = variables::compiler_line(cx) {
        parser.read(&line.flags, &name)?;
    }
    parser.read(&as_flags(settings)?, CRATE_SETTINGS)?;
    parser.read(&settings.flags, CRATE_FLAGS)?;
    read_variable(&mut parser, cx, APPENDED)?;
    Ok(parser)
}

/// The host compiler that somebody named, if anybody did.
pub(super) fn named_compiler(cx: &Context, options: &[Given]) -> Option<NamedCompiler> {
    let is_compiler = |option: &&Given| option.role() == Some(Role::HostCompiler);
    let of_option = |option: &Given| NamedCompiler::new(&option.origin, &option.value);
    let last = options.iter().rfind(is_compiler);

    // An activated conda environment puts its own compiler there, so that one ranks lower.
    if let Some(option) = last
        && !option.origin.ends_with(PREPENDED)
    {
        return Some(of_option(option));
    }
    for name in ["NVCC_CCBIN", "CUDAHOSTCXX"] {
        if let Some(setting) = cx.setting(name) {
            return Some(NamedCompiler::of_variable(&setting));
        }
    }
    if let Some(option) = last
        && !cx.is_cross()
    {
        return Some(of_option(option));
    }

    // A plain `CXX` is for the host, so a cross build reads `TARGET_CXX` as `cc` does.
    let plain_name = if cx.is_cross() { "TARGET_CXX" } else { "CXX" };
    let setting = cx.suffixed("CXX").or_else(|| cx.var(plain_name))?;
    Some(NamedCompiler {
        is_general: true,
        ..NamedCompiler::of_variable(&setting)
    })
}
