//! The one way in for variables, host, target and system prefixes.

use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};
use std::process::Command;

use crate::cargo::Directives;
use crate::error::{Error, ErrorKind, Result};
use crate::target::Target;

/// The variables and the file system that a search sees.
///
/// Build scripts never need this. Tests and tools use it to search without touching the process's own
/// variables. `HOST`, `TARGET` and `OUT_DIR` are variables like any other.
///
/// ```
/// use cuda_build::{Config, Environment};
///
/// let bare = Environment::empty().system_root("/nonexistent");
/// assert!(Config::new().environment(bare).cargo_metadata(false).probe_optional()?.is_none());
/// # Ok::<(), cuda_build::Error>(())
/// ```
#[derive(Clone, Debug, Default)]
pub struct Environment {
    isolated: bool,
    variables: Vec<(String, OsString)>,
    system_root: Option<PathBuf>,
}

impl Environment {
    /// This process's variables and the real system prefixes. This is the default.
    pub fn current() -> Self {
        Self::default()
    }

    /// No variables at all.
    pub fn empty() -> Self {
        Self {
            isolated: true,
            ..Self::default()
        }
    }

    /// Sets a variable. An empty value counts as unset.
    #[must_use]
    pub fn var(mut self, name: &str, value: impl AsRef<OsStr>) -> Self {
        self.variables
            .push((name.to_owned(), value.as_ref().to_owned()));
        self
    }

    /// Looks for standard prefixes such as `/usr/local/cuda` under `root`.
    #[must_use]
    pub fn system_root(mut self, root: impl Into<PathBuf>) -> Self {
        self.system_root = Some(root.into());
        self
    }

    fn get(&self, name: &str) -> Option<OsString> {
        let value = match self.variables.iter().rfind(|(key, _)| key == name) {
            Some((_, value)) => value.clone(),
            None if self.isolated => return None,
            None => std::env::var_os(name)?,
        };
        (!value.as_encoded_bytes().trim_ascii().is_empty()).then_some(value)
    }

    pub(crate) fn is_build_script(&self) -> bool {
        self.get("OUT_DIR").is_some() && self.get("TARGET").is_some()
    }
}

/// A variable that is set, under the name that was really used.
#[derive(Clone, Debug)]
pub(crate) struct Setting {
    pub name: String,
    pub value: String,
}

impl Setting {
    pub(crate) fn invalid(&self, why: &str) -> Error {
        Error::new(
            ErrorKind::BadSetting,
            format!("{}={:?} {why}", self.name, self.value),
        )
    }
}

/// An [`Environment`] with its platforms resolved, and the directives that reading it has produced.
#[derive(Debug)]
pub(crate) struct Context {
    environment: Environment,
    pub host: Target,
    pub target: Target,
    pub cargo: Directives,
}

impl Context {
    pub(crate) fn new(environment: Environment, target: Option<&str>, print: bool) -> Self {
        // Shells export HOST as the machine's name and makefiles use TARGET for anything.
        let triple = |name| {
            let value = environment.get(name)?;
            Some(Target::parse(value.to_str()?))
                .filter(|target| environment.is_build_script() || target.has_cuda())
        };
        let host = triple("HOST").unwrap_or_else(Target::native);
        let target = target
            .map(Target::parse)
            .or_else(|| triple("TARGET"))
            .unwrap_or_else(|| host.clone());
        Self {
            environment,
            host,
            target,
            cargo: Directives::new(print),
        }
    }

    /// For a running program, where `HOST` and `TARGET` mean nothing and no directive is printed.
    #[cfg(feature = "runtime")]
    pub(crate) fn native() -> Self {
        Self::new(
            Environment::current().var("HOST", "").var("TARGET", ""),
            None,
            false,
        )
    }

    /// The same view with directives of its own, for searches that only serve a report.
    pub(crate) fn silent(&self) -> Self {
        Self::new(self.environment.clone(), Some(&self.target.triple), false)
    }

