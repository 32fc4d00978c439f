//! What a crate asks for, and the probe that answers it.

use std::path::PathBuf;

use crate::discovery::choice::{self, Choice};
use crate::discovery::{self, Installation, remedy, watch};
use crate::environment::{Context, Environment};
use crate::error::{Error, ErrorKind, Result};
use crate::guard::{self, Requirements};
use crate::toolkit::Toolkit;
use crate::{cfgs, link, version};

/// A crate's requirements. The environment chooses the toolkit, and these check it.
///
/// ```no_run
/// let cuda = cuda_build::Config::new().version(">=12.0, <14").probe()?;
/// cuda.link(["cudart", "cublas"])?;
/// # Ok::<(), cuda_build::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Config {
    range: Option<String>,
    min_driver: Option<String>,
    root: Option<PathBuf>,
    target: Option<String>,
    print: bool,
    require_headers: bool,
    environment: Environment,
}

impl Default for Config {
    fn default() -> Self {
        Self::new()
    }
}

impl Config {
    /// Accepts any toolkit that has headers.
    pub fn new() -> Self {
        let environment = Environment::current();
        Self {
            range: None,
            min_driver: None,
            root: None,
            target: None,
            print: true,
            require_headers: true,
            environment,
        }
    }

    /// Requires a release in this range, written as in `Cargo.toml`.
    pub fn version(&mut self, range: &str) -> &mut Self {
        self.range = Some(range.to_owned());
        self
    }

    /// Requires a toolkit whose programs run on this driver, such as `"535"`.
    pub fn min_driver(&mut self, driver: &str) -> &mut Self {
        self.min_driver = Some(driver.to_owned());
        self
    }

    /// Uses the toolkit at this place, unless a variable names another.
    pub fn root(&mut self, path: impl Into<PathBuf>) -> &mut Self {
        self.root = Some(path.into());
        self
    }

    /// Looks for files for this target instead of Cargo's `TARGET`.
    pub fn target(&mut self, triple: &str) -> &mut Self {
        self.target = Some(triple.to_owned());
        self
    }

    /// Whether directives are printed. Either way [`Toolkit::directives`] lists them.
    pub fn cargo_metadata(&mut self, print: bool) -> &mut Self {
        self.print = print;
        self
    }

    /// With `false`, an installation that has only libraries will do when there is no better one.
    pub fn require_headers(&mut self, required: bool) -> &mut Self {
        self.require_headers = required;
        self
    }

    /// Searches this environment instead of the process's own.
    pub fn environment(&mut self, environment: Environment) -> &mut Self {
        self.environment = environment;
        self
    }

    /// Finds the toolkit and checks it.
    pub fn probe(&self) -> Result<Toolkit> {
        self.run(self.context())?
    }

    /// Like [`probe`](Self::probe), but gives `None` when no toolkit is installed, under `DOCS_RS`, and when CUDA is
    /// switched off. A broken variable or an unfit toolkit is still an error.
    pub fn probe_optional(&self) -> Result<Option<Toolkit>> {
        let cx = self.context();
        if cx.var("DOCS_RS").is_some() {
            cx.cargo.emit(cfgs::declarations(None));
            return Ok(None);
        }
        Ok(self.run(cx)?.ok())
    }

    /// Every installation in rank order. The first is the one that a probe uses, if it is usable.
    pub fn find_toolkits(&self) -> Vec<Installation> {
        discovery::all(&self.context(), self.root.as_deref()).found
    }

    /// Links the driver library with the toolkit's help if there is a toolkit, and else against the installed driver.
    pub fn link_driver(&self) -> Result<()> {
        let mut config = self.clone();
        match config.require_headers(false).run(self.context())? {
            Ok(toolkit) => toolkit.link(["cuda"]),
            Err(no_toolkit) => link::installed_driver(&self.context())
                .map_err(|error| error.note(no_toolkit.summary())),
        }
    }

