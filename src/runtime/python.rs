//! The environment of the Python that runs this process, activated or not.

use std::path::{Path, PathBuf};

use super::modules;
use crate::discovery::place;
use crate::environment::Context;
use crate::sys::{paths, patterns};

/// Where a Python takes packages from.
#[derive(Default)]
pub(super) struct PythonPlaces {
    /// Roots of environments, which hold `site-packages` and, with conda, CUDA itself.
    pub prefixes: Vec<PathBuf>,
    /// Directories of packages outside them.
    pub sites: Vec<PathBuf>,
}

/// A value in a `pyvenv.cfg`.
fn config_value<'a>(config: &'a str, key: &str) -> Option<&'a str> {
    for line in config.lines() {
        if let Some((name, value)) = line.split_once('=')
            && name.trim().eq_ignore_ascii_case(key)
        {
            return Some(value.trim());
        }
    }
    None
}

/// Where `pip install --user` puts packages.
fn user_sites(cx: &Context) -> Vec<PathBuf> {
    let (home, below, sites) = if cx.host.is_windows() {
        ("APPDATA", "Python", "Python#*/site-packages")
    } else {
        ("HOME", ".local", "lib/python#*/site-packages")
    };
    let usual = || Some(Path::new(&cx.undeclared(home)?).join(below));
    let named = cx.undeclared("PYTHONUSERBASE").map(PathBuf::from);
    match named.or_else(usual) {
        Some(base) if cx.undeclared("PYTHONNOUSERSITE").is_none() => {
            patterns::matching_dirs(&base, sites)
        }
        _ => Vec::new(),
    }
}

impl PythonPlaces {
    /// `sys.path` would tell more, but reading it takes Python's lock, which the thread that waits
    /// for us may hold.
    pub(super) fn of_this_process(cx: &Context) -> Self {
        let mut places = Self::default();
        let Some(program) = modules::python_program().filter(|path| path.is_absolute()) else {
            return places;
        };
        if let Some(list) = cx.undeclared("PYTHONPATH") {
            places.sites.extend(std::env::split_paths(&list));
        }
        let mut base_program = paths::resolved(&program);
        let environment = place::climb(&program).path;
        if let Ok(config) = std::fs::read_to_string(environment.join("pyvenv.cfg")) {
            places.prefixes.push(environment);
            let sees_base = config_value(&config, "include-system-site-packages");
            if sees_base.is_some_and(|value| !value.eq_ignore_ascii_case("true")) {
                return places;
            }
            if let Some(home) = config_value(&config, "home") {
                base_program = home.into();
            }
        }
        places.sites.extend(user_sites(cx));
        places.prefixes.push(place::climb(&base_program).path);
        places
    }
}