    /// A [silent](Self::silent) view for files that run on this machine.
    pub(crate) fn for_host(&self) -> Self {
        Self::new(self.environment.clone(), Some(&self.host.triple), false)
    }

    pub(crate) fn is_cross(&self) -> bool {
        self.host.platform != self.target.platform
    }

    /// Reads a variable without declaring it: one that Cargo sets, or one that the caller declares if it mattered.
    pub(crate) fn undeclared(&self, name: &str) -> Option<OsString> {
        self.environment.get(name)
    }

    /// Reads a variable and tells Cargo so.
    pub(crate) fn var(&self, name: &str) -> Option<Setting> {
        self.cargo.watch_variable(name);
        let value = self.environment.get(name)?;
        Some(Setting {
            name: name.to_owned(),
            value: crate::text::unquote(&value.to_string_lossy()).to_owned(),
        })
    }

    /// Reads `NAME_<target>`, spelled with dashes or with underscores.
    pub(crate) fn suffixed(&self, name: &str) -> Option<Setting> {
        let triple = &self.target.triple;
        self.var(&format!("{name}_{triple}"))
            .or_else(|| self.var(&format!("{name}_{}", triple.replace(['-', '.'], "_"))))
    }

    /// Reads a variable, preferring its target-suffixed forms.
    pub(crate) fn setting(&self, name: &str) -> Option<Setting> {
        self.suffixed(name).or_else(|| self.var(name))
    }

    /// Reads a setting that must be one of two groups of words, and tells whether it is in the first.
    pub(crate) fn choice(&self, name: &str, yes: &[&str], no: &[&str]) -> Result<Option<bool>> {
        let Some(setting) = self.setting(name) else {
            return Ok(None);
        };
        let word = setting.value.to_ascii_lowercase();
        if yes.contains(&word.as_str()) || no.contains(&word.as_str()) {
            return Ok(Some(yes.contains(&word.as_str())));
        }
        Err(setting.invalid("is not understood").help(format!(
            "set it to `{}` or `{}`, or unset it",
            yes[0], no[0]
        )))
    }

    pub(crate) fn variable_names(&self) -> Vec<String> {
        let mut names: Vec<String> = self
            .environment
            .variables
            .iter()
            .map(|(name, _)| name.clone())
            .collect();
        if !self.environment.isolated {
            names.extend(std::env::vars_os().filter_map(|(name, _)| name.into_string().ok()));
        }
        names
    }

    /// A standard location, given without its leading slash.
    pub(crate) fn system_path(&self, path: &str) -> PathBuf {
        self.environment
            .system_root
            .as_deref()
            .unwrap_or(Path::new("/"))
            .join(path)
    }

    pub(crate) fn out_dir(&self) -> Result<PathBuf> {
        self.undeclared("OUT_DIR")
            .map(PathBuf::from)
            .ok_or_else(|| {
                Error::new(ErrorKind::BadSetting, "OUT_DIR is not set")
                    .help("call this from a build script, where Cargo sets it")
            })
    }

    /// A directory of our own inside `OUT_DIR`.
    pub(crate) fn work_dir(&self, name: &str) -> Result<PathBuf> {
        let dir = self.out_dir()?.join("cuda-build").join(name);
        crate::files::create_dir(&dir)?;
        Ok(dir)
    }

    /// Finds a program on `PATH`, or checks the path that is given.
    pub(crate) fn which(&self, program: &str) -> Option<PathBuf> {
        which::which_in(
            program,
            self.undeclared("PATH"),
            std::env::current_dir().unwrap_or_default(),
        )
        .ok()
    }

    /// A command that sees the same variables as we do.
    pub(crate) fn command(&self, program: &Path) -> Command {
        let mut command = Command::new(program);
        if self.environment.isolated {
            command.env_clear();
        }
        for (name, value) in &self.environment.variables {
            command.env(name, value);
        }
        command
    }
}