    fn context(&self) -> Context {
        Context::new(self.environment.clone(), self.target.as_deref(), self.print)
    }

    fn requirements(&self) -> Result<Requirements> {
        let driver = |text: &str| {
            let major = text
                .trim()
                .trim_start_matches(['r', 'R'])
                .split('.')
                .next()
                .and_then(|major| major.parse().ok());
            major.filter(|major| *major >= 100).ok_or_else(|| {
                Error::new(
                    ErrorKind::BadSetting,
                    format!("{text:?} is not a driver version"),
                )
                .help("write the driver's own number, such as \"535\", not a CUDA version")
            })
        };
        Ok(Requirements {
            range: self.range.as_deref().map(version::range).transpose()?,
            min_driver: self.min_driver.as_deref().map(driver).transpose()?,
        })
    }

    /// The inner error says why there is no toolkit.
    fn run(&self, cx: Context) -> Result<Result<Toolkit>> {
        let outcome = self.requirements().and_then(|requirements| {
            Ok((
                requirements,
                choice::choose(&cx, self.root.as_deref(), self.require_headers)?,
            ))
        });
        let found = match &outcome {
            Ok((_, Choice::Made(installation))) => installation.version(),
            _ => None,
        };
        cx.cargo.emit(cfgs::declarations(found));
        match outcome? {
            (_, Choice::Absent(why)) => Ok(Err(why)),
            (requirements, Choice::Made(installation)) => {
                self.check(&cx, &requirements, &installation)?;
                watch::toolkit(&cx, &installation)?;
                Toolkit::new(cx, *installation).map(Ok)
            }
        }
    }

    fn check(
        &self,
        cx: &Context,
        requirements: &Requirements,
        chosen: &Installation,
    ) -> Result<()> {
        if let Some(range) = requirements
            .range
            .as_ref()
            .filter(|_| chosen.version().is_none())
        {
            let summary = format!(
                "this crate needs CUDA {range}, but the version at {} cannot be read",
                chosen.root().display()
            );
            return Err(Error::new(ErrorKind::InsufficientMetadata, summary)
                .help("install the headers, which state it"));
        }
        let Err(unmet) = requirements.check(chosen) else {
            return Ok(());
        };
        let others = discovery::all(&cx.silent(), self.root.as_deref()).found;
        let error = unmet.note(chosen.rank_reason());
        let error = match others
            .iter()
            .find(|other| other.class() < 2 && requirements.check(other).is_ok())
        {
            Some(other) => error.help(format!("{other} would pass: {}", remedy::select(cx, other))),
            None => error.help("install a toolkit that passes, and set CUDA_PATH to it"),
        };
        guard::refuse(cx, error)
    }
}

/// Every installation in rank order; see [`Config::find_toolkits`]. Prints directives only in a build script.
pub fn find_toolkits() -> Vec<Installation> {
    Config::new()
        .cargo_metadata(Environment::current().is_build_script())
        .find_toolkits()
}

/// The root that `CUDA_PATH`, `CUDA_HOME` or one of their kin names, if one is set. It need not hold a toolkit.
pub fn cuda_path_or_home() -> Option<PathBuf> {
    let cx = Context::new(
        Environment::current(),
        None,
        Environment::current().is_build_script(),
    );
    let setting = discovery::variables::binding(&cx)
        .into_iter()
        .find(|setting| !discovery::variables::names_compiler(setting))?;
    let first = discovery::variables::listed_paths(&cx, &setting)
        .into_iter()
        .next()?;
    Some(if first.exists() {
        discovery::place::climb(&first).path
    } else {
        first
    })
}

/// Links the driver library, with or without a toolkit; see [`Config::link_driver`].
pub fn link_driver() -> Result<()> {
    Config::new().link_driver()
}

/// Cargo's `OUT_DIR`.
pub fn out_dir() -> Result<PathBuf> {
    Context::new(Environment::current(), None, false).out_dir()
}
